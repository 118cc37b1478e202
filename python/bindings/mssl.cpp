#include "locusnet/mssl.hpp"

#include "convert.hpp"

using namespace locusnet;

void bind_mssl(py::module_& m) {
  py::class_<MsslFit>(m, "MsslFit")
      .def_property_readonly("effects",
                             [](const MsslFit& fit) -> py::typing::Dict<py::str, py::array> {
                               return py::dict("gene"_a = field(fit.effects, &MsslEffect::gene),
                                               "variant"_a = field(fit.effects, &MsslEffect::variant),
                                               "effect"_a = field(fit.effects, &MsslEffect::effect),
                                               "slab"_a = field(fit.effects, &MsslEffect::slab_probability));
                             })
      .def_property_readonly("precision",
                             [](const py::object& self) { return borrow(self.cast<const MsslFit&>().precision, self); })
      .def_readonly("least_slab_edge", &MsslFit::least_slab_edge)
      .def_readonly("effect_share", &MsslFit::effect_share)
      .def_readonly("edge_share", &MsslFit::edge_share)
      .def_readonly("log_posterior", &MsslFit::log_posterior)
      .def_readonly("converged", &MsslFit::converged)
      .def_readonly("stable", &MsslFit::stable);
  using Ladder = std::pair<double, std::vector<double>>;
  m.def(
      "fit_mssl",
      [](const Columns& variants, const Columns& genes, const Run& run, bool joint, const Ladder& effects,
         const Ladder& edges, bool published, double tolerance, Index covariates) {
        const MsslOptions options{.search = joint ? MsslOptions::Search::joint : MsslOptions::Search::conditional,
                                  .effects = {effects.first, effects.second},
                                  .edges = {edges.first, edges.second},
                                  .published = published,
                                  .tolerance = tolerance,
                                  .covariates = covariates};
        return without_gil(run, [&, g = as_matrix(variants), x = as_matrix(genes)](const Context& context) {
          return fit_mssl(g, x, options, context);
        });
      },
      "variants"_a.noconvert(), "genes"_a.noconvert(), "run"_a, py::kw_only(), "joint"_a = false,
      "effects"_a = Ladder(), "edges"_a = Ladder(), "published"_a = false, "tolerance"_a = MsslOptions().tolerance,
      "covariates"_a = 0);
}
