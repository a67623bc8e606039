#include "network/certificate.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "network/branch_and_cut.hpp"
#include "network/choice_of_method.hpp"
#include "network/proof_tree.hpp"
#include "network/span_cuts.hpp"

namespace exactpgm::network {
namespace {

using Numbers = std::vector<std::int64_t>;

std::int64_t in_units(double score) { return std::llround(score * kUnitsInOne); }

double proved_by(const Branch& branch) {
    if (!branch.sides[0]) return branch.best.bound;
    const double below = std::min(proved_by(*branch.sides[0]), proved_by(*branch.sides[1]));
    return std::max(branch.best.bound, below);
}

std::string json(std::int64_t number) { return std::to_string(number); }

template <class T>
std::string json(const std::vector<T>& items) {
    std::string text = "[";
    for (const T& item : items) text.append(text.size() > 1, ',').append(json(item));
    return text + "]";
}

// Rows are numbered along the path from the root, and each is written just before its first use.
class Writer {
public:
    Writer(const Listing& listing, double needed) : listing_(listing), needed_(needed) {}

    void write(const Branch& branch) {
        for (const DualSolution& removal : branch.removals) write(removal);
        if (branch.best.bound >= needed_) {
            write(branch.best);
            return line("close");
        }
        std::visit([this](const auto& subject) { split(subject); }, branch.subject);
        const std::size_t shared = path_.size();
        number(branch.sides[1]->assumed.get());
        write(*branch.sides[1]);
        for (; path_.size() > shared; path_.pop_back()) numbers_.erase(path_.back());
        write(*branch.sides[0]);
    }

    std::string text;

private:
    template <class... Fields>
    void line(const std::string& kind, const Fields&... fields) {
        text.append("[\"").append(kind).append("\"");
        (text.append(",").append(json(fields)), ...);
        text += "]\n";
    }

    int number(const Origin* origin) {
        path_.push_back(origin);
        return numbers_[origin] = static_cast<int>(path_.size()) - 1;
    }

    int row(const Origin& origin) {
        if (const auto known = numbers_.find(&origin); known != numbers_.end())
            return known->second;
        std::visit([this](const auto& reason) { derive(reason); }, origin.reason);
        return number(&origin);
    }

    void derive(const Cluster& cluster) { line("cluster", cluster.rank, cluster.members); }

    void derive(const SpanCut& cut) {
        const Geometry& geometry = geometry_of(cut);
        std::vector<int> members;
        std::vector<std::vector<int>> vectors;
        for (int v = 0; v < std::ssize(cut.labels); ++v) {
            if (cut.labels[v] == 0) continue;
            members.push_back(v);
            vectors.push_back(geometry.coordinates(cut.labels[v]));
        }
        line("span", cut.rank, members, geometry.prime(), vectors);
    }

    void derive(const Feature&) { throw std::logic_error("a split's row is used outside it"); }

    void write(const DualSolution& solution) {
        Numbers rows, duals, offsets;
        for (const auto& [origin, dual] : solution.duals) {
            rows.push_back(row(*origin));
            duals.push_back(in_units(dual));
        }
        for (std::size_t v = 0; v < solution.offsets.size(); ++v) {
            offsets.push_back(in_units(listing_.best_scores[v] - solution.offsets[v]));
        }
        line("price", rows, duals, offsets);
    }

    void split(std::monostate) { throw std::logic_error("a leaf does not prove the bound"); }
    void split(const Feature& feature) { line("feature", feature); }
    void split(const Arrow& arrow) { line("arrow", arrow.parent, arrow.child); }

    void split(int family) {
        const Families& families = listing_.families;
        std::vector<int> members;
        families.for_each_piece(family, [&](int f) { members.push_back(families.child[f]); });
        std::ranges::sort(members);
        std::vector<int> parents = families.parent_list(family);
        std::erase_if(parents, [&](int v) { return std::ranges::binary_search(members, v); });
        line("candidate", members, parents);
    }

    const Listing& listing_;
    double needed_;
    std::vector<const Origin*> path_;
    std::unordered_map<const Origin*, int> numbers_;
};

}  // namespace

Certified certify(const Listing& listing, double reached, double slack, double trial_work,
                  Resources& resources) {
    const Rules no_rules;
    const Goal goal{.ceiling = listing.best_total - reached - slack, .resolution = slack};
    double found = reached;
    Findings findings(listing.families, no_rules, goal, [&](const Network* network, double) {
        if (network) found = listing.score_of(*network);
    });
    findings.set_start(goal.ceiling);
    // With no dual values, each variable has its best family.
    Branch root;
    root.best.bound = 0;
    if (!listing.families.blocks.empty()) root.best.offsets.resize(listing.families.variables);
    BranchAndCut tree(listing.families, findings, resources, &root);
    const bool finished =
        trial_work < kInfinity
            ? tree.run(trial_work * (resources.is_counted() ? 1 : resources.threads))
            : run_to_the_end(tree, findings, resources);
    const double cost = std::min(proved_by(root), findings.threshold());
    if (!finished && trial_work < kInfinity) {
        const double least = prove(findings, resources) ? findings.threshold() : findings.bound();
        if (least > cost) return {"[\"subsets\"]\n[\"close\"]\n", listing.score_at(least), found};
    }
    Writer writer(listing, cost);
    writer.write(root);
    return {std::move(writer.text), listing.score_at(cost), found};
}

}  // namespace exactpgm::network
