#include "chain/faces.hpp"

#include <algorithm>
#include <cmath>

namespace exactpgm::chain {
namespace {

// A typical weight, the largest one, the most that a face takes from a slot, and the mark of a
// decided slot. With at most 62 faces on a slot, no sum overflows or reaches the mark.
constexpr int kTypicalBits = 12;
constexpr std::int32_t kLargest = 1 << 20, kMostShifted = 1 << 20, kDecided = 1 << 27;

template <class Vector>
inline void lower(Vector& least, const Vector& other) {
    least = other < least ? other : least;
}

template <class Vector>
inline void clamp(Vector& value, std::int32_t most) {
    const Vector high = Vector{} + most, low = -high;
    lower(value, high);
    value = value > low ? value : low;
}

// The costs of a face's patterns, given the cost of separating each of its six statements. The
// patterns: none; any one that may be alone; the four that cut one variable off from the other two;
// all.
template <class Vector>
struct Patterns {
    Vector cut_off[3], all, one[6];
    const Vector* may_be_alone;

    // `cut_off[p]` leaves out the two statements of pair p.
    Patterns(const Vector* cost, const Vector* alone) : may_be_alone(alone) {
        const Vector pairs[3] = {cost[0] + cost[1], cost[2] + cost[3], cost[4] + cost[5]};
        all = pairs[0] + pairs[1] + pairs[2];
        for (int pair = 0; pair < 3; ++pair) cut_off[pair] = all - pairs[pair];
        for (int i = 0; i < 6; ++i) one[i] = cost[i] & alone[i];
    }

    // The cheapest pattern that separates statement i, less the cheapest that connects it.
    void margin(int i, Vector& result) const {
        const int pair = i / 2, next = (pair + 1) % 3, other = (pair + 2) % 3;
        Vector with = all, without{};
        lower(with, cut_off[next]);
        lower(with, cut_off[other]);
        lower(with, Vector(one[i] | (all & ~may_be_alone[i])));
        lower(without, cut_off[pair]);
        for (int j : {2 * next, 2 * next + 1, 2 * other, 2 * other + 1}) lower(without, one[j]);
        lower(without, one[i ^ 1]);
        result = with - without;
    }

    void cheapest(Vector& result) const {
        result = Vector{};
        lower(result, all);
        for (const Vector& pattern : cut_off) lower(result, pattern);
        for (const Vector& pattern : one) lower(result, pattern);
    }
};

std::int32_t folded(Set set) { return static_cast<std::int32_t>(set | set >> 32); }

// Under LWF a line leads down as an arrow does. Under AMP it may, as far as routes can tell.
Descent descent_in(const Domains& domains, Model model) {
    const Graph& possible = domains.possible;
    const auto surely = [&](int u) {
        const Set by_line = model == Model::kLwf ? 0 : possible.lines[u];
        return domains.joined(u) & ~possible.parents[u] & ~by_line;
    };
    const auto maybe = [&](int u) {
        const bool by_line = model == Model::kLwf || model == Model::kAmp;
        return possible.children[u] | (by_line ? possible.lines[u] : 0);
    };
    Descent descent;
    for (int v = 0; v < domains.size(); ++v) {
        descent.possible[v] = folded(reachable(bit(v), maybe) & ~bit(v));
        // Folding would take other variables for descendants.
        if (domains.size() <= 32) descent.certain[v] = folded(reachable(bit(v), surely) & ~bit(v));
    }
    return descent;
}

// As many faces of a batch as fill a register: the costs that their slots hold, and which of those
// slots are undecided. The faces of a batch share no slot, so the register's width changes nothing.
template <class V>
struct Gathered {
    using Vector = typename VectorOf<std::int32_t, V::kBytes>::Type;
    using Stored = typename VectorOf<std::int32_t, V::kBytes>::Stored;
    static constexpr int kFaces = Ints::kCount / V::kParts;
    const Faces::Six& slots;
    const int first;
    Vector left[6], open[6], alone[6];

