#include "blocks/listing.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "blocks/rivals.hpp"
#include "blocks/shape_search.hpp"

namespace exactpgm::blocks {
namespace {

// The smallest prime graph is a cycle of four.
constexpr int kSmallestScope = 4;
constexpr int kWorkANode = 12;
// Here, in the index, in the arrays for Python and in the network search.
constexpr double kBytesPerBlock = 800;

class Worker {
public:
    Worker(const SubsetTable& table, const Model& model, const Task& task, const BlockIndex& index,
           const Monitor& monitor)
        : monitor_(monitor),
          scope_(table, model, task),
          rivals_(scope_, index),
          search_(scope_, monitor) {}

    // Returns the number of blocks that it added to `found`.
    std::size_t examine(const std::vector<int>& members, std::span<const Mask> choices) {
        scope_.select(members);
        found.candidates += std::ssize(choices);
        if (scope_.singular()) {
            found.singular += std::ssize(choices);
            return 0;
        }
        const std::size_t first = found.blocks.size();
        rivals_.select(scope_.task.max_nodes);
        for (const Mask nodes : choices) {
            found.work += kWorkANode * size_of(nodes);
            const double reach = search_.ceiling(nodes) + scope_.task.margin;
            if (reach < rivals_.of_families(nodes)) continue;
            if (monitor_.stopped()) break;
            found.work += 10 << size_of(nodes);
            const double rival = rivals_.of_any(nodes, std::span(found.blocks).subspan(first));
            if (reach < rival) continue;
            ++found.searched;
            search_.run(nodes, rival, found.blocks, found);
        }
        return found.blocks.size() - first;
    }

    std::int64_t take_work() { return static_cast<std::int64_t>(std::exchange(found.work, 0)); }

    Listing found;

private:
    const Monitor& monitor_;
    Scope scope_;
    Rivals rivals_;
    ShapeSearch search_;
};

// The ways to choose the nodes of a scope, fewest first. Below the limit on parents, a block with
// under two of them has a node that splits off.
std::vector<Mask> choices_of_nodes(int size, const Task& task) {
    std::vector<Mask> choices;
    for (Mask nodes = 1; nodes < bit(size); ++nodes) {
        const int parents = size - size_of(nodes);
        if (size_of(nodes) >= 2 && size_of(nodes) <= task.max_nodes &&
            parents <= task.max_parents && parents >= std::min(2, task.max_parents)) {
            choices.push_back(nodes);
        }
    }
    std::ranges::stable_sort(choices, {}, size_of);
    return choices;
}

// The work for a candidate rises by about the same factor with each size of scope. To err towards
// trying, less than the last factor is expected.
struct Forecast {
    static constexpr double kCaution = 0.6;

    void note(int size, double work) {
        const double now = work / std::max(candidates[size], 1.0);
        factor = each > 0 ? kCaution * now / each : 0;
        each = now;
    }

    double from(int first) const {
        double total = 0, expected = each;
        for (int size = first; size < std::ssize(candidates); ++size)
            total += candidates[size] * (expected *= factor);
        return total;
    }

    // By size.
    std::vector<double> candidates{0};
    double each = 0, factor = 0;
};

}  // namespace

Listing Lister::list(const Task& task, Monitor& monitor) {
    const int variables = task.variables();
    const int wanted = std::min(variables, task.max_nodes + task.max_parents);
    // A scope's own likelihood is needed only where all of it can be one family.
    const auto tabulated = [&](int size) { return size <= task.max_parents + 1 ? size : size - 1; };
    int largest = std::min(wanted, kMostMembers);
    while (largest > 0 && SubsetTable::bytes(variables, tabulated(largest)) > 0.75 * task.memory) {
        --largest;
    }
    Listing listing;
    listing.finished = wanted < kSmallestScope;
    if (largest < kSmallestScope) return listing;
    // What cannot be finished is not begun.
    const scoring::Ranks ranks(variables, largest);
    double unavoidable = 0;
    Forecast forecast;
    for (int size = 1; size <= largest; ++size) {
        const double counting =
            size <= tabulated(largest) ? 40 + terms_.work_of_a_step(size - 1) / variables : 0;
        const auto subsets = static_cast<double>(ranks.choose(variables, size));
        listing.work += std::floor(subsets * (counting + 8 * size * size));
        forecast.candidates.push_back(0);
        for (const Mask nodes : choices_of_nodes(size, task)) {
            unavoidable += subsets * kWorkANode * size_of(nodes);
            forecast.candidates.back() += subsets;
        }
    }
    if (listing.work + unavoidable > task.most_work) return {};
    if (!table_ || table_->largest() != tabulated(largest)) {
        table_.emplace(variables, tabulated(largest));
    }
    if (!table_->fill_likelihoods(terms_, task.threads, monitor)) return listing;
    if (!table_->fill_families(model_, task, monitor)) return listing;

    BlockIndex index(table_->ranks());
    std::deque<Worker> workers;
    for (int w = 0; w < task.threads; ++w)
        workers.emplace_back(*table_, model_, task, index, monitor);
    const double room = task.memory - SubsetTable::bytes(variables, table_->largest());
    std::atomic<std::size_t> kept{0};
    std::atomic<std::int64_t> work{static_cast<std::int64_t>(listing.work)};
    const auto has_work = [&] { return static_cast<double>(work) <= task.most_work; };
    const auto has_room = [&] { return kept * kBytesPerBlock <= room && has_work(); };
    bool is_hopeless = false;
    for (int size = kSmallestScope; size <= largest && has_room() && !monitor.stopped(); ++size) {
        if (double(work) + forecast.from(size) > task.most_work) {
            is_hopeless = true;
            break;
        }
        const std::vector<Mask> choices = choices_of_nodes(size, task);
        const auto before = double(work);
        for_each_subset(table_->ranks(), variables, size, task.threads, monitor,
                        [&](int w, const std::vector<int>& members, std::size_t) {
                            if (const auto more = workers[w].examine(members, choices))
                                kept += more;
                            // Threads that share a counter wait for each other, so it is seldom
                            // touched.
                            if (workers[w].found.work > 1e5) work += workers[w].take_work();
                            return has_room();
                        });
        for (Worker& worker : workers) work += worker.take_work();
        if (!has_work()) break;
        forecast.note(size, double(work) - before);
        const std::size_t first = listing.blocks.size();
        for (Worker& worker : workers) {
            std::ranges::move(worker.found.blocks, std::back_inserter(listing.blocks));
            worker.found.blocks.clear();
        }
        const auto fresh = std::span(listing.blocks).subspan(first);
        if (monitor.stopped()) break;
        std::ranges::stable_sort(fresh, {}, &Block::variables);
        if (size == largest) break;
        index.add(fresh);
    }
    for (const Worker& worker : workers) {
        listing.candidates += worker.found.candidates;
        listing.searched += worker.found.searched;
        listing.singular += worker.found.singular;
        listing.fits += worker.found.fits;
    }
    listing.work = std::min(static_cast<double>(work), task.most_work);
    listing.finished = largest == wanted && !is_hopeless && has_room() && !monitor.stopped();
    return listing;
}

}  // namespace exactpgm::blocks
