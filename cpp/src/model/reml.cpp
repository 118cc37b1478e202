#include "locusnet/reml.hpp"

#include <optional>

#include "model/heritability_curve.hpp"
#include "regression/least_squares.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

constexpr int points = HeritabilityCurve::points;

// Orthonormal columns, and the logarithm of the determinant of the products of those that they stand for.
struct Orthonormal {
  explicit Orthonormal(MatrixView columns, const double* row_scale = nullptr) : values(columns.rows, columns.cols) {
    const Index n = columns.rows;
    for (Index j = 0; j < columns.cols; ++j) {
      double* column = values.col(rank);
      for (Index i = 0; i < n; ++i) column[i] = columns(i, j) * (row_scale ? row_scale[i] : 1);
      const double before = dot(column, column, n);
      project_out(view(), column);
      const double after = dot(column, column, n);
      if (!(after > 1e-14 * before)) continue;
      std::for_each_n(column, n, [factor = 1 / std::sqrt(after)](double& value) { value *= factor; });
      log_det += std::log(after);
      ++rank;
    }
  }
  MatrixView view() const { return values.view().columns(0, rank); }

  Matrix values;
  Index rank = 0;
  double log_det = 0;
};

// What whitens the rows at one point of the curve.
struct Whitening {
  Whitening(std::span<const double> eigenvalues, double ratio) {
    for (const double value : eigenvalues) {
      scale.push_back(1 / std::sqrt(1 + ratio * value));
      if (value > 0) log_det += std::log1p(ratio * value);
    }
  }

  std::vector<double> scale;
  double log_det = 0;
};

HeritabilityCurve curve_of(const MixedModel& model, MatrixView responses) {
  require_rows(responses, std::ssize(model.eigenvalues), "the responses");
  require_rows(model.fixed, std::ssize(model.eigenvalues), "the covariates");
  require_finite(responses, "the responses"), require_finite(model.fixed, "the covariates");
  require(std::ranges::all_of(model.eigenvalues, [](double value) { return value >= 0 && std::isfinite(value); }),
          "an eigenvalue is negative or not finite");
  return HeritabilityCurve(std::ranges::max(model.eigenvalues));
}

// The inverse of the nodes' products after whitening and removing the covariates, and the log determinants that those
// steps add.
std::pair<Matrix, double> node_precision(const MixedModel& model, MatrixView nodes, double ratio) {
  const Index n = nodes.rows, p = nodes.cols;
  const Whitening whitening(model.eigenvalues, ratio);
  const Orthonormal fixed(model.fixed, whitening.scale.data());
  Matrix white(n, p), products(p, p);
  for (Index j = 0; j < p; ++j) {
    std::transform(nodes.col(j), nodes.col(j) + n, whitening.scale.data(), white.col(j), std::multiplies());
    project_out(fixed.view(), white.col(j));
  }
  gram(white.view(), products.col(0), p, 1.0, Context());
  const std::optional<double> log_det = invert_definite(products);
  for (Index j = 0; j < p; ++j) {
    require(log_det && products(j, j) * dot(white.col(j), white.col(j), n) <= 1 / collinear,
            "some nodes determine another");
  }
  return {std::move(products), whitening.log_det + fixed.log_det + *log_det};
}

}  // namespace

