#include "scoring/regression_pricing.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

#include "scoring/earnings.hpp"
#include "scoring/perspective.hpp"

namespace exactpgm::scoring {
namespace {

// Relative, in a residual variance.
constexpr double kRoundOff = 2e-6;
// A candidate that is worth this many times its cost is split on without a relaxation.
constexpr double kStrong = 8;
constexpr double kLeastShare = 1e-3;

class Search {
public:
    Search(const Terms& terms, const Regression& regression, const std::vector<SpanCut>& cuts,
           const Demand& demand, const Monitor& monitor)
        : terms_(terms),
          regression_(regression),
          demand_(demand),
          monitor_(monitor),
          earnings_(cuts, demand.child, terms.size()),
          family_(terms.cursor()),
          given_(terms.cursor()),
          values_(2, terms.kinds) {
        supply_.best = demand.best;
    }

    Supply run() {
        const Covariances& shared = *regression_.covariances;
        std::vector<int> variables(terms_.size());
        std::iota(variables.begin(), variables.end(), 0);
        std::swap(variables[0], variables[demand_.child]);
        Branch& root = branches_.emplace_back();
        for (const int x : variables) root.open.push_back({x, shared.own_variances[x]});
        root.covariance.select(shared.covariance, variables);
        root.precision.select(shared.precision, variables);
        supply_.work += 3.0 * variables.size() * variables.size();
        rule_out_if(root, [&](std::size_t place) {
            return std::ranges::find(demand_.candidates, variables[place]) ==
                   demand_.candidates.end();
        });
        family_->push(demand_.child, terms_.size());
        root.rival = root.score = score();
        if (demand_.most_parents > demand_.listed_size) visit(root);
        return std::move(supply_);
    }

private:
    // Place 0 is the child's. Both matrices are given the parents.
    struct Branch {
        std::vector<Regressor> open;
        ShrinkingMatrix covariance, precision;
        // Of the parents, and of the best subset of them that has been seen.
        double score, rival;
    };

    double score() {
        family_->evaluate(values_, 0);
        given_->evaluate(values_, 1);
        return terms_.score(values_.joint[0], values_.as_parents[1], parents_.size());
    }

    void visit(Branch& branch) {
        while (supply_.may_go_on(demand_, monitor_)) {
            const std::size_t place = narrow(branch);
            if (!place) return;
            descend(branch, place);
            rule_out(branch, place);
        }
    }

    double slope() const { return regression_.slope + regression_.growth * parents_.size(); }
    // The least priced score that is wanted, less the prices that the parents earn.
    double least_by_prices() const { return supply_.best - demand_.slack - earnings_.total(); }
    double least_score(const Branch& branch) const {
        return std::max(least_by_prices(), branch.rival);
    }
    // How much higher the score of a wanted set must be if it has this candidate.
    double handicap(const Branch& branch, int x) const {
        return std::max(0.0, least_by_prices() + earnings_.loss(x) - least_score(branch));
    }
    // What further parents may cost in a wanted set, if they fit as well as all the candidates.
    double allowance(const Branch& branch) const {
        const double fit = std::log(branch.covariance[0][0] * branch.precision[0][0]);
        return branch.score + slope() * (fit + kRoundOff) - least_score(branch);
    }

    double cost(const Branch& branch, std::size_t place) const {
        const int x = branch.open[place].variable;
        return regression_.costs[x] + handicap(branch, x);
    }

    // Rules out what the bounds can. Returns the place to split on, or 0 if the branch is closed.
    std::size_t narrow(Branch& branch) {
        double allowed = 0;
        do {
            supply_.work += 60 + 8 * branch.open.size();
            allowed = allowance(branch);
            if (allowed <= 0) return 0;
        } while (
            rule_out_if(branch, [&](std::size_t place) { return cost(branch, place) > allowed; }));

        bool has_strong = false;
        for (std::size_t place = 1; place < branch.open.size(); ++place) {
            has_strong |=
                worth(branch, place) > kStrong * regression_.costs[branch.open[place].variable];
        }
        if (!has_strong && !survives_relaxation(branch, allowed)) return 0;

        // Both sides of a split should lower the bound.
        std::size_t chosen = 0;
        double most = -1;
        for (std::size_t place = 1; place < branch.open.size(); ++place) {
            const double share = has_strong ? 1 : branch.open[place].share + kLeastShare;
            const double merit = share * worth(branch, place) * cost(branch, place);
            if (!(merit <= most)) most = merit, chosen = place;
        }
        return chosen;
    }

