#include "convert.hpp"
#include "locusnet/coexpression.hpp"
#include "locusnet/joint.hpp"
#include "locusnet/pc.hpp"

using namespace locusnet;

namespace {

py::typing::Dict<py::str, py::array> edge_table(const std::vector<Edge>& edges) {
  const auto reason = [](const Edge& edge) { return static_cast<int>(edge.reason); };
  return py::dict("source"_a = field(edges, &Edge::source), "target"_a = field(edges, &Edge::target),
                  "directed"_a = field(edges, &Edge::directed), "reason"_a = field(edges, reason),
                  "z"_a = field(edges, &Edge::z), "support"_a = field(edges, &Edge::support));
}

}  // namespace

void bind_structure(py::module_& m) {
  // In the order of Reason.
  m.attr("reasons") = std::vector<std::string>{"open",      "conflict", "unstable", "noisy data", "prior knowledge",
                                               "own locus", "eQTL",     "collider", "propagation"};
  py::class_<Constraints>(m, "Constraints")
      .def(py::init<Arrows, Arrows, std::vector<int>>(), "required"_a, "forbidden"_a, "tiers"_a);

  m.def(
      "equivalence_class",
      [](const Arrows& arrows, const std::vector<bool>& anchored, Index nodes, const Constraints& constraints) {
        std::vector<Edge> dag;
        for (const auto& [source, target] : arrows)
          dag.push_back({source, target, anchored.at(dag.size()) ? Reason::eqtl : Reason::open});
        return edge_table(equivalence_class(dag, nodes, constraints));
      },
      "arrows"_a, "anchored"_a, "nodes"_a, "constraints"_a);

  py::class_<PcGraph>(m, "PcGraph")
      .def_property_readonly("edges", [](const PcGraph& self) { return edge_table(self.edges); })
      .def_readonly("limited", &PcGraph::limited)
      .def_readonly("depth", &PcGraph::depth)
      .def_readonly("tests", &PcGraph::tests);
  m.def(
      "pc",
      [](const Columns& correlation, Index samples, double alpha, double fdr, int max_depth,
         const Constraints& constraints, const Run& run) {
        const PcOptions options{.alpha = alpha, .fdr = fdr, .max_depth = max_depth, .constraints = constraints};
        return without_gil(run, [&, view = as_matrix(correlation)](const Context& context) {
          return pc(view, samples, options, context);
        });
      },
      "correlation"_a.noconvert(), "samples"_a, "alpha"_a, "fdr"_a, "max_depth"_a, "constraints"_a, "run"_a);

  m.def(
      "correlation_spread",
      [](const Columns& genes, const Run& run) {
        const CorrelationSpread spread = without_gil(
            run, [view = as_matrix(genes)](const Context& context) { return correlation_spread(view, context); });
        return std::pair(to_numpy(spread.mean), to_numpy(spread.sd));
      },
      "genes"_a.noconvert(), "run"_a);
  m.def(
      "target_scores",
      [](const Columns& genes, const py::array_t<double>& mean, const py::array_t<double>& sd, Index regulator) {
        const CorrelationSpread spread = {{mean.data(), mean.data() + mean.size()}, {sd.data(), sd.data() + sd.size()}};
        const TargetScores found = target_scores(as_matrix(genes), spread, regulator);
        return std::pair(to_numpy(found.score), to_numpy(found.correlation));
      },
      "genes"_a.noconvert(), "mean"_a, "sd"_a, "regulator"_a);
  m.def(
      "find_modules",
      [](const Integers& sources, const Integers& targets, const py::array_t<double>& weights, Index genes) {
        std::vector<Edge> edges;
        for (Index e = 0; e < weights.size(); ++e)
          edges.push_back({.source = sources.at(e), .target = targets.at(e), .probability = weights.at(e)});
        return to_numpy(find_modules(edges, genes));
      },
      "sources"_a, "targets"_a, "weights"_a, "genes"_a);

  py::enum_<JointModel>(m, "JointModel")
      .value("none", JointModel::none)
      .value("best", JointModel::best)
      .value("propagating", JointModel::propagating)
      .value("adjusted", JointModel::adjusted);
  py::class_<JointNetwork>(m, "JointNetwork")
      .def_readonly("model", &JointNetwork::model)
      .def_property_readonly("edges", [](const JointNetwork& self) { return edge_table(self.edges); })
      .def_property_readonly("edge_probabilities",
                             [](const JointNetwork& self) {
                               return std::pair(field(self.edges, &Edge::probability),
                                                field(self.edges, &Edge::arrow_probability));
                             })
      .def_property_readonly("probabilities",
                             [](const JointNetwork& self) {
                               const auto& all = self.probabilities;
                               return std::tuple(field(all, &ArrowProbability::source),
                                                 field(all, &ArrowProbability::target),
                                                 field(all, &ArrowProbability::probability));
                             })
      .def_readonly("noisy_share", &JointNetwork::noisy_share)
      .def_readonly("hotspots", &JointNetwork::hotspots)
      .def_readonly("eqtls", &JointNetwork::eqtls)
      .def_property_readonly(
          "factors", [](const py::object& self) { return borrow(self.cast<const JointNetwork&>().factors, self); })
      .def_readonly("propagating_score", &JointNetwork::propagating_score)
      .def_readonly("adjusted_score", &JointNetwork::adjusted_score);
  m.attr("most_parents") = most_parents;
  m.def(
      "joint_network",
      [](const Columns& variants, const Columns& genes, JointModel model, int factors, Index covariates,
         const Constraints& constraints, const std::vector<Integers>& cis, bool cis_only, double cis_pairs,
         double trans_pairs, std::uint64_t seed, Index max_stored, const Integers& nearest, bool hotspots,
         bool probabilities, const Run& run) {
        const JointOptions options{model,        factors,     covariates, constraints, as_lists(cis),      cis_only,
                                   cis_pairs,    trans_pairs, seed,       max_stored,  as_vector(nearest), hotspots,
                                   probabilities};
        return without_gil(run, [&, x = as_matrix(genes), g = as_matrix(variants)](const Context& context) {
          return joint_network(g, x, options, context);
        });
      },
      "variants"_a.noconvert(), "genes"_a.noconvert(), py::kw_only(), "model"_a, "factors"_a, "covariates"_a,
      "constraints"_a, "cis"_a, "cis_only"_a, "cis_pairs"_a, "trans_pairs"_a, "seed"_a, "max_stored"_a, "nearest"_a,
      "hotspots"_a, "probabilities"_a, "run"_a);
}
