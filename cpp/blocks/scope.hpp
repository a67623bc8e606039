// One set of variables, with the table's numbers for its subsets looked up once and kept by mask.
#pragma once

#include <cmath>
#include <vector>

#include "blocks/subset_table.hpp"

namespace exactpgm::blocks {

// The rank of some of the variables, which are in rising order.
inline std::size_t rank_of(const scoring::Ranks& ranks, const std::vector<int>& variables,
                           Mask set) {
    std::size_t rank = 0;
    int place = 0;
    for (const int v : Members{set}) rank += ranks.choose(variables[v], ++place);
    return rank;
}

class Scope {
public:
    Scope(const SubsetTable& table, const Model& scored, const Task& asked)
        : model(scored),
          task(asked),
          table_(table),
          known_(std::size_t{2} << table.largest()),
          place_of_(asked.variables(), -1) {}

    // The members are in falling order. There may be one more than the table's subsets have.
    void select(const std::vector<int>& members) {
        for (const int v : variables_) place_of_[v] = -1;
        variables_.assign(members.rbegin(), members.rend());
        ++stamp_;
        all_ = bit(static_cast<int>(members.size())) - 1;
        for (const int v : Members{all_}) place_of_[variables_[v]] = v;
        for (const int v : Members{all_}) without_[v] = entry(all_ ^ bit(v));
        for (const int v : Members{all_}) {
            const double own = tabulated(all_) ? entry(all_)[1 + v] : -kInfinity;
            last_family_[v] = own;
            for (const int u : Members{all_ ^ bit(v)}) {
                if (!(state(v, u) & kAbsent)) continue;
                last_family_[v] = std::max(last_family_[v], without_[u][v + (v < u)]);
            }
            best_unjoined_[v] = -kInfinity;
            for (const int u : Members{bit(v) - 1}) {
                const double rest = entry(all_ ^ bit(u) ^ bit(v))[0];
                unjoined_[u][v] = unjoined_[v][u] = without_[u][0] + without_[v][0] - rest;
                for (const int end : {u, v})
                    best_unjoined_[end] = std::max(best_unjoined_[end], unjoined_[u][v]);
            }
        }
    }

    const std::vector<int>& variables() const { return variables_; }
    Mask all() const { return all_; }
    // A variable of the table as a set, which is empty if it is outside the scope.
    Mask mask_of(int variable) const {
        return place_of_[variable] < 0 ? 0 : bit(place_of_[variable]);
    }
    std::uint8_t state(int v, int u) const { return task.state(variables_[v], variables_[u]); }
    double width(int v) const { return model.widths[variables_[v]]; }

    bool singular() const {
        for (const int v : Members{all_}) {
            if (std::isnan(without_[v][0])) return true;
        }
        return false;
    }

    // The saturated log-likelihood. That of the whole scope is not needed, and counts as infinite.
    double likelihood(Mask set) { return set == all_ ? kInfinity : entry(set)[0]; }
    // The log-likelihood of the whole scope with every edge but this one.
    double unjoined(int u, int v) const { return unjoined_[u][v]; }
    // The most of that, over the edges at v.
    double unjoined(int v) const { return best_unjoined_[v]; }

    // The best feasible family of v within a set that holds it.
    double family(int v, Mask set) {
        return set == all_ ? last_family_[v] : entry(set)[1 + size_of(set & (bit(v) - 1))];
    }

    const Model& model;
    const Task& task;

private:
    struct Known {
        std::uint64_t stamp = 0;
        const double* entry;
    };

    bool tabulated(Mask set) const { return size_of(set) <= table_.largest(); }

    const double* entry(Mask set) {
        Known& known = known_[set];
        if (known.stamp != stamp_)
            known = {stamp_, table_.at(size_of(set), rank_of(table_.ranks(), variables_, set))};
        return known.entry;
    }

    const SubsetTable& table_;
    std::vector<Known> known_;
    std::uint64_t stamp_ = 0;
    std::vector<int> variables_, place_of_;
    Mask all_ = 0;
    std::array<const double*, kMostMembers> without_;
    std::array<double, kMostMembers> last_family_, best_unjoined_;
    std::array<std::array<double, kMostMembers>, kMostMembers> unjoined_;
};

}  // namespace exactpgm::blocks
