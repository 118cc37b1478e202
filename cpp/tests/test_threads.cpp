// Kernels on problems large enough to reach their parallel parts. Threads change no bit, and the thread sanitizer has
// something to watch.
#include <locusnet/group_lasso.hpp>
#include <locusnet/gwas.hpp>
#include <locusnet/hotspots.hpp>
#include <locusnet/joint.hpp>
#include <locusnet/loci.hpp>
#include <locusnet/mssl.hpp>
#include <locusnet/pc.hpp>
#include <locusnet/scan.hpp>
#include <numeric>

#include "check.hpp"

using namespace locusnet;

namespace {

constexpr Index n = 101, m = 1100, p = 530;

// Each gene has an eQTL, and the genes form chains of three.
struct Study {
  Study() {
    auto calls = noise(n * m, 1), x = noise(n * p, 2);
    for (Index at = 0; at < n * p; ++at) x[at] += calls[at] + (at / n % 3 ? 0.7 * x[at - n] : 0);
    variants = adjust({calls.data(), n, m}, basis), genes = adjust({x.data(), n, p}, basis);
    for (int i = 0; i < n; ++i) folds.push_back(i % 5);
  }
  Matrix basis = covariate_basis({nullptr, n, 0});
  Adjusted variants, genes;
  std::vector<int> folds;
};

// `kernel` takes a context and returns numbers.
template <class Kernel>
bool is_the_same_on_three_threads(Kernel kernel) {
  const std::vector<double> alone = kernel(Context());
  return !alone.empty() && kernel(Context{.threads = 3}) == alone;
}

template <class Items, class Get>
std::vector<double> each(const Items& items, Get get) {
  std::vector<double> values;
  for (const auto& item : items) values.push_back(static_cast<double>(std::invoke(get, item)));
  return values;
}

double code_of(const Edge& edge) { return edge.source * p + edge.target + 0.5 * edge.directed(); }

void eqtl_kernels(const Study& s) {
  const MatrixView x = s.variants.values, y = s.genes.values;
  std::vector<std::vector<int>> windows(p);
  std::vector<Candidates> own(24);
  for (int gene = 0; gene < 24; ++gene) {
    windows[gene].resize(40);
    std::iota(windows[gene].begin(), windows[gene].end(), gene);
    own[gene] = {.cis = windows[gene], .all_trans = gene % 4 == 0};
  }
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    return each(scan(s.variants, s.genes, s.basis, 4.5, n * m, {}, on), &Association::effect);
  }));
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    return each(permute_best(s.variants, s.genes, s.basis, windows, 20, 0, on),
                [](const PermutationTest& test) { return std::reduce(test.null_r2.begin(), test.null_r2.end()); });
  }));
  CHECK(is_the_same_on_three_threads(
      [&](const Context& on) { return each(screen_columns(x, y, s.folds, 0.4, {}, on), &ScreenedPair::r); }));
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    return each(cross_validate_lasso(x, y.columns(0, 24), s.folds, {}, own, on),
                [](const LassoFit& fit) { return fit.errors[fit.chosen]; });
  }));
}

void fine_mapping_kernels(const Study& s) {
  std::vector<std::vector<int>> windows(p, std::vector<int>(20));
  for (int gene = 0; gene < p; ++gene) std::iota(windows[gene].begin(), windows[gene].end(), gene);
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    return each(fine_map(s.variants, s.genes, windows, {}, on).signals, &Signal::probability);
  }));
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    const auto other = standardise({noise(n * m, 3).data(), n, m});
    return each(scan_interactions(s.variants, other, s.genes, s.basis, 2, n * m, windows, on).pairs, &Interaction::t);
  }));
  const std::vector<Signal> signals = fine_map(s.variants, s.genes, windows).signals;
  std::vector<double> z = noise(m, 4), positions(m);
  for (int j = 0; j < m; ++j) positions[j] = 2e4 * j, z[j] += j % 150 == 7 ? 9 : 0;
  const auto read = [&](std::span<const int> wanted) {
    Matrix some(n, std::ssize(wanted));
    for (Index k = 0; k < some.cols(); ++k) std::ranges::copy(s.variants.values.column(wanted[k]), some.col(k));
    return some;
  };
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    const GwasFit fit = select_genes({std::vector(m, 1), positions, z}, {read, n}, {&signals, 1}, p, {}, on);
    return each(fit.genes, [](const CausalGene& gene) { return std::isnan(gene.pip) ? -1 : gene.pip; });
  }));
}

void network_kernels(const Study& s) {
  const MatrixView x = s.variants.values, y = s.genes.values;
  for (const Index max_stored : {2 * p, Index{0}}) {
    CHECK(is_the_same_on_three_threads([&](const Context& on) {
      return each(joint_network(x.columns(0, p), y, {.max_stored = max_stored}, on).edges, code_of);
    }));
  }
  CHECK(is_the_same_on_three_threads(
      [&](const Context& on) { return each(pc(correlation(y, on), n, {}, on).edges, code_of); }));
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    return each(fit_mssl(x.columns(0, 40), y.columns(0, 12), {}, on).effects, &MsslEffect::effect);
  }));
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    const std::vector<int> sizes(10, 4);
    return cross_validate_group_lasso(x.columns(0, 40), {y.col(2), n}, sizes, s.folds, {}, on).errors;
  }));
}

void locus_kernels(const Study& s) {
  const MatrixView x = s.variants.values, y = s.genes.values;
  const NullModel null(n);
  CHECK(is_the_same_on_three_threads(
      [&](const Context& on) { return scan_trait(null, x, y.column(0), 200, 0, {}, {}, on).null_lod; }));
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    return each(mediate(null, {x.columns(0, 20)}, y.column(0), y.columns(1, 200), {}, on).genes, &Mediator::mediation);
  }));
  CHECK(is_the_same_on_three_threads([&](const Context& on) {
    return each(permuted_counts(x, s.genes, s.basis, 3, 20, 50, 0, on), std::identity());
  }));
}

}  // namespace

int main() {
  use_given_level();
  const Study study;
  eqtl_kernels(study);
  fine_mapping_kernels(study);
  network_kernels(study);
  locus_kernels(study);
  return failures > 0;
}
