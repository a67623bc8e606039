// See search.hpp.
#include "orders/search.hpp"

#include <algorithm>
#include <deque>
#include <random>
#include <utility>

#include "orders/first_order.hpp"
#include "orders/moves.hpp"

namespace exactpgm::orders {
namespace {

constexpr double kLeastGain = 1e-5;
// How many trials, and how many variables of a sweep, are dealt out to the threads at once.
constexpr int kBatch = 16, kChunk = 64;
constexpr int kMostThrown = 2;

// A variable's moves are tried again only after a family near it has changed.
class Descent {
public:
    Descent(FamilyStore& store, const Rules& rules, const Monitor& monitor)
        : mover(store, rules, monitor), is_waiting_(rules.size()) {}

    void wake(int variable) {
        if (!std::exchange(is_waiting_[variable], 1)) waiting_.push_back(variable);
    }

    void apply(Network& network, const Move& move, bool wakes) {
        before_.clear();
        for (const Family* family : move.families)
            before_.push_back(network.families[family->child]);
        Mover::apply(network, move);
        if (!wakes) return;
        for (const Family* was : before_) {
            const Family* now = network.families[was->child];
            if (now == was) continue;
            wake(now->child);
            for (const int u : was->parents) wake(u);
            for (const int u : now->parents) wake(u);
        }
    }

    void run(Network& network, std::mt19937_64& random, const Monitor& monitor) {
        while (!waiting_.empty()) {
            std::swap(waiting_[random() % waiting_.size()], waiting_.back());
            const int variable = waiting_.back();
            waiting_.pop_back();
            if (!monitor.stopped()) {
                const Move& move = mover.best_move(network, variable, random());
                apply(network, move, move.gain > kLeastGain);
            }
            is_waiting_[variable] = 0;
        }
    }

    // Throws a few neighbouring variables to random places, and descends from there.
    void trial(Network& network, std::uint64_t seed, const Monitor& monitor) {
        std::mt19937_64 random(seed);
        const std::size_t size = network.order.size();
        int variable = random() % size;
        for (int kicks = 1 + random() % kMostThrown; kicks > 0; --kicks) {
            const Family* family = network.families[variable];
            wake(variable);
            apply(network, mover.move_to(network, variable, random() % size), true);
            variable = family->parents.empty() ? waiting_[random() % waiting_.size()]
                                               : family->parents[random() % family->parents.size()];
        }
        run(network, random, monitor);
    }

    Mover mover;

private:
    std::vector<int> waiting_;
    std::vector<char> is_waiting_;
    std::vector<const Family*> before_;
};

class Search {
public:
    Search(TermsByChild terms, const Rules& rules, const Effort& effort, Monitor& monitor)
        : rules_(rules),
          effort_(effort),
          monitor_(monitor),
          store_(terms, rules, monitor),
          random_(effort.seed) {
        for (int worker = 0; worker < std::min(effort.threads, kBatch); ++worker)
            workers_.emplace_back(store_, rules, monitor);
    }

    Found run(const ParentLists& start) {
        if (!begin(start)) return {{}, {}, work(), !monitor_.stopped()};
        while (sweep() && may_go_on()) {
        }
        double idle = 0;
        for (int since = 0; idle < effort_.patience && may_go_on(); since += kBatch) {
            const double before = best_score_;
            run_trials();
            if (since >= rules_.size()) {
                since = 0;
                sweep();
            }
            idle = best_score_ > before + kLeastGain ? 0 : idle + kBatch;
        }
        Found found{best_, scores_, work(), !monitor_.stopped()};
        for (int v = 0; v < rules_.size() && effort_.lists_families && !monitor_.stopped(); ++v) {
            for (const Family* family : store_.undominated(v)) {
                found.families.emplace_back(
                    v, std::vector(family->parents.begin(), family->parents.end()), family->score);
            }
        }
        return found;
    }

private:
    template <class Job>
    void for_each(std::size_t count, const Job& job) {
        monitor_.share_out(workers_.size(), count, job);
    }

    bool begin(const ParentLists& start) {
        const int size = rules_.size();
        network_.families.resize(size);
        for_each(size, [&](int worker, int v) {
            network_.families[v] = workers_[worker].mover.find(v, {});
        });
        if (monitor_.stopped()) return false;
        network_.set_order(first_order(rules_, network_.families, start));
        if (std::ssize(network_.order) < size) return false;
        for_each(size,
                 [&](int worker, int v) { workers_[worker].mover.settle(network_, v, start[v]); });
        keep_if_best();
        return true;
    }

