// The candidates of a search: for each variable, a list of parent sets and what each costs.
//
// Every technique reads this one table. It is never changed; a smaller one is made from it when
// candidates have been ruled out, or when the variables fall into independent parts.
//
// A block is a set of variables with one score and one set of parents. It is listed as one piece
// for each member: a family with those parents and the earlier members. A network takes all the
// pieces of a block or none, and in every other way a piece is an ordinary family.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "common/bits.hpp"

namespace exactpgm::network {

using Flags = std::vector<std::uint8_t>;
// One family for each variable, as indices into a table of families.
using Network = std::vector<int>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class T>
std::size_t bytes_of(const std::vector<T>& items) {
    return items.capacity() * sizeof(T);
}

// The numbers from `first` up to `last`. Clang 14 cannot compile the views of GCC's library.
struct Indices {
    struct Iterator {
        using value_type = int;
        using difference_type = int;

        int operator*() const { return index; }
        Iterator& operator++() { return ++index, *this; }
        Iterator operator++(int) { return {index++}; }
        bool operator==(const Iterator&) const = default;

        int index;
    };

    Iterator begin() const { return {first}; }
    Iterator end() const { return {last}; }
    bool empty() const { return first == last; }

    int first, last;
};

// Each variable's families are consecutive, and cheapest first.
struct Families {
    explicit Families(int size) : variables(size), words(words_for(size)), starts(size + 1) {}

    int size() const { return static_cast<int>(cost.size()); }
    Indices of(int v) const { return {starts[v], starts[v + 1]}; }
    const Word* parents(int f) const { return bits.data() + static_cast<std::size_t>(f) * words; }
    bool has_parent(int f, int v) const { return parents(f)[v >> 6] & bit(v); }

    bool within(int f, const Word* set) const {
        if (words == 1) return !(bits[f] & ~*set);
        for (int w = 0; w < words; ++w) {
            if (parents(f)[w] & ~set[w]) return false;
        }
        return true;
    }
    bool within(int f, const VariableSet& set) const { return within(f, set.words.data()); }

    template <class Visit>
    void for_each_parent(int f, Visit&& visit) const {
        for_each_member({parents(f), parents(f) + words}, [&](int v) { return visit(v), true; });
    }

    bool in_block(int f) const { return sibling[f] != f; }
    // Whether f is an ordinary family, or the first piece of its block.
    bool leads(int f) const { return leading[f]; }

    // Visits f, and the other pieces of its block if it has one.
    template <class Visit>
    void for_each_piece(int f, Visit&& visit) const {
        int piece = f;
        do {
            visit(piece);
        } while ((piece = sibling[piece]) != f);
    }

    bool takes_whole_blocks(const Network& network) const;
    std::vector<int> parent_list(int f) const;
    double cost_of(const Network& network) const;
    std::size_t bytes() const;

    // Families must be appended variable by variable. `close` ends the table.
    void append(int v, const Word* parent_bits, double family_cost, int family_origin);
    void close();
    // Makes a block of families, given in rising order.
    void link(const std::vector<int>& pieces);
    // Links the pieces that came from `whole`. Each family there is at `place` here, or at -1.
    void inherit_blocks(const Families& whole, const std::vector<int>& place);

    // `kept` must flag all the pieces of a block, or none.
    Families only(const Flags& kept) const;
    // Clears the flags of each block that has lost a piece.
    void drop_broken_blocks(Flags& kept) const;

    int variables;
    int words;
    std::vector<int> starts;
    std::vector<Word> bits;
    std::vector<double> cost;
    std::vector<int> child;
    // Where each family is in the table that the search began with.
    std::vector<int> origin;
    // The next piece of each family's block, in a ring, and the first piece of each block.
    std::vector<int> sibling, blocks;
    Flags leading;
};

}  // namespace exactpgm::network
