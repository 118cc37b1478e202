#include "locusnet/traits.hpp"

#include "convert.hpp"

using namespace locusnet;

void bind_traits(py::module_& m) {
  m.attr("fewest_lines") = fewest_lines;
  m.def("marker_penalty", &marker_penalty, "lines"_a, "markers"_a, "gamma"_a);
  m.def(
      "select_neighbours",
      [](const Columns& markers, const Columns& traits, const Columns& covariates, double alpha, int max_depth,
         const Run& run) {
        const TraitData data{as_matrix(markers), as_matrix(traits), as_matrix(covariates)};
        std::optional<std::vector<std::vector<int>>> sets;  // None if there are too many tests.
        try {
          sets = without_gil(run, [&](const Context& context) {
            return select_neighbours(data, {.alpha = alpha, .max_depth = max_depth}, context);
          });
        } catch (const std::length_error&) {
        }
        return sets;
      },
      "markers"_a.noconvert(), "traits"_a, "covariates"_a, "alpha"_a, "max_depth"_a, "run"_a);
  m.def(
      "search_parents",
      [](const Columns& markers, const Columns& traits, const Columns& covariates, const std::vector<int>& selected,
         double gamma, const std::vector<int>& tiers, std::uint64_t seed, const Run& run, Index all_markers) {
        const TraitData data{as_matrix(markers), as_matrix(traits), as_matrix(covariates)};
        return without_gil(run, [&](const Context& context) {
          return search_parents(data, selected, {.gamma = gamma, .tiers = tiers, .seed = seed, .markers = all_markers},
                                context);
        });
      },
      "markers"_a.noconvert(), "traits"_a, "covariates"_a, "selected"_a, "gamma"_a, "tiers"_a, "seed"_a, "run"_a,
      "all_markers"_a = 0);
  m.def(
      "unoriented_parents",
      [](const Columns& markers, const Columns& traits, const Columns& covariates,
         const std::vector<std::vector<int>>& parents, double gamma, const std::vector<int>& tiers, Index all_markers,
         const std::optional<Columns>& weights, const Run& run) {
        const TraitData data{as_matrix(markers), as_matrix(traits), as_matrix(covariates)};
        const TraitOptions options{.gamma = gamma, .tiers = tiers, .markers = all_markers};
        return without_gil(run, [&, view = weights ? as_matrix(*weights) : MatrixView()](const Context& context) {
          return unoriented_parents(data, parents, options, view, context);
        });
      },
      "markers"_a, "traits"_a, "covariates"_a, "parents"_a, "gamma"_a, "tiers"_a, "all_markers"_a, "weights"_a,
      "run"_a);
  m.def(
      "complete_traits",
      [](const Columns& markers, const Columns& traits, const Columns& covariates, const Run& run) {
        const TraitData data{as_matrix(markers), as_matrix(traits), as_matrix(covariates)};
        auto completed = without_gil(run, [&](const Context& context) { return complete_traits(data, context); });
        return std::pair(to_numpy(std::move(completed.values)), to_numpy(std::move(completed.uncertainty)));
      },
      "markers"_a, "traits"_a, "covariates"_a, "run"_a);
  m.def(
      "ridge",
      [](const Columns& x, const Doubles& y, const Columns& basis, bool penalise) {
        const MatrixView design = as_matrix(x), known = as_matrix(basis);
        const auto response = as_span(y);
        const RidgeFit fit = [&] {
          py::gil_scoped_release release;
          return ridge(design, response, known, penalise);
        }();
        return std::pair(to_numpy(fit.coef), fit.penalty);
      },
      "x"_a, "y"_a, "basis"_a, "penalise"_a);
  m.def(
      "trait_covariances",
      [](const Columns& rotated, const Doubles& eigenvalues, int steps, const Run& run) {
        auto found = without_gil(run, [&, y = as_matrix(rotated), d = as_span(eigenvalues)](const Context& context) {
          return trait_covariances(y, d, steps, context);
        });
        return std::pair(to_numpy(std::move(found.genetic)), to_numpy(std::move(found.residual)));
      },
      "rotated"_a, "eigenvalues"_a, "steps"_a, "run"_a);
}
