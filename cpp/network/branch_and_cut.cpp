#include "network/branch_and_cut.hpp"

#include <algorithm>
#include <list>
#include <numeric>

#include "network/acyclicity.hpp"
#include "network/annealing.hpp"
#include "network/branching.hpp"
#include "network/separation.hpp"
#include "network/zero_half.hpp"

namespace exactpgm::network {
namespace {

// A network this close to the bound is the best of its subproblem.
constexpr double kClosed = 5e-7;

struct Node {
    Relaxation relaxation;
    std::vector<Feature> required = {};
    // The split that made it, until its effect has been noted.
    std::optional<Split> split = {};
    bool present = false;
    int depth = 0;
};

// The subproblems that wait for a thread.
class Frontier {
public:
    Frontier(Findings& findings, Resources& resources)
        : findings_(findings), resources_(resources), busy_(resources.threads, kInfinity) {}

    void push(Node node) {
        const std::size_t bytes = node.relaxation.bytes();
        const std::scoped_lock lock(mutex_);
        open_.push_back({std::move(node), bytes});
        bytes_ += bytes;
        if (bytes_ > resources_.memory / 2) resources_.out_of_memory = true;
    }

    // Ends the worker's dive, and starts its next if a subproblem is waiting.
    std::optional<Node> pop(int worker) {
        const std::scoped_lock lock(mutex_);
        busy_[worker] = kInfinity;
        if (open_.empty()) return std::nullopt;
        const auto bound_of = [](const Entry& entry) { return entry.node.relaxation.bound(); };
        auto next = std::ranges::min_element(open_, {}, bound_of);
        findings_.raise_bound(std::min(bound_of(*next), std::ranges::min(busy_)));
        // Depth first keeps the list from growing.
        const std::size_t roomy = std::min<std::size_t>(resources_.memory / 8, 200 * 1e6);
        if (bytes_ > roomy || open_.size() > 2000) next = std::prev(open_.end());
        busy_[worker] = bound_of(*next);
        bytes_ -= next->bytes;
        Node node = std::move(next->node);
        open_.erase(next);
        return node;
    }

    bool exhausted() {
        const std::scoped_lock lock(mutex_);
        return open_.empty() && std::ranges::min(busy_) == kInfinity;
    }

private:
    struct Entry {
        Node node;
        std::size_t bytes;
    };

    Findings& findings_;
    Resources& resources_;
    std::mutex mutex_;
    std::list<Entry> open_;
    std::size_t bytes_ = 0;
    std::vector<double> busy_;
};

// The order in which each variable in turn has the largest share of families among its elders.
std::vector<int> rounded_order(const Families& families, const Support& support) {
    std::vector<double> ready(families.variables);
    std::vector<std::vector<int>> waiting_for(families.variables);
    std::vector<std::size_t> missing;
    for (const Share& share : support) {
        for (const int parent : share.parents) waiting_for[parent].push_back(missing.size());
        missing.push_back(share.parents.size());
        if (share.parents.empty()) ready[share.child] += share.value;
    }
    std::vector<int> order;
    while (std::ssize(order) < families.variables) {
        const int v = static_cast<int>(std::ranges::max_element(ready) - ready.begin());
        order.push_back(v);
        ready[v] = -kInfinity;
        for (const int s : waiting_for[v]) {
            if (--missing[s] == 0) ready[support[s].child] += support[s].value;
        }
    }
    return order;
}

// The solution as a network, if it takes whole families and has no cycle.
Network whole_network(const Families& families, const Support& support) {
    Network network;
    for (const Share& share : support) {
        if (share.child != std::ssize(network)) return {};
        network.push_back(share.family);
    }
    const bool whole = std::ssize(network) == families.variables;
    return whole && order_of(families, network).size() == network.size() ? network : Network{};
}

class Worker {
public:
    Worker(Findings& findings, Resources& resources, Brancher& brancher, int number,
           double most_work)
        : findings_(findings),
          resources_(resources),
          monitor_(resources.monitor),
          brancher_(brancher),
          annealer_(findings.families(), monitor_, resources.seed * 1024 + number),
          most_work_(most_work) {}

    // Adds rows until they stop paying. Returns false if the subproblem holds nothing of use.
    bool tighten(Node& node) {
        Relaxation& relaxation = node.relaxation;
        const bool root = node.depth == 0;
        const int variables = relaxation.families().variables;
        double before = relaxation.bound();
        for (int round = 0, stalls = 0; !halted(); ++round) {
            const bool open = relaxation.solve(findings_.threshold(), monitor_);
            work_ += relaxation.take_work();
            if (node.split) {
                const double reached = open ? relaxation.bound() : findings_.threshold();
                brancher_.learn(*std::exchange(node.split, std::nullopt), node.present,
                                reached - before);
            }
            if (!open) return false;
            const Support support = relaxation.support();
            if (root) {
                findings_.raise_bound(relaxation.bound());
                round_off(relaxation, support);
                annealer_.anneal(0.3 * work_, findings_);
            }
            const Network network = whole_network(relaxation.families(), support);
            if (!network.empty()) {
                const auto clause = findings_.rules().broken_by(relaxation.families(), network);
                if (!clause || round > 1000) break;
                relaxation.add(Row::of(relaxation.families(), *clause));
                continue;
            }
            const double gain = relaxation.bound() - before;
            const double gap = findings_.threshold() - relaxation.bound();
            before = relaxation.bound();
            stalls = gain > (root ? 0.002 : 0.03) * gap ? 0 : stalls + (round > 0);
            if (stalls >= (root ? 5 : 1)) break;
            const auto clusters =
                broken_clusters(support, variables, (root ? 1.5 : 1.5) * variables + 10, monitor_);
            const bool rounding = clusters.size() < 0.5 * variables;
            auto cuts =
                rounding ? zero_half_cuts(relaxation, support, 20, monitor_) : std::vector<Row>{};
            if (clusters.empty() && cuts.empty()) break;
            for (Row& row : cuts) relaxation.add(std::move(row));
            for (const Cluster& cluster : clusters) {
                if (monitor_.stopped()) break;
                relaxation.add(Row::of(relaxation.families(), cluster));
            }
            if (gain > 1e-6 || round == 0) relaxation.tidy();
            work_ += 200.0 * variables * support.size() / 10;
        }
        return true;
    }

