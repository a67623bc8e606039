// Maximum likelihood for a district given its parents, by residual iterative conditional fitting
// (Drton and Richardson 2004). Each step regresses one feature on its parents and on its spouses'
// rows of the other residuals' precision. It starts from least squares, and never loses.
#pragma once

#include <span>

#include "ancestral/mixed_graph.hpp"
#include "common/monitor.hpp"

namespace exactpgm::ancestral {

// Variable v has the features from `starts[v]` to `starts[v + 1]`, and none if it is tabled.
struct Features {
    // In which each variable's own block is the identity.
    std::vector<double> covariance;
    std::vector<int> starts;
    double rows;
    // For a district with its parents.
    int most_width;

    int width(int v) const { return starts[v + 1] - starts[v]; }
    double at(int x, int y) const { return covariance[std::size_t(x) * starts.back() + y]; }
};

class DistrictFit {
public:
    enum class End { kConverged, kAbandoned, kRuledOut, kSingular };
    // The log-likelihood that is gained over independence. If the fit was abandoned, it is a
    // generous guess at that.
    struct Fitted {
        double gain;
        End end;
    };

    explicit DistrictFit(const Features& features) : features_(features) {}

    // `nodes` rise. The fit is abandoned once it is unlikely to reach `wanted`.
    Fitted maximise(const MixedGraph& graph, std::span<const int> nodes, double wanted,
                    Meter& work);

    // Of the last fit: its features with the district's first, the covariances of the district's
    // residuals with them, and the inverse of the errors' covariance.
    const std::vector<int>& features() const { return chosen_; }
    const std::vector<double>& cross() const { return cross_; }
    const std::vector<double>& precision() const { return precision_; }

private:
    bool gather(const MixedGraph& graph, std::span<const int> nodes);
    bool update(std::size_t i, std::span<const int> spouses);
    double log_likelihood() const;

    const Features& features_;
    // The district has the first `size_` of the `width_` features.
    std::size_t size_ = 0, width_ = 0;
    std::vector<int> chosen_, places_;
    std::vector<std::vector<int>> parents_, spouses_;
    // Covariances: of the features, of the residuals with them, and of the residuals.
    std::vector<double> sample_, cross_, residuals_;
    // The inverse of the errors' fitted covariance, and the log determinant of that covariance.
    std::vector<double> precision_;
    double log_determinant_ = 0;
    std::vector<double> design_, solution_, row_;
};

}  // namespace exactpgm::ancestral
