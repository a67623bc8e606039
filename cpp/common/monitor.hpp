// The link between a running search and its caller.
//
// Workers never read a clock or touch Python. They publish progress here and watch one flag. The
// calling thread sleeps, and wakes a few dozen times a second to report and to ask whether to stop.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <future>
#include <limits>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace exactpgm {

struct Progress {
    std::string phase;
    std::optional<double> value;
    std::optional<double> bound;
    // The best graph, in the engine's own coding. Absent if unchanged since the last report.
    std::optional<std::vector<std::int32_t>> graph;
};

// Takes the latest progress, and returns true to stop the work.
using Poll = std::function<bool(const Progress&)>;

class Monitor {
public:
    explicit Monitor(Poll poll) : poll_(std::move(poll)) {}

    bool stopped() const { return stop_.load(std::memory_order_relaxed); }

    // Work is roughly the nanoseconds of one core, counted without a clock. So on one thread, a
    // limit on it stops a search at the same step on any machine.
    void limit_work(double most) { most_work_ = most; }
    void spend(double work) const {
        const auto whole = static_cast<std::int64_t>(work);
        if (work_.fetch_add(whole, std::memory_order_relaxed) + whole > most_work_) give_up();
    }
    // Stops the work, as if it had reached its limit.
    void give_up() const { out_of_work_ = stop_ = true; }
    double work() const { return static_cast<double>(work_.load(std::memory_order_relaxed)); }
    double work_left() const { return most_work_ - work(); }
    bool out_of_work() const { return out_of_work_; }

    void set_phase(std::string phase) {
        const std::scoped_lock lock(mutex_);
        progress_.phase = std::move(phase);
    }

    void set_bound(double bound) {
        const std::scoped_lock lock(mutex_);
        progress_.bound = bound;
    }

    void set_best(double value, std::vector<std::int32_t> graph) {
        const std::scoped_lock lock(mutex_);
        progress_.value = value;
        progress_.graph = std::move(graph);
    }

    // Runs `work` on another thread and polls until it ends. Rethrows what either side throws.
    template <class Work>
    auto supervise(const Work& work) {
        auto done = std::async(std::launch::async, work);
        try {
            while (done.wait_for(kPollInterval) != std::future_status::ready) {
                if (poll_(take_progress())) stop_ = true;
            }
        } catch (...) {
            stop_ = true;
            throw;
        }
        return done.get();
    }

    // Runs `work(0)` to `work(threads - 1)` side by side. If one throws, the rest are told to stop.
    void parallel(int threads, const std::function<void(int)>& work) {
        const auto guarded = [&](int worker) {
            try {
                work(worker);
            } catch (...) {
                stop_ = true;
                throw;
            }
        };
        std::vector<std::future<void>> others;
        for (int worker = 1; worker < threads; ++worker) {
            others.push_back(std::async(std::launch::async, guarded, worker));
        }
        guarded(0);
        for (auto& other : others) other.get();
    }

    // Calls `work(worker, i)` for each i below `count`, in rising order, until the work is stopped.
    template <class Work>
    void share_out(std::size_t threads, std::size_t count, Work&& work) {
        std::atomic<std::size_t> next = 0;
        parallel(static_cast<int>(std::min(threads, count)), [&](int worker) {
            for (std::size_t i; (i = next++) < count && !stopped();) work(worker, i);
        });
    }

private:
    static constexpr std::chrono::milliseconds kPollInterval{25};

    Progress take_progress() {
        const std::scoped_lock lock(mutex_);
        return {progress_.phase, progress_.value, progress_.bound,
                std::exchange(progress_.graph, std::nullopt)};
    }

    Poll poll_;
    mutable std::atomic<bool> stop_{false}, out_of_work_{false};
    double most_work_ = std::numeric_limits<double>::infinity();
    // Apart from the flag, which every loop reads.
    alignas(64) mutable std::atomic<std::int64_t> work_{0};
    std::mutex mutex_;
    Progress progress_;
};

// Counts work in inner loops, and passes it to the monitor now and then.
class Meter {
public:
    void operator+=(double work) { total_ += work; }
    void pay(const Monitor& monitor) {
        monitor.spend(total_ - paid_);
        paid_ = total_;
    }

    double total() const { return total_; }
    // The work since the last call.
    double take() {
        paid_ -= total_;
        return std::exchange(total_, 0);
    }

private:
    double total_ = 0, paid_ = 0;
};

}  // namespace exactpgm