    // Follows one side of each split, and leaves the other on the frontier.
    void dive(Node node, Frontier& frontier) {
        while (!halted() && node.relaxation.bound() <= findings_.threshold()) {
            ++resources_.nodes;
            annealer_.anneal(0.05 * work_, findings_);
            if (!propagate(node.relaxation) || !tighten(node) || halted()) return;
            node.relaxation.tidy();
            node.split = choose_split(node);
            if (!node.split) return;
            ++node.depth;
            Node other = node;
            const bool present = node.split->share > 0.5;
            take_side(other, !present);
            frontier.push(std::move(other));
            take_side(node, present);
        }
    }

    void idle() { annealer_.anneal(annealer_.work() + 1e5, findings_); }
    bool halted() const { return resources_.halted() || work_ > most_work_; }

private:
    bool propagate(Relaxation& relaxation) {
        Flags alive = relaxation.alive();
        if (!drop_cyclic_families(relaxation.families(), alive, monitor_)) return false;
        relaxation.keep_only(alive);
        return true;
    }

    static void take_side(Node& node, bool present) {
        node.present = present;
        node.split->apply(node.relaxation, present);
        if (present) node.required.push_back(node.split->feature);
    }

    void round_off(const Relaxation& relaxation, const Support& support) {
        const Network network = annealer_.descend(rounded_order(relaxation.families(), support));
        if (!network.empty()) findings_.offer(findings_.families(), network);
    }

    // Nothing, if the subproblem is finished.
    std::optional<Split> choose_split(const Node& node) {
        const Relaxation& relaxation = node.relaxation;
        const Families& families = relaxation.families();
        const Support support = relaxation.support();
        const Network network = whole_network(families, support);
        if (!network.empty() && !findings_.rules().broken_by(families, network)) {
            findings_.offer(families, network);
            if (families.cost_of(network) <= relaxation.bound() + kClosed) {
                if (!findings_.goal().several()) return std::nullopt;
                return split_from_class(relaxation, network, node.required);
            }
        }
        if (annealer_.work() < 0.15 * work_) round_off(relaxation, support);
        auto split =
            brancher_.on_feature(relaxation, support, findings_.threshold(), monitor_, work_);
        // Only a simplex method that failed leaves a required feature fractional.
        if (!split || std::ranges::count(node.required, split->feature)) {
            split = split_on_families(relaxation, support);
        }
        if (!split) offer_last_choice(relaxation);
        return split;
    }

    // With one family left to each variable, the answer needs no simplex method.
    void offer_last_choice(const Relaxation& relaxation) {
        const Families& families = relaxation.families();
        Support only;
        for (int f = 0; f < families.size(); ++f) {
            if (relaxation.alive()[f]) only.push_back({f, families.child[f], {}, 1});
        }
        const Network network = whole_network(families, only);
        if (!network.empty()) findings_.offer(families, network);
    }

    Findings& findings_;
    Resources& resources_;
    const Monitor& monitor_;
    Brancher& brancher_;
    Annealer annealer_;
    double most_work_, work_ = 0;
};

}  // namespace

bool branch_and_cut(const Families& families, Findings& findings, Resources& resources,
                    double most_work) {
    Brancher brancher;
    Worker first(findings, resources, brancher, 0, most_work);
    Node root{Relaxation(families)};
    for (const Clause& clause : findings.rules().fixed_clauses()) {
        Row row = Row::of(families, clause);
        row.permanent = true;
        root.relaxation.add(std::move(row));
    }
    if (!first.tighten(root)) return true;
    if (first.halted()) return false;

    Frontier frontier(findings, resources);
    root.depth = 1;
    frontier.push(std::move(root));
    std::atomic<bool> abandoned = false;
    resources.monitor.parallel(resources.threads, [&](int number) {
        std::optional<Worker> own;
        Worker& worker =
            number ? own.emplace(findings, resources, brancher, number, most_work) : first;
        while (!worker.halted() && !abandoned) {
            if (auto node = frontier.pop(number)) {
                worker.dive(std::move(*node), frontier);
            } else if (frontier.exhausted()) {
                return;
            } else {
                worker.idle();
            }
        }
        abandoned = true;
    });
    return !abandoned;
}

}  // namespace exactpgm::network
