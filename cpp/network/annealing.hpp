// Good networks early, by simulated annealing over orders of the variables.
//
// Given an order, each variable takes its cheapest family among its predecessors. One move lifts a
// variable out, prices every place for it in a single pass, and draws a place by Boltzmann's law.
#pragma once

#include <cstdint>
#include <vector>

#include "common/monitor.hpp"
#include "network/families.hpp"
#include "network/findings.hpp"

namespace exactpgm::network {

class Annealer {
public:
    Annealer(const Families& families, const Monitor& monitor, std::uint64_t seed);

    // Moves from `order` to a local optimum. Returns its network, or nothing if it has none.
    Network descend(const std::vector<int>& order);
    // Goes on cooling and reheating, in ever longer runs, until `work()` reaches `target`.
    void anneal(double target, Findings& findings);

    // Roughly the nanoseconds spent, counted without a clock.
    double work() const { return work_; }

private:
    // `choice[v]` is the end of v's families if none fits.
    struct State {
        std::vector<int> order, choice;
        double cost = 0;
    };

    State state_of(const std::vector<int>& order);
    double cost_of(int v, int f) const;
    int first_within(int v, int from, const VariableSet& set);
    int better_with(int v, int parent, int current, const VariableSet& set);
    void move(State& state, int v, double temperature);
    int draw_place(int current, double temperature);
    void sweep(State& state, double temperature, Findings* findings);
    void settle(State& state, Findings* findings);
    bool complete(const State& state) const;
    void reheat();
    double uniform();

    const Families& families_;
    const Monitor& monitor_;
    std::uint64_t random_;
    double missing_cost_ = 1;
    // The families of v with the parent p are listed from `with_parent_starts_[p * n + v]`.
    std::vector<int> with_parent_, with_parent_starts_;

    State state_, best_;
    int runs_ = 0, sweeps_left_ = 0;
    double temperature_ = 0, cooling_ = 1;
    double work_ = 0;

    // By place in the order, during a move.
    std::vector<int> with_, without_, own_;
    std::vector<double> totals_;
    VariableSet before_;
};

}  // namespace exactpgm::network
