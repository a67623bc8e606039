// See climber.hpp.
#include "ancestral/climber.hpp"

#include <cmath>
#include <numeric>

namespace exactpgm::ancestral {
namespace {

constexpr int kAnyState = kAbsent | kForward | kBackward | kBidirected;

}  // namespace

Climber::Climber(const Score& score, const Rules& rules, double memory, const Monitor& monitor)
    : rules_(rules),
      monitor_(monitor),
      scorer_(score, memory, monitor),
      judge_(rules),
      graph_(rules.size()),
      is_active_(rules.size()),
      is_near_(rules.size()) {
    settle(mark());
}

bool Climber::restart(const MixedGraph& graph) {
    MixedGraph before = std::exchange(graph_, graph);
    record_.clear();
    const bool is_settled = settle(mark());
    if (!is_settled) graph_ = std::move(before);
    record_.clear();
    ancestry_.compute(graph_);
    return is_settled;
}

void Climber::go_back(const Mark& mark) {
    for (; record_.size() > mark.changes; record_.pop_back()) {
        graph_.set(record_.back().a, record_.back().b, record_.back().state);
    }
    standing_ = mark.standing;
    ancestry_.compute(graph_);
    work() += judge_.work();
}

bool Climber::change(int a, int b, State state) {
    if (!(rules_.allowed(a, b) & state)) return false;
    record_.push_back({a, b, graph_.state(a, b)});
    graph_.set(a, b, state);
    return true;
}

bool Climber::settle(const Mark& mark) {
    work() += 2 * judge_.work();
    if (ancestry_.compute(graph_)) {
        for (int v = 0; v < graph_.size(); ++v) {
            others_ = graph_.spouses(v);
            for (const int u : others_) {
                if (ancestry_.leads(u, v)) change(u, v, kForward);
            }
        }
        if (const auto violations = judge_.violations(graph_)) {
            standing_ = {*violations, scorer_.total(graph_)};
            if (std::isfinite(standing_.score)) return true;
        }
    }
    go_back(mark);
    return false;
}

bool Climber::kick(const Edge& edge, State cut) {
    const Mark before = mark();
    if (has_head_at_first(edge.state)) cut_paths(edge.a, edge.b, cut);
    if (has_head_at_first(mirrored(edge.state))) cut_paths(edge.b, edge.a, cut);
    turn(edge.a, edge.b, edge.state);
    if (!settle(before)) return false;
    descend(before, Reach::kRemovals, edge);
    return true;
}

double Climber::loss_with(const Edge& edge) {
    const Mark before = mark();
    double best = -kInfinity;
    for (const State cut : {kBackward, kBidirected}) {
        if (!(rules_.allowed(edge.a, edge.b) & edge.state) || !kick(edge, cut)) continue;
        descend(before, Reach::kNear, edge);
        if (!standing_.violations && graph_.state(edge.a, edge.b) == edge.state)
            best = std::max(best, standing_.score);
        go_back(before);
    }
    return before.standing.score - best;
}

void Climber::cut_paths(int a, int b, State cut) {
    for (const int child : ancestry_.order()) {
        if (child != b && graph_.state(a, child) == kForward && ancestry_.leads(child, b))
            turn(a, child, cut);
    }
}

// Where a mark changes, whatever points into that end comes to point into the other end too.
void Climber::turn(int a, int b, State state) {
    const State old = graph_.state(a, b);
    if (!change(a, b, state) || old == kAbsent || state == kAbsent) return;
    const auto cover = [&](int end, int other) {
        others_ = graph_.parents(end);
        others_.insert(others_.end(), graph_.spouses(end).begin(), graph_.spouses(end).end());
        for (const int u : others_) {
            if (u != other && graph_.state(u, other) == kAbsent)
                change(u, other, graph_.state(u, end));
        }
    };
    if (has_head_at_first(old) != has_head_at_first(state)) cover(a, b);
    if (has_head_at_first(mirrored(old)) != has_head_at_first(mirrored(state))) cover(b, a);
}

template <class Take>
void Climber::try_pair(int a, int b, int states, const Standing& rival, Take&& take) {
    const State old = graph_.state(a, b);
    states &= rules_.allowed(a, b) & ~old;
    if (ancestry_.leads_indirectly(graph_, a, b)) states &= kAbsent | kForward;
    if (ancestry_.leads_indirectly(graph_, b, a)) states &= kAbsent | kBackward;
    if (!states) return;
    const double rest = standing_.score - scorer_.around(graph_, a, b);
    for (const State state : kStates) {
        if (!(states & state)) continue;
        graph_.set(a, b, state);
        const double wanted = rival.violations ? -kInfinity : rival.score - rest + kLeastGain;
        // The guess goes to the district that changes.
        const double own = (state == kAbsent ? old : state) == kBackward
                               ? scorer_.around(graph_, b, a, wanted)
                               : scorer_.around(graph_, a, b, wanted);
        if (own > wanted) {
            work() += judge_.work();
            const auto violations = judge_.violations(graph_);
            if (violations && Standing{*violations, rest + own}.beats(rival))
                take(Move{{a, b, state}, {*violations, rest + own}});
        }
    }
    graph_.set(a, b, old);
}

void Climber::descend(const Mark& since, Reach reach, const Edge& held) {
    for (std::size_t place = since.changes; place < record_.size(); ++place) {
        activate(record_[place].a);
        activate(record_[place].b);
    }
    for (int v = 0; reach == Reach::kAll && v < graph_.size(); ++v) activate(v);
    for (; !active_.empty(); active_.pop_front()) {
        const int v = active_.front();
        is_active_[v] = false;
        if (monitor_.stopped()) continue;
        if (reach == Reach::kRemovals) {
            others_.clear();
            graph_.for_each_adjacent(v, [&](int u) { others_.push_back(u); });
        } else if (reach == Reach::kNear) {
            near(v, others_);
        } else {
            others_.resize(graph_.size());
            std::iota(others_.begin(), others_.end(), 0);
        }
        Move best{{v, v, kAbsent}, standing_};
        for (const int u : others_) {
            if (u == v || std::minmax(u, v) == std::minmax(held.a, held.b)) continue;
            if (monitor_.stopped()) break;
            try_pair(v, u, reach == Reach::kRemovals ? int{kAbsent} : kAnyState, best.standing,
                     [&](const Move& move) { best = move; });
        }
        if (best.edge.b == v) continue;
        change(v, best.edge.b, best.edge.state);
        standing_ = best.standing;
        ancestry_.compute(graph_);
        activate(v);
        activate(best.edge.b);
    }
}

std::vector<Climber::Move> Climber::neighbours() {
    std::vector<Move> moves;
    for (int b = 0; b < graph_.size(); ++b) {
        for (int a = 0; a < b && !monitor_.stopped(); ++a) {
            try_pair(a, b, kAnyState, {0, -kInfinity}, [&](const Move& m) { moves.push_back(m); });
        }
    }
    return moves;
}

void Climber::near(int v, std::vector<int>& nodes) {
    nodes.clear();
    const auto add = [&](int u) {
        if (u != v && !std::exchange(is_near_[u], true)) nodes.push_back(u);
    };
    graph_.for_each_adjacent(v, add);
    graph_.for_each_adjacent(v, [&](int u) { graph_.for_each_adjacent(u, add); });
    for (const int u : nodes) is_near_[u] = false;
}

void Climber::activate(int v) {
    if (!std::exchange(is_active_[v], true)) active_.push_back(v);
}

}  // namespace exactpgm::ancestral
