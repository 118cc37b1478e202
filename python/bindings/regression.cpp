#include "convert.hpp"
#include "locusnet/lasso.hpp"
#include "locusnet/regress.hpp"
#include "locusnet/scan.hpp"

using namespace locusnet;

namespace {

using Doubles = py::array_t<double>;

void bind_adjust(py::module_& m) {
  py::class_<Adjusted>(m, "Adjusted")
      .def_property_readonly("values",
                             [](const py::object& self) { return borrow(self.cast<const Adjusted&>().values, self); })
      .def_property_readonly("mean", as_array(&Adjusted::mean))
      .def_property_readonly("scale", as_array(&Adjusted::scale))
      .def_property_readonly("missing", [](const Adjusted& self) {
        return field(self.missing, [](const auto& rows) { return std::ssize(rows); });
      });
  m.def(
      "covariate_basis", [](const Columns& covariates) { return to_numpy(covariate_basis(as_matrix(covariates))); },
      "covariates"_a);
  m.def(
      "adjust",
      [](const Doubles& table, const Columns& basis, const Integers& rows, const Integers& cols, const Run& run) {
        constexpr Index entry = sizeof(double);
        const TableView view{table.data(), table.shape(0), table.shape(1), table.strides(0) / entry,
                             table.strides(1) / entry};
        const MatrixView known = as_matrix(basis);
        const auto down = as_span(rows), across = as_span(cols);
        return without_gil(run, [&](const Context& context) { return adjust(view, known, down, across, context); });
      },
      "table"_a, "basis"_a.noconvert(), "rows"_a, "cols"_a, "run"_a);
  m.def(
      "first_copies",
      [](const Columns& x, double tolerance, const Run& run) {
        return to_numpy(without_gil(
            run, [&, view = as_matrix(x)](const Context& context) { return first_copies(view, tolerance, context); }));
      },
      "x"_a.noconvert(), "tolerance"_a, "run"_a);
  m.def(
      "correlation",
      [](const Columns& x, const Run& run) {
        return to_numpy(
            without_gil(run, [view = as_matrix(x)](const Context& context) { return correlation(view, context); }));
      },
      "x"_a.noconvert(), "run"_a);
}

void bind_lasso(py::module_& m) {
  py::enum_<Penalty::Shape>(m, "Shape")
      .value("lasso", Penalty::Shape::lasso)
      .value("mcp", Penalty::Shape::mcp)
      .value("scad", Penalty::Shape::scad);
  py::class_<LassoOptions>(m, "LassoOptions")
      .def(py::init([](Penalty::Shape shape, double concavity, double l1_ratio,
                       const std::vector<std::tuple<int, int, double, double>>& links, int path_length,
                       double smallest_ratio, bool stop_early, bool one_standard_error, Index covariates,
                       Index gram_limit, bool keep_held_out) {
             Penalty penalty{shape, concavity, l1_ratio};
             for (const auto& [first, second, weight, sign] : links)
               penalty.links.push_back({first, second, weight, sign});
             return LassoOptions{penalty,    path_length, smallest_ratio, stop_early, one_standard_error,
                                 covariates, gram_limit,  keep_held_out};
           }),
           py::kw_only(), "shape"_a = Penalty().shape, "concavity"_a = Penalty().concavity, "l1_ratio"_a = 1.0,
           "links"_a = py::list(), "path_length"_a = LassoOptions().path_length,
           "smallest_ratio"_a = LassoOptions().smallest_ratio, "stop_early"_a = true, "one_standard_error"_a = false,
           "covariates"_a = 0, "gram_limit"_a = LassoOptions().gram_limit, "keep_held_out"_a = false);
  py::class_<Candidates>(m, "Candidates")
      .def(py::init([](const Integers& cis, const std::optional<Integers>& trans, double screen, Index trans_count) {
             return Candidates{as_vector(cis), !trans, trans ? as_vector(*trans) : std::vector<int>(), screen,
                               trans_count};
           }),
           "cis"_a, "trans"_a, "screen"_a = 0.0, "trans_count"_a = 0);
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
      [](const Columns& x, const Columns& y, const Integers& folds, const LassoOptions& options,
         const std::vector<Candidates>& candidates, const Run& run) {
        return without_gil(run,
                           [&, xs = as_matrix(x), ys = as_matrix(y), labels = as_span(folds)](const Context& context) {
                             return cross_validate_lasso(xs, ys, labels, options, candidates, context);
                           });
      },
      "x"_a.noconvert(), "y"_a.noconvert(), "folds"_a, "options"_a, "candidates"_a, "run"_a);
  m.def(
      "screen_columns",
      [](const Columns& x, const Columns& y, const Integers& folds, double threshold, const Run& run) {
        std::vector<py::array_t<int>> arrays;
        for (const auto& columns : without_gil(
                 run, [&, xs = as_matrix(x), ys = as_matrix(y), labels = as_span(folds)](const Context& context) {
                   return screen_columns(xs, ys, labels, threshold, context);
                 }))
          arrays.push_back(to_numpy(columns));
        return arrays;
      },
      "x"_a.noconvert(), "y"_a.noconvert(), "folds"_a, "threshold"_a, "run"_a);
}

