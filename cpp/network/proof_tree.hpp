// What branch and cut notes down when it is asked for a certificate.
#pragma once

#include <array>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "network/row.hpp"

namespace exactpgm::network {

// Certificates count in these parts of a score.
inline constexpr double kUnitsInOne = 0x1p30;

// Half the sum of some rows, and of so many times each variable's "has one family", rounded up.
struct HalfSum {
    std::vector<std::shared_ptr<const Origin>> rows;
    std::vector<std::pair<int, int>> multiples;
};

// Why a row holds. A feature is the assumption of a split.
struct Origin {
    std::variant<Cluster, SpanCut, HalfSum, Feature> reason;
};

struct Pricing {
    double bound = -kInfinity;
    std::vector<std::pair<std::shared_ptr<const Origin>, double>> prices;
    // By variable, if there are blocks to share out.
    std::vector<double> duals;
};

// One subproblem. Only the thread that has the subproblem touches it.
struct Branch {
    // The pricings that ruled out families, and the one with the highest bound.
    std::vector<Pricing> removals;
    Pricing best;

    // The subject of the split: a feature, an arrow, or a family of the table that the search
    // began with.
    std::variant<std::monostate, Feature, Arrow, int> subject;
    // Without the subject, and with it.
    std::array<std::unique_ptr<Branch>, 2> sides;
    // The row that stands for the subject, on the side that has it.
    std::shared_ptr<const Origin> assumed;
};

}  // namespace exactpgm::network
