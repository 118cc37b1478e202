#include "locusnet/lasso.hpp"

#include "convert.hpp"
#include "links.hpp"
#include "locusnet/ivgc.hpp"
#include "locusnet/stepwise.hpp"

using namespace locusnet;

namespace {

void bind_paths(py::module_& m) {
  py::enum_<Penalty::Shape>(m, "Shape")
      .value("lasso", Penalty::Shape::lasso)
      .value("mcp", Penalty::Shape::mcp)
      .value("scad", Penalty::Shape::scad);
  py::class_<LassoOptions>(m, "LassoOptions")
      .def(py::init([](Penalty::Shape shape, double concavity, double l1_ratio, const LinkRows& links, int path_length,
                       double smallest_ratio, bool stop_early, bool one_standard_error, bool keep_held_out,
                       double patience) {
             const Penalty penalty{shape, concavity, l1_ratio, as_links(links)};
             return LassoOptions{penalty, path_length,   smallest_ratio, stop_early, one_standard_error,
                                 {},      keep_held_out, patience};
           }),
           py::kw_only(), "shape"_a = Penalty().shape, "concavity"_a = Penalty().concavity, "l1_ratio"_a = 1.0,
           "links"_a = py::list(), "path_length"_a = LassoOptions().path_length,
           "smallest_ratio"_a = LassoOptions().smallest_ratio, "stop_early"_a = true, "one_standard_error"_a = false,
           "keep_held_out"_a = false, "patience"_a = LassoOptions().patience);
  py::class_<Candidates>(m, "Candidates")
      .def(py::init([](const Integers& cis, const std::optional<Integers>& trans, Index cis_count, Index trans_count,
                       double screen) {
             return Candidates{as_vector(cis), !trans,      trans ? as_vector(*trans) : std::vector<int>(),
                               cis_count,      trans_count, screen};
           }),
           "cis"_a, "trans"_a, "cis_count"_a = 0, "trans_count"_a = 0, py::kw_only(), "screen"_a = 0.0);
  py::class_<SparseFit>(m, "SparseFit")
      .def_property_readonly("columns", as_array(&SparseFit::columns))
      .def_property_readonly("coef", as_array(&SparseFit::coef));
  py::class_<LassoFit>(m, "LassoFit")
      .def_property_readonly("penalties", as_array(&LassoFit::penalties))
      .def_property_readonly("errors", as_array(&LassoFit::errors))
      .def_readonly("chosen", &LassoFit::chosen)
      .def_property_readonly("held_out", as_array(&LassoFit::held_out))
      .def_readonly("lasso", &LassoFit::lasso)
      .def_readonly("strict", &LassoFit::strict)
      .def_property_readonly("strict_se", as_array(&LassoFit::strict_se))
      .def_readonly("strict_r2", &LassoFit::strict_r2)
      .def_readonly("converged", &LassoFit::converged);
  m.def(
      "cross_validate_lasso",
      [](const Columns& x, const Columns& y, const Integers& folds, LassoOptions options,
         const std::vector<Candidates>& candidates, const Run& run, const std::optional<Columns>& basis) {
        if (basis) options.basis = as_matrix(*basis);
        return without_gil(run,
                           [&, xs = as_matrix(x), ys = as_matrix(y), labels = as_span(folds)](const Context& context) {
                             return cross_validate_lasso(xs, ys, labels, options, candidates, context);
                           });
      },
      "x"_a.noconvert(), "y"_a.noconvert(), "folds"_a, "options"_a, "candidates"_a, "run"_a, "basis"_a = py::none());
  m.def(
      "screen_columns",
      [](const Columns& x, const Columns& y, const Integers& folds, double threshold, const Run& run,
         const std::optional<Columns>& basis) {
        const MatrixView covariates = basis ? as_matrix(*basis) : MatrixView();
        const auto pairs = without_gil(
            run, [&, xs = as_matrix(x), ys = as_matrix(y), labels = as_span(folds)](const Context& context) {
              return screen_columns(xs, ys, labels, threshold, covariates, context);
            });
        return std::tuple(field(pairs, &ScreenedPair::response), field(pairs, &ScreenedPair::column),
                          field(pairs, &ScreenedPair::r));
      },
      "x"_a.noconvert(), "y"_a.noconvert(), "folds"_a, "threshold"_a, "run"_a, "basis"_a = py::none());
}

void bind_stepwise(py::module_& m) {
  py::class_<StepwiseFit>(m, "StepwiseFit")
      .def_readonly("fit", &StepwiseFit::fit)
      .def_property_readonly("shortlist", as_array(&StepwiseFit::shortlist));
  m.def(
      "fit_stepwise",
      [](const Columns& x, const Columns& y, Index covariates, const std::vector<Candidates>& candidates,
         const Run& run) {
        return without_gil(run, [&, xs = as_matrix(x), ys = as_matrix(y)](const Context& context) {
          return fit_stepwise(xs, ys, covariates, candidates, context);
        });
      },
      "x"_a.noconvert(), "y"_a.noconvert(), "covariates"_a, "candidates"_a, "run"_a);
}

void bind_second_stage(py::module_& m) {
  m.def("graph_l1_ratios", [] { return std::vector(graph_l1_ratios.begin(), graph_l1_ratios.end()); });
  m.def(
      "fit_second_stage",
      [](const Columns& z, const Doubles& y, const LinkRows& graph, const Integers& folds, Penalty::Shape shape,
         bool published, const Run& run) {
        const SecondStage fit = without_gil(
            run, [&, view = as_matrix(z), trait = as_span(y), labels = as_span(folds)](const Context& context) {
              return fit_second_stage(view, trait, as_links(graph), labels, {shape, published}, context);
            });
        return std::tuple(to_numpy(fit.coef), fit.penalty, fit.l1_ratio, fit.converged);
      },
      "z"_a.noconvert(), "y"_a, "graph"_a, "folds"_a, "shape"_a, "published"_a, "run"_a);
  m.def(
      "refit_effects",
      [](const Columns& z, const Doubles& y, const LinkRows& graph, const Integers& folds, const Integers& groups) {
        return to_numpy(
            without_gil({1, py::none()}, [&, view = as_matrix(z), trait = as_span(y), labels = as_span(folds),
                                          ties = as_span(groups)](const Context& context) {
              return refit_effects(view, trait, as_links(graph), labels, ties, context);
            }));
      },
      "z"_a, "y"_a, "graph"_a, "folds"_a, "groups"_a);
}

}  // namespace

void bind_lasso(py::module_& m) {
  bind_paths(m);
  bind_stepwise(m);
  bind_second_stage(m);
}
