#include "locusnet/stepwise.hpp"

#include "convert.hpp"

using namespace locusnet;

void bind_stepwise(py::module_& m) {
  py::class_<Choices>(m, "Choices")
      .def(py::init([](const Integers& cis, const std::optional<Integers>& trans, Index cis_count, Index trans_count) {
             return Choices{as_vector(cis), !trans, trans ? as_vector(*trans) : std::vector<int>(), cis_count,
                            trans_count};
           }),
           "cis"_a, "trans"_a, "cis_count"_a = 0, "trans_count"_a = 0);
  py::class_<StepwiseFit>(m, "StepwiseFit")
      .def_readonly("fit", &StepwiseFit::fit)
      .def_property_readonly("shortlist", as_array(&StepwiseFit::shortlist));
  m.def(
      "fit_stepwise",
      [](const Columns& x, const Columns& y, const std::vector<Choices>& choices, Index covariates, const Run& run) {
        return without_gil(run, [&, xs = as_matrix(x), ys = as_matrix(y)](const Context& context) {
          return fit_stepwise(xs, ys, choices, covariates, context);
        });
      },
      "x"_a.noconvert(), "y"_a.noconvert(), "choices"_a, "covariates"_a, "run"_a);
}
