// exactpgm._independence: tests and weights for statements that involve a discrete variable.
#include "common/python.hpp"
#include "independence/chi_square.hpp"
#include "independence/dirichlet.hpp"
#include "independence/stratified.hpp"

using namespace exactpgm;
using namespace exactpgm::independence;

namespace {

template <class T, std::size_t Dimensions = 1>
using Array = nb::ndarray<T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;
using Indices = Array<const std::int32_t>;

void add_discrete(Sample& sample, const Indices& codes, std::size_t levels, bool incomplete) {
    sample.columns.push_back({{codes.data(), codes.data() + codes.size()}, {}, levels, incomplete});
}

void add_continuous(Sample& sample, const Array<const double>& values, bool incomplete) {
    sample.columns.push_back({{}, {values.data(), values.data() + values.size()}, 0, incomplete});
}

void ratios(const Sample& sample, const Indices& x, const Indices& y,
            const Array<const std::int32_t, 2>& given, const Array<double, 2>& out, int threads,
            const nb::callable& poll) {
    // Neighbouring statements share strata, so a worker takes several at a time.
    constexpr std::size_t kShare = 16;
    const std::size_t count = x.size(), width = given.shape(1);
    run_supervised(poll, [&](Monitor& monitor) {
        std::vector<std::unique_ptr<StratifiedTest>> tests(threads);
        monitor.share_out(
            threads, (count + kShare - 1) / kShare, [&](int worker, std::size_t share) {
                auto& test = tests[worker];
                if (!test) test = std::make_unique<StratifiedTest>(sample, monitor);
                const std::size_t end = std::min(count, (share + 1) * kShare);
                for (std::size_t i = share * kShare; i < end && !monitor.stopped(); ++i) {
                    const auto sums = (*test)(sample.columns.at(x(i)), sample.columns.at(y(i)),
                                              {given.data() + i * width, width});
                    std::ranges::copy(sums, &out(i, 0));
                }
            });
    });
}

void log_factors(Dirichlet& dirichlet, const Indices& x, const Indices& y,
                 const Array<const std::uint64_t>& given, const Array<double>& out,
                 const nb::callable& poll) {
    run_supervised(poll, [&](Monitor& monitor) {
        for (std::size_t i = 0; i < x.size() && !monitor.stopped(); ++i) {
            out(i) = dirichlet.log_factor(x(i), y(i), given(i));
        }
    });
}

void log_tails(const Array<const double>& statistics, const Array<const double>& degrees,
               const Array<double>& out) {
    for (std::size_t i = 0; i < out.size(); ++i) {
        out(i) = log_chi_square_tail(statistics(i), degrees(i));
    }
}

}  // namespace

NB_MODULE(_independence, module) {
    nb::set_leak_warnings(false);  // The command exits without collecting its garbage.
    nb::class_<Sample>(module, "Sample")
        .def("__init__", [](Sample* self, std::size_t rows,
                            bool is_pooled) { new (self) Sample{rows, {}, is_pooled}; })
        .def("add_discrete", add_discrete)
        .def("add_continuous", add_continuous)
        .def("ratios", ratios);
    nb::class_<Dirichlet>(module, "Dirichlet")
        .def(nb::init<const Sample&, double>(), nb::keep_alive<1, 2>())
        .def("log_factors", log_factors);
    module.def("log_tails", log_tails);
}
