#include "network/probabilities.hpp"

#include <numeric>

#include "regression/shorts.hpp"
#include "runtime/parallel.hpp"
#include "runtime/single.hpp"

namespace locusnet {
namespace {

// Each chain sees three quarters of the samples. Among many genes, fewer and shorter ones must do.
struct Schedule {
  int chains, burn_in, sweeps;
  int period;  // See EdgeChain::sweep.
};
Schedule schedule_for(int genes) { return genes <= 2000 ? Schedule{8, 9, 21, 1} : Schedule{4, 6, 14, 3}; }

constexpr std::size_t most_candidates = 18;
constexpr std::size_t most_relatives = 12;  // From each list of children.

// The data in 16 bits, which is enough to rank candidates.
struct ShortData {
  ShortData(View<float> data, const Context& context) : shorts(data.rows, data.cols), units(data.cols) {
    parallel_blocks(context, "", data.cols, 256, [&](Index first, Index size) {
      std::vector<double> column(data.rows);
      for (Index j = first; j < first + size; ++j) {
        std::ranges::copy(data.column(j), column.begin());
        units[j] = shorts.set(j, column.data());
      }
    });
  }

  Shorts shorts;
  std::vector<double> units;
};

// Of the variables around a gene, those that best follow it or its residual, by their values and their markers.
std::vector<int> choose_candidates(const EdgeProblem& problem, const ShortData& rounded, int gene,
                                   std::vector<int> pool) {
  const Index n = problem.data.rows;
  const std::vector<int>& parents = problem.start[gene];
  const LeastSquares model(gene, parents, [&](int a, int b) {
    return dot(problem.data.col(a), problem.data.col(b), n) / n + (a == b) * single_ridge;
  });
  std::vector<float> residual(n);
  Combination<float> sum;
  for (Index q = 0; q < model.size(); ++q) sum.add(-model.coef()[q], problem.data.col(model.predictors()[q]));
  sum.evaluate(problem.data.col(gene), residual.data(), n);

  std::ranges::sort(pool);
  pool.erase(std::ranges::unique(pool).begin(), pool.end());
  std::erase_if(pool, [&](int t) { return !problem.space.may_parent(t, gene) || std::ranges::count(parents, t); });
  // Each variable, and then its marker if it has one.
  std::vector<int> variables;
  for (const int t : pool) {
    variables.push_back(t);
    if (t < problem.genes() && problem.marker(t, gene) >= 0) variables.push_back(problem.marker(t, gene));
  }
  std::vector<const std::int16_t*> columns(variables.size());
  std::ranges::transform(variables, columns.begin(), [&](int t) { return rounded.shorts.col(t); });
  Shorts left(n, 1);
  left.set(0, std::vector<double>(residual.begin(), residual.end()).data());
  const std::int16_t* responses[] = {left.col(0), rounded.shorts.col(gene)};
  Dense<float> products(2, std::ssize(columns));
  simd->products_short(responses, 2, columns.data(), std::ssize(columns), left.length(), products.col(0));

  std::vector<int> chosen = parents;
  for (const int response : {0, 1}) {
    Index next = 0;
    const auto square = [&] {
      const double product = products(response, next) * rounded.units[variables[next]];
      return ++next, product * product;
    };
    std::vector<std::pair<double, int>> ranked;
    for (const int t : pool) {
      double strength = square();
      if (t < problem.genes() && problem.marker(t, gene) >= 0) strength += square();
      if (!std::ranges::count(chosen, t)) ranked.emplace_back(-strength, t);
    }
    const auto end = ranked.begin() + std::min(ranked.size(), most_candidates / 2);
    std::ranges::partial_sort(ranked, end);
    std::transform(ranked.begin(), end, std::back_inserter(chosen), [](const auto& entry) { return entry.second; });
  }
  return chosen;
}

void list_candidates(EdgeProblem& problem, const Lists& near_misses, const Context& context) {
  const int genes = problem.genes();
  Lists children(problem.data.cols), nearby(problem.data.cols);
  problem.owners.resize(problem.data.cols), problem.candidates.resize(genes);
  for (int gene = 0; gene < genes; ++gene) {
    for (const int parent : problem.start[gene]) children[parent].push_back(gene);
    if (problem.nearest.empty() || problem.nearest[gene] < 0) continue;
    problem.owners[problem.nearest[gene]].push_back(gene);
    for (const int variant : problem.space.cis[gene]) nearby[variant].push_back(gene);
  }
  const ShortData rounded(problem.data, context);
  parallel_blocks(context, "", genes, 64, [&](Index first, Index size) {
    for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
      std::vector<int> pool;
      const auto add = [&](const std::vector<int>& list, std::size_t most) {
        std::copy_n(list.begin(), std::min(list.size(), most), std::back_inserter(pool));
      };
      add(children[gene], most_relatives);
      for (const auto* list : {&problem.start[gene], &near_misses[gene]}) {
        for (const int other : *list) {
          pool.push_back(other);
          if (other < genes) add(problem.start[other], most_parents);
          // Any gene near a trans eQTL may be the one that it acts through.
          if (other >= genes && !problem.is_cis(other, gene)) add(nearby[other], 10 * most_relatives);
        }
      }
      for (const int parent : problem.start[gene]) add(children[parent], most_relatives);
      problem.candidates[gene] = choose_candidates(problem, rounded, gene, std::move(pool));
    }
  });
}

// Every sample is in the same number of them.
Lists draw_subsamples(Index rows, int chains, Random& random) {
  std::vector<int> order(rows), turn(chains);
  std::iota(order.begin(), order.end(), 0), std::iota(turn.begin(), turn.end(), 0);
  random.shuffle(order);
  Lists subsamples(chains);
  for (Index i = 0; i < rows; ++i) {
    if (i % chains == 0) random.shuffle(turn);
    for (int k = 0; k < chains * 3 / 4; ++k) subsamples[turn[(i + k) % chains]].push_back(order[i]);
  }
  for (auto& subsample : subsamples) std::ranges::sort(subsample);
  return subsamples;
}

}  // namespace

