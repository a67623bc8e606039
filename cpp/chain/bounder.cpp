#include "chain/bounder.hpp"

#include <algorithm>

#include "chain/ancestral.hpp"
#include "chain/separators.hpp"

namespace exactpgm::chain {

Bounder::Bounder(const Problem& problem, const Faces& faces, Pool& pool, const Monitor& monitor)
    : problem_(problem),
      pool_(pool),
      monitor_(monitor),
      few_members_(problem.techniques.few_members && problem.rules.same_for_whole_class()),
      edge_kinds_(problem.rules.edge_kinds()),
      for_routes_(routes_work(problem.evidence)),
      for_sweep_(100 * faces.batches.size()),
      arrivals_(problem.evidence.lanes.rows()),
      trial_(problem.size()),
      connected_(arrivals_.size()),
      separated_(arrivals_.size()),
      if_apart_(problem.size() * problem.size()) {
    if (faces.batches.empty()) return;
    diffusion_.emplace(problem, faces);
    reduced_.emplace(problem.evidence.lanes);
}

std::optional<Branching> Bounder::examine(Domains& domains, Cost& bound, bool is_root) {
    while (!monitor_.stopped() && narrow_structure(domains)) {
        const Cost limit = pool_.limit(domains.joined_pairs());
        decided_ = decide_statements(domains);
        if (std::max(bound, decided_) > limit) break;
        if (domains.decided()) {
            pool_.offer(domains.possible, decided_);
            break;
        }
        for_pairs_ = charge_separators(domains);
        has_reduced_ = false;
        bound = std::max(bound, bound_after({}));
        if (bound > limit) break;
        if (diffusion_) diffuse(limit, is_root);
        bound = std::max(bound, bound_after({}));
        if (bound > limit) break;
        if (is_root) pool_.report_bound(bound);
        if (const auto branching = probe(domains, bound)) return branching;
    }
    return std::nullopt;
}

bool Bounder::narrow_structure(Domains& domains) const {
    while (problem_.rules.propagate(domains)) {
        if (!few_members_) return true;
        const Domains before = domains;
        if (!drop_equivalent_members(domains, problem_.rules.model, edge_kinds_)) return false;
        if (domains == before) return true;
    }
    return false;
}

// A class of MAGs has many members, so it pays to drop needless ones before they are branched on.
bool Bounder::is_viable(Domains domains, int u, int v, States state) const {
    domains.keep(u, v, state);
    return !few_members_ || !has_simpler_equivalent(domains);
}

Cost Bounder::decide_statements(const Domains& domains) {
    work_ += 20 * for_routes_;
    certain_ = domains.certain();
    possible_ = domains.possible;
    const Evidence& evidence = problem_.evidence;
    const Prices& prices = evidence.prices;
    const Model model = problem_.rules.model;
    const int size = problem_.size();
    return vectorised<Registers>(problem_.kernel, [&]<class V>() {
        Cost cost = evidence.constant + problem_.edge_cost * domains.joined_pairs();
        for (std::size_t first = 0; first < arrivals_.size(); first += size) {
            std::fill_n(&arrivals_[first], size, Arrivals{});
            follow_routes<V>(evidence, model, certain_, first, below(size), &arrivals_[first]);
            std::copy_n(&arrivals_[first], size, trial_.begin());
            follow_routes<V>(evidence, model, possible_, first, below(size), trial_.data());
            V earlier_source{};
            for (int y = 0; y < size; ++y) {
                const std::size_t row = first + y;
                const auto stated = earlier_source & ~V(evidence.observed[row]);
                earlier_source |= evidence.source[row];
                auto connected = V(arrivals_[row].down) | evidence.must_connect[row];
                for (int x : Members(domains.joined(y))) connected |= evidence.source[first + x];
                connected &= stated;
                const auto separated = (~V(trial_[y].down) | evidence.must_separate[row]) & stated;
                if ((connected & separated).any()) return kInfinite;
                connected_[row] = connected;
                separated_[row] = separated;
                cost += prices.sum(row, ((connected & prices.if_connected[row]) |
                                         (separated & prices.if_separated[row]))
                                            .bits());
            }
        }
        return cost;
    });
}

Cost Bounder::charge_separators(const Domains& domains) {
    if (!problem_.techniques.separators) return 0;
    const Separators separators(problem_, certain_, possible_, connected_, separated_);
    Cost total = 0;
    for (int u = 0; u < problem_.size(); ++u) {
        for (int v : Members(domains.apart[u] & above(u))) {
            const Cost apart = if_apart_[u * problem_.size() + v] = separators.least_cost(u, v);
            total += has(possible_.adjacent(u), v) ? std::min(apart, problem_.edge_cost) : apart;
            if (total >= kInfinite) return kInfinite;
        }
    }
    return total;
}

// Goes on while the bound climbs fast enough to reach the limit soon. The root's bound is the
// one that a stopped search of many variables reports, so it gets longer.
void Bounder::diffuse(Cost limit, bool is_root) {
    constexpr int kSweeps = 3, kRounds = 30;
    const int patience = is_root ? 64 : 8;
    diffusion_->fix(connected_, separated_);
    Cost before = 0;
    for (int round = 0; round < kRounds; ++round) {
        for (int sweep = 0; sweep < kSweeps; ++sweep) {
            if (!sweep || !monitor_.stopped()) diffusion_->sweep();
        }
        work_ += (kSweeps + 2) * for_sweep_;
        const Cost now = diffusion_->bound(), gap = limit - decided_ - now;
        if (gap < 0) {
            decided_ += now;
            for_pairs_ = 0;
            return;
        }
        if (monitor_.stopped() || (now - before) * patience <= gap) break;
        before = now;
    }
    for_faces_ = diffusion_->reduce(*reduced_);
    has_reduced_ = true;
}

Cost Bounder::bound_after(const Gain& gain) const {
    const Cost by_faces = has_reduced_ ? diffusion_->unscaled(for_faces_ + gain.reduced) : 0;
    return decided_ + std::max({for_pairs_, gain.plain, by_faces});
}

Bounder::Trial Bounder::try_state(const Domains& domains, int u, int v, States state, Cost limit) {
    const Evidence& evidence = problem_.evidence;
    const int size = problem_.size();
    const bool adds = state != kAbsent, was_open = has(domains.apart[u], v);
    const Cost apart = was_open ? if_apart_[u * size + v] : 0;
    const Cost for_edge = adds && was_open ? problem_.edge_cost : 0;
    const Cost other_pairs = for_pairs_ - std::min(apart, problem_.edge_cost);
    const Cost by_pairs = decided_ + other_pairs + (adds ? for_edge : apart);
    if (by_pairs > limit || !problem_.techniques.probing) return {by_pairs};

    work_ += for_routes_;
    Graph& graph = adds ? certain_ : possible_;
    const States before = graph.edges(u, v);
    graph.set(u, v, state);
    Trial trial;
    trial.bound = vectorised<Registers>(problem_.kernel, [&]<class V>() {
        Gain gain;
        const auto total = [&] {
            const Cost with_pairs = adds ? by_pairs + gain.plain : by_pairs;
            return std::max(with_pairs, bound_after(gain));
        };
        for (std::size_t first = 0; first < arrivals_.size() && total() <= limit; first += size) {
            std::copy_n(&arrivals_[first], size, trial_.begin());
            const Set stale = adds ? bit(u) | bit(v) : below(size);
            follow_routes<V>(evidence, problem_.rules.model, graph, first, stale, trial_.data());
            V earlier_source{};
            for (int y = 0; y < size; ++y) {
                const std::size_t row = first + y;
                const auto stated = earlier_source & ~V(evidence.observed[row]);
                earlier_source |= evidence.source[row];
                const V fresh = adds ? trial_[y].down & stated & ~V(connected_[row])
                                     : ~V(trial_[y].down) & stated & ~V(separated_[row]);
                if (!fresh.any()) continue;
                if ((fresh & (adds ? separated_ : connected_)[row]).any()) {
                    return kInfinite;
                }
                const auto price = [&](const Prices& prices) {
                    const Rows& costly = adds ? prices.if_connected : prices.if_separated;
                    return prices.sum(row, (fresh & costly[row]).bits());
                };
                trial.decides += fresh.bits().count();
                gain.plain += price(evidence.prices);
                if (has_reduced_) gain.reduced += price(*reduced_);
            }
        }
        return total();
    });
    graph.set(u, v, before);
    return trial;
}

// Prefers the pair whose states leave the least slack. Where the faces are torn between choices the
// reduced prices are zero and foretell nothing, so deciding many statements counts as well. Returns
// nothing if the domains must be examined again.
std::optional<Branching> Bounder::probe(Domains& domains, Cost bound) {
    const Cost limit = pool_.limit(domains.joined_pairs());
    const double for_a_statement = 100 / double(problem_.evidence.lanes.slots() + 1);
    const Domains start = domains;
    std::optional<Branching> best;
    double least_work = 0;
    for (int u = 0; u < problem_.size(); ++u) {
        for (int v : Members(start.undecided(u) & above(u))) {
            if (monitor_.stopped()) return std::nullopt;
            Branching branching{u, v};
            double work = 0;
            for (int i = 0; i < 4; ++i) {
                const States state = kEachState[i];
                Cost& own = branching.bounds[i] = kInfinite;
                if (!(start.states(u, v) & state)) continue;
                const bool is_needless =
                    problem_.rules.model == Model::kMag && !is_viable(start, u, v, state);
                const Trial trial =
                    is_needless ? Trial{kInfinite} : try_state(start, u, v, state, limit);
                own = std::max(bound, trial.bound);
                if (own > limit) {
                    domains.keep(u, v, ~state);
                    if (removals) removals->push_back({u, v, state});
                } else {
                    const double slack = double(limit - own + 1) / double(limit - bound + 1) /
                                         (1 + for_a_statement * double(trial.decides));
                    work += slack * slack * slack;
                }
            }
            if (!domains.states(u, v)) return std::nullopt;
            if (!best || work < least_work) {
                best = branching;
                least_work = work;
            }
        }
    }
    return has(domains.undecided(best->u), best->v) ? best : std::nullopt;
}

}  // namespace exactpgm::chain
