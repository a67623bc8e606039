#include "network/choice_of_method.hpp"

#include <algorithm>
#include <cmath>

#include "network/annealing.hpp"
#include "network/branch_and_cut.hpp"
#include "network/subset_search.hpp"

namespace exactpgm::network {
namespace {

// Up to the first size, subsets are searched at once. Above the second, they never are.
constexpr int kFewVariables = 20, kManyVariables = 34;
// The groups of the pattern tables: at first, and by how much they grow if the search is too wide.
constexpr int kSmallestGroup = 22, kLargestFirstGroup = 25, kLargestGroup = 29, kGroupStep = 2;
// A layer may have one state for 2 to this power of a table's entries, before larger tables pay.
constexpr int kEntriesAState = 8;
// Blocks slow the search over subsets, which tries each at each state.
constexpr std::size_t kManyBlocks = 1000;
// Before the search over subsets, for each variable above the few.
constexpr double kAnnealingWork = 5e6;
// With its successors and its record, while a layer is made.
constexpr std::size_t kBytesPerState = 600;

// Subsets nearly double in cost with each variable. Many families speak against branch and cut.
double trial_work(const Families& families) {
    const double base =
        5e6 * std::min(1.0, 5000.0 / families.size()) + 2e4 * families.blocks.size();
    return base * std::pow(1.9, std::max(families.variables - kFewVariables, 0));
}

// A few tables of two-byte entries must fit in a quarter of the memory.
int largest_group(int variables, const Resources& resources) {
    const int affordable = static_cast<int>(std::bit_width(resources.memory / 32)) - 1;
    const int wanted = resources.method == Method::subsets ? (variables + 3) / 2 : kLargestGroup;
    return std::max(std::min(wanted, affordable), variables / 8 + 1);
}

std::size_t most_states(const Resources& resources) {
    return std::min(resources.memory / kBytesPerState + 1, SubsetSearch::kMostWidth / 8);
}

// Narrow searches are cheap, and find the incumbent that keeps the last one small.
bool widen(SubsetSearch& subsets, std::size_t widest) {
    for (const std::size_t width : {std::size_t{1} << 9, std::size_t{1} << 13, widest}) {
        if (subsets.find_best(std::min(width, widest))) return true;
        if (width >= widest) break;
    }
    return false;
}

}  // namespace

bool prove(Findings& findings, Resources& resources) {
    const Families& families = findings.families();
    const int variables = families.variables;
    const bool plain = findings.rules().empty() && !findings.goal().several();
    const bool automatic = resources.method == Method::automatic;
    if (resources.method == Method::branch_and_cut || variables > kManyVariables ||
        (!plain && !families.blocks.empty())) {
        return branch_and_cut(families, findings, resources);
    }
    if (automatic &&
        (variables > kFewVariables || !plain || families.blocks.size() > kManyBlocks) &&
        branch_and_cut(families, findings, resources,
                       std::min(trial_work(families), resources.monitor.work_left() / 3))) {
        return true;
    }
    if (resources.halted()) return false;

    if (variables > kFewVariables && !findings.start_stands()) {
        Annealer(families, resources.monitor, resources.seed)
            .anneal(kAnnealingWork * (variables - kFewVariables), findings);
    }

    const int largest = largest_group(variables, resources);
    std::optional<Flags> useful;
    for (int group = std::clamp(variables - 4, kSmallestGroup, kLargestFirstGroup);;
         group += kGroupStep) {
        SubsetSearch subsets(findings, std::min(group, largest), resources);
        if (resources.halted()) return false;
        const bool is_last = !plain || group >= std::min(largest, variables);
        const std::size_t affordable = most_states(resources);
        const std::size_t worthwhile = std::size_t{1} << (group - kEntriesAState);
        if (plain && widen(subsets, is_last ? affordable : std::min(affordable, worthwhile)))
            return true;
        if (resources.halted()) return false;
        if (!plain) useful = subsets.useful_families(affordable);
        if (is_last) break;
    }
    return branch_and_cut(useful ? families.only(*useful) : families, findings, resources);
}

}  // namespace exactpgm::network
