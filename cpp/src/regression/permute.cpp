// Each gene's best variant, against the best that it would have with no eQTL.
#include <numeric>
#include <optional>
#include <utility>

#include "locusnet/expression.hpp"
#include "regression/association.hpp"
#include "regression/bounds.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

constexpr Index fewest_to_judge = 50;  // Fewer samples cannot show whether a gene is normal.

// Sorted candidates, as runs of neighbours: each has its first variant and their number.
using Runs = std::vector<std::pair<Index, Index>>;

Runs runs_of(std::span<const int> candidates) {
  Runs runs;
  for (const int variant : candidates) {
    if (runs.empty() || runs.back().first + runs.back().second != variant) runs.emplace_back(variant, 0);
    ++runs.back().second;
  }
  return runs;
}

// The largest r^2 of null columns among some variants. Only the pairs whose bound could be it are computed.
class Maxima {
 public:
  /// For the variants from `first` to before `last`.
  Maxima(MatrixView x, const Rounded& rounded, const Rounding& rounding, Index first, Index last)
      : x_(x),
        rounded_(rounded),
        rounding_(rounding),
        top_(first / Rounded::alignment * Rounded::alignment),
        height_(last - top_),
        bounds_(rounding, height_),
        indices_(height_),
        exact_(height_) {}

  /// Takes up to `Rounding::width` columns of mean square 1, which must outlive the calls of `largest`.
  void bound(MatrixView columns) {
    columns_ = columns, current_ = -1;
    bounds_.compute(rounded_, top_, height_, Rounded(rounding_, Rounded::Side::right, columns), 0, columns.cols);
  }

  /// Calls for one column share their work if they follow one another.
  double largest(Index column, const Runs& runs) {
    if (std::exchange(current_, column) != column) {
      for (const Index variant : std::exchange(computed_, {})) exact_[variant].reset();
    }
    float* bounds = bounds_.col(column);
    double best = 0;
    for (const auto& [first, count] : runs) {
      const Index start = first - top_;
      const auto compute_from = [&](float least) {
        const Index found = simd->reaching_single(bounds + start, nullptr, least, count, indices_.data());
        for (const int index : std::span(indices_).first(found)) {
          if (bounds[start + index] > best) best = std::max(best, size_of_r(start + index, bounds));
        }
      };
      compute_from(simd->largest_magnitude(bounds + start, count));
      compute_from(static_cast<float>(best));
    }
    return std::min(best * best, 1.0);
  }

 private:
  // The bound then closes in on it, so that overlapping windows pass over the pair.
  double size_of_r(Index variant, float* bounds) {
    if (!exact_[variant]) {
      exact_[variant] = std::abs(dot(x_.col(top_ + variant), columns_.col(current_), x_.rows)) / x_.rows;
      bounds[variant] = static_cast<float>(*exact_[variant] * (1 + 1e-6));
      computed_.push_back(variant);
    }
    return *exact_[variant];
  }

  MatrixView x_, columns_;
  const Rounded& rounded_;
  const Rounding& rounding_;
  Index top_, height_, current_ = -1;
  Bounds bounds_;
  std::vector<int> indices_;
  std::vector<std::optional<double>> exact_;
  std::vector<Index> computed_;
};

// Column k is the gene in its k-th order or, without a gene, a normal draw. Either is then freed of the covariates.
void null_columns(const double* gene, View<int> orders, MatrixView basis, std::uint64_t seed, Index first,
                  Matrix& out) {
  for (Index k = 0; k < out.cols(); ++k) {
    if (gene) {
      std::transform(orders.col(first + k), orders.col(first + k + 1), out.col(k), [&](int row) { return gene[row]; });
    } else {
      std::generate_n(out.col(k), out.rows(),
                      [random = Random(~seed, first + k)]() mutable { return random.normal(); });
    }
  }
  if (!gene || basis.cols > 1) residualise(basis, out), standardise_lengths(out);
}

