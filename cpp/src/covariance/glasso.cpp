#include "locusnet/glasso.hpp"

#include <limits>

#include "covariance/glasso_block.hpp"
#include "runtime/disjoint_sets.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

// The connected parts of |S| > penalty are exactly the solution's (Witten, Friedman and Simon 2011). Largest first.
std::vector<std::vector<int>> connected_blocks(MatrixView s, const GlassoPenalty& penalty) {
  const int p = static_cast<int>(s.rows);
  DisjointSets sets(p);
  for (int j = 0; j < p; ++j) {
    require(s(j, j) > 0, "S must have a positive diagonal");
    for (int i = 0; i < j; ++i) {
      const double limit = penalty.matrix.data ? penalty.matrix(i, j) : penalty.uniform;
      if (std::abs(s(i, j)) > limit) sets.join(sets.find(i), sets.find(j));
    }
  }
  std::vector<std::vector<int>> blocks(p);
  for (int j = 0; j < p; ++j) blocks[sets.find(j)].push_back(j);
  std::erase_if(blocks, [](const auto& members) { return members.empty(); });
  std::ranges::stable_sort(blocks, std::greater(), &std::vector<int>::size);
  return blocks;
}

}  // namespace

GlassoFit graphical_lasso(MatrixView s, const GlassoPenalty& penalty, const GlassoOptions& options,
                          const GlassoFit* start, const Context& context) {
  const Index p = s.rows;
  require_square(s, "S"), require_shape(penalty.matrix, "the penalties");
  require(penalty.uniform >= 0, "a penalty is negative or not a number");
  require(!penalty.matrix.data || (penalty.matrix.rows == p && penalty.matrix.cols == p),
          "the penalties must have the shape of S");
  for (Index j = 0; penalty.matrix.data && j < p; ++j) {
    require(std::ranges::all_of(penalty.matrix.column(j), [](double entry) { return entry >= 0; }),
            "a penalty is negative or not a number");
    require(std::isfinite(penalty.matrix(j, j)), "a penalty on the diagonal is not finite");
  }
  const auto fits = [p](MatrixView part) { return part.data && part.rows == p && part.cols == p; };
  require(!start || (fits(start->precision) && fits(start->covariance)), "the start must have the shape of S");
  require(options.tolerance > 0 && options.max_sweeps > 0, "the tolerance and the sweeps must be positive");

  const std::vector<std::vector<int>> blocks = connected_blocks(s, penalty);
  GlassoFit fit{Matrix(p, p, 0), Matrix(p, p, 0), 0, 0, static_cast<int>(blocks.size())};
  std::vector<double> violations(blocks.size());
  std::vector<int> sweeps(blocks.size());
  const auto solve = [&](Index at, const Context& watched) {
    GlassoBlock block(s, penalty, blocks[at], start);
    violations[at] = block.solve(options, sweeps[at], watched);
    block.write(fit);
  };
  // A block that outweighs the rest runs on the calling thread, where it can be cancelled between sweeps.
  const Index giants = 2 * std::ssize(blocks[0]) > p;
  if (giants) solve(0, context);
  parallel_for(context, "", std::ssize(blocks) - giants, [&](Index at) { solve(at + giants, {}); });
  fit.violation = std::ranges::max(violations);
  fit.sweeps = std::ranges::max(sweeps);
  return fit;
}

GlassoFit refit_support(MatrixView s, const Support& support, const GlassoOptions& options, const Context& context) {
  require_square(s, "S");
  const Index p = s.rows;
  Matrix penalties(p, p, std::numeric_limits<double>::infinity());
  for (Index j = 0; j < p; ++j) penalties(j, j) = 0;
  for (const auto& [i, j] : support) {
    require(i >= 0 && i < j && j < p, "an edge must name two nodes, the lower first");
    penalties(i, j) = penalties(j, i) = 0;
  }
  return graphical_lasso(s, {.matrix = penalties}, options, nullptr, context);
}

}  // namespace locusnet