std::vector<Heritability> reml(const MixedModel& model, MatrixView responses, bool restricted, const Context& context) {
  const HeritabilityCurve curve = curve_of(model, responses);
  const Orthonormal basis(model.fixed);
  const Index n = std::ssize(model.eigenvalues), c = basis.rank;
  require(model.samples > c + 1, "the covariates leave too few degrees of freedom");

  // At each point, the weighted sum of squares is weights'y^2 - |projections'y|^2.
  Matrix weights(n, points), projections(n, points * c);
  HeritabilityCurve::Values log_dets;
  parallel_for(context, "", points, [&](Index point) {
    const Whitening whitening(model.eigenvalues, curve.ratio(static_cast<int>(point)));
    const std::vector<double>& scale = whitening.scale;
    const Orthonormal white(basis.view(), scale.data());
    for (Index k = 0; k < c; ++k) {
      std::transform(scale.begin(), scale.end(), white.values.col(k), projections.col(point * c + k),
                     std::multiplies());
    }
    std::ranges::transform(scale, scale, weights.col(point), std::multiplies());
    log_dets[point] = whitening.log_det + (restricted ? white.log_det : 0);
  });

  const auto df = static_cast<double>(model.samples - (restricted ? c : 0));
  std::vector<Heritability> fits(responses.cols);
  parallel_blocks(context, "Heritability", responses.cols, 64, [&](Index first, Index size) {
    Matrix y(n, size), fitted(points * c, size);
    std::copy_n(responses.col(first), n * size, y.col(0));
    for (Index j = 0; j < size; ++j) project_out(basis.view(), y.col(j));
    cross_product(projections.view(), y.view(), fitted.col(0), fitted.rows());
    for (Index j = 0; j < size; ++j) {
      std::for_each_n(y.col(j), n, [](double& value) { value *= value; });
      const double total = dot(weights.col(0), y.col(j), n);
      HeritabilityCurve::Values deviances = {};
      if (total > 1e-24 * dot(responses.col(first + j), responses.col(first + j), n)) {
        for (int point = 0; point < points; ++point) {
          const double* parts = fitted.col(j) + point * c;
          const double squares = dot(weights.col(point), y.col(j), n) - dot(parts, parts, c);
          deviances[point] = log_dets[point] + df * std::log(squares / total);
        }
      }
      Heritability& fit = fits[first + j] = curve.minimum(deviances);
      fit.deviance += df * std::log(total), fit.null_deviance += df * std::log(total);
    }
  });
  return fits;
}

NodewiseFit nodewise_reml(const MixedModel& model, MatrixView nodes, const Context& context) {
  const HeritabilityCurve curve = curve_of(model, nodes);
  const Index p = nodes.cols, df = model.samples - Orthonormal(model.fixed).rank - (p - 1);
  require(p > 0 && df > 1, "there must be a node, and more samples than nodes and covariates");
  NodewiseFit fit{std::vector<double>(p), Matrix(p, p, 0)};
  const bool related = std::ranges::max(model.eigenvalues) > 0;
  if (related) {
    // One inverse serves every node: its diagonal gives the node's residual, and the determinant without the node.
    std::vector<HeritabilityCurve::Values> deviances(p);
    parallel_for(context, "Heritability", points, [&](Index point) {
      const auto [precision, log_det] = node_precision(model, nodes, curve.ratio(static_cast<int>(point)));
      for (Index j = 0; j < p; ++j) deviances[j][point] = log_det - (df - 1) * std::log(precision(j, j));
    });
    for (Index j = 0; j < p; ++j) fit.h2[j] = curve.minimum(deviances[j]).h2;
  }

  // The correlations are as smooth in h as the likelihood is. Points are added in their order, whatever the threads.
  const int count = related ? points : 1, batch = std::clamp(context.threads, 1, count);
  for (int first = 0; first < count; first += batch) {
    report(context, "Testing pairs", first, count);
    std::vector<Matrix> precisions(std::min(batch, count - first));
    parallel_for(context, "", std::ssize(precisions), [&](Index k) {
      precisions[k] = node_precision(model, nodes, curve.ratio(first + static_cast<int>(k))).first;
    });
    for (int point = first; const Matrix& precision : precisions) {
      std::vector<double> scale(p);
      for (Index j = 0; j < p; ++j) scale[j] = 1 / std::sqrt(precision(j, j));
      for (Index j = 0; j < p; ++j) {
        const double weight = curve.weights(fit.h2[j])[point] * scale[j];
        for (Index i = 0; i < p; ++i) fit.partial_r(i, j) -= weight * scale[i] * precision(i, j);
      }
      ++point;
    }
  }
  for (Index j = 0; j < p; ++j) fit.partial_r(j, j) = 1;
  return fit;
}

}  // namespace locusnet
