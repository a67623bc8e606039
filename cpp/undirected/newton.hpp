// Fits a graph by Newton's method on the precision, for when sweeps over the rows crawl.
//
// They do where a chordless cycle joins columns that nearly determine each other. The Hessian then
// has the square of their condition number, and the fit fails once that passes 1e16 or so.
#pragma once

#include <vector>

#include "common/monitor.hpp"
#include "undirected/problem.hpp"

namespace exactpgm::undirected {

// `held[i]` lists the features that feature i is joined to. Returns the likelihood's gain over the
// graph with no edges, and sets `covariance`; or returns -infinity if there is no convergence.
double fit_by_newton(const Problem& problem, const std::vector<std::vector<int>>& held,
                     std::vector<double>& covariance, const Monitor& monitor);

// Roughly in nanoseconds, for a precision with so many free entries. Infinite for too many.
inline double work_of_newton(double entries) {
    return entries > 1000 ? kInfinity : 20 * entries * entries * (entries + 30);
}

}  // namespace exactpgm::undirected
