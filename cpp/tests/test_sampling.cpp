// Incremental scores against fresh ones, and a chain against enumeration.
#include "check.hpp"
#include "sampling/gene_fit.hpp"
#include "sampling/shared_fit.hpp"

using namespace locusnet;
using namespace locusnet::sampling;

namespace {

constexpr int n = 40, p = 7, m = 6;

// The last column repeats the first.
std::vector<double> with_a_copy(int columns, unsigned seed) {
  auto values = noise(n * columns, seed);
  std::copy_n(values.begin(), n, values.end() - n);
  return values;
}

void toggle(std::vector<int>& items, int item) {
  if (!std::erase(items, item)) items.push_back(item);
}

// The factors are updated 100,000 times and never rebuilt.
void test_edge_gains() {
  const auto x = with_a_copy(p, 1);
  const Products products({x.data(), n, p}, p);
  const NodeScore score = conjugate_score(n, 0.01, false, p);
  const auto fresh = [&](const Lists& parents) {
    Network network;
    network.set_parents(parents);
    network.refit({&products, 0.01}, score);
    return network;
  };
  Network network = fresh(Lists(p));
  Random random(0, 0);
  double worst = 0, before = network.score();
  for (int step = 0; step < 100'000; ++step) {
    const int gene = 1 + static_cast<int>(random.below(p - 1)), parent = static_cast<int>(random.below(gene));
    const bool present = network.family(gene).has(parent);
    const double change = network.gain(parent, gene) * (present ? -1 : 1);
    present ? network.remove(parent, gene) : network.add(parent, gene);
    const double after = fresh(network.parents()).score();
    worst = std::max({worst, std::abs(after - before - change), std::abs(network.score() - after)});
    before = after;
  }
  CHECK(worst < 1e-8);
}

void test_shared_variant_gains(PosteriorOptions options) {
  const auto x = noise(n * p, 2), g = with_a_copy(m, 3);
  const MatrixView genes{x.data(), n, p}, variants{g.data(), n, m};
  const PosteriorSampler fresh(variants, genes, options);
  Chain chain = fresh.start(0);
  chain.parents = {{}, {0}, {0, 1}, {2}, {}, {4}, {4, 5}};
  const Problem problem(variants, genes, options, {});
  Network network;
  network.set_parents(chain.parents);
  SharedFit fit(problem, network, plain_proposals({0, 1, 2, 3, 4, 5}, {}));
  fit.reset({}, chain.hyperparameters);
  Random random(0, 0);
  double worst = 0, before = fresh.log_likelihood(chain);
  int refused = 0;
  for (int step = 0; step < 20'000; ++step) {
    const int variant = static_cast<int>(random.below(m));
    const double change = fit.gain(variant) * (fit.has(variant) ? -1 : 1);
    if (change == impossible) {
      ++refused;
      continue;
    }
    fit.has(variant) ? fit.remove(variant) : fit.add(variant);
    toggle(chain.variants[0], variant);
    const double after = fresh.log_likelihood(chain);
    worst = std::max({worst, std::abs(after - before - change), std::abs(network.score() - fit.cost() - after)});
    before = after;
  }
  CHECK(worst < 1e-8);
  CHECK((refused > 0) == (options.model == PosteriorModel::obfbf));  // It needs variants of full rank.
}

// Against the normal density of the response, with the effects in its covariance.
void test_own_variant_gains() {
  const auto y = noise(n, 4), g = with_a_copy(m, 5);
  const double precision = 2, effect_scale = 0.3;
  const auto fresh = [&](const std::vector<int>& members) {
    Cholesky factor;
    double sum = 0;
    for (int i = 0; i < n; ++i) {
      std::vector<double> row(i + 1);
      for (int k = 0; k <= i; ++k) {
        for (const int variant : members) row[k] += effect_scale * g[variant * n + i] * g[variant * n + k];
      }
      factor.append(row.data(), row[i] + 1 / precision, 0);
      sum -= std::log(factor.diagonal(i));
    }
    auto white = y;
    factor.forward(white.data());
    return sum - dot(white.data(), white.data(), n) / 2;
  };
  const Problem problem({g.data(), n, m}, {y.data(), n, 1}, {}, {});
  const auto proposals = plain_proposals({0, 1, 2, 3, 4, 5}, {});
  GeneFit fit(problem);
  fit.reset(proposals, {}, y.data(), precision, effect_scale);
  Random random(0, 0);
  double worst = 0;
  for (int step = 0; step < 100'000; ++step) {
    const int variant = static_cast<int>(random.below(m));
    const double change = fit.gain(variant) * (fit.has(variant) ? -1 : 1),
                 before = step % 100 ? 0 : fresh(fit.members());
    fit.has(variant) ? fit.remove(variant) : fit.add(variant);
    if (step % 100 == 0) worst = std::max(worst, std::abs(fresh(fit.members()) - before - change));
  }
  CHECK(worst < 1e-8);
}

// Three variants in a row, of which only neighbours are linked, and a gene that each explains about as well.
// One at most is allowed, so the chain must slide between them.
double error_against_enumeration(double visits) {
  std::vector<double> g(3 * n), x(n);
  for (int i = 0; i < n; ++i) {
    const auto wave = [&](int k) { return std::sqrt(2.0) * std::cos(k * std::acos(-1.0) * (i + 0.5) / n); };
    g[i] = wave(1), g[2 * n + i] = wave(2), g[n + i] = (wave(1) + wave(2) + wave(3)) / std::sqrt(3.0);
    x[i] = wave(1) + 0.95 * wave(2) - 0.25 * wave(3) + 0.5 * wave(4);
  }
  const PosteriorOptions options{.model = PosteriorModel::jdag_rows,
                                 .fixed = {0.1, 0.5, 1.0, 1.0},
                                 .max_variants = 1,
                                 .burn_in = 0,
                                 .visits = visits};
  const PosteriorSampler sampler({g.data(), n, 3}, {x.data(), n, 1}, options);
  Chain chain = sampler.start(0), listed = chain;
  chain.variant_proposals = {{{0, 1.0}}};
  Chain* const chains[] = {&chain};
  sampler.advance(chains, 100'000);

  double weights[3], total = 1, worst = 0;
  for (int variant = 0; variant < 3; ++variant) {
    listed.variants = {{variant}};
    total += weights[variant] = std::exp(sampler.log_likelihood(listed) - sampler.log_likelihood(sampler.start(0))) / 9;
  }
  for (int variant = 0; variant < 3; ++variant) {
    const double share = static_cast<double>(chain.record.variants.cells[variant].count) / 100'000;
    worst = std::max(worst, std::abs(share - weights[variant] / total));
  }
  return worst;
}

void test_packing() {
  const auto x = noise(n * p, 6), g = noise(n * m, 7);
  const PosteriorSampler sampler({g.data(), n, m}, {x.data(), n, p}, {.burn_in = 5});
  Chain chain = sampler.start(0);
  Chain* const chains[] = {&chain};
  sampler.advance(chains, 20);
  const auto words = pack_chain(chain);
  CHECK(pack_chain(unpack_chain(words)) == words);
  for (std::size_t size = 0; size < words.size(); size += 7) {
    CHECK(throws<std::invalid_argument>([&] { unpack_chain(std::span(words).first(size)); }));
  }
  chain.parents[0] = {p};
  CHECK(throws<std::invalid_argument>([&] { sampler.advance(chains, 30); }));
}

}  // namespace

int main(int count, char**) {
  use_given_level();
  CHECK(error_against_enumeration(1.5) < 0.01);
  CHECK(error_against_enumeration(3) < 0.01);
  if (count > 1) return failures;  // The mutants stop here.
  test_edge_gains();
  test_shared_variant_gains({.model = PosteriorModel::jdag_rows});
  test_shared_variant_gains({.model = PosteriorModel::obfbf});
  test_shared_variant_gains({.model = PosteriorModel::obfbf, .minimal_training = true});
  test_own_variant_gains();
  test_packing();
  return failures;
}
