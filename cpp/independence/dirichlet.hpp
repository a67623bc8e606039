// BDeu Bayes factors for statements over at most 64 discrete variables.
//
// With B the log marginal likelihood of a set's joint table, the factor for independence is
// B(xZ) + B(yZ) - B(Z) - B(xyZ). Each set is counted once, however many statements need it.
#pragma once

#include <array>
#include <bit>
#include <unordered_map>

#include "independence/strata.hpp"

namespace exactpgm::independence {

class Dirichlet {
public:
    Dirichlet(const Sample& sample, double ess)
        : sample_(sample), ess_(ess), stratifier_(sample.rows) {
        for (std::size_t variable = 0; variable < sample.columns.size(); ++variable) {
            if (sample.columns[variable].incomplete) incomplete_ |= Set{1} << variable;
        }
    }

    double log_factor(int x, int y, std::uint64_t given) {
        const Set with_x = given | Set{1} << x, with_y = given | Set{1} << y;
        const Set all = with_x | with_y;
        const auto term = [&](Set set) { return remembered({set, all & ~set & incomplete_}); };
        const double neither = term(given), first = term(with_x), second = term(with_y);
        return first + second - neither - term(all);
    }

private:
    using Set = std::uint64_t;

    // A set, counted over the rows in which the `required` variables are present too.
    struct Key {
        Set set;
        Set required;
        bool operator==(const Key&) const = default;
    };
    struct Hash {
        std::size_t operator()(Key key) const { return key.set ^ std::rotl(key.required, 32); }
    };

    double remembered(Key key) {
        const auto [place, is_new] = terms_.try_emplace(key);
        if (is_new) place->second = marginal_likelihood(key);
        return place->second;
    }

    double marginal_likelihood(Key key) {
        double prior = ess_;
        stratifier_.restart();
        for (Set rest = key.set; rest != 0; rest &= rest - 1) {
            const Column& column = sample_.columns.at(std::countr_zero(rest));
            stratifier_.split(column);
            prior /= static_cast<double>(column.levels);
        }
        for (Set rest = key.required; rest != 0; rest &= rest - 1) {
            stratifier_.require(sample_.columns.at(std::countr_zero(rest)));
        }
        const Strata& cells = stratifier_.strata();
        double sum = -static_cast<double>(cells.size()) * std::lgamma(prior);
        // Most cells of a large set hold a few rows, and share their gamma functions.
        std::array<double, 32> small{};
        for (std::size_t cell = 0; cell < cells.size(); ++cell) {
            const std::size_t count = cells[cell].size();
            if (count < small.size()) {
                ++small[count];
            } else {
                sum += std::lgamma(prior + static_cast<double>(count));
            }
        }
        for (std::size_t count = 1; count < small.size(); ++count) {
            if (small[count] == 0) continue;
            sum += small[count] * std::lgamma(prior + static_cast<double>(count));
        }
        return sum;
    }

    const Sample& sample_;
    double ess_;
    Set incomplete_ = 0;
    Stratifier stratifier_;
    std::unordered_map<Key, double, Hash> terms_;
};

}  // namespace exactpgm::independence
