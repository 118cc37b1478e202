#include "convert.hpp"
#include "locusnet/glasso.hpp"
#include "locusnet/logistic.hpp"
#include "locusnet/pedigree.hpp"

using namespace locusnet;

namespace {

void bind_pedigree(py::module_& m) {
  m.def(
      "relationships",
      [](const Integers& fathers, const Integers& mothers, const Integers& chosen, const Run& run) {
        const Pedigree pedigree{as_span(fathers), as_span(mothers)};
        return to_numpy(without_gil(run, [&, members = as_span(chosen)](const Context& context) {
          return relationships(pedigree, members, context);
        }));
      },
      "fathers"_a, "mothers"_a, "chosen"_a, "run"_a);
}

void bind_glasso(py::module_& m) {
  py::class_<GlassoFit>(m, "GlassoFit")
      .def_property_readonly(
          "precision", [](const py::object& self) { return borrow(self.cast<const GlassoFit&>().precision, self); })
      .def_property_readonly(
          "covariance", [](const py::object& self) { return borrow(self.cast<const GlassoFit&>().covariance, self); })
      .def_readonly("violation", &GlassoFit::violation)
      .def_readonly("sweeps", &GlassoFit::sweeps)
      .def_readonly("blocks", &GlassoFit::blocks);
  m.def(
      "graphical_lasso",
      [](const Columns& s, double uniform, const std::optional<Columns>& matrix, double tolerance,
         std::optional<const GlassoFit*> start, const Run& run) {
        const GlassoPenalty penalty{uniform, matrix ? as_matrix(*matrix) : MatrixView()};
        return without_gil(run, [&, view = as_matrix(s)](const Context& context) {
          return graphical_lasso(view, penalty, {.tolerance = tolerance}, start.value_or(nullptr), context);
        });
      },
      "s"_a.noconvert(), "uniform"_a, "matrix"_a, "tolerance"_a, "start"_a, "run"_a);
  m.def(
      "refit_support",
      [](const Columns& s, const Support& support, const Run& run) {
        return without_gil(run, [&, view = as_matrix(s)](const Context& context) {
          return refit_support(view, support, {}, context);
        });
      },
      "s"_a.noconvert(), "support"_a, "run"_a);

  py::class_<GlassoPath>(m, "GlassoPath")
      .def_readonly("penalties", &GlassoPath::penalties)
      .def_readonly("criteria", &GlassoPath::criteria)
      .def_readonly("edges", &GlassoPath::edges)
      .def_readonly("chosen", &GlassoPath::chosen)
      .def_readonly("support", &GlassoPath::support);
  m.def(
      "choose_by_ebic",
      [](const Columns& s, Index samples, const Run& run) {
        return without_gil(
            run, [&, view = as_matrix(s)](const Context& context) { return choose_by_ebic(view, samples, context); });
      },
      "correlation"_a.noconvert(), "samples"_a, "run"_a);
  m.def(
      "choose_by_stars",
      [](const Columns& data, std::uint64_t seed, const Run& run) {
        return without_gil(
            run, [&, view = as_matrix(data)](const Context& context) { return choose_by_stars(view, seed, context); });
      },
      "data"_a, "seed"_a, "run"_a);
}

void bind_logistic(py::module_& m) {
  py::class_<LogisticFit>(m, "LogisticFit")
      .def_property_readonly("columns", [](const LogisticFit& self) { return to_numpy(self.terms.columns); })
      .def_property_readonly("coef", [](const LogisticFit& self) { return to_numpy(self.terms.coef); })
      .def_readonly("separated", &LogisticFit::separated);
  m.def(
      "select_logistic",
      [](const Columns& x, const Columns& covariates, const Columns& y, const Integers& own, const Integers& folds,
         Index pool, const Run& run) {
        const MatrixView design = as_matrix(x), known = as_matrix(covariates), responses = as_matrix(y);
        const LogisticOptions options{as_vector(folds), pool};
        return without_gil(run, [&, left_out = as_span(own)](const Context& context) {
          return select_logistic(design, known, responses, left_out, options, context);
        });
      },
      "x"_a.noconvert(), "covariates"_a, "y"_a, "own"_a, "folds"_a, "pool"_a, "run"_a);
}

}  // namespace

void bind_covariance(py::module_& m) {
  bind_logistic(m);
  bind_pedigree(m);
  bind_glasso(m);
}
