// See block_listing.hpp.
#include "ancestral/block_listing.hpp"

#include <deque>

#include "common/dense.hpp"

namespace exactpgm::ancestral {
namespace {

// A bound's round-off, for each row: no variance is left below 1e-7, so nine digits hold.
constexpr double kRoundOffARow = 1e-8;

// What a stack of variables gains by being all joined. It keeps their Cholesky factor.
class JointGain {
public:
    explicit JointGain(const Features& features)
        : features_(features), width_(features.starts.back()), factor_(width_ * width_) {}

    void push(int v) {
        double product = 1;
        for (int x = features_.starts[v]; x < features_.starts[v + 1]; ++x) {
            const std::size_t i = held_.size();
            held_.push_back(x);
            double* row = &factor_[i * width_];
            for (std::size_t j = 0; j <= i; ++j) row[j] = features_.at(x, held_[j]);
            if (!factorise_row(factor_, width_, i, 0)) row[i] = std::nan("");
            product *= row[i];
        }
        gains_.push_back(gain() - features_.rows * std::log(product));
    }
    void pop(int v) {
        held_.resize(held_.size() - features_.width(v));
        gains_.pop_back();
    }
    // Not a number, if the variables determine each other.
    double gain() const { return gains_.back(); }

    double of(Word variables) {
        for (const int v : Members(variables)) push(v);
        const double own = gain();
        for (const int v : Members(variables)) pop(v);
        return own;
    }

private:
    const Features& features_;
    const std::size_t width_;
    std::vector<double> factor_, gains_{0};
    std::vector<int> held_;
};

// Each subset of a set, the empty one first.
template <class Visit>
void for_each_subset(Word set, Visit&& visit) {
    Word subset = 0;
    do {
        visit(subset);
    } while ((subset = next_subset(subset, set)));
}

// Lists the blocks on one set of nodes after another. All the sets have one size.
class BlockLister {
public:
    BlockLister(const Score& score, const Rules& rules, const Pieces& pieces, int size,
                double margin, const Monitor& monitor)
        : scorer(score, 0, monitor),
          score_(score),
          rules_(rules),
          pieces_(pieces),
          monitor_(monitor),
          size_(size),
          margin_(margin),
          least_cost_(score.least_cost()),
          judge_(rules),
          graph_(rules.size()),
          inner_(size),
          with_nodes_(score.features),
          without_nodes_(score.features),
          scratch_(score.features),
          nodes_of_(rules.size()) {
        for (int v = 0; v < rules.size(); ++v) {
            for (int u = 0; u < rules.size(); ++u) {
                const int states = rules.allowed(u, v);
                Node& own = nodes_of_[v];
                if (states & kForward && score.features.width(u)) own.may_be_parent |= bit(u);
                if (states & kBidirected) own.may_be_spouse |= bit(u);
                if (states & kAbsent) own.may_be_apart |= bit(u);
                if (!(states & (kAbsent | kBackward))) own.needs_head_from |= bit(u);
            }
        }
    }

    std::vector<Piece> blocks_on(Word nodes) {
        nodes_ = nodes;
        found_.clear();
        own_.clear();
        subsets_.clear();
        for_each_subset(nodes, [&](Word subset) {
            const auto listed = pieces_.by_nodes.find(subset);
            subsets_.push_back(
                {subset, listed == pieces_.by_nodes.end() ? &own_ : &listed->second});
            if (subset != nodes && listed == pieces_.by_nodes.end()) subsets_.back().choices = {};
        });
        Word candidates = 0;
        for (const int v : Members(nodes)) {
            with_nodes_.push(v);
            candidates |= nodes_of_[v].may_be_parent & ~nodes;
        }
        visit_parents(0, candidates, -kInfinity);
        for (const int v : Members(nodes)) with_nodes_.pop(v);
        return std::move(found_);
    }

    Scorer scorer;

private:
    struct Node {
        Word may_be_parent = 0, may_be_spouse = 0, may_be_apart = 0, needs_head_from = 0;
        // What any block on the present nodes and parents must join it to.
        Word joined = 0;
        // In the block that is being built. Its spouses are those that were placed before it.
        Word parents = 0, spouses = 0, ancestors = 0;
    };
    struct Subset {
        Word nodes;
        const Pieces::Choices* choices;
        double best = 0;
    };
    // Of the nodes that have been placed.
    struct Partial {
        Word nodes = 0, parents = 0;
        // What their edges cost, and two bounds on the log-likelihood that their missing edges
        // lose.
        double cost = 0, ordered_loss = 0, greatest_loss = 0;
        int inner_edges = 0, bidirected = 0;
    };

