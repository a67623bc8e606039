#include "network/findings.hpp"

#include <iterator>

namespace exactpgm::network {
namespace {

double dearest_choice(const Families& families) {
    double total = 0;
    for (int v = 0; v < families.variables; ++v) {
        if (!families.of(v).empty()) total += families.cost[families.starts[v + 1] - 1];
    }
    return total;
}

}  // namespace

std::vector<Feature> features_of(const Families& families, const Network& network) {
    std::vector<Feature> features;
    for (const int f : network) {
        for_each_feature(families.child[f], families.parent_list(f),
                         [&](const Feature& feature) { features.push_back(feature); });
    }
    std::ranges::sort(features);
    return features;
}

Findings::Findings(const Families& families, const Rules& rules, const Goal& goal,
                   Listener listener)
    : families_(families),
      rules_(rules),
      goal_(goal),
      listener_(std::move(listener)),
      threshold_(std::min(goal.ceiling, 1.001 * dearest_choice(families) + 1)) {}

void Findings::offer(const Families& table, Network network) {
    const double cost = table.cost_of(network);
    if (cost > threshold() || !table.takes_whole_blocks(network)) return;
    for (int& f : network) f = table.origin[f];
    if (!rules_.broken_by(families_, network)) keep(cost, std::move(network));
}

void Findings::keep(double cost, Network network) {
    ClassKey key;
    if (goal_.several()) {
        key = features_of(families_, network);
        for (const int f : network) {
            if (families_.in_block(f)) key.push_back({f});
            families_.for_each_parent(f, [&](int parent) {
                const int child = families_.child[f];
                if (rules_.is_cut(parent, child)) key.push_back({parent, child});
            });
        }
    }
    const std::scoped_lock lock(mutex_);
    if (const auto known = by_class_.find(key); known != by_class_.end()) {
        if (known->second.first <= cost) return;
        ranked_.erase(known->second);
    }
    if (ranked_.empty() || cost < ranked_.begin()->first.first) listener_(&network, bound_);
    ranked_[by_class_[key] = {cost, std::move(network)}] = key;

    const auto last_cost = [&] { return ranked_.rbegin()->first.first; };
    double limit = threshold();
    if (std::ssize(ranked_) >= goal_.top) {
        limit = std::min(limit, std::next(ranked_.begin(), goal_.top - 1)->first.first + goal_.tie);
    }
    while (std::ssize(ranked_) > goal_.most ||
           (std::ssize(ranked_) > goal_.top && last_cost() > limit)) {
        by_class_.erase(ranked_.rbegin()->second);
        ranked_.erase(std::prev(ranked_.end()));
    }
    if (std::ssize(ranked_) == goal_.most) limit = std::min(limit, last_cost() - goal_.resolution);
    threshold_ = limit;
}

void Findings::raise_bound(double bound) {
    const std::scoped_lock lock(mutex_);
    // What was pruned costs more than the threshold, and what was found may cost less.
    bound = std::min(bound, ranked_.empty() ? threshold() : ranked_.begin()->first.first);
    if (bound > bound_) listener_(nullptr, bound_ = bound);
}

std::vector<Network> Findings::networks() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Network> result;
    for (const auto& entry : ranked_) result.push_back(entry.first.second);
    return result;
}

double Findings::bound() const {
    const std::scoped_lock lock(mutex_);
    return bound_;
}

}  // namespace exactpgm::network
