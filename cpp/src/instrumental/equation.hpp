// The trait's equation, y = X b + e with instruments Z: its score test, and the terms that it needs.
#pragma once

#include <vector>

#include "locusnet/runtime.hpp"
#include "runtime/columns.hpp"

namespace locusnet::instrumental {

using Column = std::span<const double>;
using Indices = std::vector<int>;
using Mask = std::vector<char>;

/// Of a column's sum of squares.
constexpr double nothing_left = 1e-9;

double product(Column a, Column b);
inline double squares(Column a) { return product(a, a); }
/// Of centred columns; 0 if either is.
double correlation(Column a, Column b);
inline double r_squared(Column a, Column b) { return correlation(a, b) * correlation(a, b); }

/// The indices below `count` that pass the test.
template <class Test>
Indices where(Index count, Test test) {
  Indices found;
  for (int index = 0; index < count; ++index) {
    if (test(index)) found.push_back(index);
  }
  return found;
}

/// A copy of the `kept` columns, which have so many rows.
Matrix gather(const std::vector<Column>& columns, std::span<const int> kept, Index rows);

/// The columns that may enter the equation, borrowed. A variant with a direct effect is its own instrument.
struct Terms {
  Terms(Column trait, MatrixView genes, MatrixView instruments, Index degrees_of_freedom);

  Index size() const { return std::ssize(x); }
  void add(MatrixView own_instruments);
  /// With the instruments in place of the genes, except those that are `measured`.
  Terms reduced(const Mask& measured = {}) const;
  /// One penalty for all terms, at which so many would enter by chance; at least that of p = 0.05.
  double penalty(double by_chance) const;
  /// Adds and drops terms until those kept are the ones whose `evidence` exceeds their penalty. Ascending.
  Indices stepwise(std::span<const double> penalties, Indices start, const Context& context) const;

  Column y;
  std::vector<Column> x, z;
  Index df;  ///< Before any term is fitted.
};

/// The likelihood-ratio statistic that goes with a score. Unlike t^2, it does not level off for large effects.
double evidence(double t, Index df);

struct Estimate {
  double effect, low, high;
};

/// The just-identified instrumental-variable fit. All columns are centred.
class Equation {
 public:
  Equation(const Terms& terms, std::span<const int> kept);

  bool has(int term) const;
  Column residual() const { return residual_; }
  const std::vector<double>& coef() const { return coef_; }
  double squares() const { return squares_; }
  Index df_left() const { return df_left_; }
  /// The residual's standard deviation, kept above 0.
  double noise() const { return noise_; }
  /// Where the noise is uneven, and greatest in the samples that a test leans on.
  void inflate_noise(double factor) { noise_ *= factor; }
  /// (Z'X)^-1, or its pseudo-inverse.
  MatrixView inverse() const { return inverse_; }

  std::vector<double> unexplained(Column column) const;
  /// What is left of an instrument once it predicts none of the terms; exactly 0 if nothing is.
  std::vector<double> partialled(Column instrument) const;
  Matrix partialled(MatrixView instruments) const;
  /// The score statistic t of a `partialled` instrument; NaN for an empty one.
  double score(Column own) const;
  /// Of an instrument as it is; 0 if nothing is left of it.
  double score_of(Column instrument) const;
  /// The score statistic of each term, given the others.
  std::vector<double> term_scores() const;
  /// A further gene's effect, and the interval in which the score's size stays under `critical`. That is unbounded if
  /// the instrument is too weak to rule out any large effect. `first_stage_variance` is the relative variance of the
  /// instrument's scale, if that was measured on other samples.
  Estimate estimate(Column gene, Column own, double critical, double first_stage_variance = 0) const;
  /// The chi-squared with which an instrument predicts its gene beyond what the terms' instruments do.
  double strength(Column gene, Column own) const;

 private:
  Indices kept_;
  Matrix x_, z_, inverse_;
  std::vector<double> coef_, residual_;
  double squares_, noise_;
  Index df_left_;
};

}  // namespace locusnet::instrumental
