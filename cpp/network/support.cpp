#include "network/support.hpp"

#include <algorithm>

#include "network/acyclicity.hpp"
#include "network/findings.hpp"

namespace exactpgm::network {

bool serves(const Share& share, const SpanCut& cut) {
    if (cut.labels[share.child] == 0) return false;
    int span = 0;
    for (const int parent : share.parents) span = cut.join(span, parent);
    return !cut.holds(span, share.child);
}

double shortfall(const SpanCut& cut, const Support& support) {
    double missing = cut.rank;
    for (const Share& share : support) missing -= serves(share, cut) * share.value;
    return missing;
}

std::vector<int> rounded_order(const Families& families, const Support& support) {
    std::vector<double> ready(families.variables);
    std::vector<std::vector<int>> waiting_for(families.variables);
    std::vector<std::size_t> missing;
    for (const Share& share : support) {
        for (const int parent : share.parents) waiting_for[parent].push_back(missing.size());
        missing.push_back(share.parents.size());
        if (share.parents.empty()) ready[share.child] += share.value;
    }
    std::vector<int> order;
    while (std::ssize(order) < families.variables) {
        const int v = static_cast<int>(std::ranges::max_element(ready) - ready.begin());
        order.push_back(v);
        ready[v] = -kInfinity;
        for (const int s : waiting_for[v]) {
            if (--missing[s] == 0) ready[support[s].child] += support[s].value;
        }
    }
    return order;
}

Network whole_network(const Families& families, const Support& support) {
    Network network;
    for (const Share& share : support) {
        if (share.child != std::ssize(network)) return {};
        network.push_back(share.family);
    }
    const bool whole = std::ssize(network) == families.variables;
    return whole && order_of(families, network).size() == network.size() ? network : Network{};
}

Network largest_shares(const Families& families, const Support& support) {
    Network choice(families.variables, -1);
    std::vector<double> largest(families.variables);
    for (const Share& share : support) {
        if (share.value <= largest[share.child]) continue;
        largest[share.child] = share.value;
        choice[share.child] = share.family;
    }
    return std::ranges::count(choice, -1) ? Network{} : choice;
}

std::vector<int> divided_variables(const Support& support) {
    std::vector<int> divided;
    for (const Share& share : support) {
        if (share.value < 1 - kWhole && (divided.empty() || divided.back() != share.child)) {
            divided.push_back(share.child);
        }
    }
    return divided;
}

std::map<Feature, double> fractional_features(const Support& support) {
    std::map<Feature, double> shares;
    for (const Share& share : support) {
        if (share.value > 1 - kWhole) continue;
        for_each_feature(share.child, share.parents,
                         [&](const Feature& feature) { shares[feature] += share.value; });
    }
    std::erase_if(shares, [](const auto& s) { return s.second < kWhole || s.second > 1 - kWhole; });
    return shares;
}

}  // namespace exactpgm::network
