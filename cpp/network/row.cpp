#include "network/row.hpp"

#include <array>
#include <set>
#include <utility>

#include "network/crew.hpp"
#include "network/kernels.hpp"
#include "network/proof_tree.hpp"

namespace exactpgm::network {

SpanCut as_cut(const Cluster& cluster, int variables) {
    static const std::array<SpanCut::Joins, kMostRank> counters{
        SpanCut::Joins{{0, 1}, {1, 1}}, SpanCut::Joins{{0, 1}, {1, 2}, {2, 2}}};
    SpanCut cut{&counters.at(cluster.rank - 1), std::vector<int>(variables), cluster.rank};
    for (const int v : cluster.members) cut.labels[v] = 1;
    return cut;
}

Row::Row(const Families& families, std::vector<int> row_members, int row_rhs)
    : members(std::move(row_members)), offsets(families.variables, -1), rhs(row_rhs) {
    int length = 0;
    for (const int v : members) {
        offsets[v] = length;
        length += families.starts[v + 1] - families.starts[v];
    }
    coefficients.resize(length);
}

Row Row::of(const Families& families, const Cluster& cluster) {
    Row row(families, cluster.members, cluster.rank);
    row.origin = std::make_shared<Origin>(Origin{cluster});
    const VariableSet set(families.variables, cluster.members);
    Crew::each(std::ssize(row.members), row.coefficients.size(), [&](int i) {
        flag_few_parents(families, row.members[i], set, cluster.rank, row.segment(row.members[i]));
    });
    return row;
}

Row Row::of(const Families& families, const SpanCut& cut) {
    std::vector<int> members;
    for (int v = 0; v < families.variables; ++v) {
        if (cut.labels[v]) members.push_back(v);
    }
    Row row(families, members, cut.rank);
    row.origin = std::make_shared<Origin>(Origin{cut});
    Crew::each(std::ssize(members), 3.0 * row.coefficients.size(), [&](int i) {
        std::uint8_t* served = row.segment(members[i]);
        for (const int f : families.of(members[i])) {
            int span = 0;
            families.for_each_parent(f, [&](int parent) { span = cut.join(span, parent); });
            *served++ = !cut.holds(span, members[i]);
        }
    });
    return row;
}

Row Row::of(const Families& families, const Feature& feature) {
    Row row = of(families, Cluster{feature, static_cast<int>(feature.size()) - 1});
    for (auto& coefficient : row.coefficients) coefficient ^= 1;
    row.rhs = 1;
    row.origin = std::make_shared<Origin>(Origin{feature});
    row.permanent = true;
    return row;
}

Row Row::of(const Families& families, const Clause& clause) {
    std::set<int> children;
    for (const Arrow& arrow : clause.gain) children.insert(arrow.child);
    for (const Arrow& arrow : clause.lose) children.insert(arrow.child);
    Row row(families, {children.begin(), children.end()}, 1);
    for (const int v : children) {
        VariableSet others(families.variables);
        for (Word& word : others.words) word = ~Word{0};
        for (const Arrow& arrow : clause.gain) {
            if (arrow.child == v) others.erase(arrow.parent);
        }
        std::uint8_t* satisfied = row.segment(v);
        for (const int f : families.of(v)) *satisfied++ = !families.within(f, others);
    }
    for (const auto [parent, child] : clause.lose) {
        std::uint8_t* satisfied = row.segment(child);
        for (const int f : families.of(child)) *satisfied++ |= !families.has_parent(f, parent);
    }
    return row;
}

std::optional<SpanCut> Row::as_span_cut() const {
    if (!origin) return std::nullopt;
    if (const auto* cluster = std::get_if<Cluster>(&origin->reason))
        return as_cut(*cluster, static_cast<int>(offsets.size()));
    const auto* cut = std::get_if<SpanCut>(&origin->reason);
    return cut ? std::optional(*cut) : std::nullopt;
}

Row Row::only(const Families& smaller, const Flags& kept, const Families& families) const {
    Row row(smaller, members, rhs);
    row.permanent = permanent;
    row.origin = origin;
    // One spare place lets the loop write without a branch.
    row.coefficients.push_back(0);
    std::uint8_t* to = row.coefficients.data();
    const std::uint8_t* from = coefficients.data();
    for (const int v : members) {
        for (const int f : families.of(v)) {
            *to = *from++;
            to += kept[f];
        }
    }
    row.coefficients.pop_back();
    return row;
}

}  // namespace exactpgm::network
