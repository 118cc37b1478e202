#include "locusnet/joint.hpp"

#include <limits>
#include <numeric>
#include <utility>

#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "structure/adjusted_model.hpp"
#include "structure/factors.hpp"

namespace locusnet {
namespace {

// Variants in this much linkage mark one locus: which of them a gene chose says nothing about direction.
constexpr double same_locus_r2 = 0.8;

// The search depends on the order of the columns, so the data set it. The key ignores signs and row order.
std::vector<int> order_by_data(MatrixView columns, std::span<const double> row_weights, const Context& context) {
  std::vector<double> keys(columns.cols, 0);
  parallel_blocks(context, "", columns.cols, 256, [&](Index first, Index size) {
    for (Index j = first; j < first + size; ++j) {
      double key = 0;
      for (Index i = 0; i < columns.rows; ++i) key += columns(i, j) * columns(i, j) * row_weights[i];
      keys[j] = key;
    }
  });
  std::vector<int> order(columns.cols);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int j) { return keys[j]; });
  return order;
}

// The problem with genes and variants in one order of its own.
struct Reindexed {
  Reindexed(MatrixView variants, MatrixView genes, const JointOptions& options, const Context& context)
      : data(genes.rows, genes.cols + variants.cols) {
    const int p = static_cast<int>(genes.cols);
    std::vector<double> row_weights(genes.rows, 0);
    for (Index j = 0; j < p; ++j) {
      for (Index i = 0; i < genes.rows; ++i) row_weights[i] += genes(i, j) * genes(i, j);
    }
    original = order_by_data(genes, row_weights, context);
    for (const int variant : order_by_data(variants, row_weights, context)) original.push_back(p + variant);
    std::vector<int> number(original.size());
    const auto copy = [&](int j) {
      number[original[j]] = j;
      std::copy_n(j < p ? genes.col(original[j]) : variants.col(original[j] - p), genes.rows, data.col(j));
      // The data set the signs too: the search for factors starts from a random mix of the genes.
      if (j < p && dot(data.col(j), row_weights.data(), genes.rows) < 0) {
        std::transform(data.col(j), data.col(j) + genes.rows, data.col(j), std::negate());
      }
    };
    parallel_blocks(context, "", data.cols(), 256, [&](Index first, Index size) {
      for (Index j = first; j < first + size; ++j) copy(static_cast<int>(j));
    });

    const Constraints& given = options.constraints;
    for (const auto& [source, target] : given.required)
      constraints.required.emplace_back(number[source], number[target]);
    for (const auto& [source, target] : given.forbidden)
      constraints.forbidden.emplace_back(number[source], number[target]);
    for (int j = 0; j < std::ssize(given.tiers); ++j) constraints.tiers.push_back(given.tiers[original[j]]);
    cis.resize(options.cis.size());
    for (int j = 0; j < std::ssize(cis); ++j) {
      for (const int variant : options.cis[original[j]]) {
        require(variant >= 0 && variant < variants.cols, "a cis list names an unknown variant");
        cis[j].push_back(number[p + variant]);
      }
      std::ranges::sort(cis[j]);
    }
  }

  Matrix data;
  std::vector<int> original;
  Constraints constraints;
  std::vector<std::vector<int>> cis;
};

ByKind count_pairs(Index genes, Index variants, const JointOptions& options) {
  double cis = 0;
  for (const auto& list : options.cis) cis += static_cast<double>(list.size());
  const double trans = static_cast<double>(genes) * variants - cis;
  return {genes * (genes - 1.0) / 2, std::max(cis, options.cis_pairs),
          options.cis_only ? 0 : std::max(trans, options.trans_pairs)};
}

class JointSearch {
 public:
  JointSearch(Matrix& data, const SearchSpace& space, const JointOptions& options, const Context& context)
      : space_(space),
        context_(context),
        random_(options.seed, 0),
        covariance_(data, data.cols() <= options.max_stored, context),
        scopes_(covariance_, space.genes),
        factor_fit_(data, covariance_, space_, context),
        factors_(factor_fit_.none()),
        dag_(empty_dag(space)) {}