// The null of a normal gene depends only on its variants and the covariates. Heavy tails, skew and many ties change it.
bool is_normal(const Adjusted& genes, Index gene) {
  const int n = static_cast<int>(genes.values.rows());
  const Normality shape = normality(genes.values.view().columns(gene, 1), {&n, 1})[0];
  return !shape.departs() && shape.kurtosis > -3 && n >= fewest_to_judge;
}

}  // namespace

Dense<int> permuted_rows(Index n, int permutations, std::uint64_t seed) {
  Dense<int> orders(n, permutations);
  for (int k = 0; k < permutations; ++k) {
    std::iota(orders.col(k), orders.col(k) + n, 0);
    Random(seed, k).shuffle({orders.col(k), static_cast<std::size_t>(n)});
  }
  return orders;
}

std::vector<PermutationTest> permute_best(const Adjusted& variants, const Adjusted& genes, MatrixView basis,
                                          std::span<const std::vector<int>> candidates, int permutations,
                                          std::uint64_t seed, const Context& context) {
  require_aligned(variants, genes, basis, candidates);
  require_finite(genes.values, "the genes");
  require(permutations >= 0, "the number of permutations is negative");
  std::vector<int> all(candidates.empty() ? variants.values.cols() : 0);
  std::iota(all.begin(), all.end(), 0);
  const Index n = basis.rows;
  const Rounding rounding(n, 3 / std::sqrt(n));  // About the best of a few hundred.
  const Rounded rounded(rounding, Rounded::Side::left, variants.values, context);

  std::vector<PermutationTest> tests(genes.values.cols());
  std::vector<Runs> runs(tests.size());
  parallel_for(context, "", std::ssize(tests), [&](Index gene) {
    PermutationTest& test = tests[gene];
    const std::vector<int>& own = candidates.empty() ? all : candidates[gene];
    test.best = {.gene = static_cast<int>(gene), .variant = -1};
    for (const int variant : own) {
      const double r = dot(variants.values.col(variant), genes.values.col(gene), n) / n;
      const bool first = test.best.variant < 0 && variants.scale[variant] > 0;
      if (first || r * r > test.r2 * (1 + 1e-9)) test.r2 = r * r, test.best.variant = variant;
    }
    if (test.best.variant < 0) return;
    test.best = associate(variants, genes, basis, test.best.variant, static_cast<int>(gene));
    test.null_r2.resize(permutations), runs[gene] = runs_of(own);
  });

  // The normal genes form the first set, which shares its null columns. Each other gene is a set of its own.
  std::vector<std::vector<int>> sets(1);
  for (int gene = 0; gene < std::ssize(tests); ++gene) {
    if (!runs[gene].empty()) (is_normal(genes, gene) ? sets.front() : sets.emplace_back()).push_back(gene);
  }
  const Dense<int> orders = permuted_rows(n, sets.size() > 1 ? permutations : 0, seed);
  const Index width = rounding.width(), blocks = (permutations + width - 1) / width;
  parallel_for(context, "Permuting", blocks * std::ssize(sets), [&](Index task) {
    const std::vector<int>& set = sets[task / blocks];
    if (set.empty()) return;
    Index top = variants.values.cols(), end = 0;
    for (const int gene : set) {
      top = std::min(top, runs[gene].front().first),
      end = std::max(end, runs[gene].back().first + runs[gene].back().second);
    }
    const Index first = task % blocks * width;
    Matrix columns(n, std::min(width, permutations - first));
    null_columns(task < blocks ? nullptr : genes.values.col(set[0]), orders, basis, seed, first, columns);
    Maxima maxima(variants.values, rounded, rounding, top, end);
    maxima.bound(columns);
    for (Index k = 0; k < columns.cols(); ++k) {
      for (const int gene : set) tests[gene].null_r2[first + k] = maxima.largest(k, runs[gene]);
    }
  });
  return tests;
}

}  // namespace locusnet
