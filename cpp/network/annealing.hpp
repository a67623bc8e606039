// Good networks early, by simulated annealing over orders of the variables.
//
// Given an order, each variable takes its cheapest family among its predecessors. One move lifts a
// variable out, evaluates every place for it in a single pass, and draws a place by Boltzmann's
// law. Blocks take no part.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/monitor.hpp"
#include "network/families.hpp"
#include "network/findings.hpp"

namespace exactpgm::network {

class Annealer {
public:
    Annealer(const Families& families, const Monitor& monitor, std::uint64_t seed);

    // Moves from `order` to a local optimum. Returns its network, in the indices of the table that
    // the search began with, or nothing if it has none.
    Network descend(const std::vector<int>& order);
    // Goes on cooling and reheating, in ever longer runs, until `work()` reaches `target`.
    void anneal(double target, Findings& findings);

    // Roughly the nanoseconds spent, counted without a clock.
    double work() const { return work_.total(); }

private:
    // `choice[v]` is the end of v's families if none fits.
    struct State {
        std::vector<int> order, choice;
        double cost = 0;
    };

    State state_of(const std::vector<int>& order);
    double cost_of(int v, int f) const;
    int first_within(int v, int from, const VariableSet& set);
    int better_with(int v, int current, const VariableSet& set);
    void move(State& state, int v, double temperature);
    int draw_place(int current, double temperature);
    void sweep(State& state, const std::vector<int>& moved, double temperature, Findings* findings);
    void settle(State& state, const std::vector<int>& moved, Findings* findings);
    Network network_of(const State& state) const;
    bool complete(const State& state) const;
    void reheat();
    void choose_region(double size);
    double uniform();

    const std::optional<Families> without_blocks_;
    const Families& families_;
    const Monitor& monitor_;
    std::uint64_t random_;
    double missing_cost_ = 1;
    // The families that have each parent, child by child.
    struct Run {
        int child, first, end;
    };
    std::vector<int> with_parent_;
    std::vector<std::vector<Run>> runs_of_parent_;

    State state_, best_;
    // The variables that the current run moves.
    std::vector<int> region_;
    int runs_ = 0, sweeps_left_ = 0;
    double temperature_ = 0, cooling_ = 1;
    Meter work_;

    // By place in the order, during a move.
    std::vector<int> with_, without_, own_;
    std::vector<double> totals_;
    VariableSet before_;
    // By child, during a move: its families that have the moved variable as a parent.
    std::vector<Run> run_of_child_;
};

}  // namespace exactpgm::network
