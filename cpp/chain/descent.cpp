#include "chain/descent.hpp"

namespace exactpgm::chain {

bool narrow_descent(Domains& domains, Model model) {
    const Graph& possible = domains.possible;
    const int size = domains.size();
    const bool line_leads = model == Model::kLwf;
    const bool line_may_lead = line_leads || model == Model::kAmp;
    Sets &later = domains.descendants, &barred = domains.non_descendants;
    Sets earlier{};
    for (int v = 0; v < size; ++v) {
        later[v] |=
            domains.joined(v) & ~possible.parents[v] & ~(line_leads ? 0 : possible.lines[v]);
        barred[v] |=
            domains.joined(v) & ~possible.children[v] & ~(line_may_lead ? possible.lines[v] : 0);
    }
    for (int v = 0; v < size; ++v) {
        later[v] = reachable(bit(v), [&](int u) { return later[u]; });
        for (int u : Members(later[v])) earlier[u] |= bit(v);
    }
    for (int v = 0; v < size; ++v) {
        const bool has_cycles = line_leads && possible.lines[v];
        if (!has_cycles) barred[v] |= earlier[v] & ~bit(v);
        barred[v] = union_over(earlier, union_over(barred, earlier[v]));
        const auto may_lead = [&](int u) {
            return (possible.children[u] | (line_may_lead ? possible.lines[u] : 0)) & ~barred[v];
        };
        barred[v] |= possible.nodes() & ~reachable(bit(v), may_lead);
        if (later[v] & barred[v]) return false;
    }
    for (int v = 0; v < size; ++v) {
        for (int u : Members(barred[v] & possible.adjacent(v)))
            domains.keep(v, u, line_may_lead ? ~(kForward | kLine) : ~kForward);
        for (int u : Members(later[v] & possible.adjacent(v)))
            domains.keep(v, u, line_leads ? ~kBackward : ~(kBackward | kLine));
    }
    return true;
}

}  // namespace exactpgm::chain
