// A solution of the relaxation, and what can be read from it.
#pragma once

#include <map>
#include <vector>

#include "network/families.hpp"
#include "network/row.hpp"

namespace exactpgm::network {

// A share this close to 0 or to 1 is not worth a split.
inline constexpr double kWhole = 1e-4;

// A family with a positive share in the solution.
struct Share {
    int family;
    int child;
    std::vector<int> parents;
    double value;
};
// In the order of the families.
using Support = std::vector<Share>;

bool serves(const Share& share, const SpanCut& cut);
// By how much the shares that serve the cut fall short of its rank.
double shortfall(const SpanCut& cut, const Support& support);

// The solution as a network, if it takes whole families and has no cycle. Otherwise empty.
Network whole_network(const Families& families, const Support& support);

// Each variable's family with the largest share. Empty, if some variable has none.
Network largest_shares(const Families& families, const Support& support);

// The order in which each variable in turn has the largest share of families among those before.
std::vector<int> rounded_order(const Families& families, const Support& support);

// The variables whose share is divided among several families.
std::vector<int> divided_variables(const Support& support);

// The features that the solution has in part, with their shares.
std::map<Feature, double> fractional_features(const Support& support);

}  // namespace exactpgm::network
