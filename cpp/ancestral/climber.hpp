// Hill climbing over ancestral graphs, one pair at a time, with a record by which to go back.
#pragma once

#include <deque>

#include "ancestral/rules.hpp"
#include "ancestral/score.hpp"

namespace exactpgm::ancestral {

// Gains below this are the round-off of fits.
inline constexpr double kLeastGain = 1e-6;

struct Standing {
    int violations;
    double score;

    bool beats(const Standing& other, double margin = kLeastGain) const {
        return violations != other.violations ? violations < other.violations
                                              : score > other.score + margin;
    }
};

// The graph is ancestral and has a finite score, except between `change` and `settle`.
class Climber {
public:
    // The pairs that a descent tries at a node: its edges for removal, those within two steps, all.
    enum class Reach { kRemovals, kNear, kAll };
    struct Mark {
        std::size_t changes;
        Standing standing;
    };
    struct Move {
        Edge edge;
        Standing standing;
    };

    Climber(const Score& score, const Rules& rules, double memory, const Monitor& monitor);

    const MixedGraph& graph() const { return graph_; }
    const Ancestry& ancestry() const { return ancestry_; }
    const Standing& standing() const { return standing_; }
    Meter& work() { return scorer_.work; }

    // Forgets the record. False, with the graph as it was, if this one cannot be settled.
    bool restart(const MixedGraph& graph);
    Mark mark() const { return {record_.size(), standing_}; }
    void go_back(const Mark& mark);

    // False, with no change, if the rules forbid it.
    bool change(int a, int b, State state);
    // Turns each bidirected edge from an ancestor into an arrow, and scores the graph. If that
    // leaves no ancestral graph with a score, it goes back to the mark and returns false.
    bool settle(const Mark& mark);

    // One changed mark seldom gains by itself. So a kick adds the edges that keep the graph's
    // dependences, and then removes those that are no longer needed. Where a path of arrows would
    // lead from a new head, its first arrow gets the state `cut`. False if nothing came of it.
    bool kick(const Edge& edge, State cut);
    // What the best graph nearby loses if it must have this edge. Infinite if none is found.
    double loss_with(const Edge& edge);

    // Until nothing improves at the nodes that changed since the mark, or at any node for `kAll`.
    // The pair of `held` stays as it is.
    void descend(const Mark& since, Reach reach, const Edge& held = {0, 0, kAbsent});
    // Each feasible graph that differs in one pair.
    std::vector<Move> neighbours();
    // The nodes within two steps of v.
    void near(int v, std::vector<int>& nodes);

private:
    // Calls `take` for each of the pair's other states, among `states`, that beats `rival`.
    template <class Take>
    void try_pair(int a, int b, int states, const Standing& rival, Take&& take);
    void cut_paths(int a, int b, State cut);
    void turn(int a, int b, State state);
    void activate(int v);

    const Rules& rules_;
    const Monitor& monitor_;
    Scorer scorer_;
    Judge judge_;
    MixedGraph graph_;
    Ancestry ancestry_;
    Standing standing_{};
    // Each changed pair, with the state that it had.
    std::vector<Edge> record_;
    std::deque<int> active_;
    std::vector<std::uint8_t> is_active_, is_near_;
    std::vector<int> others_;
};

}  // namespace exactpgm::ancestral
