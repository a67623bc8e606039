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
constexpr std::size_t kNarrowWidth = 1000;
// With its successors and its record, while a layer is made.
constexpr std::size_t kBytesPerState = 400;

int group_size(int variables, const Resources& resources) {
    // A few tables of two-byte entries must fit in a quarter of the memory.
    const int affordable = static_cast<int>(std::bit_width(resources.memory / 32)) - 1;
    const int wanted = resources.method == Method::subsets ? (variables + 3) / 2 : 22;
    return std::max({std::min(wanted, affordable), variables / 8 + 1});
}

std::size_t most_states(const Resources& resources) {
    return std::min(resources.memory / kBytesPerState + 1, SubsetSearch::kMostWidth / 8);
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
    if (automatic && (variables > kFewVariables || !plain || families.blocks.size() > 1000)) {
        const double trial = (1e7 + 2e4 * families.blocks.size()) *
                             std::pow(1.4, std::max(variables - kFewVariables, 0));
        if (branch_and_cut(families, findings, resources, trial)) return true;
    }
    if (resources.halted()) return false;

    std::optional<Flags> useful;
    {
        SubsetSearch subsets(findings, group_size(variables, resources), resources);
        if (resources.halted()) return false;
        if (!plain) {
            useful = subsets.useful_families(most_states(resources));
        } else if (subsets.find_best(std::min(kNarrowWidth, most_states(resources))) ||
                   subsets.find_best(most_states(resources))) {
            return true;
        }
    }
    return branch_and_cut(useful ? families.only(*useful) : families, findings, resources);
}

}  // namespace exactpgm::network
