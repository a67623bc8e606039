#include "scoring/regression_pricing.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <deque>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "scoring/blend.hpp"
#include "scoring/curves.hpp"
#include "scoring/earnings.hpp"
#include "scoring/perspective.hpp"

namespace exactpgm::scoring {
namespace {

// Relative, in a residual variance.
constexpr double kRoundOff = 2e-6;
// A candidate that is worth this many times its cost is split on without a relaxation.
constexpr double kStrong = 8;
constexpr double kLeastShare = 1e-3;
constexpr double kWorkOfCurves = 400;
// A split on a term tightens the bounds, but leaves the same sets on both sides. Unchecked, a real
// table's search met each set 2,000 times. On nine tables, 4 and 8 did alike, and 2 lost a proof.
constexpr int kRepeatsASet = 7;
constexpr std::size_t kMostKnownGains = 1 << 16;
constexpr int kNoBranch = -1;

using Parents = std::bitset<LazyCovariances::kMostFeatures>;

class Search {
public:
    Search(const Terms& terms, const Regression& regression, const Cuts& cuts, const Demand& demand,
           const Monitor& monitor)
        : terms_(terms),
          regression_(regression),
          demand_(demand),
          monitor_(monitor),
          blend_(demand.optimism == 1 && cuts.determinant
                     ? Blend::of(regression, *cuts.determinant, demand.child)
                     : Blend{}),
          earnings_(cuts, demand.child, terms.size(), blend_.share * regression.slope),
          family_(terms.cursor()),
          given_(terms.cursor()),
          values_(2, terms.kinds),
          gains_(terms),
          widths_(regression.costs.size()),
          surpluses_(regression.costs.size()) {
        supply_.best = demand.best;
    }

    Supply run() {
        const Covariances& shared = blend_.share ? blend_.rest : *regression_.covariances;
        std::vector<int> features(shared.owners.size());
        std::iota(features.begin(), features.end(), 0);
        std::stable_partition(features.begin(), features.end(),
                              [&](int x) { return shared.owners[x] == demand_.child; });
        for (const int owner : shared.owners) ++widths_[owner];
        responses_ = widths_[demand_.child];
        Branch& root = branches_.emplace_back();
        for (const int x : features)
            root.open.push_back({shared.owners[x], shared.own_variances[x]});
        root.covariance.select(shared.covariance, features);
        root.precision.select(shared.precision, features);
        supply_.work += 3.0 * features.size() * features.size() + blend_.work;
        rule_out_if(root, [&](int x) {
            return !is_term(x) &&
                   std::ranges::find(demand_.candidates, x) == demand_.candidates.end();
        });
        family_->push(demand_.child, terms_.size());
        root.rival = root.score = score();
        root.score += blend_.offset;
        if (demand_.most_parents > demand_.listed_size) visit(root);
        return std::move(supply_);
    }

private:
    // Each feature has a place, the child's first. Both matrices are given the parents.
    struct Branch {
        std::vector<Regressor> open;
        ShrinkingMatrix covariance, precision;
        // A bound for the parents with the terms that were chosen, and the score of the best subset
        // of the parents that has been seen, with the terms that it keeps. Under a blend the first
        // includes a share of the cut, so the two cannot be compared.
        double score, rival;
    };

    double score() {
        family_->evaluate(values_, 0);
        given_->evaluate(values_, 1);
        return terms_.score(values_.joint[0], values_.as_parents[1], parents_.size());
    }

    void visit(Branch& branch) {
        while (supply_.may_go_on(demand_, monitor_)) {
            const int chosen = narrow(branch);
            supply_.work += std::exchange(earnings_.work, 0);
            if (chosen == kNoBranch) return;
            descend(branch, chosen);
            rule_out_if(branch, [&](int x) { return x == chosen; });
        }
    }

    double slope() const {
        return demand_.optimism * (1 - blend_.share) *
               (regression_.slope + regression_.growth * parents_.size());
    }
    // The least Lagrangian score that is wanted, less the dual values that the parents earn.
    double least_by_duals() const { return supply_.best - demand_.slack - earnings_.unblended(); }
    double least_score(const Branch& branch) const {
        return blend_.share ? least_by_duals() : std::max(least_by_duals(), branch.rival);
    }
    // How much higher the score of a wanted set must be if it has this candidate.
    double handicap(const Branch& branch, int x) {
        if (is_term(x)) return 0;
        const double loss = demand_.optimism < 1 ? earnings_.loss_of_spans(x) : earnings_.loss(x);
        return std::max(0.0, least_by_duals() + loss - least_score(branch));
    }
    double cost(const Branch& branch, int x) { return regression_.costs[x] + handicap(branch, x); }

