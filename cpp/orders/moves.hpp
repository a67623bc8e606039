// A network with an order of its variables, and the move that takes one variable elsewhere.
//
// The variable passes the others one by one. A family changes only if it loses a parent, or may
// now have one that it would gain by; it then grows and shrinks from where it was (Wienöbst,
// Henckel and Weichwald 2025).
#pragma once

#include <cstdint>
#include <vector>

#include "common/monitor.hpp"
#include "orders/families.hpp"

namespace exactpgm::orders {

struct Network {
    double score() const;
    void set_order(std::vector<int> variables);

    std::vector<int> order;
    // By variable: twice its place in the order, and one. A moving variable takes the even numbers.
    std::vector<std::uint16_t> ranks;
    std::vector<const Family*> families;
};

struct Move {
    int variable = 0, place = 0;
    double gain = 0;
    // To be put in place in turn.
    std::vector<const Family*> families;
};

class Mover {
public:
    Mover(FamilyStore& store, const Rules& rules, const Monitor& monitor)
        : store_(store), rules_(rules), monitor_(monitor) {}

    // Chooses the child's family for the network's order, starting from these parents.
    void settle(Network& network, int child, std::span<const int> parents);
    const Family* find(int child, std::span<const int> parents) {
        return store_.find(child, parents);
    }
    // The variable's best place. Among equals, `tie` picks one. The network is left as it was.
    const Move& best_move(Network& network, int variable, std::uint64_t tie);
    // The move to this place, or as near as the rules allow.
    const Move& move_to(Network& network, int variable, int place);
    static void apply(Network& network, const Move& move);

    // Roughly in nanoseconds, without the scoring of new families.
    double work = 0;

private:
    template <class Visit>
    void walk(Network& network, int variable, int place, const Visit& visit);
    const Family* settled(const Family* family, const Network& network);

    FamilyStore::Access store_;
    const Rules& rules_;
    const Monitor& monitor_;
    Move move_;
    std::vector<const Family*> trail_;
    // Among candidates: the last moving variable to which each was linked.
    std::vector<int> linked_to_;
};

}  // namespace exactpgm::orders
