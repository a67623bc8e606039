// How a chain finds the families that are worth listing, and gets away from the start that all
// chains share.
//
// It is first heated and cooled a few times among the promising families, which finds those of
// rival graphs. It then runs as it will later, which finds the families with faint edges.
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "sampling/chain.hpp"

namespace exactpgm::sampling {
namespace {

constexpr int kCoolings = 3, kTemperatures = 8, kSweepsATemperature = 12;
constexpr double kHottest = 0.1;
constexpr int kColdRounds = 2, kColdSweeps = 400, kSweepsAGraph = 32;
// A cooling that ends this far below the start, besides what chance gives, is trapped.
constexpr double kTrapped = 10;

}  // namespace

void Chain::warm_up(const Dag& start, const std::vector<Dag>& promising, const Monitor& monitor) {
    const auto heated = std::make_shared<Moves>();
    moves_ = heated;
    std::vector<Family> first;
    for (int v = 0; v < size(); ++v) {
        first.push_back(family_of(v, start[v]));
        set(v, first[v]);
        std::vector<Family> families{first[v]};
        for (const Parents& parents : promising[v]) {
            if (parents == start[v] || monitor.stopped()) continue;
            Family family = family_of(v, parents);
            if (family.score > -scoring::kInfinity) families.push_back(std::move(family));
        }
        heated->lists.emplace_back(std::move(families));
    }
    record(true, true);
    const double best = score();
    for (int cooling = 0; cooling < kCoolings; ++cooling) {
        for (int step = kTemperatures - 1; step >= 0; --step) {
            heated->beside = history_.beside;
            for (FamilyList& list : heated->lists)
                list.set_temperature(std::pow(kHottest, step / (kTemperatures - 1.0)));
            for (int done = 0; done < kSweepsATemperature && !monitor.stopped(); ++done) {
                sweep(false);
                record(true, false);
            }
        }
        if (score() >= best - kTrapped - size() / 4.0) continue;
        for (int v = 0; v < size(); ++v) set(v, first[v]);
    }
    for (int round = 0; round < kColdRounds; ++round) {
        moves_ = std::make_shared<Moves>(std::array{&history()}, 0);
        for (int done = 0; done < kColdSweeps && !monitor.stopped(); ++done) {
            sweep(true);
            record(false, done % kSweepsAGraph == 0);
        }
    }
}

double Chain::score() const { return std::accumulate(scores_.begin(), scores_.end(), 0.0); }

}  // namespace exactpgm::sampling
