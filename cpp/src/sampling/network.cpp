#include "sampling/network.hpp"

#include "sampling/choice.hpp"

namespace locusnet::sampling {
namespace {

// A share of a sum of squares that rounding could have left. Only OBFBF, which has no ridge, comes near it.
constexpr double least_share = 1e-9;

// A sum of logarithms that takes few of them.
class LogSum {
 public:
  void add(double value) {
    product_ *= value;
    if (product_ < 1e-200 || product_ > 1e200) sum_ += std::log(product_), product_ = 1;
  }
  double value() const { return product_ == 1 ? sum_ : sum_ + std::log(product_); }

 private:
  double product_ = 1, sum_ = 0;
};

}  // namespace

void Network::set_parents(const Lists& parents) {
  parents_ = neighbours_ = parents;
  nodes_.resize(parents.size());
  queued_.resize(parents.size());
  for (int gene = 0; gene < size(); ++gene) {
    for (const int parent : parents[gene]) neighbours_[parent].push_back(gene);
  }
}

void Network::refit(const Scatter& scatter, NodeScore score) {
  scatter_ = scatter, score_ = std::move(score);
  for (int gene = 0; gene < size(); ++gene) {
    nodes_[gene].fit.reset(gene, parents_[gene], scatter_);
    measure(nodes_[gene]);
  }
}

void Network::measure(Node& node) {
  node.log_parents = node.fit.log_determinant();
  node.log_family = node.log_parents + std::log(node.fit.residual());
}

Index Network::edge_count() const {
  Index count = 0;
  for (const auto& parents : parents_) count += std::ssize(parents);
  return count;
}

double Network::score() const {
  double sum = 0;
  for (const Node& node : nodes_) sum += score_[node.fit.size()](node.log_parents, node.log_family);
  return sum;
}

double Network::gain_by_adding(const Node& node, int parent) const {
  const int count = node.fit.size();
  if (count + 1 >= std::ssize(score_)) return impossible;
  const auto [pivot, explained] = node.fit.adding(parent, scatter_);
  const double left = node.fit.residual() - explained;
  if (!(pivot > least_share * scatter_.products->square(parent) && left > least_share * node.fit.residual())) {
    return impossible;
  }
  const double log_parents = node.log_parents + std::log(pivot);
  return score_[count + 1](log_parents, log_parents + std::log(left)) -
         score_[count](node.log_parents, node.log_family);
}

double Network::gain(int parent, int gene) const {
  const Node& node = nodes_[gene];
  const int count = node.fit.size(), index = node.fit.index_of(parent);
  if (index == count) return gain_by_adding(node, parent);
  const auto [pivot, explained] = node.fit.removing(index);
  const double log_parents = node.log_parents - std::log(pivot);
  return score_[count](node.log_parents, node.log_family) -
         score_[count - 1](log_parents, log_parents + std::log(node.fit.residual() + explained));
}

double Network::gain(int parent, int gene, std::span<const int> others) const {
  if (others.size() + 1 >= score_.size()) return impossible;
  trial_.fit.reset(gene, others, scatter_);
  measure(trial_);
  return gain_by_adding(trial_, parent);
}

// By the matrix determinant lemma. Genes with as many parents share their constants, and so their logarithms.
double Network::gain(const double* v, double weight, const NodeScore& score) const {
  std::array<LogSum, most_predictors> of_parents, of_families;
  double sum = 0;
  for (int gene = 0; gene < size(); ++gene) {
    const Node& node = nodes_[gene];
    const int count = node.fit.size();
    Small y;
    for (int k = 0; k < count; ++k) y[k] = v[parents_[gene][k]];
    node.fit.factor().forward(y.data());
    double squares = 0, own = v[gene];
    for (int k = 0; k < count; ++k) squares += y[k] * y[k], own -= y[k] * node.fit.link()[k];
    const double family = 1 + weight * (squares + own * own / node.fit.residual());
    if (!(family > least_share)) return impossible;
    of_parents[count].add(1 + weight * squares);
    of_families[count].add(family);
    if (&score != &score_) {
      sum += score[count](node.log_parents, node.log_family) - score_[count](node.log_parents, node.log_family);
    }
  }
  for (Index count = 0; count < std::ssize(score); ++count) {
    sum += score[count].per_parents * of_parents[count].value() - score[count].per_family * of_families[count].value();
  }
  return sum;
}

void Network::add(int parent, int gene) {
  nodes_[gene].fit.add(parent, scatter_);
  measure(nodes_[gene]);
  parents_[gene].push_back(parent);
  neighbours_[gene].push_back(parent);
  neighbours_[parent].push_back(gene);
}

void Network::remove(int parent, int gene) {
  nodes_[gene].fit.remove(nodes_[gene].fit.index_of(parent), scatter_);
  measure(nodes_[gene]);
  std::erase(parents_[gene], parent);
  std::erase(neighbours_[gene], parent);
  std::erase(neighbours_[parent], gene);
}

bool Network::reaches(int from, int to) const {
  if (neighbours_[from].size() == parents_[from].size()) return false;
  queue_.assign(1, to);
  for (std::size_t next = 0; next < queue_.size() && !queued_[from]; ++next) {
    for (const int parent : parents_[queue_[next]]) {
      if (!std::exchange(queued_[parent], true)) queue_.push_back(parent);
    }
  }
  const bool found = queued_[from];
  for (const int gene : queue_) queued_[gene] = false;
  return found;
}

void Network::draw_precision(Random& random, SparseRows& precision) const {
  precision.resize(size());
  for (int gene = 0; gene < size(); ++gene) precision[gene].assign(1, {gene, 0});
  for (int gene = 0; gene < size(); ++gene) {
    const Regression& fit = family(gene);
    const double variance = fit.residual() / 2 / random.gamma(score_[fit.size()].freedom / 2);
    Small weights = fit.coefficients([&] { return std::sqrt(variance) * random.normal(); });
    weights[fit.size()] = -1;
    const auto member = [&](int k) { return k < fit.size() ? parents_[gene][k] : gene; };
    for (int a = 0; a <= fit.size(); ++a) {
      for (int b = 0; b <= fit.size(); ++b)
        precision[member(a)].push_back({member(b), weights[a] * weights[b] / variance});
    }
  }
  std::vector<int> index(size(), -1);
  for (auto& row : precision) {
    int distinct = 0;
    for (const SparseEntry entry : row) {
      if (index[entry.gene] < 0) row[index[entry.gene] = distinct++] = {entry.gene, 0};
      row[index[entry.gene]].value += entry.value;
    }
    row.resize(distinct);
    for (const SparseEntry& entry : row) index[entry.gene] = -1;
  }
}

void Network::record(ChainRecord& record) const {
  const auto item = [&](Index a, Index b) { return a * size() + b; };
  for (int gene = 0; gene < size(); ++gene) {
    const Regression& fit = family(gene);
    const Small weights = fit.coefficients();
    const double own = score_[fit.size()].freedom / fit.residual();
    const auto add_precision = [&](int a, int b, double value) {
      record.precision.add(item(std::min(a, b), std::max(a, b)), record.draws, value);
    };
    add_precision(gene, gene, own);
    for (int a = 0; a < fit.size(); ++a) {
      const int parent = parents_[gene][a];
      record.arrows.add(item(parent, gene), record.draws, weights[a]);
      add_precision(parent, gene, -own * weights[a]);
      Small inverse = {};
      inverse[a] = 1;
      fit.factor().solve(inverse.data());
      for (int b = 0; b <= a; ++b) add_precision(parent, parents_[gene][b], own * weights[a] * weights[b] + inverse[b]);
    }
  }
}

}  // namespace locusnet::sampling
