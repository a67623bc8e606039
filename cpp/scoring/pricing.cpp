#include "scoring/pricing.hpp"

#include <algorithm>
#include <deque>

#include "scoring/curves.hpp"
#include "scoring/earnings.hpp"
#include "scoring/regression_pricing.hpp"

namespace exactpgm::scoring {
namespace {

// A set of parents, with what its supersets inherit.
struct Branch {
    std::span<const int> candidates;
    double earned, configurations, parent_term;
    // The best score of a subset that has been seen, and the same for the set plus each candidate.
    double rival;
    const double* rivals_with;
};

class Generator {
public:
    Generator(const Terms& terms, const Cuts& cuts, const Demand& demand, const Monitor& monitor)
        : terms_(terms),
          demand_(demand),
          monitor_(monitor),
          own_(terms.traits[demand.child]),
          earnings_(cuts, demand.child, terms.size()),
          family_(terms.cursor()),
          parents_(terms.cursor()),
          with_child_(terms.size(), terms.kinds),
          without_child_(terms.size(), terms.kinds),
          gains_(terms) {
        supply_.best = demand.best;
        for (const int x : demand.candidates) fewest_levels_ = std::min(fewest_levels_, arity(x));
    }

    Supply run() {
        const int child = demand_.child;
        family_->push(child, terms_.size());
        family_->evaluate(with_child_, child);
        parents_->evaluate(without_child_, child);
        const std::vector<double> none(terms_.size(), -kInfinity);
        if (demand_.most_parents > demand_.listed_size) {
            visit({demand_.candidates, earnings_.total(), 1, parent_term(child), score(child, 0),
                   none.data()},
                  0);
        }
        return std::move(supply_);
    }

private:
    // The numbers are by variable.
    struct Level {
        explicit Level(int size) : losses(size), rivals(size), parent_terms(size) {}
        std::vector<double> losses, rivals, parent_terms;
        std::vector<int> scored, open;
    };

    double arity(int x) const { return terms_.traits[x].arity; }
    double parent_term(int x) const {
        return without_child_.as_parents[x * terms_.kinds + own_.kind];
    }
    double score(int x, int parents) const {
        return terms_.score(with_child_.joint[x], parent_term(x), parents);
    }
    double ceiling(double configurations, int parents) const {
        return own_.top - own_.per_configuration * configurations -
               (own_.per_parent + terms_.edge_cost) * parents;
    }
    bool is_wanted(double score, double earned, double rival) const {
        return score > rival && score + earned >= supply_.best - demand_.slack;
    }

    // Scores the branch's `size` parents plus each candidate, and then goes below each.
    void visit(const Branch& branch, int size) {
        if (std::ssize(levels_) == size) levels_.emplace_back(terms_.size());
        Level& level = levels_[size];
        score_candidates(branch, size, level);
        if (size + 1 == demand_.most_parents) return;
        // Each branch takes the later candidates, so those that close one soonest go first.
        std::ranges::sort(level.open, {}, [&](int x) { return std::pair(-arity(x), x); });
        // The short branches come first. They are quick, and can raise the best.
        for (auto place = std::ssize(level.open) - 2; place >= 0 && may_go_on(); --place) {
            const int x = level.open[place];
            const Branch below{std::span(level.open).subspan(place + 1),
                               branch.earned - level.losses[x],
                               branch.configurations * arity(x),
                               level.parent_terms[x],
                               level.rivals[x],
                               level.rivals.data()};
            const double most = ceiling(below.configurations * fewest_levels_, size + 2);
            if (!is_wanted(most, below.earned, below.rival)) continue;
            push(x);
            visit(below, size + 1);
            pop();
        }
    }

