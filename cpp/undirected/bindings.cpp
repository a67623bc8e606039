// Undirected graphs as Python sees them. A graph is the ends of its edges, one pair after another.
#include "common/python.hpp"
#include "undirected/branching.hpp"
#include "undirected/local_search.hpp"

namespace exactpgm::undirected {
namespace {

using Ends = std::vector<std::int32_t>;

// Losses are shown to two decimals.
constexpr double kPrecisionOfALoss = 1e-4;

States graph_of(const Problem& problem, const Ends& ends) {
    States graph(std::size_t(problem.size()) * problem.size(), kOut);
    for (std::size_t i = 0; i < ends.size(); i += 2) problem.set(graph, ends[i], ends[i + 1], kIn);
    return graph;
}

bool is_feasible(const Problem& problem, const States& graph) {
    for (int v = 0; v < problem.size(); ++v) {
        if (!problem.has_room(graph, v)) return false;
    }
    return problem.may_separate(graph);
}

nb::tuple search(const Array<double>& sample, const std::vector<int>& starts, double rows,
                 double penalty, double edge_cost, const Array<std::uint8_t>& allowed,
                 const std::vector<int>& most_neighbours, int most_features,
                 const Separations& separations, const std::vector<Ends>& first_graphs,
                 std::size_t top, std::size_t most, double tie, double cutoff, double local_work,
                 double most_work, const nb::callable& poll) {
    const Problem problem{flat(sample),    starts,          rows,          penalty,    edge_cost,
                          copied(allowed), most_neighbours, most_features, separations};
    Ranking ranking{top, most, tie, cutoff};
    Proof proof;
    double work = 0;
    run_supervised(poll, [&](Monitor& monitor) {
        for (const Ends& ends : first_graphs) {
            const States graph = graph_of(problem, ends);
            if (!is_feasible(problem, graph)) continue;
            search_locally(problem, graph, monitor.work() + local_work, ranking, monitor);
        }
        if (!ranking.entries.empty()) monitor.limit_work(most_work);
        monitor.set_phase("searching");
        if (!monitor.stopped()) proof = prove(problem, ranking, monitor);
        work = monitor.work();
    });
    std::vector<std::tuple<double, Ends>> found;
    for (const auto& entry : ranking.entries) found.emplace_back(entry.value, entry.edges);
    return nb::make_tuple(found, proof.is_complete, proof.bound, proof.nodes, work);
}

std::vector<double> losses(const Array<double>& sample, const std::vector<int>& starts, double rows,
                           double penalty, double edge_cost, const Ends& ends, int threads,
                           const nb::callable& poll) {
    const Problem problem{flat(sample), starts, rows, penalty, edge_cost};
    std::vector<double> found(ends.size() / 2, kInfinity);
    run_supervised(poll, [&](Monitor& monitor) {
        const Fitted whole = fitted_to(problem, graph_of(problem, ends), kFine, monitor);
        monitor.share_out(threads, found.size(), [&](int, std::size_t edge) {
            Fitted part = whole;
            problem.set(part.graph, ends[2 * edge], ends[2 * edge + 1], kOut);
            fit(problem, part, kPrecisionOfALoss, monitor);
            found[edge] = whole.value - part.value;
        });
    });
    return found;
}

}  // namespace

NB_MODULE(_undirected, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    module.def("search", &search, "sample"_a, "starts"_a, "rows"_a, "penalty"_a, "edge_cost"_a,
               "allowed"_a, "most_neighbours"_a, "most_features"_a, "separations"_a,
               "first_graphs"_a, "top"_a, "most"_a, "tie"_a, "cutoff"_a, "local_work"_a,
               "most_work"_a, "poll"_a);
    module.def("losses", &losses);
}

}  // namespace exactpgm::undirected
