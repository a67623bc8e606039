#include "network/priced_moves.hpp"

#include <algorithm>
#include <utility>

namespace exactpgm::network {
namespace {

constexpr double kWorkAVariable = 14, kWorkAList = 40, kWorkToFile = 130;
// Each shelf is for this share of the waste of the last, and is made if it holds far fewer.
constexpr int kShelves = 6;
constexpr double kNextShelf = 0.5, kMostOfAShelf = 0.3;
// Of each layer, to choose between tries and lists.
constexpr std::size_t kSample = 16;

}  // namespace

// Of two starts that tie, the one that is kept must be open to the endings of both.
void PricedState::absorb(const PricedState& other) {
    if (with_round_off(cost) < other.cost) return;
    if (with_round_off(other.cost) < cost) return void(*this = other);
    const double least = std::min(bound, other.bound);
    if (other.cost < cost) *this = other;
    bound = least;
    waits = 0;
}

PricedMoves::PricedMoves(const SpanPrices& prices, Ledger ledger, double room, Resources& resources)
    : families_(prices.families),
      monitor_(resources.monitor),
      ledger_(std::move(ledger)),
      everything_(~Wide{0} >> (128 - families_->variables)) {
    const Families& families = *families_;
    std::vector<int> filed;
    for (int v = 0; v < families.variables; ++v) {
        double least = kInfinity;
        for (const int f : families.of(v)) {
            choices_.push_back({families.cost[f], least});
            if (!prices.alive[f]) continue;
            least = std::min(least, prices.priced[f]);
            filed.push_back(f);
        }
    }
    // For a variable that has no family among those placed.
    choices_.push_back({kInfinity, -kInfinity});
    monitor_.spend(10.0 * families.size());
    for (int shelf = 0; shelf < kShelves; ++shelf, room *= kNextShelf) {
        std::erase_if(filed, [&](int f) { return prices.waste(f) > room + ledger_.slack(); });
        if (shelf == 0 || filed.size() <= kMostOfAShelf * shelves_.back().trie.size())
            add_shelf(room, filed, resources.threads);
    }
}

void PricedMoves::add_shelf(double waste, const std::vector<int>& filed, int threads) {
    const Families& families = *families_;
    Shelf& shelf = shelves_.emplace_back(Shelf{waste, ParentTrie(families, filed), {}, {}});
    shelf.lists.resize(families.variables);
    for (const int f : filed) {
        Wide parents = 0;
        families.for_each_parent(f, [&](int parent) { parents |= only(parent); });
        shelf.lists[families.child[f]].push_back({parents, families.cost[f], f});
    }
    std::vector<int> best(families.variables, families.size());
    shelf.trie.lower_by_empty_sets(best.data());
    shelf.best.assign(threads, {families.variables, std::move(best)});
    monitor_.spend(kWorkToFile * filed.size());
}

void PricedMoves::suit(std::span<const PricedState> states, double limit) {
    Scratch by_tries{0}, by_lists{0};
    double shared = 0;
    states = states.subspan(states.size() / 2);
    for (const PricedState& state : states.first(std::min(states.size(), kSample))) {
        const Ledger::Account& account = ledger_.account_of(state.placed, 0, shared);
        const double room = limit - state.cost - account.rest;
        best_families(state.placed, account, room, false, by_tries);
        best_families(state.placed, account, room, true, by_lists);
    }
    by_lists_ = by_lists.work < by_tries.work;
    monitor_.spend(shared + by_tries.work + by_lists.work);
}

void PricedMoves::expand(std::span<const PricedState> states, std::uint32_t index, Dealer& dealer) {
    Scratch scratch{dealer.thread()};
    for (const PricedState& state : states) expand(state, index++, dealer, scratch);
    monitor_.spend(scratch.work);
}

void PricedMoves::expand(const PricedState& state, std::uint32_t index, Dealer& dealer,
                         Scratch& scratch) {
    const Families& families = *families_;
    const Ledger::Account& account = ledger_.account_of(state.placed, scratch.thread, scratch.work);
    double bound = state.cost + account.rest;
    const double room = dealer.limit() - bound;
    const std::vector<int>& best = best_families(state.placed, account, room, by_lists_, scratch);
    Wide waits = 0;
    scratch.moves.clear();
    for_each_in(everything_ ^ state.placed, [&](int v) {
        const int f = best[v];
        const auto [cost, least_before] = choices_[f];
        const double least = ledger_.cheapest(v), earned = account.earnings[v];
        const double now = cost - earned - least;
        const double best_cost = families.cost[families.starts[v]];
        const double later = std::max({least_before, best_cost - earned, least}) - least;
        // A family that wastes too much now only wastes more later.
        if (now > room) {
            bound += std::min(now, later);
        } else if ((state.waits & only(v)) && !families.has_parent(f, state.last)) {
            waits |= only(v);
            bound += later;
        } else {
            const double sure = std::min(now, later);
            scratch.moves.push_back({v, f, now - sure, later - sure});
            bound += sure;
        }
        scratch.work += kWorkAVariable;
    });
    std::ranges::sort(scratch.moves, {}, [](const Move& move) { return move.now - move.later; });
    for (const auto [v, f, now, later] : scratch.moves) {
        if (bound + now <= dealer.limit()) {
            dealer.deal({state.placed | only(v),
                         waits,
                         state.cost + choices_[f].cost,
                         std::max(state.bound, bound + now),
                         {index, families.origin[f]},
                         v});
        }
        bound += later;
        waits |= only(v);
    }
}

// Each variable's cheapest family among those placed, unless that wastes more than `room`.
const std::vector<int>& PricedMoves::best_families(Wide placed, const Ledger::Account& account,
                                                   double room, bool by_lists, Scratch& scratch) {
    auto shelf = shelves_.end() - 1;
    while (shelf > shelves_.begin() && shelf->waste < room) --shelf;
    if (!by_lists) {
        return shelf->best[scratch.thread].of(
            placed, [&](std::vector<int>& best, int v, Wide higher) {
                scratch.work += shelf->trie.lower_by(v, higher, best.data());
            });
    }
    scratch.best.assign(families_->variables, families_->size());
    const Wide left = everything_ ^ placed;
    for_each_in(left, [&](int v) {
        // Waste is never negative, so no cheaper family has its parents placed.
        const double least = ledger_.cheapest(v) + account.earnings[v];
        const std::vector<Listed>& list = shelf->lists[v];
        const auto first =
            std::ranges::lower_bound(list, least - ledger_.slack(), {}, &Listed::cost);
        const auto found = std::find_if(first, list.end(), [&](const Listed& listed) {
            return !(listed.parents & left) || listed.cost > least + room;
        });
        if (found != list.end() && !(found->parents & left)) scratch.best[v] = found->family;
        scratch.work += kWorkAList + 1.5 * (found - first);
    });
    return scratch.best;
}

}  // namespace exactpgm::network
