#include "locusnet/joint.hpp"

#include <Eigen/Cholesky>
#include <numeric>
#include <optional>

#include "network/consensus.hpp"
#include "runtime/require.hpp"
#include "structure/adjusted_model.hpp"
#include "structure/reindexed.hpp"

namespace locusnet {
namespace {

// The quick fit of the adjusted model misses weak eQTLs, and the more of them the more a gene has. Within this much for
// each gene, and for each of its eQTLs beyond two, a full fit may still win.
constexpr double contested = 11, contested_by_eqtl = 5;
// On real data the two come close, and the adjusted one has more freedom. It needs this lead for each gene, unless the
// quick fit agrees.
constexpr double clear_lead = 1;
constexpr double least_listed = 0.01;

ByKind count_pairs(Index genes, Index variants, const JointOptions& options) {
  double cis = 0;
  for (const auto& list : options.cis) cis += static_cast<double>(list.size());
  const double trans = static_cast<double>(genes) * variants - cis;
  return {genes * (genes - 1.0) / 2, std::max(cis, options.cis_pairs),
          options.cis_only ? 0 : std::max(trans, options.trans_pairs)};
}

// Expected values hold a little of every gene's noise, so as covariates they would leave the genes correlated. A draw
// does not. Its noise is their own values in shuffled rows, which keeps it centred.
Eigen::MatrixXd drawn(const Factors& factors, Random& random) {
  if (factors.count() == 0) return factors.values;
  std::vector<int> rows(factors.values.rows());
  std::iota(rows.begin(), rows.end(), 0);
  random.shuffle(rows);
  const Eigen::MatrixXd known = factors.values.transpose() * factors.values / rows.size();
  const Eigen::MatrixXd white = known.llt().matrixL().solve(factors.values(rows, Eigen::all).transpose());
  return factors.values + (factors.uncertainty.llt().matrixL() * white).transpose();
}

// Where there are many factors their number is unsure, and an edge should not depend on it.
Eigen::MatrixXd further_patterns(View<float> genes, Index factors, Random& random, const Context& context) {
  const Index count = std::max<Index>(factors - 2, 0) * 3 / 4;
  if (count == 0) return Eigen::MatrixXd(genes.rows, 0);
  const Eigen::MatrixXd values = Eigen::MatrixXf::Map(genes.data, genes.rows, genes.cols).cast<double>();
  return leading_components({values.data(), genes.rows, genes.cols}, count, random, context).second;
}

// The model of least score, with its graph and what its genes share.
class BestModel {
 public:
  BestModel(Reindexed& problem, const SearchSpace& space, const JointOptions& options, Index most_factors,
            Random& random, const Context& context)
      : max_stored_(options.max_stored < 0 ? std::max<Index>(2500, problem.data.rows()) : options.max_stored),
        data_(problem.data.rows(), problem.data.cols()) {
    // The search changes the genes. The variants wait for it to end, which lowers the peak of memory.
    std::copy(problem.data.col(0), problem.data.col(space.genes), data_.col(0));
    const std::optional<Dag> rival = search(problem.data, space, options, most_factors, random, context);
    std::copy(problem.data.col(space.genes), problem.data.col(data_.cols()), data_.col(space.genes));
    problem.data = {};
    if (!rival) return;

    adjusted_.emplace(data_, space, max_stored_, *rival, random, context);
    adjusted_->fit(shared(), Effort::descend);
    if (options.model != JointModel::adjusted) {
      adjusted_score = propagating_score - adjusted_->lead_over(dag);
      const double least_lead = rival->score < dag.score ? 0 : clear_lead * space.genes;
      if (adjusted_score > propagating_score - least_lead - bic_penalty(space.samples)) {
        adjusted_score = rival->score + (propagating_score - dag.score);
        adjusted_.reset();
        return;
      }
    }
    // An eQTL that stays at its gene hides that gene's edges, and what its descendants share passes for a factor.
    if (options.factors < 0 && factors.cols() > 0) {
      adjusted_->fit(hotspot_values_, Effort::descend);
      factors = drawn(adjusted_->find_factors(hotspot_values_, most_factors), random);
    }
    if (options.model == JointModel::none) return;
    adjusted_->fit(shared(), Effort::shake);
    dag = adjusted_->dag();
  }

  bool is_adjusted() const { return adjusted_.has_value(); }
  Index shared_count() const { return hotspot_values_.cols() + factors.cols(); }
  /// The standardised columns that the graph joins.
  Dense<float> columns(bool with_hotspots = false) const {
    if (adjusted_) return adjusted_->residuals();
    Dense<float> left = without(data_, with_hotspots ? factors : shared());
    standardise_columns(left);
    return left;
  }

  Dag dag;
  Eigen::MatrixXd factors;
  std::vector<int> hotspots;
  double propagating_score = NAN, adjusted_score = NAN;