    // Each set of parents comes after all its subsets. `rival` is the best known score with fewer.
    void visit_parents(Word parents, Word candidates, double rival) {
        if (monitor_.stopped()) return;
        parents_ = parents;
        rival_ = rival;
        scorer.work += 60;
        for (const int v : Members(nodes_)) nodes_of_[v].joined = 0;
        if (is_promising({})) {
            rival_ = best_of_listed();
            if (is_promising({}) && join_dependent_pairs()) list_with_parents();
            rival = rival_;
        }
        if (size_of(parents) >= rules_.max_block_parents) return;
        scorer.work.pay(monitor_);
        for (const int u : Members(candidates)) {
            with_nodes_.push(u);
            without_nodes_.push(u);
            visit_parents(parents | bit(u), candidates & below(u), rival);
            with_nodes_.pop(u);
            without_nodes_.pop(u);
        }
    }

    void list_with_parents() {
        const std::size_t first = found_.size();
        extend({});
        const auto is_beaten = [&](const Piece& own) { return own.score < rival_ - margin_; };
        found_.erase(std::remove_if(found_.begin() + first, found_.end(), is_beaten), found_.end());
        if (found_.size() == first) return;
        own_.push_back({parents_, rival_, 0});
        std::ranges::stable_sort(own_, std::greater(), &Pieces::Choice::score);
    }

    // A missing edge loses at least what the best separator of its pair does. So the pairs are
    // joined, most dependent first, until a block could do without the next. False if none can pay.
    bool join_dependent_pairs() {
        pairs_.clear();
        for (const int v : Members(nodes_)) {
            for (const int u : Members(parents_ | (nodes_ & below(v)))) {
                double least = kInfinity;
                for_each_subset(nodes_ & ~bit(v) & ~bit(u), [&](Word others) {
                    const Word given = (parents_ | others) & ~bit(u);
                    const double own = loss(v, given, given | bit(u));
                    least = std::min(least, std::isnan(own) ? 0 : own);
                });
                pairs_.emplace_back(least, u, v);
            }
        }
        std::ranges::sort(pairs_, std::greater());
        for (const auto& [least, u, v] : pairs_) {
            if (is_promising({.greatest_loss = least})) return true;
            nodes_of_[v].joined |= bit(u);
            if (has(nodes_, u)) nodes_of_[u].joined |= bit(v);
        }
        return is_promising({});
    }

    // Of the ways to put listed pieces on the nodes, one after another.
    double best_of_listed() {
        for (std::size_t all = 1; all < subsets_.size(); ++all) {
            double best = -kInfinity;
            for (std::size_t last = all; last; last = (last - 1) & all) {
                if (!subsets_[last].choices) continue;
                const Subset& rest = subsets_[all ^ last];
                scorer.work += 8;
                best = std::max(
                    best, rest.best + best_within(*subsets_[last].choices, parents_ | rest.nodes));
            }
            subsets_[all].best = best;
        }
        return subsets_.back().best;
    }

    // A block is connected and uses all its parents. Past two nodes, one bidirected edge cannot
    // close its cycles without joining a node to an ancestor.
    double least_cost_left(const Partial& partial) const {
        int outer = 0, inner = 0;
        Word used = partial.parents;
        for (const int v : Members(nodes_ & ~partial.nodes)) {
            const Word joined = nodes_of_[v].joined;
            outer += size_of(joined & parents_);
            inner += size_of(joined & nodes_ & (partial.nodes | below(v)));
            used |= joined;
        }
        outer += size_of(parents_ & ~used);
        inner = std::max(inner, size_ - 1 - partial.inner_edges);
        const int bidirected = std::max(0, std::min(size_ - 1, 2) - partial.bidirected);
        return least_cost_ * (outer + inner) + score_.hidden_cost * bidirected;
    }

    double joint_gain(Word variables) {
        auto& [held, gain] = gains_[variables * kGoldenRatio >> (64 - kBitsOfAPlace)];
        if (std::exchange(held, variables) != variables) gain = scratch_.of(variables);
        scorer.work += 6;
        return gain;
    }

