// The listing of blocks as Python sees it. scores/listing/blocks.py calls it.
#include "blocks/listing.hpp"
#include "common/python.hpp"

using namespace exactpgm;
using namespace exactpgm::blocks;

namespace {

// A row for each block: its variables, padded with -1; the neighbours of each that is a node, as a
// mask of places in the row; and the two ends of its score.
nb::tuple arrays_of(const Listing& listing, std::size_t width) {
    std::vector<std::int32_t> variables(listing.blocks.size() * width, -1);
    std::vector<Mask> neighbours(variables.size());
    std::vector<double> scores;
    std::size_t start = 0;
    for (const Block& block : listing.blocks) {
        std::ranges::copy(block.variables, variables.begin() + start);
        for (const int v : Members{block.shape.nodes}) neighbours[start + v] = block.shape.near[v];
        scores.insert(scores.end(), {block.score.lower, block.score.upper});
        start += width;
    }
    return nb::make_tuple(owned(std::move(variables)), owned(std::move(neighbours)),
                          owned(std::move(scores)));
}

}  // namespace

NB_MODULE(_blocks, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    module.attr("MOST_MEMBERS") = kMostMembers;
    nb::class_<Techniques>(module, "Techniques")
        .def_rw("ceiling", &Techniques::ceiling)
        .def_rw("best_first", &Techniques::best_first)
        .def_rw("covers", &Techniques::covers)
        .def_rw("triangulation", &Techniques::triangulation)
        .def_rw("look_ahead", &Techniques::look_ahead)
        .def_rw("primality", &Techniques::primality)
        .def_rw("edge_order", &Techniques::edge_order)
        .def_rw("dual_bounds", &Techniques::dual_bounds);
    module.attr("techniques") = nb::cast(&techniques, nb::rv_policy::reference);
    nb::class_<Model>(module, "Model")
        .def_rw("edge_cost", &Model::edge_cost)
        .def_rw("block_cost", &Model::block_cost);
    module.def("log_linear_model",
               [](const Array<std::int32_t>& codes, std::vector<int> arities, double penalty) {
                   return log_linear_model(flat(codes), std::move(arities), penalty);
               });
    module.def("gaussian_model", [](const Array<double>& correlations, std::vector<int> widths,
                                    int rows, double penalty, double own) {
        return gaussian_model(flat(correlations), std::move(widths), rows, penalty, own);
    });

    nb::class_<Listing>(module, "Listing")
        .def("arrays", &arrays_of)
        .def_ro("finished", &Listing::finished)
        .def_ro("candidates", &Listing::candidates)
        .def_ro("searched", &Listing::searched)
        .def_ro("singular", &Listing::singular)
        .def_ro("work", &Listing::work)
        .def_ro("fits", &Listing::fits);

    nb::class_<Lister>(module, "Lister")
        .def(nb::init<const scoring::Terms&, const Model&>(), nb::keep_alive<1, 2>(),
             nb::keep_alive<1, 3>())
        .def("list", [](Lister& lister, const Array<std::uint8_t>& states,
                        const Array<std::int32_t>& limits, const Array<std::int32_t>& required,
                        int max_nodes, int max_parents, double margin, double memory,
                        double most_work, int threads, const nb::callable& poll) {
            const Task task{flat(states), flat(limits), flat(required), max_nodes, max_parents,
                            margin,       memory,       most_work,      threads};
            return run_supervised(poll,
                                  [&](Monitor& monitor) { return lister.list(task, monitor); });
        });
}