  const Factors& factors() const { return factors_; }

  // A full graph would mimic the factors with many weak edges, and with no graph a hub would pass for one. So factors
  // are proposed under a graph of strong edges only, and dropped again if the full graph makes them needless.
  void remove_factors(Index wanted, Index most) {
    if (wanted == 0 || most == 0) return;
    improve(Effort::sketch);
    while (factors_.count() < (wanted < 0 ? most : wanted)) {
      const Index count = factors_.count();
      report(context_, "Finding hidden factors", count, 0);
      Factors trial = factor_fit_.extended(take_out(factor_fit_.none()), dag_, wanted, most, random_);
      const bool grew = trial.count() > count;
      take_out(grew ? factor_fit_.refined(std::move(trial), dag_) : std::move(trial));
      if (!grew) break;
      scopes_.forget();
      improve(Effort::sketch);
    }
    if (factors_.count() == 0) return;
    settle();
    while (wanted < 0 && factors_.count() > 0 && (drop_weak_factors() || drop_local_factor())) continue;
  }

  Dag propagating() {
    improve(Effort::shake);
    if (mark_hotspots()) improve(Effort::shake);
    return dag_;
  }

  // Last of all, because it uses up the covariance.
  Dag adjusted() {
    return search_adjusted(covariance_, scopes_, space_, factors_.count(), dag_.order, random_, context_);
  }

  // Whether one end of an edge has a locus that the other lacks.
  bool differ_in_loci(const Dag& dag, int source, int target) const {
    const auto has_own = [&](int gene, int other) {
      return std::ranges::any_of(dag.parents[gene], [&](int a) {
        return a >= space_.genes && std::ranges::none_of(dag.parents[other], [&](int b) {
                 const double shared = covariance_(a, b);
                 return b >= space_.genes && shared * shared > same_locus_r2 * covariance_(a, a) * covariance_(b, b);
               });
      });
    };
    return has_own(source, target) || has_own(target, source);
  }

 private:
  void improve(Effort effort) {
    dag_ = search_orders(scopes_, space_, factors_.count(), dag_, effort, random_, context_);
  }

  // A variant that acts on many genes probably acts on more. Penalised like any other, it would be missed where it is
  // weak, and the genes that it moves would stand in for it.
  bool mark_hotspots() {
    std::vector<Index> children(covariance_.size(), 0);
    for (const auto& parents : dag_.parents) {
      for (const int parent : parents) ++children[parent];
    }
    for (Index variant = space_.genes; space_.pairs[trans_parent] > 0 && variant < covariance_.size(); ++variant) {
      if (children[variant] >= std::max<Index>(12, space_.genes / 10))
        space_.hotspots.push_back(static_cast<int>(variant));
    }
    space_.pairs[hotspot_parent] = static_cast<double>(std::ssize(space_.hotspots) * space_.genes);
    return !space_.hotspots.empty();
  }

  // Lets the graph and the factors adapt to each other.
  void settle() {
    improve(Effort::descend);
    if (factors_.count() == 0) return;
    take_out(factor_fit_.refined(take_out(factor_fit_.none()), dag_));
    improve(Effort::descend);
  }

  bool drop_weak_factors() {
    const Index count = factors_.count();
    take_out(factor_fit_.without_weak(take_out(factor_fit_.none()), dag_));
    if (factors_.count() == count) return false;
    settle();
    return true;
  }

  // A factor that mimics a hub or a module hides its edges, so it must beat them on the penalised likelihood.
  // One that grows back when it is dropped is needed, whatever it looks like.
  bool drop_local_factor() {
    const Dag dag = dag_;
    const Factors factors = take_out(factor_fit_.none());
    if (const auto suspect = factor_fit_.suspect(factors, dag_)) {
      take_out(factor_fit_.without(factors, suspect->direction));
      settle();
      const bool gone = factors_.share_of(factors.values * suspect->direction) < 0.5;
      if (gone && dag_.score + factors_.score < dag.score + factors.score + suspect->handicap) return true;
    }
    take_out(factors);
    dag_ = dag;
    return false;
  }

