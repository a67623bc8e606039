// See every_subset.hpp.
#include "scoring/every_subset.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "scoring/curves.hpp"

namespace exactpgm::scoring {
namespace {

using Subset = std::uint32_t;
// Threads share the subsets of this many variables, each with all subsets of the others.
constexpr int kSharedVariables = 6;
// A family's place in the tables, and in the passes over them.
constexpr double kWorkOfAFamily = 15;
// Relative, in a sum of a few dozen scores.
constexpr double kRoundOffOfASum = 1e-13;

// A child's table has no bit for the child.
Subset without_bit(Subset set, int v) { return (set & ((1u << v) - 1)) | (set >> (v + 1) << v); }
Subset with_bit(Subset place, int v) { return (place & ((1u << v) - 1)) | (place >> v << (v + 1)); }

// Both terms of each subset. One that holds a subset which cannot be fitted may be passed over.
class SubsetTerms {
public:
    SubsetTerms(const Terms& terms, int most_members, int threads, Monitor& monitor)
        : terms_(terms),
          most_members_(most_members),
          monitor_(monitor),
          joint_(std::size_t{1} << terms.size(), -kInfinity),
          as_parents_(joint_.size() * terms.kinds, kInfinity),
          variables_(terms.size()) {
        std::iota(variables_.begin(), variables_.end(), 0);
        const int low = std::max(terms.size() - kSharedVariables, 0);
        monitor.share_out(threads, joint_.size() >> low,
                          [&](int, std::size_t high) { fill(Subset(high << low), low); });
    }

    double score(int child, Subset parents) const {
        const double given =
            as_parents_[std::size_t{parents} * terms_.kinds + terms_.traits[child].kind];
        return terms_.score(joint_[parents | 1u << child], given, std::popcount(parents));
    }

private:
    void fill(Subset start, int low) {
        if (std::popcount(start) > most_members_) return;
        const auto cursor = terms_.cursor();
        Values values(terms_.size(), terms_.kinds);
        cursor->evaluate(values, 0);
        for (int v = terms_.size() - 1; v >= low; --v) {
            if (!(start >> v & 1)) continue;
            cursor->push(v, v);
            cursor->evaluate(values, 0);
            if (values.joint[0] == -kInfinity) return;
        }
        store(start, values, 0);
        extend(start, low, *cursor, values);
    }

    void extend(Subset set, int end, Cursor& cursor, Values& values) {
        if (!end || std::popcount(set) == most_members_ || monitor_.stopped()) return;
        cursor.sweep(std::span(variables_).first(end), false, values);
        for (int x = 0; x < end; ++x) store(set | 1u << x, values, x);
        for (int x = 1; x < end && std::popcount(set) + 1 < most_members_; ++x) {
            if (joint_[set | 1u << x] == -kInfinity) continue;
            cursor.push(x, x);
            extend(set | 1u << x, x, cursor, values);
            cursor.pop();
        }
    }

    void store(std::size_t set, const Values& values, int slot) {
        joint_[set] = values.joint[slot];
        std::copy_n(&values.as_parents[slot * terms_.kinds], terms_.kinds,
                    &as_parents_[set * terms_.kinds]);
    }

    const Terms& terms_;
    const int most_members_;
    const Monitor& monitor_;
    std::vector<double> joint_, as_parents_;
    std::vector<int> variables_;
};

// One child's best score with its parents among each subset.
class BestScores {
public:
    void fill(const Terms& terms, const SubsetTerms& subsets, int child, Subset allowed, int limit,
              const Monitor& monitor) {
        child_ = child;
        best_.assign(std::size_t{1} << (terms.size() - 1), -kInfinity);
        CurveGains gains(terms);
        std::vector<int> members;
        for (Subset place = 0; place < best_.size() && !monitor.stopped(); ++place) {
            const Subset parents = with_bit(place, child);
            if (parents & ~allowed || std::popcount(parents) > limit) continue;
            const double straight = subsets.score(child, parents);
            if (!(straight > -kInfinity)) continue;
            members.clear();
            for (Subset left = gains.has_terms(child) ? parents : 0; left; left &= left - 1)
                members.push_back(std::countr_zero(left));
            best_[place] = straight + gains(child, members);
        }
        for (std::size_t bit = 1; bit < best_.size(); bit *= 2) {
            for (std::size_t first = 0; first < best_.size(); first += 2 * bit) {
                for (std::size_t place = first; place < first + bit; ++place)
                    best_[place + bit] = std::max(best_[place + bit], best_[place]);
            }
        }
    }

    double among(Subset set) const { return best_[without_bit(set, child_)]; }

