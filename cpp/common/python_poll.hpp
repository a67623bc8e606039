// Lets a bindings file run its work without the GIL while Python keeps control of it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "common/monitor.hpp"

namespace exactpgm {

// Calls `work(monitor)`. Meanwhile `poll(phase, value, bound, graph)` is called on this thread,
// which is also when Python runs its signal handlers; a true answer stops the work.
template <class Work>
void run_supervised(const nanobind::callable& poll, Work&& work) {
    Monitor monitor([&poll](const Progress& progress) {
        const nanobind::gil_scoped_acquire gil;
        return nanobind::cast<bool>(
            poll(progress.phase, progress.value, progress.bound, progress.graph));
    });
    const nanobind::gil_scoped_release no_gil;
    monitor.supervise([&] { work(monitor); });
}

}  // namespace exactpgm
