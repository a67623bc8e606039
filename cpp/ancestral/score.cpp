// See score.hpp.
#include "ancestral/score.hpp"

#include "scoring/steps.hpp"

namespace exactpgm::ancestral {
namespace {

constexpr double kBytesAnEntry = 64;

}  // namespace

Scorer::Scorer(const Score& score, double memory, const Monitor& monitor)
    : score_(score),
      monitor_(monitor),
      most_entries_(static_cast<std::size_t>(memory / kBytesAnEntry)),
      steps_(score.terms->steps()),
      fit_(score.features) {
    if (!steps_) steps_ = std::make_unique<scoring::CursorSteps>(*score.terms);
}

double Scorer::district(const MixedGraph& graph, int v, double wanted) {
    graph.district(v, members_);
    return remembered(graph, wanted);
}

double Scorer::around(const MixedGraph& graph, int a, int b, double wanted) {
    graph.district(a, members_);
    if (std::ranges::find(members_, b) != members_.end()) return remembered(graph, wanted);
    const double first = remembered(graph, -kInfinity);
    return first == -kInfinity ? first : first + district(graph, b, wanted - first);
}

double Scorer::total(const MixedGraph& graph) {
    double sum = 0;
    for (int v = 0; v < graph.size(); ++v) {
        graph.district(v, members_);
        if (std::ranges::min(members_) == v) sum += remembered(graph, -kInfinity);
    }
    return sum;
}

double Scorer::remembered(const MixedGraph& graph, double wanted) {
    if (!most_entries_) return fitted(graph, wanted).score;
    std::uint64_t key = 0;
    for (const int v : members_) key ^= graph.key(v);
    work += 60 + 20.0 * members_.size();
    if (entries_.size() >= most_entries_) entries_.clear();
    Entry& entry = entries_.try_emplace(key, Entry{kInfinity, true}).first->second;
    if (entry.is_guess && entry.score >= wanted) entry = fitted(graph, wanted);
    return entry.score;
}

Scorer::Entry Scorer::fitted(const MixedGraph& graph, double wanted) {
    if (members_.size() == 1) {
        const int child = members_[0];
        const auto& parents = graph.parents(child);
        work += 300 + score_.terms->work_of_a_step(parents.size()) / 4 +
                score_.terms->work_of_curves(child, parents.size()) / 4;
        no_merits_.assign(graph.size(), 0);
        return {score_.offsets[child] + steps_->additions(child, parents, no_merits_, monitor_),
                false};
    }
    std::ranges::sort(members_);
    double cost = 0;
    for (const int v : members_) {
        for (const int u : graph.parents(v)) cost += score_.cost(u, v);
        for (const int u : graph.spouses(v)) cost += (score_.cost(u, v) + score_.hidden_cost) / 2;
    }
    const auto [gain, end] = fit_.maximise(graph, members_, wanted + cost, work);
    met_singular |= end == DistrictFit::End::kSingular;
    return {gain - cost, end == DistrictFit::End::kAbandoned};
}

}  // namespace exactpgm::ancestral