    // Lists parents that have the best score among these, unless some are listed already.
    void list_among(Subset set) {
        const double score = among(set);
        for (auto [known, end] = listed_.equal_range(score); known != end; ++known) {
            if (!(known->second & ~set)) return;
        }
        for (Subset left = set; left; left &= left - 1) {
            const Subset fewer = set ^ 1u << std::countr_zero(left);
            if (among(fewer) == score) set = fewer;
        }
        listed_.emplace(score, set);
        sets.parents.push_back(set);
        sets.scores.push_back(score);
    }

    ParentSets sets;

private:
    int child_ = 0;
    std::vector<double> best_;
    std::unordered_multimap<double, Subset> listed_;
};

// Each subset gets its best score as the start of an order, and then as the end.
void list_best_orders(std::vector<BestScores>& children, double margin, const Monitor& monitor) {
    const Subset all = (1u << children.size()) - 1;
    std::vector<double> before(all + 1, -kInfinity), after(before);
    before[0] = after[all] = 0;
    for (Subset set = 1; set <= all && !monitor.stopped(); ++set) {
        for (Subset left = set; left; left &= left - 1) {
            const int last = std::countr_zero(left);
            const Subset rest = set ^ 1u << last;
            before[set] = std::max(before[set], before[rest] + children[last].among(rest));
        }
    }
    // The two passes add in different orders, which must not lose the best order itself.
    for (const BestScores& own : children)
        margin += kRoundOffOfASum * (std::abs(own.among(0)) + std::abs(own.among(all)));
    const double least = before[all] - margin;
    for (Subset set = all; set-- > 0 && least > -kInfinity && !monitor.stopped();) {
        for (Subset left = all ^ set; left; left &= left - 1) {
            const int next = std::countr_zero(left);
            const double rest = children[next].among(set) + after[set | 1u << next];
            after[set] = std::max(after[set], rest);
            if (before[set] + rest >= least) children[next].list_among(set);
        }
    }
}

// Each object of terms once, with its children. Those with the dearest curves come first, so that
// the threads end together.
std::vector<std::vector<int>> children_by_terms(const Children& children) {
    std::vector<std::vector<int>> groups;
    for (int v = 0; v < std::ssize(children.terms); ++v) {
        const auto group = std::ranges::find(
            groups, children.terms[v], [&](const auto& own) { return children.terms[own[0]]; });
        (group == groups.end() ? groups.emplace_back() : *group).push_back(v);
    }
    for (auto& group : groups) {
        const CurveGains gains(*children.terms[group[0]]);
        std::ranges::stable_sort(group, std::greater{},
                                 [&](int v) { return gains.work(v, children.terms.size() / 2); });
    }
    return groups;
}

}  // namespace

std::pair<double, double> needs_of_every_subset(const Children& children) {
    const int size = static_cast<int>(children.terms.size());
    double work = kWorkOfAFamily * size * std::ldexp(1, size - 1);
    int kinds = 1;
    for (const auto& group : children_by_terms(children)) {
        const Terms& terms = *children.terms[group[0]];
        kinds = std::max(kinds, terms.kinds);
        double sets = 1;
        for (int parents = 0; parents <= std::min(std::ranges::max(children.limits), size - 1);
             ++parents) {
            // A step evaluates about two subsets for each variable.
            work += sets * size / (parents + 1) * (50 + terms.work_of_a_step(parents) / size);
            for (const int v : group)
                work +=
                    parents <= children.limits[v] ? sets * CurveGains(terms).work(v, parents) : 0;
            sets *= (size - 1.0 - parents) / (parents + 1);
        }
    }
    return {work, sizeof(double) * std::ldexp(size / 2.0 + 1 + kinds, size)};
}

std::vector<ParentSets> best_of_every_subset(const Children& children,
                                             std::span<const std::uint64_t> allowed, double margin,
                                             int threads, Monitor& monitor) {
    std::vector<BestScores> best(children.terms.size());
    for (const auto& group : children_by_terms(children)) {
        const Terms& terms = *children.terms[group[0]];
        const SubsetTerms subsets(terms, std::ranges::max(children.limits) + 1, threads, monitor);
        monitor.share_out(threads, group.size(), [&](int, std::size_t place) {
            const int v = group[place];
            best[v].fill(terms, subsets, v, Subset(allowed[v]), children.limits[v], monitor);
        });
        if (monitor.stopped()) return {};
    }
    for (BestScores& own : best) {
        if (own.among(0) > -kInfinity) own.list_among(0);
    }
    list_best_orders(best, margin, monitor);
    if (monitor.stopped()) return {};
    std::vector<ParentSets> lists;
    for (BestScores& own : best) lists.push_back(std::move(own.sets));
    return lists;
}

}  // namespace exactpgm::scoring
