#include "chain/local_search.hpp"

#include <algorithm>

#include "chain/ancestral.hpp"

namespace exactpgm::chain {
namespace {

// A broken rule outweighs all broken statements.
constexpr Cost kPerRule = Cost{1} << 36;

// Directs every edge by the levels of its ends, which always gives a chain graph.
void orient(Graph& graph, const std::vector<int>& level) {
    for (int u = 0; u < graph.size; ++u) {
        for (int v : Members(graph.adjacent(u) & above(u))) {
            graph.set(u, v,
                      level[u] == level[v]  ? kLine
                      : level[u] < level[v] ? kForward
                                            : kBackward);
        }
    }
}

}  // namespace

LocalSearch::LocalSearch(const Problem& problem, Pool& pool, const Monitor& monitor,
                         std::uint64_t seed)
    : problem_(problem),
      pool_(pool),
      monitor_(monitor),
      random_(seed),
      arrivals_(problem.size()),
      current_{problem.size()} {
    const int size = problem.size();
    Graph complete{size};
    for (int u = 0; u < size; ++u) {
        for (int v : Members(problem.rules.allowed.possible.adjacent(u) & above(u))) {
            pairs_.emplace_back(u, v);
            const States edges = problem.rules.allowed.possible.edges(u, v);
            complete.set(u, v, edges & kLine ? kLine : edges & kForward ? kForward : kBackward);
        }
    }
    const auto shares = problem.evidence.dependence_shares();
    std::ranges::stable_sort(pairs_, std::greater{},
                             [&](auto pair) { return shares[pair.first * size + pair.second]; });
    bool cyclic = false;
    for (int v = 0; v < size; ++v) cyclic |= complete.on_cycle(v, problem.rules.model);
    if (!cyclic) evaluate(complete, {});
}

// Stops counting once the graph is known to be worse than `worst`.
LocalSearch::Value LocalSearch::evaluate(const Graph& graph, Value worst) {
    const Evidence& evidence = problem_.evidence;
    const Costs& costs = evidence.costs;
    Value value{problem_.rules.broken_by(graph) * kPerRule,
                evidence.constant + problem_.edge_cost * graph.edge_count()};
    work_ += routes_work(evidence);
    vectorised<Registers>([&]<class V>() {
        for (std::size_t first = 0; first < evidence.lanes.rows() && value <= worst;
             first += graph.size) {
            std::ranges::fill(arrivals_, Arrivals{});
            follow_routes<V>(evidence, problem_.rules.model, graph, first, graph.nodes(),
                             arrivals_.data());
            for (int y = 1; y < graph.size && value <= worst; ++y) {
                const std::size_t row = first + y;
                const V connected = arrivals_[y].down;
                const auto broken = (connected & evidence.must_separate[row]) |
                                    (~connected & evidence.must_connect[row]);
                value.broken += broken.bits().count();
                value.cost += costs.sum(row, ((connected & costs.if_connected[row]) |
                                              (~connected & costs.if_separated[row]))
                                                 .bits());
            }
        }
    });
    if (!value.broken && value <= worst) pool_.offer(graph, value.cost);
    return value;
}

void LocalSearch::consider(const Graph& graph) { take_if_better(graph, evaluate(graph, {})); }

void LocalSearch::take_if_better(const Graph& graph, Value value) {
    if (!(value < value_)) return;
    current_ = graph;
    value_ = value;
}

// Changes one pair at a time while that helps. Turning an edge at no cost is allowed, since moves
// within a class open the way to better ones.
LocalSearch::Value LocalSearch::descend(Graph& graph) {
    // Most descents add edges only to the most dependent pairs, which come first.
    const std::size_t likely = descents_ % 8 == 7 ? pairs_.size() : 4 * graph.size;
    Value value = evaluate(graph, {});
    for (std::size_t idle = 0, next = 0; idle < pairs_.size() && !monitor_.stopped(); ++idle) {
        const std::size_t rank = next++ % pairs_.size();
        const auto [u, v] = pairs_[rank];
        const States before = graph.state(u, v);
        if (before == kAbsent && rank >= likely && !value.broken) continue;
        States best = before;
        const int offset = pick(4);
        for (int i = 0; i < 4; ++i) {
            const States state = kEachState[(i + offset) % 4];
            if (state == before || !(problem_.rules.allowed.states(u, v) & state)) continue;
            graph.set(u, v, state);
            if (state != kAbsent && graph.on_cycle(u, problem_.rules.model)) continue;
            const Value tried = evaluate(graph, value);
            if (tried < value) idle = 0;
            if (tried < value || (tried == value && best != kAbsent)) {
                best = state;
                value = tried;
            }
        }
        graph.set(u, v, best);
    }
    return value;
}

// Moves a node, with its edges, to a random place among the components.
void LocalSearch::move_node(Graph& graph, int v) {
    // A MAG's bidirected edges are set aside, and come back unless they then join an ancestor.
    Sets aside{};
    if (problem_.rules.model == Model::kMag) std::swap(aside, graph.lines);
    std::vector<int> level(graph.size);
    int levels = 0;
    for (Set rest = graph.nodes(); rest; ++levels) {
        std::vector<Set> ready;
        for (int u : Members(rest)) {
            if ((graph.anterior(bit(u)) & rest) == graph.component(u))
                ready.push_back(graph.component(u));
        }
        const Set next = ready[pick(ready.size())];
        for (int u : Members(next)) level[u] = 2 * levels + 1;
        rest &= ~next;
    }
    const States kinds = problem_.rules.edge_kinds();
    level[v] = kinds == kArrows ? 2 * pick(levels + 1) : pick(2 * levels + 1);
    orient(graph, level);
    if (problem_.rules.model != Model::kMag) return;
    const Sets ancestors = ancestor_sets(graph);
    for (int a = 0; a < graph.size; ++a) {
        for (int b : Members((aside[a] | graph.lines[a]) & above(a))) {
            graph.set(a, b,
                      has(ancestors[b], a)   ? kForward
                      : has(ancestors[a], b) ? kBackward
                                             : kLine);
        }
    }
}

void LocalSearch::shake(Graph& graph) {
    const bool directed = problem_.rules.edge_kinds() & kArrows;
    for (int changes = 1 + pick(3 + failures_ / 8 % graph.size); changes > 0; --changes) {
        const auto [u, v] = pairs_[pick(pairs_.size())];
        if (directed && pick(3)) {
            move_node(graph, pick(graph.size));
        } else if (const Set adjacent = graph.adjacent(u); adjacent && pick(2)) {
            graph.set(u, first_of(adjacent & above(v) ? adjacent & above(v) : adjacent), kAbsent);
        } else {
            const States before = graph.state(u, v);
            graph.set(u, v, kEachState[pick(4)] & problem_.rules.allowed.states(u, v));
            if (graph.on_cycle(u, problem_.rules.model)) graph.set(u, v, before);
        }
    }
}

void LocalSearch::run(int descents) {
    // It leaves a local optimum for a worse one after a while, and later returns to the pool's
    // best.
    constexpr int kFailuresBeforeMovingOn = 12, kDescentsBeforeRejoining = 100;
    if (pairs_.empty()) return consider(current_);
    for (; descents > 0 && !monitor_.stopped() && !pool_.satisfied(); --descents) {
        if (++descents_ % kDescentsBeforeRejoining == 2) {
            if (const auto best = pool_.best()) consider(graph_from(problem_.size(), *best));
        }
        Graph graph = current_;
        if (value_ != Value{}) shake(graph);
        const Value value = descend(graph);
        failures_ = value < value_ ? 0 : failures_ + 1;
        if (value <= value_ || failures_ % kFailuresBeforeMovingOn == 0) {
            current_ = graph;
            value_ = value;
        }
    }
}

void LocalSearch::descend_from(Graph graph) {
    const Value value = descend(graph);
    take_if_better(graph, value);
}

}  // namespace exactpgm::chain