 private:
  // Returns the quick fit of the adjusted model, if that is of any use.
  std::optional<Dag> search(Matrix& data, const SearchSpace& space, const JointOptions& options, Index most_factors,
                            Random& random, const Context& context) {
    JointSearch search(data, space, max_stored_, random, context);
    // The hotspots may take a quarter of the samples, and leave room for the factors that were asked for.
    const Index df = static_cast<Index>(space.samples);
    const Index most_hotspots = std::min(df / 4, df - 4 * std::max(options.factors, 0));
    search.find_shared(options.factors, most_factors, options.hotspots ? most_hotspots : 0);
    factors = drawn(search.factors(), random), hotspots = search.hotspots();
    hotspot_values_ = basis_of(data, hotspots);

    const bool for_graph = options.model == JointModel::best || options.model == JointModel::propagating;
    dag = for_graph ? search.improve(Effort::shake) : search.dag();
    if (options.model != JointModel::adjusted) propagating_score = dag.score + search.factors().score;
    if (options.model == JointModel::propagating || (options.model == JointModel::best && !space.allows_variants()))
      return std::nullopt;
    if (options.model == JointModel::none && !(search.has_doubtful_factors() && space.allows_variants()))
      return std::nullopt;
    const Dag rival = search.rival();
    adjusted_score = rival.score + search.factors().score;
    double margin = contested * (space.genes + 50);
    for (const std::vector<int>& parents : dag.parents) {
      const Index eqtls = std::ranges::count_if(parents, [&](int parent) { return parent >= space.genes; });
      margin += contested_by_eqtl * std::max<Index>(eqtls - 2, 0);
    }
    const bool has_chance = search.has_doubtful_factors() || rival.score < dag.score + margin;
    return options.model == JointModel::adjusted || has_chance ? std::optional(rival) : std::nullopt;
  }

  Eigen::MatrixXd shared() const {
    Eigen::MatrixXd columns(data_.rows(), shared_count());
    if (columns.cols() > 0) columns << hotspot_values_, factors;
    return columns;
  }

  Index max_stored_;
  Dense<float> data_;
  Eigen::MatrixXd hotspot_values_;
  std::optional<AdjustedModel> adjusted_;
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
  require(options.nearest.empty() || std::ssize(options.nearest) == p,
          "give a nearest variant for every gene or for none");
  require(options.factors <= most_factors,
          "at most a third of the genes and a quarter of the samples can be hidden factors");
  const Knowledge checked(options.constraints, p);
  for (int gene = 0; gene < p; ++gene) {
    require(std::ssize(checked.required_parents(gene)) <= most_parents, "a gene has too many required parents");
  }

  Reindexed problem(variants, genes, options, context);
  const std::vector<int>& original = problem.original;
  const Knowledge knowledge(problem.constraints, p);
  const SearchSpace space = {p, samples, knowledge, problem.cis, count_pairs(p, variants.cols, options)};
  Random random(options.seed, 0);
  const BestModel best(problem, space, options, most_factors, random, context);

  JointNetwork network;
  network.model = best.is_adjusted() ? JointModel::adjusted : JointModel::propagating;
  network.propagating_score = best.propagating_score, network.adjusted_score = best.adjusted_score;
  network.factors = Matrix(genes.rows, best.factors.cols());
  Eigen::MatrixXd::Map(network.factors.col(0), genes.rows, best.factors.cols())(problem.rows, Eigen::all) =
      best.factors;
  for (const int variant : best.hotspots) network.hotspots.push_back(original[variant] - p);
  if (options.model == JointModel::none) return network;

  network.eqtls.resize(p);
  for (int gene = 0; gene < p; ++gene) {
    for (const int parent : best.dag.parents[gene]) {
      if (parent >= p) network.eqtls[original[gene]].push_back(original[parent] - p);
    }
  }

  // Under the adjusted model the variants are out already, and direct nothing.
  const Lists parents = best.is_adjusted() ? gene_parents(best.dag.parents) : best.dag.parents;
  const Dense<float> columns = best.columns();
  const SearchSpace among_genes = space.among_genes(samples);
  EdgeProblem edges = {columns,
                       best.is_adjusted() ? among_genes : space,
                       samples - best.shared_count(),
                       best.is_adjusted() ? std::span<const int>() : problem.nearest,
                       parents,
                       best.is_adjusted()};
  if (options.probabilities) {
    edges.index_cis(original);
    const Eigen::MatrixXd further =
        further_patterns(columns.view().columns(0, p), best.factors.cols(), random, context);
    edges.further = {further.data(), further.rows(), further.cols()};
    const Posterior posterior = arrow_probabilities(edges, best.dag.near_misses, random, context);
    const bool differs = !best.hotspots.empty() && !edges.nearest.empty();
    const Dense<float> whole = differs ? best.columns(true) : Dense<float>();
    network.edges =
        consensus(edges, best.dag.reversal_costs, posterior, differs ? whole : columns, problem.constraints);
    network.noisy_share = posterior.noisy_share;
    for (int target = 0; target < p; ++target) {
      for (const auto& [source, probability] : posterior.arrows[target]) {
        if (probability > least_listed)
          network.probabilities.push_back({original[source], original[target], probability});
      }
    }
  } else {
    network.edges = searched_class(edges, best.dag.reversal_costs, problem.constraints);
  }
  for (Edge& edge : network.edges) edge.source = original[edge.source], edge.target = original[edge.target];
  std::ranges::sort(network.edges, {}, [](const Edge& edge) {
    return std::pair(std::min(edge.source, edge.target), std::max(edge.source, edge.target));
  });
  return network;
}

}  // namespace locusnet
