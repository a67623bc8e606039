#include "network/zero_half.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace exactpgm::network {
namespace {

constexpr double kMostSlack = 0.3;
// A sum that loses 1 or more to slack and to odd coefficients is not broken.
constexpr double kMostLoss = 0.95;
constexpr int kLargestRhs = 255;

// A sum of rows, modulo 2. The rows that give each variable one family are numbered first.
struct Sum {
    VariableSet rows, odd_shares;
    bool odd_rhs;
    double slack = 0;
    int length = 0;
    bool was_pivot = false;

    void add(const Sum& other) {
        for (std::size_t w = 0; w < rows.words.size(); ++w) rows.words[w] ^= other.rows.words[w];
        for (std::size_t w = 0; w < odd_shares.words.size(); ++w) {
            odd_shares.words[w] ^= other.odd_shares.words[w];
        }
        odd_rhs ^= other.odd_rhs;
    }
};

class Elimination {
public:
    // The largest shares must come first.
    Elimination(const Relaxation& relaxation, const Support& support)
        : support_(support), variables_(relaxation.families().variables) {
        const int rows = variables_ + relaxation.rows(), shares = static_cast<int>(support.size());
        for (int i = 0; i < rows; ++i) {
            const Row* row = i < variables_ ? nullptr : &relaxation.row(i - variables_);
            const int rhs = row ? row->rhs : 1;
            Sum sum{VariableSet(rows, {i}), VariableSet(shares), rhs % 2 == 1};
            double slack = -rhs;
            for (int s = 0; s < shares; ++s) {
                const int coefficient =
                    row ? row->coefficient(relaxation.families(), support[s].family)
                        : support[s].child == i;
                slack += coefficient * support[s].value;
                sum.odd_shares.words[s / 64] |= bit(s) * (coefficient % 2);
            }
            slacks_.push_back(std::max(slack, 0.0));
            if (slack < kMostSlack) sums_.push_back(std::move(sum));
        }
    }

    // The rows of the best sums: short ones that are broken by much.
    std::vector<VariableSet> run(std::size_t most, const Monitor& monitor) {
        for (Sum& sum : sums_) weigh(sum, most);
        for (int s = 0; s < std::ssize(support_) && !monitor.stopped(); ++s) {
            Sum* pivot = nullptr;
            const auto burden = [](const Sum& sum) { return 100 * sum.slack + sum.length; };
            for (Sum& sum : sums_) {
                if (sum.was_pivot || !sum.odd_shares.contains(s)) continue;
                if (!pivot || burden(sum) < burden(*pivot)) pivot = &sum;
            }
            monitor.spend(2.0 * sums_.size());
            if (!pivot) continue;
            pivot->was_pivot = true;
            for (Sum& sum : sums_) {
                if (&sum == pivot || !sum.odd_shares.contains(s)) continue;
                sum.add(*pivot);
                weigh(sum, most);
                monitor.spend(30 + 3.0 * sum.length + sum.rows.words.size());
            }
        }
        std::vector<VariableSet> result;
        for (const auto& [merit, words] : best_) result.emplace_back(0).words = words;
        return result;
    }

private:
    void weigh(Sum& sum, std::size_t most) {
        sum.slack = sum.length = 0;
        for_each_member(sum.rows.words, [&](int i) {
            sum.slack += slacks_[i];
            sum.length += i >= variables_;
            return true;
        });
        if (!sum.odd_rhs) return;
        double loss = sum.slack;
        for_each_member(sum.odd_shares.words,
                        [&](int s) { return (loss += support_[s].value) < 1; });
        if (loss >= kMostLoss) return;
        best_.emplace((loss - 1) / (sum.length + 1), sum.rows.words);
        if (best_.size() > most) best_.erase(std::prev(best_.end()));
    }

    const Support& support_;
    int variables_;
    std::vector<double> slacks_;
    std::vector<Sum> sums_;
    std::set<std::pair<double, std::vector<Word>>> best_;
};

// All in whole numbers, so the inequality is exact.
std::optional<Row> halved(const Relaxation& relaxation, const VariableSet& rows) {
    const Families& families = relaxation.families();
    const int n = families.variables;
    int twice_rhs = 0;
    std::vector<std::vector<const Row*>> terms(n);
    HalfSum origin;
    for_each_member(rows.words, [&](int i) {
        if (i < n) return ++twice_rhs, true;
        const Row& row = relaxation.row(i - n);
        twice_rhs += row.rhs;
        origin.rows.push_back(row.origin);
        for (const int v : row.members) terms[v].push_back(&row);
        return true;
    });
    int rhs = (twice_rhs + 1) / 2;
    std::vector<int> members, coefficients, sums;
    for (int v = 0; v < n; ++v) {
        const int count = terms[v].empty() ? 0 : families.starts[v + 1] - families.starts[v];
        const std::uint8_t* alive = relaxation.alive().data() + families.starts[v];
        sums.assign(count, rows.contains(v) + 1);
        for (const Row* row : terms[v]) {
            const std::uint8_t* segment = row->segment(v);
            for (int k = 0; k < count; ++k) sums[k] += segment[k];
        }
        // What every alive family of a variable has is moved to the other side.
        int least = count ? 1 << 20 : rows.contains(v), greatest = 0;
        for (int k = 0; k < count; ++k) {
            sums[k] >>= 1;
            least = std::min(least, sums[k] | (alive[k] ^ 1) << 20);
            greatest = std::max(greatest, sums[k] & -alive[k]);
        }
        rhs -= least;
        if (const int multiple = rows.contains(v) - 2 * least)
            origin.multiples.emplace_back(v, multiple);
        if (rhs <= 0) return std::nullopt;
        if (greatest <= least) continue;
        members.push_back(v);
        for (int& sum : sums) sum -= least;
        coefficients.insert(coefficients.end(), sums.begin(), sums.end());
    }
    if (rhs > kLargestRhs) return std::nullopt;
    Row row(families, std::move(members), rhs);
    // Sums keep their terms alive, which only a certificate needs.
    if (relaxation.branch) row.origin = std::make_shared<Origin>(Origin{std::move(origin)});
    std::ranges::transform(coefficients, row.coefficients.begin(), [rhs](int c) {
        return static_cast<std::uint8_t>(std::min(std::max(c, 0), rhs));
    });
    return row;
}

}  // namespace

std::vector<Row> zero_half_cuts(const Relaxation& relaxation, Support support, int most,
                                const Monitor& monitor) {
    std::ranges::stable_sort(support, std::greater{}, &Share::value);
    std::vector<Row> cuts;
    for (const VariableSet& rows : Elimination(relaxation, support).run(most, monitor)) {
        if (auto row = halved(relaxation, rows)) cuts.push_back(std::move(*row));
    }
    return cuts;
}

}  // namespace exactpgm::network
