// The best undirected graph for a Gaussian likelihood, less a cost for each edge.
//
// A variable is one or more features. An edge joins all the features of its two ends.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "common/knowledge.hpp"

namespace exactpgm::undirected {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

enum State : std::uint8_t { kOut, kIn, kOpen };
// A state for each ordered pair of variables, by rows. A graph has no open pair.
using States = std::vector<std::uint8_t>;
using Pair = std::pair<int, int>;

struct Problem {
    int size() const { return static_cast<int>(starts.size()) - 1; }
    int features() const { return starts.back(); }
    int width(int v) const { return starts[v + 1] - starts[v]; }
    std::size_t at(int u, int v) const { return std::size_t(u) * size() + v; }
    double cost(int u, int v) const { return edge_cost + penalty * width(u) * width(v); }
    double cost_of(const States& states) const;
    std::vector<int> neighbours(const States& states, int v) const;
    // The ends of the edges that are in, one pair after another.
    std::vector<std::int32_t> edges_of(const States& states) const;
    void set(States& states, int u, int v, std::uint8_t state) const {
        states[at(u, v)] = states[at(v, u)] = state;
    }

    // Whether these neighbours of v are few enough, with one more if `other` is not negative.
    bool has_room(const States& states, int v, int other = -1) const;
    // False if no way to settle the open pairs has the separations. It is exact for a graph.
    bool may_separate(const States& states) const;

    // The features' covariance, which is positive definite and has a unit diagonal.
    std::span<const double> sample;
    // Variable v has the features from `starts[v]` up to `starts[v + 1]`.
    std::vector<int> starts;
    double rows = 0, penalty = 0, edge_cost = 0;
    States allowed = {};
    std::vector<int> most_neighbours = {};
    // For a variable that has neighbours, and those neighbours, together.
    int most_features = 0;
    Separations separations = {};
};

}  // namespace exactpgm::undirected
