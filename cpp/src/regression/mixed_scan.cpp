// The scan under a kinship. Along its eigenvectors, generalised least squares is weighted least squares. So the
// variants are rotated once, whatever the genes' heritabilities, and all numerators are still one product.
#include <cmath>
#include <numeric>

#include "locusnet/scan.hpp"
#include "regression/association.hpp"
#include "regression/bounds.hpp"
#include "regression/least_squares.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

// For each distinct heritability, the precision P = diag(weights) - F F' of rotated columns given the fixed effects.
struct Precisions {
  Precisions(const NullModel& null, std::span<const double> h2) : levels(h2.begin(), h2.end()) {
    std::ranges::sort(levels);
    levels.erase(std::ranges::unique(levels).begin(), levels.end());
    for (const double own : h2) level_of.push_back(std::ranges::lower_bound(levels, own) - levels.begin());
    const std::vector<double>& eigenvalues = null.kinship().eigenvalues();
    const Matrix fixed = null.kinship().rotate(null.weigh(null.basis()));
    const Index rows = fixed.rows(), count = std::ssize(levels);
    width = fixed.cols(), weights = Matrix(rows, count), factors = Matrix(rows, count * width);
    for (Index level = 0; level < count; ++level) {
      std::vector<double> roots(rows);
      for (Index i = 0; i < rows; ++i) {
        weights(i, level) = 1 / (1 + levels[level] / (1 - levels[level]) * eigenvalues[i]);
        roots[i] = std::sqrt(weights(i, level));
      }
      Matrix white = copy_of(fixed);
      scale_rows(white, roots), orthonormalise(white), scale_rows(white, roots);
      std::copy_n(white.col(0), rows * width, factors.col(level * width));
    }
  }

  // x'P x for each level and rotated column.
  Matrix quadratic_forms(MatrixView x) const {
    Matrix squares = copy_of(x);
    std::for_each_n(squares.col(0), x.rows * x.cols, [](double& value) { value *= value; });
    Matrix forms = transposed_times(weights, squares);
    const Matrix along = transposed_times(factors, x);
    for (Index j = 0; j < x.cols; ++j) {
      for (Index level = 0; level < forms.rows(); ++level) {
        forms(level, j) -= short_dot(along.col(j) + level * width, along.col(j) + level * width, width);
      }
    }
    return forms;
  }

  // Turns a gene's rotated column y into P y, and returns y'P y.
  double apply(Index gene, double* y) const {
    const Index rows = weights.rows(), level = level_of[gene];
    const std::vector<double> before(y, y + rows);
    std::transform(y, y + rows, weights.col(level), y, std::multiplies());
    for (Index k = level * width; k < (level + 1) * width; ++k) {
      axpy(-dot(factors.col(k), before.data(), rows), factors.col(k), y, rows);
    }
    return dot(y, before.data(), rows);
  }

  std::vector<double> levels;
  std::vector<Index> level_of;
  Index width;
  Matrix weights, factors;
};

}  // namespace

std::vector<Association> scan(const NullModel& null, const Adjusted& variants, const Adjusted& genes,
                              std::span<const double> h2, double min_t, Index max_pairs, const Context& context) {
  require_aligned(variants, genes, null.basis(), {});
  require(min_t >= 0 && max_pairs >= 0, "min_t and max_pairs must not be negative");
  const Index n = null.samples(), m = variants.values.cols(), p = genes.values.cols(), df = n - null.covariates() - 2;
  require(std::ssize(h2) == p && std::ranges::all_of(h2, [](double own) { return own >= 0 && own < 1; }),
          "give every gene a heritability from 0 to below 1");
  if (m == 0 || p == 0 || df < 1) return {};

  const Precisions precisions(null, h2);
  Matrix py = null.kinship().rotate(null.weigh(genes.values), context);
  const Index rows = py.rows();
  // The bounds are on the cosine of x and P y. Times a gain for each of the two, that is their correlation under P.
  std::vector<double> yy(p), least(p);
  const double min_r = 1 / std::sqrt(1 + df / (min_t * min_t));
  double typical_gain = 0;
  for (Index gene = 0; gene < p; ++gene) {
    yy[gene] = precisions.apply(gene, py.col(gene));
    if (!(yy[gene] > 0)) continue;
    const double gain = std::sqrt(dot(py.col(gene), py.col(gene), rows) / yy[gene]);
    least[gene] = min_r / gain * (1 - 1e-5), typical_gain += gain * std::sqrt(n / yy[gene]) / p;
  }
  const Rounding rounding(rows, min_r * std::sqrt(static_cast<double>(n) / rows) / std::max(typical_gain, 1.0));
  const Rounded y(rounding, Rounded::Side::right, py, context);

  const Tiling tiling(rounding, m, p, context);
  PairCollector found(tiling.tasks(), max_pairs);
  parallel_for(context, "Scanning", tiling.tasks(), [&](Index task) {
    const Index top = tiling.left(task).first, height = tiling.left(task).second;
    const Matrix x = null.kinship().rotate(null.weigh(variants.values.view().columns(top, height)));
    const Matrix xx = precisions.quadratic_forms(x);
    Dense<float> gains(height, xx.rows());
    for (Index i = 0; i < height; ++i) {
      const double squares = dot(x.col(i), x.col(i), rows);
      for (Index level = 0; level < xx.rows(); ++level) {
        gains(i, level) =
            xx(level, i) > collinear * squares ? static_cast<float>(std::sqrt(squares / xx(level, i))) : 0;
      }
    }
    std::vector<float> raised(height);
    std::vector<int> reaching(height);
    tiling.sweep(task, Rounded(rounding, Rounded::Side::left, x), y, [&](Index gene, const float* bounds) {
      if (!(yy[gene] > 0)) return;
      const Index level = precisions.level_of[gene];
      std::transform(bounds, bounds + height, gains.col(level), raised.begin(), std::multiplies());
      const Index count =
          simd->reaching_single(raised.data(), nullptr, static_cast<float>(least[gene]), height, reaching.data());
      for (const int i : std::span(reaching).first(count)) {
        if (gains(i, level) == 0) continue;
        const Products products = {xx(level, i), dot(x.col(i), py.col(gene), rows), yy[gene]};
        const Association pair =
            estimate(products, genes.scale[gene] / variants.scale[top + i],
                     {static_cast<int>(gene), static_cast<int>(top + i), static_cast<int>(n), static_cast<int>(df)});
        if (std::abs(pair.effect) >= min_t * pair.se) found.add(task, pair);
      }
    });
  });
  return found.by_gene();
}

}  // namespace locusnet
