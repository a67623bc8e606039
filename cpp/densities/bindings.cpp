// The fits with a kernel density as Python sees them. prepare/densities.py calls them.
#include <nanobind/stl/vector.h>

#include "common/python.hpp"
#include "common/python_kernels.hpp"
#include "densities/kernel_fit.hpp"

using namespace exactpgm;
using Blocks = std::vector<Array<double>>;

NB_MODULE(_densities, module) {
    bind_kernels(module);
    module.def("entropy",
               [](const Array<double>& values) { return densities::entropy(flat(values)); });
    module.def("entropy_of_noise", [](const Array<double>& values, const Blocks& design,
                                      const Blocks& factors, double cost) {
        const auto features_of = [&](const Blocks& blocks) {
            densities::Features features;
            for (const auto& block : blocks) {
                if (block.ndim() != 2 || block.shape(1) != values.size())
                    throw nb::value_error("a block needs a column for each value");
                for (std::size_t line = 0; line < block.shape(0); ++line)
                    features.push_back(block.data() + line * values.size());
            }
            return features;
        };
        const auto of_design = features_of(design), of_factors = features_of(factors);
        const nb::gil_scoped_release no_gil;
        return densities::entropy_of_noise(flat(values), of_design, of_factors, cost);
    });
}
