#include "chain/pair_search.hpp"

#include <algorithm>
#include <condition_variable>

#include "chain/bounder.hpp"
#include "chain/local_search.hpp"

namespace exactpgm::chain {
namespace {

struct Node {
    Domains domains;
    Cost bound;
};

class OpenNodes {
public:
    OpenNodes(Node root, Pool& pool, Monitor& monitor, const Resources& resources)
        : pool_(pool),
          monitor_(monitor),
          capacity_(resources.memory / sizeof(Node)),
          held_(resources.threads, kInfinite) {
        queue_.emplace(root.bound, root.domains);
    }

    // Replaces what is left of the worker's nodes by the best open one. False when all is done.
    bool exchange(int worker, std::vector<Node>& nodes) {
        std::unique_lock lock(mutex_);
        if (!nodes.empty() && queue_.size() > capacity_ && !monitor_.stopped()) return true;
        for (const Node& node : nodes)
            queue_.emplace_hint(queue_.lower_bound(node.bound), node.bound, node.domains);
        nodes.clear();
        held_[worker] = kInfinite;
        queue_.erase(queue_.upper_bound(pool_.limit()), queue_.end());
        changed_.notify_all();
        ++waiting_;
        while (queue_.empty() && bound() < kInfinite && !monitor_.stopped()) {
            changed_.wait_for(lock, std::chrono::milliseconds(20));
        }
        --waiting_;
        if (queue_.empty() || monitor_.stopped()) return false;
        const auto best = queue_.extract(queue_.begin());
        nodes.push_back({best.mapped(), best.key()});
        held_[worker] = best.key();
        monitor_.set_bound(static_cast<double>(std::min(bound(), pool_.best())));
        return true;
    }

    bool has_idle_worker() const { return waiting_.load(std::memory_order_relaxed) > 0; }

    Cost bound() const {
        return std::min(std::ranges::min(held_),
                        queue_.empty() ? kInfinite : queue_.begin()->first);
    }

private:
    Pool& pool_;
    Monitor& monitor_;
    const std::size_t capacity_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::multimap<Cost, Domains> queue_;
    // The bound of the node that each worker took.
    std::vector<Cost> held_;
    std::atomic<int> waiting_{0};
};

// Replaces the last node by its children, the most promising last.
void expand(Bounder& bounder, std::vector<Node>& nodes, const Monitor& monitor) {
    Node node = nodes.back();
    const auto branching = bounder.examine(node.domains, node.bound);
    if (monitor.stopped()) {
        nodes.back().bound = node.bound;
        return;
    }
    nodes.pop_back();
    if (!branching) return;
    std::array order{3, 2, 1, 0};
    std::ranges::stable_sort(order, std::greater{}, [&](int i) { return branching->bounds[i]; });
    for (int i : order) {
        if (branching->bounds[i] == kInfinite) continue;
        nodes.push_back({node.domains, branching->bounds[i]});
        nodes.back().domains.keep(branching->u, branching->v, kEachState[i]);
    }
}

}  // namespace

Proof search_pairs(const Problem& problem, Pool& pool, Monitor& monitor,
                   const Resources& resources) {
    const Faces faces(problem, monitor);
    const Node root{problem.rules.allowed, std::max(pool.floor(), problem.evidence.constant)};
    OpenNodes open(root, pool, monitor, resources);
    std::atomic<std::uint64_t> examined = 0;
    monitor.parallel(resources.threads, [&](int worker) {
        std::vector<Node> nodes;
        if (!open.exchange(worker, nodes)) return;
        Bounder bounder(problem, faces, pool, monitor);
        LocalSearch local(problem, pool, monitor, resources.seed + worker + 1);
        std::uint64_t count = 0;
        do {
            // Longer and longer dives keep the queue small and the shifted costs warm.
            const std::uint64_t end = count + 16 + count / 64;
            while (!nodes.empty() && count < end && !monitor.stopped()) {
                if (nodes.back().bound > pool.limit()) {
                    nodes.pop_back();
                    continue;
                }
                expand(bounder, nodes, monitor);
                if (++count % 32 == 0) local.run(1);
                if (nodes.size() > 1 && open.has_idle_worker()) break;
            }
        } while (open.exchange(worker, nodes));
        examined += count;
    });
    return {open.bound(), examined};
}

}  // namespace exactpgm::chain
