#include "network/kernels.hpp"

#include "common/simd.hpp"

namespace exactpgm::network {
namespace {
namespace loops {

inline double total(double* lanes) {
    for (int k = 0; k < 8; ++k) lanes[k] += lanes[k + 8];
    for (int k = 0; k < 4; ++k) lanes[k] += lanes[k + 4];
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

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

double dot(const double* a, const double* b, int length) {
    double lanes[kLanes] = {};
    for (const double* end = a + length; a < end; a += kLanes, b += kLanes) {
#pragma GCC unroll 1
        for (int k = 0; k < kLanes; ++k) lanes[k] += a[k] * b[k];
    }
    return total(lanes);
}

void subtract_price(double* __restrict costs, const std::uint8_t* __restrict coefficients,
                    double price, int length) {
    for (int i = 0; i < length; ++i) costs[i] -= price * coefficients[i];
}

void flag_few_parents(const Families& families, int v, const VariableSet& set, int limit,
                      std::uint8_t* __restrict flags) {
    const Word* parents = families.parents(families.starts[v]);
    const int count = families.starts[v + 1] - families.starts[v];
    const int words = families.words;
    const Word first = set.words[0];
    if (words == 1 && limit == 1) {
        for (int i = 0; i < count; ++i) flags[i] = !(parents[i] & first);
    } else if (words == 1) {
        for (int i = 0; i < count; ++i) flags[i] = size_of(parents[i] & first) < limit;
    } else {
        for (int i = 0; i < count; ++i, parents += words) {
            int shared = 0;
            for (int w = 0; w < words; ++w) shared += size_of(parents[w] & set.words[w]);
            flags[i] = shared < limit;
        }
    }
}

}  // namespace loops
}  // namespace

double add_multiple(double* target, const double* source, double factor, int length) {
    return at_full_width<loops::add_multiple>(target, source, factor, length);
}

double dot(const double* a, const double* b, int length) {
    return at_full_width<loops::dot>(a, b, length);
}

void subtract_price(double* costs, const std::uint8_t* coefficients, double price, int length) {
    at_full_width<loops::subtract_price>(costs, coefficients, price, length);
}

void flag_few_parents(const Families& families, int v, const VariableSet& set, int limit,
                      std::uint8_t* flags) {
    at_full_width<loops::flag_few_parents>(families, v, set, limit, flags);
}

}  // namespace exactpgm::network