    // Rules out what the bounds can, and returns the candidate to split on.
    int narrow(Branch& branch) {
        // What further parents may cost in a wanted set, if they fit as well as all the candidates.
        double fit = 0, allowed = 0;
        do {
            supply_.work += 60 + 8 * branch.open.size();
            fit = branch.covariance.factorise_corner(responses_, factor_) +
                  branch.precision.factorise_corner(responses_, factor_);
            allowed = branch.score + slope() * (fit + responses_ * kRoundOff) - least_score(branch);
            if (allowed <= 0) return kNoBranch;
        } while (rule_out_if(branch, [&](int x) { return cost(branch, x) > allowed; }));

        const auto open = std::span(branch.open).subspan(responses_);
        if (std::ranges::all_of(open, [&](const Regressor& own) { return is_term(own.variable); }))
            return kNoBranch;

        bool is_plain = responses_ > kMostResponses;
        for (std::size_t place = responses_; place < branch.open.size(); ++place) {
            Regressor& own = branch.open[place];
            own.worth = worth(branch, place);
            is_plain |= own.worth > kStrong * regression_.costs[own.variable];
        }
        if (!is_plain && !survives_relaxation(branch, fit, allowed)) return kNoBranch;

        // Both sides of a split should lower the bound.
        int chosen = kNoBranch;
        double most = -1;
        for (std::size_t place = responses_; place < branch.open.size(); ++place) {
            const Regressor& own = branch.open[place];
            const bool has_its_parents = std::ranges::max(lacks(own.variable)) < 0;
            if (repeats_left_ < 0 && is_term(own.variable) && has_its_parents) continue;
            const double share = is_plain ? 1 : own.share + kLeastShare;
            const double merit = share * own.worth * cost(branch, own.variable);
            if (chosen == kNoBranch || merit > most) most = merit, chosen = own.variable;
        }
        // A term is split on only once it has its parents.
        const int parent = std::ranges::max(lacks(chosen));
        return parent < 0 ? chosen : parent;
    }

    // A wanted set leaves at most the share `most * exp(-cost / slope)` of the determinant, and
    // costs at most `allowed`. That curve lies below its chord, which charges parents one by one.
    // The share that is left is at least 1 less the explained shares of the responses.
    bool survives_relaxation(Branch& branch, double fit, double allowed) {
        const double least = std::exp(-fit), most = std::exp(allowed / slope() - fit);
        const double rate = (most - least) / allowed;
        if (!std::isfinite(rate)) return true;
        const auto candidates = std::span(branch.open).subspan(responses_);
        for (Regressor& own : candidates) {
            own.charge = rate * regression_.costs[own.variable] / widths_[own.variable];
            surpluses_[own.variable] = 0;
        }
        double room =
            most - 1 - perspective_.bound(branch.covariance, responses_, branch.open, most - 1);
        supply_.work += std::exchange(perspective_.work, 0);
        // A variable's features are taken together or not at all.
        for (const Regressor& own : candidates) surpluses_[own.variable] += own.surplus;
        for (const Regressor& own : candidates) {
            if (widths_[own.variable] == 1) continue;
            room += std::min(0.0, own.surplus) -
                    std::min(0.0, surpluses_[own.variable]) / widths_[own.variable];
        }
        if (room < 0) return false;
        rule_out_if(branch, [&](int x) {
            return std::max(0.0, surpluses_[x]) + rate * handicap(branch, x) > room;
        });
        return true;
    }

    // Roughly what the regression on all the candidates loses without this feature.
    double worth(const Branch& branch, std::size_t place) const {
        const ShrinkingMatrix& matrix = branch.precision;
        double sum = 0;
        for (std::size_t j = 0; j < responses_; ++j) {
            const double shared = matrix[j][place] * matrix[j][place];
            sum += shared / (matrix[j][j] * matrix[place][place] - shared);
        }
        return slope() * sum;
    }

    // The last place comes first, so that each is still right when those before it have gone.
    const std::vector<std::size_t>& places_of(const Branch& branch, const auto& is_meant) {
        places_.clear();
        for (std::size_t place = branch.open.size() - 1; place >= responses_; --place) {
            if (is_meant(branch.open[place].variable)) places_.push_back(place);
        }
        return places_;
    }

    bool rule_out_if(Branch& branch, const auto& is_useless) {
        const auto& places = places_of(branch, [&](int x) {
            const auto [first, second] = lacks(x);
            return is_useless(x) || (first >= 0 && is_useless(first)) ||
                   (second >= 0 && is_useless(second));
        });
        // With few left, a new inverse is quicker than eliminating the rest.
        const bool is_most = 3 * places.size() > branch.open.size();
        for (const std::size_t place : places) {
            supply_.work += is_most ? 2 * branch.open.size() : work_of_a_step(branch);
            close(branch, place);
            branch.covariance.remove(place);
            if (!is_most) branch.precision.eliminate(place);
        }
        if (is_most) {
            branch.precision.copy(branch.covariance);
            supply_.finished &= branch.precision.invert();
            supply_.work += branch.open.size() * work_of_a_step(branch);
        }
        return !places.empty();
    }

