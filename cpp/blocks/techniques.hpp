// Switches that only benchmarks/block_ablation.py changes. None affects an optimum.
// docs/methods/ablation.md says what each is, and what is lost without it.
#pragma once

namespace exactpgm::blocks {

inline struct Techniques {
    bool ceiling = true, covers = true, triangulation = true, look_ahead = true;
    bool primality = true, edge_order = true, dual_bounds = true, best_first = true;
} techniques;

}  // namespace exactpgm::blocks
