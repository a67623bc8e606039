// Iterated local search, for good graphs early. The exact search then has mostly to prove.
//
// Broken hard statements and rules count before any cost, so it also walks towards feasibility.
#pragma once

#include <random>

#include "chain/pool.hpp"
#include "chain/problem.hpp"
#include "chain/routes.hpp"
#include "chain/search.hpp"

namespace exactpgm::chain {

class LocalSearch {
public:
    LocalSearch(const Problem& problem, Pool& pool, const Monitor& monitor, std::uint64_t seed);

    // Offers a graph to the pool if it is feasible, and goes on from it if it is the best
    // yet.
    void consider(const Graph& graph);

    // Makes this many descents, each from a changed copy of a good graph.
    void run(int descents);

    // Descends from a graph that has no forbidden cycle, and goes on from there if that is better.
    void descend_from(Graph graph);

    Work work() const { return work_; }

private:
    struct Value {
        Cost broken = kInfinite, cost = kInfinite;
        auto operator<=>(const Value&) const = default;
    };

    Value evaluate(const Graph& graph, Value worst);
    void take_if_better(const Graph& graph, Value value);
    Value descend(Graph& graph);
    void shake(Graph& graph);
    void move_node(Graph& graph, int v);
    int pick(std::size_t choices) { return static_cast<int>(random_() % choices); }

    const Problem& problem_;
    Pool& pool_;
    const Monitor& monitor_;
    std::mt19937_64 random_;
    std::vector<Arrivals> arrivals_;
    std::vector<std::pair<int, int>> pairs_;
    Graph current_;
    Value value_;
    Work work_ = 0;
    int failures_ = 0, descents_ = 0;
};

}  // namespace exactpgm::chain
