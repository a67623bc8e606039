#include "network/subset_search.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "network/acyclicity.hpp"

namespace exactpgm::network {
namespace {

constexpr std::size_t kChunk = 256, kStatesForPile = 4096;
constexpr double kWorkForSuccessor = 40, kWorkForStep = 6;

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

// Sums are made in another order here, which must not lose a network at the threshold.
double with_round_off(double threshold) { return threshold * (1 + 1e-13) + 1e-9; }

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

bool SubsetSearch::find_best(std::size_t width) {
    limit_ = with_round_off(findings_.threshold());
    Layer layer = first_layer();
    // For each state: where it came from, times 64, plus its last variable; and any piece.
    std::vector<std::vector<std::uint32_t>> steps(families_.variables);
    std::vector<std::map<std::uint32_t, int>> pieces(families_.variables);
    double least_dropped = kInfinity;
    for (int size = 0; size < families_.variables; ++size) {
        layer = next_layer(layer, true);
        if (resources_.monitor.stopped()) return false;
        if (layer.size() > width) {
            std::ranges::nth_element(layer, layer.begin() + width, {}, &State::bound);
            least_dropped = std::min(least_dropped, layer[width].bound);
            layer.resize(width);
        }
        // Neighbouring sets look up neighbouring entries of the pattern tables.
        std::ranges::sort(layer, {}, &State::placed);
        double least = least_dropped;
        steps[size].reserve(layer.size());
        for (const State& state : layer) {
            least = std::min(least, state.bound);
            if (state.piece >= 0) pieces[size][steps[size].size()] = state.piece;
            steps[size].push_back(std::uint32_t{state.from} << 6 | state.last);
        }
        findings_.raise_bound(least);
    }
    if (!layer.empty()) {
        Network network(families_.variables);
        Word placed = everything_;
        std::uint32_t index = 0;
        for (int size = families_.variables - 1; size >= 0; index = steps[size--][index] / 64) {
            const int v = steps[size][index] % 64;
            placed ^= bit(v);
            const auto piece = pieces[size].find(index);
            network[v] = piece == pieces[size].end() ? finders_[v].family(placed) : piece->second;
        }
        findings_.offer(families_, network);
    }
    return least_dropped > findings_.threshold();
}

std::optional<Flags> SubsetSearch::useful_families(std::size_t most_states) {
    limit_ = with_round_off(findings_.threshold());
    std::vector<Layer> layers{first_layer()};
    for (std::size_t states = 0; std::ssize(layers) <= families_.variables;) {
        layers.push_back(next_layer(layers.back(), false));
        states += layers.back().size();
        if (states > most_states || resources_.monitor.stopped()) return std::nullopt;
        std::ranges::sort(layers.back(), {}, &State::placed);
    }
    // Backwards, with the exact cost from each state to the end.
    Flags useful(families_.size());
    std::vector<double> later(layers.back().size(), 0);
    for (int size = families_.variables; size > 0; --size) {
        const Layer& before = layers[size - 1];
        std::vector<double> earlier(before.size(), kInfinity);
        for (std::size_t i = 0; i < later.size(); ++i) {
            resources_.monitor.spend(later[i] <= limit_ ? 2 * kWorkForSuccessor * size : 2);
            if (resources_.monitor.stopped()) return std::nullopt;
            for (const int v : Members(later[i] <= limit_ ? layers[size][i].placed : 0)) {
                const Word placed = layers[size][i].placed ^ bit(v);
                const auto state = std::ranges::lower_bound(before, placed, {}, &State::placed);
                if (state == before.end() || state->placed != placed) continue;
                const double room = limit_ - cost_of(*state) - later[i];
                if (finders_[v].cost(placed, room) > room) continue;
                int f = finders_[v].family(placed);
                double& least = earlier[state - before.begin()];
                least = std::min(least, families_.cost[f] + later[i]);
                for (; f < families_.starts[v + 1] && families_.cost[f] <= room; ++f) {
                    useful[f] |= families_.within(f, &placed);
                }
            }
        }
        later = std::move(earlier);
    }
    return useful;
}

SubsetSearch::Layer SubsetSearch::first_layer() const {
    return {{0, rest_.at(rest_.place_of(0)), 0, 0, -1}};
}

double SubsetSearch::cost_of(const State& state) const {
    return state.bound - rest_.at(rest_.place_of(state.placed));
}

// Successors are dealt by hash into piles that fit the cache, and each pile is merged alone. That
// is done for a batch of states at a time, so that the repeats never fill the memory.
SubsetSearch::Layer SubsetSearch::next_layer(const Layer& layer, bool one_network) {
    const int threads = layer.size() < kStatesForPile ? 1 : resources_.threads;
    const std::size_t piles = std::bit_ceil(layer.size() / kStatesForPile + 1);
    std::vector<std::vector<Layer>> dealt(threads, std::vector<Layer>(piles));
    const int choices = layer.empty() ? 0 : size_of(everything_ ^ layer[0].placed);
    const std::size_t batch = std::max<std::size_t>(layer.size() / 4 + 1, 1 << 17);
    for (std::size_t first = 0; first < layer.size(); first += batch) {
        const std::size_t end = std::min(layer.size(), first + batch);
        resources_.monitor.share_out(
            threads, (end - first) / kChunk + 1, [&](int worker, std::size_t k) {
                std::size_t steps = 0;
                for (auto i = first + k * kChunk; i < std::min(end, first + (k + 1) * kChunk);
                     ++i) {
                    expand(layer[i], static_cast<std::uint32_t>(i), one_network, dealt[worker],
                           steps);
                }
                resources_.monitor.spend(kWorkForStep * steps +
                                         kWorkForSuccessor * choices *
                                             std::min(kChunk, end - first - k * kChunk));
            });
        resources_.monitor.share_out(threads, piles, [&](int, std::size_t pile) {
            Layer& states = dealt[0][pile];
            for (int worker = 1; worker < threads; ++worker) {
                const Layer more = std::move(dealt[worker][pile]);
                states.insert(states.end(), more.begin(), more.end());
            }
            states = merged(states);
        });
    }
    Layer next;
    next.reserve(std::transform_reduce(dealt[0].begin(), dealt[0].end(), std::size_t{0},
                                       std::plus{}, std::ranges::size));
    for (Layer& pile : dealt[0]) {
        const Layer states = std::move(pile);
        next.insert(next.end(), states.begin(), states.end());
    }
    resources_.subsets += next.size();
    return next;
}

// A block is placed piece by piece, with nothing in between.
int SubsetSearch::next_piece(const State& state) const {
    const int next = state.piece < 0 ? -1 : families_.sibling[state.piece];
    return next > state.piece ? next : -1;
}

void SubsetSearch::expand(const State& state, std::uint32_t index, bool one_network,
                          std::vector<Layer>& piles, std::size_t& steps) const {
    const auto place = rest_.place_of(state.placed);
    const double cost = state.bound - rest_.at(place);
    const auto deal = [&](int v, double bound, int piece) {
        if (bound > limit_) return;
        const Word placed = state.placed | bit(v);
        piles[(scrambled(placed) >> 32) & (piles.size() - 1)].push_back(
            {placed, bound, index, static_cast<std::uint32_t>(v), piece});
    };
    const auto deal_piece = [&](int f) {
        const int v = families_.child[f];
        deal(v, cost + families_.cost[f] + rest_.after(place, v), f);
    };
    if (const int piece = next_piece(state); piece >= 0) return deal_piece(piece);

    // A variable whose best family is available may as well come next.
    const Word left = everything_ ^ state.placed;
    for (const int v : Members(one_network ? left & single_ : 0)) {
        const int f = families_.starts[v];
        if (!families_.within(f, &state.placed)) continue;
        return deal(v, cost + families_.cost[f] + rest_.after(place, v), -1);
    }
    std::array<double, 64> bounds;
    for (const int v : Members(left)) bounds[v] = cost + rest_.after(place, v);
    for (const int v : Members(left)) {
        deal(v, bounds[v] + finders_[v].cost(state.placed, limit_ - bounds[v], steps), -1);
        for (const auto [members, parents, first] : blocks_led_by_[v]) {
            if (families_.cost[first] > limit_ - bounds[v]) break;
            if (!(members & state.placed) && !(parents & left)) deal_piece(first);
        }
    }
}

// The cheapest way to each set.
SubsetSearch::Layer SubsetSearch::merged(const Layer& states) const {
    std::vector<int> slots(std::bit_ceil(2 * states.size() + 1), -1);
    Layer distinct;
    for (const State& state : states) {
        const auto differs = [&](const State& other) {
            return other.placed != state.placed || next_piece(other) != next_piece(state);
        };
        std::size_t slot = scrambled(state.placed) & (slots.size() - 1);
        while (slots[slot] >= 0 && differs(distinct[slots[slot]])) {
            slot = (slot + 1) & (slots.size() - 1);
        }
        if (slots[slot] < 0) {
            slots[slot] = static_cast<int>(distinct.size());
            distinct.push_back(state);
        } else if (state.bound < distinct[slots[slot]].bound) {
            distinct[slots[slot]] = state;
        }
    }
    return distinct;
}

}  // namespace exactpgm::network
