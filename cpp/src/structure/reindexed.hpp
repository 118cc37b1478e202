// A problem with its samples, genes and variants in an order that the data set. The search depends on that order, so
// this frees it of the input's.
#pragma once

#include "locusnet/joint.hpp"

namespace locusnet {

/// Variables are indexed genes first, then variants.
struct Reindexed {
  Reindexed(MatrixView variants, MatrixView genes, const JointOptions& options, const Context& context);

  Matrix data;
  std::vector<int> rows, original;  ///< The input's index of each sample and variable.
  Constraints constraints;
  std::vector<std::vector<int>> cis;
  std::vector<int> nearest;
};

}  // namespace locusnet
