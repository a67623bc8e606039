// The search over orders as Python sees it. scores/orders.py calls it.
#include "common/python.hpp"
#include "common/python_kernels.hpp"
#include "orders/search.hpp"

using namespace exactpgm;
using namespace exactpgm::orders;

NB_MODULE(_orders, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    bind_kernels(module);

    module.def(
        "search",
        [](const std::vector<const scoring::Terms*>& terms, const Array<std::uint8_t>& states,
           const Array<std::int32_t>& limits, const Array<std::int32_t>& candidates,
           const ParentLists& start, double patience, double most_work, double memory, int threads,
           std::uint64_t seed, bool lists_families, const nb::callable& poll) {
            const Rules rules(flat(states), flat(limits), flat(candidates));
            const Effort effort{patience, most_work, memory, threads, seed, lists_families};
            const Found found = run_supervised(poll, [&](Monitor& monitor) {
                return search_orders(terms, rules, start, effort, monitor);
            });
            return nb::make_tuple(found.parents, found.scores, found.work, found.finished,
                                  found.families);
        },
        "terms"_a, "states"_a, "limits"_a, "candidates"_a, "start"_a, "patience"_a, "most_work"_a,
        "memory"_a, "threads"_a, "seed"_a, "lists_families"_a, "poll"_a);
}
