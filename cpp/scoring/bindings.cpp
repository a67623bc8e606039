// The scorer as Python sees it. scores/ builds the terms, and lists parent sets with them.
#include "common/python.hpp"
#include "common/python_kernels.hpp"
#include "scoring/curves.hpp"
#include "scoring/discrete_terms.hpp"
#include "scoring/every_subset.hpp"
#include "scoring/feature_terms.hpp"
#include "scoring/gaussian_terms.hpp"
#include "scoring/lattice.hpp"
#include "scoring/mixed_terms.hpp"
#include "scoring/pricing.hpp"

using namespace exactpgm;
using namespace exactpgm::scoring;

static nb::list as_arrays(std::vector<ParentSets> children) {
    nb::list arrays;
    for (ParentSets& sets : children)
        arrays.append(
            nb::make_tuple(owned(std::move(sets.parents)), owned(std::move(sets.scores))));
    return arrays;
}

NB_MODULE(_scoring, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    bind_kernels(module);
    const auto no_gil = nb::call_guard<nb::gil_scoped_release>();
    nb::class_<Terms>(module, "Terms")
        .def_rw("edge_cost", &Terms::edge_cost)
        .def("work_of_curves",
             [](const Terms& terms, int child, std::size_t parents) {
                 return CurveGains(terms).work(child, parents);
             })
        .def(
            "is_regression",
            [](const Terms& terms, int child) { return terms.regression(child).has_value(); },
            no_gil)
        .def(
            "family",
            [](const Terms& terms, int child, const std::vector<int>& parents) {
                return CursorSteps(terms).evaluate(child, parents, {}, Monitor(nullptr)) +
                       CurveGains(terms)(child, parents);
            },
            no_gil);
    nb::enum_<Formula>(module, "Formula")
        .value("PENALISED", Formula::kPenalised)
        .value("BDEU", Formula::kBdeu)
        .value("K2", Formula::kK2);

    module.def(
        "discrete_terms",
        [](const Array<std::int32_t>& codes, const std::vector<int>& arities, Formula formula,
           double parameter) { return discrete_terms(flat(codes), arities, formula, parameter); },
        no_gil);
    module.def(
        "discrete_terms",
        [](const Array<std::int32_t>& codes, const std::vector<int>& arities, Formula formula,
           double parameter, const Array<std::uint8_t>& weights) {
            return discrete_terms(flat(codes), arities, formula, parameter, flat(weights));
        },
        no_gil);

    module.def("gaussian_terms",
               [](const Array<double>& matrix, const Array<double>& root,
                  std::vector<double> constants, std::vector<double> slopes,
                  const Array<double>& tops, double per_parent) -> std::unique_ptr<Terms> {
                   return std::make_unique<GaussianTerms>(flat(matrix), flat(root),
                                                          std::move(constants), std::move(slopes),
                                                          flat(tops), per_parent);
               });

    module.def(
        "mixed_terms",
        [](const Array<std::int32_t>& codes, const Array<double>& values,
           const std::vector<int>& arities,
           double penalty) { return mixed_terms(flat(codes), flat(values), arities, penalty); },
        no_gil);

    module.def(
        "feature_terms",
        [](std::vector<int> widths, std::vector<int> arities, const Array<double>& matrix,
           const Array<double>& sums, const Array<std::int32_t>& codes,
           const Array<std::uint8_t>& counts, double rows, double penalty, double most_width,
           const Terms* tables) {
            return feature_terms({std::move(widths), std::move(arities), flat(matrix), flat(sums),
                                  flat(codes), flat(counts), rows, penalty, most_width},
                                 tables);
        },
        "widths"_a, "arities"_a, "matrix"_a, "sums"_a, "codes"_a, "counts"_a, "rows"_a, "penalty"_a,
        "most_width"_a, "tables"_a.none(), nb::keep_alive<0, 10>());

    nb::class_<Curves>(module, "Curves")
        .def(nb::init<std::vector<int>, std::vector<int>>())
        .def("add_lines", [](Curves& curves, const Array<double>& matrix, double rows,
                             int most_width) { curves.add_lines(flat(matrix), rows, most_width); })
        .def("add_child",
             [](Curves& curves, int child,
                const std::vector<std::tuple<int, int, int, double>>& listed,
                const Array<double>& cross) {
                 std::vector<Curves::Term> terms;
                 for (const auto& [first, second, width, cost] : listed)
                     terms.push_back({first, second, width, cost});
                 curves.add_child(child, std::move(terms), flat(cross));
             })
        .def("kept", [](const Curves& curves, int child, const std::vector<int>& parents) {
            Curves::Scratch scratch;
            curves.gain(child, parents, scratch);
            return scratch.kept;
        });

    module.def("curved_terms", curved_terms, nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>());

    module.def("list_parent_sets",
               [](const Terms& terms, const Array<std::int32_t>& limits, const Array<bool>& allowed,
                  double margin, const Array<std::int32_t>& bits, std::size_t words, double memory,
                  double most_work, int threads, const nb::callable& poll) {
                   const Task task{flat(limits), flat(allowed), margin,    flat(bits),
                                   words,        memory,        most_work, threads};
                   Listing listing = run_supervised(poll, [&](Monitor& monitor) {
                       return list_parent_sets(terms, task, monitor);
                   });
                   return nb::make_tuple(as_arrays(std::move(listing.children)), listing.finished,
                                         listing.work);
               });

    module.def("needs_of_every_subset",
               [](const std::vector<const Terms*>& terms, const Array<std::int32_t>& limits) {
                   return needs_of_every_subset({terms, flat(limits)});
               });
    module.def("best_of_every_subset",
               [](const std::vector<const Terms*>& terms, const Array<std::int32_t>& limits,
                  const Array<std::uint64_t>& allowed, double margin, int threads,
                  const nb::callable& poll) {
                   return as_arrays(run_supervised(poll, [&](Monitor& monitor) {
                       return best_of_every_subset({terms, flat(limits)}, flat(allowed), margin,
                                                   threads, monitor);
                   }));
               });

    nb::class_<Demand>(module, "Demand")
        .def(nb::init<int, std::vector<int>, int, int, double, double, double, double, std::size_t,
                      double>(),
             "child"_a, "candidates"_a, "listed_size"_a, "most_parents"_a, "best"_a, "slack"_a,
             "work_of_a_count"_a, "most_work"_a, "most_sets"_a, "optimism"_a = 1);

    nb::class_<DeterminantCut>(module, "DeterminantCut")
        .def(nb::init<std::vector<double>, std::vector<int>>())
        .def_rw("dual", &DeterminantCut::dual)
        .def("coefficients",
             [](const DeterminantCut& cut, int child, const Array<std::uint64_t>& sets) {
                 return owned(coefficients(cut, child, {sets.data(), sets.size()}));
             });

    module.def("generate_parent_sets", [](const Terms& terms, const std::vector<SpanCut>& cuts,
                                          std::optional<const DeterminantCut*> determinant,
                                          const Demand& demand, const nb::callable& poll) {
        Supply supply = run_supervised(poll, [&](Monitor& monitor) {
            return generate_parent_sets(terms, {cuts, determinant.value_or(nullptr)}, demand,
                                        monitor);
        });
        return nb::make_tuple(owned(std::move(supply.sets.parents)),
                              owned(std::move(supply.sets.scores)), supply.best, supply.work,
                              supply.finished);
    });
}
