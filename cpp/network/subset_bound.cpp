#include "network/subset_bound.hpp"

#include <optional>
#include <utility>

#include "network/options.hpp"

namespace exactpgm::network {
namespace {

// What a group costs if the others are free parents, estimated from above by a few orders.
class GroupCost {
public:
    GroupCost(const std::vector<FamilyFinder>& finders, const std::vector<int>& order,
              double ceiling)
        : finders_(finders), ceiling_(ceiling), orders_{order, {order.rbegin(), order.rend()}} {}

    double operator()(Word group) const {
        double least = kInfinity;
        for (const auto& order : orders_) least = std::min(least, in_order(order, group));
        return least;
    }

    // Adds an order that suits this group, so that its estimate is no longer flattering.
    void learn(Word group) {
        std::vector<int> best;
        for (std::vector<int> order : {orders_[0], orders_[1], orders_.back()}) {
            std::stable_partition(order.begin(), order.end(),
                                  [&](int v) { return !(group & bit(v)); });
            for (int sweep = 0; sweep < 3; ++sweep) {
                for (const int v : orders_[0]) {
                    if (group & bit(v)) move_to_best_place(order, v, group);
                }
            }
            if (best.empty() || in_order(order, group) < in_order(best, group)) best = order;
        }
        orders_.push_back(std::move(best));
    }

private:
    double cost(int v, Word available) const {
        return std::min(finders_[v].cost(available), ceiling_);
    }

    double in_order(const std::vector<int>& order, Word group) const {
        double total = 0;
        Word available = ~group;
        for (const int v : order) {
            if (group & bit(v)) total += cost(v, available);
            available |= bit(v);
        }
        return total;
    }

    void move_to_best_place(std::vector<int>& order, int v, Word group) const {
        std::erase(order, v);
        Word available = ~group;
        double others = 0, least = cost(v, available);
        std::size_t best = 0;
        for (std::size_t place = 0; place < order.size(); ++place) {
            const int u = order[place];
            if (group & bit(u)) others += cost(u, available) - cost(u, available | bit(v));
            available |= bit(u);
            const double total = others + cost(v, available);
            if (total <= least) least = total, best = place + 1;
        }
        order.insert(order.begin() + best, v);
    }

    const std::vector<FamilyFinder>& finders_;
    double ceiling_;
    std::vector<std::vector<int>> orders_;
};

// Fills the groups from `sequence`, then swaps variables while the sum of their costs rises. The
// `pinned` ones stay.
std::vector<Word> partition(const std::vector<int>& sequence, int group_size, Word pinned,
                            const GroupCost& cost) {
    const int size = static_cast<int>(sequence.size());
    std::vector<Word> groups((size + group_size - 1) / group_size);
    std::vector<int> group_of(size);
    for (int i = 0; i < size; ++i)
        groups[group_of[sequence[i]] = i / group_size] |= bit(sequence[i]);
    for (bool improved = options.pdb_swaps; improved;) {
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
    : unit_(std::max(ceiling, 1e-6) * 1.001 / PatternDatabase::kMostUnits),
      groups_((families.variables + group_size - 1) / group_size) {
    const int partitions =
        groups_ == 1 ? 1 : std::min(options.pdb_partitions, kMostTables / groups_);
    std::vector<Word> groups;
    std::vector<int> sequence = order;
    GroupCost cost(finders, order, ceiling);
    Word pinned = 0;
    for (int p = 0; p < partitions; ++p) {
        std::vector<Word> next = partition(sequence, group_size, pinned, cost);
        for (int round = 0; round < families.variables - group_size; ++round) {
            cost.learn(next[0]);
            const auto before = std::exchange(next, partition(sequence, group_size, pinned, cost));
            if (before == next) break;
        }
        groups.insert(groups.end(), next.begin(), next.end());
        // The next partition's first group takes in those that this one left over.
        pinned = pinned | next.back();
        std::stable_partition(sequence.begin(), sequence.end(),
                              [&](int v) { return pinned & bit(v); });
    }
    std::vector<std::optional<PatternDatabase>> made(groups.size());
    resources.monitor.share_out(resources.threads, groups.size(), [&](int, std::size_t g) {
        made[g].emplace(families, groups[g], unit_, groups.size() == 1 ? resources.threads : 1,
                        resources.monitor);
    });
    if (resources.monitor.stopped()) return;
    for (auto& table : made) tables_.push_back(std::move(*table));
    for (int v = 0; v < families.variables; ++v) steps_.push_back(place_of(bit(v)));
}

}  // namespace exactpgm::network
