// Ancestral graphs by score, as Python sees them. engines/scores/ancestral/ calls this. A graph is
// a list with each edge's two nodes and its state.
#include <numeric>

#include "ancestral/block_listing.hpp"
#include "ancestral/enumeration.hpp"
#include "ancestral/local_search.hpp"
#include "common/python.hpp"

using namespace exactpgm;
using namespace exactpgm::ancestral;

namespace {

using Coded = std::vector<std::int32_t>;

std::vector<Edge> decoded(const Coded& numbers) {
    std::vector<Edge> edges;
    for (std::size_t at = 0; at + 2 < numbers.size(); at += 3)
        edges.push_back({numbers[at], numbers[at + 1], static_cast<State>(numbers[at + 2])});
    return edges;
}

void bind_score(nb::module_& module) {
    nb::class_<Score>(module, "Score")
        .def(
            "__init__",
            [](Score* self, const scoring::Terms* terms, const Array<double>& offsets,
               const Array<double>& covariance, std::vector<int> starts, double rows,
               int most_width, double parameter_cost, double hidden_cost) {
                new (self) Score{{copied(covariance), std::move(starts), rows, most_width},
                                 terms,
                                 copied(offsets),
                                 parameter_cost,
                                 hidden_cost};
            },
            "terms"_a, "offsets"_a, "covariance"_a, "starts"_a, "rows"_a, "most_width"_a,
            "parameter_cost"_a, "hidden_cost"_a, nb::keep_alive<1, 2>())
        .def_prop_ro("least_cost", &Score::least_cost)
        .def("of",
             [](const Score& score, const Coded& edges) {
                 const Monitor monitor(nullptr);
                 return Scorer(score, 0, monitor)
                     .total(MixedGraph(score.terms->size(), decoded(edges)));
             })
        .def("losses", [](const Score& score, const Coded& edges, const nb::callable& poll) {
            std::vector<double> losses;
            run_supervised(poll, [&](Monitor& monitor) {
                Scorer scorer(score, 1e7, monitor);
                MixedGraph graph(score.terms->size(), decoded(edges));
                for (const auto [a, b, state] : decoded(edges)) {
                    const double with = scorer.around(graph, a, b);
                    graph.set(a, b, State::kAbsent);
                    const double without = scorer.around(graph, a, b);
                    graph.set(a, b, state);
                    if (monitor.stopped()) break;
                    losses.push_back(with - without);
                }
            });
            return losses;
        });
}

// Of one district, among variables of one feature each.
nb::object fit(const Array<double>& correlations, double rows, const Coded& edges,
               const std::vector<int>& nodes) {
    const int size = static_cast<int>(correlations.shape(0));
    Features features{copied(correlations), std::vector<int>(size + 1), rows, size};
    std::iota(features.starts.begin(), features.starts.end(), 0);
    DistrictFit own(features);
    Meter work;
    const double gain =
        own.maximise(MixedGraph(size, decoded(edges)), nodes, -kInfinity, work).gain;
    if (gain == -kInfinity) return nb::none();
    return nb::make_tuple(gain, own.features(), own.cross(), own.precision());
}

void bind_rules(nb::module_& module) {
    nb::class_<Rules>(module, "Rules")
        .def(
            "__init__",
            [](Rules* self, nb::handle rules, bool is_chain, int max_block, int max_block_parents) {
                new (self) Rules{knowledge_of(rules), is_chain, max_block, max_block_parents};
            },
            "rules"_a, "is_chain"_a, "max_block"_a, "max_block_parents"_a)
        .def("allow", [](const Rules& rules, const Coded& edges) {
            return Judge(rules).violations(MixedGraph(rules.size(), decoded(edges))) == 0;
        });
}

void bind_local_search(nb::module_& module) {
    module.def(
        "search_locally",
        [](const Score& score, const Rules& rules, const std::vector<Coded>& starts, int patience,
           double most_work, double memory, int threads, std::uint64_t seed,
           const nb::callable& poll) {
            std::vector<std::vector<Edge>> graphs;
            for (const Coded& start : starts) graphs.push_back(decoded(start));
            const Found found = run_supervised(poll, [&](Monitor& monitor) {
                return search_locally(score, rules, graphs,
                                      {patience, most_work, memory, threads, seed}, monitor);
            });
            return std::pair(found.edges ? std::optional(coded(*found.edges)) : std::nullopt,
                             found.work);
        },
        "score"_a, "rules"_a, "starts"_a, "patience"_a, "most_work"_a, "memory"_a, "threads"_a,
        "seed"_a, "poll"_a);

    module.def("losses_with", [](const Score& score, const Rules& rules, const Coded& edges,
                                 const Coded& others, int threads, const nb::callable& poll) {
        const std::vector<Edge> tried = decoded(others);
        std::vector<double> losses(tried.size(), kInfinity);
        run_supervised(poll, [&](Monitor& monitor) {
            // Each part has its own memory of districts, so threads do not change the losses.
            constexpr std::size_t kParts = 4;
            monitor.share_out(threads, kParts, [&](int, std::size_t part) {
                Climber climber(score, rules, 1e7, monitor);
                if (!climber.restart(MixedGraph(rules.size(), decoded(edges)))) return;
                const std::size_t end = tried.size() * (part + 1) / kParts;
                for (auto at = tried.size() * part / kParts; at < end && !monitor.stopped(); ++at)
                    losses[at] = climber.loss_with(tried[at]);
            });
        });
        return losses;
    });

    module.def("neighbours", [](const Score& score, const Rules& rules, const Coded& edges,
                                std::size_t most, const nb::callable& poll) {
        std::vector<Coded> graphs;
        run_supervised(poll, [&](Monitor& monitor) {
            Climber climber(score, rules, 1e7, monitor);
            if (!climber.restart(MixedGraph(rules.size(), decoded(edges)))) return;
            auto moves = climber.neighbours();
            std::ranges::stable_sort(moves, std::greater(),
                                     [](const auto& move) { return move.standing.score; });
            moves.resize(std::min(most, moves.size()));
            for (const auto& [edge, standing] : moves) {
                MixedGraph graph = climber.graph();
                graph.set(edge.a, edge.b, edge.state);
                graphs.push_back(coded(graph.edges()));
            }
        });
        return graphs;
    });
}

void bind_pieces(nb::module_& module) {
    module.attr("MOST_ENUMERATED_NODES") = kMostEnumeratedNodes;
    nb::class_<Pieces>(module, "Pieces")
        .def("__init__",
             [](Pieces* self, const Array<std::int64_t>& starts, const Array<Word>& parents,
                const Array<double>& scores) {
                 std::vector<Piece> families;
                 for (int v = 0; v + 1 < static_cast<int>(starts.size()); ++v) {
                     for (auto row = starts.data()[v]; row < starts.data()[v + 1]; ++row)
                         families.push_back({bit(v), parents.data()[row], scores.data()[row], {}});
                 }
                 (new (self) Pieces)->add(std::move(families));
             })
        .def(
            "list_blocks",
            [](Pieces& pieces, const Score& score, const Rules& rules, double margin,
               double most_blocks, double most_work, int threads, const nb::callable& poll) {
                return run_supervised(poll, [&](Monitor& monitor) {
                    monitor.limit_work(most_work);
                    const Listed listed =
                        list_blocks(score, rules, margin, most_blocks, threads, pieces, monitor);
                    const double work = monitor.out_of_work() ? most_work : monitor.work();
                    return std::tuple(listed.nodes, listed.met_singular, work);
                });
            },
            "score"_a, "rules"_a, "margin"_a, "most_blocks"_a, "most_work"_a, "threads"_a, "poll"_a)
        .def("blocks",
             [](const Pieces& pieces) {
                 std::vector<Word> nodes, parents;
                 std::vector<double> scores;
                 for (const Piece& piece : pieces.rows) {
                     if (size_of(piece.nodes) == 1) continue;
                     nodes.push_back(piece.nodes);
                     parents.push_back(piece.parents);
                     scores.push_back(piece.score);
                 }
                 return nb::make_tuple(owned(std::move(nodes)), owned(std::move(parents)),
                                       owned(std::move(scores)));
             })
        .def("graph",
             [](const Pieces& pieces, const std::vector<int>& rows) {
                 std::vector<Edge> edges;
                 double score = 0;
                 for (const int row : rows) {
                     for (const Edge& edge : pieces.edges(row)) edges.push_back(edge);
                     score += pieces.rows[row].score;
                 }
                 return std::pair(coded(edges), score);
             })
        .def(
            "enumerate",
            [](const Pieces& pieces, const Rules& rules, std::size_t most, double cutoff,
               double most_work, const nb::callable& poll) {
                return run_supervised(poll, [&](Monitor& monitor) {
                    monitor.limit_work(most_work);
                    auto graphs = enumerate(pieces, rules, most, cutoff, monitor);
                    return std::tuple(std::move(graphs), !monitor.stopped(), monitor.work());
                });
            },
            "rules"_a, "most"_a, "cutoff"_a, "most_work"_a, "poll"_a);
}

}  // namespace

NB_MODULE(_ancestral, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    bind_score(module);
    module.def("fit", fit);
    bind_rules(module);
    bind_local_search(module);
    bind_pieces(module);
}
