// A search over subsets whose bound comes from the prices of the relaxation.
//
// In a dense network the first few variables have so little choice of parents that nearly every
// start wastes the gap. Where many states are left, they get prices of their own.
#pragma once

#include <cstddef>
#include <memory>

#include "network/findings.hpp"
#include "network/priced_moves.hpp"
#include "network/relaxation.hpp"

namespace exactpgm::network {

class PricedSearch {
public:
    static constexpr int kMostVariables = 128;
    static constexpr std::size_t kBytesAFamily = 200;

    // The relaxation is that of the whole problem. There must be no blocks. Rules are ignored.
    PricedSearch(Relaxation root, Findings& findings, Resources& resources);

    // That of the root's prices alone.
    double bound() const { return bound_; }
    // Searches with at most `width` states of each size, and with fewer once it has had its `work`.
    // No better network costs less than the result, so one above the threshold is a proof.
    double run(std::size_t width, double work);

private:
    class Run;

    Findings& findings_;
    Resources& resources_;
    Relaxation root_;
    double bound_, set_up_work_;
    // There are none if the bound is above the threshold.
    std::shared_ptr<PricedMoves> moves_;
};

}  // namespace exactpgm::network
