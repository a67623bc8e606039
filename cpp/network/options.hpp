// The search's switches and tunable constants, each declared once. None affects what is proved.
//
// They are no options for users: only benchmarks/ablation.py changes them, between searches.
// docs/methods/ablation.md has what is lost when each is switched off or halved. Tolerances and the
// units in which work is counted stay beside their code.
#pragma once

// clang-format off
#define EXACTPGM_NETWORK_OPTIONS(OPTION) \
    /* The turns of the three methods */ \
    OPTION(double, first_turn, 1e7, "work of the first turn of branch and cut") \
    OPTION(double, turn_growth, 0.4, "each later turn, as a share of all before it") \
    OPTION(bool, components, true, "solve strongly connected components apart") \
    OPTION(unsigned, dominance_tests, 32, "cheapest families tried as subsets of a projected one") \
    \
    /* Column and cut generation */ \
    OPTION(int, first_columns, 8, "for each variable, at the start") \
    OPTION(int, new_columns, 12, "for each variable, from one round of pricing") \
    OPTION(int, idle_columns, 3, "kept outside the basis, for each row") \
    OPTION(double, cuts_per_variable, 0.4, "in a round; most of a larger batch would go slack") \
    OPTION(double, latest_weight, 0.4, "of the last solution in the mean that is separated") \
    OPTION(unsigned, few_cuts, 5, "with fewer from the mean, separate the last solution") \
    OPTION(int, cluster_steps, 50, "of the search from a seed, beyond one per variable") \
    OPTION(int, greedy_rank, 2, "highest rank of greedily grown clusters; at most 2") \
    OPTION(int, greedy_patience, 6, "steps of growth without gain") \
    OPTION(double, slow_gain, 0.07, "seek span cuts once a round closes less of the gap") \
    OPTION(int, span_runs, 4, "most runs of annealing for each fractional variable") \
    OPTION(int, span_sweeps, 30, "of one such run") \
    OPTION(int, span_region, 32, "most variables that it labels; above 8") \
    OPTION(double, root_gain, 0.002, "a round stalls if it closes less of the gap") \
    OPTION(double, tree_gain, 0.06, "the same below the root") \
    OPTION(double, branch_gain, 0.2, "or less than this over the number of variables") \
    OPTION(int, root_stalls, 5, "stalled rounds before branching") \
    OPTION(int, tree_stalls, 1, "the same below the root") \
    OPTION(int, plateau_stalls, 30, "the same with no fractional feature to branch on") \
    \
    /* Reliability branching */ \
    OPTION(int, reliability, 4, "observations after which a pseudocost is trusted") \
    OPTION(int, strong_pivots, 25, "of strong branching, on each side") \
    OPTION(int, strong_candidates, 20, "most features that get it at a node") \
    OPTION(int, look_ahead, 6, "candidates without a better one, before it ends") \
    OPTION(double, dive_depth, 0.5, "share of the gap at which a dive is left") \
    \
    /* Primal heuristics */ \
    OPTION(bool, rounding, true, "round each solution to an order, and descend") \
    OPTION(bool, annealing, true, "simulated annealing over orders") \
    OPTION(double, root_annealing, 0.15, "work of each heuristic, as a share of the node's") \
    OPTION(double, tree_annealing, 0.05, "the same below the root") \
    OPTION(double, annealing_after_start, 0.1, "factor on it while the given network is unbeaten") \
    OPTION(double, coolest_start, 0.03, "least first temperature, over the cost per variable") \
    OPTION(double, cooling, 0.1, "last temperature of a run, over its first") \
    OPTION(double, wandering, 0.05, "excess cost from which a run may start, in that unit") \
    OPTION(double, annealing_region, 10, "fewest variables that a run moves") \
    OPTION(bool, repair, true, "mend a network that breaks the knowledge") \
    OPTION(bool, neighbours, true, "seed a list of classes with the optimum's neighbours") \
    \
    /* The Lagrangian search */ \
    OPTION(bool, lagrangian_search, true, "whether it runs") \
    OPTION(double, lagrangian_least_share, 0.05, "of the work of branch and cut") \
    OPTION(double, lagrangian_root_share, 1.5, "more, times the squared share of the gap it closed") \
    OPTION(double, lagrangian_tree_share, 2.5, "the same once the root's duals are final") \
    OPTION(double, lagrangian_least_growth, 4, "of the width, between searches under the same duals") \
    OPTION(double, lagrangian_most_growth, 16, "of the width, between any two searches") \
    OPTION(double, lagrangian_overrun, 2, "it narrows at this multiple of its allowed work") \
    OPTION(double, beam_width, 1.0 / 64, "of the closing beam search, over the full width") \
    OPTION(double, beam_coverage, 0.35, "share of the gap that must be closed for a beam") \
    OPTION(double, reoptimise_share, 0.5, "work on new duals, over the work on states") \
    OPTION(double, reoptimise_set_ups, 4, "least such work, over that of indexing the families") \
    OPTION(int, reoptimise_sample, 64, "states whose mean bound the new duals maximise") \
    OPTION(int, buckets, 6, "of families by reduced cost, each for half the last") \
    OPTION(bool, tries, true, "find a small set's families in a trie") \
    OPTION(bool, lists, true, "find a large set's families in sorted lists") \
    \
    /* Pattern databases */ \
    OPTION(int, pdb_variables, 34, "most variables for which they are built") \
    OPTION(int, pdb_at_once, 20, "most for which they come first: 2 MiB of entries") \
    OPTION(unsigned, pdb_blocks, 1000, "and most blocks, which are tried at every state") \
    OPTION(int, pdb_least_group, 22, "fewest variables in the first database") \
    OPTION(int, pdb_first_group, 25, "most variables in it: 64 MiB") \
    OPTION(int, pdb_most_group, 29, "most in any: 1 GiB") \
    OPTION(int, pdb_partitions, 2, "partitions into groups, of which the best bound counts") \
    OPTION(bool, pdb_swaps, true, "improve a partition by swapping variables") \
    OPTION(bool, pdb_filter, true, "filter families for knowledge or several classes")
// clang-format on

namespace exactpgm::network {

struct Options {
#define EXACTPGM_DECLARE(type, name, value, meaning) type name = value;
    EXACTPGM_NETWORK_OPTIONS(EXACTPGM_DECLARE)
#undef EXACTPGM_DECLARE
};

inline Options options;

}  // namespace exactpgm::network
