// Good networks early, by simulated annealing over orders of the variables.
//
// Given an order, each variable takes its cheapest family among its predecessors. One move lifts a
// variable out, prices every place for it in a single pass, and draws a place by Boltzmann's law.
// Blocks take no part in the moves. They are fitted into each network afterwards.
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
    void sweep(State& state, const std::vector<int>& moved, double temperature, Findings* findings);
    void settle(State& state, const std::vector<int>& moved, Findings* findings);
    Network network_of(const State& state);
    bool complete(const State& state) const;
    void reheat();
    void choose_region(double size);
    double uniform();

    const Families& whole_;
    const std::optional<Families> without_blocks_;
    const Families& families_;
    const Monitor& monitor_;
    std::uint64_t random_;
    double missing_cost_ = 1;
    // The families of v with the parent p are listed from `with_parent_starts_[p * n + v]`.
    std::vector<int> with_parent_, with_parent_starts_;

    State state_, best_;
    // The variables that the current run moves.
    std::vector<int> region_;
    // The most that blocks have saved on any network.
    double block_saving_ = 0;
    int runs_ = 0, sweeps_left_ = 0;
    double temperature_ = 0, cooling_ = 1;
    double work_ = 0;

    // By place in the order, during a move.
    std::vector<int> with_, without_, own_;
    std::vector<double> totals_;
    VariableSet before_;
};

}  // namespace exactpgm::network
