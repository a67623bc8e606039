// The subproblems that wait for a thread. The lowest bound among them bounds the whole search.
//
// The one with the lowest bound goes next while there is room. When there is not, the newest does,
// which keeps the list from growing.
#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "network/branching.hpp"
#include "network/cut_finder.hpp"
#include "network/findings.hpp"
#include "network/relaxation.hpp"
#include "network/resources.hpp"

namespace exactpgm::network {

// How far the search for a subproblem's rows has got.
struct Rounds {
    CutFinder finder;
    // The bound before the last rows were added.
    double before;
    int count = 0, stalls = 0;
};

struct Node {
    Relaxation relaxation;
    bool is_root = true;
    // The features that splits have asked for.
    std::vector<Feature> required = {};
    // The split that made it, and on which side, until the effect has been noted.
    std::optional<Split> split = {};
    bool present = false;
    std::optional<Rounds> rounds = {};
};

class Frontier {
public:
    Frontier(Findings& findings, Resources& resources);

    void push(Node node);
    // Gives the worker a subproblem if one is waiting. It counts as open until `finish`.
    std::optional<Node> pop(int worker);
    void finish(int worker);
    // Whether nothing waits and no worker has a subproblem.
    bool exhausted();

private:
    struct Entry {
        Node node;
        std::size_t bytes;
    };

    Findings& findings_;
    Resources& resources_;
    std::mutex mutex_;
    std::list<Entry> open_;
    std::size_t room_, bytes_ = 0;
    // The bound of each worker's subproblem.
    std::vector<double> busy_;
};

}  // namespace exactpgm::network
