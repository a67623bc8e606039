// See moves.hpp.
#include "orders/moves.hpp"

#include <algorithm>
#include <cmath>

#include "common/simd.hpp"

namespace exactpgm::orders {
namespace {

// Equivalent networks differ by less than this.
constexpr double kRoundOff = 1e-6;

// The variable of highest merit among those that rank below `limit`, if any has merit.
EXACTPGM_IN_KERNEL int best_addition(const std::uint8_t* merits, const std::uint16_t* ranks,
                                     int size, std::uint16_t limit) {
    constexpr int kBlock = 256;
    std::int32_t best = 0;
    for (int first = 0; first < size; first += kBlock) {
        // Within a block, a merit and its place fit 16 bits.
        const auto count = static_cast<std::uint16_t>(padded(std::min(kBlock, size - first)));
        std::uint16_t own = 0;
        for (std::uint16_t x = 0; x < count; ++x) {
            const auto key = static_cast<std::uint16_t>(merits[first + x] << 8 | x);
            own = std::max<std::uint16_t>(own, key & -(ranks[first + x] < limit));
        }
        best = std::max(best, own >> 8 << 16 | (first + (own & 0xff)));
    }
    return best >> 16 ? best & 0xffff : Family::kNone;
}

int best_candidate(const Family* family, std::span<const std::int32_t> candidates,
                   const Network& network) {
    int best = Family::kNone, merit = 0;
    for (std::size_t slot = 0; slot < candidates.size(); ++slot) {
        if (family->merits[slot] > merit &&
            network.ranks[candidates[slot]] < network.ranks[family->child]) {
            merit = family->merits[slot];
            best = candidates[slot];
        }
    }
    return best;
}

}  // namespace

double Network::score() const {
    double total = 0;
    for (const Family* family : families) total += family->score;
    return total;
}

void Network::set_order(std::vector<int> variables) {
    order = std::move(variables);
    ranks.resize(padded(order.size()));
    for (std::size_t place = 0; place < order.size(); ++place)
        ranks[order[place]] = static_cast<std::uint16_t>(2 * place + 1);
}

const Family* Mover::settled(const Family* family, const Network& network) {
    const auto grown = [&](const Family* own) {
        const int added =
            rules_.is_sparse()
                ? best_candidate(own, rules_.candidates_of(own->child), network)
                : at_full_width<best_addition>(own->merits, network.ranks.data(), rules_.size(),
                                               network.ranks[own->child]);
        return added == Family::kNone ? own : store_.toggled(own, added);
    };
    // With more columns than rows, a family can grow to nearly as many parents as rows.
    while (!monitor_.stopped()) {
        work += 40 + rules_.slots() / 8.0;
        const Family* larger = grown(family);
        // Two parents can gain together what neither gains alone.
        if (larger != family && larger->score <= family->score) larger = grown(larger);
        if (larger->score > family->score) {
            family = larger;
            continue;
        }
        const int removed = store_.weakest(family);
        if (removed == Family::kNone) return family;
        const Family* smaller = store_.toggled(family, removed);
        if (smaller->score < family->score) return family;
        family = smaller;
    }
    return family;
}

void Mover::settle(Network& network, int child, std::span<const int> parents) {
    const Family* family = store_.find(child, parents);
    for (int u = 0; u < rules_.size() && !rules_.is_sparse(); ++u) {
        const bool is_due =
            !(rules_.state(child, u) & kAbsent) && network.ranks[u] < network.ranks[child];
        if (is_due && !family->has(u)) family = store_.toggled(family, u);
    }
    network.families[child] = settled(family, network);
}

// Calls `visit(place, gain)` wherever a family changes. The changes are then at the trail's end.
template <class Visit>
void Mover::walk(Network& network, int variable, int place, const Visit& visit) {
    const std::uint16_t home = network.ranks[variable];
    const int step = place > home / 2 ? 1 : -1;
    const Family* own = network.families[variable];
    double gain = 0;
    int here = home / 2;
    trail_.clear();
    if (rules_.is_sparse()) {
        linked_to_.resize(rules_.size(), Family::kNone);
        for (const int other : rules_.linked[variable]) linked_to_[other] = variable;
    }
    while (here != place && !monitor_.stopped()) {
        if (rules_.is_sparse()) {
            while (here != place && linked_to_[network.order[here + step]] != variable)
                here += step;
            if (here == place) break;
        }
        const int passed = network.order[here + step];
        const Family* other = network.families[passed];
        // The first was before the second, and now comes after it.
        const Family *&first = step > 0 ? own : other, *&second = step > 0 ? other : own;
        const std::uint8_t state = rules_.state(variable, passed);
        if (!(state & (kAbsent | (step > 0 ? kBackward : kForward)))) break;
        here += step;
        const bool loses = second->has(first->child);
        const bool gains = first->merit(rules_, second->child) || !(state & kAbsent);
        if (!loses && !gains) continue;
        network.ranks[variable] = static_cast<std::uint16_t>(2 * here + 1 + step);
        const Family *was_first = first, *was_second = second;
        if (gains) first = settled(store_.toggled(first, second->child), network);
        if (loses) second = settled(store_.toggled(second, first->child), network);
        gain += (first->score - was_first->score) + (second->score - was_second->score);
        trail_.insert(trail_.end(), {first, second});
        visit(here, gain);
    }
    work += (rules_.is_sparse() ? 1.0 : 5.0) * std::abs(here - home / 2);
    network.ranks[variable] = home;
    visit(here, gain);
}

const Move& Mover::best_move(Network& network, int variable, std::uint64_t tie) {
    move_.variable = variable;
    move_.place = network.ranks[variable] / 2;
    move_.gain = 0;
    move_.families.clear();
    std::uint64_t equals = 1;
    for (const int end : {0, rules_.size() - 1}) {
        walk(network, variable, end, [&](int place, double gain) {
            if (gain < move_.gain - kRoundOff) return;
            if (gain > move_.gain + kRoundOff) equals = 0;
            tie = tie * 6364136223846793005 + 1442695040888963407;
            if ((tie >> 33) % ++equals) return;
            move_.place = place;
            move_.gain = gain;
            move_.families = trail_;
        });
    }
    return move_;
}

const Move& Mover::move_to(Network& network, int variable, int place) {
    move_.variable = variable;
    walk(network, variable, place, [&](int reached, double gain) {
        move_.place = reached;
        move_.gain = gain;
    });
    move_.families = trail_;
    return move_;
}

void Mover::apply(Network& network, const Move& move) {
    for (const Family* family : move.families) network.families[family->child] = family;
    int here = network.ranks[move.variable] / 2;
    for (const int step = move.place > here ? 1 : -1; here != move.place; here += step) {
        network.order[here] = network.order[here + step];
        network.ranks[network.order[here]] = static_cast<std::uint16_t>(2 * here + 1);
    }
    network.order[here] = move.variable;
    network.ranks[move.variable] = static_cast<std::uint16_t>(2 * here + 1);
}

}  // namespace exactpgm::orders
