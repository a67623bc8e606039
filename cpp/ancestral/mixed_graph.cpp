// See mixed_graph.hpp.
#include "ancestral/mixed_graph.hpp"

#include <algorithm>

namespace exactpgm::ancestral {
namespace {

std::uint64_t hash_of(std::uint64_t node, std::uint64_t other, State state) {
    return scrambled((node << 34 | other << 4 | state) * kGoldenRatio);
}

void toggle_member(std::vector<int>& set, int member) {
    const auto place = std::ranges::lower_bound(set, member);
    if (place != set.end() && *place == member) {
        set.erase(place);
    } else {
        set.insert(place, member);
    }
}

}  // namespace

MixedGraph::MixedGraph(int size, const std::vector<Edge>& edges)
    : nodes_(size), states_(nodes_.size() * size, kAbsent) {
    for (int v = 0; v < size; ++v) nodes_[v].key = hash_of(v, v, kAbsent);
    for (const auto [a, b, own] : edges) set(a, b, own);
}

void MixedGraph::set(int a, int b, State own) {
    toggle(a, b, state(a, b));
    toggle(a, b, own);
    states_[a * nodes_.size() + b] = own;
    states_[b * nodes_.size() + a] = mirrored(own);
}

void MixedGraph::toggle(int a, int b, State own) {
    if (own == kAbsent) return;
    if (own == kBackward) return toggle(b, a, kForward);
    Node &first = nodes_[a], &second = nodes_[b];
    toggle_member(own == kForward ? first.children : first.spouses, b);
    toggle_member(own == kForward ? second.parents : second.spouses, a);
    second.key ^= hash_of(b, a, own);
    if (own == kBidirected) first.key ^= hash_of(a, b, own);
}

std::vector<Edge> MixedGraph::edges() const {
    std::vector<Edge> all;
    for (int v = 0; v < size(); ++v) {
        for_each_adjacent(v, [&](int u) {
            if (u < v) all.push_back({u, v, state(u, v)});
        });
    }
    return all;
}

void MixedGraph::district(int v, std::vector<int>& members) const {
    members.assign(1, v);
    for (std::size_t next = 0; next < members.size(); ++next) {
        for (const int u : spouses(members[next])) {
            if (std::ranges::find(members, u) == members.end()) members.push_back(u);
        }
    }
}

bool Ancestry::compute(const MixedGraph& graph) {
    words_ = words_for(graph.size());
    rows_.assign(words_ * graph.size(), 0);
    waiting_.resize(graph.size());
    order_.clear();
    for (int v = 0; v < graph.size(); ++v) {
        waiting_[v] = static_cast<int>(graph.parents(v).size());
        if (!waiting_[v]) order_.push_back(v);
    }
    for (std::size_t next = 0; next < order_.size(); ++next) {
        const int v = order_[next];
        rows_[v * words_ + (v >> 6)] = bit(v);
        inherit(v, graph.parents(v));
        for (const int child : graph.children(v)) {
            if (!--waiting_[child]) order_.push_back(child);
        }
    }
    return std::ssize(order_) == graph.size();
}

void Ancestry::add_spouses(const MixedGraph& graph) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (const int v : order_) {
            has_grown |= inherit(v, graph.parents(v));
            has_grown |= inherit(v, graph.spouses(v));
        }
    }
}

bool Ancestry::leads_indirectly(const MixedGraph& graph, int a, int b) const {
    return std::ranges::any_of(graph.children(a), [&](int c) { return c != b && leads(c, b); });
}

bool Ancestry::inherit(int v, const std::vector<int>& sources) {
    Word gained = 0;
    for (const int u : sources) {
        for (std::size_t w = 0; w < words_; ++w) {
            gained |= rows_[u * words_ + w] & ~rows_[v * words_ + w];
            rows_[v * words_ + w] |= rows_[u * words_ + w];
        }
    }
    return gained;
}

}  // namespace exactpgm::ancestral
