// BIC, AIC, BDeu and K2 of a discrete table, as sums over the cells of a subset.
#pragma once

#include <cstdint>

#include "scoring/terms.hpp"

namespace exactpgm::scoring {

enum class Formula { kPenalised, kBdeu, kK2 };

// `codes` holds one column after another. `parameter` is the penalty for a parameter, or BDeu's
// equivalent sample size. If there are `weights`, each row stands for so many cases.
std::unique_ptr<Terms> discrete_terms(std::span<const std::int32_t> codes,
                                      std::span<const int> arities, Formula formula,
                                      double parameter, std::span<const std::uint8_t> weights = {});

}  // namespace exactpgm::scoring
