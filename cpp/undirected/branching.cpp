#include "undirected/branching.hpp"

#include <optional>

#include "undirected/relaxation.hpp"

namespace exactpgm::undirected {
namespace {

// A node's bound is improved for as long as a round closes this share of its gap.
constexpr double kWorthARound = 0.15;
constexpr int kRoundsAtTheRoot = 12, kMostRounds = 12;

class Tree {
public:
    Tree(const Problem& problem, Ranking& ranking, Monitor& monitor)
        : problem_(problem),
          ranking_(ranking),
          monitor_(monitor),
          relaxation_(problem, monitor),
          states_(problem.allowed) {}

    Proof search() {
        Proof proof;
        for (int v = 0; v < problem_.size(); ++v) {
            if (!problem_.has_room(states_, v)) return {true, -kInfinity, 0};
            close_if_full(v);
        }
        std::vector<Branch> open{{kInfinity, trail_.size(), std::nullopt, kOpen}};
        while (!open.empty() && !monitor_.stopped()) {
            Branch branch = open.back();
            open.pop_back();
            if (branch.bound <= ranking_.threshold()) continue;
            undo_to(branch.trail);
            if (branch.pair) settle(*branch.pair, branch.state);
            const auto split = explore(branch.bound, proof.nodes++ ? 1 : kRoundsAtTheRoot);
            if (monitor_.stopped()) {
                open.push_back(branch);
            } else if (split) {
                if (!branch.pair && branch.bound < kInfinity) monitor_.set_bound(branch.bound);
                const auto [pair, first] = *split;
                open.push_back({branch.bound, trail_.size(), pair, first == kIn ? kOut : kIn});
                open.push_back({branch.bound, trail_.size(), pair, first});
            }
        }
        proof.is_complete = open.empty() && unfitted_ <= ranking_.threshold();
        proof.bound = std::max(ranking_.threshold(), unfitted_);
        for (const Branch& branch : open) proof.bound = std::max(proof.bound, branch.bound);
        return proof;
    }

private:
    struct Branch {
        double bound;
        std::size_t trail;
        std::optional<Pair> pair;
        State state;
    };

    // Lowers the bound, and gives the pair to split on and the state to try first, if there is one.
    std::optional<std::pair<Pair, State>> explore(double& bound, int fewest_rounds) {
        double before = kInfinity;
        for (int round = 1; !monitor_.stopped(); ++round) {
            if (!problem_.may_separate(states_)) break;
            const auto first_open = std::ranges::find(states_, kOpen) - states_.begin();
            if (first_open == std::ssize(states_)) {
                const Fitted leaf = fitted_to(problem_, states_, kFine, monitor_);
                ranking_.offer(problem_, leaf, monitor_);
                if (leaf.value == -kInfinity) unfitted_ = std::max(unfitted_, bound);
                break;
            }
            const double threshold = ranking_.threshold();
            const double now = relaxation_.bound(states_, threshold);
            bound = std::min(bound, now);
            if (bound <= threshold) break;
            const bool is_slow = !(before - now > kWorthARound * (now - threshold));
            const std::size_t settled = trail_.size();
            if (now < kInfinity && !settle_by_terms(now - threshold)) break;
            before = now;
            if (round < fewest_rounds || (!is_slow && round < kMostRounds)) continue;
            if (const auto split = best_split()) return split;
            if (trail_.size() > settled) continue;
            const int size = problem_.size();
            return std::pair{Pair(first_open / size, first_open % size), kOut};
        }
        return std::nullopt;
    }

    // Settles each pair whose other state would take more than `gap` off the bound.
    bool settle_by_terms(double gap) {
        for (const auto& term : relaxation_.terms()) {
            if (std::abs(term.if_in - term.if_out) < gap) continue;
            const State state = term.if_in > term.if_out ? kIn : kOut;
            if (states_[problem_.at(term.u, term.v)] == kOpen) settle({term.u, term.v}, state);
            if (states_[problem_.at(term.u, term.v)] != state) return false;
        }
        return true;
    }

    std::optional<std::pair<Pair, State>> best_split() const {
        std::optional<std::pair<Pair, State>> split;
        double best = -kInfinity;
        for (const auto& term : relaxation_.terms()) {
            const double merit = term.loss + 1e-3 * (term.if_in - term.if_out);
            if (states_[problem_.at(term.u, term.v)] != kOpen || merit <= best) continue;
            best = merit;
            split = {{term.u, term.v}, term.if_in > term.if_out + 1 ? kIn : kOut};
        }
        return split;
    }

    void settle(Pair pair, State state) {
        problem_.set(states_, pair.first, pair.second, state);
        trail_.push_back(pair);
        if (state == kIn) close_if_full(pair.first), close_if_full(pair.second);
    }

    void close_if_full(int v) {
        const bool is_limited = problem_.most_neighbours[v] < problem_.size() - 1 ||
                                problem_.most_features < problem_.features();
        for (int u = 0; u < problem_.size() && is_limited; ++u) {
            if (states_[problem_.at(v, u)] != kOpen || problem_.has_room(states_, v, u)) continue;
            settle({u, v}, kOut);
        }
    }

    void undo_to(std::size_t length) {
        for (; trail_.size() > length; trail_.pop_back()) {
            problem_.set(states_, trail_.back().first, trail_.back().second, kOpen);
        }
    }

    const Problem& problem_;
    Ranking& ranking_;
    Monitor& monitor_;
    Relaxation relaxation_;
    States states_;
    std::vector<Pair> trail_;
    // A bound on the graphs whose fit failed.
    double unfitted_ = -kInfinity;
};

}  // namespace

Proof prove(const Problem& problem, Ranking& ranking, Monitor& monitor) {
    return Tree(problem, ranking, monitor).search();
}

}  // namespace exactpgm::undirected