py::typing::Dict<py::str, py::array> table_of(const std::vector<Association>& pairs) {
  return py::dict("gene"_a = field(pairs, &Association::gene), "variant"_a = field(pairs, &Association::variant),
                  "effect"_a = field(pairs, &Association::effect), "se"_a = field(pairs, &Association::se),
                  "n"_a = field(pairs, &Association::samples), "df"_a = field(pairs, &Association::df));
}

void bind_scan(py::module_& m) {
  m.def(
      "scan",
      [](const Adjusted& variants, const Adjusted& genes, const Columns& basis, double min_t, Index max_pairs,
         const std::vector<Integers>& candidates, const Run& run) {
        std::optional<decltype(table_of({}))> table;  // None if there are too many pairs.
        try {
          table = table_of(
              without_gil(run, [&, known = as_matrix(basis), lists = as_lists(candidates)](const Context& context) {
                return scan(variants, genes, known, min_t, max_pairs, lists, context);
              }));
        } catch (const std::length_error&) {
        }
        return table;
      },
      "variants"_a, "genes"_a, "basis"_a.noconvert(), "min_t"_a, "max_pairs"_a, "candidates"_a, "run"_a);
  m.def(
      "permute_best",
      [](const Adjusted& variants, const Adjusted& genes, const Columns& basis, const std::vector<Integers>& candidates,
         int permutations, std::uint64_t seed, const Run& run) {
        const auto tests =
            without_gil(run, [&, known = as_matrix(basis), lists = as_lists(candidates)](const Context& context) {
              return permute_best(variants, genes, known, lists, permutations, seed, context);
            });
        std::vector<Association> best;
        Matrix null_r2(permutations, std::ssize(tests));
        std::fill_n(null_r2.col(0), permutations * tests.size(), NAN);
        for (const PermutationTest& test : tests) {
          std::ranges::copy(test.null_r2, null_r2.col(test.best.gene));
          best.push_back(test.best);
        }
        return std::tuple(table_of(best), field(tests, &PermutationTest::r2), to_numpy(std::move(null_r2)));
      },
      "variants"_a, "genes"_a, "basis"_a.noconvert(), "candidates"_a, "permutations"_a, "seed"_a, "run"_a);
}

// Equation e has the predictors from starts[e] up to starts[e + 1].
std::vector<Equation> as_equations(const Integers& responses, const Integers& starts, const Integers& predictors) {
  std::vector<Equation> equations;
  for (Index e = 0; e < responses.size(); ++e) {
    const int first = starts.at(e), last = starts.at(e + 1);
    if (first < 0 || first > last || last > predictors.size())
      throw std::invalid_argument("starts must ascend within predictors");
    equations.push_back({responses.at(e), {predictors.data() + first, predictors.data() + last}});
  }
  return equations;
}

void bind_regress(py::module_& m) {
  m.def(
      "regress",
      [](const Columns& data, const Integers& responses, const Integers& starts, const Integers& predictors,
         Index spent, bool robust, const Run& run) {
        const auto fits =
            without_gil(run, [&, view = as_matrix(data), equations = as_equations(responses, starts, predictors)](
                                 const Context& context) { return regress(view, equations, spent, robust, context); });
        const auto joined = [&](std::vector<double> Estimates::* member) {
          std::vector<double> all;
          for (const Estimates& fit : fits) all.insert(all.end(), (fit.*member).begin(), (fit.*member).end());
          return to_numpy(all);
        };
        return std::tuple(joined(&Estimates::coef), joined(&Estimates::se), joined(&Estimates::partial_r),
                          field(fits, &Estimates::df));
      },
      "data"_a.noconvert(), "responses"_a, "starts"_a, "predictors"_a, "spent"_a, "robust"_a, "run"_a);
  m.def(
      "partial_correlations",
      [](const Columns& data, const Integers& responses, const Integers& starts, const Integers& predictors,
         const Run& run) {
        return to_numpy(
            without_gil(run, [view = as_matrix(data), equations = as_equations(responses, starts, predictors)](
                                 const Context& context) { return partial_correlations(view, equations, context); }));
      },
      "data"_a.noconvert(), "responses"_a, "starts"_a, "predictors"_a, "run"_a);
}

}  // namespace

void bind_regression(py::module_& m) {
  bind_adjust(m);
  bind_lasso(m);
  bind_scan(m);
  bind_regress(m);
}
