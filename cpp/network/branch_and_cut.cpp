#include "network/branch_and_cut.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <thread>

#include "network/annealing.hpp"
#include "network/crew.hpp"
#include "network/cut_finder.hpp"
#include "network/frontier.hpp"
#include "network/options.hpp"

namespace exactpgm::network {
namespace {

// How hard to look for rows, and how much work goes to better networks meanwhile.
struct Effort {
    // A round stalls if it closes less than this share of the gap. So many stalls end the rounds.
    double least_gain;
    int most_stalls;
    double annealing_share;
};

Effort effort_at(const Node& node) {
    if (node.is_root) return {options.root_gain, options.root_stalls, options.root_annealing};
    return {options.tree_gain, options.tree_stalls, options.tree_annealing};
}

// Only a guard against cycling.
constexpr int kMostRounds = 2000;

// A network this close to the bound is the best of its subproblem.
bool closes(double cost, double bound) { return cost * (1 - 1e-13) <= bound + 5e-7; }

}  // namespace

struct BranchAndCut::Shared {
    Findings& findings;
    Resources& resources;
    // Workers race. Under a limit on work there is one, and the other threads are its crew.
    int workers = resources.is_counted() ? 1 : resources.threads;
    Frontier frontier{findings, resources};
    Brancher brancher = {};
    // The monitor's count of work at which the threads pause.
    double pause_at = 0;
    std::optional<Relaxation> root = {};
    std::atomic<bool> has_split = false;
    // The other threads help with the root, once they have done this much annealing.
    Crew crew = {};
    std::atomic<double> annealing_due = 0;
};

class BranchAndCut::Worker {
public:
    Worker(Shared& shared, int number)
        : shared_(shared),
          findings_(shared.findings),
          monitor_(shared.resources.monitor),
          number_(number),
          seed_(scrambled(shared.resources.seed) + (std::uint64_t{1} << 40) * number) {}

    void run() {
        while (!paused()) {
            if (auto node = shared_.frontier.pop(number_)) {
                if (dive(*node)) shared_.frontier.push(std::move(*node));
                shared_.frontier.finish(number_);
            } else if (shared_.frontier.exhausted()) {
                return;
            } else if (number_ < Crew::kMostThreads) {
                help_or_anneal();
            } else {
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            }
        }
    }

private:
    enum class Verdict { closed, open, paused };

    bool halted() const { return shared_.resources.halted(); }
    bool paused() const { return halted() || monitor_.work() > shared_.pause_at; }

    void help_or_anneal() {
        const double due = shared_.annealing_due.load();
        if (shared_.crew.has_leader() && annealing_work() >= due) return shared_.crew.help();
        annealer().anneal(annealing_work() + 1, findings_);
    }

    void spend(double work) {
        work_ += work;
        monitor_.spend(work);
    }

    Annealer& annealer() {
        return annealer_ ? *annealer_ : annealer_.emplace(findings_.families(), monitor_, seed_);
    }
    double annealing_work() const { return annealer_ ? annealer_->work() : 0; }

    // Follows one side of each split, and leaves the other on the frontier. Returns whether the
    // node is left open.
    bool dive(Node& node) {
        while (node.relaxation.bound() <= findings_.threshold()) {
            if (!node.rounds) begin_rounds(node);
            const Verdict verdict = tighten(node);
            if (verdict == Verdict::closed) return false;
            if (node.is_root && !halted()) shared_.root = node.relaxation;
            if (verdict == Verdict::paused || halted()) return true;
            node.relaxation.tidy();
            node.split = choose_split(node);
            if (!node.split) return false;
            shared_.has_split = true;
            node.is_root = false;
            node.rounds.reset();
            node.split->note(node.relaxation);
            if (node.relaxation.branch) count_notes(node.relaxation);
            Node other = node;
            const bool present = node.split->share > 0.5;
            take_side(other, !present);
            shared_.frontier.push(std::move(other));
            take_side(node, present);
            const double lowest = findings_.bound();
            const double gap = findings_.threshold() - lowest;
            if (node.relaxation.bound() - lowest > options.dive_depth * gap) return true;
        }
        return false;
    }

