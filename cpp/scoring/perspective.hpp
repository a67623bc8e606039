// A lower bound on a residual variance plus a charge for each regressor, over all their subsets.
//
// Split the regressors' covariance A into Q + D, with D diagonal and Q positive semidefinite. Let a
// be their covariances with the response, take any vector b, and let r = a - Q b. Then regressors S
// leave at least `variance - b'Q b - sum over S of r^2 / D`, in which each stands alone. The best b
// solves the perspective relaxation (Dong, Chen and Linderoth 2015), but any b gives a true bound.
//
// Several responses are first made uncorrelated, with variance 1. Then their bounds add up.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "scoring/shrinking_matrix.hpp"

namespace exactpgm::scoring {

// A large D, or nothing if none could be confirmed. It stays valid for the variables that are left
// when others are removed or conditioned on.
std::vector<double> own_variances(const ShrinkingMatrix& covariance);

inline constexpr std::size_t kMostResponses = 4;

struct Regressor {
    int variable;
    // Its entries of D and b.
    double own_variance;
    std::array<double, kMostResponses> coefficients{};
    double charge = 0;
    // From the last bound: what having it adds to that, if this is positive.
    double surplus = 0;
    // From the last bound: how much of it the relaxation takes, from 0 to 1.
    double share = 0;
    // For the caller: what the fit of all the regressors loses without it.
    double worth = 0;
};

class Perspective {
public:
    // Bounds the charges less the shares of the responses' variances that are explained. It
    // improves b until the bound passes `target`, or plainly will not. The responses have the first
    // places.
    double bound(const ShrinkingMatrix& covariance, std::size_t responses,
                 std::span<Regressor> regressors, double target);

    // Roughly in nanoseconds.
    double work = 0;

private:
    template <std::size_t responses>
    EXACTPGM_IN_KERNEL double descend(const ShrinkingMatrix& covariance,
                                      std::span<Regressor> regressors, double target);

    // The first two have a row for each response: a and r.
    std::vector<double> pulls_, residuals_, thresholds_, factor_;
};

}  // namespace exactpgm::scoring
