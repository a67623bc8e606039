// The log-likelihood of a logistic regression, with its derivatives. regression/logistic.py has the
// model. Rows are taken a few at a time, since whole arrays spend longer in memory than in sums.
#pragma once

#include <span>
#include <vector>

namespace exactpgm::logistic {

// `features` has a line for each feature and a column for each level. `design` has a line for each
// term and a column for each row. `weights` is empty if the rows have none.
struct Model {
    std::size_t levels, size, terms;
    std::span<const double> features, design, weights;
    std::span<const int> codes;
};

struct Height {
    double value = 0;
    std::vector<double> gradient, information;
};

Height height(const Model& model, std::span<const double> parameters);

}  // namespace exactpgm::logistic
