// One source for every processor. Inner loops are written on 512-bit vectors, compiled once for
// each instruction set, and chosen at run time.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

namespace exactpgm::chain {

enum class Kernel { kPortable, kAvx2, kAvx512 };

// Wrapped in structs, because a bare vector loses its alignment in a container.
struct alignas(64) Bits {
    static constexpr int kWords = 8, kCount = 64 * kWords;
    using Vector = std::uint64_t __attribute__((vector_size(64)));
    Vector words{};

    bool any() const {
        std::uint64_t all = 0;
        for (int word = 0; word < kWords; ++word) all |= words[word];
        return all;
    }
    void count_each_word() {
        std::uint64_t counts[kWords];
        std::memcpy(counts, &words, sizeof words);
#pragma GCC unroll 1
        for (std::uint64_t& count : counts) count = std::popcount(count);
        std::memcpy(&words, counts, sizeof words);
    }
    std::int64_t sum() const {
        std::int64_t total = 0;
        for (int word = 0; word < kWords; ++word) total += words[word];
        return total;
    }
    std::int64_t count() const {
        Bits counts = *this;
        counts.count_each_word();
        return counts.sum();
    }
    bool test(int bit) const { return (words[bit / 64] >> (bit % 64)) & 1; }
    void set(int bit) { words[bit / 64] |= std::uint64_t{1} << (bit % 64); }
};

struct alignas(64) Ints {
    static constexpr int kCount = 16;
    using Vector = std::int32_t __attribute__((vector_size(64)));
    Vector values{};
};

#if defined(__x86_64__)
template <class Work>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2,popcnt")]] auto run_avx2(Work& work) {
    return work();
}

template <class Work>
[[gnu::flatten,
  gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512vpopcntdq,bmi,bmi2,popcnt")]] auto
run_avx512(Work& work) {
    return work();
}
#endif

// Calls `work`, compiled with all that it calls for the kernel's instruction set.
template <class Work>
auto vectorised([[maybe_unused]] Kernel kernel, Work work) {
#if defined(__x86_64__)
    if (kernel == Kernel::kAvx512) return run_avx512(work);
    if (kernel == Kernel::kAvx2) return run_avx2(work);
#endif
    return work();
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
