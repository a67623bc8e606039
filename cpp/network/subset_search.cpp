#include "network/subset_search.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "network/kernels.hpp"

namespace exactpgm::network {
namespace {

// Finds the first of a variable's families, in some order, whose parents all lie in a set.
class FirstWithin {
public:
    FirstWithin(const Families& families, std::vector<int> listed, const std::vector<double>& cost)
        : listed_(std::move(listed)),
          digits_((families.variables + kDigitBits - 1) / kDigitBits),
          blocked_(words_for(static_cast<int>(listed_.size()) + 1) * digits_) {
        for (int k = 0; k < std::ssize(listed_); ++k) {
            cost_.push_back(cost[listed_[k]]);
            families.for_each_parent(listed_[k], [&](int p) {
                blocked_[k / 64 * digits_ + p / kDigitBits][1 << p % kDigitBits] |= bit(k);
            });
        }
        cost_.push_back(kInfinity);
        for (Table& table : blocked_) {
            for (unsigned d = 1; d < table.size(); ++d)
                table[d] = table[d & -d] | table[d & (d - 1)];
        }
    }

    double cost(Word set) const { return cost_[rank(set)]; }
    int family(Word set) const { return listed_[rank(set)]; }

private:
    static constexpr int kDigitBits = 6;
    // For 64 families: those that need any of the variables that a digit of a set leaves out.
    using Table = std::array<Word, 1 << kDigitBits>;

    int rank(Word set) const {
        const Table* table = blocked_.data();
        for (int first = 0;; first += 64) {
            Word blocked = 0, absent = ~set;
            for (int d = 0; d < digits_; ++d, absent >>= kDigitBits) {
                blocked |= (*table++)[absent % (1 << kDigitBits)];
            }
            if (~blocked) return first + std::countr_one(blocked);
        }
    }

    std::vector<int> listed_;
    std::vector<double> cost_;
    int digits_;
    std::vector<Table> blocked_;
};

struct State {
    Word left;
    // The cost of the placed variables, plus the prices that the others are sure to pay.
    double cost;
    // The state that it came from, and the variable that was placed.
    std::uint32_t from : 26, placed : 6;
    // The least that the others pay beyond that, rounded down.
    float extra;

    double bound() const { return cost + extra; }
};
using Layer = std::vector<State>;

class SubsetSearch {
public:
    SubsetSearch(const Relaxation& root, Findings& findings, Resources& resources)
        : families_(root.families()), findings_(findings), resources_(resources) {
        std::vector<double> priced = families_.cost;
        for (int i = 0; i < root.rows(); ++i) {
            const Row& row = root.row(i);
            if (!row.is_cluster || root.price(i) == 0) continue;
            clusters_.push_back({VariableSet(64, row.members).words[0], row.rhs, root.price(i)});
            root_cost_ += root.price(i) * row.rhs;
            for (const int v : row.members) {
                subtract_price(priced.data() + families_.starts[v], row.segment(v), root.price(i),
                               static_cast<int>(families_.of(v).size()));
            }
        }
        for (int v = 0; v < families_.variables; ++v) {
            std::vector<int> listed;
            for (const int f : families_.of(v)) {
                if (!root.alive()[f]) continue;
                listed.push_back(f);
                families_.for_each_parent(f, [&](int parent) { children_[parent] |= bit(v); });
            }
            by_cost_.emplace_back(families_, listed, families_.cost);
            std::ranges::sort(listed, {}, [&](int f) { return priced[f]; });
            root_cost_ += least_[v] = priced[listed[0]];
            for (const int f : listed) priced[f] -= least_[v];
            by_price_.emplace_back(families_, listed, priced);
        }
    }

    bool run(std::size_t width) {
        const Word all = ~Word{0} >> (64 - families_.variables);
        Layer layer{{all, root_cost_, 0, 0, 0}};
        std::vector<std::vector<std::uint32_t>> history;
        double least_dropped = kInfinity;
        for (int placed = 0; placed < families_.variables && !layer.empty(); ++placed) {
            layer = next_layer(layer);
            if (resources_.monitor.stopped()) return false;
            if (layer.size() > width) {
                std::ranges::nth_element(layer, layer.begin() + width, {}, &State::bound);
                least_dropped = std::min(least_dropped, layer[width].bound());
                layer.resize(width);
            }
            double least = least_dropped;
            history.emplace_back().reserve(layer.size());
            for (const State& state : layer) {
                least = std::min(least, state.bound());
                history.back().push_back(state.from << 6 | state.placed);
            }
            findings_.raise_bound(least);
            resources_.subsets += layer.size();
        }
        if (!layer.empty()) {
            Network network(families_.variables);
            Word set = 0;
            std::uint32_t index = 0;
            for (auto steps = history.rbegin(); steps != history.rend(); ++steps) {
                const int v = (*steps)[index] % 64;
                index = (*steps)[index] / 64;
                network[v] = by_cost_[v].family(set);
                set |= bit(v);
            }
            findings_.offer(families_, network);
        }
        return least_dropped > findings_.threshold();
    }

private:
    struct PricedCluster {
        Word members;
        int rank;
        double price;
    };

