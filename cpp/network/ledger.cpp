#include "network/ledger.hpp"

#include <numeric>

namespace exactpgm::network {
namespace {

constexpr double kWorkACut = 9;

}  // namespace

Ledger::Ledger(const SpanPrices& prices, double threshold, int threads)
    : cheapest_(prices.cheapest), cuts_of_(cheapest_.size()) {
    const int variables = static_cast<int>(cheapest_.size());
    Account first{std::vector<std::uint16_t>(prices.cuts.size()), std::vector<double>(variables),
                  0};
    for (const SpanCut& cut : prices.cuts) {
        std::vector<Wide> outside(cut.joins->size());
        for (int v = 0; v < variables; ++v) {
            if (!cut.labels[v]) continue;
            first.earnings[v] += cut.price;
            cuts_of_[v].push_back(static_cast<int>(cuts_.size()));
            for (int span = 0; span < std::ssize(outside); ++span)
                outside[span] |= cut.holds(span, v) ? 0 : only(v);
        }
        cuts_.push_back({cut, std::move(outside)});
    }
    slack_ = 1e-12 * std::reduce(first.earnings.begin(), first.earnings.end(), threshold) + 1e-9;
    first.rest = prices.bound - slack_;
    accounts_.assign(threads, {variables, std::move(first)});
}

const Ledger::Account& Ledger::account_of(Wide placed, int thread, double& work) {
    return accounts_[thread].of(placed, [&](Account& account, int v, Wide) {
        place(v, account);
        work += kWorkACut * cuts_of_[v].size();
    });
}

void Ledger::place(int v, Account& account) const {
    account.rest -= account.earnings[v] + cheapest_[v];
    for (const int k : cuts_of_[v]) {
        const auto& [cut, outside] = cuts_[k];
        const int before = account.spans[k];
        if (!(outside[before] & only(v))) continue;
        const int after = account.spans[k] = cut.join(before, v);
        // Clang 14 cannot capture a structured binding.
        const double price = cut.price;
        for_each_in(outside[before] & ~outside[after],
                    [&](int u) { account.earnings[u] -= price; });
    }
}

}  // namespace exactpgm::network
