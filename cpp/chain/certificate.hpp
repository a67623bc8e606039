// Proves a bound by the search over pairs, and writes the tree that a verifier follows.
//
// docs/reference/certificates.md has the format. Its verifier knows routes, cycles and separators,
// so the problem must have faces and few members turned off.
#pragma once

#include <optional>
#include <string>

#include "chain/problem.hpp"
#include "common/monitor.hpp"

namespace exactpgm::chain {

struct Certified {
    // Lines which show that no graph costs less than `bound`.
    std::string steps;
    Cost bound;
};

// The bound is `target`, unless some graph costs less. Nothing, if a limit comes first.
std::optional<Certified> certify(const Problem& problem, Cost target, std::size_t most_characters,
                                 Monitor& monitor);

}  // namespace exactpgm::chain
