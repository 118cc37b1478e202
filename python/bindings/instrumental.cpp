#include "convert.hpp"
#include "instrumental/corroboration.hpp"
#include "instrumental/groups.hpp"
#include "instrumental/select.hpp"
#include "links.hpp"
#include "runtime/columns.hpp"

using namespace locusnet;

namespace {

namespace iv = instrumental;
using Callback = py::typing::Callable<py::object(py::ellipsis)>;
using Named = py::typing::Dict<py::str, py::object>;

// Terms, with the arrays that they borrow.
struct HeldTerms {
  Doubles y;
  Columns x, z;
  iv::Terms terms;
};

iv::Mask as_mask(const Integers& flags) { return {flags.data(), flags.data() + flags.size()}; }

py::array_t<bool> flags_of(const iv::Mask& mask) {
  return field(mask, [](char flag) { return flag != 0; });
}

// Each callback takes the GIL again, on the calling thread.
iv::Genotypes genotypes_of(const Callback& load, const Callback& distinct, const Callback& find_eqtls,
                           const Integers& in_map_order) {
  const auto loaded = [load](const iv::Indices& variants) {
    py::gil_scoped_acquire gil;
    constexpr Index step = 4096;  // In pieces, so that they are never held twice.
    Matrix calls;
    for (Index first = 0, count = std::ssize(variants); first == 0 || first < count; first += step) {
      const auto piece = load(Integers(std::min(step, count - first), variants.data() + first)).cast<Columns>();
      if (first == 0) calls = Matrix(as_matrix(piece).rows, count);
      std::copy_n(piece.data(), piece.size(), calls.col(first));
    }
    return calls;
  };
  const auto arranged = [distinct](const iv::Indices& variants) {
    py::gil_scoped_acquire gil;
    return as_vector(distinct(to_numpy(variants)).cast<Integers>());
  };
  const auto found = [find_eqtls](Matrix targets) {
    py::gil_scoped_acquire gil;
    std::vector<SparseFit> fits;
    for (const py::handle fit : find_eqtls(to_numpy(std::move(targets)))) {
      const auto [variants, coef] = fit.cast<std::pair<Integers, Doubles>>();
      fits.push_back({as_vector(variants), {coef.data(), coef.data() + coef.size()}});
    }
    return fits;
  };
  return {loaded, arranged, found, as_vector(in_map_order)};
}

Named named(iv::Instruments&& found) {
  return py::dict("z"_a = to_numpy(std::move(found.z)), "variants"_a = found.variants,
                  "barred"_a = flags_of(found.barred), "plain"_a = flags_of(found.plain));
}

Named named(iv::Background&& found) {
  return py::dict("kinship"_a = found.kinship, "h2"_a = found.h2, "direct"_a = to_numpy(found.direct),
                  "structure"_a = to_numpy(std::move(found.structure)), "basis"_a = to_numpy(std::move(found.basis)),
                  "genes"_a = found.genes, "variants"_a = to_numpy(std::move(found.variants)));
}

Named named(const IvgcFit& fit) {
  const auto of = [&](auto member) { return field(fit.genes, member); };
  return py::dict("effect"_a = of(&GeneEffect::effect), "penalised_effect"_a = of(&GeneEffect::penalised_effect),
                  "selected"_a = of(&GeneEffect::selected), "uncorroborated"_a = of(&GeneEffect::uncorroborated),
                  "label"_a = of(&GeneEffect::group), "p"_a = of(&GeneEffect::p), "q"_a = of(&GeneEffect::q),
                  "iv_effect"_a = of(&GeneEffect::iv_effect), "iv_low"_a = of(&GeneEffect::iv_low),
                  "iv_high"_a = of(&GeneEffect::iv_high), "conditional_f"_a = of(&GeneEffect::conditional_f),
                  "pleiotropy_p"_a = of(&GeneEffect::pleiotropy_p),
                  "corroboration_p"_a = of(&GeneEffect::corroboration_p));
}

Named named(iv::Selection&& found) {
  const py::dict resampling("leads"_a = found.leads, "bars"_a = to_numpy(found.bars),
                            "corroborated"_a = flags_of(found.corroborated), "trait"_a = to_numpy(found.reduced_trait),
                            "noise"_a = found.noise);
  py::object background = py::none();
  if (found.background) background = named(std::move(*found.background));
  return py::dict("genes"_a = named(found.fit), "plain"_a = named(std::move(found.plain)),
                  "instruments"_a = named(std::move(found.instruments)), "background"_a = background,
                  "resampling"_a = resampling, "penalty"_a = found.fit.penalty, "l1_ratio"_a = found.fit.l1_ratio,
                  "converged"_a = found.fit.converged);
}

void bind_equation(py::module_& m) {
  py::class_<iv::Equation>(m, "Equation")
      .def_property_readonly("residual",
                             [](const iv::Equation& self) {
                               return py::array_t<double>(std::ssize(self.residual()), self.residual().data());
                             })
      .def(
          "partialled",
          [](const iv::Equation& self, const Columns& z) { return to_numpy(self.partialled(as_matrix(z))); }, "z"_a)
      .def(
          "strength",
          [](const iv::Equation& self, const Columns& x, const Columns& own) {
            std::vector<double> strength(as_matrix(x).cols);
            for (Index j = 0; j < std::ssize(strength); ++j) {
              strength[j] = self.strength(as_matrix(x).column(j), as_matrix(own).column(j));
            }
            return to_numpy(strength);
          },
          "x"_a, "own"_a);

  py::class_<HeldTerms>(m, "Terms")
      .def(py::init([](const Doubles& y, const Columns& x, const Columns& z, Index df) {
             return HeldTerms{y, x, z, {as_span(y), as_matrix(x), as_matrix(z), df}};
           }),
           "y"_a, "x"_a, "z"_a, "df"_a)
      .def(
          "equation",
          [](const HeldTerms& self, const Integers& kept) { return iv::Equation(self.terms, as_span(kept)); }, "kept"_a)
      .def(
          "penalty", [](const HeldTerms& self, double by_chance) { return self.terms.penalty(by_chance); },
          "by_chance"_a)
      .def(
          "stepwise",
          [](const HeldTerms& self, const Doubles& penalties, const Integers& start) {
            return self.terms.stepwise(as_span(penalties), as_vector(start), {});
          },
          "penalties"_a, "start"_a)
      .def("collinear_groups", [](const HeldTerms& self) { return to_numpy(iv::collinear_groups(self.terms, {})); })
      .def(
          "own_variation_p",
          [](const HeldTerms& self, const Integers& causes, const Integers& labels) {
            const iv::AdjustedScores adjusted(self.terms, as_vector(causes), as_vector(labels), {});
            std::vector<double> p;
            for (Index gene = 0; gene < self.terms.size(); ++gene) p.push_back(adjusted.p(gene));
            return to_numpy(p);
          },
          "causes"_a, "labels"_a)
      .def(
          "group_around",
          [](const HeldTerms& self, iv::Indices leads) {
            const iv::Terms& terms = self.terms;
            const auto labels = iv::group_around(leads, terms, iv::OwnParts(terms), iv::collinear_groups(terms, {}));
            return std::pair(leads, to_numpy(labels));
          },
          "leads"_a)
      .def(
          "predicted_effect_p",
          [](const HeldTerms& self, const Integers& others, Index gene, double effect, const Integers& left_out,
             double excess_noise) {
            iv::Equation equation(self.terms, as_span(others));
            equation.inflate_noise(excess_noise);
            const iv::OwnParts parts(self.terms);
            return iv::predicted_effect_p(self.terms, equation, {parts, equation, as_mask(left_out)}, gene, effect);
          },
          "others"_a, "gene"_a, "effect"_a, "left_out"_a, "excess_noise"_a)
      .def(
          "corroboration_p",
          [](const HeldTerms& self, const Integers& others, Index gene, const Doubles& instrument,
             const Columns& linked, Index variants, const Doubles& r2, bool measured, double excess_noise) {
            iv::Equation equation(self.terms, as_span(others));
            equation.inflate_noise(excess_noise);
            const iv::OwnParts parts(self.terms);
            const iv::OwnEvidence own(parts, equation);
            iv::Indices causes = as_vector(others);
            causes.push_back(static_cast<int>(gene));
            iv::AdjustedScores adjusted(self.terms, causes, iv::collinear_groups(self.terms, {}), {});
            for (double& t : adjusted.t) t /= excess_noise;
            return iv::corroboration_p(self.terms, equation, measured ? &own : nullptr, adjusted, as_span(r2),
                                       {gene, as_span(instrument), as_matrix(linked), variants});
          },
          "others"_a, "gene"_a, "instrument"_a, "linked"_a, "variants"_a, "r2"_a, "measured"_a, "excess_noise"_a);
}

}  // namespace

