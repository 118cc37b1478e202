#include "locusnet/pedigree.hpp"

#include <map>
#include <queue>
#include <utility>

#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

// The variance of a member's genes about its parents' mean.
double own_variance(const Pedigree& pedigree, std::span<const double> inbred, int member) {
  double variance = 1;
  for (const int parent : {pedigree.fathers[member], pedigree.mothers[member]}) {
    if (parent >= 0) variance -= (1 + inbred[parent]) / 4;
  }
  return variance;
}

}  // namespace

std::vector<double> inbreeding(const Pedigree& pedigree, const Context& context) {
  const int n = static_cast<int>(pedigree.fathers.size());
  require(std::ssize(pedigree.mothers) == n, "give a father and a mother for each member");
  std::vector<double> inbred(n), variances(n), shares(n);
  std::map<std::pair<int, int>, double> of_couples;
  for (int member = 0; member < n; ++member) {
    if (member % 256 == 0) report(context, "Inbreeding", member, n);
    const int father = pedigree.fathers[member], mother = pedigree.mothers[member];
    require(std::min(father, mother) >= -1 && std::max(father, mother) < member,
            "parents must come before their children");
    variances[member] = own_variance(pedigree, inbred, member);
    if (father < 0 || mother < 0) continue;
    const auto [couple, is_new] = of_couples.try_emplace(std::minmax(father, mother), -1);
    if (is_new) {
      // The member's variance, 1 + F, is the sum over its ancestors of their own times their squared share in it.
      std::priority_queue<int> ancestors;
      shares[member] = 1;
      for (ancestors.push(member); !ancestors.empty();) {
        const int ancestor = ancestors.top();
        ancestors.pop();
        const double share = std::exchange(shares[ancestor], 0);
        couple->second += share * share * variances[ancestor];
        for (const int parent : {pedigree.fathers[ancestor], pedigree.mothers[ancestor]}) {
          if (parent < 0 || share < 1e-100) continue;
          if (shares[parent] == 0) ancestors.push(parent);
          shares[parent] += share / 2;
        }
      }
    }
    inbred[member] = std::max(couple->second, 0.0);
  }
  return inbred;
}

Matrix relationships(const Pedigree& pedigree, std::span<const int> chosen, const Context& context) {
  const std::vector<double> inbred = inbreeding(pedigree, context);
  const int n = static_cast<int>(inbred.size());
  const Index k = std::ssize(chosen);
  require(std::ranges::all_of(chosen, [&](int member) { return member >= 0 && member < n; }),
          "a chosen member lies outside the pedigree");
  Matrix result(k, k);
  parallel_blocks(context, "Relationships", k, 512, [&](Index first, Index size) {
    std::vector<double> padded(n + 1);
    double* column = padded.data() + 1;  // So that an unknown parent has an entry.
    for (Index j = first; j < first + size; ++j) {
      std::ranges::fill(padded, 0);
      column[chosen[j]] = 1;
      for (int member = chosen[j]; member >= 0; --member) {
        if (column[member] == 0) continue;
        column[pedigree.fathers[member]] += column[member] / 2;
        column[pedigree.mothers[member]] += column[member] / 2;
        column[member] *= own_variance(pedigree, inbred, member);
      }
      column[-1] = 0;
      for (int member = 0; member < n; ++member) {
        column[member] += (column[pedigree.fathers[member]] + column[pedigree.mothers[member]]) / 2;
      }
      for (Index i = j; i < k; ++i) result(i, j) = result(j, i) = column[chosen[i]];
    }
  });
  return result;
}

}  // namespace locusnet