    void score_candidates(const Branch& branch, int size, Level& level) {
        level.scored.clear();
        level.open.clear();
        for (const int x : branch.candidates) {
            level.losses[x] = earnings_.loss(x);
            level.rivals[x] = std::max(branch.rival, branch.rivals_with[x]);
            const double most = ceiling(branch.configurations * arity(x), size + 1);
            if (is_wanted(most, branch.earned - level.losses[x], level.rivals[x])) {
                level.scored.push_back(x);
            }
        }
        supply_.work +=
            demand_.work_of_a_count + 40.0 * branch.candidates.size() + 20.0 * earnings_.cuts();
        if (level.scored.empty()) return;
        supply_.work += gains_.work(demand_.child, size + 1) * level.scored.size();
        family_->sweep(level.scored, false, with_child_);
        parents_->sweep(level.scored, false, without_child_);
        for (const int x : level.scored) {
            set_.push_back(x);
            const double own = score(x, size + 1) + gains_(demand_.child, set_);
            set_.pop_back();
            if (own == -kInfinity) continue;
            const double earned = branch.earned - level.losses[x];
            if (size >= demand_.listed_size && is_wanted(own, earned, level.rivals[x])) {
                report(x, own, earned);
            }
            level.rivals[x] = std::max(level.rivals[x], own);
            level.parent_terms[x] = parent_term(x);
            double most = ceiling(branch.configurations * arity(x) * fewest_levels_, size + 2);
            if (own_.per_occupied > 0) {
                most = -own_.per_occupied * with_child_.occupied[x] - terms_.edge_cost * (size + 2);
            }
            if (is_wanted(most, earned, level.rivals[x]) && !is_redundant(branch, x)) {
                level.open.push_back(x);
            }
        }
    }

    // A parent adds no more likelihood than its entropy given the others, which more only lower.
    bool is_redundant(const Branch& branch, int x) const {
        if (!terms_.penalised_entropy) return false;
        const double entropy = branch.parent_term - parent_term(x) -
                               terms_.traits[x].per_configuration * branch.configurations;
        return entropy < own_.per_configuration * branch.configurations * (arity(x) - 1);
    }

    void report(int x, double own, double earned) {
        set_.push_back(x);
        supply_.add(set_, terms_.size(), own, earned);
        set_.pop_back();
    }

    bool may_go_on() { return supply_.may_go_on(demand_, monitor_); }

    void push(int x) {
        set_.push_back(x);
        earnings_.push(x);
        family_->push(x, terms_.size());
        parents_->push(x, terms_.size());
    }

    void pop() {
        set_.pop_back();
        earnings_.pop();
        family_->pop();
        parents_->pop();
    }

    const Terms& terms_;
    const Demand& demand_;
    const Monitor& monitor_;
    const Traits& own_;
    Earnings earnings_;
    const std::unique_ptr<Cursor> family_, parents_;
    Values with_child_, without_child_;
    CurveGains gains_;
    std::vector<int> set_;
    double fewest_levels_ = kInfinity;
    // A deque, because a branch points into the level above it.
    std::deque<Level> levels_;
    Supply supply_;
};

}  // namespace

void Supply::add(std::span<const int> parents, int variables, double score, double earned) {
    const std::size_t first = sets.parents.size();
    sets.parents.resize(first + (variables + 63) / 64);
    for (const int x : parents) sets.parents[first + x / 64] |= std::uint64_t{1} << x % 64;
    sets.scores.push_back(score);
    best = std::max(best, score + earned);
}

bool Supply::may_go_on(const Demand& demand, const Monitor& monitor) {
    finished &=
        work <= demand.most_work && sets.scores.size() <= demand.most_sets && !monitor.stopped();
    return finished;
}

Supply generate_parent_sets(const Terms& terms, const Cuts& cuts, const Demand& demand,
                            const Monitor& monitor) {
    if (const auto regression = terms.regression(demand.child)) {
        return generate_by_regression(terms, *regression, cuts, demand, monitor);
    }
    return Generator(terms, cuts, demand, monitor).run();
}

}  // namespace exactpgm::scoring
