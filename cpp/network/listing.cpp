#include "network/listing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace exactpgm::network {

Listing::Listing(const ListedScores& listed) : families(listed.variables) {
    const int n = listed.variables;
    const auto parents_at = [&](std::int64_t row) { return listed.parents + row * listed.words; };
    for (int v = 0; v < n; ++v) {
        VariableSet allowed(n), required(n);
        for (int p = 0; p < n; ++p) {
            if (listed.allowed[static_cast<std::size_t>(v) * n + p]) allowed.insert(p);
            if (listed.required[static_cast<std::size_t>(v) * n + p]) required.insert(p);
        }
        struct Entry {
            double tie_break, score, cost;
            std::int32_t row;
        };
        std::vector<Entry> entries;
        double best = -kInfinity;
        for (auto row = listed.starts[v]; row < listed.starts[v + 1]; ++row) {
            Word unlawful = 0, hash = scrambled(v + 1);
            int size = 0;
            for (int w = 0; w < families.words; ++w) {
                const Word word = parents_at(row)[w];
                unlawful |= (word & ~allowed.words[w]) | (required.words[w] & ~word);
                size += std::popcount(word);
                hash = scrambled(hash + word);
            }
            const double score = listed.scores[row];
            if (unlawful || size > listed.max_parents[v] || !std::isfinite(score)) continue;
            const double rank = size + (hash >> 11) * 0x1p-53;
            entries.push_back(
                {kTieBreak / n * rank / (rank + 3), score, 0, static_cast<std::int32_t>(row)});
            best = std::max(best, score);
        }
        for (Entry& entry : entries) {
            entry.cost = best - entry.score + entry.tie_break;
        }
        std::ranges::sort(entries, {}, &Entry::cost);
        for (const Entry& entry : entries) {
            families.append(v, parents_at(entry.row), entry.cost, families.size());
            rows.push_back(entry.row);
        }
        best_total += best;
    }
    families.close();
}

std::vector<std::int32_t> Listing::rows_of(const Network& network) const {
    std::vector<std::int32_t> chosen;
    for (const int f : network) chosen.push_back(rows[f]);
    return chosen;
}

Network Listing::network_of(std::span<const std::int32_t> chosen_rows) const {
    Network network;
    for (const std::int32_t row : chosen_rows) {
        const auto own = families.of(static_cast<int>(network.size()));
        const auto found = std::ranges::find(own, row, [&](int f) { return rows[f]; });
        if (found == own.end()) return {};
        network.push_back(*found);
    }
    return network;
}

}  // namespace exactpgm::network
