#include "locusnet/loci.hpp"

#include "convert.hpp"
#include "locusnet/hotspots.hpp"

using namespace locusnet;

namespace {

template <class Array>
void bind_scan(py::module_& m) {
  m.def(
      "scan_trait",
      [](const NullModel& null, const Array& calls, const Doubles& trait, std::uint64_t seed, const LodOptions& options,
         const Doubles& earlier, const Run& run) {
        return without_gil(
            run, [&, x = as_matrix(calls), y = as_span(trait), own = as_span(earlier)](const Context& context) {
              return scan_trait(null, x, y, static_cast<int>(own.size()), seed, options, own, context);
            });
      },
      "null"_a, "calls"_a.noconvert(), "trait"_a, "seed"_a, "options"_a, "earlier"_a, "run"_a);
}

void bind_trait_scan(py::module_& m) {
  py::class_<LodOptions>(m, "LodOptions").def(py::init<bool, bool>(), "dominance"_a, "ranks"_a);
  py::class_<LodCurve>(m, "LodCurve")
      .def_property_readonly("lod", as_array(&LodCurve::lod))
      .def_property_readonly("samples", as_array(&LodCurve::samples))
      .def_property_readonly("null_lod", as_array(&LodCurve::null_lod))
      .def_property_readonly("scale", [](const LodCurve& self) {
        return std::array{"values", "ranks", "log odds"}[static_cast<int>(self.scale)];
      });
  py::class_<LodPeak>(m, "LodPeak")
      .def_readonly("variant", &LodPeak::variant)
      .def_readonly("lod", &LodPeak::lod)
      .def_readonly("first", &LodPeak::first)
      .def_readonly("last", &LodPeak::last)
      .def_readonly("effect", &LodPeak::effect)
      .def_readonly("dominance", &LodPeak::dominance)
      .def_readonly("explained", &LodPeak::explained);
  bind_scan<Calls>(m);
  bind_scan<Columns>(m);
  m.def(
      "lod_threshold", [](const Doubles& null_lod, double level) { return lod_threshold(as_span(null_lod), level); },
      "null_lod"_a, "level"_a);
  m.def(
      "genome_wide_p",
      [](const NullModel& null, const Doubles& null_lod, double lod) {
        return genome_wide_p(null, as_span(null_lod), lod);
      },
      "null"_a, "null_lod"_a, "lod"_a);
  m.def(
      "proxy_distance",
      [](const Columns& variants, const Doubles& positions) {
        return proxy_distance(as_matrix(variants), as_span(positions));
      },
      "variants"_a.noconvert(), "positions"_a);
  m.def(
      "find_peaks",
      [](const NullModel& null, const Columns& calls, const Doubles& trait, double threshold, const LodOptions& options,
         const Run& run) {
        return without_gil(run, [&, x = as_matrix(calls), y = as_span(trait)](const Context& context) {
          return find_peaks(null, x, y, threshold, options, context);
        });
      },
      "null"_a, "calls"_a.noconvert(), "trait"_a, "threshold"_a, "options"_a, "run"_a);
}

py::typing::Dict<py::str, py::array> table_of(const std::vector<Mediator>& genes) {
  return py::dict("probability"_a = field(genes, &Mediator::mediation),
                  "lod_drop"_a = field(genes, &Mediator::lod_drop), "separate"_a = field(genes, &Mediator::separate),
                  "reaction"_a = field(genes, &Mediator::reaction), "unrelated"_a = field(genes, &Mediator::unrelated),
                  "eqtl"_a = field(genes, &Mediator::variant), "eqtl_lod"_a = field(genes, &Mediator::eqtl_lod),
                  "r"_a = field(genes, &Mediator::correlation), "expected_r"_a = field(genes, &Mediator::expected),
                  "reaction_lod"_a = field(genes, &Mediator::reaction_lod));
}

void bind_mediation(py::module_& m) {
  py::class_<Mediation>(m, "Mediation")
      .def_property_readonly("genes", [](const Mediation& self) { return table_of(self.genes); })
      .def_readonly("lod", &Mediation::lod)
      .def_readonly("no_effect", &Mediation::no_effect)
      .def_readonly("background", &Mediation::background);
  m.def(
      "mediate",
      [](const NullModel& null, const Columns& calls, int lead, const Integers& local, const Columns& elsewhere,
         const Doubles& target, const Columns& genes, const LodOptions& options, const Run& run) {
        const LocusCalls locus{as_matrix(calls), lead, as_span(local), as_matrix(elsewhere)};
        return without_gil(run, [&, y = as_span(target), z = as_matrix(genes)](const Context& context) {
          return mediate(null, locus, y, z, options, context);
        });
      },
      "null"_a, "calls"_a.noconvert(), "lead"_a, "local"_a, "elsewhere"_a.noconvert(), "target"_a,
      "genes"_a.noconvert(), "options"_a, "run"_a);
}

void bind_hotspots(py::module_& m) {
  py::class_<Hotspot>(m, "Hotspot")
      .def_readonly("variant", &Hotspot::variant)
      .def_property_readonly("genes", as_array(&Hotspot::genes));
  m.def(
      "permuted_counts",
      [](const Columns& variants, const Adjusted& genes, const Columns& basis, double min_t, int permutations,
         Index tried, std::uint64_t seed, const Run& run) {
        return to_numpy(
            without_gil(run, [&, x = as_matrix(variants), known = as_matrix(basis)](const Context& context) {
              return permuted_counts(x, genes, known, min_t, permutations, tried, seed, context);
            }));
      },
      "variants"_a.noconvert(), "genes"_a, "basis"_a.noconvert(), "min_t"_a, "permutations"_a, "tried"_a, "seed"_a,
      "run"_a);
  m.def(
      "find_hotspots",
      [](const Columns& variants, const Integers& chromosomes, const Integers& gene, const Integers& variant,
         const Doubles& t, const Integers& local, Index df, int least) {
        std::vector<ScanHit> pairs;
        for (Index k = 0; k < gene.size(); ++k) pairs.push_back({gene.at(k), variant.at(k), t.at(k), local.at(k) != 0});
        return find_hotspots(as_matrix(variants), as_span(chromosomes), pairs, df, least);
      },
      "variants"_a.noconvert(), "chromosomes"_a, "gene"_a, "variant"_a, "t"_a, "local"_a, "df"_a, "least"_a);
  m.def(
      "rank_regulators",
      [](const Columns& variants, int lead, const Doubles& positions, double reach, const Columns& genes,
         const Integers& members, const Integers& gene, const Doubles& start, const Doubles& end, const Run& run) {
        const HotspotRegion region{as_matrix(variants), lead, as_span(positions), reach};
        std::vector<PlacedGene> candidates;
        for (Index k = 0; k < gene.size(); ++k) candidates.push_back({gene.at(k), start.at(k), end.at(k)});
        const auto found = without_gil(run, [&, z = as_matrix(genes), own = as_span(members)](const Context& context) {
          return rank_regulators(region, z, own, candidates, context);
        });
        return py::typing::Dict<py::str, py::array>(
            py::dict("gene"_a = field(found, &Regulator::gene), "score"_a = field(found, &Regulator::score),
                     "distance"_a = field(found, &Regulator::distance),
                     "eqtl_lod"_a = field(found, &Regulator::eqtl_lod), "r"_a = field(found, &Regulator::r)));
      },
      "variants"_a.noconvert(), "lead"_a, "positions"_a, "reach"_a, "genes"_a.noconvert(), "members"_a, "gene"_a,
      "start"_a, "end"_a, "run"_a);
}

}  // namespace

void bind_loci(py::module_& m) {
  bind_trait_scan(m);
  bind_mediation(m);
  bind_hotspots(m);
}
