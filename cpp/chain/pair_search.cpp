#include "chain/pair_search.hpp"

#include <algorithm>
#include <stdexcept>

namespace exactpgm::chain {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";

}  // namespace

PairSearch::PairSearch(const Problem& problem, Pool& pool, Monitor& monitor,
                       const Resources& resources)
    : problem_(problem),
      pool_(pool),
      monitor_(monitor),
      resources_(resources),
      faces_(problem, monitor),
      workers_(resources.threads),
      held_(resources.threads, kInfinite) {
    queue_.insert({problem.rules.allowed, problem.evidence.constant});
}

Cost PairSearch::bound() const {
    return std::min(std::ranges::min(held_), queue_.empty() ? kInfinite : queue_.begin()->bound);
}

Work PairSearch::run(Work turn) {
    // Below this, starting threads costs more than they save.
    constexpr Work kWorthSharing = 2'000'000;
    const Work before = work_;
    turn_ends_ = before + turn + 1;
    monitor_.parallel(turn < kWorthSharing ? 1 : resources_.threads, [&](int index) {
        Worker& worker = worker_at(index);
        while (exchange(index)) dive(worker);
    });
    return work_ - before;
}

PairSearch::Worker& PairSearch::worker_at(int index) {
    std::unique_ptr<Worker>& worker = workers_[index];
    if (!worker) {
        worker.reset(new Worker{{problem_, faces_, pool_, monitor_},
                                {problem_, pool_, monitor_, resources_.seed + index + 1},
                                {}});
    }
    return *worker;
}

Work PairSearch::confine_to(const OpenNodes& nodes) {
    Bounder& bounder = worker_at(0).bounder;
    bounder.warm_up(problem_.rules.allowed);
    const auto start = keep(bounder.iterate);
    examined_ = 1;
    queue_.clear();
    for (const auto& [bound, digits] : nodes) {
        Domains domains = problem_.rules.allowed;
        if (!digits.empty() && std::ssize(digits) != problem_.size() * (problem_.size() - 1))
            throw std::invalid_argument("an open node is not one of this problem");
        auto digit = digits.begin();
        for (int u = 0; u < problem_.size(); ++u) {
            for (int v = u + 1; v < problem_.size() && digit != digits.end(); ++v) {
                domains.keep(u, v, static_cast<States>(kDigits.find(*digit++)));
                domains.claim(u, v, static_cast<Claims>(kDigits.find(*digit++)));
            }
        }
        queue_.insert({domains, bound, start});
    }
    return bounder.take_work();
}

OpenNodes PairSearch::open_nodes() const {
    OpenNodes nodes;
    for (const auto& [domains, bound, start] : queue_) {
        std::string& digits = nodes.emplace_back(bound, "").second;
        for (int u = 0; u < problem_.size(); ++u) {
            for (int v = u + 1; v < problem_.size(); ++v)
                digits += {kDigits[domains.states(u, v)], kDigits[domains.claims(u, v)]};
        }
    }
    return nodes;
}

std::shared_ptr<const Iterate> PairSearch::keep(const Iterate& iterate) {
    kept_bytes_ += iterate.bytes();
    return {new Iterate(iterate), [this](const Iterate* kept) {
                kept_bytes_ -= kept->bytes();
                delete kept;
            }};
}

// Longer and longer dives keep the queue small.
void PairSearch::dive(Worker& worker) {
    constexpr int kShortestDive = 32;
    std::vector<Node>& nodes = worker.nodes;
    for (auto left = kShortestDive + examined_ / 64; left && !nodes.empty() && !paused();) {
        if (nodes.back().bound > pool_.limit() || pool_.satisfied()) {
            nodes.pop_back();
            continue;
        }
        expand(worker);
        const Work work = worker.bounder.take_work();
        work_ += work;
        ++examined_;
        --left;
        worker.work += work;
        look_for_graphs(worker);
        if (nodes.size() > 1 && waiting_.load(std::memory_order_relaxed)) return;
    }
}

void PairSearch::look_for_graphs(Worker& worker) {
    const Work due = is_large() ? worker.work : worker.work / 16;
    if (worker.local.work() >= due) return;
    if (const auto graph = worker.bounder.suggestion()) worker.local.descend_from(*graph);
    while (worker.local.work() < due && !monitor_.stopped() && !pool_.satisfied())
        worker.local.run(1);
}

// Replaces the last node by its children, the most promising last.
void PairSearch::expand(Worker& worker) {
    std::vector<Node>& nodes = worker.nodes;
    Node node = nodes.back();
    Bounder& bounder = worker.bounder;
    if (node.start && node.start != worker.warm_from) bounder.iterate = *node.start;
    worker.warm_from.reset();
    auto branching = bounder.examine(node.domains, node.bound, examined_ == 0);
    if (monitor_.stopped()) {
        nodes.back().bound = node.bound;
        return;
    }
    nodes.pop_back();
    if (!branching) return;

    // Growth may need most of the memory.
    const std::size_t room = resources_.memory / (problem_.rules.model == Model::kAmp ? 8 : 2);
    if (!node.start || kept_bytes_ + bounder.iterate.bytes() <= room)
        node.start = keep(bounder.iterate);
    worker.warm_from = node.start;
    std::ranges::reverse(branching->branches);
    std::ranges::stable_sort(branching->branches, std::greater{}, &Branch::bound);
    for (const Branch& branch : branching->branches) {
        if (!branch.states) continue;
        nodes.push_back({node.domains, branch.bound, node.start});
        nodes.back().domains.keep(branching->u, branching->v, branch.states);
        nodes.back().domains.claim(branching->u, branching->v, branch.claims);
    }
}

// Replaces what is left of a worker's nodes by the best open one. False when the turn is over.
bool PairSearch::exchange(int index) {
    Worker& worker = *workers_[index];
    std::vector<Node>& nodes = worker.nodes;
    std::unique_lock lock(mutex_);
    const bool full = queue_.size() * sizeof(Node) > resources_.memory / 4;
    if (full && !nodes.empty() && !paused()) return true;
    for (const Node& node : nodes) queue_.insert(queue_.lower_bound(node), node);
    nodes.clear();
    held_[index] = kInfinite;
    queue_.erase(queue_.upper_bound({{}, pool_.limit()}), queue_.end());
    changed_.notify_all();
    ++waiting_;
    while (queue_.empty() && bound() < kInfinite && !paused()) {
        if (is_large()) {
            lock.unlock();
            worker.local.run(1);
            lock.lock();
        }
        if (queue_.empty()) changed_.wait_for(lock, std::chrono::milliseconds(is_large() ? 1 : 20));
    }
    --waiting_;
    if (queue_.empty() || paused()) return false;
    nodes.push_back(queue_.extract(queue_.begin()).value());
    held_[index] = nodes.back().bound;
    pool_.report_bound(bound());
    return true;
}

}  // namespace exactpgm::chain
