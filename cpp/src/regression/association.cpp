#include "regression/association.hpp"

#include <limits>

#include "regression/least_squares.hpp"
#include "runtime/cholesky.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {

void require_aligned(const Adjusted& variants, const Adjusted& genes, MatrixView basis,
                     std::span<const std::vector<int>> candidates) {
  require_finite(basis, "the basis");
  require(basis.cols > 0, "the basis must hold the intercept");
  for (const Adjusted* table : {&variants, &genes}) {
    require_rows(table->values, basis.rows, "variants and genes");
    require(std::ssize(table->scale) == table->values.cols() && table->missing.size() == table->scale.size(),
            "an adjusted table must have a scale and a list of missing rows for each column");
    for (const std::vector<int>& rows : table->missing) require_sorted_below(rows, basis.rows, "missing rows");
  }
  require(candidates.empty() || std::ssize(candidates) == genes.values.cols(),
          "give candidates for every gene or none");
  for (const std::vector<int>& own : candidates) require_sorted_below(own, variants.values.cols(), "candidates");
}

// Products over the complete cases are those over all rows less the few incomplete ones.
Index leave_out(MatrixView basis, std::span<const int> missing, std::span<const double* const> columns,
                double* products) {
  if (missing.empty()) return basis.cols;
  const auto over_missing = [&](const double* a, const double* b) {
    double sum = 0;
    for (const int row : missing) sum += a[row] * b[row];
    return sum;
  };
  const Index count = std::ssize(columns);
  Cholesky factor;
  std::vector<const double*> kept;
  std::vector<double> earlier;
  for (Index k = 0; k < basis.cols; ++k) {
    const double* column = basis.col(k);
    earlier.clear();
    for (const double* other : kept) earlier.push_back(-over_missing(other, column));
    if (factor.append(earlier.data(), 1 - over_missing(column, column), collinear)) kept.push_back(column);
  }
  const Index rank = factor.size();
  std::vector<double> along(count * rank);
  for (Index i = 0; i < count; ++i) {
    double* own = along.data() + i * rank;
    std::ranges::transform(kept, own, [&](const double* column) { return over_missing(column, columns[i]); });
    factor.forward(own);
    for (Index j = 0; j <= i; ++j) {
      products[i * count + j] -= over_missing(columns[i], columns[j]) + dot(own, along.data() + j * rank, rank);
      products[j * count + i] = products[i * count + j];
    }
  }
  return rank;
}

Association associate(const Adjusted& variants, const Adjusted& genes, MatrixView basis, int variant, int gene) {
  const Index n = basis.rows;
  const double* const columns[] = {variants.values.col(variant), genes.values.col(gene)};
  const double whole = dot(columns[0], columns[1], n);
  double products[] = {static_cast<double>(n), whole, whole, static_cast<double>(n)};
  std::vector<int> missing;
  std::ranges::set_union(variants.missing[variant], genes.missing[gene], std::back_inserter(missing));
  const Index rank = leave_out(basis, missing, columns, products);
  const double xx = products[0], xy = products[1], yy = products[3];
  const int samples = static_cast<int>(n - std::ssize(missing)), df = samples - static_cast<int>(rank) - 1;
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (df < 1 || xx < collinear * n || yy < collinear * n || variants.scale[variant] == 0 || genes.scale[gene] == 0) {
    return {gene, variant, samples, df, nan, nan};
  }
  return estimate({xx, xy, yy}, genes.scale[gene] / variants.scale[variant], {gene, variant, samples, df});
}

std::vector<Association> associate(const Adjusted& variants, const Adjusted& genes, MatrixView basis,
                                   std::span<const int> variant_of, std::span<const int> gene_of,
                                   const Context& context) {
  require_aligned(variants, genes, basis, {});
  require(variant_of.size() == gene_of.size(), "give a variant and a gene for every pair");
  std::vector<Association> pairs(gene_of.size());
  parallel_blocks(context, "", std::ssize(pairs), 1024, [&](Index first, Index size) {
    for (Index k = first; k < first + size; ++k) {
      require(variant_of[k] >= 0 && variant_of[k] < variants.values.cols() && gene_of[k] >= 0 &&
                  gene_of[k] < genes.values.cols(),
              "a pair names a variant or a gene that is not there");
      pairs[k] = associate(variants, genes, basis, variant_of[k], gene_of[k]);
    }
  });
  return pairs;
}

Association estimate(const Products& products, double units, Association pair) {
  const auto [xx, xy, yy] = products;
  const double residual = std::max(yy - xy * xy / xx, 1e-15 * yy);
  pair.effect = units * xy / xx, pair.se = units * std::sqrt(residual / pair.df / xx);
  return pair;
}

void PairCollector::add(Index task, const Association& pair) {
  if (capacity_.fetch_sub(1, std::memory_order_relaxed) <= 0)
    throw std::length_error("too many pairs pass the threshold");
  found_[task].push_back(pair);
}

std::vector<Association> PairCollector::by_gene() const {
  std::vector<Association> pairs;
  for (const auto& own : found_) pairs.insert(pairs.end(), own.begin(), own.end());
  std::ranges::stable_sort(pairs, {}, &Association::gene);
  return pairs;
}

}  // namespace locusnet
