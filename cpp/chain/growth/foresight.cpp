#include "chain/growth/foresight.hpp"

namespace exactpgm::chain::growth {

Foresight::Foresight(const Cube& cube)
    : cube_(cube),
      joined_to_(cube.size << cube.size),
      arriving_(cube.chunks * cube.size * cube.size) {
    const int size = cube.size;
    for (Set set = bit(size); set--;) {
        for (int v = 0; v < size; ++v) {
            std::uint16_t& joined = joined_to_[set * size + v];
            for (int x : Members(set & ~bit(v))) {
                const Set given = set & ~bit(v) & ~bit(x), with_v = given | bit(v);
                if (cube.separation_cost(pair_index(v, x), given) < kUnreachable) continue;
                joined |= bit(x);
                arriving_[(with_v / Bits::kCount * size + v) * size + x].set(with_v % Bits::kCount);
            }
            for (int other : Members(below(size) & ~set & ~bit(v))) {
                joined &= joined_to_[(set | bit(other)) * size + v];
            }
        }
    }
    sees_anything_ = std::ranges::any_of(cube.hard, &Bits::any);
}

}  // namespace exactpgm::chain::growth
