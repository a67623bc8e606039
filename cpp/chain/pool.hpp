// The best classes found so far, shared by all threads. Its limit is what they prune against.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "chain/equivalence.hpp"
#include "chain/evidence.hpp"

namespace exactpgm::chain {

// A graph as triples (u, v, state of the pair), one for each edge.
using EdgeList = std::vector<std::int32_t>;

EdgeList edge_list(const Graph& graph);
Graph graph_from(int size, const EdgeList& edges);

struct Wanted {
    // The number of best classes.
    std::size_t top = 1;
    // If not zero, ties are settled by `ClassKey`, and up to this many optima are kept.
    std::size_t ties = 0;
    Cost cutoff = kInfinite - 1;
    // A proved lower bound. The search ends as soon as nothing above it is wanted.
    Cost floor = 0;
    // Whether to give up on ties once `ties` optima are kept.
    bool only_few_ties = false;
};

class Pool {
public:
    Pool(Wanted wanted, Model model, Monitor& monitor)
        : wanted_(wanted), model_(model), monitor_(monitor), limit_(wanted.cutoff) {}

    // The highest cost at which a graph with at least this many edges is still of use.
    Cost limit(int edges = 0) const {
        // `offer` lifts the limit on edges before it lowers the cost, so read in the other order.
        const Cost limit = limit_.load();
        return edges > most_edges_.load() ? limit - 1 : limit;
    }

    bool satisfied() const { return limit() < wanted_.floor; }
    Cost floor() const { return wanted_.floor; }

    // The graph must be feasible.
    void offer(const Graph& graph, Cost cost);

    // Passes on a proved bound, if it is the highest yet.
    void report_bound(Cost bound);

    std::optional<EdgeList> best();

    // Best first.
    std::vector<std::pair<Cost, EdgeList>> contents();

private:
    static constexpr int kAnyEdges = kMaxNodes * kMaxNodes;

    const Wanted wanted_;
    const Model model_;
    Monitor& monitor_;
    std::mutex mutex_;
    std::map<std::pair<Cost, ClassKey>, EdgeList> classes_;
    Cost best_ = kInfinite, reported_ = -1;
    std::atomic<Cost> limit_;
    std::atomic<int> most_edges_{kAnyEdges};
};

}  // namespace exactpgm::chain
