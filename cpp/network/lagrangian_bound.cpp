#include "network/lagrangian_bound.hpp"

#include <numeric>

namespace exactpgm::network {
namespace {

constexpr double kWorkACut = 9;

}  // namespace

LagrangianBound::LagrangianBound(const SpanDuals& duals, double threshold, int lanes)
    : cheapest_(duals.cheapest), cuts_of_(cheapest_.size()) {
    const int variables = static_cast<int>(cheapest_.size());
    Prefix first{std::vector<std::uint16_t>(duals.cuts.size()), std::vector<double>(variables), 0};
    for (const SpanCut& cut : duals.cuts) {
        std::vector<Wide> outside(cut.joins->size());
        for (int v = 0; v < variables; ++v) {
            if (!cut.labels[v]) continue;
            first.credits[v] += cut.dual;
            cuts_of_[v].push_back(static_cast<int>(cuts_.size()));
            for (int span = 0; span < std::ssize(outside); ++span)
                outside[span] |= cut.holds(span, v) ? 0 : only(v);
        }
        cuts_.push_back({cut, std::move(outside)});
    }
    slack_ = 1e-12 * std::reduce(first.credits.begin(), first.credits.end(), threshold) + 1e-9;
    first.rest = duals.bound - slack_;
    prefixes_.assign(lanes, {variables, std::move(first)});
}

const LagrangianBound::Prefix& LagrangianBound::prefix_of(Wide placed, int lane, double& work) {
    return prefixes_[lane].of(placed, [&](Prefix& prefix, int v, Wide) {
        place(v, prefix);
        work += kWorkACut * cuts_of_[v].size();
    });
}

void LagrangianBound::place(int v, Prefix& prefix) const {
    prefix.rest -= prefix.credits[v] + cheapest_[v];
    for (const int k : cuts_of_[v]) {
        const auto& [cut, outside] = cuts_[k];
        const int before = prefix.spans[k];
        if (!(outside[before] & only(v))) continue;
        const int after = prefix.spans[k] = cut.join(before, v);
        // Clang 14 cannot capture a structured binding.
        const double dual = cut.dual;
        for_each_in(outside[before] & ~outside[after], [&](int u) { prefix.credits[u] -= dual; });
    }
}

}  // namespace exactpgm::network
