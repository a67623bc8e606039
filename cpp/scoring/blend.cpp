#include "scoring/blend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace exactpgm::scoring {
namespace {

// R magnifies the noise in E, the more so as s nears its limit and the child has more features.
// On simulated tables, searches were shortest at about this times the cube of that limit, over the
// root of the features.
constexpr double kOfTheLimit = 0.75;
constexpr int kHalvings = 5;

bool has_the_same_features(const Covariances& whole, const DeterminantCut& cut) {
    for (int v = 0; v + 1 < std::ssize(cut.starts); ++v) {
        if (std::ranges::count(whole.owners, v) != cut.starts[v + 1] - cut.starts[v]) return false;
    }
    return true;
}

ShrinkingMatrix rest_of(ShrinkingMatrix whole, const DeterminantCut& cut, double share) {
    const std::size_t width = cut.starts.back();
    for (std::size_t a = 0; a < whole.size(); ++a) {
        for (std::size_t b = 0; b < whole.size(); ++b) {
            const double taken = std::max(a, b) < width ? share * cut.matrix[a * width + b] : 0;
            whole[a][b] = (whole[a][b] - taken) / (1 - share);
        }
    }
    return whole;
}

}  // namespace

Blend Blend::of(const Regression& regression, const DeterminantCut& cut, int child) {
    const Covariances& whole = *regression.covariances;
    if (regression.growth || !has_the_same_features(whole, cut)) return {};
    double limit = 0;
    for (int halvings = 1; halvings <= kHalvings; ++halvings) {
        const double next = limit + std::ldexp(1, -halvings);
        if (rest_of(whole.covariance, cut, next).invert()) limit = next;
    }
    std::vector<int> responses(cut.starts[child + 1] - cut.starts[child]);
    std::iota(responses.begin(), responses.end(), cut.starts[child]);
    const double share =
        std::min(kOfTheLimit * limit * limit * limit / std::sqrt(double(responses.size())),
                 cut.dual / regression.slope);
    const double size = double(whole.owners.size()), work = 3 * size * size * size;
    Covariances rest = Covariances::of(rest_of(whole.covariance, cut, share), whole.owners);
    if (!share || rest.own_variances.empty()) return {.work = work};

    const auto alone = [&](const Covariances& of) {
        ShrinkingMatrix own;
        own.select(of.covariance, responses);
        std::vector<double> factor;
        return regression.slope * own.factorise_corner(own.size(), factor);
    };
    const double offset = alone(whole) - (1 - share) * alone(rest);
    return {share, std::move(rest), offset, work};
}

}  // namespace exactpgm::scoring
