// From the p-values of many tests to those of their groups, and to false discovery rates. NaN marks no test.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace locusnet {

/// Benjamini and Hochberg's, among so many `tests`: by default those given. The others count as p = 1.
std::vector<double> q_values(std::span<const double> p, std::optional<double> tests = {});

/// Simes's p-value for "no member has an effect", for each of so many `groups`. `labels` has each test's group.
/// Members with one and the same test lose nothing by it.
std::vector<double> simes(std::span<const double> p, std::span<const int> labels, int groups);

}  // namespace locusnet
