// A graph's edges, from Python's tuples.
#pragma once

#include <tuple>

#include "locusnet/lasso.hpp"

using LinkRows = std::vector<std::tuple<int, int, double, double>>;

inline std::vector<locusnet::Link> as_links(const LinkRows& rows) {
  std::vector<locusnet::Link> links;
  for (const auto& [first, second, weight, sign] : rows) links.push_back({first, second, weight, sign});
  return links;
}
