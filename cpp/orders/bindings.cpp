// The search over orders as Python sees it. scores/orders.py calls it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/tuple.h>

#include "common/python_arrays.hpp"
#include "common/python_kernels.hpp"
#include "common/python_poll.hpp"
#include "orders/search.hpp"

namespace nb = nanobind;
using namespace nb::literals;
using namespace exactpgm;
using namespace exactpgm::orders;

NB_MODULE(_orders, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    bind_kernels(module);

    module.def(
        "search",
        [](const std::vector<const scoring::Terms*>& terms, const Array<std::uint8_t>& states,
           const Array<std::int32_t>& limits, const Array<std::int32_t>& candidates,
           const ParentLists& start, double patience, double most_work, double goal, double memory,
           int threads, std::uint64_t seed, bool lists_families, const nb::callable& poll) {
            const Rules rules(flat(states), flat(limits), flat(candidates));
            const Effort effort{patience, most_work, goal, memory, threads, seed, lists_families};
            Found found;
            run_supervised(poll, [&](Monitor& monitor) {
                found = search_orders(terms, rules, start, effort, monitor);
            });
            return nb::make_tuple(found.parents, found.scores, found.work, found.finished,
                                  found.families);
        },
        "terms"_a, "states"_a, "limits"_a, "candidates"_a, "start"_a, "patience"_a, "most_work"_a,
        "goal"_a, "memory"_a, "threads"_a, "seed"_a, "lists_families"_a, "poll"_a);
}
