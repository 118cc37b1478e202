#include "regression/bounds.hpp"

#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/prefetch.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

using Segments = std::vector<IntegerLoops::Segment>;
typedef float Step __attribute__((vector_size(16)));

// Covers single precision's own rounding, for one of the two columns.
constexpr float single_slack = 1e-5f;
// Right columns are raised by this to be unsigned. Two products of the smaller fit 16 bits: 2 * 180 * 90 < 2^15.
int largest_entry(const Rounding& rounding) { return rounding.short_sums ? 90 : 127; }
// A 16-bit sum may wrap on its way, but ends in range if both columns are this short over its rows: 181^2 < 2^15.
constexpr float longest = 180.9f;
constexpr Index long_segment = 256, short_segment = 64;

Index round_up(Index count, Index multiple) { return (count + multiple - 1) / multiple * multiple; }

void shorten_segments(Rounding& rounding, Index most) {
  Segments segments;
  for (const auto& [first, rows, fold] : rounding.segments) {
    const Index parts = (rows + most - 1) / most, each = round_up((rows + parts - 1) / parts, 4);
    for (Index done = 0; done < rows; done += each)
      segments.push_back({first + done, std::min(each, rows - done), fold});
  }
  rounding.segments = segments, rounding.short_sums = true;
}

// Shorter segments allow finer rounding, and are a little slower. Recomputing a pair costs as much as bounding thirty,
// so bytes pay while their margin lets through less than about a twentieth of unrelated pairs.
void choose(Rounding& rounding, double sought) {
  const auto passing = [&](double margin) {
    const double root = std::sqrt(rounding.rows / 2.0);
    return std::erfc(std::max(sought - margin * rounding.error_share, 0.0) * root) - std::erfc(sought * root);
  };
  const IntegerLoops& loops = integer_simd();
  const bool too_many_sums = rounding.rows > 100'000 || rounding.rows < 8 * rounding.folds();
  if (too_many_sums || passing(loops.wide_sums ? 0.015 : 0.027) > 0.05 || loops.panel == 0) return;
  rounding.loops = &loops;
  if (!loops.wide_sums) shorten_segments(rounding, passing(0.04) < 0.002 ? long_segment : short_segment);
}

Index padded_rows(const Segments& segments) {
  Index rows = 0;
  for (const auto& segment : segments) rows += round_up(segment.rows, 4);
  return rows;
}

// Rounds one column after another.
class Rounder {
 public:
  explicit Rounder(const Rounding& rounding)
      : rounding_(rounding),
        values_(round_up(padded_rows(rounding.segments), SimdLoops::single_lanes)),
        errors_(values_) {
    for (const auto& segment : rounding.segments) lane_rows_ = std::max(lane_rows_, round_up(segment.rows, 4) / 2);
    entries.resize(values_.size());
  }

  // Scales the column to length 1, with each segment padded to whole steps. After `round`, these are the entries.
  const std::vector<float>& normalise(const double* column) {
    const double squares = dot(column, column, rounding_.rows), factor = squares > 0 ? 1 / std::sqrt(squares) : 0;
    require(std::isfinite(squares), "the data hold values that are not finite");
    float* to = values_.data();
    for (const auto& [first, rows, fold] : rounding_.segments) {
      simd->narrow(column + first, factor, rows, to);
      to += rounding_.loops || rounding_.estimates ? round_up(rows, 4) : rows;
    }
    return values_;
  }

  // Fills `entries`, and returns their unit and the column's slack.
  std::pair<float, float> round() {
    const Index size = std::ssize(values_);
    const float top = simd->largest_magnitude(values_.data(), size);
    float scale = top > 0 ? largest_entry(rounding_) / top : 1;
    if (rounding_.short_sums && top > 0) {
      const float headroom = longest - 0.5f * std::sqrt(static_cast<float>(lane_rows_));
      scale = std::min(scale, headroom / std::sqrt(lane_squares()));
    }
    simd->round_to_bytes(values_.data(), scale, size, entries.data(), errors_.data());
    if (rounding_.estimates) return {top > 0 ? 1 / length(values_) : 0, 0};
    const float error = length(errors_) / scale * 1.001f;
    return {1 / scale, (error + error * error / 2) * rounding_.error_share + single_slack};
  }