void bind_instrumental(py::module_& m) {
  bind_equation(m);
  m.attr("most_spaced_variants") = iv::most_spaced_variants;
  py::class_<iv::Genotypes>(m, "Genotypes")
      .def(py::init(&genotypes_of), "load"_a, "distinct"_a, "find_eqtls"_a, "in_map_order"_a);
  m.def(
      "linked_to",
      [](const Columns& variants, const Doubles& instrument) {
        return to_numpy(iv::linked_to(as_matrix(variants), as_span(instrument)));
      },
      "variants"_a, "instrument"_a);
  m.def(
      "with_graph",
      [](const Doubles& p, const Doubles& q, const Integers& usable, const LinkRows& graph, const Callback& test) {
        const auto of = [&](int gene, const iv::Supporters& supporters, const iv::Mask& adjacent) {
          return test(gene, supporters, flags_of(adjacent)).cast<double>();
        };
        return to_numpy(iv::with_graph(as_span(p), as_span(q), as_mask(usable), as_links(graph), of));
      },
      "p"_a, "q"_a, "usable"_a, "graph"_a, "test"_a);
  m.def(
      "fit_background",
      [](const iv::Genotypes& genotypes, const HeldTerms& held, const Integers& instruments,
         const Columns& relationships, const Run& run) {
        return named(without_gil(run, [&, x = as_matrix(held.x), z = as_matrix(held.z), used = as_vector(instruments),
                                       related = as_matrix(relationships)](const Context& context) {
          return iv::Background::fit(genotypes, held.terms.y, x, z, held.terms.df, used, related, context);
        }));
      },
      "genotypes"_a, "terms"_a, "instruments"_a, "relationships"_a, "run"_a);
  m.def(
      "instruments_apart_from",
      [](const iv::Genotypes& genotypes, const Columns& genes, const Integers& observed, Index samples,
         const Columns& residuals, const Columns& structure, const Columns& z, const std::vector<iv::Indices>& variants,
         const Integers& barred) {
        const iv::FirstStage first = {genotypes, as_matrix(genes), as_span(observed), samples, false};
        const iv::Instruments plain = {copy_of(as_matrix(z)), variants, as_mask(barred),
                                       iv::Mask(variants.size(), true)};
        std::vector<iv::Column> columns;
        for (Index gene = 0; gene < first.genes.cols; ++gene) columns.push_back(as_matrix(residuals).column(gene));
        return named(first.apart_from(columns, as_matrix(structure), plain));
      },
      "genotypes"_a, "genes"_a, "observed"_a, "samples"_a, "residuals"_a, "structure"_a, "z"_a, "variants"_a,
      "barred"_a);
  m.def(
      "fit_ivgc",
      [](const Columns& variants, const Columns& genes, const Doubles& trait, const Columns& covariates,
         const LinkRows& graph, const Integers& folds) {
        const IvgcData data = {as_matrix(variants), as_matrix(genes), as_span(trait), as_matrix(covariates)};
        return named(fit_ivgc(data, as_links(graph), as_span(folds)));
      },
      "variants"_a, "genes"_a, "trait"_a, "covariates"_a, "graph"_a, "folds"_a,
      "The library's entry, for comparing it with select_genes.");
  m.def(
      "select_genes",
      [](const iv::Genotypes& genotypes, const Columns& genes, const Integers& observed, Index samples, bool cis_only,
         const Doubles& trait, const std::vector<iv::Indices>& saved_variants, const Doubles& saved_variance,
         const std::vector<Integers>& missing, const Columns& relationships, const LinkRows& graph,
         const Integers& order, const Columns& basis, const Integers& folds, Penalty::Shape shape, const Run& run) {
        const iv::Problem problem = {{genotypes, as_matrix(genes), as_span(observed), samples, cis_only},
                                     as_span(trait),
                                     saved_variants,
                                     as_span(saved_variance),
                                     as_lists(missing),
                                     as_matrix(relationships)};
        const iv::CrossValidation validation = {as_vector(order), as_matrix(basis), as_vector(folds)};
        return named(without_gil(run, [&](const Context& context) {
          return iv::select_genes(problem, as_links(graph), validation, shape, context);
        }));
      },
      "genotypes"_a, "genes"_a, "observed"_a, "samples"_a, "cis_only"_a, "trait"_a, "saved_variants"_a,
      "saved_variance"_a, "missing"_a, "relationships"_a, "graph"_a, "order"_a, "basis"_a, "folds"_a, "shape"_a,
      "run"_a);
}
