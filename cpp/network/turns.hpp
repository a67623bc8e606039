// The two searches over subsets, as turns between those of branch and cut.
#pragma once

#include <optional>

#include "network/branch_and_cut.hpp"
#include "network/lagrangian_search.hpp"
#include "network/subset_search.hpp"

namespace exactpgm::network {

// Searches with ever larger pattern databases.
class PatternTurns {
public:
    PatternTurns(Findings& findings, Resources& resources);

    // The work that the other methods get before the next turn. Infinite if there is to be none.
    double due() const { return due_; }
    // They have had so much work, and `covered` this share of the gap. Returns true on a proof, as
    // do all turns.
    bool find_best(double others_work, double covered);
    // In place of that, for rules or for several classes.
    std::optional<Flags> useful_families();

private:
    SubsetSearch next_search();
    int largest_group() const;

    Findings& findings_;
    Resources& resources_;
    int variables_, group_;
    double due_;
    bool has_waited_ = false;
};

// Ever wider searches under the latest duals. Those that close more of the gap get more work.
class LagrangianTurns {
public:
    LagrangianTurns(Findings& findings, Resources& resources);

    bool find_best(BranchAndCut& tree, double tree_work);
    double covered() const { return covered_; }

private:
    double share_beside(const BranchAndCut& tree) const;
    void take_duals(BranchAndCut& tree);

    Findings& findings_;
    Resources& resources_;
    std::optional<LagrangianSearch> search_;
    double work_ = 0;
    // Of the last search, or guesses for the first. It added the share `covered_` of the gap to the
    // bound of its dual values.
    double width_ = 32, covered_ = 0, work_a_state_ = 1e4, set_up_;
};

}  // namespace exactpgm::network
