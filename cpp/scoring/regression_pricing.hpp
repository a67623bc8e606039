// Generates the parent sets of a child whose score is bounded by a regression.
//
// A branch has some parents, and some candidates that are still open. It splits on one candidate,
// which joins the parents or is ruled out. Two bounds close it or rule candidates out: the
// regression on all of them, and the perspective relaxation, in which each must earn its cost.
#pragma once

#include "scoring/pricing.hpp"

namespace exactpgm::scoring {

Supply generate_by_regression(const Terms& terms, const Regression& regression, const Cuts& cuts,
                              const Demand& demand, const Monitor& monitor);

}  // namespace exactpgm::scoring
