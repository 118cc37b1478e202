#include "locusnet/prediction.hpp"

#include "convert.hpp"
#include "locusnet/pruning.hpp"
#include "locusnet/trials.hpp"

using namespace locusnet;

void bind_prediction(py::module_& m) {
  m.def(
      "line_values",
      [](const Integers& lines, const Integers& environments, const std::vector<Integers>& blocks,
         const Columns& covariates, const Columns& records, const Run& run) {
        const TrialDesign design{as_span(lines), as_span(environments), as_lists(blocks), as_matrix(covariates)};
        auto found = without_gil(
            run, [&, y = as_matrix(records)](const Context& context) { return line_values(design, y, context); });
        return std::tuple(to_numpy(std::move(found.values)), to_numpy(std::move(found.errors)),
                          to_numpy(std::move(found.variances)), to_numpy(found.heritability),
                          field(found.converged, [](char flag) { return flag != 0; }));
      },
      "lines"_a, "environments"_a, "blocks"_a, "covariates"_a, "records"_a, "run"_a);
  m.def(
      "reml_with_many_effects",
      [](const Doubles& eigenvalues, const Columns& fixed, Index samples, const Doubles& response, const Run& run) {
        const MixedModel model{as_span(eigenvalues), as_matrix(fixed), samples};
        return without_gil(run, [&, y = as_span(response)](const Context& context) {
          return reml_with_many_effects(model, y, context).h2;
        });
      },
      "eigenvalues"_a, "fixed"_a, "samples"_a, "response"_a, "run"_a);
  m.def(
      "sparse_mixed_model",
      [](const Doubles& eigenvalues, const Columns& fixed, Index samples, const Columns& markers,
         const Doubles& response, Index all_markers, std::uint64_t seed, const Run& run) {
        const MixedModel model{as_span(eigenvalues), as_matrix(fixed), samples};
        const auto fit = without_gil(run, [&, x = as_matrix(markers), y = as_span(response)](const Context& context) {
          return sparse_mixed_model(model, x, y, {.markers = all_markers, .seed = seed}, context);
        });
        return std::tuple(to_numpy(fit.effects), to_numpy(fit.squares), fit.polygenic, fit.residual, fit.parameters);
      },
      "eigenvalues"_a, "fixed"_a, "samples"_a, "markers"_a, "response"_a, "all_markers"_a, "seed"_a, "run"_a);
  py::class_<PredictionErrors>(m, "PredictionErrors")
      .def(py::init([](const Columns& covariance, const Columns& fixed, const Doubles& average) {
             const MatrixView v = as_matrix(covariance), x = as_matrix(fixed);
             const auto row = as_span(average);
             py::gil_scoped_release release;
             return PredictionErrors(v, x, row);
           }),
           "covariance"_a, "fixed"_a, "average"_a)
      .def(
          "of",
          [](const PredictionErrors& self, const Columns& cross, const Run& run) {
            const auto found =
                without_gil(run, [&, k = as_matrix(cross)](const Context& context) { return self.of(k, context); });
            return std::pair(to_numpy(found.explained), to_numpy(found.level));
          },
          "cross"_a, "run"_a);
  py::class_<LinkageIndex>(m, "LinkageIndex")
      .def(py::init<Index, double>(), "samples"_a, "min_r2"_a)
      .def(
          "add",
          [](LinkageIndex& self, const Columns& centred, const Integers& earliest, const Run& run) {
            const auto found = without_gil(run, [&, x = as_matrix(centred), from = as_span(earliest)](
                                                    const Context& context) { return self.add(x, from, context); });
            return py::array_t<int>({found.cols(), found.rows()}, found.col(0));
          },
          "centred"_a, "earliest"_a, "run"_a)
      .def("keep", [](LinkageIndex& self, const Integers& variants) { self.keep(as_span(variants)); }, "variants"_a);
}