  // Makes the covariance conditional on these factors instead of the present ones, which it returns.
  Factors take_out(Factors factors) {
    covariance_.condition_on({factors.values.data(), factors.values.rows(), factors.count()},
                             {factors.shared.data(), factors.shared.rows(), factors.count()}, context_);
    return std::exchange(factors_, std::move(factors));
  }

  SearchSpace space_;
  const Context& context_;
  Random random_;
  Variables covariance_;
  Scopes scopes_;
  FactorFit factor_fit_;
  Factors factors_;
  Dag dag_;
};

}  // namespace

JointNetwork joint_network(MatrixView variants, MatrixView genes, const JointOptions& options, const Context& context) {
  require_shape(genes, "the genes"), require_rows(variants, genes.rows, "the variants");
  require_standardised(variants), require_standardised(genes);
  require(options.covariates >= 0 && std::isfinite(options.cis_pairs + options.trans_pairs),
          "a count of covariates or pairs is out of range");
  const int p = static_cast<int>(genes.cols);
  const double samples = static_cast<double>(genes.rows - options.covariates - 1);
  // More factors than this leave too little of the genes, or of the samples, to learn from.
  const Index most_factors = std::min<Index>(p / 3, static_cast<Index>(samples) / 4);
  require(p > 0 && samples >= 5, "the search needs a gene and at least 6 samples");
  require(options.cis.empty() || std::ssize(options.cis) == p, "give cis variants for every gene or for none");
  require(options.factors <= most_factors,
          "at most a third of the genes and a quarter of the samples can be hidden factors");
  const Knowledge checked(options.constraints, p);
  for (int gene = 0; gene < p; ++gene) {
    require(std::ssize(checked.required_parents(gene)) <= most_parents, "a gene has too many required parents");
  }

  Reindexed problem(variants, genes, options, context);
  const Knowledge knowledge(problem.constraints, p);
  const SearchSpace space = {p, samples, knowledge, problem.cis, count_pairs(p, variants.cols, options)};
  JointSearch search(problem.data, space, options, context);
  search.remove_factors(options.factors, most_factors);

  JointNetwork network;
  network.propagating_score = network.adjusted_score = std::numeric_limits<double>::quiet_NaN();
  const Eigen::MatrixXd& values = search.factors().values;
  network.factors = Matrix(genes.rows, values.cols());
  std::copy_n(values.data(), values.size(), network.factors.col(0));
  if (options.model == JointModel::none) return network;

  Dag dag;
  if (options.model != JointModel::adjusted) {
    dag = search.propagating();
    network.propagating_score = dag.score + search.factors().score;
  }
  if (options.model == JointModel::adjusted || (options.model == JointModel::best && variants.cols > 0)) {
    Dag rival = search.adjusted();
    network.adjusted_score = rival.score + search.factors().score;
    if (options.model == JointModel::adjusted || rival.score < dag.score - 1e-6)
      dag = std::move(rival), network.model = JointModel::adjusted;
  }

  std::vector<Edge> arrows;
  network.eqtls.resize(p);
  for (int gene = 0; gene < p; ++gene) {
    for (std::size_t q = 0; q < dag.parents[gene].size(); ++q) {
      if (const int parent = dag.parents[gene][q]; parent >= p) {
        network.eqtls[problem.original[gene]].push_back(problem.original[parent] - p);
      } else {
        const bool anchored = network.model == JointModel::propagating && search.differ_in_loci(dag, parent, gene);
        arrows.push_back({problem.original[parent], problem.original[gene], anchored ? Reason::eqtl : Reason::open, 0,
                          dag.reversal_costs[gene][q]});
      }
    }
  }
  network.edges = equivalence_class(arrows, p, options.constraints);
  return network;
}

}  // namespace locusnet
