// The sampler of DAGs as Python sees it. inference/dag_sampling.py steers it and judges its errors.
#include <deque>

#include "common/bits.hpp"
#include "common/python.hpp"
#include "sampling/chain.hpp"

using namespace exactpgm;
using namespace exactpgm::sampling;

namespace {

struct Sampler {
    Sampler(std::vector<const scoring::Terms*> terms, nb::handle rules)
        : posterior(std::move(terms), knowledge_of(rules)), promising(posterior.size()) {}
    Sampler(const Sampler&) = delete;

    // A listed family is promising if it loses by giving up any one parent.
    void list(int child, const Array<Word>& sets, const Array<double>& scores) {
        const std::size_t words = words_for(posterior.size());
        Parents parents;
        const auto read = [&](std::size_t row) {
            parents.clear();
            for_each_member(flat(sets).subspan(row * words, words), [&](int member) {
                parents.push_back(member);
                return true;
            });
        };
        for (std::size_t row = 0; row < scores.size(); ++row) {
            read(row);
            posterior.list(child, parents, scores.data()[row]);
        }
        for (std::size_t row = 0; row < scores.size(); ++row) {
            read(row);
            const Key key = key_of(child, parents);
            const auto is_needed = [&](int parent) {
                return posterior.listed(key ^ parent_key(parent)) < scores.data()[row];
            };
            if (std::ranges::all_of(parents, is_needed)) promising[child].push_back(parents);
        }
    }

    // From all the chains' histories, so that each can reach the graphs that any has found.
    void learn_moves(std::uint64_t seed) {
        std::vector<const History*> histories;
        for (const Chain& chain : chains) histories.push_back(&chain.history());
        const auto moves = std::make_shared<const Moves>(histories, seed);
        for (Chain& chain : chains) chain.use(moves);
    }

    Posterior posterior;
    std::vector<Dag> promising;
    std::deque<Chain> chains;
};

}  // namespace

NB_MODULE(_sampling, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    nb::class_<Sampler>(module, "Sampler")
        .def(nb::init<std::vector<const scoring::Terms*>, nb::handle>(), nb::keep_alive<1, 2>())
        .def("list", &Sampler::list, nb::call_guard<nb::gil_scoped_release>())
        .def("suggest",
             [](Sampler& self, int child, Parents parents) {
                 self.promising[child].push_back(std::move(parents));
             })
        .def("add_chains",
             [](Sampler& self, const Dag& start, const std::vector<std::uint64_t>& seeds,
                double memory, const nb::callable& poll) {
                 const std::size_t first = self.chains.size();
                 for (const std::uint64_t seed : seeds)
                     self.chains.emplace_back(self.posterior, seed, memory);
                 return run_supervised(poll, [&](Monitor& monitor) {
                     monitor.parallel(static_cast<int>(seeds.size()), [&](int chain) {
                         self.chains[first + chain].warm_up(start, self.promising, monitor);
                     });
                     return !monitor.stopped();
                 });
             })
        .def("learn_moves", &Sampler::learn_moves, nb::call_guard<nb::gil_scoped_release>())
        .def("run", [](Sampler& self, int sweeps,
                       nb::ndarray<std::uint32_t, nb::c_contig, nb::device::cpu> counts,
                       int threads, const nb::callable& poll) {
            const std::size_t cells = counts.size() / self.chains.size();
            // Nothing, if the run was cut short.
            std::optional<double> work;
            run_supervised(poll, [&](Monitor& monitor) {
                monitor.share_out(threads, self.chains.size(), [&](int, std::size_t chain) {
                    self.chains[chain].run(sweeps, {counts.data() + chain * cells, cells}, monitor);
                });
                if (monitor.stopped()) return;
                work = 0;
                for (const Chain& chain : self.chains) *work += chain.work();
            });
            return work;
        });
}
