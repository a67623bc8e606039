// The linear relaxation of one subproblem: a share of each family, under rows that networks obey.
//
// Families become columns of the simplex method only when pricing favours them. The bound is
// Lagrangian: the rows' dual values times their right-hand sides, plus each variable's cheapest
// family after those dual values. That holds for any non-negative dual values, so no fault or
// round-off in the simplex method can make it false. The same sums rule out families that would
// cost too much.
#pragma once

#include <memory>
#include <vector>

#include "common/monitor.hpp"
#include "network/families.hpp"
#include "network/proof_tree.hpp"
#include "network/row.hpp"
#include "network/simplex.hpp"
#include "network/support.hpp"

namespace exactpgm::network {

// Dual values for clusters and span cuts alone, which apply to any set of parents.
struct SpanDuals {
    // The least that a family adds to the bound.
    double reduced_cost(int f) const { return lagrangian[f] - cheapest[families->child[f]]; }

    std::shared_ptr<const Families> families;
    Flags alive;
    // Those with a positive dual value.
    std::vector<SpanCut> cuts;
    // Each family's Lagrangian cost, which is its cost less the dual values of the cuts that it
    // serves, and the least among each variable's families that are alive.
    std::vector<double> lagrangian, cheapest;
    double bound;
};

// Sets of variables that come first, each in this share of the networks.
struct Starts {
    std::vector<std::vector<int>> sets;
    double share = 0;
};

class Relaxation {
public:
    explicit Relaxation(const Families& families);

    // The table that all indices of families refer to. `tidy` may replace it.
    const Families& families() const { return *families_; }
    const Flags& alive() const { return alive_; }
    // No network of the subproblem costs less, unless it is above a threshold given to `solve`.
    double bound() const { return bound_; }

    void add(Row row);
    // Makes columns of each variable's families with the `most` least costs below its limit.
    // Returns how many there were.
    int add_cheapest(const std::vector<double>& lagrangian, const std::vector<double>& limits,
                     std::size_t most);
    void keep_only(const Flags& kept);

    // Makes the programme one for the variables that follow these starts. It then only finds dual
    // values: it has no bound, and rules out no family. Every row must be a cluster or a span cut.
    void assume(Starts starts);

    // Returns false if no network costs `threshold` or less, or if the starts have no ending.
    bool solve(double threshold, const Monitor& monitor);
    // Drops rows that hold with room to spare, dear columns and dead families.
    void tidy();

    Support support() const;
    int rows() const { return static_cast<int>(rows_.size()); }
    const Row& row(int i) const { return *rows_[i]; }
    double dual(int i) const;
    // Every row must be a cluster or a span cut.
    SpanDuals span_duals(const Monitor& monitor) const;

    const Simplex& simplex() const { return simplex_; }

    void shed_inverse() { simplex_.shed_inverse(); }
    std::size_t bytes() const;
    double take_work();

    // If set, whatever raises the bound or rules out families is noted here.
    Branch* branch = nullptr;

private:
    void add_column(int f);
    // A row's coefficients for the columns of the simplex method.
    std::vector<Simplex::Entry> entries(const Row& row) const;
    double rhs_of(const Row& row) const;
    bool narrow(const std::vector<double>& lagrangian, const std::vector<double>& cheapest,
                double bound, double threshold);
    double price_families(std::vector<double>& lagrangian, std::vector<double>& cheapest) const;
    Flags within_gap(const std::vector<double>& lagrangian, const std::vector<double>& cheapest,
                     double gap) const;
    DualSolution dual_solution(double bound) const;
    bool worth_noting(const Flags& kept) const;
    void shrink_table();

    std::shared_ptr<const Families> families_;
    Flags alive_, is_column_;
    // The simplex method has one row for each variable, and then these.
    std::vector<std::shared_ptr<const Row>> rows_;
    Simplex simplex_;
    Starts starts_;
    double bound_ = 0;
    mutable Meter work_;
};

}  // namespace exactpgm::network
