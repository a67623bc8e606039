// What the chains propose, as learnt from where they have been. It affects only how fast they mix.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "sampling/order_sums.hpp"
#include "sampling/posterior.hpp"

namespace exactpgm::sampling {

constexpr int kLargestBlock = 13;

struct Family {
    Parents parents;
    Key key;
    double score;
};

// The families that one chain has visited, and some of its whole graphs.
struct History {
    struct Visited {
        Family family;
        int hot = 0, cold = 0;
    };
    explicit History(int size) : visits(size), beside(size) {}
    History(const History&) = delete;

    std::vector<std::unordered_map<Key, Visited>> visits;
    // Each variable's neighbours, about as often as they were seen.
    std::vector<std::vector<int>> beside;
    std::vector<std::vector<const Family*>> graphs;
};

// A child's families. Those of entry i are `parents[starts[i]]` up to `parents[starts[i + 1]]`.
struct FamilyList {
    explicit FamilyList(std::vector<Family> listed);
    void set_temperature(double inverse);

    std::vector<Family> families;
    std::vector<Weight> weights;
    std::vector<int> parents, starts{0};
    std::unordered_map<Key, int> places;
    // Each of the parents once.
    std::vector<int> candidates;
};

// Variables whose families all differ between two rival graphs. Only a redraw of them all crosses
// from one to the other, and a neighbourhood that is chosen at random seldom holds them all.
struct Rivalry {
    std::vector<int> variables;
    double weight_so_far;
};

struct Moves {
    Moves() = default;
    Moves(std::span<const History* const> histories, std::uint64_t seed);

    std::vector<FamilyList> lists;
    std::vector<std::vector<int>> beside;
    std::vector<Rivalry> rivalries;
    // For each redraw of a neighbourhood, so that both take about as long.
    double chance_of_a_rivalry = 0;
};

}  // namespace exactpgm::sampling
