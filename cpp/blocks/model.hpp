// What the search for blocks needs from one kind of data: the number of parameters, and a fit.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "blocks/task.hpp"

namespace exactpgm::blocks {

class Fitter {
public:
    virtual ~Fitter() = default;

    // Chooses the variables of the shapes that follow.
    virtual void select(std::span<const int> variables) = 0;
    // The maximum log-likelihood of all the variables, on the scale of the subset terms. The fit
    // may stop once it is known to be below `needed`. Its ends are equal if it converged.
    virtual Interval fit(const Shape& shape, double needed) = 0;

    // Roughly in nanoseconds.
    double work = 0;
};

class Model {
public:
    Model(std::vector<int> levels, std::vector<int> features, double parameter_penalty,
          double own_parameters)
        : arities(std::move(levels)),
          widths(std::move(features)),
          penalty(parameter_penalty),
          own(own_parameters) {
        for (std::size_t v = widths.size(); v < arities.size(); ++v)
            widths.push_back(arities[v] - 1);
    }
    virtual ~Model() = default;

    // Each thread has its own.
    virtual std::unique_ptr<Fitter> fitter() const = 0;

    bool discrete() const { return arities[0] > 0; }

    // The prior's charges, as numbers of parameters.
    double per_edge() const { return edge_cost / penalty; }
    double per_block() const { return block_cost / penalty; }

    // A variable has levels, or else is some Gaussian features with `own` parameters. Its width
    // counts those features, or its levels but one.
    std::vector<int> arities, widths;
    const double penalty, own;
    double edge_cost = 0, block_cost = 0;
};

// `codes` holds one column after another.
std::unique_ptr<Model> log_linear_model(std::span<const std::int32_t> codes,
                                        std::vector<int> arities, double penalty);
std::unique_ptr<Model> gaussian_model(std::span<const double> correlations, std::vector<int> widths,
                                      int rows, double penalty, double own);

}  // namespace exactpgm::blocks
