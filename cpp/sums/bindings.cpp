// The sums over DAGs as Python sees them. inference/edge_probabilities.py calls them.
#include "common/python.hpp"
#include "common/python_kernels.hpp"
#include "sums/dag_sums.hpp"

using namespace exactpgm;

NB_MODULE(_sums, module) {
    bind_kernels(module);
    module.def("arrow_probabilities",
               [](const Array<std::int64_t>& starts, const Array<Word>& parents,
                  const Array<double>& scores, int threads, const nb::callable& poll) {
                   const sums::Families families{flat(starts), flat(parents), flat(scores)};
                   return run_supervised(poll, [&](Monitor& monitor) {
                       return sums::arrow_probabilities(families, threads, monitor);
                   });
               });
}
