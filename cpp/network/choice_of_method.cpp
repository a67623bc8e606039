#include "network/choice_of_method.hpp"

#include <algorithm>

#include "network/options.hpp"
#include "network/outlook.hpp"
#include "network/turns.hpp"

namespace exactpgm::network {
namespace {

double next_turn(double work, const Resources& resources) {
    // To test the Lagrangian search, the seed says how good its dual values are.
    const double first =
        resources.method == Method::lagrangian ? 1e5 * resources.seed : options.first_turn;
    return std::max(first, options.turn_growth * work);
}

// Here pattern databases can only leave fewer families to branch and cut.
bool prove_with_rules(Findings& findings, Resources& resources) {
    const Families& families = findings.families();
    std::optional<Families> useful;
    std::optional<BranchAndCut> tree(std::in_place, families, findings, resources);
    if (PatternTurns patterns(findings, resources); patterns.due() < kInfinity) {
        if (patterns.due() > 0 && tree->run(patterns.due())) return true;
        if (resources.halted()) return false;
        if (const auto kept = patterns.useful_families())
            tree.emplace(useful.emplace(families.only(*kept)), findings, resources);
    }
    return run_to_the_end(*tree, findings, resources);
}

}  // namespace

bool run_to_the_end(BranchAndCut& tree, const Findings& findings, Resources& resources) {
    Outlook outlook(findings, resources.monitor);
    for (double work = options.first_turn; !resources.halted(); work *= 1 + options.turn_growth) {
        if (tree.run(work)) return true;
        outlook.look();
    }
    return false;
}

bool prove(Findings& findings, Resources& resources) {
    if (!findings.is_plain()) return prove_with_rules(findings, resources);
    const Monitor& monitor = resources.monitor;
    std::optional<BranchAndCut> tree;
    PatternTurns patterns(findings, resources);
    LagrangianTurns lagrangian(findings, resources);
    Outlook outlook(findings, monitor);
    // Pattern databases wait for the work of both other methods.
    for (double work = 0, both = 0; !resources.halted();) {
        const double due = patterns.due();
        if (both >= due) {
            if (patterns.find_best(both, lagrangian.covered())) return true;
            continue;
        }
        const double began = monitor.work();
        if (!tree) tree.emplace(findings.families(), findings, resources);
        if (tree->run(std::min(next_turn(work, resources), due - both))) return true;
        work += monitor.work() - began;
        if (lagrangian.find_best(*tree, work)) return true;
        both += monitor.work() - began;
        if (due == kInfinity) outlook.look();
    }
    return false;
}

}  // namespace exactpgm::network
