// The steps of a Gaussian child, from one regression that serves every candidate and takes no
// logarithm for any. Nearly collinear families go to the cursor, which keeps their digits.
#pragma once

#include "scoring/steps.hpp"

namespace exactpgm::scoring {

class RegressionSteps : public Steps {
public:
    // A subset of k variables has the term `constants[k] - slope * log det`.
    RegressionSteps(const Terms& terms, std::span<const double> matrix,
                    std::span<const double> constants, double slope)
        : terms_(terms),
          matrix_(matrix),
          constants_(constants),
          slope_(slope),
          size_(terms.size()),
          careful_(terms) {}

    double additions(int child, std::span<const int> parents, std::span<std::uint8_t> merits,
                     const Monitor& monitor) override;
    void removals(int child, std::span<const int> parents, std::span<double> scores,
                  const Monitor& monitor) override;

private:
    // Factors the parents and then the child. False if one of them has too little variance left.
    bool factor(int child, std::span<const int> parents);
    double inverted_column(std::size_t column, std::size_t end);
    bool is_trusted();
    double penalty(std::size_t parents) const {
        return -terms_.score(constants_[parents + 1], constants_[parents], parents);
    }

    const Terms& terms_;
    std::span<const double> matrix_, constants_;
    double slope_;
    std::size_t size_;
    CursorSteps careful_;
    // The lower triangle is by rows, as wide as the family, and its diagonal is inverted.
    std::vector<double> factor_, inverse_, loadings_, variances_;
    std::vector<const double*> rows_;
};

}  // namespace exactpgm::scoring
