// The best graphs found so far, which both searches add to.
#pragma once

#include <algorithm>
#include <vector>

#include "undirected/completion.hpp"

namespace exactpgm::undirected {

// Values that are kept are fitted to about this.
inline constexpr double kFine = 1e-9;

// It keeps the `top` best and any within `tie` of the last, but at most `most`, from `cutoff` up.
struct Ranking {
    struct Entry {
        double value;
        std::vector<std::int32_t> edges;
    };

    // No graph at or below this value is wanted.
    double threshold() const {
        if (entries.size() >= most) return entries.back().value + 100 * kFine;
        return std::max(cutoff, entries.size() >= top ? entries[top - 1].value : cutoff) - tie;
    }

    void offer(const Problem& problem, const Fitted& fitted, Monitor& monitor) {
        if (!(fitted.value > threshold())) return;
        Entry entry{fitted.value, problem.edges_of(fitted.graph)};
        const auto is_same = [&](const Entry& other) { return other.edges == entry.edges; };
        if (std::ranges::any_of(entries, is_same)) return;
        const auto place =
            std::ranges::upper_bound(entries, entry.value, std::greater{}, &Entry::value);
        if (place == entries.begin()) monitor.set_best(entry.value, entry.edges);
        entries.insert(place, std::move(entry));
        while (entries.size() > most ||
               (entries.size() > top && entries.back().value < entries[top - 1].value - tie)) {
            entries.pop_back();
        }
    }

    std::size_t top, most;
    double tie, cutoff;
    std::vector<Entry> entries = {};
};

}  // namespace exactpgm::undirected
