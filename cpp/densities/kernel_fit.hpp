// How well a regression fits if its noise has a kernel density, and a spread that the parents
// change. prepare/densities.py says why. Choosing a table's curves takes thousands of these fits.
#pragma once

#include <span>
#include <vector>

namespace exactpgm::densities {

// Each has a number for every row.
using Features = std::vector<const double*>;

// By a binned kernel density, on a scale that draws the tails in.
double entropy(std::span<const double> values);

// Of what the `design` leaves of the values. The spread may follow the mean and the `factors`, at
// this `cost` for each parameter.
double entropy_of_noise(std::span<const double> values, const Features& design,
                        const Features& factors, double cost);

}  // namespace exactpgm::densities
