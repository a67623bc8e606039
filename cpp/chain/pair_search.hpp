// Branch and bound over the states of pairs, for every model, rule and set of statements.
//
// Threads share a queue of open nodes. Each takes the node with the least bound, searches below it
// depth first for a while, and puts back what is left (hybrid best-first search). That shares the
// work, and the least bound in the queue is a global one that rises as the search goes on.
#pragma once

#include <condition_variable>
#include <memory>
#include <set>

#include "chain/bounder.hpp"
#include "chain/local_search.hpp"
#include "chain/search.hpp"

namespace exactpgm::chain {

// For each, a bound and hexadecimal digits for each pair's states and claims. No digits is the
// root.
using OpenNodes = std::vector<std::pair<Cost, std::string>>;

class PairSearch {
public:
    PairSearch(const Problem& problem, Pool& pool, Monitor& monitor, const Resources& resources);

    // Goes on for about this much work, or until the search is complete.
    Work run(Work turn);

    // Takes up what another search of the same problem left, in place of the root. Returns the
    // work of preparing for that.
    Work confine_to(const OpenNodes& nodes);
    OpenNodes open_nodes() const;

    // As `Proof::bound`, but infinite once the search is complete.
    Cost bound() const;
    std::uint64_t nodes() const { return examined_; }

private:
    struct Node {
        Domains domains;
        Cost bound;
        // That of its parent, or of an earlier ancestor where memory is short.
        std::shared_ptr<const Iterate> start = {};

        bool operator<(const Node& other) const { return bound < other.bound; }
    };

    struct Worker {
        Bounder bounder;
        LocalSearch local;
        // The nodes of its dive, the next one last.
        std::vector<Node> nodes;
        // The start that the bounder's own iterate equals, or improves on.
        std::shared_ptr<const Iterate> warm_from = {};
        Work work = 0;
    };

    Worker& worker_at(int index);
    std::shared_ptr<const Iterate> keep(const Iterate& iterate);
    void dive(Worker& worker);
    void look_for_graphs(Worker& worker);
    void expand(Worker& worker);
    bool exchange(int index);
    // A proof is then unlikely, so local search gets half the work, and that of idle threads.
    bool is_large() const { return problem_.size() > 16; }
    bool paused() const { return monitor_.stopped() || work_ >= turn_ends_; }

    const Problem& problem_;
    Pool& pool_;
    Monitor& monitor_;
    const Resources resources_;
    const Faces faces_;
    std::atomic<std::size_t> kept_bytes_{0};
    std::vector<std::unique_ptr<Worker>> workers_;
    Work turn_ends_ = 0;
    std::atomic<Work> work_{0};
    std::atomic<std::uint64_t> examined_{0};
    std::atomic<int> waiting_{0};

    std::mutex mutex_;
    std::condition_variable changed_;
    std::multiset<Node> queue_;
    // The bound of the node that each worker took.
    std::vector<Cost> held_;
};

}  // namespace exactpgm::chain
