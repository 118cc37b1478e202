// One variant against one gene, exactly: what the scan and the permutations share.
#pragma once

#include <atomic>

#include "locusnet/scan.hpp"

namespace locusnet {

/// Throws std::invalid_argument unless the tables are whole, as `adjust` leaves them, and the rest fits them.
void require_aligned(const Adjusted& variants, const Adjusted& genes, MatrixView basis,
                     std::span<const std::vector<int>> candidates);

/// Turns the square table of the `products` of columns that are free of the basis into those of the same columns
/// without the `missing` rows, and freed of the basis anew. Returns the rank that the basis has left.
Index leave_out(MatrixView basis, std::span<const int> missing, std::span<const double* const> columns,
                double* products);

Association associate(const Adjusted& variants, const Adjusted& genes, MatrixView basis, int variant, int gene);

/// An order of n rows in each column.
Dense<int> permuted_rows(Index n, int permutations, std::uint64_t seed);

/// Of a variant x and a gene y, given the covariates.
struct Products {
  double xx, xy, yy;
};

/// The pair with its effect and se. `units` is the gene's scale over the variant's.
Association estimate(const Products& products, double units, Association pair);

/// The pairs that the tasks of a scan find.
class PairCollector {
 public:
  PairCollector(Index tasks, Index max_pairs) : found_(tasks), capacity_(max_pairs) {}

  /// Throws std::length_error beyond `max_pairs`.
  void add(Index task, const Association& pair);
  /// And then by task, in the order in which they were added.
  std::vector<Association> by_gene() const;

 private:
  std::vector<std::vector<Association>> found_;
  std::atomic<Index> capacity_;
};

}  // namespace locusnet