    static double work_of_a_step(const Branch& branch) {
        return 30 + branch.open.size() * (3 + branch.open.size() / 10.0);
    }

    static void close(Branch& branch, std::size_t place) {
        branch.open[place] = branch.open.back();
        branch.open.pop_back();
    }

    void descend(const Branch& branch, int x) {
        if (branches_.size() == ++depth_) branches_.emplace_back();
        Branch& below = branches_[depth_];
        below.rival = branch.rival;
        const double slope = (1 - blend_.share) * regression_.slope;
        if (!is_term(x)) take_parent(x);
        if (is_term(x) || std::ssize(parents_) < demand_.most_parents) {
            supply_.work += (2 + widths_[x]) * work_of_a_step(branch);
            below.open = branch.open;
            below.covariance.copy(branch.covariance);
            below.precision.copy(branch.precision);
            for (const std::size_t place : places_of(below, [&](int v) { return v == x; })) {
                close(below, place);
                below.covariance.eliminate(place);
                below.precision.remove(place);
            }
            const double fit = branch.covariance.factorise_corner(responses_, factor_) -
                               below.covariance.factorise_corner(responses_, factor_);
            below.score = branch.score + slope * fit - regression_.costs[x];
            // Most sets are not worth scoring. A family's own curves are not yet in that bound.
            const bool may_be_wanted =
                regression_.growth || !regression_.needs.empty() ||
                below.score + slope * responses_ * kRoundOff >= least_by_duals();
            const double exact =
                may_be_wanted && !is_term(x) ? supply_if_wanted(below) : below.score;
            if (regression_.growth) below.score = exact;
            if (exact > -kInfinity) visit(below);
        } else {
            supply_if_wanted(below);
        }
        if (!is_term(x)) drop_parent();
        --depth_;
    }

    // Returns the score of the parents, with the terms that they keep.
    double supply_if_wanted(Branch& branch) {
        supply_.work += 200 + 2 * terms_.size();
        const double own = score() + gain_of_curves();
        // Any set that passes the listed best could spoil the next dual values, so it is kept too.
        const double least = std::min(supply_.best - demand_.slack, demand_.best);
        if (own > branch.rival && own + earnings_.total() >= least &&
            std::ssize(parents_) > demand_.listed_size) {
            supply_.add(parents_, terms_.size(), own, earnings_.total());
        }
        branch.rival = std::max(branch.rival, own);
        return own;
    }

    double gain_of_curves() {
        if (!gains_.has_terms(demand_.child)) return 0;
        if (known_gains_.size() == kMostKnownGains) known_gains_.clear();
        const auto [known, is_new] = known_gains_.try_emplace(is_parent_);
        repeats_left_ += is_new ? kRepeatsASet : -1;
        if (is_new) {
            supply_.work += kWorkOfCurves * parents_.size();
            known->second = gains_(demand_.child, parents_);
        }
        return known->second;
    }

    void take_parent(int x) {
        parents_.push_back(x);
        is_parent_[x] = true;
        earnings_.push(x);
        family_->push(x, terms_.size());
        given_->push(x, terms_.size());
        supply_.work += 100 + 10 * earnings_.cuts() + terms_.size() * (1 + parents_.size() / 2);
    }

    void drop_parent() {
        is_parent_[parents_.back()] = false;
        parents_.pop_back();
        earnings_.pop();
        family_->pop();
        given_->pop();
    }

    bool is_term(int x) const { return x >= terms_.size(); }
    // The parents of a term that are still open, and otherwise -1.
    std::array<int, 2> lacks(int x) const {
        if (!is_term(x)) return {-1, -1};
        auto needs = regression_.needs[x - terms_.size()];
        for (int& parent : needs) parent = is_parent_[parent] ? -1 : parent;
        return needs;
    }

    const Terms& terms_;
    const Regression& regression_;
    const Demand& demand_;
    const Monitor& monitor_;
    const Blend blend_;
    Earnings earnings_;
    Perspective perspective_;
    const std::unique_ptr<Cursor> family_, given_;
    Values values_;
    CurveGains gains_;
    Parents is_parent_;
    std::unordered_map<Parents, double> known_gains_;
    std::int64_t repeats_left_ = 0;
    std::vector<int> parents_;
    // By variable.
    std::vector<int> widths_;
    std::vector<double> surpluses_;
    std::size_t responses_ = 0, depth_ = 0;
    std::vector<std::size_t> places_;
    std::vector<double> factor_;
    // By depth. A deque, because each visit holds its own.
    std::deque<Branch> branches_;
    Supply supply_;
};

}  // namespace

Supply generate_by_regression(const Terms& terms, const Regression& regression, const Cuts& cuts,
                              const Demand& demand, const Monitor& monitor) {
    return Search(terms, regression, cuts, demand, monitor).run();
}

}  // namespace exactpgm::scoring
