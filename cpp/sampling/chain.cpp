#include "sampling/chain.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

namespace exactpgm::sampling {
namespace {

// A neighbourhood has one more variable with this chance, which about halves as its cost doubles.
constexpr int kSmallestBlock = 5, kLargestNeighbourhood = 10;
constexpr double kChanceToGrow = 0.4;
// A sweep has a redraw for this many variables, and this many changes of an arrow for each.
constexpr int kVariablesARedraw = 5, kChangesAVariable = 2;
// A draw costs far less than the sum behind it, and may be refused.
constexpr int kDraws = 2;
// However long a run is, its history keeps this many states, and every other one as a whole graph.
constexpr int kRecordsARun = 32, kRecordsAGraph = 2;

}  // namespace

Chain::Chain(const Posterior& posterior, std::uint64_t seed, double memory)
    : posterior_(posterior),
      scorer_(posterior, memory),
      random_(seed),
      dag_(size()),
      keys_(size()),
      scores_(size()),
      history_(size()),
      stamps_(size()),
      needs_(size()),
      options_(kLargestBlock) {}

void Chain::run(int sweeps, std::span<std::uint32_t> counts, const Monitor& monitor) {
    for (int done = 0; done < sweeps && !monitor.stopped(); ++done) {
        sweep(true);
        if (const int gap = 1 + sweeps / kRecordsARun; done % gap == 0)
            record(false, done / gap % kRecordsAGraph == 0);
        for (int child = 0; child < size(); ++child) {
            for (const int parent : dag_[child]) ++counts[std::size_t(parent) * size() + child];
        }
    }
}

void Chain::record(bool is_hot, bool keeps_graph) {
    if (keeps_graph) history_.graphs.emplace_back();
    for (int v = 0; v < size(); ++v) {
        History::Visited& own = history_.visits[v][keys_[v]];
        if (keeps_graph) history_.graphs.back().push_back(&own.family);
        ++(is_hot ? own.hot : own.cold);
        const int count = own.hot + own.cold;
        if (count == 1) own.family = {dag_[v], keys_[v], scores_[v]};
        // A family counts at its 1st, 2nd, 4th, ... visit, so that rare neighbours are tried too.
        if (count & (count - 1)) continue;
        for (const int parent : dag_[v]) {
            history_.beside[v].push_back(parent);
            history_.beside[parent].push_back(v);
        }
    }
}

Family Chain::family_of(int child, Parents parents) {
    const Key key = key_of(child, parents);
    const double own = scorer_(child, parents, key, work_);
    return {std::move(parents), key, own};
}

void Chain::set(int child, const Family& family) {
    dag_[child] = family.parents;
    keys_[child] = family.key;
    scores_[child] = family.score;
}

void Chain::sweep(bool changes_arrows) {
    for (int done = 0; done < size(); done += kVariablesARedraw) {
        choose_neighbourhood();
        redraw_block();
        if (uniform() < moves_->chance_of_a_rivalry) {
            choose_rivalry();
            redraw_block();
        }
        for (int n = 0; changes_arrows && n < kVariablesARedraw * kChangesAVariable; ++n) {
            below(4) ? change_arrow() : reverse_arrow();
        }
    }
}

void Chain::toggle(int child, int parent, Family& toggled) {
    toggled.parents.clear();
    std::ranges::set_symmetric_difference(dag_[child], std::span(&parent, 1),
                                          std::back_inserter(toggled.parents));
    toggled.key = keys_[child] ^ parent_key(parent);
    toggled.score = scorer_(child, toggled.parents, toggled.key, work_);
}

// A likely parent comes or goes; or any variable comes; or any parent goes.
void Chain::change_arrow() {
    const int child = below(size()), kind = below(3);
    const Parents& own = dag_[child];
    const Parents& from = kind == 0 ? moves_->lists[child].candidates : own;
    if (kind != 1 && from.empty()) return;
    const int parent = kind == 1 ? below(size()) : from[below(from.size())];
    const bool is_new = !std::ranges::binary_search(own, parent);
    if (parent == child || (kind == 1 && !is_new)) return;
    const double parents = static_cast<double>(own.size());
    const double ratio = kind == 0 ? 1 : kind == 1 ? size() / (parents + 1) : parents / size();
    toggle(child, parent, proposed_);
    if (!accepts(proposed_.score - scores_[child] + std::log(ratio))) return;
    std::swap(dag_[child], proposed_.parents);
    if ((is_new && is_on_cycle(child)) || !posterior_.allows(dag_)) {
        std::swap(dag_[child], proposed_.parents);
        return;
    }
    keys_[child] = proposed_.key;
    scores_[child] = proposed_.score;
}

void Chain::reverse_arrow() {
    const int head = below(size());
    if (dag_[head].empty()) return;
    const int tail = dag_[head][below(dag_[head].size())];
    toggle(head, tail, proposed_);
    toggle(tail, head, second_);
    const double ratio = static_cast<double>(dag_[head].size()) / second_.parents.size();
    const double gain = proposed_.score + second_.score - scores_[head] - scores_[tail];
    if (!accepts(gain + std::log(ratio))) return;
    const auto exchange = [&] {
        std::swap(dag_[head], proposed_.parents);
        std::swap(dag_[tail], second_.parents);
    };
    exchange();
    const bool is_possible = !is_on_cycle(tail) && posterior_.allows(dag_);
    exchange();
    if (!is_possible) return;
    set(head, proposed_);
    set(tail, second_);
}

bool Chain::is_on_cycle(int v) {
    ++stamp_;
    pending_ = dag_[v];
    while (!pending_.empty()) {
        const int u = pending_.back();
        pending_.pop_back();
        work_ += 10;
        if (u == v) return true;
        if (std::exchange(stamps_[u], stamp_) != stamp_)
            pending_.insert(pending_.end(), dag_[u].begin(), dag_[u].end());
    }
    return false;
}

// The choice must not depend on the present graph, so it walks along edges that were seen before.
void Chain::choose_neighbourhood() {
    std::size_t wanted = kSmallestBlock;
    while (wanted < kLargestNeighbourhood && uniform() < kChanceToGrow) ++wanted;
    block_.assign(1, below(size()));
    for (std::size_t tries = 0; block_.size() < wanted && tries < 6 * wanted; ++tries) {
        const auto& beside = moves_->beside[block_[below(block_.size())]];
        if (beside.empty()) continue;
        const int next = beside[below(beside.size())];
        if (std::ranges::find(block_, next) == block_.end()) block_.push_back(next);
    }
}

void Chain::choose_rivalry() {
    const auto& all = moves_->rivalries;
    const double place = uniform() * all.back().weight_so_far;
    block_ = std::ranges::lower_bound(all, place, {}, &Rivalry::weight_so_far)->variables;
}

// The variables of the block that reach v by paths outside it.
Word Chain::needs(int v) {
    if (stamps_[v] != stamp_) {
        Word found = 0;
        for (const int parent : dag_[v]) found |= needs(parent);
        stamps_[v] = stamp_;
        needs_[v] = found;
        work_ += 15;
    }
    return needs_[v];
}

void Chain::redraw_block() {
    const std::vector<FamilyList>& lists = moves_->lists;
    std::erase_if(block_, [&](int v) { return !lists[v].places.contains(keys_[v]); });
    const std::size_t count = block_.size();
    if (!count) return;
    ++stamp_;
    for (std::size_t place = 0; place < count; ++place) {
        stamps_[block_[place]] = stamp_;
        needs_[block_[place]] = bit(static_cast<int>(place));
    }
    std::array<Option, kLargestBlock> held, drawn;
    for (std::size_t place = 0; place < count; ++place) {
        const FamilyList& list = lists[block_[place]];
        const int present = list.places.at(keys_[block_[place]]);
        options_[place].clear();
        for (int entry = 0; entry < std::ssize(list.weights); ++entry) {
            Word own = 0;
            for (int at = list.starts[entry]; at < list.starts[entry + 1]; ++at)
                own |= needs(list.parents[at]);
            if (has(own, static_cast<int>(place))) continue;
            options_[place].push_back({own, list.weights[entry], entry});
            if (entry == present) held[place] = options_[place].back();
        }
        work_ += 100 + 5.0 * static_cast<double>(list.parents.size());
    }
    sums_.sum(std::span(options_).first(count));
    work_ += static_cast<double>((count + 12) * count << count) / 2;

    const auto take = [&](const std::array<Option, kLargestBlock>& chosen) {
        for (std::size_t place = 0; place < count; ++place)
            set(block_[place], lists[block_[place]].families[chosen[place].label]);
    };
    double orders = sums_.extensions(held);
    for (int draw = 0; draw < kDraws; ++draw) {
        drawn = held;
        sums_.draw(drawn, [&] { return uniform(); });
        const double proposed = sums_.extensions(drawn);
        if (uniform() * proposed >= orders) continue;
        take(drawn);
        if (posterior_.allows(dag_)) {
            held = drawn;
            orders = proposed;
        } else {
            take(held);
        }
    }
}

}  // namespace exactpgm::sampling