    // Gives every variable its best move. Those that have one are picked out side by side.
    bool sweep() {
        const double before = network_.score();
        const std::vector<int> variables = shuffled();
        std::vector<Network> copies(workers_.size());
        std::vector<char> has_move(kChunk);
        for (std::size_t first = 0; first < variables.size() && may_go_on(); first += kChunk) {
            const auto chunk = std::span(variables).subspan(
                first, std::min<std::size_t>(kChunk, variables.size() - first));
            const std::uint64_t tie = random_();
            std::ranges::fill(copies, network_);
            for_each(chunk.size(), [&](int worker, std::size_t item) {
                has_move[item] = !workers_[worker]
                                      .mover.best_move(copies[worker], chunk[item], tie + item)
                                      .families.empty();
            });
            for (std::size_t item = 0; item < chunk.size() && !monitor_.stopped(); ++item) {
                if (has_move[item])
                    Mover::apply(network_,
                                 workers_[0].mover.best_move(network_, chunk[item], tie + item));
            }
            keep_if_best();
        }
        return network_.score() > before + kLeastGain;
    }

    // Trials from one network mostly change different families, so their gains can be added up.
    void run_trials() {
        // Many orders fit one network, and each offers other moves.
        reorder(network_, shuffled());
        const Network base = network_;
        const double before = base.score();
        const std::uint64_t seed = random_();
        std::vector<Network> trials(kBatch, base);
        std::vector<std::pair<double, int>> gains(kBatch);
        for_each(kBatch, [&](int worker, int item) {
            workers_[worker].trial(trials[item], seed + item, monitor_);
            gains[item] = {trials[item].score() - before, item};
        });
        std::ranges::sort(gains, std::greater{});
        for (const auto& [gain, item] : gains) {
            if (gain > -kLeastGain && !monitor_.stopped()) merge(base, trials[item]);
        }
        keep_if_best();
    }

    void merge(const Network& base, const Network& trial) {
        Network merged = network_;
        bool is_first = true;
        for (int v = 0; v < rules_.size(); ++v) {
            is_first &= network_.families[v] == base.families[v];
            if (trial.families[v] == base.families[v]) continue;
            if (network_.families[v] != base.families[v]) return;
            merged.families[v] = trial.families[v];
        }
        if (is_first) merged = trial;
        if (is_first || reorder(merged, network_.order)) network_ = std::move(merged);
    }

    // The library's shuffle differs between compilers.
    std::vector<int> shuffled() {
        std::vector<int> variables = network_.order;
        for (std::size_t place = variables.size(); place > 1; --place)
            std::swap(variables[place - 1], variables[random_() % place]);
        return variables;
    }

    // Takes the variables as `wishes` has them, each after its ancestors. False if there is a
    // cycle.
    bool reorder(Network& network, const std::vector<int>& wishes) {
        enum Mark : char { kNew, kOpen, kPlaced };
        std::vector<Mark> marks(wishes.size(), kNew);
        std::vector<int> order, stack;
        for (const int wish : wishes) {
            for (stack = {wish}; !stack.empty();) {
                const int v = stack.back();
                if (marks[v] != kNew) {
                    if (std::exchange(marks[v], kPlaced) == kOpen) order.push_back(v);
                    stack.pop_back();
                    continue;
                }
                marks[v] = kOpen;
                for (const int u : network.families[v]->parents) {
                    if (marks[u] == kOpen) return false;
                    if (marks[u] == kNew) stack.push_back(u);
                }
            }
        }
        network.set_order(std::move(order));
        return true;
    }

    void keep_if_best() {
        const double score = network_.score();
        if (!best_.empty() && score <= best_score_ + kLeastGain) return;
        best_score_ = score;
        best_ = parents();
        scores_.clear();
        for (const Family* family : network_.families)
            scores_.push_back(family->score < kBarred / 2 ? -scoring::kInfinity : family->score);
        std::vector<std::int32_t> arrows;
        for (int v = 0; v < rules_.size(); ++v) {
            for (const int u : best_[v]) arrows.insert(arrows.end(), {u, v});
        }
        monitor_.set_best(score, std::move(arrows));
    }

    ParentLists parents() const {
        ParentLists lists;
        for (const Family* family : network_.families)
            lists.emplace_back(family->parents.begin(), family->parents.end());
        return lists;
    }

    double work() const {
        double total = store_.work();
        for (const Descent& worker : workers_) total += worker.mover.work;
        return total;
    }

    // No trial may be under way, since the store may be emptied.
    bool may_go_on() {
        if (store_.memory() > effort_.memory) {
            const ParentLists kept = parents();
            store_.clear();
            for (int v = 0; v < rules_.size(); ++v)
                network_.families[v] = workers_[0].mover.find(v, kept[v]);
        }
        return !monitor_.stopped() && work() < effort_.most_work;
    }

    const Rules& rules_;
    const Effort& effort_;
    Monitor& monitor_;
    FamilyStore store_;
    std::mt19937_64 random_;
    std::deque<Descent> workers_;
    Network network_;
    ParentLists best_;
    std::vector<double> scores_;
    double best_score_ = 0;
};

}  // namespace

Found search_orders(TermsByChild terms, const Rules& rules, const ParentLists& start,
                    const Effort& effort, Monitor& monitor) {
    if (terms.empty()) return {.finished = true};
    return Search(terms, rules, effort, monitor).run(start);
}

}  // namespace exactpgm::orders
