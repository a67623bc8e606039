#include "network/families.hpp"

#include <algorithm>
#include <numeric>

namespace exactpgm::network {

std::vector<int> Families::parent_list(int f) const {
    std::vector<int> list;
    for_each_parent(f, [&](int parent) { list.push_back(parent); });
    return list;
}

double Families::cost_of(const Network& network) const {
    double total = 0;
    for (const int f : network) total += cost[f];
    return total;
}

std::size_t Families::bytes() const {
    return bytes_of(bits) + bytes_of(cost) + 3 * bytes_of(child) + bytes_of(leading);
}

void Families::append(int v, const Word* parent_bits, double family_cost, int family_origin) {
    for (int w = 0; w < words; ++w) bits.push_back(parent_bits[w]);
    sibling.push_back(size());
    leading.push_back(true);
    cost.push_back(family_cost);
    child.push_back(v);
    origin.push_back(family_origin);
    ++starts[v + 1];
}

void Families::close() { std::partial_sum(starts.begin(), starts.end(), starts.begin()); }

void Families::link(const std::vector<int>& pieces) {
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        sibling[pieces[i]] = pieces[(i + 1) % pieces.size()];
        leading[pieces[i]] = i == 0;
    }
    blocks.push_back(pieces[0]);
}

void Families::inherit_blocks(const Families& whole, const std::vector<int>& place) {
    for (const int first : whole.blocks) {
        if (place[first] < 0) continue;
        std::vector<int> pieces;
        whole.for_each_piece(first, [&](int f) { pieces.push_back(place[f]); });
        link(pieces);
    }
}

Families Families::only(const Flags& kept) const {
    Families result(variables);
    std::vector<int> place(size(), -1);
    for (int f = 0; f < size(); ++f) {
        if (!kept[f]) continue;
        place[f] = result.size();
        result.append(child[f], parents(f), cost[f], origin[f]);
    }
    result.close();
    result.inherit_blocks(*this, place);
    return result;
}

void Families::drop_broken_blocks(Flags& kept) const {
    for (const int first : blocks) {
        bool whole = true;
        for_each_piece(first, [&](int f) { whole &= kept[f] != 0; });
        for_each_piece(first, [&](int f) { kept[f] = whole; });
    }
}

bool Families::takes_whole_blocks(const Network& network) const {
    return std::ranges::all_of(network,
                               [&](int f) { return network[child[sibling[f]]] == sibling[f]; });
}

}  // namespace exactpgm::network