  // Writes `entries` as a left column, whose steps lie `stride` apart.
  void interleave(std::uint8_t* to, Index stride) const {
    const std::int8_t* from = entries.data();
    for (const auto& segment : rounding_.segments) {
      std::uint8_t* opening = to;
      const Index rows = round_up(segment.rows, 4);
      for (Index i = 0; i < rows; i += 4) std::memcpy(to += stride, from + i, 4);
      // The sums start by taking off what raising the right column will add.
      const int raise = -largest_entry(rounding_);
      if (rounding_.loops->wide_sums) {
        const std::int32_t start = raise * std::accumulate(from, from + rows, 0);
        std::memcpy(opening, &start, 4);
      } else {
        Step sums = {};
        for (Index i = 0; i < rows; i += 4) sums += step(from - entries.data() + i);
        const auto start = [&](float sum) { return static_cast<std::uint16_t>(raise * static_cast<int>(sum)); };
        const std::uint16_t starts[] = {start(sums[0] + sums[1]), start(sums[2] + sums[3])};
        std::memcpy(opening, starts, 4);
      }
      from += rows, to += stride;
    }
  }

  std::vector<std::int8_t> entries;

 private:
  Step step(Index i) const {
    Step four;
    std::memcpy(&four, &values_[i], sizeof four);
    return four;
  }

  static float length(const std::vector<float>& values) {
    const float* column = values.data();
    double squares;
    simd->products_single(&column, 1, column, std::ssize(values), &squares);
    return static_cast<float>(std::sqrt(squares));
  }

  // The largest sum of squares that any 16-bit sum sees.
  float lane_squares() const {
    float most = 0;
    Index i = 0;
    for (const auto& segment : rounding_.segments) {
      Step squares = {};
      for (const Index end = i + segment.rows; i < end; i += 4) squares += step(i) * step(i);
      most = std::max({most, squares[0] + squares[1], squares[2] + squares[3]});
    }
    return most;
  }

  const Rounding& rounding_;
  std::vector<float> values_, errors_;
  Index lane_rows_ = 0;
};

}  // namespace

Rounding::Rounding(Index count, double sought) : Rounding(count) { choose(*this, sought); }

Rounding::Rounding(const Folds& by, double sought) : rows(by.rows()) {
  for (Index fold = 0; fold < by.count(); ++fold) segments.push_back({by.first(fold), by.held_out(fold), fold});
  choose(*this, 0.9 * sought);  // Each fold is one more chance to pass.
}

Rounding Rounding::shuffled(Index count, double sought) {
  Rounding rounding(count);
  rounding.error_share = std::min(10 / std::sqrt(count), 1.0);
  choose(rounding, sought);
  return rounding;
}

// The bytes are those that every CPU can multiply. Single precision holds their products' sums exactly too.
Rounding Rounding::estimating(Index count) {
  Rounding rounding(count);
  rounding.loops = integer_simd().panel ? &integer_simd() : nullptr;
  rounding.estimates = true;
  shorten_segments(rounding, long_segment);
  return rounding;
}

Index Rounding::width() const { return loops ? 8 * IntegerLoops::breadth : folds() > 1 ? 96 : 384; }

Rounded::Rounded(const Rounding& rounding, Side side, MatrixView columns, const Context& context) {
  const Index padded = columns.cols + alignment;  // The loops run on to the end of a panel.
  unit_.assign(padded, 0), slack_.assign(padded, single_slack), gain_.assign(padded, 1);
  if (rounding.loops) {
    const Index openings = side == Side::left ? 4 * std::ssize(rounding.segments) : 0;
    bytes_ = Dense<std::uint8_t>(padded_rows(rounding.segments) + openings, padded);
    std::fill(bytes_.col(columns.cols / alignment * alignment), bytes_.col(padded), 0);
  } else {
    singles_ = Dense<float>(rounding.estimates ? padded_rows(rounding.segments) : rounding.rows, columns.cols);
  }
  parallel_blocks(context, "", columns.cols, 8 * alignment, [&](Index first, Index size) {
    Rounder rounder(rounding);
    for (Index j = first; j < first + size; ++j) {
      prefetch_column(columns, j + 1);
      const std::vector<float>& values = rounder.normalise(columns.col(j));
      if (rounding.loops || rounding.estimates) std::tie(unit_[j], slack_[j]) = rounder.round();
      if (!rounding.loops) {
        std::copy_n(values.data(), singles_.rows(), singles_.col(j));
      } else if (const Index index = j % rounding.loops->panel; side == Side::left) {
        rounder.interleave(bytes_.col(j - index) + 4 * index, 4 * rounding.loops->panel);
      } else {
        std::transform(
            rounder.entries.data(), rounder.entries.data() + bytes_.rows(), bytes_.col(j),
            [raise = largest_entry(rounding)](int entry) { return static_cast<std::uint8_t>(entry + raise); });
      }
    }
  });
}

