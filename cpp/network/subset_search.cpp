#include "network/subset_search.hpp"

#include <algorithm>
#include <numeric>

#include "network/acyclicity.hpp"

namespace exactpgm::network {
namespace {

constexpr double kWorkForSuccessor = 30, kWorkForStep = 6;

std::vector<FamilyFinder> finders_of(const Families& families) {
    std::vector<FamilyFinder> finders;
    for (int v = 0; v < families.variables; ++v) finders.emplace_back(families, v);
    return finders;
}

std::vector<int> good_order(const Findings& findings) {
    const auto found = findings.networks();
    if (!found.empty()) return order_of(findings.families(), found[0]);
    std::vector<int> order(findings.families().variables);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

}  // namespace

SubsetSearch::SubsetSearch(Findings& findings, int group_size, Resources& resources)
    : families_(findings.families()),
      findings_(findings),
      resources_(resources),
      finders_(finders_of(families_)),
      rest_(families_, finders_, good_order(findings), group_size, findings.threshold(), resources),
      everything_(~Word{0} >> (64 - families_.variables)),
      single_(everything_) {
    for (int first = 0; first < families_.size(); ++first) {
        if (!families_.in_block(first) || !families_.leads(first)) continue;
        Word members = 0;
        families_.for_each_piece(first, [&](int f) { members |= bit(families_.child[f]); });
        blocks_led_by_[families_.child[first]].push_back({members, families_.bits[first], first});
        single_ &= ~members;
    }
}

double SubsetSearch::find_best(std::size_t width) {
    Layers<State> layers = start();
    for (int size = 0; size < families_.variables; ++size) {
        advance(layers, width, true);
        if (resources_.monitor.stopped()) return bound();
        findings_.raise_bound(layers.bound());
    }
    if (!layers.last().empty()) findings_.offer(families_, layers.network(families_));
    return layers.least_dropped();
}

std::optional<Flags> SubsetSearch::useful_families() {
    const std::size_t most_states = most_width();
    const double limit = with_round_off(findings_.threshold());
    Layers<State> forwards = start();
    std::vector<std::vector<State>> layers{forwards.last()};
    for (std::size_t states = 0; std::ssize(layers) <= families_.variables;) {
        advance(forwards, most_states, false);
        states += layers.emplace_back(forwards.last()).size();
        if (states > most_states || forwards.least_dropped() < kInfinity ||
            resources_.monitor.stopped()) {
            return std::nullopt;
        }
        std::ranges::sort(layers.back(), {}, &State::placed);
    }
    // Backwards, with the exact cost from each state to the end.
    Flags useful(families_.size());
    std::vector<double> later(layers.back().size(), 0);
    for (int size = families_.variables; size > 0; --size) {
        const std::vector<State>& before = layers[size - 1];
        std::vector<double> earlier(before.size(), kInfinity);
        for (std::size_t i = 0; i < later.size(); ++i) {
            resources_.monitor.spend(later[i] <= limit ? 2 * kWorkForSuccessor * size : 2);
            if (resources_.monitor.stopped()) return std::nullopt;
            for (const int v : Members(later[i] <= limit ? layers[size][i].placed : 0)) {
                const Word placed = layers[size][i].placed ^ bit(v);
                const auto state = std::ranges::lower_bound(before, placed, {}, &State::placed);
                if (state == before.end() || state->placed != placed) continue;
                const double room = limit - cost_of(*state) - later[i];
                std::size_t steps = 0;
                auto [cost, f] = finders_[v].find(placed, room, steps);
                if (cost > room) continue;
                double& least = earlier[state - before.begin()];
                least = std::min(least, cost + later[i]);
                for (; f < families_.starts[v + 1] && families_.cost[f] <= room; ++f) {
                    useful[f] |= families_.within(f, &placed);
                }
            }
        }
        later = std::move(earlier);
    }
    return useful;
}

Layers<SubsetSearch::State> SubsetSearch::start() const {
    return {{0, bound(), {}, -1}, resources_};
}

double SubsetSearch::cost_of(const State& state) const {
    return state.bound - rest_.at(rest_.place_of(state.placed));
}

void SubsetSearch::advance(Layers<State>& layers, std::size_t width, bool one_network) const {
    layers.advance(width, findings_.threshold(),
                   [&](std::span<const State> states, std::uint32_t index, auto& dealer) {
                       std::size_t steps = 0;
                       for (const State& state : states)
                           expand(state, index++, one_network, dealer, steps);
                       const int choices = size_of(everything_ ^ states[0].placed);
                       resources_.monitor.spend(kWorkForStep * steps +
                                                kWorkForSuccessor * choices * states.size());
                   });
}

void SubsetSearch::expand(const State& state, std::uint32_t index, bool one_network,
                          Layers<State>::Dealer& dealer, std::size_t& steps) const {
    const auto place = rest_.place_of(state.placed);
    const double cost = state.bound - rest_.at(place), limit = dealer.limit();
    const auto deal = [&](int f) {
        const int v = families_.child[f], next = families_.sibling[f];
        const double bound = cost + families_.cost[f] + rest_.after(place, v);
        dealer.deal({state.placed | bit(v), bound, {index, f}, next > f ? next : -1});
    };
    if (state.next_piece >= 0) return deal(state.next_piece);

    // A variable whose best family is available may as well come next.
    const Word left = everything_ ^ state.placed;
    for (const int v : Members(one_network ? left & single_ : 0)) {
        if (families_.within(families_.starts[v], &state.placed)) return deal(families_.starts[v]);
    }
    std::array<double, 64> bounds;
    for (const int v : Members(left)) bounds[v] = cost + rest_.after(place, v);
    for (const int v : Members(left)) {
        const auto [own_cost, f] = finders_[v].find(state.placed, limit - bounds[v], steps);
        dealer.deal({state.placed | bit(v), bounds[v] + own_cost, {index, f}, -1});
        for (const auto [members, parents, first] : blocks_led_by_[v]) {
            if (families_.cost[first] > limit - bounds[v]) break;
            if (!(members & state.placed) && !(parents & left)) deal(first);
        }
    }
}

}  // namespace exactpgm::network
