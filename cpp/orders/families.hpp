// The families that the search has met, each with the steps that lead on from it.
//
// What a family holds depends on nothing but its child and parents. So threads share the store, and
// what they find does not depend on which of them came first.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <forward_list>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/knowledge.hpp"
#include "scoring/steps.hpp"

namespace exactpgm::orders {

using TermsByChild = std::span<const scoring::Terms* const>;

// A child's terms and merits go by slot. That is the variable itself, unless the table is so wide
// that each child has a few candidates: equally many, in rising order, with the child among them.
// Pairs then have no states.
class Rules {
public:
    Rules(std::span<const std::uint8_t> pairs, std::span<const std::int32_t> most_parents,
          std::span<const std::int32_t> candidates)
        : states(pairs), limits(most_parents), candidates_(candidates) {
        if (candidates.empty()) return;
        linked.resize(size());
        for (int v = 0; v < size(); ++v) {
            for (const int u : candidates_of(v)) {
                linked[v].push_back(u);
                if (slot(u, v) < 0) linked[u].push_back(v);
            }
        }
    }

    int size() const { return static_cast<int>(limits.size()); }
    bool is_sparse() const { return !candidates_.empty(); }
    std::size_t slots() const { return is_sparse() ? candidates_.size() / size() : size(); }
    std::uint8_t state(int v, int u) const {
        return is_sparse() ? kAbsent | kForward | kBackward : states[v * limits.size() + u];
    }
    std::span<const std::int32_t> candidates_of(int child) const {
        return candidates_.subspan(child * slots(), slots());
    }
    // Negative if the variable is no candidate.
    int slot(int child, int variable) const {
        if (!is_sparse()) return variable;
        const auto own = candidates_of(child);
        const auto found = std::ranges::lower_bound(own, variable);
        return found != own.end() && *found == variable ? static_cast<int>(found - own.begin())
                                                        : -1;
    }

    std::span<const std::uint8_t> states;
    std::span<const std::int32_t> limits;
    // For each variable: its candidates, and those whose candidate it is.
    std::vector<std::vector<int>> linked;

private:
    std::span<const std::int32_t> candidates_;
};

// A family that the rules or the score bar is worse than any other, yet gains by losing parents.
inline constexpr double kBarred = -1e11;

// Merits and ranks are padded to a multiple of this, so that a scan has no remainder.
inline constexpr int kLanes = 32;
inline std::size_t padded(std::size_t size) { return (size + kLanes - 1) / kLanes * kLanes; }

struct Family {
    static constexpr int kNone = -1, kUnknown = -2;

    bool has(int parent) const {
        for (const int own : parents) {
            if (own == parent) return true;
        }
        return false;
    }

    std::uint8_t merit(const Rules& rules, int variable) const {
        const int slot = rules.slot(child, variable);
        return slot < 0 ? 0 : merits[slot];
    }

    int child;
    // In rising order.
    std::span<const int> parents;
    std::uint64_t key;
    double score;
    // By slot: how much adding it would gain, or 0 if nothing or if it is not allowed.
    const std::uint8_t* merits;
    // The parent whose removal gains most.
    mutable std::atomic<int> weakest{kUnknown};
};

// Room for families, which is freed all at once. macOS 13 lacks the standard library's.
class Arena {
public:
    void* allocate(std::size_t bytes) {
        const std::size_t words = (bytes + sizeof(Word) - 1) / sizeof(Word);
        if (left_ < words) {
            left_ = std::max(words, kBlock);
            blocks_.emplace_back(next_ = new Word[left_]);
        }
        left_ -= words;
        return std::exchange(next_, next_ + words);
    }

private:
    using Word = std::uint64_t;
    static_assert(alignof(Family) <= alignof(Word));
    static constexpr std::size_t kBlock = 1 << 17;

    std::vector<std::unique_ptr<Word[]>> blocks_;
    Word* next_ = nullptr;
    std::size_t left_ = 0;
};

class FamilyStore {
public:
    FamilyStore(TermsByChild terms, const Rules& rules, const Monitor& monitor);

    // Counted in bytes and roughly in nanoseconds, for the distinct families so far.
    double memory() const { return static_cast<double>(bytes_); }
    double work() const { return static_cast<double>(work_); }
    // No family may be in use.
    void clear();

    // The child's families that beat all their stored subsets, best first.
    std::vector<const Family*> undominated(int child) const;

    // One thread's way into the store.
    class Access {
    public:
        explicit Access(FamilyStore& store) : store_(store) {}

        const Family* find(int child, std::span<const int> parents);
        // The family with this variable added or, if it is a parent, removed.
        const Family* toggled(const Family* family, int variable);
        int weakest(const Family* family);

    private:
        const Family* create(int child, std::uint64_t key);
        scoring::Steps& steps_of(int child);
        std::span<const int> slots_of(int child, std::span<const int> parents);

        FamilyStore& store_;
        std::unordered_map<const scoring::Terms*, std::unique_ptr<scoring::Steps>> steps_;
        std::vector<int> parents_, slots_;
        std::vector<double> scores_;
        std::vector<std::uint8_t> merits_;
    };

private:
    // One child's families, in a hash table with open addressing. Only `put` needs the lock, so
    // that reading does not move a cache line between cores. Outgrown slots may still be read.
    struct HashTable {
        struct Slot {
            std::uint64_t key = 0;
            std::atomic<const Family*> family = nullptr;
        };
        using Slots = std::vector<Slot>;

        const Family* get(std::uint64_t key) const;
        void put(const Family* family);

        std::forward_list<Slots> generations;
        std::atomic<const Slots*> slots = &generations.emplace_front(16);
        alignas(64) std::atomic_flag busy;
        std::size_t count = 0;
    };
    class Hold;

    TermsByChild terms_;
    const Rules& rules_;
    const Monitor& monitor_;
    std::vector<std::uint64_t> keys_;
    std::deque<HashTable> tables_;
    std::mutex arena_mutex_;
    Arena arena_;
    std::atomic<std::int64_t> bytes_{0}, work_{0};
};

}  // namespace exactpgm::orders
