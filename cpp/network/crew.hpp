// Idle threads that take parts of the loops of one busy thread, down to those of a single pivot.
//
// Such a loop lasts microseconds, so helpers spin and are never woken. The leader takes every part
// that no helper has, so it waits only for parts that are under way.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "common/monitor.hpp"

namespace exactpgm::network {

class Crew {
public:
    // More would only get in each other's way.
    static constexpr int kMostThreads = 4;
    static constexpr double kWorthSharing = 2500;

    // While this lasts, the loops of its thread are shared.
    class Lead {
    public:
        explicit Lead(Crew& crew) { (led_ = &crew)->has_leader_ = true; }
        ~Lead() { std::exchange(led_, nullptr)->has_leader_ = false; }
    };

    bool has_leader() const { return has_leader_; }

    // Runs a job on this thread, with the help of a few others.
    void lead(Monitor& monitor, int threads, const std::function<void()>& job) {
        std::atomic<bool> done = false;
        monitor.parallel(std::min(threads, kMostThreads), [&](int thread) {
            while (thread > 0 && !done && !monitor.stopped()) help();
            if (thread > 0) return;
            const Lead lead(*this);
            job();
            done = true;
        });
    }

    // Takes parts for a while.
    void help() {
        ++helpers_;
        for (int tries = 0; tries < kTries; ++tries) {
            if (spin_until([&] { return untaken_ > 0; })) take_part();
        }
        --helpers_;
    }

    // Into how many parts this thread should cut a loop of so much work.
    static int parts_for(double work) {
        return led_ && work > kWorthSharing ? 1 + led_->helpers_.load() : 1;
    }

    // Calls `job(part, first, end)` for so many parts of the numbers below `count`.
    template <class Job>
    static void share(int parts, int count, const Job& job) {
        const auto take = [&](int part) {
            job(part, int(1LL * count * part / parts), int(1LL * count * (part + 1) / parts));
        };
        if (parts > 1 && led_ && led_->helpers_ > 0) return led_->run(parts, take);
        for (int part = 0; part < parts; ++part) take(part);
    }

    // Calls `job(i)` for each i below `count`, where those may take very different times.
    template <class Job>
    static void each(int count, double work, const Job& job) {
        share(parts_for(work) > 1 && count ? count : 1, count, [&](int, int first, int end) {
            for (int i = first; i < end; ++i) job(i);
        });
    }

private:
    static constexpr int kTries = 500, kSpins = 10000;

    // For a few microseconds. It then gives way, in case the threads outnumber the cores.
    template <class Test>
    static bool spin_until(const Test& test) {
        for (int spins = 0; spins < kSpins; ++spins) {
            if (test()) return true;
        }
        std::this_thread::yield();
        return false;
    }

    void run(int parts, const std::function<void(int)>& job) {
        job_ = &job;
        unfinished_ = parts;
        untaken_ = parts;
        while (take_part()) continue;
        while (!spin_until([&] { return unfinished_ == 0; })) continue;
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

    bool take_part() {
        int untaken = untaken_;
        while (untaken && !untaken_.compare_exchange_weak(untaken, untaken - 1)) continue;
        if (!untaken) return false;
        try {
            (*job_)(untaken - 1);
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            failure_ = std::current_exception();
        }
        --unfinished_;
        return true;
    }

    static inline thread_local Crew* led_ = nullptr;
    std::atomic<bool> has_leader_ = false;
    std::atomic<int> helpers_ = 0, untaken_ = 0, unfinished_ = 0;
    const std::function<void(int)>* job_ = nullptr;
    std::mutex mutex_;
    std::exception_ptr failure_;
};

}  // namespace exactpgm::network
