#include "blocks/shape_search.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace exactpgm::blocks {
namespace {

// Scores this close differ by round-off.
constexpr double kRoundOff = 1e-8;
constexpr std::size_t kMostWaiting = 256;

}  // namespace

double ShapeSearch::ceiling(Mask nodes) {
    if (!techniques.ceiling) return kInfinity;
    const Mask parents = scope_.all() ^ nodes;
    const int size = size_of(nodes);
    // The nodes are connected, and each parent has an edge.
    const Model& model = scope_.model;
    const int edges = size - 1 + size_of(parents);
    double narrowest = kInfinity, features = 0;
    for (const int v : Members{nodes}) narrowest = std::min(narrowest, scope_.width(v));
    for (const int v : Members{scope_.all()}) features += scope_.width(v);
    const double dimension = model.own * size + narrowest * (features - narrowest);
    return likelihood_ceiling(nodes) - model.penalty * dimension - model.edge_cost * edges -
           model.block_cost;
}

// A chordless cycle lacks two edges, and one of them is at any node of the cycle. In a block of
// two, both nodes are on it.
double ShapeSearch::likelihood_ceiling(Mask nodes) {
    const Mask parents = scope_.all() ^ nodes;
    const bool is_pair = size_of(nodes) == 2;
    double first = -kInfinity, second = -kInfinity;
    for (const int v : Members{nodes}) {
        double best = is_pair ? -kInfinity : scope_.unjoined(v);
        for (const int u : Members{is_pair ? parents : 0})
            best = std::max(best, scope_.unjoined(u, v));
        second = std::max(second, std::min(first, best));
        first = std::max(first, best);
    }
    return second - scope_.likelihood(parents);
}

void ShapeSearch::run(Mask nodes, double rival, std::vector<Block>& found, Listing& tally) {
    sure_ = possible_ = Shape(nodes, scope_.all() ^ nodes);
    rival_ = rival;
    tally_ = &tally;
    if (!list_edges()) return;
    if (eliminated_.size() <= nodes) eliminated_.resize(scope_.all() + 1);
    double dimension = scope_.model.per_block();
    for (const int v : Members{nodes})
        dimension += scope_.model.discrete() ? scope_.width(v) : scope_.model.own;
    kept_.clear();
    branch(0, std::min(likelihood_ceiling(nodes), triangulated()), dimension);
    fit_waiting();
    for (Block& block : kept_) {
        const bool is_best = block.score.lower == rival_;
        if (is_best || block.score.upper > needed()) found.push_back(std::move(block));
    }
}

// The feasible edges, those that the fit would miss most first. False if no shape is feasible.
bool ShapeSearch::list_edges() {
    edges_.clear();
    for (const int v : Members{sure_.nodes}) {
        int required = 0;
        for (const int u : Members{scope_.all() ^ bit(v)}) {
            required += scope_.task.required(scope_.variables()[v], scope_.variables()[u]);
            const bool is_line = sure_.nodes & bit(u);
            if (!(scope_.state(v, u) & (is_line ? kLine : kBackward))) {
                if (!(scope_.state(v, u) & kAbsent)) return false;
            } else if (!is_line || u < v) {
                edges_.push_back({v, u});
                possible_.toggle(v, u);
            }
        }
        if (required < scope_.task.required_counts[scope_.variables()[v]]) return false;
    }
    if (!techniques.edge_order) return true;
    std::ranges::sort(edges_, {}, [&](const Edge& e) { return scope_.unjoined(e.node, e.other); });
    return true;
}

// `likelihood` bounds that of `possible_` given the parents, and `dimension` is that of `sure_`.
void ShapeSearch::branch(std::size_t next, double likelihood, double dimension) {
    tally_->work += 40;
    const double penalty = scope_.model.penalty * (dimension + dimension_to_come());
    if (likelihood - penalty <= needed() || must_stop()) return;
    if (next == edges_.size()) {
        if (sure_.prime()) waiting_.push_back({sure_, likelihood - penalty, penalty});
        if (waiting_.size() == kMostWaiting || !techniques.best_first) fit_waiting();
        return;
    }
    const auto [v, u] = edges_[next];

    if (scope_.state(v, u) & kAbsent) {
        possible_.toggle(v, u);
        const double quick = scope_.unjoined(u, v) - scope_.likelihood(sure_.parents);
        if (quick - penalty > needed() && may_be_prime(edges_[next])) {
            branch(next + 1, std::min({likelihood, quick, triangulated()}), dimension);
        }
        possible_.toggle(v, u);
    }

    const double added = added_dimension(v, u);
    sure_.toggle(v, u);
    const int arrows = size_of(sure_.near[v] & sure_.parents), parents = size_of(sure_.parents);
    // A node that has all the parents can be a family, and a parent of the other nodes.
    const bool splits =
        arrows == parents && (parents < scope_.task.max_parents || size_of(sure_.nodes) == 2);
    if (!splits && arrows <= scope_.task.limits[scope_.variables()[v]]) {
        branch(next + 1, likelihood, dimension + added);
    }
    sure_.toggle(v, u);
}

