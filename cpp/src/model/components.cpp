#include "model/components.hpp"

#include "locusnet/kinship.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr double negligible = 1e-10;  // Of the largest eigenvalue.
constexpr Index block = 4;            // Vectors for each pass over the matrix.

// Whether each vector's image is its value times itself, to within 1e-9 of the largest value.
bool are_eigenpairs(std::span<const double> values, MatrixView vectors, Matrix images) {
  for (Index k = 0; k < vectors.cols; ++k) {
    axpy(-values[k], vectors.col(k), images.col(k), vectors.rows);
    if (std::sqrt(dot(images.col(k), images.col(k), vectors.rows)) > 1e-9 * values.back()) return false;
  }
  return true;
}

// As `eigendecompose`, but it may return only the last `wanted`. Block Lanczos finds those within a few hundred
// vectors, and gives way to the full decomposition where that would be no slower.
std::vector<double> decompose_leading(Matrix& symmetric, Index wanted, const Context& context) {
  const Index n = symmetric.rows(), most = n / 3;
  Index next_check = 32 + 8 * wanted;
  if (next_check > most) return eigendecompose(symmetric);
  Matrix basis(n, most), images(n, most);
  Random random(0, 0);
  for (Index size = 0; size + block <= most;) {
    const Index first = size;
    const double* fresh[block];
    for (; size < first + block; ++size) {
      // A trace of noise keeps the basis growing where the matrix has run out of rank.
      double* column = basis.col(size);
      std::generate_n(column, n, [&] { return 1e-14 * (random.uniform() - 0.5); });
      if (first > 0) axpy(1, images.col(size - block), column, n);
      for (int pass = 0; pass < 2; ++pass) project_out(basis.view().columns(0, size), column);
      scale(column, n, 1 / std::sqrt(dot(column, column, n)));
      fresh[size - first] = column;
    }
    parallel_blocks(context, "", n, 256, [&](Index top, Index count) {
      for (Index i = top; i < top + count; ++i) {
        double row[block];
        simd->products(fresh, block, symmetric.col(i), 0, n, row);
        for (Index k = 0; k < block; ++k) images(i, first + k) = row[k];
      }
    });
    if (size < next_check) continue;
    next_check += next_check / 4;

    const MatrixView so_far = basis.view().columns(0, size), their_images = images.view().columns(0, size);
    Matrix small = transposed_times(so_far, their_images, context);
    std::vector<double> values = eigendecompose(small);
    values.erase(values.begin(), values.end() - wanted);
    const MatrixView last = small.view().columns(size - wanted, wanted);
    Matrix vectors = times(so_far, last, context);
    if (!are_eigenpairs(values, vectors, times(their_images, last, context))) continue;
    symmetric = std::move(vectors);
    return values;
  }
  return eigendecompose(symmetric);
}

Matrix shorter_products(MatrixView standardised, const Context& context) {
  const Index m = standardised.cols;
  if (standardised.rows <= m) return genomic_kinship(standardised, {}, context);
  Matrix products(m, m);
  gram(standardised, products.col(0), m, 1.0 / m, context);
  return products;
}

}  // namespace

Components::Components(MatrixView standardised, Index wanted, const Context& context)
    : Components(standardised, shorter_products(standardised, context), wanted, context) {}

Components::Components(MatrixView standardised, Matrix products, Index wanted, const Context& context)
    : columns_(standardised), context_(context), vectors_(std::move(products)) {
  values_ = decompose_leading(vectors_, wanted, context);
  std::ranges::reverse(values_);
  while (!values_.empty() && values_.back() <= negligible * std::max(values_.front(), 0.0)) values_.pop_back();
}

Matrix Components::leading(Index count) const {
  Matrix axes(vectors_.rows(), std::min(count, std::ssize(values_)));
  for (Index k = 0; k < axes.cols(); ++k) std::ranges::copy(vectors_.column(vectors_.cols() - 1 - k), axes.col(k));
  if (columns_.rows <= columns_.cols) return axes;
  for (Index k = 0; k < axes.cols(); ++k) scale(axes.col(k), axes.rows(), 1 / std::sqrt(columns_.cols * values_[k]));
  return times(columns_, axes, context_);
}

std::vector<Matrix> components_without_each(MatrixView standardised, std::span<const int> parts, int count,
                                            Index wanted, const Context& context) {
  const Index n = standardised.rows, m = standardised.cols;
  require(std::ssize(parts) == m, "give a part for every column");
  const Matrix all = shorter_products(standardised, context);
  std::vector<Matrix> found(count);
  parallel_cancellable(context, count, [&](Index part, const Context& own) {
    report(own, "", part, count);
    std::vector<int> inside, outside;
    for (int j = 0; j < m; ++j) (parts[j] == part ? inside : outside).push_back(j);
    if (n <= m) {
      Matrix products = inside.empty() ? Matrix(n, n, 0) : genomic_kinship(take_columns(standardised, inside), {}, own);
      scale(products.col(0), n * n, -static_cast<double>(inside.size()) / m);
      axpy(1, all.col(0), products.col(0), n * n);
      found[part] = Components(standardised, std::move(products), wanted, own).leading(wanted);
      return;
    }
    Matrix products = take_block(all, outside);
    scale(products.col(0), products.rows() * products.cols(), static_cast<double>(m) / outside.size());
    found[part] = Components(take_columns(standardised, outside), std::move(products), wanted, own).leading(wanted);
  });
  return found;
}

}  // namespace locusnet
