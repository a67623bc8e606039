#include "network/cut_duals.hpp"

#include "network/annealing.hpp"
#include "network/cut_finder.hpp"
#include "network/findings.hpp"
#include "network/options.hpp"
#include "network/relaxation.hpp"

namespace exactpgm::network {
namespace {

// A round stalls if it closes less than this share of the gap. So many stalls end the rounds.
constexpr double kLeastGain = 0.005;
constexpr int kMostStalls = 4;
constexpr double kAnnealingShare = 0.2;
// Columns for each variable.
constexpr std::size_t kFavoured = 30;

class DualFinder {
public:
    DualFinder(const Listing& listing, const Monitor& monitor)
        : listing_(listing),
          families_(listing.families),
          monitor_(monitor),
          findings_(families_, no_rules_, Goal{}, [](const Network*, double) {}),
          annealer_(families_, monitor, 0),
          relaxation_(families_) {}

    CutDuals run(const std::vector<SpanCut>& known, double most_work) {
        // Dual values must suit every family, so the threshold is one that rules none out.
        const double threshold = 2 * findings_.threshold();
        start_from(known);
        for (int stalls = 0;;) {
            const double before = relaxation_.bound();
            relaxation_.solve(threshold, monitor_);
            result_.work += relaxation_.take_work();
            const Support support = relaxation_.support();
            const Network network = annealer_.descend(rounded_order(families_, support));
            if (!network.empty()) findings_.offer(families_, network);

            const double gain = relaxation_.bound() - before, gap = findings_.threshold() - before;
            stalls = gain > kLeastGain * gap ? 0 : stalls + 1;
            result_.settled = stalls == kMostStalls || gap - gain < kWhole;
            if (result_.settled || result_.work > most_work || monitor_.stopped()) break;
            if (gain > 1e-6) relaxation_.tidy();
            add_broken_cuts(support, gain < options.slow_gain * gap, stalls);
        }
        annealer_.anneal(annealer_.work() + kAnnealingShare * result_.work, findings_);
        result_.work += annealer_.work();
        for (const Network& best : findings_.networks()) result_.network = listing_.rows_of(best);
        read_duals();
        return std::move(result_);
    }

private:
    // The families that the last dual values favour are most of the next solution. With them as
    // its first columns, the programme is solved in a third of the pivots.
    void start_from(const std::vector<SpanCut>& known) {
        std::vector<double> lagrangian = families_.cost;
        for (const SpanCut& cut : known) {
            Row row = Row::of(families_, cut);
            for (const int v : row.members) {
                for (const int f : families_.of(v))
                    lagrangian[f] -= cut.dual * row.coefficient(families_, f);
            }
            result_.work += 3.0 * row.coefficients.size();
            relaxation_.add(std::move(row));
        }
        if (known.empty()) return;
        relaxation_.add_cheapest(lagrangian, std::vector(families_.variables, kInfinity),
                                 kFavoured);
    }

    void add_broken_cuts(const Support& support, bool slow, int stalls) {
        const Cuts cuts = finder_.next(support, slow, stalls, ++seed_, monitor_);
        for (Row& row : cuts.rows(families_, monitor_)) relaxation_.add(std::move(row));
        result_.work += cuts.work + 3.0 * families_.size() * cuts.spans.size();
    }

    void read_duals() {
        SpanDuals duals = relaxation_.span_duals(monitor_);
        result_.cuts = std::move(duals.cuts);
        result_.lagrangian.resize(families_.size());
        for (int f = 0; f < families_.size(); ++f) {
            result_.lagrangian[listing_.rows[f]] =
                listing_.scores[f] + (families_.cost[f] - duals.lagrangian[f]);
        }
    }

    const Listing& listing_;
    const Families& families_;
    const Monitor& monitor_;
    const Rules no_rules_;
    Findings findings_;
    Annealer annealer_;
    Relaxation relaxation_;
    CutFinder finder_{families_.variables};
    std::uint64_t seed_ = scrambled(families_.size());
    CutDuals result_;
};

}  // namespace

CutDuals cut_duals(const Listing& listing, const std::vector<SpanCut>& known, double most_work,
                   const Monitor& monitor) {
    return DualFinder(listing, monitor).run(known, most_work);
}

}  // namespace exactpgm::network
