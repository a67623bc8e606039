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
#include "network/findings.hpp"
#include "network/relaxation.hpp"
#include "network/resources.hpp"

namespace exactpgm::network {

struct Node {
    Relaxation relaxation;
    bool is_root = true;
    // The features that splits have asked for.
    std::vector<Feature> required = {};
    // The split that made it, and on which side, until the effect has been noted.
    std::optional<Split> split = {};
    bool present = false;
};

class Frontier {
public:
    Frontier(Findings& findings, Resources& resources);

    void push(Node node);
    // Ends the worker's last subproblem, and gives it another if one is waiting.
    std::optional<Node> pop(int worker);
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
