// What curves and products of parents add to a family's score, which then differs by child.
//
// Each child has a list of terms. A term is a few features that need one or two parents. After the
// parents' lines, the terms that a family has the parents for are tried in turn, and each is kept
// if it gains more log-likelihood than it costs. So the sum is never negative.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "scoring/terms.hpp"

namespace exactpgm::scoring {

class Curves {
public:
    // A curve of one parent names it twice.
    struct Term {
        int first, second, width;
        double cost;
    };
    // The columns of some lines and then of some terms, and those terms' places in `offered`.
    struct Group {
        std::size_t start = 0, end_of_lines = 0, end = 0, first_term = 0, end_of_terms = 0;
        bool lacks_lines = false;
    };
    // Each thread has its own. `kept` has the places of the terms that the last family kept.
    struct Scratch {
        std::vector<char> is_parent, opens_a_term;
        std::vector<int> features, offered, held, kept;
        std::vector<std::pair<std::size_t, Group>> tried;
        std::vector<double> factor, scales, loadings, left, root;
        std::vector<double> before_term, before_terms, before_trial;
    };

    // Variable v has `widths[v]` lines, from `starts[v]` on. A family with a parent that has none
    // gains nothing.
    Curves(std::vector<int> starts, std::vector<int> widths);

    // The covariance of all the lines on the rows of the children that are added next.
    void add_lines(std::span<const double> matrix, double rows, int most_width);
    // `cross` has a row for each feature of the terms: its covariances with the lines, and then
    // with those features.
    void add_child(int child, std::vector<Term> terms, std::span<const double> cross);

    int size() const { return static_cast<int>(widths_.size()); }
    std::span<const Term> terms(int child) const { return children_[child].terms; }
    // The covariance of these variables' lines, and then of the features of all the child's terms.
    std::vector<double> covariance(int child, std::span<const int> variables) const;
    double rows(int child) const { return lines_[children_[child].lines].rows; }
    int width(int variable) const { return widths_[variable]; }
    double gain(int child, std::span<const int> parents, Scratch& scratch) const;
    // The same, and roughly how each candidate would change it: the kept terms are not tried anew.
    double additions(int child, std::span<const int> parents, std::span<const int> candidates,
                     std::span<double> changes, Scratch& scratch) const;
    // Roughly the nanoseconds that those two take. For the first, parents are taken at random.
    double work(int child, std::size_t parents) const;
    double work_of_additions(int child, std::size_t parents) const;

private:
    struct Lines {
        std::vector<double> matrix;
        double rows;
        std::size_t most_width;
    };
    struct Child {
        std::size_t lines = 0, stride = 0;
        std::vector<Term> terms;
        std::vector<double> cross;
    };
    class Regression;

    std::vector<int> starts_, widths_;
    std::size_t width_ = 0;
    std::vector<Lines> lines_;
    std::vector<Child> children_;
};

// One thread's view of the curves, in the numbering of some terms.
class CurveGains {
public:
    explicit CurveGains(const Terms& terms) : terms_(terms) {}

    bool has_terms(int child) const {
        return terms_.curves && !terms_.curves->terms(terms_.curved_variables[child]).empty();
    }

    // `members` may hold the child, which is passed over. The variables from `fixed` on are
    // parents too.
    double operator()(int child, std::span<const int> members, int fixed) {
        if (!has_terms(child)) return 0;
        const auto& variables = terms_.curved_variables;
        parents_.assign(variables.begin() + fixed, variables.end());
        for (const int member : members) {
            if (member != child) parents_.push_back(variables[member]);
        }
        return terms_.curves->gain(variables[child], parents_, scratch_);
    }
    double operator()(int child, std::span<const int> members) {
        return (*this)(child, members, terms_.size());
    }

    double work(int child, std::size_t parents) const {
        return has_terms(child) ? terms_.curves->work(terms_.curved_variables[child], parents) : 0;
    }

private:
    const Terms& terms_;
    std::vector<int> parents_;
    Curves::Scratch scratch_;
};

// Variable i of `straight` is `variables[i]` of the curves. Both must outlive the result.
std::unique_ptr<Terms> curved_terms(const Terms& straight, const Curves& curves,
                                    std::vector<int> variables);

}  // namespace exactpgm::scoring
