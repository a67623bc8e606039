// Bounds a set of graphs and narrows it.
//
// What the certain edges connect is connected in every graph of the set, and what the possible
// edges separate is separated. Those statements' cost is a lower bound, which separators and faces
// raise. Each remaining state is then tried, and removed if its own bound passes the limit.
#pragma once

#include "chain/faces.hpp"
#include "chain/pool.hpp"
#include "chain/routes.hpp"
#include "chain/search.hpp"

namespace exactpgm::chain {

struct Branching {
    int u = 0, v = 0;
    // A bound for each of `kEachState`; infinite for a state that the pair cannot take.
    std::array<Cost, 4> bounds{};
};

struct PairState {
    int u, v;
    States state;
};

class Bounder {
public:
    Bounder(const Problem& problem, const Faces& faces, Pool& pool, const Monitor& monitor);

    // Narrows the domains and raises their bound. Returns how to split them, or nothing if they
    // hold no more graphs for the pool. If the monitor stops it, only the bound has a meaning.
    std::optional<Branching> examine(Domains& domains, Cost& bound, bool is_root);

    // The work done since the last call.
    Work take_work() { return std::exchange(work_, 0); }

    // If set, it is told of each state that probing removes.
    std::vector<PairState>* removals = nullptr;

private:
    // What some more decided statements cost, at their own and at their reduced prices.
    struct Gain {
        Cost plain = 0, reduced = 0;
    };

    // What follows from giving a pair one state.
    struct Trial {
        Cost bound = 0;
        // The statements that it decides.
        Cost decides = 0;
    };

    bool narrow_structure(Domains& domains) const;
    bool is_viable(Domains domains, int u, int v, States state) const;
    Cost decide_statements(const Domains& domains);
    Cost charge_separators(const Domains& domains);
    void diffuse(Cost limit, bool is_root);
    std::optional<Branching> probe(Domains& domains, Cost bound);
    Trial try_state(const Domains& domains, int u, int v, States state, Cost limit);
    Cost bound_after(const Gain& gain) const;

    const Problem& problem_;
    Pool& pool_;
    const Monitor& monitor_;
    const bool few_members_;
    const States edge_kinds_;
    const Work for_routes_, for_sweep_;
    Work work_ = 0;
    std::optional<Diffusion> diffusion_;
    std::optional<Prices> reduced_;

    Graph certain_, possible_;
    std::vector<Arrivals> arrivals_, trial_;
    Rows connected_, separated_;
    // The cost of the decided statements and edges; what pairs add to it; what faces add to it.
    Cost decided_ = 0, for_pairs_ = 0, for_faces_ = 0;
    bool has_reduced_ = false;
    // For each pair u < v, the least that its statements cost if it is non-adjacent.
    std::vector<Cost> if_apart_;
};

}  // namespace exactpgm::chain
