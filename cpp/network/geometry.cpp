#include "network/geometry.hpp"

#include <map>

#include "network/families.hpp"

namespace exactpgm::network {

Geometry::Geometry(int dimension, int prime) : dimension_(dimension), prime_(prime) {
    // A vector is a number whose digits, in base `prime`, are its coordinates.
    int vectors = 1;
    for (int d = 0; d < dimension; ++d) vectors *= prime;
    const auto plus = [&](int a, int b) {
        int sum = 0;
        for (int unit = 1; unit < vectors; unit *= prime)
            sum += (a / unit + b / unit) % prime * unit;
        return sum;
    };
    std::vector<int> point_of(vectors, -1);
    for (int vector = 0; vector < vectors; ++vector) {
        if (point_of[vector] >= 0) continue;
        for (int m = vector; point_of[m] < 0; m = plus(m, vector)) point_of[m] = points_;
        vector_of_.push_back(vector);
        ++points_;
    }
    std::vector<std::array<Word, kMostPoints>> lines(points_);
    for (int a = 0; a < points_; ++a) {
        for (int b = 0; b < points_; ++b) {
            lines[a][b] = bit(b);
            for (int m = 0, at = vector_of_[a]; m < prime; ++m, at = plus(at, vector_of_[b])) {
                lines[a][b] |= bit(point_of[at]);
            }
        }
    }

    std::vector<Word> subspaces{bit(0)};
    std::map<Word, int> numbers{{bit(0), 0}};
    ranks_ = {0};
    for (std::size_t s = 0; s < subspaces.size(); ++s) {
        joins_.emplace_back();
        indicators_.emplace_back();
        for (int point = 0; point < points_; ++point) {
            Word joined = 0;
            for (const int member : Members(subspaces[s])) joined |= lines[member][point];
            const auto [entry, is_new] = numbers.emplace(joined, subspaces.size());
            if (is_new) {
                subspaces.push_back(joined);
                ranks_.push_back(ranks_[s] + 1);
            }
            joins_[s][point] = static_cast<std::uint16_t>(entry->second);
            indicators_[s][point] = subspaces[s] & bit(point) ? -1 : 0;
        }
    }
}

std::vector<int> Geometry::coordinates(int point) const {
    std::vector<int> digits;
    for (int rest = vector_of_[point]; std::ssize(digits) < dimension_; rest /= prime_)
        digits.push_back(rest % prime_);
    return digits;
}

}  // namespace exactpgm::network
