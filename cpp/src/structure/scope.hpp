// The variables among which a gene chooses: all of them if their covariances are stored, and else a short list.
#pragma once

#include "structure/screen.hpp"

namespace locusnet {

/// One gene's regression. `model` and `penalty_factors` index the variables within the scope, genes first.
class Scope {
 public:
  PartialCovariance model;
  ParentSteps steps;
  std::vector<double> penalty_factors;

  int variable(int index) const { return list_.empty() ? index : list_[index]; }
  /// Of a variable in the scope, or else of the next that is.
  int index_of(Index variable) const {
    return static_cast<int>(list_.empty() ? variable : std::ranges::lower_bound(list_, variable) - list_.begin());
  }
  Effects effects() const;

 private:
  friend class Scopes;

  std::vector<int> list_;  // Ascending; empty for all.
  std::vector<double> covariance_, diagonal_;
  std::vector<char> filled_;
  ProductMemo::Workspace workspace_;
};

class Scopes {
 public:
  struct Request {
    const SearchSpace& space;
    const Penalties& penalties;
    std::function<std::vector<int>(int gene)> known;  ///< What a gene's scope must hold.
    std::span<const int> position = {};               ///< Empty, or each gene's position in the order.
    bool genes_only = false;                          ///< No variant is a parent, or may become one.
    std::span<const char> settled = {};               ///< Empty, or flags for the genes to pass over.
  };

  Scopes(const Variables& variables, Index genes);

  const Variables& variables() const { return variables_; }
  /// The covariances among a gene's candidates. Threads may call it at once, for different genes.
  Matrix covariances(int gene, std::span<const int> list, ProductMemo::Workspace& workspace);
  /// Opens the scope of each gene that is not settled, with a model of no predictors, and calls fit(gene, scope), in
  /// parallel. Where the fit leaves a residual that has not been screened, that is done and the gene is fitted again.
  void fit_all(const Request& request, const std::function<void(int, Scope&)>& fit, const Context& context);
  /// For when the genes have changed so much that earlier screens say too little.
  void forget();

 private:
  void open(Scope& scope, int gene, const Request& request);

  const Variables& variables_;
  std::vector<ProductMemo> of_scopes_, of_candidates_;  // By gene, unless the covariances are stored.
  std::vector<Screen> screens_;                         // None, or of the genes and then of any variants.
};

}  // namespace locusnet
