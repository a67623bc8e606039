#include "chain/relaxation.hpp"

#include <algorithm>
#include <cmath>

namespace exactpgm::chain {
namespace {

constexpr int kStepInWeights = 2, kStepsARound = 6;
// Rows are sought at a point in 255ths, and must be broken by some of those.
constexpr int kOne = 255, kTolerance = 20;
constexpr int kFacetBits = 5;
// So far outside 0 to 1 that no step brings a fixed unknown back.
constexpr float kFarOut = 64;
constexpr float kHighestPrice = 4096;
constexpr Cost kNever = std::numeric_limits<Cost>::max();

constexpr int kLanes = 8;
using Floats = VectorOf<float, 4 * kLanes>::Type;
using Stored = VectorOf<float, 4 * kLanes>::Stored;

constexpr std::uint32_t row_name(std::size_t group, int kind) {
    return static_cast<std::uint32_t>(group << kFacetBits | kind);
}

// Some faces' values, place by place.
struct Block {
    static constexpr int kFaces = 128, kPlaces = 12;
    alignas(64) std::int16_t values[kPlaces][kFaces]{};
    // For each form: how far its worst facet is broken, times 32, plus its rank among the form's.
    alignas(64) std::int16_t worst[kForms.size()][kFaces];
    std::uint32_t faces[kFaces];
    int count = 0;
};

// A sink that must be 0 for its row to bind is read from the second set of sinks.
constexpr int place_of(const Facet& facet, int term) {
    return facet.places[term] + (facet.places[term] >= 6 && term < facet.form.plus ? 3 : 0);
}

template <int form>
constexpr auto kFacetsOf = [] {
    constexpr auto is_own = [](const Facet& facet) { return facet.form == kForms[form]; };
    std::array<Facet, std::ranges::count_if(kFacets, is_own)> own{};
    std::ranges::copy_if(kFacets, own.begin(), is_own);
    return own;
}();

template <int form, int rank>
std::int16_t excess(const Block& block, int face) {
    constexpr Facet kFacet = kFacetsOf<form>[rank];
    std::int16_t sum = rank - kFacet.form.most * kOne * 32;
    unrolled<kFacet.form.terms()>([&]<int term>() {
        constexpr int kPlace = place_of(kFacet, term), kFactor = kFacet.form.factor(term);
        sum += kFactor * block.values[kPlace][face];
    });
    return sum;
}

void find_worst(Block& block) {
    for (int face = 0; face < Block::kFaces; ++face) {
        unrolled<kForms.size()>([&]<int form>() {
            std::int16_t worst = 0;
            unrolled<kFacetsOf<form>.size()>(
                [&]<int rank>() { worst = std::max(worst, excess<form, rank>(block, face)); });
            block.worst[form][face] = worst;
        });
    }
}

// Corrects the prices of some rows at once, and returns their sum. Rows that lie far apart seldom
// share an unknown.
template <int form, int lanes>
float correct_prices(Iterate::Row* first, std::size_t apart, float* pulled) {
    using Group = typename VectorOf<float, 4 * lanes>::Type;
    constexpr Form kForm = kForms[form];
    // A little past the exact correction, which converges faster.
    constexpr float kGain = 1.3f / (kForm.plus + kForm.minus * kForm.weight * kForm.weight);
    const Group zero{}, one = zero + 1;
    Group excess = zero - float(kForm.most), prices;
    unrolled<kForm.terms()>([&]<int term>() {
        Group values;
        for (int i = 0; i < lanes; ++i) values[i] = pulled[first[i * apart].unknowns[term]];
        values = values > zero ? values : zero;
        excess += float(kForm.factor(term)) * (values < one ? values : one);
    });
    for (int i = 0; i < lanes; ++i) prices[i] = first[i * apart].price;
    const Group wanted = kGain * excess, change = wanted > -prices ? wanted : -prices;
    float total = 0;
    for (int i = 0; i < lanes; ++i) {
        Iterate::Row& row = first[i * apart];
        total += row.price += change[i];
        unrolled<kForm.terms()>(
            [&]<int term>() { pulled[row.unknowns[term]] -= kForm.factor(term) * change[i]; });
    }
    return total;
}

}  // namespace

std::size_t Iterate::row_count() const {
    std::size_t count = 0;
    for (const auto& of_form : rows) count += of_form.size();
    return count;
}

Relaxation::Relaxation(const Problem& problem, const Faces& faces, Iterate& iterate)
    : problem_(problem),
      faces_(faces),
      iterate_(iterate),
      unit_(kStepInWeights * faces.typical),
      costs_((faces.unknowns() + kLanes - 1) / kLanes * kLanes),
      fixed_(costs_.size()),
      rounded_(costs_.size()),
      exact_(costs_.size()) {
    iterate.last.assign(costs_.size(), 0.5f);
    iterate.pulled = iterate.last;
    for (std::size_t i = 0; i < faces.net.size(); ++i) {
        costs_[i] = static_cast<float>(faces.net[i]) / unit_;
        iterate.pulled[i] -= costs_[i];
    }
}

bool Relaxation::fix(const Domains& domains, const Rows& connected, const Rows& separated) {
    auto fixed = fixed_.begin();
    for (const std::size_t slot : faces_.slots)
        *fixed++ = test_slot(separated, slot) - test_slot(connected, slot);
    // With lines alone, observing can only close routes.
    const Model model = problem_.rules.model;
    const bool has_arrows =
        (problem_.rules.edge_kinds() & kArrows) || model == Model::kMvr || model == Model::kMag;
    for (const auto& [variable, among] : faces_.sinks) {
        const bool may_open = has_arrows && !(among & domains.descendants[variable]);
        const bool may_close = !has_arrows || among & ~domains.non_descendants[variable];
        if (faces_.to_closing) {
            fixed[faces_.to_closing] = may_close ? -1 : 1;
            *fixed++ = may_open ? 1 : -1;
        } else {
            *fixed++ = among == bit(variable) ? 1 : may_open - may_close;
        }
    }
    for (const auto& [variable, among] : faces_.outsiders) {
        const Set surely = domains.joined(variable) & ~domains.possible.children[variable];
        *fixed++ = !(among & domains.possible.boundary(variable)) - bool(among & surely);
    }
    int moved = 0;
    for (std::size_t i = 0; i < fixed_.size(); ++i)
        moved |= fixed_[i] * (iterate_.pulled[i] - 0.5f) < 0.4f * std::abs(fixed_[i]);
    move_on();
    work_ += 3 * fixed_.size();
    return moved;
}

double Relaxation::run_round(double enough) {
    renew_rows();
    double estimate = step();
    for (int steps = 1; steps < kStepsARound && estimate <= enough; ++steps) estimate = step();
    return estimate;
}

// Adds the rows that the last point breaks, and drops those without a price.
void Relaxation::renew_rows() {
    for (auto& broken : broken_) broken.clear();
    const float* pulled = iterate_.pulled.data();
    std::ranges::transform(pulled, pulled + rounded_.size(), rounded_.data(), [](float value) {
        return static_cast<std::uint8_t>(
            std::clamp(static_cast<int>(value * kOne + 0.5f), 0, kOne));
    });
    if (iterate_.row_count() < kMostRowsAFace * faces_.faces.size()) {
        vectorised<Width>(problem_.kernel, [&]<class>() { find_broken_faces(); });
        find_broken_links();
        find_broken_implications();
    }
    for (std::size_t form = 0; form < kForms.size(); ++form) {
        std::vector<Row>& rows = iterate_.rows[form];
        std::erase_if(rows, [](const Row& row) { return row.price == 0; });
        merged_.clear();
        std::ranges::set_union(rows, broken_[form], std::back_inserter(merged_), {}, &Row::name,
                               &Row::name);
        rows = merged_;
    }
    work_ += 12 * faces_.faces.size() + 6 * iterate_.row_count();
}

void Relaxation::find_broken_faces() {
    Block block;
    const auto finish = [&] {
        find_worst(block);
        unrolled<kForms.size()>([&]<int form>() {
            if constexpr (!kFacetsOf<form>.empty()) {
                for (int i = 0; i < block.count; ++i) {
                    if (block.worst[form][i] < 32 * kTolerance) continue;
                    const int rank = block.worst[form][i] % 32;
                    const Faces::Face& face = faces_.faces[block.faces[i]];
                    Row& row = broken_[form].emplace_back(row_name(block.faces[i], rank));
                    for (int term = 0; term < kForms[form].terms(); ++term) {
                        const int place = place_of(kFacetsOf<form>[rank], term);
                        row.unknowns[term] =
                            place < 9 ? face[place] : face[place - 3] + faces_.to_closing;
                    }
                }
            }
        });
        block.count = 0;
    };
    const std::uint8_t *values = rounded_.data(), *closing = values + faces_.to_closing;
    for (std::uint32_t index = 0; index < faces_.faces.size(); ++index) {
        const Faces::Face& face = faces_.faces[index];
        const int at = block.count;
        int some = 0, every = kOne;
        for (int place = 0; place < 9; ++place) {
            const int value = values[face[place]];
            block.values[place][at] = 32 * value;
            if (place < 6)
                some |= value, every &= value;
            else
                block.values[place + 3][at] = 32 * closing[face[place]];
        }
        block.faces[at] = index;
        block.count += some && every != kOne;
        if (block.count == Block::kFaces) finish();
    }
    finish();
}

void Relaxation::find_broken_links() {
    std::uint32_t name = row_name(faces_.faces.size(), 0);
    for (const auto& [whole, member, rest] : faces_.links) {
        const int excess = rounded_[whole] - rounded_[rest];
        if (excess >= kTolerance) broken_[0].push_back({name, 0, {whole, rest}});
        if (rounded_[member] - excess >= kOne + kTolerance)
            broken_[1].push_back({name, 0, {member, rest, whole}});
        ++name;
    }
}

void Relaxation::find_broken_implications() {
    unrolled<3>([&]<int form>() {
        constexpr Form kForm = kForms[form];
        std::uint32_t name = row_name(faces_.faces.size(), 0) + faces_.links.size();
        for (const auto& [a, b, c] : faces_.implications[form]) {
            const int sum =
                rounded_[a] + kForm.factor(1) * rounded_[b] - (kForm.terms() > 2 ? rounded_[c] : 0);
            if (sum >= kForm.most * kOne + kTolerance)
                broken_[form].push_back({name, 0, {a, b, c}});
            ++name;
        }
    });
}

// Makes the next point the last. Returns the least that the reduced costs add.
double Relaxation::move_on() {
    return vectorised<Width>(problem_.kernel, [&]<class>() {
        const Floats zero{}, one = zero + 1;
        Floats total{};
        for (std::size_t i = 0; i < costs_.size(); i += kLanes) {
            const auto at = [&](auto& all) { return reinterpret_cast<Stored*>(&all[i]); };
            const Floats pulled = at(iterate_.pulled)->value,
                         reduced = at(iterate_.last)->value - pulled;
            const Floats own = at(costs_)->value, side = at(fixed_)->value;
            const Floats if_free = (reduced < zero ? reduced : zero) - (own < zero ? own : zero);
            total += side == zero ? if_free : side > zero ? reduced - own : zero;
            const Floats within = pulled < zero ? zero : pulled < one ? pulled : one;
            const Floats last = side == zero ? within : reduced + side * kFarOut;
            at(iterate_.last)->value = last;
            at(iterate_.pulled)->value = last - reduced;
        }
        double sum = 0;
        for (int lane = 0; lane < kLanes; ++lane) sum += total[lane];
        return sum;
    });
}

double Relaxation::step() {
    double taken = 0;
    vectorised<Width>(problem_.kernel, [&]<class>() {
        float* pulled = iterate_.pulled.data();
        unrolled<kForms.size()>([&]<int form>() {
            std::vector<Row>& rows = iterate_.rows[form];
            const std::size_t quarter = rows.size() / 4;
            double total = 0;
            for (std::size_t i = 0; i < quarter; ++i)
                total += correct_prices<form, 4>(&rows[i], quarter, pulled);
            for (std::size_t i = 4 * quarter; i < rows.size(); ++i)
                total += correct_prices<form, 1>(&rows[i], 0, pulled);
            taken += kForms[form].most * total;
        });
    });
    const auto added = move_on();
    work_ += 4 * iterate_.row_count() + fixed_.size() / 2;
    return std::ldexp((added - taken) * unit_, -faces_.shift);
}

Cost Relaxation::reduce(Prices& reduced) {
    std::ranges::fill(exact_, 0);
    Cost total = 0;
    unrolled<kForms.size()>([&]<int form>() {
        for (const Row& row : iterate_.rows[form]) {
            const auto price = static_cast<Cost>(std::min(row.price, kHighestPrice) * unit_);
            total -= price * kForms[form].most;
            for (int term = 0; term < kForms[form].terms(); ++term)
                exact_[row.unknowns[term]] += kForms[form].factor(term) * price;
        }
    });
    std::ranges::fill(reduced.if_connected, Bits{});
    std::ranges::fill(reduced.if_separated, Bits{});
    for (std::size_t i = 0; i < exact_.size(); ++i) {
        const bool is_statement = i < faces_.net.size();
        const Cost own = is_statement ? faces_.net[i] : 0, cost = own + exact_[i];
        if (fixed_[i]) {
            total += fixed_[i] > 0 ? exact_[i] : 0;
            exact_[i] = fixed_[i] > 0 ? -kNever : kNever;
            continue;
        }
        total += std::min<Cost>(cost, 0) - std::min<Cost>(own, 0);
        if (!is_statement) continue;
        reduced.amount[faces_.slots[i]] = std::abs(cost);
        set_slot(cost < 0 ? reduced.if_connected : reduced.if_separated, faces_.slots[i]);
    }
    price_descent();
    work_ += 3 * iterate_.row_count() + 5 * exact_.size();
    return total;
}

// An ancestor of v is no sink among any set that holds v. Any other variable is a sink among such a
// set exactly if it is one among the rest.
void Relaxation::price_descent() {
    const std::size_t first = faces_.slots.size(), size = problem_.size();
    if_ancestor_.assign(size * size, 0);
    unless_ancestor_ = if_ancestor_;
    if (faces_.to_closing) return;
    for (std::size_t i = 0; i < faces_.sinks.size(); ++i) {
        const auto [variable, among] = faces_.sinks[i];
        if (fixed_[first + i]) continue;
        const Cost cost = exact_[first + i];
        if (i < size * size) unless_ancestor_[i] = std::max<Cost>(cost, 0);
        for (int v : Members(cost < 0 ? among : 0)) if_ancestor_[variable * size + v] -= cost;
    }
    for (const auto& [whole, member, rest] : faces_.links) {
        const Cost a = exact_[whole], b = exact_[rest];
        const Cost least = std::min(std::abs(a), std::abs(b));
        unless_ancestor_[member - first] += (a ^ b) < 0 && least < kNever ? least : 0;
    }
}

// Each variable has its own sinks, so it adds the dearest of the claims that follow about it.
Cost Relaxation::price_of(const Domains& domains, int u, int v, Claims claims) const {
    const int size = domains.size();
    const Sets& later = domains.descendants;
    const auto earlier = [&](int w) {
        Set found = 0;
        for (int z = 0; z < size; ++z) found |= Set{has(later[z], w)} << z;
        return found;
    };
    if (!claims) return 0;
    const Set before_u = earlier(u), before_v = earlier(v);
    Cost total = 0;
    for (int z : Members(before_u | before_v | later[u] | later[v])) {
        const auto when = [&](Claims claim, Set subjects, Set objects) {
            return claims & claim && has(subjects, z) ? objects : 0;
        };
        Cost dearest = 0;
        for (int w : Members(when(kLeads, before_u, later[v]) | when(kFollows, before_v, later[u])))
            dearest = std::max(dearest, if_ancestor_[z * size + w]);
        for (int w : Members(when(kDoesNotLead, later[u], before_v) |
                             when(kDoesNotFollow, later[v], before_u)))
            dearest = std::max(dearest, unless_ancestor_[z * size + w]);
        total += dearest;
    }
    return total;
}

Cost Relaxation::unscaled(Cost cost) const {
    if (cost <= 0) return 0;
    if (faces_.shift >= 0) return ((cost - 1) >> faces_.shift) + 1;
    return std::min(cost, kInfinite >> -faces_.shift) << -faces_.shift;
}

// A pair is adjacent unless some set separates it, and its sinks give the kind of edge.
Graph Relaxation::rounded() const {
    const int size = problem_.size();
    const Rules& rules = problem_.rules;
    const auto& starts = problem_.evidence.lanes.starts;
    const auto sink = [&](int v, int among) {
        return iterate_.last[faces_.slots.size() + v * size + among];
    };
    Graph graph{size};
    auto value = iterate_.last.begin();
    for (int u = 0; u < size; ++u) {
        const auto given =
            std::span(problem_.evidence.lanes.given).subspan(starts[u], starts[u + 1] - starts[u]);
        for (int v = u + 1; v < size; ++v) {
            const auto end =
                value + std::ranges::count_if(given, [&](Set set) { return !has(set, v); });
            if (std::any_of(std::exchange(value, end), end, [](float own) { return own > 0.6f; }))
                continue;
            const States arrow = sink(u, v) < sink(v, u) ? kForward : kBackward;
            const bool is_line = rules.model == Model::kLwf
                                     ? std::max(sink(u, v), sink(v, u)) < 0.5f
                                     : std::min(sink(u, v), sink(v, u)) > 0.5f;
            for (const States state :
                 {is_line ? kLine : arrow, arrow, arrow ^ kArrows, kLine, kAbsent}) {
                graph.set(u, v, state & rules.allowed.states(u, v));
                if (has(graph.adjacent(u), v) && !graph.on_cycle(u, rules.model)) break;
            }
        }
    }
    return graph;
}

// The prices of the faces' rows say how much they would lose if a sink were moved.
Question Relaxation::most_torn(const Domains& domains) const {
    if (faces_.to_closing) return {};
    const std::size_t first = faces_.slots.size();
    std::vector<float> for_one(faces_.sinks.size()), for_zero(for_one);
    for (std::size_t form = 0; form < kForms.size(); ++form) {
        for (const Row& row : iterate_.rows[form]) {
            if (row.name >= row_name(faces_.faces.size(), 0)) break;
            const Unknown added = row.unknowns[kForms[form].plus - 1];
            const Unknown taken = row.unknowns[kForms[form].terms() - 1];
            if (added >= first) for_zero[added - first] += row.price;
            if (taken >= first) for_one[taken - first] += row.price;
        }
    }
    const int size = domains.size();
    const double scale = std::ldexp(unit_, -faces_.shift);
    std::vector<Question> questions(size * size);
    for (std::size_t i = 0; i < for_one.size(); ++i) {
        if (fixed_[first + i] || for_one[i] + for_zero[i] == 0) continue;
        const auto [variable, among] = faces_.sinks[i];
        const double value = iterate_.last[first + i];
        // One answer can make the sink 0, but it takes all of them to make it 1.
        const Set open = among & domains.open_descent(variable);
        const double if_so = scale * value * for_one[i];
        const double if_not = std::ldexp(scale * (1 - value) * for_zero[i], 1 - size_of(open));
        for (int v : Members(among & domains.descendants[variable] ? 0 : open)) {
            Question& question = questions[variable * size + v];
            question = {variable, v, question.if_so + if_so, question.if_not + if_not};
        }
    }
    return std::ranges::max(questions, {}, [](const Question& question) {
        return question.if_so * question.if_so * question.if_not;
    });
}

}  // namespace exactpgm::chain
