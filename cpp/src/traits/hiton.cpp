// SI-HITON-PC. The markers are read in place and never adjusted: a product with one adjusted column is enough.
#include <map>
#include <numeric>

#include "runtime/distributions.hpp"
#include "runtime/parallel.hpp"
#include "runtime/simd.hpp"
#include "structure/subset_walk.hpp"
#include "traits/lines.hpp"

namespace locusnet {
namespace {

constexpr double most_sets = 1e6;

double critical_r2(double alpha, Index df) {
  const double t = t_critical(alpha, df);
  return t * t / (t * t + df);
}

// The lines that some traits share. Adjusted columns have length 1, and are 0 at all other lines.
class Sample {
 public:
  Sample(const TraitData& data, std::span<const int> rows, const TraitOptions& options)
      : markers_(data.markers), lines_(data.traits.rows), alpha_(options.alpha) {
    const Matrix basis = covariate_basis(take_rows(data.covariates, rows));
    df_ = std::ssize(rows) - basis.cols() - 1;
    basis_ = spread(basis, rows, 1);
    traits_ = spread(adjust(as_table(data.traits), basis, rows).values, rows, 1 / std::sqrt(rows.size()));
    for (int i = 0; i < lines_; ++i) {
      if (!std::ranges::binary_search(rows, i)) unused_.push_back(i);
    }
    for (int size = 0; size <= 3 && size < df_; ++size) thresholds_.push_back(critical_r2(alpha_, df_ - size));
  }

  /// Column k holds each variable's correlation with traits[k]. It must precede all other use.
  Matrix correlate(std::span<const int> traits, const Context& context) {
    const Index count = traits_.cols();
    Matrix r(count + markers_.cols, std::ssize(traits));
    inverse_lengths_.resize(markers_.cols);
    parallel_blocks(context, "", r.rows(), 1024, [&](Index first, Index size) {
      for (int v = static_cast<int>(first); v < first + size; ++v) {
        if (v >= count) inverse_lengths_[v - count] = inverse_length(markers_.col(v - count));
        for (Index k = 0; k < r.cols(); ++k) r(v, k) = correlation(v, traits_.col(traits[k]));
      }
    });
    return r;
  }

  double correlation(int variable, const double* adjusted) const {
    const Index marker = variable - traits_.cols();
    if (marker < 0) return dot(traits_.col(variable), adjusted, lines_);
    return dot(markers_.col(marker), adjusted, lines_) * inverse_lengths_[marker];
  }

  std::vector<double> adjusted(int variable) const {
    const Index marker = variable - traits_.cols();
    if (marker < 0) return {traits_.col(variable), traits_.col(variable) + lines_};
    const double *x = markers_.col(marker), scale = inverse_lengths_[marker];
    Combination<double> sum;
    sum.add(scale, x);
    for (Index k = 0; k < basis_.cols(); ++k) sum.add(-scale * dot(basis_.col(k), x, lines_), basis_.col(k));
    std::vector<double> column(lines_);
    sum.evaluate(nullptr, column.data(), lines_);
    for (const int i : unused_) column[i] = 0;
    return column;
  }

  /// Of the marginal test.
  Index df() const { return df_; }
  /// The r^2 that a test given `size` variables must reach.
  double threshold(Index size) const {
    return size < std::ssize(thresholds_) ? thresholds_[size] : critical_r2(alpha_, df_ - size);
  }

 private:
  Matrix spread(MatrixView compact, std::span<const int> rows, double factor) const {
    Matrix full(lines_, compact.cols, 0);
    for (Index j = 0; j < compact.cols; ++j) {
      for (Index i = 0; i < compact.rows; ++i) full(rows[i], j) = factor * compact(i, j);
    }
    return full;
  }

  double inverse_length(const double* x) const {
    const double whole = dot(x, x, lines_);
    require(std::isfinite(whole), "the markers hold values that are not finite");
    double left = whole;
    for (const int i : unused_) left -= x[i] * x[i];
    for (Index k = 0; k < basis_.cols(); ++k) left -= std::pow(dot(basis_.col(k), x, lines_), 2);
    return left > collinear * whole ? 1 / std::sqrt(left) : 0;
  }

  MatrixView markers_;
  Index lines_, df_;
  double alpha_;
  Matrix basis_, traits_;
  std::vector<int> unused_;
  std::vector<double> inverse_lengths_, thresholds_;
};

// One trait's set as it grows. Its correlation matrix has the trait first, then the members, then the candidate.
class Neighbourhood {
 public:
  Neighbourhood(const Sample& sample, int max_depth)
      : sample_(sample), deepest_(max_depth < 0 ? sample.df() - 1 : std::min<Index>(max_depth, sample.df() - 1)) {}