    // A split leaves a few dual solutions behind, with their rows, and then all that as text.
    void count_notes(const Relaxation& relaxation) {
        noted_bytes_ += 400.0 * relaxation.rows();
        Resources& resources = shared_.resources;
        if (noted_bytes_ * shared_.workers > resources.memory / 4.0) resources.out_of_memory = true;
    }

    void begin_rounds(Node& node) const {
        const Relaxation& relaxation = node.relaxation;
        ++shared_.resources.nodes;
        node.rounds = Rounds{CutFinder(relaxation.families().variables), relaxation.bound()};
    }

    // Adds rows until they stop paying.
    Verdict tighten(Node& node) {
        Relaxation& relaxation = node.relaxation;
        const Effort effort = effort_at(node);
        std::optional<Crew::Lead> lead;
        if (node.is_root && shared_.workers > 1) lead.emplace(shared_.crew);
        const int variables = relaxation.families().variables;
        auto& [finder, before, round, stalls] = *node.rounds;
        for (;; ++round) {
            const bool open = relaxation.solve(findings_.threshold(), monitor_);
            work_ += relaxation.take_work();
            if (open && node.is_root) findings_.raise_bound(relaxation.bound());
            if (open && paused() && (round > 0 || halted())) return Verdict::paused;
            const double gain = (open ? relaxation.bound() : findings_.threshold()) - before;
            before = relaxation.bound();
            if (round == 0 && node.split) shared_.brancher.learn(*node.split, node.present, gain);
            if (!open) return Verdict::closed;

            const Support support = relaxation.support();
            look_for_networks(node, support, effort);
            const double gap = findings_.threshold() - before;
            if (gap < 0) return Verdict::closed;
            // The fewer the variables, the cheaper a split, and the more a round must gain.
            const double least_gain = std::max(effort.least_gain, options.branch_gain / variables);
            stalls = gain > least_gain * gap || round == 0 ? 0 : stalls + 1;
            const bool stalled =
                stalls >= effort.most_stalls && !fractional_features(support).empty();
            if (stalled || stalls >= options.plateau_stalls || round == kMostRounds) break;
            const bool slow = !node.is_root || gain < options.slow_gain * gap;
            std::vector<Row> rows = broken_rows(relaxation, support, finder, slow, stalls);
            if (rows.empty()) break;
            for (Row& row : rows) {
                if (!monitor_.stopped()) relaxation.add(std::move(row));
            }
            // While the bound stands still, dropping rows could go round in a circle.
            if (gain > 1e-6 || round == 0) relaxation.tidy();
            const auto working = (node.is_root ? 1 : shared_.workers) * relaxation.bytes();
            if (working > shared_.resources.memory / 6) shared_.resources.out_of_memory = true;
        }
        return Verdict::open;
    }

    std::vector<Row> broken_rows(const Relaxation& relaxation, const Support& support,
                                 CutFinder& finder, bool slow, int stalls) {
        const Families& families = relaxation.families();
        std::vector<Row> rows;
        if (auto row = broken_rule(families, support)) rows.push_back(std::move(*row));
        if (!whole_network(families, support).empty()) return rows;
        const Cuts cuts = finder.next(support, slow, stalls, ++seed_, monitor_);
        std::ranges::move(cuts.rows(families, monitor_), std::back_inserter(rows));
        spend(cuts.work);
        return rows;
    }

    // Clauses hold whichever choice of families they come from, even a cyclic one.
    std::optional<Row> broken_rule(const Families& families, const Support& support) const {
        const Network choice = largest_shares(families, support);
        const auto clause =
            choice.empty() ? std::nullopt : findings_.rules().broken_by(families, choice);
        if (!clause) return std::nullopt;
        Row row = Row::of(families, *clause);
        double met = 0;
        for (const Share& share : support)
            met += share.value * row.coefficient(families, share.family);
        return met < 1 - 100 * kWhole ? std::optional(std::move(row)) : std::nullopt;
    }