    Gathered(const Faces::Batch& batch, int part, const std::int32_t* costs, const Descent& descent)
        : slots(batch.slots), first(part * kFaces) {
        Vector variables;
        load(batch.variables, variables);
        for (int pair = 0; pair < 3; ++pair) {
            alone[2 * pair] = (variables & descent.certain[batch.thirds[pair]]) == 0;
            alone[2 * pair + 1] = (variables & descent.possible[batch.thirds[pair]]) != 0;
        }
#pragma GCC unroll 6
        for (int i = 0; i < 6; ++i) {
            Vector values;
            if (in_a_row(i)) {
                values = reinterpret_cast<const Stored*>(costs + slots[i].values[first])->value;
            } else {
                for (int face = 0; face < kFaces; ++face)
                    values[face] = costs[slots[i].values[first + face]];
            }
            left[i] = values;
            open[i] = (values < kDecided) & (values > -kDecided);
        }
    }

    // Slots rise within a batch, and its padding lies well past them.
    bool in_a_row(int i) const {
        return slots[i].values[first + kFaces - 1] == slots[i].values[first] + kFaces - 1;
    }

    void scatter(std::int32_t* costs) const {
#pragma GCC unroll 6
        for (int i = 0; i < 6; ++i) {
            if (in_a_row(i)) {
                reinterpret_cast<Stored*>(costs + slots[i].values[first])->value = left[i];
                continue;
            }
            for (int face = 0; face < kFaces; ++face)
                costs[slots[i].values[first + face]] = left[i][face];
        }
    }

    void load(const Ints& from, Vector& to) const {
        to = reinterpret_cast<const Stored*>(from.values + first)->value;
    }
    void store(const Vector& from, Ints& to) const {
        reinterpret_cast<Stored*>(to.values + first)->value = from;
    }

    // What the faces hold of each statement's cost.
    void held(const Faces::Six& shifted, Vector* cost) const {
#pragma GCC unroll 6
        for (int i = 0; i < 6; ++i) {
            load(shifted[i], cost[i]);
            cost[i] = open[i] ? cost[i] : left[i];
        }
    }

    // The sum of the cheapest patterns, without the marks of the decided slots.
    Cost minima(const Vector* cost) const {
        Vector least;
        Patterns(cost, alone).cheapest(least);
        for (int i = 0; i < 6; ++i) least += (left[i] <= -kDecided) & kDecided;
        Cost total = 0;
        for (int face = 0; face < kFaces; ++face) total += least[face];
        return total;
    }
};

double mean_price(const Prices& prices, const Rows& priced) {
    double total = 0, count = 0;
    for (std::size_t row = 0; row < priced.size(); ++row) {
        total += static_cast<double>(prices.sum(row, priced[row]));
        for_each_slot(row, priced[row], [&](std::size_t) { ++count; });
    }
    return count ? total / count : HUGE_VAL;
}

// Finds the lanes of one source, for sets that are asked for in increasing order.
class Cursor {
public:
    Cursor(const Lanes& lanes, int source)
        : lanes_(lanes), lane_(lanes.starts[source]), end_(lanes.starts[source + 1]) {}

    bool seek(Set given) {
        while (lane_ < end_ && lanes_.given[lane_] < given) ++lane_;
        return lane_ < end_ && lanes_.given[lane_] == given;
    }

