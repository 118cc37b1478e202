#include "structure/adjusted_model.hpp"

namespace locusnet {
namespace {

constexpr int passes = 3;  // Over the effects, between searches.

// A gene's parents, children and their other parents explain much of its noise, and bring weaker eQTLs into view.
Lists markov_blankets(const Lists& parents, std::size_t most) {
  Lists blankets = parents;
  for (int child = 0; child < std::ssize(parents); ++child) {
    for (const int gene : parents[child]) {
      std::vector<int> wider = blankets[gene];
      wider.push_back(child);
      std::ranges::copy_if(parents[child], std::back_inserter(wider),
                           [&](int other) { return other != gene && !std::ranges::count(blankets[gene], other); });
      if (wider.size() <= most) blankets[gene] = std::move(wider);
    }
  }
  return blankets;
}

// The search needs a variance of 1, even for a gene that the eQTLs determine.
Matrix in_double(View<float> columns, Random& random) {
  Matrix copy(columns.rows, columns.cols);
  for (Index j = 0; j < columns.cols; ++j) {
    auto column = Eigen::VectorXd::Map(copy.col(j), columns.rows);
    std::ranges::copy(columns.column(j), copy.col(j));
    if (column.isZero(0)) std::ranges::generate(column, [&] { return random.normal(); });
    column *= std::sqrt(columns.rows / column.squaredNorm());
  }
  return copy;
}

}  // namespace

Dense<float> without(View<float> data, const Eigen::MatrixXd& columns) {
  Dense<float> left(data.rows, data.cols);
  auto values = Eigen::MatrixXf::Map(left.col(0), data.rows, data.cols);
  values = Eigen::MatrixXf::Map(data.data, data.rows, data.cols);
  const Eigen::MatrixXf basis = orthonormal(columns).cast<float>();
  if (basis.cols() > 0) values.noalias() -= basis * (basis.transpose() * values).eval();
  return left;
}

void standardise_columns(Dense<float>& data) {
  for (Index j = 0; j < data.cols(); ++j) {
    auto column = Eigen::VectorXf::Map(data.col(j), data.rows());
    const double square = column.cast<double>().squaredNorm() / data.rows();
    column *= square > 1e-6 ? static_cast<float>(1 / std::sqrt(square)) : 0;
  }
}

AdjustedModel::AdjustedModel(View<float> data, const SearchSpace& space, Index max_stored, const Dag& start,
                             Random& random, const Context& context)
    : data_(data),
      space_(space),
      max_stored_(max_stored),
      random_(random),
      context_(context),
      effects_(space, start.parents),
      dag_(start) {
  dag_.parents = gene_parents(start.parents);
}

Dense<float> AdjustedModel::residuals(View<float> data) const {
  Dense<float> left(data.rows, space_.genes);
  for (int gene = 0; gene < space_.genes; ++gene) effects_.residual(data, gene, left.col(gene));
  standardise_columns(left);
  return left;
}

void AdjustedModel::fit_effects() {
  const Lists blankets = markov_blankets(dag_.parents, static_cast<std::size_t>(std::min(24.0, samples_ / 8)));
  for (int pass = 0; pass < passes; ++pass) effects_.update(given_, samples_, blankets, true, context_);
}

void AdjustedModel::fit(const Eigen::MatrixXd& shared, Effort effort) {
  const bool fresh = given_.cols() == 0;
  given_ = without(data_, shared), samples_ = space_.samples - shared.cols();
  // Edges that stand in for missed eQTLs would hide them, so the first passes use none.
  for (int pass = 0; fresh && pass < passes; ++pass)
    effects_.update(given_, samples_, Lists(space_.genes), true, context_);
  if (!fresh) fit_effects();
  fit_graph(Effort::descend);
  fit_effects();
  fit_graph(effort);
}

void AdjustedModel::fit_graph(Effort effort) {
  Matrix left = in_double(residuals(), random_);
  JointSearch search(left, space_.among_genes(samples_), max_stored_, random_, context_);
  search.start_from(std::move(dag_));
  dag_ = search.improve(effort);
}

double AdjustedModel::lead_over(const Dag& propagating) const {
  const Lists parents = gene_parents(propagating.parents);
  ShrunkEffects theirs(space_, propagating.parents);
  for (int pass = 0; pass < 2 * passes; ++pass) theirs.update(given_, samples_, parents, false, context_);
  const auto penalty = [&](const Lists& lists) { return space_.among_genes(samples_).penalties(lists, 0).total(); };
  return theirs.score(given_, samples_, parents, false) + penalty(parents) -
         effects_.score(given_, samples_, dag_.parents, true) - penalty(dag_.parents);
}

Factors AdjustedModel::find_factors(const Eigen::MatrixXd& hotspots, Index most) {
  Matrix left = in_double(residuals(without(data_, hotspots)), random_);
  JointSearch search(left, space_.among_genes(space_.samples - hotspots.cols()), max_stored_, random_, context_);
  search.find_shared(-1, most, 0);
  dag_ = search.improve(Effort::descend);
  return search.factors();
}

Dag AdjustedModel::dag() const {
  Dag whole = dag_;
  for (int gene = 0; gene < space_.genes; ++gene)
    std::ranges::copy(effects_.eqtls(gene), std::back_inserter(whole.parents[gene]));
  return whole;
}

}  // namespace locusnet
