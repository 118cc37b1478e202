// Kinship, REML, the graphical lasso and the logistic lasso, as a program without Python uses them.
#include <locusnet/adjust.hpp>
#include <locusnet/glasso.hpp>
#include <locusnet/logistic.hpp>
#include <locusnet/pedigree.hpp>
#include <locusnet/reml.hpp>

#include "check.hpp"

using namespace locusnet;

namespace {

constexpr Index n = 601, p = 41;

// Each column leans on the one before it.
Adjusted chain(MatrixView basis) {
  auto x = noise(n * p, 1);
  for (Index at = n; at < n * p; ++at) x[at] += 0.6 * x[at - n];
  return adjust({x.data(), n, p}, basis);
}

void the_path_finds_a_chain(const Adjusted& x) {
  const Matrix s = correlation(x.values);
  Support expected;
  for (int j = 1; j < p; ++j) expected.emplace_back(j - 1, j);
  CHECK(choose_by_ebic(s, n, {.threads = 2}).support == expected);
  // On a tree, the estimate's correlations multiply along the paths.
  CHECK(close(refit_support(s, expected).covariance(3, 5), s(3, 4) * s(4, 5), 1e-6));
  CHECK(choose_by_stars(x.values, 0, {.threads = 2}).support.size() >= expected.size());
}

void a_binary_response_picks_its_cause(const Adjusted& x) {
  std::vector<double> y = noise(n, 2);
  const std::vector<double> ones(n, 1);
  for (Index i = 0; i < n; ++i) y[i] = y[i] + x.values(i, 7) > 0;
  const std::vector<int> own = {-1};
  CHECK(select_logistic(x.values, {ones.data(), n, 1}, {y.data(), n, 1}, own)[0].terms.columns == std::vector{7});
}

void a_child_of_sibs_is_inbred() {
  const std::vector<int> fathers = {-1, -1, 0, 0, 2}, mothers = {-1, -1, 1, 1, 3}, chosen = {2, 4};
  const Matrix k = relationships({fathers, mothers}, chosen);
  CHECK(k(0, 0) == 1 && k(0, 1) == 0.75 && k(1, 1) == 1.25);
}

// With two eigenvalues and nothing fixed, the estimate follows from the two variances: 1 + 2 h / (1 - h) = 9.
void reml_has_a_closed_form() {
  const std::vector<double> eigenvalues = {2, 2, 0, 0}, y = {3, -3, 1, -1};
  CHECK(close(reml({eigenvalues, {nullptr, 4, 0}, 4}, {y.data(), 4, 1})[0].h2, 0.8, 1e-6));
  // A fixed effect that takes a row whole is lost on REML. Maximum likelihood counts the row: (1 + 1 + 0) / 3 in place
  // of 1.
  const std::vector<double> five = {2, 2, 0, 0, 0}, last = {0, 0, 0, 0, 1}, longer = {3, -3, 1, -1, 7};
  const MixedModel model = {five, {last.data(), 5, 1}, 5};
  CHECK(close(reml(model, {longer.data(), 5, 1})[0].h2, 0.8, 1e-6));
  CHECK(close(reml(model, {longer.data(), 5, 1}, false)[0].h2, 12.5 / 14.5, 1e-6));
}

}  // namespace

int main() {
  use_given_level();
  const Adjusted x = chain(covariate_basis({nullptr, n, 0}));
  the_path_finds_a_chain(x);
  a_binary_response_picks_its_cause(x);
  a_child_of_sibs_is_inbred();
  reml_has_a_closed_form();
  return failures > 0;
}
