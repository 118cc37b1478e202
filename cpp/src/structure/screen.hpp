// For each gene, the few genes or variants that follow its residual, from products of bytes.
//
// A screen only proposes. It lets through what is well short of paying for itself, so it holds until the residual has
// changed a good deal.
#pragma once

#include "regression/bounds.hpp"
#include "regression/shorts.hpp"
#include "structure/order_search.hpp"
#include "structure/variables.hpp"

namespace locusnet {

class Screen {
 public:
  struct Hit {
    float strength;
    int variable;
  };

  /// Of the variables from `first` to `last`.
  Screen(const Variables& variables, Index genes, Index first, Index last);

  const std::vector<Hit>& hits(int gene) const { return hits_[gene]; }
  /// Takes note of a gene's residual, if it is unlike the last one screened. Times `unit`, it has length 1.
  void watch(int gene, const Shorts& residual, double unit);
  /// Makes every residual count as new.
  void forget();
  /// Screens the residuals that were noted, and flags their genes. `position` is empty, or each gene's in the order.
  void refresh(const SearchSpace& space, std::span<const int> position, std::span<char> flags, const Context& context);

 private:
  void screen(std::span<const int> genes, const SearchSpace& space, std::span<const int> position,
              std::span<const float> scale);

  const Variables& variables_;
  Index first_, last_;
  Rounding rounding_;
  std::optional<Rounded> rounded_;  // The variables, as they were after so many changes.
  int changes_ = -1;
  Shorts residuals_;
  std::vector<float> units_;
  enum State : char { unseen, noted, screened };
  std::vector<State> states_;
  std::vector<std::vector<Hit>> hits_;
};

}  // namespace locusnet
