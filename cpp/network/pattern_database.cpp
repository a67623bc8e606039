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
constexpr double kWorkOfAnEntry = 0.15, kWorkOfAChoice = 1;
// Times the pages that it serves. A shorter one is not worth a pass over a page to thin it.
constexpr std::size_t kLongList = 1 << kPageBits;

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

// By variable, the cheapest first.
using Choices = std::vector<std::vector<Choice>>;

// Fills runs of entries, from the last page down.
class Filler {
public:
    Filler(Units* table, int bits, const Monitor& monitor)
        : table_(table),
          bits_(bits),
          page_bits_(std::min(bits, kPageBits)),
          length_(1 << page_bits_),
          rows_(static_cast<std::size_t>(page_bits_) * length_ / kWidth),
          monitor_(monitor) {}

    // A run is halved until it is a page. Each half keeps only the choices that can serve it.
    void fill(int start, int count, const Choices& all) {
        if (monitor_.stopped()) return;
        if (count == length_) return fill_page(start, all);
        Choices choices(bits_);
        for (int v = 0; v < bits_; ++v) {
            if (!(start >> v & 1)) choices[v] = serving(start, count, all[v]);
        }
        fill(start + count / 2, count / 2, choices);
        fill(start, count / 2, choices);
    }

private:
    struct alignas(32) Aligned {
        Units units[kWidth];
    };

    Units* row(int v) { return reinterpret_cast<Units*>(rows_.data()) + v * length_; }

    // What the first page of a run can take, all its pages can. That beats most of a long list.
    std::vector<Choice> serving(int start, int count, const std::vector<Choice>& all) {
        std::vector<Choice> kept(all.size());
        std::size_t size = 0;
        for (const Choice choice : all) {
            kept[size] = choice;
            size += !(choice.parents & ~(start + count - 1));
        }
        kept.resize(size);
        monitor_.spend(kWorkOfAChoice * all.size());
        if (size * (count / length_) < kLongList) return kept;
        Units* const cheapest = row(0);
        at_full_width<fill_cheapest>(kept, start, length_, cheapest);
        monitor_.spend(kWorkOfAnEntry * length_ + 2 * kWorkOfAChoice * size);
        size = 0;
        for (const Choice choice : kept) {
            const std::uint32_t low = choice.parents & (length_ - 1);
            const bool is_in_first = !(choice.parents & (count - length_));
            kept[size] = choice;
            size += choice.cost < cheapest[low] + is_in_first;
        }
        kept.resize(size);
        return kept;
    }

    void fill_page(int first, const Choices& choices) {
        Units* page = table_ + first;
        std::fill_n(page, length_, kFull);
        if (first + length_ == 1 << bits_) page[length_ - 1] = 0;
        double work = kWorkOfAnEntry * bits_ * length_;
        for (int v = page_bits_; v < bits_; ++v) {
            if (first >> v & 1) continue;
            at_full_width<fill_cheapest>(choices[v], first, length_, row(0));
            at_full_width<lower_page>(page, row(0), page + (1 << v), length_);
        }
        for (int v = 0; v < page_bits_; ++v) {
            at_full_width<fill_cheapest>(choices[v], first, length_, row(v));
        }
        at_full_width<finish_page>(page, row(0), length_);
        for (const auto& own : choices) work += kWorkOfAChoice * own.size();
        monitor_.spend(work);
    }

    Units* table_;
    int bits_, page_bits_, length_;
    std::vector<Aligned> rows_;
    const Monitor& monitor_;
};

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
    Choices choices(bits);
    for (int place = size; place < bits; ++place) choices[place] = {{0, 0}};
    for (int v = 0, place = 0; place < size; ++v) {
        if (!(group & bit(v))) continue;
        for (const int f : families.of(v)) {
            const double cost = std::min<double>(families.cost[f] / unit, kFull);
            choices[place].push_back({index(families.bits[f]), static_cast<Units>(cost)});
        }
        ++place;
    }

    units_ = std::make_unique_for_overwrite<Units[]>(std::size_t{1} << bits);
    // A chapter needs only those with more of the high bits.
    const int chapter_bits = std::min(bits, kChapterBits), high_bits = bits - chapter_bits;
    for (int held = high_bits; held >= 0; --held) {
        std::vector<int> starts;
        for (int high = 0; high < 1 << high_bits; ++high) {
            if (size_of(Word(high)) == held) starts.push_back(high << chapter_bits);
        }
        monitor.share_out(threads, starts.size(), [&](int, std::size_t place) {
            Filler(units_.get(), bits, monitor).fill(starts[place], 1 << chapter_bits, choices);
        });
    }
}

}  // namespace exactpgm::network