  void propose(int variable, double r) {
    const int index = static_cast<int>(members_.size()) + 1;
    if (index >= correlation_.rows()) enlarge();
    correlation_(index, 0) = r, correlation_(index, index) = 1;
    for (int i = 1; i < index; ++i) {
      correlation_(index, i) = correlation_(i, index) = sample_.correlation(variable, columns_[i - 1].data());
    }
    if (is_separated(index, index)) return;
    members_.push_back(variable);
    columns_.push_back(sample_.adjusted(variable));
    require_affordable();
  }

  /// The backward phase. Every member is judged against all the others, whatever becomes of them.
  std::vector<int> survivors() {
    std::vector<int> kept;
    const int count = static_cast<int>(members_.size());
    for (int index = 1; index <= count; ++index) {
      if (!is_separated(index, count)) kept.push_back(members_[index - 1]);
    }
    return kept;
  }

 private:
  // Whether some of the other variables at indices 1 to `count` separate the one at `index` from the trait.
  bool is_separated(int index, int count) {
    nodes_.resize(count);
    std::iota(nodes_.begin(), nodes_.end(), 1);
    std::rotate(nodes_.begin() + index - 1, nodes_.begin() + index, nodes_.end());
    targets_.assign(1, count - 1);
    for (int size = 1; size <= std::min<Index>(deepest_, count - 1) && !targets_.empty(); ++size) {
      if (size > std::ssize(thresholds_)) thresholds_.push_back(sample_.threshold(size));
      walk_.run(0, nodes_, count - 1, size, targets_,
                [threshold = thresholds_[size - 1]](int, double r2, const auto&) { return r2 >= threshold; });
    }
    return targets_.empty();
  }

  void enlarge() {
    Matrix larger(2 * correlation_.rows() + 16, 2 * correlation_.rows() + 16, 0);
    for (Index j = 0; j < correlation_.cols(); ++j)
      std::copy_n(correlation_.col(j), correlation_.rows(), larger.col(j));
    correlation_ = std::move(larger);
    walk_ = SubsetWalk(correlation_, SubsetWalk::Determined::strike);
  }

  void require_affordable() const {
    const Index count = std::ssize(members_);
    double sets = 1;
    for (Index k = 1; k <= std::min(deepest_, count / 2); ++k) sets *= static_cast<double>(count - k + 1) / k;
    if (sets > most_sets) throw std::length_error("a trait has too many neighbours to test all their subsets");
  }

  const Sample& sample_;
  Index deepest_;
  Matrix correlation_;
  SubsetWalk walk_{MatrixView()};
  std::vector<int> members_, nodes_, targets_;
  std::vector<std::vector<double>> columns_;
  std::vector<double> thresholds_;
};

std::vector<int> neighbours_of(int trait, std::span<const double> r, const Sample& sample, int max_depth) {
  std::vector<std::pair<long long, int>> candidates;
  const double threshold = sample.threshold(0);
  for (int v = 0; v < std::ssize(r); ++v) {
    // Rounded, so that copies of a marker keep their order whichever allele each counts.
    if (v != trait && r[v] * r[v] >= threshold) candidates.emplace_back(-std::llround(r[v] * r[v] * 1e11), v);
  }
  std::ranges::sort(candidates);
  Neighbourhood found(sample, max_depth);
  for (const auto& [rank, variable] : candidates) found.propose(variable, r[variable]);
  return found.survivors();
}

}  // namespace

std::vector<std::vector<int>> select_neighbours(const TraitData& data, const TraitOptions& options,
                                                const Context& context) {
  require_aligned(data);
  require(options.alpha >= 1e-12 && options.alpha < 1, "alpha must lie between 1e-12 and 1");
  std::map<std::vector<int>, std::vector<int>> sharing;
  for (int t = 0; t < data.traits.cols; ++t) sharing[rows_with_values(data.traits.columns(t, 1))].push_back(t);

  std::vector<std::vector<int>> neighbours(data.traits.cols);
  for (const auto& group : sharing) {
    const std::vector<int>&rows = group.first, &traits = group.second;
    if (std::ssize(rows) < fewest_lines) continue;
    Sample sample(data, rows, options);
    if (sample.df() + 2 < fewest_lines) continue;
    const Matrix r = sample.correlate(traits, context);
    parallel_for(context, "", r.cols(), [&](Index k) {
      neighbours[traits[k]] = neighbours_of(traits[k], {r.col(k), r.col(k) + r.rows()}, sample, options.max_depth);
    });
  }
  return neighbours;
}

}  // namespace locusnet
