#include "network/decomposition.hpp"

#include <algorithm>

namespace exactpgm::network {
namespace {

// Files are pruned already, so a search of the few cheapest families finds nearly all subsets.
constexpr int kSubsetsTried = 32;

std::vector<std::vector<int>> components(const Families& families) {
    const int n = families.variables;
    std::vector<VariableSet> above(n, VariableSet(n));
    const auto unite = [&](int v, const Word* others) {
        for (int w = 0; w < families.words; ++w) above[v].words[w] |= others[w];
    };
    for (int f = 0; f < families.size(); ++f) unite(families.child[f], families.parents(f));
    for (int via = 0; via < n; ++via) {
        for (int v = 0; v < n; ++v) {
            if (above[v].contains(via)) unite(v, above[via].words.data());
        }
    }
    std::vector<std::vector<int>> found;
    Flags taken(n);
    for (int v = 0; v < n; ++v) {
        if (taken[v]) continue;
        found.push_back({v});
        for (int u = v + 1; u < n; ++u) {
            if (!above[v].contains(u) || !above[u].contains(v)) continue;
            found.back().push_back(u);
            taken[u] = true;
        }
    }
    std::ranges::stable_sort(found, {}, std::ranges::size);
    return found;
}

Part project(const Families& families, const std::vector<int>& members) {
    const int size = static_cast<int>(members.size());
    std::vector<int> place(families.variables, -1);
    for (int i = 0; i < size; ++i) place[members[i]] = i;
    Part part{Families(size), {}};
    Families& table = part.families;
    VariableSet parents(size);
    for (const int v : members) {
        const int first = table.size();
        for (const int f : families.of(v)) {
            std::ranges::fill(parents.words, 0);
            families.for_each_parent(f, [&](int parent) {
                if (place[parent] >= 0) parents.insert(place[parent]);
            });
            const auto tried =
                std::views::iota(first, std::min(table.size(), first + kSubsetsTried));
            if (std::ranges::any_of(tried, [&](int kept) { return table.within(kept, parents); })) {
                continue;
            }
            table.append(place[v], parents.words.data(), families.cost[f], table.size());
            part.source.push_back(f);
            if (std::ranges::max(parents.words) == 0) break;
        }
    }
    table.close();
    return part;
}

}  // namespace

std::vector<Part> independent_parts(const Families& families) {
    std::vector<Part> parts;
    for (const auto& members : components(families)) parts.push_back(project(families, members));
    return parts;
}

}  // namespace exactpgm::network