    // A wanted set's residual variance is at most `target * exp(-cost / slope)`, and its cost at
    // most `allowed`. That curve lies below its chord, which charges each parent separately.
    bool survives_relaxation(Branch& branch, double allowed) {
        const double least = 1 / branch.precision[0][0];
        const double target = least * std::exp(allowed / slope());
        const double rate = (target - least) / allowed;
        if (!std::isfinite(rate)) return true;
        for (Regressor& own : branch.open) own.charge = rate * regression_.costs[own.variable];
        const double room = target - perspective_.bound(branch.covariance, branch.open, target);
        supply_.work += std::exchange(perspective_.work, 0);
        if (room < 0) return false;
        rule_out_if(branch, [&](std::size_t place) {
            const Regressor& own = branch.open[place];
            return std::max(0.0, own.surplus) + rate * handicap(branch, own.variable) > room;
        });
        return true;
    }

    // Roughly what the regression on all the candidates loses without this one.
    double worth(const Branch& branch, std::size_t place) const {
        const ShrinkingMatrix& matrix = branch.precision;
        const double shared = matrix[0][place] * matrix[0][place];
        return slope() * shared / (matrix[0][0] * matrix[place][place] - shared);
    }

    bool rule_out_if(Branch& branch, const auto& is_useless) {
        useless_.clear();
        for (std::size_t place = branch.open.size() - 1; place > 0; --place) {
            if (is_useless(place)) useless_.push_back(place);
        }
        // With few left, a new inverse is quicker than eliminating the rest.
        const bool is_most = 3 * useless_.size() > branch.open.size();
        for (const std::size_t place : useless_) rule_out(branch, place, !is_most);
        if (is_most) {
            branch.precision.copy(branch.covariance);
            supply_.finished &= branch.precision.invert();
            supply_.work += branch.open.size() * work_of_a_step(branch);
        }
        return !useless_.empty();
    }

    static double work_of_a_step(const Branch& branch) {
        return 30 + branch.open.size() * (3 + branch.open.size() / 10.0);
    }

    static void close(Branch& branch, std::size_t place) {
        branch.open[place] = branch.open.back();
        branch.open.pop_back();
    }

    void rule_out(Branch& branch, std::size_t place, bool keeps_precision = true) {
        supply_.work += keeps_precision ? work_of_a_step(branch) : 2 * branch.open.size();
        close(branch, place);
        branch.covariance.remove(place);
        if (keeps_precision) branch.precision.eliminate(place);
    }

    void descend(const Branch& branch, std::size_t place) {
        const int x = branch.open[place].variable;
        parents_.push_back(x);
        earnings_.push(x);
        family_->push(x, terms_.size());
        given_->push(x, terms_.size());
        supply_.work += 300 + 10 * earnings_.cuts() + terms_.size() * (3 + parents_.size() / 2);
        if (branches_.size() == parents_.size()) branches_.emplace_back();
        Branch& below = branches_[parents_.size()];
        below.score = score();
        below.rival = std::max(branch.rival, below.score);
        if (below.score > branch.rival && below.score >= least_by_prices() &&
            std::ssize(parents_) > demand_.listed_size) {
            supply_.add(parents_, terms_.size(), below.score, earnings_.total());
        }
        if (below.score > -kInfinity && std::ssize(parents_) < demand_.most_parents) {
            supply_.work += 3 * work_of_a_step(branch);
            below.open = branch.open;
            below.covariance.copy(branch.covariance);
            below.precision.copy(branch.precision);
            close(below, place);
            below.covariance.eliminate(place);
            below.precision.remove(place);
            visit(below);
        }
        parents_.pop_back();
        earnings_.pop();
        family_->pop();
        given_->pop();
    }

    const Terms& terms_;
    const Regression& regression_;
    const Demand& demand_;
    const Monitor& monitor_;
    Earnings earnings_;
    Perspective perspective_;
    const std::unique_ptr<Cursor> family_, given_;
    Values values_;
    std::vector<int> parents_;
    std::vector<std::size_t> useless_;
    // By the number of parents. A deque, because each visit holds its own.
    std::deque<Branch> branches_;
    Supply supply_;
};

}  // namespace

Supply generate_by_regression(const Terms& terms, const Regression& regression,
                              const std::vector<SpanCut>& cuts, const Demand& demand,
                              const Monitor& monitor) {
    return Search(terms, regression, cuts, demand, monitor).run();
}

}  // namespace exactpgm::scoring
