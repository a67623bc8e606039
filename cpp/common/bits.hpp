// Sets of small numbers as bits: in one machine word, or in as many words as they need.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

namespace exactpgm {

using Word = std::uint64_t;

// A member's bit, within the word that holds it.
template <std::unsigned_integral Set = Word>
constexpr Set bit(int member) {
    return Set{1} << (member & (8 * sizeof(Set) - 1));
}

constexpr Word below(int end) { return end == 64 ? ~Word{0} : bit(end) - 1; }
constexpr Word above(int member) { return ~Word{1} << member; }
constexpr bool has(Word set, int member) { return (set >> member) & 1; }
constexpr int first_of(Word set) { return std::countr_zero(set); }

// Without a processor flag, std::popcount is a library call. With one, this is one instruction too.
constexpr int size_of(Word set) {
    set -= (set >> 1) & 0x5555555555555555;
    set = (set & 0x3333333333333333) + ((set >> 2) & 0x3333333333333333);
    return static_cast<int>((((set + (set >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101) >> 56);
}

// The subset of `set` after `subset` in rising order, or 0 after the last.
template <std::unsigned_integral Set>
constexpr Set next_subset(std::type_identity_t<Set> subset, Set set) {
    return (subset - set) & set;
}

// `for (int member : Members(set))` runs in rising order.
class Members {
public:
    constexpr explicit Members(Word set) : rest_(set) {}
    constexpr Members begin() const { return *this; }
    constexpr Members end() const { return Members(0); }
    constexpr int operator*() const { return first_of(rest_); }
    constexpr void operator++() { rest_ &= rest_ - 1; }
    constexpr bool operator==(const Members&) const = default;

private:
    Word rest_;
};

// 2^64 over the golden ratio: a step that visits all words, and spreads them evenly.
inline constexpr Word kGoldenRatio = 0x9e3779b97f4a7c15;

// A bijection that makes neighbouring numbers look unrelated: the finaliser of SplitMix64.
constexpr Word scrambled(Word x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

constexpr int words_for(int bits) { return (bits + 63) / 64; }

// Visits the members of a set of several words in rising order, until `visit` returns false.
template <class Visit>
void for_each_member(std::span<const Word> words, Visit&& visit) {
    for (int w = 0; w < std::ssize(words); ++w) {
        for (const int member : Members(words[w])) {
            if (!visit(64 * w + member)) return;
        }
    }
}

struct VariableSet {
    explicit VariableSet(int variables) : words(words_for(variables)) {}
    VariableSet(int variables, const std::vector<int>& members) : VariableSet(variables) {
        for (const int member : members) insert(member);
    }

    bool contains(int v) const { return words[v >> 6] & bit(v); }
    void insert(int v) { words[v >> 6] |= bit(v); }
    void erase(int v) { words[v >> 6] &= ~bit(v); }

    std::vector<Word> words;
};

}  // namespace exactpgm
