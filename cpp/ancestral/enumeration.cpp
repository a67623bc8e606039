// See enumeration.hpp.
#include "ancestral/enumeration.hpp"

#include <cmath>

namespace exactpgm::ancestral {
namespace {

class Enumeration {
public:
    Enumeration(const Pieces& pieces, const Rules& rules, std::size_t most, double cutoff,
                const Monitor& monitor)
        : pieces_(pieces),
          monitor_(monitor),
          most_(most),
          cutoff_(cutoff),
          everything_(below(rules.size())),
          judge_(rules),
          graph_(rules.size()),
          placed_(rules.size()),
          bounds_(everything_ + 1, std::nan("")) {
        bounds_.back() = 0;
    }

    void extend(Word placed, double score) {
        if (placed == everything_) return keep(score);
        work_ += 10.0 * pieces_.by_nodes.size();
        work_.pay(monitor_);
        for (const auto& [nodes, choices] : pieces_.by_nodes) {
            if (nodes & placed) continue;
            const Word awaited = awaited_by(nodes, order_);
            for (const auto& choice : choices) {
                if (choice.parents & ~placed || (awaited && !(choice.parents & awaited))) continue;
                const double bound = score + choice.score + best_rest(placed | nodes);
                if (bound < cutoff_ || bound == -kInfinity || monitor_.stopped()) break;
                const auto edges = pieces_.edges(choice.row);
                for (const auto [a, b, state] : edges) graph_.set(a, b, state);
                placed_.words[0] = placed | nodes;
                work_ += 200 + judge_.work();
                if (judge_.holds_among(graph_, placed_)) {
                    order_.push_back(nodes);
                    rows_.push_back(choice.row);
                    extend(placed | nodes, score + choice.score);
                    rows_.pop_back();
                    order_.pop_back();
                }
                for (const auto [a, b, state] : edges) graph_.set(a, b, kAbsent);
            }
        }
    }

    std::multimap<double, std::vector<int>, std::greater<>> best;

private:
    double best_rest(Word placed) {
        if (!std::isnan(bounds_[placed]) || monitor_.stopped()) return bounds_[placed];
        double most = -kInfinity;
        for (const auto& [nodes, choices] : pieces_.by_nodes) {
            const double own = nodes & placed ? -kInfinity : best_within(choices, placed);
            if (own > -kInfinity) most = std::max(most, own + best_rest(placed | nodes));
        }
        monitor_.spend(20.0 * pieces_.by_nodes.size());
        return bounds_[placed] = most;
    }

    void keep(double score) {
        best.emplace(score, rows_);
        if (best.size() > most_) best.erase(std::prev(best.end()));
        if (best.size() == most_) cutoff_ = best.rbegin()->first + kTie;
    }

    // Equivalent graphs differ by round-off, and there can be very many.
    static constexpr double kTie = 1e-8;

    const Pieces& pieces_;
    const Monitor& monitor_;
    const std::size_t most_;
    double cutoff_;
    const Word everything_;
    Judge judge_;
    MixedGraph graph_;
    VariableSet placed_;
    // For each set of placed nodes, the most that the others can score, once that is needed.
    std::vector<double> bounds_;
    std::vector<Word> order_;
    std::vector<int> rows_;
    Meter work_;
};

}  // namespace

std::vector<std::vector<int>> enumerate(const Pieces& pieces, const Rules& rules, std::size_t most,
                                        double cutoff, const Monitor& monitor) {
    Enumeration enumeration(pieces, rules, most, cutoff, monitor);
    enumeration.extend(0, 0);
    std::vector<std::vector<int>> graphs;
    for (auto& [score, rows] : enumeration.best) graphs.push_back(std::move(rows));
    return graphs;
}

}  // namespace exactpgm::ancestral
