// Hidden factors of a gene network: X = X A + G B + F L' + E, with F unobserved and E independent between genes.
//
// They are fitted to what the network leaves unexplained, so what a hub gene explains is not taken for a factor.
#pragma once

#include <Eigen/Core>
#include <optional>

#include "structure/order_search.hpp"
#include "structure/variables.hpp"

namespace locusnet {

struct Factors {
  Eigen::MatrixXd values;       ///< Samples by factors: the expected values.
  Eigen::MatrixXd uncertainty;  ///< Their posterior covariance.
  /// Variables by factors: given the factors, the variables' covariance is less by shared shared'.
  Eigen::MatrixXd shared;
  /// Variants that a factor turned out to follow. A factor is not genetic, so all are kept clear of them.
  std::vector<int> followed;
  double score = 0;  ///< What they add to the DAG's score: the cost of their uncertainty and of their loadings.

  Index count() const { return values.cols(); }
  /// How much of a score for each sample the factors explain.
  double share_of(const Eigen::VectorXd& scores) const;
};

/// An orthonormal basis of all columns, and of some.
Eigen::MatrixXd orthonormal(const Eigen::MatrixXd& columns);
Eigen::MatrixXd basis_of(MatrixView data, std::span<const int> columns);
/// a'b / rows
Eigen::MatrixXd covariances(MatrixView a, const Eigen::MatrixXd& b, const Context& context);

/// The leading eigenvalues of the columns' covariance and their unit-length scores, by subspace iteration.
/// Unlike `Components` it forms no matrix of products, and is close only for those that stand out from the rest.
std::pair<Eigen::VectorXd, Eigen::MatrixXd> leading_components(MatrixView columns, Index count, Random& random,
                                                               const Context& context);

class FactorFit {
 public:
  /// `data` holds the genes, then the variants. `covariance` is theirs, with no factors taken out.
  FactorFit(MatrixView data, const Variables& covariance, const SearchSpace& space, const Context& context);

  Factors none() const;
  /// Whether one pattern is so strong that the edges of a sketch could have mimicked it.
  bool has_dominant_pattern(Random& random) const;
  /// Keeps the factors clear of these variants too.
  Factors clear_of(Factors factors, std::span<const int> variants) const;
  /// Adds the leading patterns in the residuals: `count` of them or, if that is negative, some of those that stand
  /// out from the noise, up to a total of `most`.
  Factors extended(Factors factors, const Dag& dag, Index count, Index most, Random& random) const;
  /// Drops those that no longer stand out under this DAG.
  Factors without_weak(Factors factors, const Dag& dag) const;
  struct Suspect {
    Eigen::VectorXd direction;
    double handicap;  ///< Added to the score of keeping it.
  };
  /// A direction among the factors that looks like a measured gene or a small part of the network.
  std::optional<Suspect> suspect(const Factors& factors, const Dag& dag) const;
  /// Whether some gene tells so much of the factors that edges from it could stand in for one.
  bool rest_on_few_genes(const Factors& factors, const Dag& dag) const;
  /// The others, and what those that go have gained in -2 log likelihood.
  std::pair<Factors, double> without_weakest(Factors factors, const Dag& dag, Index count) const;
  Factors without(Factors factors, const Eigen::VectorXd& direction) const;
  /// Expectation-maximisation of the factors, their loadings and the DAG's coefficients.
  Factors refined(Factors factors, const Dag& dag) const;

 private:
  struct Regressions {
    Eigen::MatrixXd residuals;  // Samples by genes, with the factors' part still in.
    Eigen::MatrixXd loadings;
    Eigen::VectorXd variances;

    Eigen::MatrixXd scaled_loadings() const { return variances.cwiseSqrt().cwiseInverse().asDiagonal() * loadings; }
    /// What the genes tell of the factors.
    Eigen::MatrixXd information() const {
      return loadings.transpose() * variances.cwiseInverse().asDiagonal() * loadings;
    }
  };

  Regressions regress(const Factors& factors, const Dag& dag) const;
  bool stands_out(double eigenvalue, Index other_factors, double times_noise) const;
  Factors along(Factors factors, const Eigen::MatrixXd& directions) const;
  static Eigen::VectorXd leverages(const Factors& factors, const Regressions& fit);
  std::optional<Eigen::VectorXd> hub_direction(const Factors& factors, const Regressions& fit) const;
  std::optional<Eigen::VectorXd> module_direction(const Regressions& fit) const;
  void normalise(Factors& factors) const;
  bool find_followed(Factors& factors) const;

  MatrixView data_;
  const Variables& covariance_;
  const SearchSpace& space_;
  const Context& context_;
};

}  // namespace locusnet
