#include "finemap/panel.hpp"

#include <cmath>
#include <numeric>

#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/single.hpp"

namespace locusnet::finemap {

void Panel::allocate_for(Index samples, Index count) {
  columns_ = Dense<float>(padded_length(samples), count);
  for (Index j = 0; j < count; ++j) std::fill(columns_.col(j) + samples, columns_.col(j) + length(), 0.0f);
}

void Panel::store(MatrixView standardised, Index first) {
  const double unit = 1 / std::sqrt(standardised.rows);
  for (Index j = 0; j < standardised.cols; ++j) {
    std::ranges::transform(standardised.column(j), columns_.col(first + j), [&](double x) { return float(x * unit); });
  }
}

Panel::Panel(MatrixView standardised, const Context& context) {
  allocate_for(standardised.rows, standardised.cols);
  parallel_blocks(context, "", standardised.cols, 512,
                  [&](Index first, Index size) { store(standardised.columns(first, size), first); });
}

Panel::Panel(const LdPanel& ld, std::span<const int> variants) {
  const auto step = static_cast<std::size_t>(std::max(64.0, 2e6 / ld.samples));
  for (std::size_t first = 0; first < variants.size(); first += step) {
    const auto piece = variants.subspan(first, std::min(step, variants.size() - first));
    const Matrix calls = ld.read(piece);
    const Index n = calls.rows();
    if (first == 0) allocate_for(n, std::ssize(variants));
    require(calls.cols() == std::ssize(piece) && n > 1 && n <= length() && n > length() - SimdLoops::single_lanes,
            "the LD panel must give the same samples for each of the variants that it is asked for");
    const Adjusted adjusted = standardise(calls);
    store(adjusted.values, static_cast<Index>(first));
    sd_.insert(sd_.end(), adjusted.scale.begin(), adjusted.scale.end());
  }
}

Columns::Columns(const Panel& panel, std::span<const int> variants) : length(panel.length()) {
  columns.reserve(variants.size());
  for (const int variant : variants) columns.push_back(panel.column(variant));
}

std::vector<float> Columns::combine(std::span<const int> which, std::span<const double> weights) const {
  Combination<float> sum;
  for (std::size_t k = 0; k < which.size(); ++k) sum.add(weights[k], columns[which[k]]);
  std::vector<float> result(length);
  sum.evaluate(nullptr, result.data(), length);
  return result;
}

std::vector<double> Columns::products(const float* v) const {
  std::vector<double> result(columns.size());
  simd->products_single(columns.data(), size(), v, length, result.data());
  return result;
}

double Columns::product(const float* a, const float* b) const { return dot(a, b, length); }

}  // namespace locusnet::finemap
