// Two discrete variables given continuous ones, by multinomial logistic regression in one stratum.
//
// Each variable is regressed on the given ones, with and without an intercept for each level of the
// other. The smaller ratio is symmetric, and is valid if either regression has the right form.
#pragma once

#include "common/monitor.hpp"
#include "independence/strata.hpp"

namespace exactpgm::independence {

class Logistic {
public:
    explicit Logistic(const Monitor& monitor) : monitor_(monitor) {}

    Ratio test(Rows rows, const Column& x, const Column& y, Columns given);

private:
    // A discrete variable, renumbered over the levels that occur in the stratum.
    struct Labels {
        std::vector<std::uint32_t> of_row;
        std::vector<double> counts;

        void read(Rows rows, const Column& column);
    };

    // A likelihood ratio, and the degrees of freedom that the penalty takes from it.
    struct Gain {
        double statistic;
        double lost_degrees;
    };

    void standardise(Rows rows, Columns given);
    Gain gain_from(const Labels& response, const Labels& other);
    double penalised_degrees(std::size_t logits, std::size_t groups);
    double minimise(const Labels& response, const Labels& groups, double loss);
    double evaluate(const Labels& response, const Labels& groups);
    double add_penalty(std::size_t logits, std::size_t groups);
    bool solve_step();

    const Monitor& monitor_;
    Labels x_, y_, one_group_;
    std::size_t slopes_ = 0;
    std::vector<double> design_;
    // A row for each slope and then each intercept; a column for each class but the last.
    std::vector<double> coefficients_;
    std::vector<double> gradient_, hessian_, step_, start_, direction_, chances_, spread_;
    bool solved_ = false;
};

}  // namespace exactpgm::independence
