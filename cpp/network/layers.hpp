// Dynamic programming over the sets of variables that can come first, one size of set at a time.
//
// A state has the variables that are `placed`, a `bound` on the networks that begin so, and the
// `step` that led to it. Each kind of state says which others it `meets`, and `absorbs` them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "network/findings.hpp"
#include "network/resources.hpp"
#include "network/wide_set.hpp"

namespace exactpgm::network {

struct Step {
    // The state in the layer before, and the family that was placed.
    std::uint32_t from = 0;
    int family = -1;
};

// Sums are made in another order here, which must not lose a network at the threshold.
inline double with_round_off(double cost) { return cost * (1 + 1e-13) + 1e-9; }

template <class State>
class Layers {
public:
    using Layer = std::vector<State>;

    // The widest that the memory allows, with the successors and the steps of all layers.
    static std::size_t most_width(int variables, const Resources& resources) {
        const std::size_t bytes = 7 * sizeof(State) + variables * sizeof(Step);
        return std::min<std::size_t>(resources.memory / bytes + 1, 1 << 30);
    }

    // Takes one lane's successors, and deals them by hash into piles that fit the cache.
    class alignas(64) Dealer {
    public:
        int lane() const { return lane_; }
        // States with a higher bound are not wanted.
        double limit() const { return layers_->limit_; }
        void deal(const State& state) {
            if (state.bound > limit()) return;
            // Neighbouring sets stay together, since they look up neighbouring entries.
            auto high = state.placed;
            for (int k = std::min<int>(layers_->steps_.size() / 2, 5); k > 0; --k) high &= high - 1;
            piles_[(hash_of(high) >> 32) & (piles_.size() - 1)].push_back(state);
            ++dealt_;
        }

    private:
        friend Layers;
        const Layers* layers_;
        int lane_;
        // Its next chunk of the layer.
        std::size_t next_;
        std::vector<Layer> piles_;
        std::size_t dealt_ = 0;
    };

    Layers(const State& first, Resources& resources) : resources_(resources), layer_{first} {}

    const Layer& last() const { return layer_; }
    // No network that was lost to the width costs less.
    double least_dropped() const { return least_dropped_; }
    // Nor does any other, unless it is above some layer's limit.
    double bound() const {
        double least = least_dropped_;
        for (const State& state : layer_) least = std::min<double>(least, state.bound);
        return least;
    }

    // Makes the next layer, of the `width` states with the lowest bounds up to `limit`.
    // `expand(states, index, dealer)` deals the successors of some states, of
    // which the first has that index. Nothing holds any more if the monitor has stopped.
    template <class Expand>
    void advance(std::size_t width, double limit, const Expand& expand) {
        const std::size_t chunks = (layer_.size() + kChunk - 1) / kChunk;
        const int lanes = std::clamp<std::size_t>(chunks / kChunksALane, 1, resources_.lanes());
        const int threads = std::min(lanes, resources_.threads);
        std::vector<Dealer> dealers(lanes);
        for (int lane = 0; lane < lanes; ++lane) {
            Dealer& dealer = dealers[lane];
            dealer.layers_ = this;
            dealer.next_ = dealer.lane_ = lane;
            dealer.piles_.resize(std::bit_ceil(layer_.size() / kStatesAPile + 1));
        }
        limit_ = with_round_off(limit);
        steps_.emplace_back();
        // Piles are merged after each batch, so that the repeats never fill the memory.
        const std::size_t batch =
            std::max(layer_.size(), std::min(2 * width, kLeastBatch)) / lanes + 1;
        Monitor& monitor = resources_.monitor;
        const auto is_busy = [&](const Dealer& dealer) {
            return dealer.next_ < chunks && !monitor.stopped();
        };
        while (std::ranges::any_of(dealers, is_busy)) {
            monitor.share_out(threads, lanes, [&](int, std::size_t lane) {
                Dealer& dealer = dealers[lane];
                for (dealer.dealt_ = 0; dealer.dealt_ < batch && is_busy(dealer);
                     dealer.next_ += lanes) {
                    const std::size_t k = kChunk * dealer.next_;
                    const std::span<const State> rest = std::span(layer_).subspan(k);
                    expand(rest.first(std::min(kChunk, rest.size())), std::uint32_t(k), dealer);
                }
                monitor.spend(kWorkAState * dealer.dealt_);
            });
            monitor.share_out(threads, dealers[0].piles_.size(),
                              [&](int, std::size_t pile) { merge(dealers, pile); });
            narrow(dealers[0].piles_, width);
        }
        collect(dealers[0].piles_, threads);
    }

