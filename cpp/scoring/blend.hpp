// A bound on a family's score and a share of its log-determinant cut together.
//
// The cut takes back most of what further parents gain, which a bound on the score alone cannot
// see. So write the features' covariance as E = s C + (1 - s) R, where C is the cut's. The log
// determinant of a residual covariance is concave in the whole, so for any parents
//
//     -log det E(child | parents) + s log det C(child | parents)
//         <= -(1 - s) log det R(child | parents).
//
// The right side is one more regression, with a lower slope. It needs R to be positive definite.
// Terms of curves have no variance in C, so they leave the cut's coefficient as it is.
#pragma once

#include "scoring/determinant_cut.hpp"
#include "scoring/regression.hpp"

namespace exactpgm::scoring {

struct Blend {
    // s, which is 0 where there is no blend, and R.
    double share = 0;
    Covariances rest = {};
    // What the right side, times the slope, adds to the score of the child alone.
    double offset = 0;
    // Roughly in nanoseconds.
    double work = 0;

    static Blend of(const Regression& regression, const DeterminantCut& cut, int child);
};

}  // namespace exactpgm::scoring
