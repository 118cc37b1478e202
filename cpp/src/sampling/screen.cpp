#include "sampling/screen.hpp"

#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"

namespace locusnet::sampling {
namespace {

Dense<float> of_unit_length(MatrixView columns) {
  Dense<float> scaled(columns.rows, columns.cols);
  for (Index j = 0; j < columns.cols; ++j) {
    const double factor = 1 / std::sqrt(dot(columns.col(j), columns.col(j), columns.rows) + 1e-300);
    for (Index i = 0; i < columns.rows; ++i) scaled(i, j) = static_cast<float>(factor * columns(i, j));
  }
  return scaled;
}

// Calls visit(first variant, correlations of a block of variants with each response).
template <class Visit>
void scan(const Problem& problem, MatrixView responses, const Context& context, Visit visit) {
  constexpr Index width = 1024;
  const Dense<float> scaled = of_unit_length(responses);
  Dense<float> block(std::min<Index>(width, problem.m), responses.cols);
  for (Index first = 0; first < problem.m; first += width) {
    report(context, "", first, problem.m);
    const Index count = std::min(width, problem.m - first);
    cross_product<float>(of_unit_length(problem.variants.columns(first, count)), scaled, block.col(0), count);
    visit(static_cast<int>(first), View<float>{block.col(0), count, responses.cols});
  }
}

class Leaders {
 public:
  explicit Leaders(float least) : least_(least) {}

  void meet(int first, const float* values, Index count, std::vector<int>& indices) {
    indices.resize(count + 1);
    const Index found = simd->reaching_single(values, nullptr, least_, count, indices.data());
    for (Index k = 0; k < found; ++k) entries_.emplace_back(-std::abs(values[indices[k]]), first + indices[k]);
    if (entries_.size() > 2 * Schedule::shortlist) trim();
  }

  std::vector<int> best() {
    if (entries_.size() > Schedule::shortlist) trim();
    std::ranges::sort(entries_);
    std::vector<int> variants;
    for (const auto& entry : entries_) variants.push_back(entry.second);
    return variants;
  }

 private:
  void trim() {
    std::ranges::nth_element(entries_, entries_.begin() + Schedule::shortlist);
    least_ = -entries_[Schedule::shortlist].first;
    entries_.resize(Schedule::shortlist);
    entries_.shrink_to_fit();
  }

  float least_;
  std::vector<std::pair<float, int>> entries_;
};

Lists most_correlated(const Problem& problem, MatrixView responses, double least_r2, const Context& context) {
  std::vector<Leaders> leaders(responses.cols, Leaders(static_cast<float>(std::sqrt(least_r2))));
  std::vector<int> indices;
  scan(problem, responses, context, [&](int first, View<float> block) {
    for (Index j = 0; j < block.cols; ++j) leaders[j].meet(first, block.col(j), block.rows, indices);
  });
  Lists lists;
  for (Leaders& own : leaders) lists.push_back(own.best());
  return lists;
}

}  // namespace

Lists best_variants(const Problem& problem, MatrixView responses, const Context& context) {
  return most_correlated(problem, responses, 1.0 / static_cast<double>(responses.rows), context);
}

std::vector<int> best_shared_variants(const Problem& problem, MatrixView responses, const Context& context) {
  Leaders leaders(0);
  std::vector<float> sums;
  std::vector<int> indices;
  scan(problem, responses, context, [&](int first, View<float> block) {
    sums.assign(block.rows, 0);
    for (Index j = 0; j < block.cols; ++j) {
      for (Index i = 0; i < block.rows; ++i) sums[i] += block(i, j) * block(i, j);
    }
    leaders.meet(first, sums.data(), block.rows, indices);
  });
  return leaders.best();
}

Lists linked_variants(const Problem& problem, std::span<const int> variants, const Context& context) {
  if (variants.empty()) return {};
  return most_correlated(problem, take_columns(problem.variants, variants), least_linkage_r2, context);
}

}  // namespace locusnet::sampling
