// What the variables outside a set cost at least, under one set of prices.
//
// A variable earns the prices of the span cuts in which it adds to the span of those before it. So
// every order earns the same, and a network costs the bound of the prices plus what each variable
// wastes: its cost less its earnings, above the least that this can be.
#pragma once

#include <cstdint>
#include <vector>

#include "network/relaxation.hpp"
#include "network/wide_set.hpp"

namespace exactpgm::network {

class Ledger {
public:
    struct Account {
        std::vector<std::uint16_t> spans;
        // What each variable earns if it comes next.
        std::vector<double> earnings;
        // What the others cost if none wastes anything.
        double rest;
    };

    // For networks that cost up to about `threshold`. The bound of the prices must be finite.
    Ledger(const SpanPrices& prices, double threshold, int threads);

    // It lasts until the thread's next call.
    const Account& account_of(Wide placed, int thread, double& work);
    // The least cost less earnings of a variable.
    double cheapest(int v) const { return cheapest_[v]; }
    // Bounds are lowered by this, which is far more than their round-off.
    double slack() const { return slack_; }

private:
    struct Cut {
        SpanCut cut;
        // By span, the variables that it does not hold.
        std::vector<Wide> outside;
    };

    void place(int v, Account& account) const;

    std::vector<double> cheapest_;
    double slack_;
    std::vector<Cut> cuts_;
    std::vector<std::vector<int>> cuts_of_;
    std::vector<Stages<Account>> accounts_;
};

}  // namespace exactpgm::network
