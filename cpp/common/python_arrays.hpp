// Passes NumPy arrays to and from C++ without a copy.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <span>
#include <vector>

namespace exactpgm {

template <class T>
using Array = nanobind::ndarray<const T, nanobind::c_contig, nanobind::device::cpu>;

template <class T>
std::span<const T> flat(const Array<T>& array) {
    return {array.data(), array.size()};
}

template <class T>
nanobind::ndarray<nanobind::numpy, T> owned(std::vector<T>&& items) {
    auto* kept = new std::vector<T>(std::move(items));
    const nanobind::capsule owner(kept,
                                  [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
    return {kept->data(), {kept->size()}, owner};
}

}  // namespace exactpgm