    void look_for_networks(const Node& node, const Support& support, const Effort& effort) {
        // The larger the problem, the less likely is a proof, and the more the network matters.
        const Families& families = node.relaxation.families();
        const double allowed =
            effort.annealing_share * std::max(1.0, families.variables / 80.0) * work_;
        const bool seeded = findings_.start_stands();
        if (options.rounding && ((node.is_root && !seeded) || rounding_work_ < allowed)) {
            const double before = annealing_work();
            const Network network = annealer().descend(rounded_order(families, support));
            if (!network.empty()) findings_.offer(findings_.families(), network);
            rounding_work_ += annealing_work() - before;
        }
        const double due = allowed * (seeded ? options.annealing_after_start : 1);
        if (node.is_root && shared_.workers > 1) {
            shared_.annealing_due = due;
        } else if (options.annealing) {
            annealer().anneal(rounding_work_ + due, findings_);
        }
    }

    // Nothing, if the subproblem is finished.
    std::optional<Split> choose_split(const Node& node) {
        const Relaxation& relaxation = node.relaxation;
        const Families& families = relaxation.families();
        const Support support = relaxation.support();
        const Network network = whole_network(families, support);
        if (!network.empty() && !findings_.rules().broken_by(families, network)) {
            findings_.offer(families, network);
            if (closes(families.cost_of(network), relaxation.bound())) {
                if (!findings_.goal().several()) return std::nullopt;
                return split_from_class(relaxation, network, node.required, findings_.rules());
            }
        }
        auto split = shared_.brancher.on_feature(relaxation, support, findings_.threshold(),
                                                 monitor_, work_);
        // Only a simplex method that failed leaves a required feature fractional.
        if (!split || std::ranges::count(node.required, split->feature)) {
            split = split_on_families(relaxation, support);
        }
        if (!split) offer_last_choice(relaxation);
        return split;
    }

    static void take_side(Node& node, bool present) {
        node.present = present;
        node.split->apply(node.relaxation, present);
        if (present && !node.split->feature.empty()) node.required.push_back(node.split->feature);
    }

    // With one family left to each variable, the answer needs no simplex method.
    void offer_last_choice(const Relaxation& relaxation) {
        const Families& families = relaxation.families();
        Support only;
        for (int f = 0; f < families.size(); ++f) {
            if (relaxation.alive()[f]) only.push_back({f, families.child[f], {}, 1});
        }
        const Network network = whole_network(families, only);
        if (!network.empty()) findings_.offer(families, network);
    }

    Shared& shared_;
    Findings& findings_;
    const Monitor& monitor_;
    int number_;
    std::uint64_t seed_;
    std::optional<Annealer> annealer_;
    double work_ = 0, rounding_work_ = 0, noted_bytes_ = 0;
};

BranchAndCut::BranchAndCut(const Families& families, Findings& findings, Resources& resources,
                           Branch* proof)
    : shared_(new Shared{findings, resources}) {
    const double inverse = 8.0 * families.variables * families.variables;
    if (inverse > resources.memory / 2.0) resources.out_of_memory = true;
    resources.monitor.spend(inverse);
    if (resources.halted()) return;
    Node root{Relaxation(families)};
    root.relaxation.branch = proof;
    for (const Clause& clause : findings.rules().fixed_clauses()) {
        Row row = Row::of(families, clause);
        row.permanent = true;
        root.relaxation.add(std::move(row));
    }
    shared_->frontier.push(std::move(root));
    for (int number = 0; number < shared_->workers; ++number)
        workers_.push_back(std::make_unique<Worker>(*shared_, number));
}

BranchAndCut::~BranchAndCut() = default;

bool BranchAndCut::run(double work) {
    Resources& resources = shared_->resources;
    if (resources.halted()) return false;
    shared_->pause_at = resources.monitor.work() + work;
    if (shared_->workers == 1) {
        shared_->crew.lead(resources.monitor, resources.threads, [&] { workers_[0]->run(); });
    } else {
        resources.monitor.parallel(shared_->workers, [&](int number) { workers_[number]->run(); });
    }
    return shared_->frontier.exhausted() && !resources.halted();
}

bool BranchAndCut::has_split() const { return shared_->has_split; }

bool BranchAndCut::has_new_root() const { return shared_->root.has_value(); }

Relaxation BranchAndCut::take_root() { return std::exchange(shared_->root, {}).value(); }

}  // namespace exactpgm::network
