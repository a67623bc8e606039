// The shapes worth keeping for one choice of nodes and parents, by branch and bound on the edges.
//
// The edges still possible bound the likelihood, through any triangulation of their graph and in
// closed form. The edges already chosen bound the penalty. Only what survives both is fitted.
#pragma once

#include <memory>
#include <vector>

#include "blocks/scope.hpp"

namespace exactpgm::blocks {

class ShapeSearch {
public:
    ShapeSearch(Scope& scope, const Monitor& monitor)
        : scope_(scope), monitor_(monitor), fitter_(scope.model.fitter()) {}

    // A quick bound on the score of every shape of these nodes.
    double ceiling(Mask nodes);
    // Appends the feasible shapes that neither `rival` nor another shape makes needless.
    void run(Mask nodes, double rival, std::vector<Block>& found, Listing& tally);

private:
    struct Edge {
        int node, other;
    };

    struct Candidate {
        Shape shape;
        double ceiling, penalty;
    };

    double likelihood_ceiling(Mask nodes);
    bool list_edges();
    void branch(std::size_t next, double likelihood, double dimension);
    void fit_waiting();
    Interval fit(const Shape& shape, double needed);
    double triangulated();
    double added_dimension(int v, int u) const;
    double complete_sets(Mask among) const;
    double dimension_to_come() const;
    bool may_be_prime(const Edge& removed) const;
    double needed() const;
    bool must_stop() const { return monitor_.stopped() || tally_->work > scope_.task.most_work; }

    Scope& scope_;
    const Monitor& monitor_;
    std::unique_ptr<Fitter> fitter_;
    std::vector<int> fitted_variables_;

    // The edges that are chosen, and those that are chosen or undecided.
    Shape sure_{0, 0}, possible_{0, 0};
    std::vector<Edge> edges_;
    std::vector<double> eliminated_;
    double rival_ = 0;
    std::vector<Candidate> waiting_;
    std::vector<Block> kept_;
    Listing* tally_ = nullptr;
};

}  // namespace exactpgm::blocks
