#include "network/families.hpp"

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
    return bytes_of(bits) + bytes_of(cost) + bytes_of(child) + bytes_of(origin);
}

void Families::append(int v, const Word* parent_bits, double family_cost, int family_origin) {
    for (int w = 0; w < words; ++w) bits.push_back(parent_bits[w]);
    cost.push_back(family_cost);
    child.push_back(v);
    origin.push_back(family_origin);
    ++starts[v + 1];
}

void Families::close() { std::partial_sum(starts.begin(), starts.end(), starts.begin()); }

Families Families::only(const Flags& kept) const {
    Families result(variables);
    for (int f = 0; f < size(); ++f) {
        if (kept[f]) result.append(child[f], parents(f), cost[f], origin[f]);
    }
    result.close();
    return result;
}

}  // namespace exactpgm::network
