// Fits a graph by completing the sample covariance, one row at a time.
//
// Of the positive definite matrices that agree with the sample on the diagonal and the edges, the
// fitted covariance has the greatest determinant (Dempster 1972). So each of them bounds the
// likelihood from above, however far it is from the fit.
#pragma once

#include <span>
#include <vector>

#include "common/monitor.hpp"
#include "undirected/problem.hpp"

namespace exactpgm::undirected {

// A symmetric matrix by rows, and the work done on it.
class Completion {
public:
    void assign(std::span<const double> entries, int size);
    int size() const { return size_; }
    double* row(int i) { return &entries_[std::size_t(i) * size_]; }
    const double* row(int i) const { return &entries_[std::size_t(i) * size_]; }
    // Of feature i given the rest, when its row was last replaced.
    double variance(int i) const { return variances_[i]; }

    // Replaces row i by that of the greatest determinant among those with `targets` at the places
    // `held`. False if there is none. `moved` gains the squared change, in standard units.
    bool refit_row(int i, std::span<const int> held, std::span<const double> targets);
    // The regression of the last row on the places that it held.
    std::span<const double> coefficients() const { return coefficients_; }
    // -infinity unless the matrix is positive definite.
    double log_determinant(const Monitor& monitor);
    // After a finite `log_determinant`.
    void invert(std::vector<double>& inverse, const Monitor& monitor);

    double moved = 0;

    void pay(const Monitor& monitor) { monitor.spend(std::exchange(work_, 0)); }

private:
    int size_ = 0;
    double work_ = 0;
    std::vector<double> entries_, variances_, factor_, coefficients_, fresh_;
};

// A graph with its fit.
struct Fitted {
    States graph;
    Completion covariance;
    // The score, less that of the graph with no edges.
    double value = -kInfinity;
};

// Fits the graph, from the covariance that is there, to about this precision of the value. The
// value is -infinity if the work is stopped, if there is no convergence, or once it is sure to be
// below `least`.
void fit(const Problem& problem, Fitted& fitted, double precision, const Monitor& monitor,
         double least = -kInfinity);
// The same from nothing.
Fitted fitted_to(const Problem& problem, States graph, double precision, const Monitor& monitor);

}  // namespace exactpgm::undirected
