// An approximate Markov chain over networks whose genes are measured with error, on one subsample.
//
// A gene's true value is its parents' part plus its own, and the measurement adds error. A child is regressed on its
// parent's expected true value, given that parent's measurement, parents and other children. That is exact in a tree,
// and leaves a noisy regulator's children nothing to explain in one another.
#pragma once

#include <array>

#include "network/prior.hpp"
#include "network/products.hpp"

namespace locusnet {

/// For each gene, its possible regulators with the sums of their probabilities.
using Tally = std::vector<std::vector<std::pair<int, double>>>;
void add_to(std::vector<std::pair<int, double>>& sums, int source, double amount);

class EdgeChain {
 public:
  /// So many of the problem's `further` patterns are removed too.
  EdgeChain(const EdgeProblem& problem, std::span<const int> rows, Index further, Random random);

  /// Visits each gene once. A `heat` below 1 flattens the likelihood. The arrows are added to `tally`, if there is one.
  /// In a study with little error, a gene redraws its error only at one sweep in `period`, and its regulators too if
  /// they are clear.
  void sweep(double heat, int period, Tally* tally, const Context& context);
  /// The estimated share of regulators whose error is more than slight.
  double noisy_share() const;

 private:
  // The share of error in what a gene's parents leave is 0, or in one of these equal ranges.
  static constexpr int ranges = 7;
  static constexpr double largest_share = 0.8;
  using ByRange = std::array<double, ranges + 1>;

  // What a child tells of its parent's true value.
  struct Message {
    int child;
    double coef, precision;
    double weight;              // The coefficient over the child's own variance.
    std::vector<float> values;  // The child, less the part of its other parents.
    double marker_coef = 0;     // Of the parent's marker in the child's equation.
    bool resting = false;       // Its direction was clear when last tried.
  };
  struct Gene {
    std::vector<int> parents;  // The required ones first.
    std::vector<double> coef;
    std::vector<Message> children;
    std::vector<int> warm;  // Candidates that came close at the last visit.
    double residual = 1;    // Given the parents as measured.
    double share = 0;       // Of that residual, the error.
    double precision = 0;   // Of all messages.
    double square = -1;     // Of its expected values; negative if they are out of date.
    ByRange likelihood = {};
    std::vector<std::pair<int, double>> chances;  // Of its regulators, when they were last drawn.
    int draws = 0;
    bool is_clear = false;  // Those chances were close to the parents that it still has.
    bool has_tried_all = false;
  };
  struct Estimate {
    const float* values;
    double square, variance;
    double trust;  // The weight of the gene and its children, beside that of its parents.
  };

  // chain.cpp: the state.
  const float* column(int variable) const { return data_.col(variable); }
  float* scratch();
  Message* message(int parent, int child);
  Estimate estimate(int variable, int without, int also_without = -1, bool with_parents = true);
  void set_parents(int gene, std::span<const int> parents);
  void refit(int gene);
  void send_messages(int gene, std::span<const Estimate> parents, std::span<const double> coef, double residual);
  void mark_descendants(int gene, int not_through = -1);
  bool is_descendant(int gene) const { return marks_[gene] == mark_; }
  std::size_t draw(std::span<const double> weights);
  Index required(int gene) const { return std::ssize(problem_.space.knowledge.required_parents(gene)); }

  // chain_parents.cpp
  void list_candidates(int gene, bool all);
  void draw_parents(int gene, bool all_candidates);
  double marker_ratio(int gene, int without) const;
  bool redraw(int gene, int slot);

  // chain_errors.cpp
  static int range_of(double share);
  void draw_error(int gene);
  ByRange draw_shares(double present);
  std::vector<const Message*> clearest_children(int gene, std::size_t most) const;
  void load_family(int gene, std::span<const Message* const> children, int given = -1);
  ByRange error_likelihood(const ByRange& shares, int children);
  void explain_away(int gene, std::span<const Message* const> children, const ByRange& shares, ByRange& fit);
  double evidence(const ByRange& fit) const;
  void hand_over(int gene);
  void exchange_with_child(int gene);
  void learn_error_prior();

  // chain_reversals.cpp
  struct Direction {
    double score, share;
    std::vector<int> of_source, of_target;
  };
  void try_reversal(int source, int target);
  Direction direction(int source, int target, int source_column, int target_column, double trust, bool alone);
  double select(int gene, int response, int forced, std::vector<int>& parents);

  const EdgeProblem& problem_;
  Random random_;
  Index length_;
  double samples_, heat_ = 1;
  Dense<float> data_, pooled_, fitted_, expected_;  // The last three for genes: messages, parents' part, true values.
  std::vector<double> squares_;
  std::vector<Gene> genes_;
  EdgePrior prior_;
  ByRange error_prior_;
  int sweeps_ = 0;

  Products products_;
  PartialCovariance model_;
  Combination<float> sum_;
  std::vector<std::vector<float>> scratch_;
  std::size_t scratch_used_ = 0;
  std::vector<int> marks_, listed_, queue_;
  int mark_ = 0;
  std::vector<double> strengths_, weights_, chances_, marker_products_, marker_ratios_;
  std::vector<int> variables_, markers_, others_;  // Of the columns in `products_`; and one gene's other parents.
  std::vector<std::pair<int, int>> options_;
  std::vector<Estimate> estimates_;
};

}  // namespace locusnet
