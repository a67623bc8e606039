#include "chain/pool.hpp"

namespace exactpgm::chain {

EdgeList edge_list(const Graph& graph) {
    EdgeList edges;
    for (int u = 0; u < graph.size; ++u) {
        for (int v : Members(graph.adjacent(u) & above(u))) {
            edges.insert(edges.end(), {u, v, static_cast<int>(graph.edges(u, v))});
        }
    }
    return edges;
}

Graph graph_from(int size, const EdgeList& edges) {
    Graph graph{size};
    for (std::size_t i = 0; i < edges.size(); i += 3)
        graph.set(edges[i], edges[i + 1], edges[i + 2]);
    return graph;
}

void Pool::offer(const Graph& graph, Cost cost) {
    if (cost > limit(graph.edge_count())) return;
    std::pair key(cost, ClassKey(graph, model_));
    const std::scoped_lock lock(mutex_);
    if (!classes_.emplace(std::move(key), edge_list(graph)).second) return;
    if (cost < best_) {
        best_ = cost;
        monitor_.set_best(static_cast<double>(cost), edge_list(graph));
    }
    const auto last = [&] { return std::prev(classes_.end()); };
    const auto room = [&] {
        return last()->first.first == best_ ? std::max(wanted_.top, wanted_.ties) : wanted_.top;
    };
    while (classes_.size() > room()) classes_.erase(last());
    if (classes_.size() < wanted_.top) return;
    const auto& [last_cost, last_key] = last()->first;
    most_edges_ = kAnyEdges;
    const bool is_full = classes_.size() == room();
    const bool wants_ties = wanted_.ties && !(is_full && wanted_.only_few_ties);
    limit_ = wants_ties ? last_cost : last_cost - 1;
    if (wants_ties && is_full) most_edges_ = last_key.edges;
}

void Pool::report_bound(Cost bound) {
    const std::scoped_lock lock(mutex_);
    bound = std::min(bound, best_);
    if (bound <= reported_ || bound >= kInfinite) return;
    reported_ = bound;
    monitor_.set_bound(static_cast<double>(bound));
}

std::optional<EdgeList> Pool::best() {
    const std::scoped_lock lock(mutex_);
    if (classes_.empty()) return std::nullopt;
    return classes_.begin()->second;
}

std::vector<std::pair<Cost, EdgeList>> Pool::contents() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::pair<Cost, EdgeList>> ranked;
    for (const auto& [key, edges] : classes_) ranked.emplace_back(key.first, edges);
    return ranked;
}

}  // namespace exactpgm::chain