    // `raise(states, lane)` may raise the bounds of some states. Those above `limit` then go.
    template <class Raise>
    void revise(double limit, const Raise& raise) {
        const std::size_t chunks = (layer_.size() + kStatesAPile - 1) / kStatesAPile;
        const std::size_t lanes = std::min<std::size_t>(chunks, resources_.lanes());
        Monitor& monitor = resources_.monitor;
        monitor.share_out(resources_.threads, lanes, [&](int, std::size_t lane) {
            for (std::size_t k = lane; k < chunks && !monitor.stopped(); k += lanes) {
                const std::span<State> rest = std::span(layer_).subspan(k * kStatesAPile);
                raise(rest.first(std::min(kStatesAPile, rest.size())), static_cast<int>(lane));
            }
        });
        std::erase_if(layer_,
                      [&](const State& state) { return state.bound > with_round_off(limit); });
        if (steps_.empty()) return;
        steps_.back().resize(layer_.size());
        std::ranges::transform(layer_, steps_.back().begin(), &State::step);
    }

    // The families on the way to the first state of the last layer.
    Network network(const Families& families) const {
        Network network(families.variables);
        std::uint32_t index = 0;
        for (auto steps = steps_.rbegin(); steps != steps_.rend(); ++steps) {
            const auto [from, family] = (*steps)[index];
            network[families.child[family]] = family;
            index = from;
        }
        return network;
    }

private:
    static constexpr std::size_t kChunk = 64, kChunksALane = 4, kStatesAPile = 2048;
    static constexpr std::size_t kLeastBatch = 1 << 18;
    static constexpr double kWorkAState = 40;

    static Word hash_of(Wide set) { return scrambled(set.low + 0x9e3779b97f4a7c15 * set.high); }

    static void merge(std::vector<Dealer>& dealers, std::size_t pile) {
        std::size_t count = 0;
        for (const Dealer& dealer : dealers) count += dealer.piles_[pile].size();
        std::vector<int> slots(std::bit_ceil(2 * count + 1), -1);
        Layer distinct;
        for (Dealer& dealer : dealers) {
            for (const State& state : std::exchange(dealer.piles_[pile], {})) {
                std::size_t slot = hash_of(state.placed) & (slots.size() - 1);
                while (slots[slot] >= 0 && !distinct[slots[slot]].meets(state)) {
                    slot = (slot + 1) & (slots.size() - 1);
                }
                if (slots[slot] >= 0) {
                    distinct[slots[slot]].absorb(state);
                } else {
                    slots[slot] = static_cast<int>(distinct.size());
                    distinct.push_back(state);
                }
            }
        }
        dealers[0].piles_[pile] = std::move(distinct);
    }

    void narrow(std::vector<Layer>& piles, std::size_t width) {
        std::size_t count = 0;
        for (const Layer& pile : piles) count += pile.size();
        if (count <= width) return;
        std::vector<double> bounds;
        bounds.reserve(count);
        for (const Layer& pile : piles) {
            for (const State& state : pile) bounds.push_back(state.bound);
        }
        std::ranges::nth_element(bounds, bounds.begin() + width);
        limit_ = bounds[width];
        least_dropped_ = std::min(least_dropped_, limit_);
        for (Layer& pile : piles) {
            std::erase_if(pile, [&](const State& state) { return state.bound >= limit_; });
        }
    }

    void collect(std::vector<Layer>& piles, int threads) {
        std::vector<std::size_t> starts{0};
        for (const Layer& pile : piles) starts.push_back(starts.back() + pile.size());
        layer_.resize(starts.back());
        steps_.back().resize(starts.back());
        resources_.monitor.share_out(threads, piles.size(), [&](int, std::size_t pile) {
            Layer states = std::move(piles[pile]);
            std::ranges::sort(states, {}, &State::placed);
            std::ranges::copy(states, layer_.begin() + starts[pile]);
            std::ranges::transform(states, steps_.back().begin() + starts[pile], &State::step);
        });
        resources_.monitor.spend(2 * kWorkAState * layer_.size());
        if (!resources_.monitor.stopped()) resources_.subsets += layer_.size();
    }

    Resources& resources_;
    double limit_ = 0, least_dropped_ = kInfinity;
    Layer layer_;
    std::vector<std::vector<Step>> steps_;
};

}  // namespace exactpgm::network
