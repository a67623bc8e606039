// Branch and bound over the states of pairs, for every model, rule and set of statements.
//
// Threads share a queue of open nodes. Each takes the node with the least bound, searches below it
// depth first for a while, and puts back what is left (hybrid best-first search). That shares the
// work, and the least bound in the queue is a global one that rises as the search goes on.
#pragma once

#include <condition_variable>

#include "chain/bounder.hpp"
#include "chain/local_search.hpp"
#include "chain/search.hpp"

namespace exactpgm::chain {

// For each, a bound and a hexadecimal digit for the states of each pair. No digits is the root.
using OpenNodes = std::vector<std::pair<Cost, std::string>>;

class PairSearch {
public:
    PairSearch(const Problem& problem, Pool& pool, Monitor& monitor, const Resources& resources);

    // Goes on for about this much work, or until the search is complete.
    Work run(Work turn);

    // Takes up what another search of the same problem left, in place of the root.
    void confine_to(const OpenNodes& nodes);
    OpenNodes open_nodes() const;

    // As `Proof::bound`, but infinite once the search is complete.
    Cost bound() const;
    std::uint64_t nodes() const { return examined_; }

private:
    struct Node {
        Domains domains;
        Cost bound;
        // How many splits this dive has made above it.
        std::size_t depth = 0;
    };

    struct Worker {
        Bounder bounder;
        LocalSearch local;
        // The nodes of its dive, the next one last.
        std::vector<Node> nodes;
        // The shifts after each of the dive's splits, as far as there is room.
        std::vector<Shifts> shifts = {};
        // The depth of the nodes that the bounder's own shifts suit.
        std::optional<std::size_t> warm_for = {};
        Work work = 0;
    };

    Worker& worker_at(int index);
    void dive(Worker& worker);
    void expand(Worker& worker);
    bool exchange(int index);
    // A proof is then unlikely, so local search gets half the work, and that of idle threads.
    bool is_large() const { return problem_.size() > 13; }
    bool paused() const { return monitor_.stopped() || work_ >= turn_ends_; }

    const Problem& problem_;
    Pool& pool_;
    Monitor& monitor_;
    const Resources resources_;
    const Faces faces_;
    std::vector<std::unique_ptr<Worker>> workers_;
    // Written before any other node is open.
    Shifts at_root_;
    Work turn_ends_ = 0;
    std::atomic<Work> work_{0};
    std::atomic<std::uint64_t> examined_{0};
    std::atomic<int> waiting_{0};

    std::mutex mutex_;
    std::condition_variable changed_;
    std::multimap<Cost, Domains> queue_;
    // The bound of the node that each worker took.
    std::vector<Cost> held_;
};

}  // namespace exactpgm::chain