    // The log-likelihood that is lost if v is independent of some of `all`, given the `kept` rest.
    double loss(int v, Word kept, Word all) {
        if (kept == all) return 0;
        return joint_gain(all | bit(v)) - joint_gain(all) - joint_gain(kept | bit(v)) +
               joint_gain(kept);
    }

    bool is_promising(const Partial& partial) const {
        const double lost = std::max(partial.ordered_loss, partial.greatest_loss);
        const double bound = with_nodes_.gain() - without_nodes_.gain() - lost - partial.cost -
                             least_cost_left(partial);
        return !(bound + kRoundOffARow * score_.features.rows < rival_ - margin_);
    }

    // Places one more node, after its parents.
    void extend(const Partial& partial) {
        if (partial.nodes == nodes_) return finish();
        for (const int v : Members(nodes_ & ~partial.nodes)) {
            const Word awaited = awaited_by(bit(v), order_);
            Node& own = nodes_of_[v];
            if (own.needs_head_from & ~(nodes_ | parents_)) return;
            if (own.joined & parents_ & ~own.may_be_parent) return;
            const Word sources = rules_.is_chain ? parents_ : parents_ | partial.nodes;
            order_.push_back(bit(v));
            const Word needed = own.joined & parents_;
            for_each_subset(sources & own.may_be_parent & ~needed, [&](Word parents) {
                parents |= needed;
                if (size_of(parents) > rules_.max_parents[v] || monitor_.stopped()) return;
                if (awaited && !(parents & awaited)) return;
                own.parents = parents;
                choose_spouses(with_parents(partial, v), v);
            });
            order_.pop_back();
        }
        scorer.work.pay(monitor_);
    }

    // A node depends on its ancestors only through its parents.
    Partial with_parents(Partial partial, int v) {
        Node& own = nodes_of_[v];
        own.ancestors = own.parents & nodes_;
        for (const int u : Members(own.parents & nodes_)) own.ancestors |= nodes_of_[u].ancestors;
        for (const int u : Members(own.parents)) partial.cost += score_.cost(u, v);
        partial.nodes |= bit(v);
        partial.parents |= own.parents;
        partial.inner_edges += size_of(own.parents & nodes_);
        partial.greatest_loss =
            std::max(partial.greatest_loss, loss(v, own.parents, parents_ | own.ancestors));
        scorer.work += 20;
        return partial;
    }

    void choose_spouses(const Partial& partial, int v) {
        if (!is_promising(partial)) return;
        Node& own = nodes_of_[v];
        const Word needed = (parents_ | partial.nodes) & (own.joined | ~own.may_be_apart);
        for_each_subset(partial.nodes & own.may_be_spouse & ~own.ancestors, [&](Word spouses) {
            if (needed & ~(own.parents | spouses)) return;
            own.spouses = spouses;
            if (const Partial next = with_spouses(partial, v); is_promising(next)) extend(next);
        });
    }

    // A node depends on all before it only through its district among them, and that district's
    // parents. Two nodes that are not adjacent are independent given their ancestors.
    Partial with_spouses(Partial partial, int v) {
        const Node& own = nodes_of_[v];
        const Word earlier = partial.nodes ^ bit(v);
        Word district = bit(v) | own.spouses, blanket = 0;
        for (Word before = 0; before != district;) {
            before = district;
            for (const int u : Members(earlier)) {
                const Word linked = nodes_of_[u].spouses | bit(u);
                if (linked & district) district |= linked;
            }
        }
        for (const int u : Members(district)) blanket |= bit(u) | nodes_of_[u].parents;
        partial.ordered_loss += loss(v, blanket ^ bit(v), parents_ | earlier);
        for (const int u : Members(earlier & ~own.ancestors & ~own.spouses)) {
            const Word given = parents_ | own.ancestors | nodes_of_[u].ancestors;
            partial.greatest_loss = std::max(partial.greatest_loss, loss(v, given, given | bit(u)));
        }
        for (const int u : Members(own.spouses))
            partial.cost += score_.cost(u, v) + score_.hidden_cost;
        partial.inner_edges += size_of(own.spouses);
        partial.bidirected += size_of(own.spouses);
        scorer.work += 30;
        return partial;
    }

