// Converts arrays to the search's types and back. Which search runs when is decided in Python.
#include "chain/certificate.hpp"
#include "chain/faces.hpp"
#include "chain/growth/search.hpp"
#include "chain/pair_search.hpp"
#include "common/python.hpp"
#include "common/python_kernels.hpp"

namespace exactpgm::chain {
namespace {

using StatementArrays = std::tuple<Array<std::int32_t>, Array<std::int32_t>, Array<Set>,
                                   Array<bool>, Array<Cost>, Array<bool>>;
using Ranked = std::vector<std::pair<Cost, EdgeList>>;

StatementList viewed(const StatementArrays& arrays) {
    return std::apply([](const auto&... array) { return StatementList{flat(array)...}; }, arrays);
}

Rules rules_of(Model model, const Knowledge& known) {
    Domains allowed{{known.size()}};
    for (int u = 0; u < allowed.size(); ++u) {
        for (int v : Members(allowed.possible.nodes() & ~bit(u))) {
            allowed.possible.set(u, v, known.allowed(u, v));
            if (known.allowed(u, v) & kAbsent) allowed.apart[u] |= bit(v);
        }
    }
    return {model,
            allowed,
            known.max_parents,
            known.max_neighbours,
            known.ancestry,
            known.no_immoralities};
}

Lanes index_statements(int size, const StatementArrays& statements, const nb::callable& poll) {
    return run_supervised(
        poll, [&](Monitor& monitor) { return Lanes(size, viewed(statements), monitor); });
}

Problem make_problem(const Lanes& lanes, const StatementArrays& statements, Model model,
                     nb::handle knowledge, Cost edge_cost, Techniques techniques,
                     const nb::callable& poll) {
    const Rules rules = rules_of(model, knowledge_of(knowledge));
    return run_supervised(poll, [&](Monitor& monitor) {
        return Problem{Evidence(lanes, viewed(statements), monitor), rules, edge_cost, techniques};
    });
}

Ranked improve(const Problem& problem, Wanted wanted, const std::vector<EdgeList>& starts,
               int descents, std::uint64_t seed, const nb::callable& poll) {
    return run_supervised(poll, [&](Monitor& monitor) {
        Pool pool(wanted, problem.rules.model, monitor);
        LocalSearch local(problem, pool, monitor, seed);
        for (const EdgeList& start : starts) local.consider(graph_from(problem.size(), start));
        local.run(descents);
        return pool.contents();
    });
}

std::tuple<Ranked, std::optional<Cost>, std::uint64_t, Method> run_search(
    const Problem& problem, Method method, Wanted wanted, const Ranked& known, Resources resources,
    const nb::callable& poll) {
    return run_supervised(poll, [&](Monitor& monitor) {
        Pool pool(wanted, problem.rules.model, monitor);
        for (const auto& [cost, edges] : known) pool.offer(graph_from(problem.size(), edges), cost);
        const Proof proof = search(problem, method, pool, monitor, resources);
        return std::tuple(pool.contents(), proof.bound, proof.nodes, proof.method);
    });
}

std::tuple<Ranked, OpenNodes, Work> go_on(const Problem& problem, Wanted wanted, OpenNodes nodes,
                                          Resources resources, double work,
                                          const nb::callable& poll) {
    return run_supervised(poll, [&](Monitor& monitor) {
        Pool pool(wanted, problem.rules.model, monitor);
        PairSearch search(problem, pool, monitor, resources);
        const Work set_up = search.confine_to(nodes);
        search.run(static_cast<Work>(std::min(work, 1e18)));
        return std::tuple(pool.contents(), search.open_nodes(), set_up);
    });
}

std::optional<std::tuple<std::string, Cost>> certified(const Problem& problem, Cost target,
                                                       std::size_t most_characters,
                                                       const nb::callable& poll) {
    auto result = run_supervised(
        poll, [&](Monitor& monitor) { return certify(problem, target, most_characters, monitor); });
    if (!result) return std::nullopt;
    return std::tuple(std::move(result->steps), result->bound);
}

Ranked canonical_members(const Problem& problem, Ranked ranked, const nb::callable& poll) {
    run_supervised(poll, [&](Monitor& monitor) {
        for (auto& [cost, edges] : ranked) {
            if (monitor.stopped()) break;
            edges = edge_list(
                canonical_member(graph_from(problem.size(), edges), problem.rules, monitor));
        }
    });
    return ranked;
}

}  // namespace

NB_MODULE(_chain, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    bind_kernels(module);
    nb::enum_<Model>(module, "Model")
        .value("lwf", Model::kLwf)
        .value("amp", Model::kAmp)
        .value("mvr", Model::kMvr)
        .value("mag", Model::kMag);
    nb::enum_<Method>(module, "Method")
        .value("either", Method::kEither)
        .value("pairs", Method::kPairs)
        .value("growth", Method::kGrowth);
    nb::class_<Techniques>(module, "Techniques")
        .def(nb::init<bool, bool, bool, bool>(), "few_members"_a, "separators"_a, "faces"_a,
             "probing"_a);
    nb::class_<Wanted>(module, "Wanted")
        .def(nb::init<std::size_t, std::size_t, Cost, Cost, bool>(), "top"_a = 1, "ties"_a = 0,
             "cutoff"_a = kInfinite - 1, "floor"_a = 0, "only_few_ties"_a = false);
    nb::class_<Resources>(module, "Resources")
        .def(nb::init<int, std::uint64_t, std::size_t, double>(), "threads"_a, "seed"_a, "memory"_a,
             "most_work"_a);
    nb::class_<Lanes>(module, "Lanes")
        .def_prop_ro("slots", &Lanes::slots)
        .def_prop_ro("most_faces", &Faces::most_faces);
    nb::class_<Problem>(module, "Problem")
        .def_prop_ro("favours_growth", &growth::Search::is_favoured);
    module.def("index_statements", &index_statements);
    module.def("make_problem", &make_problem);
    module.def("improve", &improve);
    module.def("search", &run_search);
    module.def("go_on", &go_on);
    module.def("certify", &certified);
    module.def("canonical_members", &canonical_members);
}

}  // namespace exactpgm::chain
