#include "sampling/moves.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <random>
#include <utility>

namespace exactpgm::sampling {
namespace {

// Cold lists of half or twice this length mixed no faster.
constexpr std::size_t kMostHot = 48, kMostCold = 128;
constexpr int kPairsOfGraphs = 4000;
// A faint edge comes and goes by itself, and moves its family's score by less than this.
constexpr double kRivalScore = 6;
// Neighbourhoods serve for fewer variables.
constexpr std::size_t kSmallestRivalry = 4;

// In units of a typical neighbourhood's.
double time_to_redraw(std::span<const int> variables) {
    return (1 + std::exp2(static_cast<double>(variables.size()) - 7)) / 2;
}

FamilyList most_visited(std::span<const History* const> histories, std::size_t child) {
    struct Total {
        const Family* family;
        int hot = 0, cold = 0;
    };
    std::unordered_map<Key, Total> totals;
    for (const History* history : histories) {
        for (const auto& [key, visited] : history->visits[child]) {
            Total& own = totals.try_emplace(key, Total{&visited.family}).first->second;
            own.hot += visited.hot;
            own.cold += visited.cold;
        }
    }
    std::vector<Total> ranked;
    for (const auto& [key, total] : totals) ranked.push_back(total);
    std::vector<Family> families;
    for (const auto& [count, most] :
         {std::pair(&Total::hot, kMostHot), {&Total::cold, kMostCold}}) {
        const auto end = ranked.begin() + std::min(most, ranked.size());
        std::ranges::partial_sort(ranked, end, std::greater(), [at = count](const Total& each) {
            return std::pair(each.*at, each.family->key);
        });
        for (auto each = ranked.begin(); each != end && (*each).*count; ++each)
            families.push_back(*each->family);
    }
    return FamilyList(std::move(families));
}

// The connected pieces of what differs, apart from faint edges.
std::vector<std::vector<int>> differences(std::span<const Family* const> one,
                                          std::span<const Family* const> other) {
    const auto differs = [&](int v) {
        return std::abs(one[v]->score - other[v]->score) > kRivalScore;
    };
    std::vector<int> piece(one.size()), changed;
    std::iota(piece.begin(), piece.end(), 0);
    const auto root = [&](int v) {
        while (piece[v] != v) v = piece[v] = piece[piece[v]];
        return v;
    };
    for (int v = 0; v < std::ssize(one); ++v) {
        if (!differs(v)) continue;
        changed.clear();
        std::ranges::set_symmetric_difference(one[v]->parents, other[v]->parents,
                                              std::back_inserter(changed));
        for (const int parent : changed) {
            if (differs(parent)) piece[root(parent)] = root(v);
        }
    }
    std::vector<std::vector<int>> pieces(one.size());
    for (int v = 0; v < std::ssize(one); ++v) {
        if (differs(v)) pieces[root(v)].push_back(v);
    }
    return pieces;
}

std::vector<Rivalry> rivalries_in(std::span<const History* const> histories, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto any_graph = [&] {
        const auto& graphs = histories[random() % histories.size()]->graphs;
        return std::span(graphs[random() % graphs.size()]);
    };
    std::map<std::vector<int>, int> counts;
    for (int pair = 0; pair < kPairsOfGraphs; ++pair) {
        const auto one = any_graph(), other = any_graph();
        for (const auto& piece : differences(one, other)) {
            if (piece.size() >= kSmallestRivalry && piece.size() <= std::size_t{kLargestBlock})
                ++counts[piece];
        }
    }
    std::vector<Rivalry> found;
    double total = 0;
    // The root favours rare rivals, which mix worst.
    for (const auto& [variables, count] : counts)
        found.push_back({variables, total += std::sqrt(count / time_to_redraw(variables))});
    return found;
}

}  // namespace

FamilyList::FamilyList(std::vector<Family> listed) {
    // The heaviest come first, so that a draw mostly ends early.
    std::ranges::sort(listed, std::greater(),
                      [](const Family& each) { return std::pair(each.score, each.key); });
    for (Family& family : listed) {
        if (!places.emplace(family.key, std::ssize(families)).second) continue;
        parents.insert(parents.end(), family.parents.begin(), family.parents.end());
        starts.push_back(static_cast<int>(parents.size()));
        families.push_back(std::move(family));
    }
    set_temperature(1);
    candidates = parents;
    std::ranges::sort(candidates);
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
}

void FamilyList::set_temperature(double inverse) {
    weights.clear();
    for (const Family& family : families) weights.push_back(Weight::of_log(inverse * family.score));
}

Moves::Moves(std::span<const History* const> histories, std::uint64_t seed)
    : beside(histories[0]->beside.size()) {
    for (std::size_t v = 0; v < beside.size(); ++v) {
        lists.push_back(most_visited(histories, v));
        for (const History* each : histories)
            beside[v].insert(beside[v].end(), each->beside[v].begin(), each->beside[v].end());
    }
    // One chain alone is still in its warm-up.
    if (histories.size() > 1) rivalries = rivalries_in(histories, seed);
    double time = 0, total = 0;
    for (const Rivalry& each : rivalries) {
        time += (each.weight_so_far - total) * time_to_redraw(each.variables);
        total = each.weight_so_far;
    }
    if (time > 0) chance_of_a_rivalry = total / time;
}

}  // namespace exactpgm::sampling
