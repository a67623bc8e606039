// One Markov chain over DAGs.
//
// Changes of single arrows reach every DAG, but cannot cross from one good graph to another. So a
// second move redraws the parents of a whole neighbourhood at once, from a short list of families
// for each variable: a blocked Gibbs step. A variable whose family is not listed sits it out.
#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "sampling/moves.hpp"
#include "sampling/order_sums.hpp"
#include "sampling/posterior.hpp"

namespace exactpgm::sampling {

class Chain {
public:
    Chain(const Posterior& posterior, std::uint64_t seed, double memory);

    // `start` must be possible. `promising` has families for each child that may be worth listing.
    // A chain that is stopped here can still run, but may mix badly.
    void warm_up(const Dag& start, const std::vector<Dag>& promising, const Monitor& monitor);
    // Adds 1 to `counts[parent * size + child]` for each arrow after each sweep.
    void run(int sweeps, std::span<std::uint32_t> counts, const Monitor& monitor);
    double work() const { return work_.total(); }
    const History& history() const { return history_; }
    void use(std::shared_ptr<const Moves> moves) { moves_ = std::move(moves); }

private:
    int size() const { return posterior_.size(); }
    double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
    int below(std::size_t end) { return static_cast<int>((random_() >> 32) * end >> 32); }
    Family family_of(int child, Parents parents);
    void set(int child, const Family& family);
    double score() const;

    void sweep(bool changes_arrows);
    void change_arrow();
    void reverse_arrow();
    void toggle(int child, int parent, Family& toggled);
    bool accepts(double log_ratio) { return log_ratio >= 0 || uniform() < std::exp(log_ratio); }
    bool is_on_cycle(int v);
    void choose_neighbourhood();
    void choose_rivalry();
    void redraw_block();
    Word needs(int v);
    void record(bool is_hot, bool keeps_graph);

    const Posterior& posterior_;
    Posterior::Scorer scorer_;
    std::mt19937_64 random_;
    Meter work_;

    Dag dag_;
    std::vector<Key> keys_;
    std::vector<double> scores_;
    History history_;
    std::shared_ptr<const Moves> moves_;

    Family proposed_, second_;
    std::vector<int> block_, pending_;
    // `needs_[v]` holds where `stamps_[v]` is `stamp_`.
    std::vector<std::uint64_t> stamps_;
    std::uint64_t stamp_ = 0;
    std::vector<Word> needs_;
    std::vector<std::vector<Option>> options_;
    OrderSums sums_;
};

}  // namespace exactpgm::sampling
