// The logistic likelihood as Python sees it. regression/logistic.py calls it.
#include <algorithm>

#include "common/python.hpp"
#include "common/python_kernels.hpp"
#include "logistic/height.hpp"

using namespace exactpgm;

namespace {

auto height(const Array<double>& features, const Array<double>& design,
            const Array<double>& parameters, const Array<int>& codes,
            const std::optional<Array<double>>& weights) {
    if (features.ndim() != 2 || design.ndim() != 2 || design.shape(1) != codes.size() ||
        (weights && weights->size() != codes.size()))
        throw nb::value_error("the design and the weights need a column for each code");
    const logistic::Model model{
        features.shape(1), features.shape(0), design.shape(0),
        flat(features),    flat(design),      weights ? flat(*weights) : std::span<const double>(),
        flat(codes)};
    const auto is_level = [&](std::size_t code) { return code < model.levels; };
    if (parameters.size() + 1 != model.levels + model.size * model.terms ||
        !std::ranges::all_of(model.codes, is_level))
        throw nb::value_error("the parameters and the codes must fit the levels");
    logistic::Height found;
    {
        const nb::gil_scoped_release no_gil;
        found = logistic::height(model, flat(parameters));
    }
    return std::tuple(found.value, owned(std::move(found.gradient)),
                      owned(std::move(found.information)));
}

}  // namespace

NB_MODULE(_logistic, module) {
    bind_kernels(module);
    module.def("height", height, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}
