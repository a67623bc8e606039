#include "network/turns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "network/options.hpp"

namespace exactpgm::network {
namespace {

// Variables that the groups of the pattern databases gain if the search is too wide.
constexpr int kGroupStep = 2;
// Of the first search, and the most that the next is wider by.
constexpr double kFirstWidth = 512, kMostWidening = 16;
// A search that ends in a proof fills about one part in so many of its width.
constexpr double kSpareWidth = 4;
// Of the gap. On dense tables, Lagrangian searches that soon won had covered 0.7 or more, and those
// that lost next to nothing. The others' work grows by at most the second while a search waits.
constexpr double kNearlyThere = 0.5, kMostLead = 4;

// Subsets nearly double in cost with each variable. Many families speak against branch and cut.
double first_due(const Findings& findings, const Resources& resources) {
    const Families& families = findings.families();
    const bool has_blocks = !families.blocks.empty();
    if (!resources.uses(Method::subsets) || families.variables > options.pdb_variables ||
        ((has_blocks || !options.pdb_filter) && !findings.is_plain())) {
        return kInfinity;
    }
    const bool is_small =
        families.variables <= options.pdb_at_once && families.blocks.size() <= options.pdb_blocks;
    if (resources.method == Method::subsets || (is_small && findings.is_plain())) return 0;
    const double base =
        5e6 * std::min(1.0, 5000.0 / families.size()) + 2e4 * families.blocks.size();
    return std::min(base * std::pow(1.9, std::max(families.variables - options.pdb_at_once, 0)),
                    resources.monitor.work_left() / 3);
}

}  // namespace

PatternTurns::PatternTurns(Findings& findings, Resources& resources)
    : findings_(findings),
      resources_(resources),
      variables_(findings.families().variables),
      group_(std::min(std::max(variables_ - 4, options.pdb_least_group), options.pdb_first_group)),
      due_(first_due(findings, resources)) {}

bool PatternTurns::find_best(double others_work, double covered) {
    const Monitor& monitor = resources_.monitor;
    const double began = monitor.work();
    SubsetSearch subsets = next_search();
    if (resources_.halted()) return false;
    const double tables = monitor.work() - began;
    const bool is_last = group_ >= std::min(largest_group(), variables_);
    // One table of all the variables leaves next to nothing to search.
    const bool is_whole = variables_ <= largest_group();
    const int step = is_whole ? variables_ - group_ : kGroupStep;
    const double growth = std::ldexp(1.0, step) / (is_whole ? options.pdb_partitions : 1);
    // The others keep their share, but get no more than this turn and the next tables take.
    const auto wait = [&] {
        return std::min((growth - 1) * others_work, monitor.work() - began + growth * tables);
    };
    const double widest = subsets.most_width();
    double width = kFirstWidth, last_width = 1, last_reached = subsets.bound();
    while (true) {
        width = std::min(width, widest);
        const double before = monitor.work();
        const double reached = subsets.find_best(static_cast<std::size_t>(width));
        const double work = monitor.work() - before, gap = findings_.threshold() - reached;
        if (monitor.stopped()) return false;
        if (gap < 0) return true;
        if (width == widest || resources_.halted()) break;
        // Each doubling of the width closes about as much of the gap as the one before.
        const double needed =
            std::pow(width / last_width, gap / std::max(reached - last_reached, 0.0));
        // A narrow search also finds the incumbent that keeps a later one small.
        const bool is_cheap = kMostWidening * work < tables;
        const double forecast = needed * work / kSpareWidth;
        if (!is_last && !is_cheap && !(forecast < growth * tables + wait())) break;
        // A wide search waits once for a rival that is nearly there.
        if (!is_cheap && !has_waited_ && covered > kNearlyThere && forecast > 2 * others_work) {
            has_waited_ = true;
            due_ = std::min(forecast, kMostLead * others_work);
            return false;
        }
        last_width = std::exchange(width, width * std::min(kMostWidening, kSpareWidth * needed));
        last_reached = reached;
    }
    group_ += step;
    due_ = is_last ? kInfinity : others_work + wait();
    return false;
}

std::optional<Flags> PatternTurns::useful_families() {
    SubsetSearch subsets = next_search();
    if (resources_.halted()) return std::nullopt;
    return subsets.useful_families();
}

SubsetSearch PatternTurns::next_search() {
    return {findings_, std::min(group_, largest_group()), resources_};
}

// Four tables of two-byte entries, or one of all the variables, must fit in a quarter of the
// memory.
int PatternTurns::largest_group() const {
    const int affordable = static_cast<int>(std::bit_width(resources_.memory / 32)) - 1;
    const int wanted =
        resources_.method == Method::subsets ? (variables_ + 3) / 2 : options.pdb_most_group;
    if (variables_ <= std::min(wanted, affordable + 2)) return variables_;
    return std::max(std::min(wanted, affordable), variables_ / 8 + 1);
}

LagrangianTurns::LagrangianTurns(Findings& findings, Resources& resources)
    : findings_(findings), resources_(resources), set_up_(100.0 * findings.families().size()) {}

bool LagrangianTurns::find_best(BranchAndCut& tree, double tree_work) {
    const Monitor& monitor = resources_.monitor;
    const double widest =
        Layers<LagrangianState>::most_width(findings_.families().variables, resources_);
    while (!resources_.halted()) {
        const bool is_new = tree.has_new_root();
        const double allowed =
            std::min(share_beside(tree) * tree_work - work_, monitor.work_left());
        const double affordable = (allowed - is_new * set_up_) / work_a_state_;
        const double width =
            std::min({affordable, options.lagrangian_most_growth * width_, widest});
        const double least =
            std::min(is_new ? width_ : options.lagrangian_least_growth * width_, widest);
        if (width < least || (!is_new && (!search_ || width_ == widest))) break;

        const double began = monitor.work();
        if (is_new) take_duals(tree);
        if (!search_) break;
        const double ready = monitor.work();
        const double reached =
            search_->run(static_cast<std::size_t>(width), options.lagrangian_overrun * allowed);
        if (reached > findings_.threshold()) return true;
        if (is_new) set_up_ = ready - began;
        work_ += monitor.work() - began;
        work_a_state_ = (monitor.work() - ready) / (width_ = width);
        covered_ = (reached - search_->bound()) / (findings_.threshold() - search_->bound());
    }
    return false;
}

double LagrangianTurns::share_beside(const BranchAndCut& tree) const {
    const Families& families = findings_.families();
    if (!resources_.uses(Method::lagrangian) || !families.blocks.empty() ||
        families.variables > LagrangianSearch::kMostVariables || !options.lagrangian_search) {
        return 0;
    }
    if (resources_.method == Method::lagrangian) return kInfinity;
    return options.lagrangian_least_share +
           (tree.has_split() ? options.lagrangian_tree_share : options.lagrangian_root_share) *
               covered_ * covered_;
}

void LagrangianTurns::take_duals(BranchAndCut& tree) {
    search_.reset();
    Relaxation root = tree.take_root();
    if (LagrangianSearch::kBytesAFamily * root.families().size() < resources_.memory / 4)
        search_.emplace(std::move(root), findings_, resources_);
}

}  // namespace exactpgm::network