    std::size_t slot(int target) const { return lanes_.slot(lane_, target); }

private:
    const Lanes& lanes_;
    std::size_t lane_, end_;
};

void add_faces(const Evidence& evidence, int x, int y, int z, std::vector<Faces::Batch>& batches) {
    const Lanes& lanes = evidence.lanes;
    Cursor x_z(lanes, x), x_y(lanes, x), y_alone(lanes, y), y_x(lanes, y);
    int filled = Ints::kCount;
    for (std::size_t lane = lanes.starts[x]; lane < lanes.starts[x + 1]; ++lane) {
        const Set given = lanes.given[lane];
        if (has(given, y) || has(given, z) || !x_z.seek(given | bit(z)) ||
            !x_y.seek(given | bit(y)) || !y_alone.seek(given) || !y_x.seek(given | bit(x))) {
            continue;
        }
        const std::size_t slots[6] = {lanes.slot(lane, y), x_z.slot(y),     lanes.slot(lane, z),
                                      x_y.slot(z),         y_alone.slot(z), y_x.slot(z)};
        const auto connected = [&](std::size_t slot) {
            return test_slot(evidence.must_connect, slot);
        };
        if (std::count_if(slots, slots + 6, connected) >= 5) continue;
        if (filled == Ints::kCount) {
            Ints padding;
            std::ranges::fill(padding.values,
                              static_cast<std::int32_t>(lanes.slots() + Ints::kCount));
            batches.emplace_back().slots.fill(padding);
            batches.back().thirds = {z, y, x};
            filled = 0;
        }
        for (int i = 0; i < 6; ++i)
            batches.back().slots[i].values[filled] = static_cast<std::int32_t>(slots[i]);
        batches.back().variables.values[filled] = folded(given | bit(x) | bit(y) | bit(z));
        ++filled;
    }
}

}  // namespace

std::size_t Faces::most_batches(const Lanes& lanes) {
    // A face has three lanes whose set holds one of its variables, and each such lane can serve
    // one face for every member of its set and every later target.
    std::size_t uses = 0;
    for (int x = 0; x < lanes.size; ++x) {
        for (std::size_t lane = lanes.starts[x]; lane < lanes.starts[x + 1]; ++lane) {
            const Set given = lanes.given[lane];
            uses += size_of(given) * size_of(below(lanes.size) & above(x) & ~given);
        }
    }
    const std::size_t size = lanes.size, faces = uses / 3;
    return faces / Ints::kCount + std::min(faces, size * size * size / 6);
}

Faces::Faces(const Problem& problem, const Monitor& monitor) {
    const Evidence& evidence = problem.evidence;
    const Prices& prices = evidence.prices;
    const double typical =
        std::min(mean_price(prices, prices.if_connected), mean_price(prices, prices.if_separated));
    if (!problem.techniques.faces || std::isinf(typical) || evidence.lanes.slots() >> 31) return;
    shift = kTypicalBits - std::ilogb(typical);
    net.resize(evidence.lanes.slots() + Ints::kCount + 1);
    for (std::size_t row = 0; row < evidence.lanes.rows() && !monitor.stopped(); ++row) {
        const auto scaled = [&](std::size_t slot) {
            const double amount = std::ldexp(static_cast<double>(prices.amount[slot]), shift);
            return static_cast<std::int32_t>(std::min<double>(amount, kLargest));
        };
        for_each_slot(row, prices.if_connected[row],
                      [&](std::size_t slot) { net[slot] = -scaled(slot); });
        for_each_slot(row, prices.if_separated[row],
                      [&](std::size_t slot) { net[slot] = scaled(slot); });
    }
    net.back() = kDecided;
    for (int x = 0; x < problem.size(); ++x) {
        for (int y = x + 1; y < problem.size() && !monitor.stopped(); ++y) {
            for (int z = y + 1; z < problem.size(); ++z) add_faces(evidence, x, y, z, batches);
        }
    }
}

Diffusion::Diffusion(const Problem& problem, const Faces& faces, Shifts& shifts)
    : problem_(problem), faces_(faces), shifts_(shifts) {
    const Rows none(problem.evidence.lanes.rows());
    shifts = {std::vector<Faces::Six>(faces.batches.size()), faces.net, none, none};
}

void Diffusion::fix(const Domains& domains, const Rows& connected, const Rows& separated) {
    descent_ = descent_in(domains, problem_.rules.model);
    for (std::size_t row = 0; row < connected.size(); ++row) {
        const Bits changed{(connected[row].words ^ shifts_.connected[row].words) |
                           (separated[row].words ^ shifts_.separated[row].words)};
        for_each_slot(row, changed, [&](std::size_t slot) {
            shifts_.left[slot] = test_slot(connected, slot)   ? kDecided
                                 : test_slot(separated, slot) ? -kDecided
                                                              : faces_.net[slot];
        });
    }
    shifts_.connected = connected;
    shifts_.separated = separated;
}

// A face takes all that its slots hold, and gives each a quarter of its margin back: more than the
// sixth that would make the bound climb steadily, because it climbs faster so. It holds nothing of
// a decided slot, so that slot starts afresh when it is undecided again.
template <bool sums_minima>
Cost Diffusion::update() {
    return vectorised<Registers>(problem_.kernel, [&]<class V>() {
        Cost total = 0;
        using Vector = typename Gathered<V>::Vector;
        for (std::size_t part = 0; part < shifts_.shifted.size() * V::kParts; ++part) {
            const std::size_t batch = part / V::kParts;
            Gathered<V> slots(faces_.batches[batch], part % V::kParts, shifts_.left.data(),
                              descent_);
            Faces::Six& shifted = shifts_.shifted[batch];
            Vector cost[6];
#pragma GCC unroll 6
            for (int i = 0; i < 6; ++i) {
                slots.load(shifted[i], cost[i]);
                cost[i] = slots.left[i] + (cost[i] & slots.open[i]);
            }
            const Patterns patterns(cost, slots.alone);
#pragma GCC unroll 6
            for (int i = 0; i < 6; ++i) {
                Vector margin;
                patterns.margin(i, margin);
                Vector kept = cost[i] - (margin >> 2);
                clamp(kept, kMostShifted);
                kept &= slots.open[i];
                slots.store(kept, shifted[i]);
                slots.left[i] = cost[i] - kept;
            }
            slots.scatter(shifts_.left.data());
            if constexpr (sums_minima) {
                slots.held(shifted, cost);
                total += slots.minima(cost);
            }
        }
        return total;
    });
}

Cost Diffusion::slot_minima(const std::vector<std::int32_t>& costs) const {
    Cost total = 0;
    for (std::size_t slot = 0; slot < costs.size(); ++slot) {
        const std::int32_t cost = costs[slot], own = faces_.net[slot];
        const std::int32_t open = -std::int32_t{std::abs(cost) < kDecided};
        total += (std::min(cost, 0) - std::min(own, 0)) & open;
    }
    return total;
}

void Diffusion::sweep() { update<false>(); }

Cost Diffusion::sweep_and_bound() {
    const Cost for_faces = update<true>();
    return unscaled(for_faces + vectorised<Registers>(problem_.kernel, [&]<class V>() {
                        return slot_minima(shifts_.left);
                    }));
}

Cost Diffusion::reduce(Prices& reduced) {
    projected_ = shifts_.left;
    return vectorised<Registers>(problem_.kernel, [&]<class V>() {
        Cost total = 0;
        using Vector = typename Gathered<V>::Vector;
        for (std::size_t part = 0; part < shifts_.shifted.size() * V::kParts; ++part) {
            const std::size_t batch = part / V::kParts;
            Gathered<V> slots(faces_.batches[batch], part % V::kParts, projected_.data(), descent_);
            Vector cost[6];
            slots.held(shifts_.shifted[batch], cost);
#pragma GCC unroll 6
            for (int i = 0; i < 6; ++i) {
                Vector margin;
                Patterns(cost, slots.alone).margin(i, margin);
                Vector kept = cost[i] - margin;
                clamp(kept, kMostShifted);
                const Vector moved = (cost[i] - kept) & slots.open[i];
                cost[i] -= moved;
                slots.left[i] += moved;
            }
            total += slots.minima(cost);
            slots.scatter(projected_.data());
        }
        for (std::size_t row = 0; row < shifts_.connected.size(); ++row) {
            for (int word = 0; word < Bits::kWords; ++word) {
                const std::size_t first = row * Bits::kCount + word * 64;
                Set negative = 0, positive = 0;
                for (Set bit = 0; bit < 64; ++bit) {
                    const Cost cost = projected_[first + bit];
                    reduced.amount[first + bit] = std::abs(cost);
                    negative |= Set{cost < 0} << bit;
                    positive |= Set{cost > 0} << bit;
                }
                reduced.if_connected[row].words[word] = negative;
                reduced.if_separated[row].words[word] = positive;
            }
        }
        return total + slot_minima(projected_);
    });
}

Cost Diffusion::unscaled(Cost cost) const {
    if (cost <= 0) return 0;
    if (faces_.shift >= 0) return ((cost - 1) >> faces_.shift) + 1;
    return std::min(cost, kInfinite >> -faces_.shift) << -faces_.shift;
}

}  // namespace exactpgm::chain
