// The paths of one response on several folds, which move in step and share one check of the optimality conditions.
//
// Each candidate has a bound on its gradient in the folds where it is outside the working set. No gradient moves by
// more than the residuals do, so only the bounds that have drifted up to the penalty are measured again. That is done
// on rounded copies, and for all folds at once, since fetching a column costs more than multiplying it.
#pragma once

#include <deque>

#include "regression/path.hpp"

namespace locusnet {

class Paths {
 public:
  /// Of so many folds, from `first` on.
  Paths(Response& response, Index first, Index count);

  Path& operator[](Index index) { return paths_[index]; }
  /// The smallest penalty that leaves every coefficient at zero. Call it before `advance`.
  double largest_penalty();
  /// Moves to `lambda`, which is per unit of the response.
  void advance(double lambda);

 private:
  template <class Stays>
  void measure(double threshold, float least, Stays stays);
  bool admit_linked(Index fold);

  Response& response_;
  std::deque<Path> paths_;
  Dense<float> scales_;  // Folds by candidates: the design's gradient scale, or 0 if barred or in the working set.
  std::vector<float> bounds_, units_, products_;
  std::vector<int> doubtful_;
  Shorts residuals_;
  std::vector<const std::int16_t*> residual_columns_;
  std::vector<char> unsolved_;
  std::vector<char> moved_;  // Since the fold's residuals were rounded.
};

}  // namespace locusnet
