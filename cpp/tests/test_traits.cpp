// Trait networks, as a program without Python uses them.
#include <algorithm>
#include <limits>
#include <locusnet/adjust.hpp>
#include <locusnet/traits.hpp>
#include <locusnet/trials.hpp>
#include <stdexcept>

#include "check.hpp"

using namespace locusnet;

namespace {

using Sets = std::vector<std::vector<int>>;
constexpr Index n = 801, m = 40;
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

// Marker 0 -> trait 0 -> trait 1 <- marker 1. As variables, those markers are 2 and 3.
struct Chain {
  std::vector<double> markers = noise(n * m, 1), traits = noise(n * 2, 2);

  Chain() {
    for (Index i = 0; i < n; ++i) {
      traits[i] += markers[i];
      traits[n + i] += 0.8 * traits[i] - 0.5 * markers[n + i];
    }
  }
  TraitData data() const { return {{markers.data(), n, m}, {traits.data(), n, 2}}; }
};

void selection_finds_parents_and_children() {
  Sets found = select_neighbours(Chain().data(), {.alpha = 1e-4}, {.threads = 2});
  for (auto& own : found) std::ranges::sort(own);
  CHECK(found == Sets{{1, 2}, {0, 3}});
}

void the_search_finds_the_chain_unless_tiers_forbid_it() {
  Chain chain;
  const std::vector<int> selected = {2, 3, 4};
  CHECK(search_parents(chain.data(), selected, {.gamma = 1}) == Sets{{2}, {0, 3}});
  CHECK(search_parents(chain.data(), selected, {.gamma = 1, .tiers = {1, 0}}) == Sets{{1, 2, 3}, {2, 3}});
  for (Index i = 0; i + 1 < n; i += 4) chain.traits[i] = chain.traits[n + i + 1] = missing;
  CHECK(search_parents(chain.data(), selected, {.gamma = 1}) == Sets{{2}, {0, 3}});
}

void markers_or_tiers_orient_an_arc() {
  const Chain chain;
  CHECK(unoriented_parents(chain.data(), Sets{{2}, {0, 3}}) == Sets{{}, {}});
  const Sets reversed = {{1, 2}, {3}};
  CHECK(unoriented_parents(chain.data(), reversed) == Sets{{1}, {}});
  CHECK(unoriented_parents(chain.data(), reversed, {.tiers = {1, 0}}) == Sets{{}, {}});
}

void a_missing_value_is_imputed_by_the_regression() {
  std::vector<double> y = noise(n * 2, 3);
  for (Index i = 0; i < n; ++i) y[n + i] = 5 + 2 * y[i] + 0.1 * y[n + i];
  y[n] = missing;
  const CompletedTraits completed = complete_traits({{nullptr, n, 0}, {y.data(), n, 2}});
  CHECK(close(completed.values(0, 1), 5 + 2 * y[0], 0.03));
  CHECK(close(completed.values(1, 1), y[n + 1]));
  CHECK(close(completed.uncertainty(1, 1), 0.01, 0.005));
}

void ridge_shrinks_the_least_squares_slope() {
  const std::vector<double> x = {-3, -1, 1, 3}, y = {0, 3, 2, 5};
  const Matrix basis = covariate_basis({nullptr, 4, 0});
  CHECK(close(ridge({x.data(), 4, 1}, y, basis, false).coef[0], 0.7, 1e-6));
  const RidgeFit fit = ridge({x.data(), 4, 1}, y, basis);
  CHECK(fit.penalty > 0 && close(fit.coef[0], 0.7 / (1 + fit.penalty), 1e-6));
}

void variance_components_have_a_closed_form() {
  const std::vector<double> eigenvalues = {2, 2, 0, 0}, y = {3, -3, 1, -1};
  const TraitCovariances found = trait_covariances({y.data(), 4, 1}, eigenvalues);
  CHECK(close(found.genetic(0, 0), 4, 1e-4) && close(found.residual(0, 0), 1, 1e-4));
}

void a_check_links_two_sites() {
  // The second site adds 10. Line 0 grew at both, line 1 at the first and line 2 at the second.
  const std::vector<int> lines = {0, 0, 0, 0, 1, 1, 2, 2}, sites = {0, 0, 1, 1, 0, 0, 1, 1};
  const std::vector<double> y = {1, 3, 11, 13, 4, 6, 10, 12};
  const LineValues found = line_values({lines, sites}, {y.data(), 8, 1});
  CHECK(close(found.values(0, 0), 7, 1e-6) && close(found.values(1, 0), 10, 1e-6) &&
        close(found.values(2, 0), 6, 1e-6));
  CHECK(found.errors(0, 0) < found.errors(1, 0));
}

void bad_arguments_are_refused() {
  const Chain chain;
  CHECK(throws<std::invalid_argument>([&] { select_neighbours(chain.data(), {.alpha = 0}); }));
  CHECK(throws<std::invalid_argument>([&] { search_parents(chain.data(), std::vector{1}); }));
  CHECK(throws<std::invalid_argument>([&] { search_parents(chain.data(), {}, {.tiers = {0}}); }));
}

}  // namespace

int main() {
  use_given_level();
  selection_finds_parents_and_children();
  the_search_finds_the_chain_unless_tiers_forbid_it();
  markers_or_tiers_orient_an_arc();
  a_missing_value_is_imputed_by_the_regression();
  ridge_shrinks_the_least_squares_slope();
  variance_components_have_a_closed_form();
  a_check_links_two_sites();
  bad_arguments_are_refused();
  return failures > 0;
}
