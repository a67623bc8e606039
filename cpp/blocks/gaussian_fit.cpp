// Fits a Gaussian shape through its dual: complete the correlations on the edges so that the
// determinant is largest (Dempster 1972).
//
// Every completion bounds the likelihood from above, so a hopeless shape is left after a step or
// two. The objective is self-concordant, so Newton's decrement bounds it from below.
#include <algorithm>
#include <cmath>

#include "blocks/model.hpp"
#include "common/log_determinant.hpp"

namespace exactpgm::blocks {
namespace {

class GaussianModel : public Model {
public:
    GaussianModel(std::span<const double> matrix, const std::vector<int>& features, int cases,
                  double parameter_penalty, double own_parameters)
        : Model(std::vector<int>(features.size()), features, parameter_penalty, own_parameters),
          correlations(matrix.begin(), matrix.end()),
          rows(cases) {
        for (const int width : widths) starts.push_back(starts.back() + width);
    }

    std::unique_ptr<Fitter> fitter() const override;

    const std::vector<double> correlations;
    const double rows;
    // Each variable's first feature.
    std::vector<std::size_t> starts{0};
};

class GaussianFitter : public Fitter {
public:
    explicit GaussianFitter(const GaussianModel& model) : model_(model) {}

    void select(std::span<const int> variables) override {
        features_.clear();
        owners_.clear();
        for (std::size_t place = 0; place < variables.size(); ++place) {
            for (int x = 0; x < model_.widths[variables[place]]; ++x) {
                features_.push_back(model_.starts[variables[place]] + x);
                owners_.push_back(place);
            }
        }
        size_ = static_cast<int>(features_.size());
        sample_.clear();
        for (const std::size_t x : features_) {
            for (const std::size_t y : features_)
                sample_.push_back(model_.correlations[x * model_.starts.back() + y]);
        }
    }

    Interval fit(const Shape& shape, double needed) override {
        step_.free.clear();
        for (int i = 0; i < size_; ++i) {
            const Mask apart = (bit(owners_[i]) - 1) & ~shape.near[owners_[i]];
            for (int j = 0; j < i; ++j) {
                if (apart & bit(owners_[j])) step_.free.emplace_back(i, j);
            }
        }
        completion_ = sample_;
        Interval known{-kInfinity, kInfinity};
        for (int step = 0; step < kMostSteps; ++step) {
            factor_ = completion_;
            if (!factorise(factor_, size_, kLeastPivot)) break;
            double root = 1;
            for (int i = 0; i < size_; ++i) root *= factor_[i * size_ + i];
            const double inflation = inflation_of(factor_, size_, scratch_);
            const bool trusted = inflation <= kMostTrustedInflation;
            known.upper = model_.rows * ((trusted ? 0 : kRoundOff * inflation) - std::log(root));
            const double count = step_.free.size();
            work += size_ * size_ * (size_ + 10.0) + count * count * (count / 4 + 8);
            if (known.upper < needed || !step_.find(factor_, size_, {}, kRoundOff, kLeastPivot))
                break;
            const double shortfall = model_.rows / 2 * step_.decrement * step_.decrement;
            if (shortfall < kPrecision) return {trusted ? known.upper : known.lower, known.upper};
            if (trusted && step_.decrement < 0.68) known.lower = known.upper - shortfall;
            step_.take(step_.decrement < 0.25 ? 1 : 1 / (1 + step_.decrement), completion_, size_);
        }
        return known;
    }

private:
    static constexpr int kMostSteps = 200;
    static constexpr double kPrecision = 1e-9, kLeastPivot = 1e-12;
    // A completion that is not trusted gives only a bound, raised by this for its round-off.
    static constexpr double kRoundOff = 1e-14;

    const GaussianModel& model_;
    int size_ = 0;
    LogDeterminantStep step_;
    // For each feature of the chosen variables: its place in the matrix, and its variable's in the
    // shape.
    std::vector<std::size_t> features_, owners_;
    std::vector<double> sample_, completion_, factor_, scratch_;
};

std::unique_ptr<Fitter> GaussianModel::fitter() const {
    return std::make_unique<GaussianFitter>(*this);
}

}  // namespace

std::unique_ptr<Model> gaussian_model(std::span<const double> correlations, std::vector<int> widths,
                                      int rows, double penalty, double own) {
    return std::make_unique<GaussianModel>(correlations, widths, rows, penalty, own);
}

}  // namespace exactpgm::blocks
