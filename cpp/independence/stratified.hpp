// Tests one statement: chooses the model by the kinds of its variables and sums over the strata.
#pragma once

#include <array>

#include "independence/contingency.hpp"
#include "independence/logistic.hpp"
#include "independence/regression.hpp"

namespace exactpgm::independence {

class StratifiedTest {
public:
    // The four sums of `Ratio`, BIC's penalty on the scale of the statistic, and the rows used.
    using Sums = std::array<double, 6>;

    StratifiedTest(const Sample& sample, const Monitor& monitor)
        : sample_(sample),
          stratifier_(sample.rows),
          regression_(sample.is_pooled),
          logistic_(monitor) {}

    Sums operator()(const Column& x, const Column& y, std::span<const std::int32_t> given) {
        stratifier_.restart();
        continuous_.clear();
        for (const auto variable : given) {
            const Column& column = sample_.columns.at(variable);
            if (column.discrete()) {
                stratifier_.split(column);
            } else {
                stratifier_.require(column);
                continuous_.push_back(&column);
            }
        }
        stratifier_.require(x);
        stratifier_.require(y);
        const Strata& strata = stratifier_.strata();
        Sums sums{};
        for (std::size_t stratum = 0; stratum < strata.size(); ++stratum) {
            const Rows rows = strata[stratum];
            const Ratio ratio = test(rows, x, y);
            sums[5] += static_cast<double>(rows.size());
            if (ratio.degrees == 0) continue;
            sums[0] += ratio.statistic;
            sums[1] += ratio.degrees;
            sums[2] += ratio.corrected_statistic;
            sums[3] += ratio.corrected_degrees;
            sums[4] += ratio.degrees * std::log(static_cast<double>(rows.size()));
        }
        // With a sliver of a degree of freedom, any statistic at all would look significant.
        if (sums[1] > 0) sums[3] = std::max(sums[3], 1.0);
        return sums;
    }

private:
    Ratio test(Rows rows, const Column& x, const Column& y) {
        if (!x.discrete()) return regression_.test(rows, x, y, continuous_);
        if (!y.discrete()) return regression_.test(rows, y, x, continuous_);
        if (continuous_.empty()) return contingency_.test(rows, x, y);
        return logistic_.test(rows, x, y, continuous_);
    }

    const Sample& sample_;
    Stratifier stratifier_;
    std::vector<const Column*> continuous_;
    Contingency contingency_;
    Regression regression_;
    Logistic logistic_;
};

}  // namespace exactpgm::independence
