#include "network/parent_trie.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace exactpgm::network {
namespace {

constexpr double kWorkANode = 20, kWorkAnEntry = 1;

// The lowest parent of f above `after`, or -1.
int next_parent(const Families& families, int f, int after) {
    for (int w = (after + 1) / 64; w < families.words; ++w) {
        const Word rest = families.parents(f)[w] & (64 * w > after ? ~Word{0} : above(after % 64));
        if (rest) return 64 * w + first_of(rest);
    }
    return -1;
}

}  // namespace

// Until its turn, a node has the entries of those below it too. It then sorts them by next parent.
ParentTrie::ParentTrie(const Families& families, const std::vector<int>& filed)
    : nodes_{{0, 0, 0, static_cast<int>(filed.size())}} {
    for (const int f : filed) entries_.push_back({families.child[f], f});
    std::vector<int> last_parent{-1};
    std::vector<std::pair<int, Entry>> keyed;
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
        const int first = nodes_[n].first_entry, end = nodes_[n].end_entry;
        keyed.clear();
        Wide next = 0;
        for (int e = first; e < end; ++e) {
            const int parent = next_parent(families, entries_[e].family, last_parent[n]);
            keyed.emplace_back(parent + 1, entries_[e]);
            if (parent >= 0) next |= only(parent);
        }
        if (!next) continue;
        std::array<int, 130> places{first};
        for (const auto& [key, entry] : keyed) ++places[key + 1];
        std::partial_sum(places.begin(), places.end(), places.begin());
        nodes_[n] = {next, static_cast<int>(nodes_.size()), first, places[1]};
        for_each_in(next, [&](int parent) {
            nodes_.push_back({0, 0, places[parent + 1], places[parent + 2]});
            last_parent.push_back(parent);
        });
        for (const auto& [key, entry] : keyed) entries_[places[key]++] = entry;
    }
}

double ParentTrie::lower(const Node& node, Wide set, int* best) const {
    for (int e = node.first_entry; e < node.end_entry; ++e) {
        const auto [child, family] = entries_[e];
        best[child] = std::min(best[child], family);
    }
    double work = kWorkANode + kWorkAnEntry * (node.end_entry - node.first_entry);
    for_each_in(node.next & set,
                [&](int parent) { work += lower(below(node, parent), set, best); });
    return work;
}

}  // namespace exactpgm::network
