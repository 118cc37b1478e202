#include "sampling/shared_fit.hpp"

#include "runtime/columns.hpp"
#include "runtime/require.hpp"
#include "sampling/choice.hpp"

namespace locusnet::sampling {

SharedFit::SharedFit(const Problem& problem, Network& network, std::vector<Proposal> proposals)
    : problem_(problem),
      network_(network),
      proposals_(std::move(proposals)),
      among_(std::ssize(proposals_), std::ssize(proposals_)),
      with_genes_(problem.p, std::ssize(proposals_)),
      direction_(problem.p) {
  std::vector<int> variants;
  for (const Proposal& proposal : proposals_) variants.push_back(proposal.item);
  const Matrix calls = take_columns(problem.variants, variants);
  gram<double>(calls, among_.col(0), calls.cols(), 1, {});
  cross_product<double>(problem.genes, calls, with_genes_.col(0), problem.p);
}

void SharedFit::reset(std::vector<int> members, const Hyperparameters<double>& scales) {
  scales_ = scales;
  members_.clear(), factor_.clear();
  for (const int variant : members) append(variant);
  rescore();
}

void SharedFit::add(int variant) {
  append(variant);
  rescore();
}

void SharedFit::remove(int variant) {
  factor_.remove(std::ranges::find(members_, variant) - members_.begin());
  std::erase(members_, variant);
  rescore();
}

void SharedFit::append(int variant) {
  column_.clear();
  for (const int member : members_) column_.push_back(among_(member, variant));
  require(factor_.append(column_.data(), among_(variant, variant) + 1 / scales_.effect_scale, 0),
          "some variants determine another one exactly");
  members_.push_back(variant);
}

void SharedFit::rescore() {
  explained_ = Matrix(factor_.size(), problem_.p);
  for (int gene = 0; gene < problem_.p; ++gene) {
    for (Index k = 0; k < factor_.size(); ++k) explained_(k, gene) = with_genes_(gene, members_[k]);
    factor_.forward(explained_.col(gene));
  }
  network_.refit({&problem_.gene_products, scales_.noise_scale, explained_},
                 problem_.node_score(scales_.noise_scale, factor_.size()));
}

// What integrating out one variant's effects costs. The fractional Bayes factor has it in its constants instead.
double SharedFit::cost_of(double pivot) const {
  return problem_.is(PosteriorModel::obfbf) ? 0 : problem_.p / 2.0 * std::log(scales_.effect_scale * pivot);
}

double SharedFit::cost() const {
  double sum = 0;
  for (Index k = 0; k < factor_.size(); ++k) sum += cost_of(factor_.diagonal(k) * factor_.diagonal(k));
  return sum;
}

double SharedFit::network_gain(double weight, int change) const {
  if (!problem_.is(PosteriorModel::obfbf)) return network_.gain(direction_.data(), weight, network_.node_score());
  return network_.gain(direction_.data(), weight, problem_.node_score(0, factor_.size() + change));
}

double SharedFit::gain(int variant) const {
  const Index count = factor_.size();
  const bool member = has(variant);
  if (!member && count >= problem_.options.max_variants) return impossible;
  column_.clear();
  for (const int other : members_) column_.push_back(member ? other == variant : among_(other, variant));
  factor_.forward(column_.data());
  const double squares = short_dot(column_.data(), column_.data(), count);
  for (int gene = 0; gene < problem_.p; ++gene)
    direction_[gene] = short_dot(explained_.col(gene), column_.data(), count);
  if (member) return -network_gain(1 / squares, -1) - cost_of(1 / squares);

  const double pivot = among_(variant, variant) + 1 / scales_.effect_scale - squares;
  if (!(pivot > 1e-9 * among_(variant, variant))) return impossible;
  axpy(-1, with_genes_.col(variant), direction_.data(), problem_.p);
  return network_gain(-1 / pivot, 1) - cost_of(pivot);
}

Matrix SharedFit::effects() const {
  Matrix effects(factor_.size(), problem_.p);
  for (int gene = 0; gene < problem_.p; ++gene) {
    std::copy_n(explained_.col(gene), factor_.size(), effects.col(gene));
    factor_.backward(effects.col(gene));
  }
  return effects;
}

}  // namespace locusnet::sampling
