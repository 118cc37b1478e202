// Upper bounds on |r| for all pairs of two sets of centred columns, at a fraction of the cost of the exact values.
//
// The columns are rounded to bytes, or to single precision where the CPU cannot multiply bytes or the bounds would be
// too loose. What rounding took from each column is measured, and by Cauchy-Schwarz moves r by no more than that.
// Callers recompute every pair that a bound lets through, so the rounding never shows in a result.
// Where a close value will do, `Rounding::estimating` gives estimates in place of the bounds.
#pragma once

#include <vector>

#include "regression/fold_design.hpp"
#include "runtime/simd_loops_integer.hpp"

namespace locusnet {

/// How columns are rounded and laid out, chosen from the rows and the |r| that is sought.
struct Rounding {
  Rounding(Index rows, double sought);
  /// For rows in fold order. The bounds then cover each fold's training rows too; see `Rounded::allow`.
  Rounding(const Folds& folds, double sought);
  /// For right columns whose rows are shuffled. Rounding errors then cancel as chance products do, and the bounds allow
  /// for ten standard deviations of their sum. The worst case would be too loose among thousands of rows.
  static Rounding shuffled(Index rows, double sought);
  /// The |r| of the rounded columns themselves, to the same bits on every CPU. Its error is about a fiftieth of what
  /// chance gives r.
  static Rounding estimating(Index rows);

  /// The most right columns that `Bounds` takes at once.
  Index width() const;
  Index folds() const { return segments.back().fold + 1; }

  Index rows;
  const IntegerLoops* loops = nullptr;  ///< Null for single precision.
  std::vector<IntegerLoops::Segment> segments;
  bool short_sums = false;  ///< Whether the bytes must be small enough for 16-bit sums.
  bool estimates = false;
  double error_share = 1;  ///< Of the most that rounding could move r, what the bounds allow for.

 private:
  explicit Rounding(Index count) : rows(count), segments{{0, count, 0}} {}
};

class Rounded {
 public:
  enum class Side { left, right };
  /// A run of left columns must start at a multiple of this.
  static constexpr Index alignment = 64;

  Rounded(const Rounding& rounding, Side side, MatrixView columns, const Context& context = {});

  /// Column j's bounds on the folds' training rows grow by the factor `gain`. Centring it anew on those rows takes
  /// at most the share `shift` of its squares.
  void allow(Index j, double gain, double shift);

 private:
  friend class Bounds;
  IntegerLoops::Columns columns(Index first, Index count) const;

  Dense<std::uint8_t> bytes_;
  Dense<float> singles_;
  std::vector<float> unit_, slack_, gain_;
};

/// Capacity for the bounds of up to `height` left columns by `Rounding::width` right ones.
class Bounds {
 public:
  Bounds(const Rounding& rounding, Index height);

  void compute(const Rounded& left, Index top, Index height, const Rounded& right, Index first, Index width);
  /// Those of one right column, counted from `first`.
  float* col(Index j) { return values_.col(j); }

 private:
  const Rounding& rounding_;
  Dense<float> values_, held_, low_, high_;
  Dense<std::int32_t> scratch_;
};

/// Shares all pairs out into tasks, each with one run of left columns. Those of a right column come in their order.
class Tiling {
 public:
  Tiling(const Rounding& rounding, Index left, Index right, const Context& context);

  Index tasks() const { return runs_ * parts_; }
  /// The first of a task's left columns, and their number.
  std::pair<Index, Index> left(Index task) const;
  /// Calls visit(j, bounds) for each of the task's right columns that is `wanted`. `left` holds only the task's own.
  void sweep(
      Index task, const Rounded& left, const Rounded& right, const std::function<void(Index, const float*)>& visit,
      const std::function<bool(Index)>& wanted = [](Index) { return true; }) const;

 private:
  const Rounding& rounding_;
  Index left_, right_, height_, runs_, parts_;
};

}  // namespace locusnet