void Rounded::allow(Index j, double gain, double shift) {
  gain_[j] = static_cast<float>(gain * (1 + 1e-6));
  slack_[j] += static_cast<float>(shift / 2);
}

IntegerLoops::Columns Rounded::columns(Index first, Index count) const {
  return {bytes_.col(first), bytes_.rows(), count, &unit_[first], &slack_[first], &gain_[first]};
}

Bounds::Bounds(const Rounding& rounding, Index height)
    : rounding_(rounding), values_(round_up(height, Rounded::alignment), rounding.width()) {
  if (rounding.loops) {
    scratch_ = Dense<std::int32_t>(IntegerLoops::breadth * rounding.loops->panel, rounding.folds());
  } else if (rounding.folds() > 1) {
    for (auto* table : {&held_, &low_, &high_}) *table = Dense<float>(values_.rows(), values_.cols());
  }
}

void Bounds::compute(const Rounded& left, Index top, Index height, const Rounded& right, Index first, Index width) {
  const Segments& segments = rounding_.segments;
  const Index stride = values_.rows();
  if (rounding_.loops) {
    rounding_.loops->bound(left.columns(top, height), right.columns(first, width), segments.data(),
                           std::ssize(segments), scratch_.col(0), values_.col(0), stride);
    return;
  }
  const auto x = left.singles_.view().columns(top, height), y = right.singles_.view().columns(first, width);
  if (rounding_.estimates) {
    cross_product(x, y, values_.col(0), stride);
    for (Index j = 0; j < width; ++j) {
      for (Index i = 0; i < height; ++i) {
        values_(i, j) = std::abs(values_(i, j)) * (left.unit_[top + i] * right.unit_[first + j]);
      }
    }
    return;
  }
  const bool folded = segments.size() > 1;
  for (const auto& [start, rows, fold] : segments) {
    cross_product(x, y, start, rows, (fold == 0 ? values_ : held_).col(0), stride);
    for (Index j = 0; folded && j < width; ++j) {
      float *total = values_.col(j), *low = low_.col(j), *high = high_.col(j);
      const float* held = held_.col(j);
      if (fold == 0) std::copy_n(total, height, low), std::copy_n(total, height, high);
      for (Index i = 0; fold > 0 && i < height; ++i) {
        total[i] += held[i], low[i] = std::min(low[i], held[i]), high[i] = std::max(high[i], held[i]);
      }
    }
  }
  const float *slack = &left.slack_[top], *gain = &left.gain_[top];
  for (Index j = 0; j < width; ++j) {
    float* total = values_.col(j);
    const float own_slack = right.slack_[first + j], own_gain = right.gain_[first + j];
    if (!folded) {
      for (Index i = 0; i < height; ++i) total[i] = std::abs(total[i]) + slack[i] + own_slack;
      continue;
    }
    const float *low = low_.col(j), *high = high_.col(j);
    for (Index i = 0; i < height; ++i) {
      const float rest = std::max(total[i] - low[i], high[i] - total[i]), both = slack[i] + own_slack;
      total[i] = std::max(std::abs(total[i]) + both, (rest + both) * gain[i] * own_gain);
    }
  }
}

// Where runs are too few for the threads, the right columns are shared out too.
Tiling::Tiling(const Rounding& rounding, Index left, Index right, const Context& context)
    : rounding_(rounding), left_(left), right_(right), height_(rounding.loops ? 256 : 512) {
  runs_ = (left + height_ - 1) / height_;
  parts_ = std::min(right / (4 * rounding.width()), 8 * (context.threads - Index{1}) / std::max<Index>(runs_, 1)) + 1;
}

std::pair<Index, Index> Tiling::left(Index task) const {
  const Index top = task / parts_ * height_;
  return {top, std::min(height_, left_ - top)};
}

void Tiling::sweep(Index task, const Rounded& own, const Rounded& right,
                   const std::function<void(Index, const float*)>& visit,
                   const std::function<bool(Index)>& wanted) const {
  const Index height = left(task).second, step = rounding_.width();
  Bounds bounds(rounding_, height);
  for (Index first = task % parts_ * step; first < right_; first += parts_ * step) {
    const Index width = std::min(step, right_ - first);
    bool is_computed = false;
    for (Index j = 0; j < width; ++j) {
      if (!wanted(first + j)) continue;
      if (!std::exchange(is_computed, true)) bounds.compute(own, 0, height, right, first, width);
      visit(first + j, bounds.col(j));
    }
  }
}

}  // namespace locusnet
