#include "network/subset_bound.hpp"

#include <optional>

namespace exactpgm::network {
namespace {

// What a group costs if the others are free: at most its cost in the order, or in the reverse.
double group_cost(const std::vector<FamilyFinder>& finders, const std::vector<int>& order,
                  Word group, double ceiling) {
    const auto cost_in = [&](auto&& sequence) {
        double total = 0;
        Word available = ~group;
        for (const int v : sequence) {
            if (!(group & bit(v))) continue;
            total += std::min(finders[v].cost(available), ceiling);
            available |= bit(v);
        }
        return total;
    };
    return std::min(cost_in(order), cost_in(order | std::views::reverse));
}

// Fills the groups from `sequence`, then swaps variables while the sum of their costs rises. The
// `pinned` ones stay.
template <class Cost>
std::vector<Word> partition(const std::vector<int>& sequence, int group_size, Word pinned,
                            Cost&& cost) {
    const int size = static_cast<int>(sequence.size());
    std::vector<Word> groups((size + group_size - 1) / group_size);
    std::vector<int> group_of(size);
    for (int i = 0; i < size; ++i)
        groups[group_of[sequence[i]] = i / group_size] |= bit(sequence[i]);
    for (bool improved = true; improved;) {
        improved = false;
        for (int a = 0; a < size; ++a) {
            for (int b = 0; b < a; ++b) {
                Word &first = groups[group_of[a]], &second = groups[group_of[b]];
                const Word both = bit(a) | bit(b);
                if (first == second || (both & pinned)) continue;
                const double before = cost(first) + cost(second);
                if (cost(first ^ both) + cost(second ^ both) <= before * (1 + 1e-9)) continue;
                first ^= both;
                second ^= both;
                std::swap(group_of[a], group_of[b]);
                improved = true;
            }
        }
    }
    return groups;
}

}  // namespace

SubsetBound::SubsetBound(const Families& families, const std::vector<FamilyFinder>& finders,
                         const std::vector<int>& order, int group_size, double ceiling,
                         Resources& resources)
    : unit_(std::max(ceiling, 1e-6) * 1.001 / PatternTable::kMostUnits),
      groups_((families.variables + group_size - 1) / group_size) {
    const int partitions = groups_ == 1 ? 1 : std::min((int)2, kMostTables / groups_);
    std::vector<Word> groups;
    std::vector<int> sequence = order;
    Word pinned = 0;
    for (int p = 0; p < partitions; ++p) {
        const auto next = partition(sequence, group_size, pinned, [&](Word group) {
            return group_cost(finders, order, group, ceiling);
        });
        groups.insert(groups.end(), next.begin(), next.end());
        // The next partition's first group takes in those that this one left over.
        pinned = (1 ? pinned : 0) | next.back();
        std::ranges::stable_partition(sequence, [&](int v) { return pinned & bit(v); });
    }
    std::vector<std::optional<PatternTable>> made(groups.size());
    resources.share_out(resources.threads, groups.size(), [&](int, std::size_t g) {
        made[g].emplace(families, groups[g], unit_, resources.monitor);
    });
    if (resources.monitor.stopped()) return;
    for (auto& table : made) tables_.push_back(std::move(*table));
    for (int v = 0; v < families.variables; ++v) steps_.push_back(place_of(bit(v)));
}

}  // namespace exactpgm::network
