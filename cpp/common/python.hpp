// What every bindings file needs: NumPy arrays that cross without a copy, the knowledge, and a way
// to work without the GIL while Python keeps control.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <span>

#include "common/knowledge.hpp"
#include "common/monitor.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace exactpgm {

template <class T>
using Array = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> flat(const Array<T>& array) {
    return {array.data(), array.size()};
}

template <class T>
nb::ndarray<nb::numpy, T> owned(std::vector<T>&& items) {
    auto* kept = new std::vector<T>(std::move(items));
    const nb::capsule owner(kept, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
    return {kept->data(), {kept->size()}, owner};
}

template <class T>
std::vector<T> copied(const Array<T>& array) {
    return {array.data(), array.data() + array.size()};
}

// From a `Rules` of knowledge/rules.py.
inline Knowledge knowledge_of(nb::handle rules) {
    return {copied(nb::cast<Array<std::uint8_t>>(rules.attr("states"))),
            copied(nb::cast<Array<int>>(rules.attr("max_parents"))),
            copied(nb::cast<Array<int>>(rules.attr("max_neighbours"))),
            nb::cast<AncestryRules>(rules.attr("ancestry")),
            nb::cast<NoImmoralities>(rules.attr("no_immoralities")),
            nb::cast<Separations>(rules.attr("separations"))};
}

// Returns `work(monitor)`. Meanwhile `poll(phase, value, bound, graph)` is called on this thread,
// which is also when Python runs its signal handlers; a true answer stops the work.
template <class Work>
auto run_supervised(const nb::callable& poll, Work&& work) {
    Monitor monitor([&poll](const Progress& progress) {
        const nb::gil_scoped_acquire gil;
        return nb::cast<bool>(poll(progress.phase, progress.value, progress.bound, progress.graph));
    });
    const nb::gil_scoped_release no_gil;
    return monitor.supervise([&] { return work(monitor); });
}

}  // namespace exactpgm
