// A lower bound on what the variables outside a set cost, from one set of dual values.
//
// A variable is credited with the dual value of each span cut in which it adds to the span of those
// before it. Every order has the same total credit. So a network costs the Lagrangian bound plus
// each variable's reduced cost: its cost less its credit, above the least that this can be.
#pragma once

#include <cstdint>
#include <vector>

#include "network/relaxation.hpp"
#include "network/wide_set.hpp"

namespace exactpgm::network {

class LagrangianBound {
public:
    struct Prefix {
        std::vector<std::uint16_t> spans;
        // Each variable's credit if it comes next.
        std::vector<double> credits;
        // What the others cost if their reduced costs are all zero.
        double rest;
    };

    // For networks that cost up to about `threshold`. The bound of the dual values must be finite.
    LagrangianBound(const SpanDuals& duals, double threshold, int lanes);

    // It lasts until the lane's next call.
    const Prefix& prefix_of(Wide placed, int lane, double& work);
    // The least cost less credit of a variable.
    double cheapest(int v) const { return cheapest_[v]; }
    // Bounds are lowered by this, which is far more than their round-off.
    double slack() const { return slack_; }

private:
    struct Cut {
        SpanCut cut;
        // By span, the variables that it does not hold.
        std::vector<Wide> outside;
    };

    void place(int v, Prefix& prefix) const;

    std::vector<double> cheapest_;
    double slack_;
    std::vector<Cut> cuts_;
    std::vector<std::vector<int>> cuts_of_;
    std::vector<Stages<Prefix>> prefixes_;
};

}  // namespace exactpgm::network
