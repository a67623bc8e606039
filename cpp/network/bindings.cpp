// Converts arrays, runs the search without the GIL, and converts back.
#include "common/python.hpp"
#include "common/python_kernels.hpp"
#include "network/certificate.hpp"
#include "network/crew.hpp"
#include "network/cut_duals.hpp"
#include "network/listing.hpp"
#include "network/options.hpp"
#include "network/solver.hpp"

namespace exactpgm::network {
namespace {

template <class T, std::size_t Dimensions>
using Array = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;
using Rows = std::vector<std::int32_t>;

struct Answer {
    std::vector<Rows> networks;
    bool proved = false, out_of_memory = false, out_of_work = false;
    double bound = -kInfinity, work = 0;
    std::int64_t nodes = 0, subsets = 0;
};

Answer search(Array<std::int64_t, 1> starts, Array<Word, 2> parents, Array<double, 1> scores,
              Array<bool, 2> allowed, Array<bool, 2> required, Array<std::int32_t, 1> max_parents,
              Array<Word, 2> block_children, Array<Word, 2> block_parents,
              Array<double, 1> block_scores, const Rules& rules, int top, int most,
              double tolerance, double cutoff, const Rows& start, int threads, std::size_t memory,
              std::uint64_t seed, Method method, double most_work, const nb::callable& poll) {
    Answer answer;
    run_supervised(poll, [&](Monitor& monitor) {
        monitor.limit_work(most_work);
        const Listing listing({static_cast<int>(starts.size()) - 1, parents.shape(1), starts.data(),
                               parents.data(), scores.data(), allowed.data(), required.data(),
                               max_parents.data(), block_scores.size(), block_children.data(),
                               block_parents.data(), block_scores.data()});
        if (listing.best_total == -kInfinity) {
            answer.proved = true;
            return;
        }
        const Goal goal{top, most, tolerance + kTieBreak, listing.cost_at(cutoff - tolerance)};
        Findings findings(listing.families, rules, goal, [&](const Network* network, double bound) {
            monitor.set_bound(listing.score_at(bound));
            if (network) monitor.set_best(listing.score_of(*network), listing.rows_of(*network));
        });
        Resources resources{monitor, threads, memory, seed, method};
        answer.proved = solve(findings, listing.network_of(start), resources);
        for (const Network& network : findings.networks()) {
            answer.networks.push_back(listing.rows_of(network));
        }
        answer.bound = listing.score_at(findings.bound());
        answer.out_of_memory = resources.out_of_memory;
        answer.out_of_work = monitor.out_of_work() && !answer.proved;
        // How far the threads ran past a limit is a matter of timing.
        answer.work = std::min(monitor.work(), most_work);
        answer.nodes = resources.nodes;
        answer.subsets = resources.subsets;
    });
    return answer;
}

// Scores under no knowledge.
class Unrestricted {
public:
    Unrestricted(Array<std::int64_t, 1> starts, Array<Word, 2> parents, Array<double, 1> scores)
        : variables_(starts.size() - 1),
          all_(new bool[variables_ * variables_]),
          none_(new bool[variables_ * variables_]()),
          no_limits_(variables_, variables_),
          listed{static_cast<int>(variables_),
                 parents.shape(1),
                 starts.data(),
                 parents.data(),
                 scores.data(),
                 all_.get(),
                 none_.get(),
                 no_limits_.data()} {
        std::fill_n(all_.get(), variables_ * variables_, true);
    }

private:
    std::size_t variables_;
    std::unique_ptr<bool[]> all_, none_;
    Rows no_limits_;

public:
    ListedScores listed;
};

CutDuals duals_of(Array<std::int64_t, 1> starts, Array<Word, 2> parents, Array<double, 1> scores,
                  const std::vector<SpanCut>& known, double most_work, int threads,
                  const nb::callable& poll) {
    const Unrestricted table(starts, parents, scores);
    CutDuals result;
    run_supervised(poll, [&](Monitor& monitor) {
        Crew().lead(monitor, threads,
                    [&] { result = cut_duals(Listing(table.listed), known, most_work, monitor); });
    });
    return result;
}

Certified certified(Array<std::int64_t, 1> starts, Array<Word, 2> parents, Array<double, 1> scores,
                    Array<Word, 2> block_children, Array<Word, 2> block_parents,
                    Array<double, 1> block_scores, double reached, double slack, double trial_work,
                    int threads, std::size_t memory, double most_work, const nb::callable& poll) {
    Unrestricted table(starts, parents, scores);
    table.listed.blocks = block_scores.size();
    table.listed.block_children = block_children.data();
    table.listed.block_parents = block_parents.data();
    table.listed.block_scores = block_scores.data();
    return run_supervised(poll, [&](Monitor& monitor) {
        monitor.limit_work(most_work);
        Resources resources{monitor, threads, memory, 0, Method::automatic};
        return certify(Listing(table.listed, slack), reached, slack, trial_work, resources);
    });
}

}  // namespace

NB_MODULE(_network, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    bind_kernels(module);
    nb::class_<Options> table(module, "Options");
#define EXACTPGM_BIND(type, name, value, meaning) table.def_rw(#name, &Options::name, meaning);
    EXACTPGM_NETWORK_OPTIONS(EXACTPGM_BIND)
#undef EXACTPGM_BIND
    module.attr("options") = nb::cast(&options, nb::rv_policy::reference);
    nb::class_<SpanCut>(module, "SpanCut")
        .def_ro("rank", &SpanCut::rank)
        .def_ro("dual", &SpanCut::dual);
    nb::class_<CutDuals>(module, "CutDuals")
        .def_ro("cuts", &CutDuals::cuts, nb::rv_policy::copy)
        .def_prop_ro(
            "lagrangian",
            [](const CutDuals& found) { return owned(std::vector(found.lagrangian)); },
            nb::rv_policy::move)
        .def_ro("network", &CutDuals::network)
        .def_ro("work", &CutDuals::work)
        .def_ro("settled", &CutDuals::settled);
    module.def("cut_duals", &duals_of);
    nb::class_<Certified>(module, "Certified")
        .def_ro("found", &Certified::found)
        .def_ro("steps", &Certified::steps)
        .def_ro("bound", &Certified::bound);
    module.def("certify", &certified, "starts"_a, "parents"_a, "scores"_a, "block_children"_a,
               "block_parents"_a, "block_scores"_a, "reached"_a, "slack"_a, "trial_work"_a,
               "threads"_a, "memory"_a, "most_work"_a, "poll"_a);
    nb::enum_<Method>(module, "Method")
        .value("automatic", Method::automatic)
        .value("branch_and_cut", Method::branch_and_cut)
        .value("subsets", Method::subsets)
        .value("lagrangian", Method::lagrangian);
    nb::class_<Rules>(module, "Rules")
        .def(nb::init<decltype(Rules::adjacencies), decltype(Rules::ancestry),
                      decltype(Rules::no_immoralities), decltype(Rules::separations),
                      decltype(Rules::regimes)>());
    nb::class_<Answer>(module, "Answer")
        .def_ro("networks", &Answer::networks)
        .def_ro("proved", &Answer::proved)
        .def_ro("out_of_memory", &Answer::out_of_memory)
        .def_ro("out_of_work", &Answer::out_of_work)
        .def_ro("work", &Answer::work)
        .def_ro("bound", &Answer::bound)
        .def_ro("nodes", &Answer::nodes)
        .def_ro("subsets", &Answer::subsets);
    module.def("search", &search, "starts"_a, "parents"_a, "scores"_a, "allowed"_a, "required"_a,
               "max_parents"_a, "block_children"_a, "block_parents"_a, "block_scores"_a, "rules"_a,
               "top"_a, "most"_a, "tolerance"_a, "cutoff"_a, "start"_a, "threads"_a, "memory"_a,
               "seed"_a, "method"_a, "most_work"_a, "poll"_a);
}

}  // namespace exactpgm::network
