#include "instrumental/own_variation.hpp"

#include <map>
#include <numbers>
#include <set>

#include "locusnet/kinship.hpp"
#include "runtime/columns.hpp"
#include "runtime/distributions.hpp"
#include "runtime/formulas.hpp"
#include "runtime/parallel.hpp"

namespace locusnet::instrumental {
namespace {

constexpr double within_chance = 2;  // In standard errors.
constexpr double unforeseen = 1e-3;  // The share of each distribution that is spread evenly over all z-scores.
constexpr double step = 0.05;        // Of the grid on which the null is summed.

template <class Value>
std::vector<double> of_each(const Indices& genes, Value value) {
  std::vector<double> values;
  std::ranges::transform(genes, std::back_inserter(values), value);
  return values;
}

}  // namespace

AdjustedScores::AdjustedScores(const Terms& terms, const Indices& causes, const Indices& collinear_labels,
                               const Context& context)
    : t(terms.size(), NAN), df(terms.df - std::ssize(causes) - 1) {
  const Index n = std::ssize(terms.y);
  const OwnParts own(terms);
  const Equation genetic(terms.reduced(), causes);
  Indices usable = where(terms.size(), [&](int gene) { return squares(terms.z[gene]) > 0 && own.has(gene); });
  if (usable.empty() || genetic.squares() <= nothing_left * n) return;

  // One gene stands for the genes collinear with it, or two probes of a transcript would explain each other away.
  Indices first, rest;
  std::set<int> seen;
  for (const int gene : usable) (seen.insert(collinear_labels[gene]).second ? first : rest).push_back(gene);
  const Index shared = std::ssize(first);
  (usable = first).insert(usable.end(), rest.begin(), rest.end());
  Matrix parts(n, std::ssize(usable));
  for (Index k = 0; k < parts.cols(); ++k) {
    const Column x = terms.x[usable[k]], z = terms.z[usable[k]];
    std::ranges::copy(x, parts.col(k));
    axpy(-product(z, x) / squares(z), z.data(), parts.col(k), n);
    std::ranges::copy(genetic.unexplained(parts.column(k)), parts.col(k));
    scale(parts.col(k), n, std::sqrt(n / std::max(squares(parts.column(k)), nothing_left)));
  }
  const Spectrum spectrum = Spectrum::of_markers(parts.view().columns(0, shared), context);
  const MatrixView residual = as_column(genetic.residual());
  const double h2 = std::round(100 * spectrum.reml(residual, {nullptr, n, 0}, genetic.df_left())[0].h2) / 100;
  const Matrix y = spectrum.whiten(residual, h2);

  const double total = squares(y.column(0));
  parallel_blocks(context, "", parts.cols(), 512, [&](Index from, Index count) {
    const Matrix white = spectrum.whiten(parts.view().columns(from, count), h2);
    for (Index k = from; k < from + count; ++k) {
      const double own_squares = std::max(squares(white.column(k - from)), nothing_left);
      const double with_y = product(white.column(k - from), y.column(0));
      // Sherman and Morrison's formula takes each gene out of its own random effect.
      const double kept = k < shared ? 1 - own_squares * h2 / (1 - h2) / shared : 1;
      const double variance = std::max(total - with_y * with_y / own_squares, nothing_left) / df;
      t[usable[k]] = with_y / std::sqrt(own_squares * kept * variance);
    }
  });
}

double AdjustedScores::p(Index gene) const { return t_two_sided(t[gene], df); }

OwnParts::OwnParts(const Terms& terms) : terms_(terms), slopes_(terms.size()), lengths_(terms.size()) {
  for (Index gene = 0; gene < terms.size(); ++gene) {
    const double zx = product(terms.z[gene], terms.x[gene]), zz = squares(terms.z[gene]);
    slopes_[gene] = zz > 0 ? zx / zz : 0;
    const double left = squares(terms.x[gene]) - slopes_[gene] * zx;
    lengths_[gene] = left > nothing_left * std::ssize(terms.y) ? std::sqrt(left) : 0;
  }
}

double OwnParts::along(Index gene, Column column) const {
  if (!has(gene)) return 0;
  return (product(terms_.x[gene], column) - slopes_[gene] * product(terms_.z[gene], column)) / lengths_[gene];
}

double normal_density(double deviation, double variance) {
  return std::exp(-deviation * deviation / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
}

EmpiricalNull::EmpiricalNull(Column z, Index df) : widest_(std::sqrt(df)) {
  std::map<double, double> counts = {{0, 1}};
  double total = 1;
  for (const double value : z) {
    if (std::isnan(value)) continue;
    // Each is shrunk towards 0 by the non-negative garrote, since the mixture adds sampling error again.
    const double size = std::abs(value), mean = size > within_chance ? size - within_chance * within_chance / size : 0;
    // With both signs, since a gene's direction is a matter of its units.
    counts[std::round(2 * mean) / 2] += 0.5, counts[-std::round(2 * mean) / 2] += 0.5, ++total;
  }
  for (const auto& [mean, count] : counts) mixture_.emplace_back(mean, count / total);
}

double EmpiricalNull::density(double z, double variance) const {
  double sum = unforeseen / (2 * widest_);
  for (const auto& [mean, share] : mixture_) sum += share * normal_density(z - mean, variance);
  return sum;
}

double EmpiricalNull::above(double z) const {
  double sum = unforeseen / 2;
  for (const auto& [mean, share] : mixture_) sum += share * two_sided_p(z - mean) / 2;
  return sum;
}

OwnEvidence::OwnEvidence(const OwnParts& parts, const Equation& equation, const Mask& left_out)
    : parts_(parts),
      equation_(equation),
      bystanders_(where(parts.terms().size(),
                        [&](int gene) {
                          const bool is_followed =
                              equation.has(gene) || std::abs(equation.score(parts.terms().z[gene])) >= within_chance;
                          return parts.has(gene) && !is_followed && (left_out.empty() || !left_out[gene]);
                        })),
      null_(of_each(bystanders_, [&](int gene) { return z_score(gene); }), equation.df_left()) {}

double OwnEvidence::z_score(Index gene) const { return parts_.along(gene, equation_.residual()) / equation_.noise(); }

double OwnEvidence::adjusted_p(const AdjustedScores& adjusted, Index gene, double t) const {
  if (std::isnan(adjusted.t[gene])) return 1;
  const EmpiricalNull null(of_each(bystanders_, [&](int other) { return adjusted.t[other]; }), adjusted.df);
  return null.above(t > 0 ? adjusted.t[gene] : -adjusted.t[gene]);
}

double OwnEvidence::ratio(Index gene) const {
  const Terms& terms = parts_.terms();
  const std::vector<double> x = equation_.unexplained(terms.x[gene]), own = equation_.partialled(terms.z[gene]);
  const double moved = product(own, x);
  return moved != 0 ? std::sqrt(squares(own)) * parts_.along(gene, x) / moved : 0;
}

// Half of all causes have the shift that their score predicts. In the others, error of measurement or a confounder of
// their own changes it, by a half on average.
double OwnEvidence::density_as_cause(double z, double t, double ratio) const {
  const double shift = ratio * t, variance = 1 + ratio * ratio;
  return (null_.density(z - shift, variance) + null_.density(z - shift, variance + shift * shift / 4)) / 2;
}

double OwnEvidence::bayes_factor(Index gene, double t, double ratio) const {
  if (!parts_.has(gene)) return 1;
  const double z = z_score(gene);
  return density_as_cause(z, t, ratio) / null_.density(z);
}

double OwnEvidence::p(Index gene, double t) const {
  const double own_ratio = ratio(gene), observed = bayes_factor(gene, t, own_ratio);
  if (!(observed > 1)) return 1;
  double sum = 0;
  for (Index last = null_.widest() / step, k = -last; k <= last; ++k) {
    const double z = k * step, null = null_.density(z);
    if (density_as_cause(z, t, own_ratio) >= observed * null) sum += null * step;
  }
  return std::max(sum, unforeseen / (2 * null_.widest()));
}

}  // namespace locusnet::instrumental
