// The distribution that is sampled: each DAG that obeys the knowledge weighs exp(its score).
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "common/knowledge.hpp"
#include "scoring/steps.hpp"

namespace exactpgm::sampling {

using Key = std::uint64_t;
// In rising order.
using Parents = std::vector<int>;
using Dag = std::vector<Parents>;

// A family's key is the exclusive or of its child's and its parents'. It is never 0 in practice.
constexpr Key mixed(Key x) { return scrambled((x + 1) * kGoldenRatio); }
constexpr Key parent_key(int parent) { return mixed(2 * static_cast<Key>(parent)); }
inline Key key_of(int child, std::span<const int> parents) {
    Key key = mixed(2 * static_cast<Key>(child) + 1);
    for (const int parent : parents) key ^= parent_key(parent);
    return key;
}

// Scores by key, with open addressing.
class ScoreTable {
public:
    const double* find(Key key) const {
        const Slot& slot = slots_[place(key)];
        return slot.key ? &slot.score : nullptr;
    }
    void put(Key key, double score);
    double bytes() const { return static_cast<double>(slots_.size() * sizeof(Slot)); }

private:
    struct Slot {
        Key key = 0;
        double score = 0;
    };
    std::size_t place(Key key) const {
        std::size_t at = key & (slots_.size() - 1);
        while (slots_[at].key && slots_[at].key != key) at = (at + 1) & (slots_.size() - 1);
        return at;
    }

    std::vector<Slot> slots_{1024};
    std::size_t count_ = 0;
};

class Posterior {
public:
    // With no `terms`, only the families that are then listed are possible.
    Posterior(std::vector<const scoring::Terms*> terms, Knowledge knowledge);
    void list(int child, std::span<const int> parents, double score);
    double listed(Key key) const {
        const double* score = listed_.find(key);
        return score ? *score : -scoring::kInfinity;
    }

    int size() const { return knowledge_.size(); }
    bool allows(int child, std::span<const int> parents) const;
    // The knowledge that no one family can break.
    bool allows(const Dag& dag) const;

    // One thread's way to the scores. It forgets them when they outgrow `memory`.
    class Scorer {
    public:
        Scorer(const Posterior& posterior, double memory) : of_(posterior), memory_(memory) {}
        double operator()(int child, std::span<const int> parents, Key key, Meter& work);

    private:
        const Posterior& of_;
        const double memory_;
        ScoreTable known_;
        std::unordered_map<const scoring::Terms*, std::unique_ptr<scoring::Steps>> steps_;
        std::vector<std::uint8_t> no_additions_;
    };

private:
    const std::vector<const scoring::Terms*> terms_;
    const Knowledge knowledge_;
    Dag required_;
    std::vector<std::pair<int, int>> adjacent_;
    ScoreTable listed_;
};

}  // namespace exactpgm::sampling
