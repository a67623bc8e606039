// One source for every processor. Inner loops are compiled once for each instruction set, and
// chosen at run time. Every form adds in the same order, so they round alike.
#pragma once

#include <functional>
#include <vector>

// Clang flattens only one level of calls. Clang 14 then passes wide vectors in registers to what is
// left, which expects them elsewhere, and the answers are wrong.
#if defined(__x86_64__) && !defined(__clang__)
#define EXACTPGM_WIDE_KERNELS 1
#else
#define EXACTPGM_WIDE_KERNELS 0
#endif

namespace exactpgm {

// For a loop that needs nothing but the width of a register, in bytes.
template <int bytes>
struct Width {};

template <class Element, int bytes>
struct VectorOf {
    typedef Element Type __attribute__((vector_size(bytes)));
    // To read and write other types as one. Under AVX2, `memcpy` goes in halves, and stalls.
    struct [[gnu::packed, gnu::may_alias]] Stored {
        Type value;
    };
};

enum class Kernel { kPortable, kAvx2, kAvx512 };

#if EXACTPGM_WIDE_KERNELS
template <template <int> class Registers, class Work>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2,popcnt")]] auto run_avx2(Work& work) {
    return work.template operator()<Registers<32>>();
}

template <template <int> class Registers, class Work>
[[gnu::flatten,
  gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512vpopcntdq,bmi,bmi2,popcnt")]] auto
run_avx512(Work& work) {
    return work.template operator()<Registers<64>>();
}
#endif

template <template <int> class Registers, class Work>
[[gnu::flatten]] auto run_portable(Work& work) {
    return work.template operator()<Registers<16>>();
}

// Calls `work<Registers<bytes>>()`, compiled with all that it calls for the kernel's instruction
// set.
template <template <int> class Registers, class Work>
auto vectorised([[maybe_unused]] Kernel kernel, Work work) {
#if EXACTPGM_WIDE_KERNELS
    if (kernel == Kernel::kAvx512) return run_avx512<Registers>(work);
    if (kernel == Kernel::kAvx2) return run_avx2<Registers>(work);
#endif
    return run_portable<Registers>(work);
}

// The kernels that this processor can run, the fastest last.
inline std::vector<Kernel> supported_kernels() {
    std::vector<Kernel> kernels{Kernel::kPortable};
#if EXACTPGM_WIDE_KERNELS
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return kernels;
    kernels.push_back(Kernel::kAvx2);
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vpopcntdq")) {
        kernels.push_back(Kernel::kAvx512);
    }
#endif
    return kernels;
}

inline const Kernel kFastestKernel = supported_kernels().back();

// Calls `loop`, which the compiler vectorises, in the fastest form that this processor can run.
template <auto loop, class... Arguments>
auto at_full_width(Arguments&&... arguments) {
    return vectorised<Width>(kFastestKernel,
                             [&]<class>() { return std::invoke(loop, arguments...); });
}

}  // namespace exactpgm