    // Fits the edges that have been chosen, if they make a block with all the parents.
    void finish() {
        Piece piece{nodes_, 0, 0, {}};
        for (const int v : Members(nodes_)) {
            const Node& own = nodes_of_[v];
            piece.parents |= own.parents & ~nodes_;
            for (const int u : Members(own.parents)) piece.edges.push_back({u, v, kForward});
            for (const int u : Members(own.spouses)) piece.edges.push_back({u, v, kBidirected});
        }
        scorer.work += 500;
        if (piece.parents != parents_) return;
        set_edges(piece.edges, true);
        const auto has_room = [&](int v) {
            return std::ssize(graph_.spouses(v)) <= rules_.max_neighbours[v];
        };
        if (judge_.is_one_block(inner_)) {
            Word scored = 0;
            for (const int v : Members(nodes_)) {
                if (!has_room(v)) piece.score = -kInfinity;
                if (has(scored, v) || piece.score == -kInfinity) continue;
                graph_.district(v, district_);
                for (const int u : district_) scored |= bit(u);
                piece.score += scorer.district(graph_, v);
            }
            rival_ = std::max(rival_, piece.score);
            if (piece.score > -kInfinity && piece.score >= rival_ - margin_)
                found_.push_back(piece);
        }
        set_edges(piece.edges, false);
    }

    void set_edges(const std::vector<Edge>& edges, bool are_present) {
        const auto place = [&](int v) { return size_of(nodes_ & below(v)); };
        for (const auto [a, b, state] : edges) {
            graph_.set(a, b, are_present ? state : kAbsent);
            if (has(nodes_, a)) inner_.set(place(a), place(b), are_present ? state : kAbsent);
        }
    }

    const Score& score_;
    const Rules& rules_;
    const Pieces& pieces_;
    const Monitor& monitor_;
    const int size_;
    const double margin_, least_cost_;
    Judge judge_;
    // The block among all the nodes, and by itself.
    MixedGraph graph_, inner_;
    // The parents, with and without the block's nodes.
    JointGain with_nodes_, without_nodes_, scratch_;
    std::vector<Node> nodes_of_;

    Word nodes_ = 0, parents_ = 0;
    double rival_ = 0;
    std::vector<Subset> subsets_;
    Pieces::Choices own_;
    std::vector<Piece> found_;
    std::vector<std::tuple<double, int, int>> pairs_;
    std::vector<Word> order_;
    std::vector<int> district_;
    // The joint gains of recent sets, each in the place that its hash gives.
    static constexpr int kBitsOfAPlace = 13;
    std::vector<std::pair<Word, double>> gains_{std::size_t{1} << kBitsOfAPlace};
};

void add_subsets(Word chosen, Word among, int more, std::vector<Word>& subsets) {
    if (!more) return subsets.push_back(chosen);
    for (const int v : Members(among))
        add_subsets(chosen | bit(v), among & below(v), more - 1, subsets);
}

}  // namespace

Listed list_blocks(const Score& score, const Rules& rules, double margin, double most_blocks,
                   int threads, Pieces& pieces, Monitor& monitor) {
    Word with_features = 0;
    for (int v = 0; v < rules.size(); ++v) with_features |= score.features.width(v) ? bit(v) : 0;
    Listed listed;
    std::atomic<std::size_t> count = 0;
    for (int size = 2; size <= rules.max_block; ++size) {
        std::vector<Word> sets;
        add_subsets(0, with_features, size, sets);
        std::deque<BlockLister> listers;
        for (int worker = 0; worker < threads; ++worker)
            listers.emplace_back(score, rules, pieces, size, margin, monitor);
        std::vector<std::vector<Piece>> found(sets.size());
        monitor.share_out(threads, sets.size(), [&](int worker, std::size_t place) {
            found[place] = listers[worker].blocks_on(sets[place]);
            listers[worker].scorer.work.pay(monitor);
            if ((count += found[place].size()) > most_blocks) monitor.give_up();
        });
        if (monitor.stopped()) break;
        for (auto& blocks : found) pieces.add(std::move(blocks));
        for (const auto& lister : listers) listed.met_singular |= lister.scorer.met_singular;
        listed.nodes = size;
    }
    return listed;
}

}  // namespace exactpgm::ancestral
