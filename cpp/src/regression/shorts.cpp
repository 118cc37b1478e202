#include "regression/shorts.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/simd.hpp"

namespace locusnet {

Shorts::Shorts(Index rows, Index cols)
    : rows_(rows), entries_((rows + 31) / 32 * 32, cols), unit_(cols), slack_(cols) {}

void Shorts::set(Index j, const double* values, double factor) {
  double squares = 0, most = 0;
  for (Index first = 0; first < rows_; first += IntegerLoops::short_run) {
    const double own = dot(values + first, values + first, std::min(IntegerLoops::short_run, rows_ - first));
    squares += own, most = std::max(most, own);
  }
  // No run is longer than 2^15, so that entries fit 16 bits and a run's product 32.
  const double scale = most > 0 ? 32'000 / std::sqrt(most) : 0;
  std::int16_t* end = std::transform(values, values + rows_, entries_.col(j), [scale](double value) {
    return static_cast<std::int16_t>(static_cast<int>(value * scale + 32'768.5) - 32'768);
  });
  std::fill(end, entries_.col(j + 1), 0);
  // The other column's rounding errors, each at most a half, meet this column and half of its own errors.
  const double error = 0.5 * std::sqrt(rows_);
  slack_[j] = static_cast<float>(error * (scale * std::sqrt(squares) + error / 2));
  unit_[j] = most > 0 ? static_cast<float>(factor / scale) : 0;
}

}  // namespace locusnet