    // Successors are dealt by hash into piles that fit the cache, and each pile is merged alone.
    Layer next_layer(const Layer& layer) {
        const double limit = findings_.threshold() + 1e-8;
        const int threads = layer.size() < 4096 ? 1 : resources_.threads;
        const std::size_t piles = std::bit_ceil(layer.size() / 4096 + 1);
        std::vector<std::vector<Layer>> dealt(threads, std::vector<Layer>(piles));
        std::vector<Layer> merged(piles);
        for_each_index(threads, (layer.size() + 255) / 256, [&](int worker, std::size_t chunk) {
            for (std::size_t i = 256 * chunk; i < std::min(layer.size(), 256 * chunk + 256); ++i) {
                expand(layer[i], static_cast<std::uint32_t>(i), limit, dealt[worker]);
            }
        });
        for_each_index(threads, piles, [&](int, std::size_t pile) {
            Layer states = std::move(dealt[0][pile]);
            for (int worker = 1; worker < threads; ++worker) {
                const Layer more = std::move(dealt[worker][pile]);
                states.insert(states.end(), more.begin(), more.end());
            }
            merged[pile] = merge(states, limit);
        });
        Layer next;
        next.reserve(std::transform_reduce(merged.begin(), merged.end(), std::size_t{0},
                                           std::plus{}, std::ranges::size));
        for (Layer& pile : merged) {
            const Layer states = std::move(pile);
            next.insert(next.end(), states.begin(), states.end());
        }
        return next;
    }

    template <class Work>
    void for_each_index(int threads, std::size_t count, Work&& work) {
        std::atomic<std::size_t> next = 0;
        resources_.monitor.parallel(threads, [&](int worker) {
            for (std::size_t i; (i = next++) < count && !resources_.monitor.stopped();) {
                work(worker, i);
            }
        });
    }

    EXACTPGM_NETWORK_KERNEL
    void expand(const State& state, std::uint32_t index, double limit,
                std::vector<Layer>& piles) const {
        std::array<double, 64> released = least_;
        for (const auto& [members, rank, price] : clusters_) {
            Word left = members & state.left;
            if (std::popcount(left) > rank) continue;
            for (; left; left &= left - 1) released[std::countr_zero(left)] += price;
        }
        // A variable that none of the others could have as a parent may as well be last.
        Word choices = state.left;
        for (Word rest = state.left; rest; rest &= rest - 1) {
            if (!(children_[std::countr_zero(rest)] & state.left)) choices = rest & -rest;
        }
        for (; choices; choices &= choices - 1) {
            const int v = std::countr_zero(choices);
            const double cost = state.cost + by_cost_[v].cost(state.left) - released[v];
            if (cost > limit || cost + state.extra - by_price_[v].cost(state.left) > limit)
                continue;
            const Word left = state.left ^ bit(v);
            piles[(scrambled(left) >> 32) & (piles.size() - 1)].push_back(
                {left, cost, index, static_cast<std::uint32_t>(v), 0});
        }
    }

    // The cheapest way to each set, if its bound is within the limit.
    Layer merge(const Layer& states, double limit) const {
        std::vector<int> slots(std::bit_ceil(2 * states.size() + 1), -1);
        Layer distinct;
        for (const State& state : states) {
            std::size_t slot = scrambled(state.left) & (slots.size() - 1);
            while (slots[slot] >= 0 && distinct[slots[slot]].left != state.left) {
                slot = (slot + 1) & (slots.size() - 1);
            }
            if (slots[slot] < 0) {
                slots[slot] = static_cast<int>(distinct.size());
                distinct.push_back(state);
            } else if (state.cost < distinct[slots[slot]].cost) {
                distinct[slots[slot]] = state;
            }
        }
        Layer kept;
        for (State state : distinct) {
            double extra = 0;
            for (Word rest = state.left; rest && state.cost + extra <= limit; rest &= rest - 1) {
                extra += by_price_[std::countr_zero(rest)].cost(state.left);
            }
            state.extra = static_cast<float>(extra * (1 - 1e-7));
            if (state.cost + extra <= limit) kept.push_back(state);
        }
        return kept;
    }

    const Families& families_;
    Findings& findings_;
    Resources& resources_;
    std::vector<PricedCluster> clusters_;
    std::vector<FirstWithin> by_cost_, by_price_;
    std::array<double, 64> least_{};
    std::array<Word, 64> children_{};
    double root_cost_ = 0;
};

}  // namespace

bool search_subsets(const Relaxation& root, std::size_t width, Findings& findings,
                    Resources& resources) {
    return SubsetSearch(root, findings, resources).run(width);
}

}  // namespace exactpgm::network