// The most promising go first, so that their scores spare the others a fit.
void ShapeSearch::fit_waiting() {
    std::ranges::stable_sort(waiting_, std::greater{}, &Candidate::ceiling);
    for (const auto& [shape, ceiling, penalty] : waiting_) {
        if (ceiling <= needed() || must_stop()) break;
        const Interval fitted =
            fit(shape, techniques.dual_bounds ? needed() + penalty : -kInfinity);
        if (fitted.upper == kInfinity && !scope_.model.discrete()) {
            ++tally_->singular;
            continue;
        }
        const double lower = fitted.lower - penalty;
        const double upper = std::min(fitted.upper - penalty, std::max(ceiling, lower));
        if (upper <= needed()) continue;
        kept_.push_back({scope_.variables(), shape, {lower, upper}});
        rival_ = std::max(rival_, lower);
    }
    waiting_.clear();
}

// The log-likelihood given the parents.
Interval ShapeSearch::fit(const Shape& shape, double needed) {
    if (fitted_variables_ != scope_.variables()) {
        fitter_->select(fitted_variables_ = scope_.variables());
    }
    ++tally_->fits;
    const double given = scope_.likelihood(shape.parents);
    const Interval joint = fitter_->fit(shape, needed + given);
    tally_->work += std::floor(std::exchange(fitter_->work, 0));
    return {joint.lower - given, joint.upper - given};
}

// The least likelihood over the orders in which the nodes of `possible_` can be eliminated.
double ShapeSearch::triangulated() {
    if (!techniques.triangulation) return kInfinity;
    const Mask nodes = possible_.nodes;
    tally_->work += 20.0 * bit(size_of(nodes));
    for (Mask part = next_subset(0, nodes); part; part = next_subset(part, nodes)) {
        const Mask piece = possible_.piece(std::countr_zero(part), part);
        double least = kInfinity;
        if (piece != part) {
            least = eliminated_[piece] + eliminated_[part ^ piece];
        } else {
            const Mask around = possible_.boundary(part);
            for (const int v : Members{part}) {
                least = std::min(least,
                                 eliminated_[part ^ bit(v)] + scope_.likelihood(around | bit(v)));
            }
            least -= scope_.likelihood(around);
        }
        eliminated_[part] = least;
    }
    return eliminated_[nodes];
}

// A discrete model has parameters for each complete set, so an edge brings one lot for each
// complete set of the neighbours that its ends share.
double ShapeSearch::added_dimension(int v, int u) const {
    const double lots = scope_.model.discrete() ? complete_sets(sure_.near[v] & sure_.near[u]) : 1;
    return scope_.model.per_edge() + scope_.width(v) * scope_.width(u) * lots;
}

double ShapeSearch::complete_sets(Mask among) const {
    double total = 1;
    for (const int u : Members{among & sure_.parents}) total *= scope_.width(u) + 1;
    for (const int v : Members{among & sure_.nodes}) {
        among ^= bit(v);
        total += scope_.width(v) * complete_sets(among & sure_.near[v]);
    }
    return total;
}

// What it must still cost to give each parent an edge, and to connect the nodes.
double ShapeSearch::dimension_to_come() const {
    if (!techniques.look_ahead) return 0;
    double total = -1;
    for (Mask rest = sure_.nodes; rest; rest ^= sure_.piece(std::countr_zero(rest), rest)) ++total;
    total *= 1 + scope_.model.per_edge();
    for (const int u : Members{sure_.parents & ~sure_.boundary(sure_.nodes)}) {
        double least = kInfinity;
        for (const int v : Members{possible_.near[u] & sure_.nodes}) {
            least = std::min(least, added_dimension(v, u));
        }
        total += least;
    }
    return total;
}

bool ShapeSearch::may_be_prime(const Edge& removed) const {
    if (!techniques.primality) return true;
    const auto [v, u] = removed;
    const auto has_cycle = [&](int x) { return !sure_.complete(possible_.near[x]); };
    return has_cycle(v) && has_cycle(u) && possible_.piece(v, sure_.nodes) == sure_.nodes;
}

// A shape is wanted if it scores more than this.
double ShapeSearch::needed() const {
    const double margin = scope_.task.margin;
    return margin > 0 ? rival_ - margin - kRoundOff : rival_ + kRoundOff;
}

}  // namespace exactpgm::blocks
