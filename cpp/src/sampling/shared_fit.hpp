// The regression of all genes on a changing subset of some variants, and what it does to the network's score.
#pragma once

#include "sampling/network.hpp"
#include "sampling/problem.hpp"

namespace locusnet::sampling {

/// Variants are named by their indices among the `proposals`.
class SharedFit {
 public:
  SharedFit(const Problem& problem, Network& network, std::vector<Proposal> proposals);

  /// Fits these variants from scratch, and scores the network on what they leave.
  void reset(std::vector<int> members, const Hyperparameters<double>& scales);
  void add(int variant);
  void remove(int variant);

  const std::vector<Proposal>& proposals() const { return proposals_; }
  const std::vector<int>& members() const { return members_; }
  bool has(int variant) const { return std::ranges::count(members_, variant); }
  double r2(int a, int b) const { return among_(a, b) * among_(a, b) / (among_(a, a) * among_(b, b)); }

  /// The log likelihood is the network's score less this.
  double cost() const;
  /// How much the variant adds to the log likelihood, whether or not it is a member now. `impossible` past the cap.
  double gain(int variant) const;
  /// The expected effects: members by genes.
  Matrix effects() const;

 private:
  void append(int variant);
  void rescore();
  double network_gain(double weight, int change) const;
  double cost_of(double pivot) const;

  const Problem& problem_;
  Network& network_;
  std::vector<Proposal> proposals_;
  Matrix among_, with_genes_;  // The proposals' products with each other, and with the genes.
  Hyperparameters<double> scales_;
  std::vector<int> members_;
  Cholesky factor_;
  Matrix explained_;  // The members' products with the genes, through the inverse of the factor.
  mutable std::vector<double> column_, direction_;
};

}  // namespace locusnet::sampling
