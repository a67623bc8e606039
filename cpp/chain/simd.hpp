// One source for every processor. Inner loops are templates on the width of a register, compiled
// once for each instruction set, and chosen at run time.
#pragma once

#include <vector>

#include "chain/bits.hpp"

namespace exactpgm::chain {

enum class Kernel { kPortable, kAvx2, kAvx512 };

#if defined(__x86_64__)
template <class Work>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2,popcnt")]] auto run_avx2(Work& work) {
    return work.template operator()<Registers<32>>();
}

template <class Work>
[[gnu::flatten,
  gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512vpopcntdq,bmi,bmi2,popcnt")]] auto
run_avx512(Work& work) {
    return work.template operator()<Registers<64>>();
}
#endif

template <class Work>
[[gnu::flatten]] auto run_portable(Work& work) {
    return work.template operator()<Registers<16>>();
}

// Calls `work<Registers>()`, compiled with all that it calls for the kernel's instruction set.
template <class Work>
auto vectorised([[maybe_unused]] Kernel kernel, Work work) {
#if defined(__x86_64__)
    if (kernel == Kernel::kAvx512) return run_avx512(work);
    if (kernel == Kernel::kAvx2) return run_avx2(work);
#endif
    return run_portable(work);
}

// The kernels that this processor can run, the fastest last.
inline std::vector<Kernel> supported_kernels() {
    std::vector<Kernel> kernels{Kernel::kPortable};
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return kernels;
    kernels.push_back(Kernel::kAvx2);
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vpopcntdq")) {
        kernels.push_back(Kernel::kAvx512);
    }
#endif
    return kernels;
}

}  // namespace exactpgm::chain
