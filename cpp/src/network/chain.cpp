#include "network/chain.hpp"

#include <numeric>
#include <utility>

#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr double slight_noise = 0.15;  // The share of noisy regulators up to which a study counts as exact.

}  // namespace

void add_to(std::vector<std::pair<int, double>>& sums, int source, double amount) {
  const auto entry = std::ranges::find(sums, source, &std::pair<int, double>::first);
  if (entry == sums.end()) return void(sums.emplace_back(source, amount));
  entry->second += amount;
}

EdgeChain::EdgeChain(const EdgeProblem& problem, std::span<const int> rows, Index further, Random random)
    : problem_(problem),
      random_(random),
      length_(padded_length(std::ssize(rows))),
      samples_((problem.samples - further) * std::ssize(rows) / problem.data.rows),
      data_(length_, problem.data.cols, 0),
      pooled_(length_, problem.genes(), 0),
      fitted_(length_, problem.genes(), 0),
      expected_(length_, problem.genes()),
      genes_(problem.genes()),
      prior_(problem, samples_),
      products_(std::ssize(rows)),
      marks_(problem.genes()),
      listed_(problem.data.cols, -1),
      strengths_(problem.genes()) {
  std::vector<double> whole(problem.data.rows);
  for (int j = 0; j < data_.cols(); ++j) {
    std::ranges::copy(problem.data.column(j), whole.begin());
    for (Index k = 0; k < further; ++k) {
      const double* pattern = problem.further.col(k);
      axpy(-dot(pattern, whole.data(), problem.data.rows), pattern, whole.data(), problem.data.rows);
    }
    std::ranges::transform(rows, data_.col(j), [&](int row) { return static_cast<float>(whole[row]); });
    squares_.push_back(products_.between(column(j), column(j)));
  }
  for (int gene = 0; gene < problem.genes(); ++gene) set_parents(gene, problem.start[gene]), refit(gene);
  prior_.learn();
  learn_error_prior();
  for (int round = 0; round < 2; ++round) {
    for (int gene = 0; gene < problem.genes(); ++gene) draw_error(gene);
    for (int gene = 0; gene < problem.genes(); ++gene) refit(gene);
    learn_error_prior();
  }
}

void EdgeChain::sweep(double heat, int period, Tally* tally, const Context& context) {
  // Where there is error, there is more that the model lacks, and the likelihood overstates the evidence. A noisy
  // study's counts for two thirds, which makes its probable edges return in new samples.
  heat_ = heat * (1 - std::clamp(noisy_share() - slight_noise, 0.0, 1.0 / 3));
  if (noisy_share() > slight_noise) period = 1;
  std::vector<int> order(problem_.genes()), parents;
  std::iota(order.begin(), order.end(), 0);
  random_.shuffle(order);
  for (const int gene : order) {
    if (gene % 256 == 0) report(context, "", 0, 0);
    Gene& own = genes_[gene];
    const bool is_due = (sweeps_ + gene) % period == 0;
    if (is_due || !own.is_clear) {
      // Few draws leave some candidates untried, so a clear gene's first draw at full heat tries them all.
      draw_parents(gene, period > 1 && own.is_clear && heat == 1 && !std::exchange(own.has_tried_all, true));
    }
    if (tally) {
      for (const auto& [source, chance] : own.chances) add_to((*tally)[gene], source, chance);
    }
    if (is_due) draw_error(gene), hand_over(gene), exchange_with_child(gene);
    for (const int parent : parents = genes_[gene].parents) {
      if (parent < problem_.genes()) try_reversal(parent, gene);
    }
  }
  prior_.learn();
  learn_error_prior();
  ++sweeps_;
}

// Room for a column, until `scratch_used_` is set back.
float* EdgeChain::scratch() {
  if (scratch_used_ == scratch_.size()) scratch_.emplace_back(length_);
  return scratch_[scratch_used_++].data();
}

EdgeChain::Message* EdgeChain::message(int parent, int child) {
  if (child < 0 || !std::ranges::count(genes_[child].parents, parent)) return nullptr;
  return &*std::ranges::find(genes_[parent].children, child, &Message::child);
}

// A variable's expected true values, without the messages of up to two genes.
EdgeChain::Estimate EdgeChain::estimate(int variable, int without, int also_without, bool with_parents) {
  if (variable >= problem_.genes() || genes_[variable].share == 0) return {column(variable), squares_[variable], 0, 1};
  Gene& gene = genes_[variable];
  const Message* left_out[] = {message(variable, without), message(variable, also_without)};
  double precision = gene.precision;
  for (const Message* one : left_out) precision -= one ? one->precision : 0;
  const double error = gene.share * gene.residual, own = gene.residual - error;
  const double from_self = 1 / (1 + error * std::max(precision, 0.0)), variance = error * from_self;
  const double trust = own / (own + variance), used = with_parents ? trust : 1;

  const bool whole = with_parents && !left_out[0] && !left_out[1];
  float* values = whole ? expected_.col(variable) : scratch();
  if (whole && gene.square >= 0) return {values, gene.square, trust * variance, trust};
  sum_.add(used * from_self, column(variable));
  sum_.add(used * variance, pooled_.col(variable));
  if (with_parents) sum_.add(1 - trust, fitted_.col(variable));
  for (const Message* one : left_out) {
    if (one) sum_.add(-used * variance * one->weight, one->values.data());
  }
  sum_.evaluate(nullptr, values, length_);
  const double square = products_.between(values, values);
  if (whole) gene.square = square;
  return {values, square, used * variance, trust};
}

