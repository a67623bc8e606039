// See local_search.hpp.
#include "ancestral/local_search.hpp"

#include <cmath>
#include <random>

namespace exactpgm::ancestral {
namespace {

constexpr int kChains = 4;
// A walk makes so many kicks around one node. It accepts a loss with the odds exp(-loss / heat),
// where the heat is this share of an edge's cost, and ends on the best graph that it has met.
constexpr int kKicksAWalk = 20;
constexpr double kHeat = 0.5;
// A kick that is still so many edges' costs behind after the removals is given up.
constexpr double kHopeless = 4;
// The shares of the kicks that may add an edge, and that drop one. The rest change marks.
constexpr double kAdd = 0.15, kDrop = 0.1;

using Reach = Climber::Reach;

class Chain {
public:
    Chain(const Score& score, const Rules& rules, double memory, std::uint64_t seed,
          const Monitor& monitor)
        : climber(score, rules, memory, monitor),
          rules_(rules),
          monitor_(monitor),
          edge_cost_(score.least_cost()),
          random_(seed) {}

    void walk_around(int centre, double most_work) {
        auto best = climber.mark();
        for (int kicks = 0; kicks < kKicksAWalk; ++kicks) {
            if (monitor_.stopped() || climber.work().total() > most_work) break;
            const auto before = climber.mark();
            const double least_gain = kHeat * edge_cost_ * std::log(uniform());
            const auto kicked = choose_kick(centre);
            if (!kicked || !climber.kick(*kicked, below(2) ? kBackward : kBidirected)) continue;
            if (climber.standing().score > before.standing.score - kHopeless * edge_cost_ ||
                before.standing.violations) {
                climber.descend(before, Reach::kNear, *kicked);
            }
            if (!climber.standing().beats(before.standing, least_gain)) {
                climber.go_back(before);
            } else if (!best.standing.beats(climber.standing())) {
                best = climber.mark();
            }
        }
        climber.go_back(best);
    }

    Climber climber;

private:
    std::size_t below(std::size_t end) { return random_() % end; }
    double uniform() { return ((random_() >> 11) + 1) * 0x1p-53; }

    // A pair near the centre, with another state.
    std::optional<Edge> choose_kick(int centre) {
        const MixedGraph& graph = climber.graph();
        adjacent(centre, nodes_);
        nodes_.push_back(centre);
        const int a = nodes_[below(nodes_.size())];
        const double kind = uniform();
        if (kind < kAdd) {
            climber.near(a, nodes_);
        } else {
            adjacent(a, nodes_);
        }
        // What the knowledge still lacks can be anywhere.
        const bool is_far = nodes_.empty() || (climber.standing().violations && below(2));
        const int b = is_far ? static_cast<int>(below(graph.size())) : nodes_[below(nodes_.size())];
        nodes_.clear();
        for (const State state : kStates) {
            const bool suits = (state == kAbsent) == (kind > 1 - kDrop);
            if (suits && state != graph.state(a, b) && rules_.allowed(a, b) & state)
                nodes_.push_back(state);
        }
        if (nodes_.empty()) return {};
        const auto state = static_cast<State>(nodes_[below(nodes_.size())]);
        return Edge{a, b, state};
    }

    void adjacent(int v, std::vector<int>& nodes) const {
        nodes.clear();
        climber.graph().for_each_adjacent(v, [&](int u) { nodes.push_back(u); });
    }

    const Rules& rules_;
    const Monitor& monitor_;
    const double edge_cost_;
    std::mt19937_64 random_;
    std::vector<int> nodes_;
};

// Partition crossover: where two graphs differ in parts that share no node, each part is taken over
// if it gains.
void take_gains(Climber& climber, const MixedGraph& donor) {
    std::vector<Edge> differences;
    for (const auto& edges : {climber.graph().edges(), donor.edges()}) {
        for (const auto [a, b, state] : edges) {
            if (climber.graph().state(a, b) != donor.state(a, b))
                differences.push_back({a, b, kBidirected});
        }
    }
    const MixedGraph parts(donor.size(), differences);
    std::vector<int> part;
    for (int first = 0; first < donor.size(); ++first) {
        parts.district(first, part);
        if (part.size() == 1 || std::ranges::min(part) != first) continue;
        const auto before = climber.mark();
        for (const int a : part) {
            for (const int b : parts.spouses(a)) climber.change(a, b, donor.state(a, b));
        }
        if (climber.settle(before) && !climber.standing().beats(before.standing))
            climber.go_back(before);
    }
}

class Rounds {
public:
    Rounds(const Score& score, const Rules& rules, const Effort& effort, Monitor& monitor)
        : effort_(effort), monitor_(monitor), size_(rules.size()) {
        for (int chain = 0; chain < kChains; ++chain) {
            chains_.emplace_back(score, rules, effort.memory / kChains,
                                 effort.seed * kChains + chain, monitor);
        }
    }

    void run(const MixedGraph& start, Found& found) {
        Climber* best = &chains_[0].climber;
        if (!best->restart(start)) return;
        publish(*best, found);
        for (int idle = 0, round = 0;; ++round) {
            const Standing before = best->standing();
            if (round) best = &round_from(MixedGraph(best->graph()), round);
            const bool is_last = idle + 1 >= effort_.patience || work() >= effort_.most_work;
            if (!round || is_last) best->descend(best->mark(), Reach::kAll);
            // After a stop, a family's score can be unfinished.
            if (monitor_.stopped()) break;
            publish(*best, found);
            idle = best->standing().beats(before) || !round ? 0 : idle + 1;
            if (idle >= effort_.patience || work() >= effort_.most_work) break;
        }
        found.work = work();
    }

private:
    // Each node is the centre of one walk.
    Climber& round_from(const MixedGraph& graph, int round) {
        const double share = (effort_.most_work - work()) / kChains;
        monitor_.share_out(effort_.threads, kChains, [&](int, std::size_t place) {
            Chain& chain = chains_[place];
            const double most_work = chain.climber.work().total() + share;
            chain.climber.restart(graph);
            for (int centre = (place + round) % kChains; centre < size_; centre += kChains)
                chain.walk_around(centre, most_work);
        });
        Climber* best = &chains_[round % kChains].climber;
        for (Chain& chain : chains_) {
            if (chain.climber.standing().beats(best->standing())) best = &chain.climber;
        }
        for (Chain& chain : chains_) take_gains(*best, chain.climber.graph());
        return *best;
    }

    void publish(const Climber& climber, Found& found) {
        const auto [violations, score] = climber.standing();
        if (violations || score <= found.score + kLeastGain || monitor_.stopped()) return;
        found.edges = climber.graph().edges();
        found.score = score;
        monitor_.set_best(score, coded(*found.edges));
    }

    double work() {
        double sum = 0;
        for (Chain& chain : chains_) sum += chain.climber.work().total();
        return sum;
    }

    const Effort& effort_;
    Monitor& monitor_;
    const int size_;
    std::deque<Chain> chains_;
};

}  // namespace

Found search_locally(const Score& score, const Rules& rules,
                     const std::vector<std::vector<Edge>>& starts, const Effort& effort,
                     Monitor& monitor) {
    Found found;
    Rounds rounds(score, rules, effort, monitor);
    for (const auto& start : starts) {
        if (!found.edges) rounds.run(MixedGraph(rules.size(), start), found);
    }
    return found;
}

std::vector<std::int32_t> coded(const std::vector<Edge>& edges) {
    std::vector<std::int32_t> numbers;
    for (const auto [a, b, state] : edges) numbers.insert(numbers.end(), {a, b, state});
    return numbers;
}

}  // namespace exactpgm::ancestral
