// The table is filled a page at a time, from the full set down. On a page, the high bits of the
// index are fixed, and each variable's cheapest family for every entry fits in the cache. Threads
// share out chapters of pages.
#include "network/pattern_database.hpp"

#include <algorithm>

#include "common/simd.hpp"

namespace exactpgm::network {
namespace {

using Units = std::uint16_t;
constexpr Units kFull = PatternDatabase::kMostUnits;
constexpr int kLaneBits = 4, kWidth = 1 << kLaneBits;
constexpr int kPageBits = 14, kChapterBits = 19;

struct Choice {
    std::uint32_t parents;
    Units cost;
};

// For each set of low bits: zero in the lanes that hold them all, and full in the others.
constexpr auto kBarred = [] {
    std::array<std::array<Units, kWidth>, kWidth> barred{};
    for (int needed = 0; needed < kWidth; ++needed) {
        for (int lane = 0; lane < kWidth; ++lane) barred[needed][lane] = needed & ~lane ? kFull : 0;
    }
    return barred;
}();

EXACTPGM_IN_KERNEL inline void lower(Units* __restrict to, const Units* a, const Units* b,
                                     int length) {
    for (int i = 0; i < length; ++i) to[i] = std::min(to[i], static_cast<Units>(a[i] + b[i]));
}

EXACTPGM_IN_KERNEL inline void lower_lanes(Units* __restrict to, const Units* a, const Units* b) {
#pragma GCC unroll 1
    for (int i = 0; i < kWidth; ++i) to[i] = std::min(to[i], static_cast<Units>(a[i] + b[i]));
}

// Lowers each entry to those of its subsets, in the few bits of the index from `step` up. Several
// bits at once save passes over a page, which is larger than the fastest cache.
template <int entries>
EXACTPGM_IN_KERNEL inline void pass_to_supersets(Units* costs, int step, int length) {
    using Lanes = VectorOf<Units, sizeof(Units) * kWidth>;
    for (Units* block = costs; block < costs + length; block += entries * step) {
        for (Units* first = block; first < block + step; first += kWidth) {
            const auto at = [&](int i) {
                return reinterpret_cast<Lanes::Stored*>(first + i * step);
            };
            Lanes::Type least[entries];
#pragma GCC unroll 8
            for (int i = 0; i < entries; ++i) {
                least[i] = at(i)->value;
#pragma GCC unroll 3
                for (int member = 1; member <= i; member *= 2) {
                    const Lanes::Type own = least[i], other = least[i & ~member];
                    least[i] = EXACTPGM_PICK(other < own, other, own);
                }
                at(i)->value = least[i];
            }
        }
    }
}

// The cost of the cheapest choice for each entry of the page that starts at `first`.
EXACTPGM_IN_KERNEL void fill_cheapest(const std::vector<Choice>& choices, std::uint32_t first,
                                      int length, Units* __restrict cheapest) {
    std::fill_n(cheapest, length, kFull);
    const std::uint32_t absent = ~(first + length - 1);
    for (const auto [parents, cost] : choices) {
        if (parents & absent) continue;
        Units* lanes = cheapest + (parents & (length - kWidth));
        const Units* barred = kBarred[parents % kWidth].data();
#pragma GCC unroll 1
        for (int i = 0; i < kWidth; ++i) {
            lanes[i] = std::min(lanes[i], static_cast<Units>(barred[i] + cost));
        }
        if ((parents & (length - 1)) == 0) break;
    }
    int step = kWidth;
    for (; 8 * step <= length; step *= 8) pass_to_supersets<8>(cheapest, step, length);
    for (; step < length; step *= 2) pass_to_supersets<2>(cheapest, step, length);
}

// Places the variables of the page's own bits. `cheapest` has a row of `length` for each.
EXACTPGM_IN_KERNEL void finish_page(Units* page, const Units* cheapest, int length) {
    for (int at = length - kWidth; at >= 0; at -= kWidth) {
        Units* lanes = page + at;
#pragma GCC unroll 16
        for (int lane = kWidth - 2; lane >= 0; --lane) {
            int least = lanes[lane];
#pragma GCC unroll 4
            for (int v = 0; v < kLaneBits; ++v) {
                if (lane >> v & 1) continue;
                least = std::min(least, cheapest[v * length + at + lane] + lanes[lane | 1 << v]);
            }
            lanes[lane] = static_cast<Units>(least);
        }
        if (at == 0) break;
        // A run as long as the lowest bit of `at` is finished, and serves the run below it.
        const int v = std::countr_zero(static_cast<unsigned>(at)), run = 1 << v;
        const Units* costs = cheapest + v * length + at - run;
        if (run == kWidth) {
            lower_lanes(lanes - run, costs, lanes);
        } else {
            lower(lanes - run, costs, lanes, run);
        }
    }
}

EXACTPGM_IN_KERNEL void lower_page(Units* page, const Units* cheapest, const Units* later_page,
                                   int length) {
    lower(page, cheapest, later_page, length);
}

// Fills the `count` entries from `start`. Their high bits rule out most choices once for all pages.
void fill_chapter(Units* table, int start, int count, const std::vector<std::vector<Choice>>& all,
                  const Monitor& monitor) {
    const int bits = static_cast<int>(all.size()), page_bits = std::min(bits, kPageBits);
    const int length = 1 << page_bits;
    std::vector<std::vector<Choice>> choices(bits);
    double work = 0.15 * bits * length;
    for (int v = 0; v < bits; ++v) {
        for (const Choice choice : all[v]) {
            if (!(choice.parents & ~(start + count - 1))) choices[v].push_back(choice);
        }
        work += 0.3 * choices[v].size();
    }
    struct alignas(32) Aligned {
        Units units[kWidth];
    };
    std::vector<Aligned> rows(static_cast<std::size_t>(page_bits) * length / kWidth);
    Units* const cheapest = reinterpret_cast<Units*>(rows.data());
    for (int first = start + count - length; first >= start && !monitor.stopped();
         first -= length) {
        monitor.spend(work);
        Units* page = table + first;
        for (int v = page_bits; v < bits; ++v) {
            if (first >> v & 1) continue;
            at_full_width<fill_cheapest>(choices[v], first, length, cheapest);
            at_full_width<lower_page>(page, cheapest, page + (1 << v), length);
        }
        for (int v = 0; v < page_bits; ++v) {
            at_full_width<fill_cheapest>(choices[v], first, length, cheapest + v * length);
        }
        at_full_width<finish_page>(page, cheapest, length);
    }
}

}  // namespace

PatternDatabase::PatternDatabase(const Families& families, Word group, double unit, int threads,
                                 Monitor& monitor) {
    const int size = size_of(group);
    for (int v = 0; v < 64; ++v) {
        if (!(group & bit(v))) continue;
        const int place = size_of(group & (bit(v) - 1));
        for (int byte = 0; byte < 256; ++byte)
            indices_[v / 8][byte] |= (byte >> v % 8 & 1) << place;
    }
    // A small group is padded with variables that cost nothing.
    const int bits = std::max(size, kLaneBits);
    std::vector<std::vector<Choice>> choices(bits);
    for (int place = size; place < bits; ++place) choices[place] = {{0, 0}};
    for (int v = 0, place = 0; place < size; ++v) {
        if (!(group & bit(v))) continue;
        for (const int f : families.of(v)) {
            const double cost = std::min<double>(families.cost[f] / unit, kFull);
            choices[place].push_back({index(families.bits[f]), static_cast<Units>(cost)});
        }
        ++place;
    }

    units_.assign(std::size_t{1} << bits, kFull);
    units_.back() = 0;
    // A chapter needs only those with more of the high bits.
    const int chapter_bits = std::min(bits, kChapterBits), high_bits = bits - chapter_bits;
    for (int held = high_bits; held >= 0; --held) {
        std::vector<int> starts;
        for (int high = 0; high < 1 << high_bits; ++high) {
            if (size_of(Word(high)) == held) starts.push_back(high << chapter_bits);
        }
        monitor.share_out(threads, starts.size(), [&](int, std::size_t place) {
            fill_chapter(units_.data(), starts[place], 1 << chapter_bits, choices, monitor);
        });
    }
}

}  // namespace exactpgm::network
