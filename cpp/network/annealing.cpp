#include "network/annealing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "network/options.hpp"

namespace exactpgm::network {

namespace {

std::optional<Families> without_blocks(const Families& families) {
    if (families.blocks.empty()) return std::nullopt;
    Flags ordinary(families.size());
    for (int f = 0; f < families.size(); ++f) ordinary[f] = !families.in_block(f);
    return families.only(ordinary);
}

}  // namespace

Annealer::Annealer(const Families& table, const Monitor& monitor, std::uint64_t seed)
    : without_blocks_(without_blocks(table)),
      families_(without_blocks_ ? *without_blocks_ : table),
      monitor_(monitor),
      random_(scrambled(seed)),
      runs_of_parent_(table.variables),
      with_(table.variables),
      without_(table.variables),
      own_(table.variables),
      totals_(table.variables),
      before_(table.variables),
      run_of_child_(table.variables) {
    const Families& families = families_;
    std::vector<int> next(families.variables + 1);
    for (int f = 0; f < families.size(); ++f) {
        families.for_each_parent(f, [&](int p) { ++next[p + 1]; });
        missing_cost_ = std::max(missing_cost_, 2 * families.cost[f]);
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    with_parent_.resize(next.back());
    for (int f = 0; f < families.size(); ++f) {
        families.for_each_parent(f, [&](int p) {
            auto& runs = runs_of_parent_[p];
            const int child = families.child[f];
            if (runs.empty() || runs.back().child != child) runs.push_back({child, next[p], 0});
            with_parent_[next[p]] = f;
            runs.back().end = ++next[p];
        });
    }
    monitor.spend(8.0 * with_parent_.size() + 2.0 * families.bits.size());
}

Network Annealer::descend(const std::vector<int>& order) {
    State state = state_of(order);
    const State start = state;
    settle(state, order, nullptr);
    if (complete(state)) return network_of(state);
    return complete(start) ? network_of(start) : Network{};
}

Network Annealer::network_of(const State& state) const {
    Network network = state.choice;
    for (int& f : network) f = families_.origin[f];
    return network;
}

void Annealer::anneal(double target, Findings& findings) {
    while (work() < target && !monitor_.stopped()) {
        if (sweeps_left_ == 0) reheat();
        sweep(state_, region_, temperature_, &findings);
        temperature_ *= cooling_;
        if (--sweeps_left_ == 0) settle(state_, region_, &findings);
    }
}

// Temperatures follow what the best order loses for each variable, so they have no unit.
void Annealer::reheat() {
    if (best_.order.empty()) {
        std::vector<int> order(families_.variables);
        std::iota(order.begin(), order.end(), 0);
        State first = state_of(order);
        settle(first, order, nullptr);
    }
    const double variables = families_.variables;
    const double loss = best_.cost / variables;
    if (runs_ == 0 || state_.cost > best_.cost + options.wandering * loss) state_ = best_;
    // Half of the runs move all variables.
    choose_region(options.annealing_region *
                  std::pow(std::max(variables / options.annealing_region, 1.0), 2 * uniform()));
    temperature_ = loss * std::pow(options.coolest_start, uniform());
    sweeps_left_ = static_cast<int>(8 + 3 * std::sqrt(runs_++));
    cooling_ = std::pow(options.cooling, 1.0 / sweeps_left_);
}

// A connected piece of the best network. Heating all of a large network at once would spoil more
// than it mends.
void Annealer::choose_region(double size) {
    const int n = families_.variables;
    std::vector<std::vector<int>> neighbours(n);
    for (int v = 0; v < n; ++v) {
        if (best_.choice[v] == families_.starts[v + 1]) continue;
        families_.for_each_parent(best_.choice[v], [&](int parent) {
            neighbours[v].push_back(parent);
            neighbours[parent].push_back(v);
        });
    }
    region_.clear();
    Flags inside(n);
    std::vector<int> border;
    while (std::ssize(region_) < std::min<double>(size, n)) {
        if (border.empty()) border.push_back(static_cast<int>(uniform() * n));
        std::swap(border[static_cast<std::size_t>(uniform() * border.size())], border.back());
        const int v = border.back();
        border.pop_back();
        if (std::exchange(inside[v], true)) continue;
        region_.push_back(v);
        border.insert(border.end(), neighbours[v].begin(), neighbours[v].end());
    }
    work_ += 100.0 * n;
}

void Annealer::settle(State& state, const std::vector<int>& moved, Findings* findings) {
    for (double before = kInfinity; state.cost < before - 1e-6;) {
        before = state.cost;
        sweep(state, moved, 0, findings);
    }
}

void Annealer::sweep(State& state, const std::vector<int>& moved, double temperature,
                     Findings* findings) {
    for (const int v : moved) {
        if (!monitor_.stopped()) move(state, v, temperature);
    }
    work_.pay(monitor_);
    if (best_.order.empty() || state.cost < best_.cost + 1e-9) best_ = state;
    if (findings && state.cost <= findings->threshold() && complete(state)) {
        findings->offer(findings->families(), network_of(state));
    }
}

void Annealer::move(State& state, int v, double temperature) {
    auto& [order, choice, cost] = state;
    const int current = static_cast<int>(std::ranges::find(order, v) - order.begin());
    order.erase(order.begin() + current);
    const int last = static_cast<int>(order.size());

    std::ranges::fill(before_.words, 0);
    before_.insert(v);
    for (const Run& run : runs_of_parent_[v]) run_of_child_[run.child] = run;
    for (int i = 0; i < last; ++i) {
        const int u = order[i];
        with_[i] = without_[i] = choice[u];
        if (i < current) {
            with_[i] = better_with(u, choice[u], before_);
        } else if (choice[u] < families_.starts[u + 1] && families_.has_parent(choice[u], v)) {
            before_.erase(v);
            without_[i] = first_within(u, choice[u] + 1, before_);
            before_.insert(v);
        }
        before_.insert(u);
    }
    for (const Run& run : runs_of_parent_[v]) run_of_child_[run.child] = {};
    double others = 0;
    for (int place = last, f = families_.starts[v]; place >= 0; --place) {
        if (place < last) {
            const int u = order[place];
            before_.erase(u);
            if (with_[place] != without_[place]) {
                others += cost_of(u, with_[place]) - cost_of(u, without_[place]);
            }
        }
        own_[place] = f = place == current ? choice[v] : first_within(v, f, before_);
        totals_[place] = others + cost_of(v, f);
    }

    const int place = draw_place(current, temperature);
    for (int i = std::min(place, current); i < std::max(place, current); ++i) {
        choice[order[i]] = i < place ? without_[i] : with_[i];
    }
    choice[v] = own_[place];
    order.insert(order.begin() + place, v);
    cost += totals_[place] - totals_[current];
    work_ += 100 + 20.0 * last;
}

int Annealer::draw_place(int current, double temperature) {
    const double least = *std::ranges::min_element(totals_);
    double sum = 0, weight = 0;
    int place = current;
    const auto weight_at = [&](std::size_t i) {
        if (i > 0 && totals_[i] == totals_[i - 1]) return weight;
        const double excess = totals_[i] - least;
        if (excess <= 0) return weight = 1;
        return weight = excess < 12 * temperature ? std::exp(-excess / temperature) : 0;
    };
    for (std::size_t i = 0; i < totals_.size(); ++i) sum += weight_at(i);
    sum *= uniform();
    for (std::size_t i = 0; i < totals_.size() && sum >= 0; ++i) {
        sum -= weight_at(i);
        if (weight > 0) place = static_cast<int>(i);
    }
    return place;
}

Annealer::State Annealer::state_of(const std::vector<int>& order) {
    State state{order, std::vector<int>(order.size())};
    VariableSet placed(families_.variables);
    for (const int v : order) {
        state.choice[v] = first_within(v, families_.starts[v], placed);
        state.cost += cost_of(v, state.choice[v]);
        placed.insert(v);
    }
    return state;
}

double Annealer::cost_of(int v, int f) const {
    return f < families_.starts[v + 1] ? families_.cost[f] : missing_cost_;
}

bool Annealer::complete(const State& state) const {
    return std::ranges::all_of(state.order,
                               [&](int v) { return state.choice[v] < families_.starts[v + 1]; });
}

int Annealer::first_within(int v, int from, const VariableSet& set) {
    const int end = families_.starts[v + 1];
    const Word* words = set.words.data();
    int f = from;
    while (f < end && !families_.within(f, words)) ++f;
    work_ += f - from;
    return f;
}

int Annealer::better_with(int v, int current, const VariableSet& set) {
    const int first = run_of_child_[v].first, end = run_of_child_[v].end;
    const Word* words = set.words.data();
    int k = first;
    while (k < end && with_parent_[k] < current && !families_.within(with_parent_[k], words)) ++k;
    work_ += 2 * (k - first);
    return k < end ? std::min(with_parent_[k], current) : current;
}

double Annealer::uniform() { return (scrambled(random_ += 0x9e3779b97f4a7c15) >> 11) * 0x1p-53; }

}  // namespace exactpgm::network
