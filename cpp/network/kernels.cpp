#include "network/kernels.hpp"

namespace exactpgm::network {
namespace {

inline double total(double* lanes) {
    for (int k = 0; k < 8; ++k) lanes[k] += lanes[k + 8];
    for (int k = 0; k < 4; ++k) lanes[k] += lanes[k + 4];
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

}  // namespace

EXACTPGM_NETWORK_KERNEL
double add_multiple(double* __restrict target, const double* __restrict source, double factor,
                    int length) {
    double lanes[kLanes] = {};
    for (const double* end = source + length; source < end; source += kLanes, target += kLanes) {
#pragma GCC unroll 1
        for (int k = 0; k < kLanes; ++k) {
            target[k] += factor * source[k];
            lanes[k] += target[k] * target[k];
        }
    }
    return total(lanes);
}

EXACTPGM_NETWORK_KERNEL
double dot(const double* a, const double* b, int length) {
    double lanes[kLanes] = {};
    for (const double* end = a + length; a < end; a += kLanes, b += kLanes) {
#pragma GCC unroll 1
        for (int k = 0; k < kLanes; ++k) lanes[k] += a[k] * b[k];
    }
    return total(lanes);
}

EXACTPGM_NETWORK_KERNEL
void subtract_price(double* __restrict costs, const std::uint8_t* __restrict coefficients,
                    double price, int length) {
    for (int i = 0; i < length; ++i) costs[i] -= price * coefficients[i];
}

EXACTPGM_NETWORK_KERNEL
void flag_few_parents(const Families& families, int v, const VariableSet& set, int limit,
                      std::uint8_t* __restrict flags) {
    const Word* parents = families.parents(families.starts[v]);
    const int count = families.starts[v + 1] - families.starts[v];
    const int words = families.words;
    const Word first = set.words[0];
    if (words == 1 && limit == 1) {
        for (int i = 0; i < count; ++i) flags[i] = !(parents[i] & first);
    } else if (words == 1) {
        for (int i = 0; i < count; ++i) flags[i] = std::popcount(parents[i] & first) < limit;
    } else {
        for (int i = 0; i < count; ++i, parents += words) {
            int shared = 0;
            for (int w = 0; w < words; ++w) shared += std::popcount(parents[w] & set.words[w]);
            flags[i] = shared < limit;
        }
    }
}

}  // namespace exactpgm::network
