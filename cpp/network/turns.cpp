#include "network/turns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "network/annealing.hpp"

namespace exactpgm::network {
namespace {

// Up to the first size, pattern tables are made at once. Above the second, they never are.
constexpr int kFewVariables = 20, kManyVariables = 34;
// The groups of the pattern tables: at first, and by how much they grow if the search is too wide.
constexpr int kSmallestGroup = 22, kLargestFirstGroup = 25, kLargestGroup = 29, kGroupStep = 2;
// A layer may have one state for 2 to this power of a table's entries, before larger tables pay.
constexpr int kEntriesAState = 8;
// Blocks slow the search over subsets, which tries each at each state.
constexpr std::size_t kManyBlocks = 1000;
// Before the first pattern tables, for each variable above the few.
constexpr double kAnnealingWork = 5e6;

// Of the work of branch and cut, priced searches get the first share, and the second times the
// square of what they cover. The third replaces that once the prices have stopped improving.
constexpr double kLeastShare = 0.05, kShareAtRoot = 1.5, kShareInTree = 6;
// Of the width. Under new prices it need not grow.
constexpr double kLeastGrowth = 4, kMostGrowth = 16;
// A search narrows once it has taken so many times the work that was allowed.
constexpr double kOverrun = 2;

// Subsets nearly double in cost with each variable. Many families speak against branch and cut.
double first_due(const Findings& findings, const Resources& resources) {
    const Families& families = findings.families();
    const bool has_blocks = !families.blocks.empty();
    if (!resources.uses(Method::subsets) || families.variables > kManyVariables ||
        (has_blocks && !findings.is_plain())) {
        return kInfinity;
    }
    const bool is_small =
        families.variables <= kFewVariables && families.blocks.size() <= kManyBlocks;
    if (resources.method == Method::subsets || (is_small && findings.is_plain())) return 0;
    const double base =
        5e6 * std::min(1.0, 5000.0 / families.size()) + 2e4 * families.blocks.size();
    return std::min(base * std::pow(1.9, std::max(families.variables - kFewVariables, 0)),
                    resources.monitor.work_left() / 3);
}

}  // namespace

PatternTurns::PatternTurns(Findings& findings, Resources& resources)
    : findings_(findings),
      resources_(resources),
      variables_(findings.families().variables),
      group_(std::clamp(variables_ - 4, kSmallestGroup, kLargestFirstGroup)),
      due_(first_due(findings, resources)) {}

bool PatternTurns::find_best(double tree_work) {
    const double began = resources_.monitor.work();
    SubsetSearch subsets = next_search();
    const bool is_last = group_ >= std::min(largest_group(), variables_);
    const std::size_t worthwhile = std::size_t{1} << (is_last ? 32 : group_ - kEntriesAState);
    const std::size_t widest = std::min(subsets.most_width(), worthwhile);
    // Narrow searches are cheap, and find the incumbent that keeps the last one small.
    for (const std::size_t width : {std::size_t{1} << 9, std::size_t{1} << 13, widest}) {
        if (resources_.halted()) break;
        if (subsets.find_best(std::min(width, widest))) return true;
        if (width >= widest) break;
    }
    group_ += kGroupStep;
    // The next tables are four times as large.
    due_ = is_last ? kInfinity : tree_work + 2 * (resources_.monitor.work() - began);
    return false;
}

std::optional<Flags> PatternTurns::useful_families() {
    SubsetSearch subsets = next_search();
    if (resources_.halted()) return std::nullopt;
    return subsets.useful_families();
}

SubsetSearch PatternTurns::next_search() {
    if (!std::exchange(has_annealed_, true) && variables_ > kFewVariables &&
        !findings_.start_stands()) {
        Annealer(findings_.families(), resources_.monitor, resources_.seed)
            .anneal(kAnnealingWork * (variables_ - kFewVariables), findings_);
    }
    return {findings_, std::min(group_, largest_group()), resources_};
}

// A few tables of two-byte entries must fit in a quarter of the memory.
int PatternTurns::largest_group() const {
    const int affordable = static_cast<int>(std::bit_width(resources_.memory / 32)) - 1;
    const int wanted = resources_.method == Method::subsets ? (variables_ + 3) / 2 : kLargestGroup;
    return std::max(std::min(wanted, affordable), variables_ / 8 + 1);
}

PricedTurns::PricedTurns(Findings& findings, Resources& resources)
    : findings_(findings), resources_(resources), set_up_(100.0 * findings.families().size()) {}

bool PricedTurns::find_best(BranchAndCut& tree, double tree_work) {
    const Monitor& monitor = resources_.monitor;
    const double widest =
        Layers<PricedState>::most_width(findings_.families().variables, resources_);
    while (!resources_.halted()) {
        const bool is_new = tree.has_new_root();
        const double allowed =
            std::min(share_beside(tree) * tree_work - work_, monitor.work_left());
        const double affordable = (allowed - is_new * set_up_) / work_a_state_;
        const double width = std::min({affordable, kMostGrowth * width_, widest});
        const double least = std::min(is_new ? width_ : kLeastGrowth * width_, widest);
        if (width < least || (!is_new && (!search_ || width_ == widest))) break;

        const double began = monitor.work();
        if (is_new) take_prices(tree);
        if (!search_) break;
        const double ready = monitor.work();
        const double reached = search_->run(static_cast<std::size_t>(width), kOverrun * allowed);
        if (reached > findings_.threshold()) return true;
        if (is_new) set_up_ = ready - began;
        work_ += monitor.work() - began;
        work_a_state_ = (monitor.work() - ready) / (width_ = width);
        covered_ = (reached - search_->bound()) / (findings_.threshold() - search_->bound());
    }
    return false;
}

double PricedTurns::share_beside(const BranchAndCut& tree) const {
    const Families& families = findings_.families();
    if (!resources_.uses(Method::priced) || !families.blocks.empty() ||
        families.variables > PricedSearch::kMostVariables) {
        return 0;
    }
    if (resources_.method == Method::priced) return kInfinity;
    return kLeastShare + (tree.has_split() ? kShareInTree : kShareAtRoot) * covered_ * covered_;
}

void PricedTurns::take_prices(BranchAndCut& tree) {
    search_.reset();
    Relaxation root = tree.take_root();
    if (PricedSearch::kBytesAFamily * root.families().size() < resources_.memory / 4)
        search_.emplace(std::move(root), findings_, resources_);
}

}  // namespace exactpgm::network