// New parents have no message until `send_messages`.
void EdgeChain::set_parents(int gene, std::span<const int> parents) {
  std::vector<int>& own = genes_[gene].parents;
  if (std::ranges::equal(own, parents)) return;
  for (const int parent : own) {
    if (parent >= problem_.genes() || std::ranges::count(parents, parent)) continue;
    Gene& from = genes_[parent];
    Message* gone = message(parent, gene);
    sum_.add(-gone->weight, gone->values.data());
    sum_.evaluate(pooled_.col(parent), pooled_.col(parent), length_);
    from.precision -= gone->precision, from.square = -1;
    std::swap(*gone, from.children.back());
    from.children.pop_back();
  }
  for (const int parent : parents) {
    if (parent < problem_.genes() && !std::ranges::count(own, parent))
      genes_[parent].children.push_back({gene, 0, 0, 0, std::vector<float>(length_)});
  }
  genes_[gene].is_clear = false;
  prior_.count(gene, own, -1);
  own.assign(parents.begin(), parents.end());
  prior_.count(gene, own, 1);

  products_.clear();
  for (const int parent : own) products_.add(column(parent), squares_[parent]);
  const int response = products_.add(column(gene), squares_[gene]);
  products_.close();
  products_.regress(model_, response);
  for (int q = 0; q < response; ++q) model_.add(q);
  for (Index q = 0; q < model_.size(); ++q) sum_.add(model_.coef(q), products_.column(model_.predictors()[q]));
  sum_.evaluate(nullptr, fitted_.col(gene), length_);
  genes_[gene].residual = model_.residual(), genes_[gene].square = -1;
}

void EdgeChain::refit(int gene) {
  const std::vector<int>& parents = genes_[gene].parents;
  if (parents.empty()) return void(genes_[gene].residual = squares_[gene] + collinear);
  scratch_used_ = 0;
  products_.clear(), estimates_.clear();
  for (const int parent : parents) {
    estimates_.push_back(estimate(parent, gene));
    products_.add(estimates_.back().values, estimates_.back().square);
  }
  const int response = products_.add(column(gene), squares_[gene]);
  products_.close();
  products_.regress(model_, response);
  for (int q = 0; q < response; ++q) model_.add(q);
  weights_.assign(response, 0);
  for (Index q = 0; q < model_.size(); ++q) weights_[model_.predictors()[q]] = model_.coef(q);
  send_messages(gene, estimates_, weights_, model_.residual());
}

// `parents` and `coef` are in the order of the gene's parents.
void EdgeChain::send_messages(int gene, std::span<const Estimate> parents, std::span<const double> coef,
                              double residual) {
  genes_[gene].coef.assign(coef.begin(), coef.end());
  float* left = scratch();
  for (std::size_t q = 0; q < parents.size(); ++q) sum_.add(-coef[q], parents[q].values);
  sum_.evaluate(column(gene), left, length_);
  for (std::size_t q = 0; q < parents.size(); ++q) {
    const int parent = genes_[gene].parents[q];
    if (parent >= problem_.genes()) continue;
    Message& to = *message(parent, gene);
    const double own = std::max(residual - coef[q] * coef[q] * parents[q].variance, residual / 10);
    const double weight = coef[q] / own;
    sum_.add(-to.weight, to.values.data()), sum_.add(weight, left), sum_.add(weight * coef[q], parents[q].values);
    sum_.evaluate(pooled_.col(parent), pooled_.col(parent), length_);
    sum_.add(coef[q], parents[q].values);
    sum_.evaluate(left, to.values.data(), length_);
    genes_[parent].precision += weight * coef[q] - to.precision, genes_[parent].square = -1;
    const auto marker = std::ranges::find(genes_[gene].parents, problem_.marker(parent, gene));
    to.marker_coef = marker == genes_[gene].parents.end() ? 0 : coef[marker - genes_[gene].parents.begin()];
    to.coef = coef[q], to.weight = weight, to.precision = weight * coef[q];
  }
}

// A cycle that carries too little for the data to show changes no likelihood, so paths are followed only that far.
// That keeps the cost for each gene apart from the size of the network.
void EdgeChain::mark_descendants(int gene, int not_through) {
  const double least = 0.6 / std::sqrt(samples_);
  marks_[gene] = ++mark_, strengths_[gene] = 1;
  queue_.assign(1, gene);
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const int from = queue_[next];
    for (const Message& to : genes_[from].children) {
      if (is_descendant(to.child) || (from == gene && to.child == not_through)) continue;
      marks_[to.child] = mark_;
      strengths_[to.child] = strengths_[from] * std::min(std::abs(to.coef), 1.0);
      if (strengths_[to.child] > least) queue_.push_back(to.child);
    }
  }
}

std::size_t EdgeChain::draw(std::span<const double> weights) {
  double left = random_.uniform() * std::reduce(weights.begin(), weights.end());
  for (std::size_t i = 0; i + 1 < weights.size(); ++i) {
    if ((left -= weights[i]) < 0) return i;
  }
  return weights.size() - 1;
}

}  // namespace locusnet
