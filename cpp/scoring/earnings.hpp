// The dual values of the cuts that a growing set of parents still earns.
#pragma once

#include <cmath>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "common/span_cut.hpp"
#include "scoring/determinant_cut.hpp"

namespace exactpgm::scoring {

struct Cuts {
    std::vector<SpanCut> spans;
    const DeterminantCut* determinant = nullptr;
};

class Earnings {
public:
    // `blended` is the part of the log-determinant cut's dual value that the caller bounds itself.
    // Only `total` includes it.
    Earnings(const Cuts& cuts, int child, int variables, double blended = 0)
        : child_(child), levels_(1) {
        Level& first = levels_[0];
        first.losses.resize(variables);
        for (const SpanCut& cut : cuts.spans) {
            if (cut.holds(0, child)) continue;
            std::vector<int>& members = members_.emplace_back();
            for (int x = 0; x < variables; ++x) {
                if (cut.labels[x]) members.push_back(x);
            }
            first.served.push_back({&cut, members, 0});
            count(first, first.served.back(), 1);
        }
        if (cuts.determinant) {
            residuals_.emplace(*cuts.determinant, child);
            dual_ = cuts.determinant->dual;
            if (blended) kept_ = 1 - blended / dual_;
        }
        begin(first);
    }

    std::size_t cuts() const { return levels_[depth_].served.size(); }
    double total() const { return levels_[depth_].total + levels_[depth_].by_determinant; }
    double unblended() const {
        return levels_[depth_].total + kept_ * levels_[depth_].by_determinant;
    }
    // The least that one more parent would lose, alone or with any others.
    double loss_of_spans(int parent) const { return levels_[depth_].losses[parent]; }
    double loss(int parent) {
        Level& level = levels_[depth_];
        if (!residuals_) return level.losses[parent];
        if (level.falls.empty()) {
            residuals_->least_falls(level.falls);
            work += level.losses.size() * (3 + depth_ / 2.0);
        }
        return level.losses[parent] + kept_ * dual_ * level.falls[parent];
    }

    void push(int parent) {
        if (++depth_ == levels_.size()) levels_.emplace_back();
        Level &before = levels_[depth_ - 1], &level = levels_[depth_];
        level.served.clear();
        level.losses = before.losses;
        level.total = before.total;
        for (const Served& served : before.served) {
            const Served wider{served.cut, served.members, served.cut->join(served.span, parent)};
            const bool is_kept = !wider.cut->holds(wider.span, child_);
            if (is_kept) level.served.push_back(wider);
            if (wider.span == served.span) continue;
            count(level, served, -1);
            if (is_kept) count(level, wider, 1);
        }
        level.parent = parent;
        if (residuals_) residuals_->push(parent);
        begin(level);
    }

    void pop() {
        if (residuals_) residuals_->pop(levels_[depth_].parent);
        --depth_;
    }

    // On the log-determinant cut, roughly in nanoseconds.
    double work = 0;

private:
    struct Served {
        const SpanCut* cut;
        std::span<const int> members;
        int span;
    };

    struct Level {
        std::vector<Served> served;
        std::vector<double> losses;
        double total = 0;
        int parent = -1;
        // The same two for the log-determinant cut. The falls are empty until they are asked for.
        std::vector<double> falls;
        double by_determinant = 0;
    };

    void begin(Level& level) {
        if (!residuals_) return;
        level.falls.clear();
        level.by_determinant = dual_ * residuals_->coefficient();
        work += 50 + level.losses.size() * (1 + depth_ / 4.0);
    }

    void count(Level& level, const Served& served, double sign) const {
        const SpanCut& cut = *served.cut;
        level.total += sign * cut.dual;
        for (const int x : served.members) {
            level.losses[x] += sign * cut.dual * cut.holds(cut.join(served.span, x), child_);
        }
    }

    int child_;
    std::deque<std::vector<int>> members_;
    std::vector<Level> levels_;
    std::size_t depth_ = 0;
    std::optional<Residuals> residuals_;
    double dual_ = 0, kept_ = 1;
};

}  // namespace exactpgm::scoring
