#include "sampling/posterior.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace exactpgm::sampling {
namespace {

// Roughly in nanoseconds.
constexpr double kWorkOfALookUp = 60, kWorkOfAScore = 500;

bool has_arrow(const Dag& dag, int parent, int child) {
    return std::ranges::binary_search(dag[child], parent);
}

std::vector<char> ancestors(const Dag& dag, std::vector<int> pending) {
    std::vector<char> found(dag.size());
    while (!pending.empty()) {
        const int v = pending.back();
        pending.pop_back();
        if (!std::exchange(found[v], 1))
            pending.insert(pending.end(), dag[v].begin(), dag[v].end());
    }
    return found;
}

// In the moral graph of the ancestors, each family is a clique.
bool is_separated(const Dag& dag, int x, int y, const std::vector<int>& given) {
    std::vector<int> piece(dag.size()), all = given;
    std::iota(piece.begin(), piece.end(), 0);
    const auto root = [&](int v) {
        while (piece[v] != v) v = piece[v] = piece[piece[v]];
        return v;
    };
    const auto is_given = [&](int v) { return std::ranges::find(given, v) != given.end(); };
    all.insert(all.end(), {x, y});
    const std::vector<char> counts = ancestors(dag, all);
    for (int v = 0; v < std::ssize(dag); ++v) {
        if (!counts[v]) continue;
        int last = is_given(v) ? -1 : v;
        for (const int parent : dag[v]) {
            if (is_given(parent)) continue;
            if (last >= 0) piece[root(parent)] = root(last);
            last = parent;
        }
    }
    return root(x) != root(y);
}

}  // namespace

void ScoreTable::put(Key key, double score) {
    if (2 * count_ >= slots_.size()) {
        for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
            if (slot.key) slots_[place(slot.key)] = slot;
        }
    }
    slots_[place(key)] = {key, score};
    ++count_;
}

Posterior::Posterior(std::vector<const scoring::Terms*> terms, Knowledge knowledge)
    : terms_(std::move(terms)), knowledge_(std::move(knowledge)), required_(size()) {
    for (int v = 0; v < size(); ++v) {
        for (int u = 0; u < size(); ++u) {
            const std::uint8_t state = knowledge_.allowed(v, u);
            if (!(state & (kAbsent | kForward))) required_[v].push_back(u);
            if (u < v && !(state & kAbsent)) adjacent_.emplace_back(u, v);
        }
    }
}

void Posterior::list(int child, std::span<const int> parents, double score) {
    const Key key = key_of(child, parents);
    const double* known = listed_.find(key);
    if (allows(child, parents) && !(known && *known > score)) listed_.put(key, score);
}

bool Posterior::allows(int child, std::span<const int> parents) const {
    const std::uint8_t* states = &knowledge_.states[std::size_t(child) * size()];
    return std::ssize(parents) <= knowledge_.max_parents[child] &&
           std::ranges::all_of(parents, [&](int u) { return states[u] & kBackward; }) &&
           std::ranges::includes(parents, required_[child]);
}

bool Posterior::allows(const Dag& dag) const {
    const auto joins = [&](int a, int b) { return has_arrow(dag, a, b) || has_arrow(dag, b, a); };
    for (const auto& [a, b] : adjacent_) {
        if (!joins(a, b)) return false;
    }
    for (const auto& [a, child, b] : knowledge_.no_immoralities) {
        if (has_arrow(dag, a, child) && has_arrow(dag, b, child) && !joins(a, b)) return false;
    }
    for (const auto& [a, b, is_required] : knowledge_.ancestry) {
        if (static_cast<bool>(ancestors(dag, {b})[a]) != is_required) return false;
    }
    for (const auto& [x, y, given, is_independent] : knowledge_.separations) {
        if (is_separated(dag, x, y, given) != is_independent) return false;
    }
    return true;
}

double Posterior::Scorer::operator()(int child, std::span<const int> parents, Key key,
                                     Meter& work) {
    work += kWorkOfALookUp;
    if (of_.terms_.empty()) return of_.listed(key);
    if (const double* known = known_.find(key)) return *known;
    if (!of_.allows(child, parents)) return -scoring::kInfinity;
    const scoring::Terms* terms = of_.terms_[child];
    auto& steps = steps_[terms];
    if (!steps) steps = terms->steps();
    if (!steps) steps = std::make_unique<scoring::CursorSteps>(*terms);
    no_additions_.assign(of_.size(), 0);
    const double score = steps->additions(child, parents, no_additions_, Monitor(nullptr));
    work += kWorkOfAScore + 2 * terms->work_of_a_step(parents.size()) / of_.size();
    // While the table doubles, it takes three times its size.
    if (3 * known_.bytes() > memory_) known_ = {};
    known_.put(key, score);
    return score;
}

}  // namespace exactpgm::sampling
