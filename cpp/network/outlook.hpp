// Foresees whether a proof will end within a limit on work. A search closes about as much of its
// gap in each doubling of its work as in the one before.
#pragma once

#include <algorithm>
#include <cmath>

#include "common/monitor.hpp"
#include "network/findings.hpp"

namespace exactpgm::network {

class Outlook {
public:
    Outlook(const Findings& findings, const Monitor& monitor)
        : findings_(findings),
          monitor_(monitor),
          began_(monitor.work()),
          allowed_(monitor.work_left()) {}

    // Stops the work if it is hopeless.
    void look() {
        const double share = (monitor_.work() - began_) / allowed_;
        if (share < std::max(kFirstLook, 2 * last_share_)) return;
        const double gap = findings_.threshold() - findings_.bound();
        const double doublings = std::log2(share / last_share_), closed = last_gap_ - gap;
        const bool slow =
            last_share_ > 0 && kOptimism * closed / doublings * -std::log2(share) < gap;
        last_share_ = share;
        last_gap_ = gap;
        if (slow && gap > kSmallGap && share < kLastLook) monitor_.give_up();
    }

private:
    // As shares of the work that was allowed.
    static constexpr double kFirstLook = 1.0 / 32, kLastLook = 0.4;
    static constexpr double kOptimism = 3;
    // A small gap may stand still while ties are sorted out, and then close at once.
    static constexpr double kSmallGap = 1;

    const Findings& findings_;
    const Monitor& monitor_;
    double began_, allowed_, last_share_ = 0, last_gap_ = 0;
};

}  // namespace exactpgm::network
