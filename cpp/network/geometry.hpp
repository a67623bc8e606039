// The points and subspaces of a small vector space over a prime field, as look-up tables.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "common/span_cut.hpp"

namespace exactpgm::network {

// Points are vectors up to a factor. Point 0 is the zero vector, and subspace 0 holds it alone.
class Geometry {
public:
    static constexpr int kMostPoints = SpanCut::kMostLabels;
    // All bits are set for the points that are in a set, and none for the others.
    using Indicator = std::array<std::int32_t, kMostPoints>;

    Geometry(int dimension, int prime);

    int dimension() const { return dimension_; }
    int prime() const { return prime_; }
    std::vector<int> coordinates(int point) const;
    int points() const { return points_; }
    // The least subspace that holds both.
    int join(int subspace, int point) const { return joins_[subspace][point]; }
    bool holds(int subspace, int point) const { return join(subspace, point) == subspace; }
    const SpanCut::Joins& joins() const { return joins_; }
    int rank(int subspace) const { return ranks_[subspace]; }
    const Indicator& indicator(int subspace) const { return indicators_[subspace]; }

private:
    int dimension_, prime_, points_ = 0;
    std::vector<int> vector_of_;
    SpanCut::Joins joins_;
    std::vector<int> ranks_;
    std::vector<Indicator> indicators_;
};

}  // namespace exactpgm::network
