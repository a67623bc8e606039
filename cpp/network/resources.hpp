// What a search may use, and a tally of what it did.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "common/monitor.hpp"
#include "network/families.hpp"

namespace exactpgm::network {

// The choice is automatic. The others exist so that each method can be tested alone.
enum class Method { automatic, branch_and_cut, subsets, lagrangian };

struct Resources {
    bool halted() const { return monitor.stopped() || out_of_memory; }
    bool uses(Method some) const { return method == some || method == Method::automatic; }
    // Under a limit on work, no step and no count may depend on the threads or their timing.
    bool is_counted() const { return monitor.work_left() < kInfinity; }
    // Each takes a fixed part of a layer of states, and has caches of its own.
    int lanes() const { return is_counted() ? kLeastLanes : std::max(kLeastLanes, threads); }

    static constexpr int kLeastLanes = 8;

    Monitor& monitor;
    int threads;
    std::size_t memory;
    std::uint64_t seed;
    Method method;

    std::atomic<std::int64_t> nodes = 0, subsets = 0;
    std::atomic<bool> out_of_memory = false;
};

}  // namespace exactpgm::network