Posterior arrow_probabilities(EdgeProblem& problem, const Lists& near_misses, Random& random, const Context& context) {
  list_candidates(problem, near_misses, context);
  const Schedule schedule = schedule_for(problem.genes());
  const int chains = schedule.chains, burn_in = schedule.burn_in, kept_sweeps = schedule.sweeps - burn_in;
  const Lists subsamples = draw_subsamples(problem.data.rows, chains, random);
  const std::uint64_t seed = random.bits();
  std::vector<Posterior> found(chains, {Tally(problem.genes())});
  parallel_cancellable(context, chains, [&](Index index, const Context& own) {
    EdgeChain chain(problem, subsamples[index], index * (problem.further.cols + 1) / chains, Random(seed, index));
    for (int sweep = 0; sweep < burn_in + kept_sweeps; ++sweep) {
      report(own, "Edge probabilities", index * (burn_in + kept_sweeps) + sweep, chains * (burn_in + kept_sweeps));
      // The first sweeps are hot, so that a chain can leave the graph that all the samples chose.
      const double heat = std::min(0.5 + 0.75 * sweep / burn_in, 1.0);
      chain.sweep(heat, schedule.period, sweep < burn_in ? nullptr : &found[index].arrows, own);
    }
    found[index].noisy_share = chain.noisy_share();
  });

  Posterior mean = {Tally(problem.genes())};
  for (const Posterior& one : found) {
    mean.noisy_share += one.noisy_share / chains;
    for (int gene = 0; gene < problem.genes(); ++gene) {
      for (const auto& [source, sum] : one.arrows[gene])
        add_to(mean.arrows[gene], source, std::min(sum / kept_sweeps, 1.0) / chains);
    }
  }
  return mean;
}

}  // namespace locusnet
