#include "convert.hpp"
#include "locusnet/expression.hpp"
#include "locusnet/null_model.hpp"
#include "locusnet/relatives.hpp"
#include "model/components.hpp"
#include "model/linkage.hpp"
#include "model/multiple_testing.hpp"

using namespace locusnet;

namespace {

py::typing::Dict<py::str, py::array> table_of(const std::vector<Heritability>& fits) {
  return py::dict("h2"_a = field(fits, &Heritability::h2), "se"_a = field(fits, &Heritability::se),
                  "deviance"_a = field(fits, &Heritability::deviance),
                  "null_deviance"_a = field(fits, &Heritability::null_deviance),
                  "identified"_a = field(fits, &Heritability::identified));
}

using PythonBlocks = std::vector<std::pair<Columns, Doubles>>;

PythonBlocks blocks_of(const py::object& self) {
  PythonBlocks blocks;
  for (const auto& [axes, values] : self.cast<const Spectrum&>().blocks())
    blocks.emplace_back(borrow(axes, self), to_numpy(values));
  return blocks;
}

Spectrum spectrum_of(const std::pair<PythonBlocks, Integers>& state) {
  std::vector<Spectrum::Block> blocks;
  for (const auto& [axes, values] : state.first) {
    blocks.push_back(
        {Matrix(as_matrix(axes).rows, as_matrix(axes).cols), {values.data(), values.data() + values.size()}});
    std::copy_n(axes.data(), axes.size(), blocks.back().axes.col(0));
  }
  return {std::move(blocks), as_vector(state.second)};
}

void bind_spectrum(py::module_& m) {
  m.def(
      "genomic_kinship",
      [](const Columns& standardised, const Doubles& weights, const Run& run) {
        return to_numpy(
            without_gil(run, [markers = as_matrix(standardised), own = as_span(weights)](const Context& context) {
              return genomic_kinship(markers, own, context);
            }));
      },
      "standardised"_a, "weights"_a, "run"_a);
  py::class_<Spectrum>(m, "Spectrum")
      .def(py::init<Index>(), "samples"_a)
      .def(py::init([](const PythonBlocks& blocks, const Integers& rows) { return spectrum_of({blocks, rows}); }),
           "blocks"_a, "rows"_a)
      .def_static(
          "of_families",
          [](const std::vector<Columns>& kinships, const Integers& rows, const Run& run) {
            std::vector<MatrixView> views;
            for (const Columns& kinship : kinships) views.push_back(as_matrix(kinship));
            return without_gil(
                run, [&, own = as_vector(rows)](const Context&) { return Spectrum::of_families(views, own); });
          },
          "kinships"_a, "rows"_a, "run"_a)
      .def_static(
          "of_markers",
          [](const Columns& standardised, const Run& run) {
            return without_gil(run, [markers = as_matrix(standardised)](const Context& context) {
              return Spectrum::of_markers(markers, context);
            });
          },
          "standardised"_a, "run"_a)
      .def_property_readonly("samples", &Spectrum::samples)
      .def(
          "rotate",
          [](const Spectrum& self, const Columns& columns, const Run& run) {
            return to_numpy(without_gil(
                run, [&, view = as_matrix(columns)](const Context& context) { return self.rotate(view, context); }));
          },
          "columns"_a, "run"_a)
      .def_property_readonly("blocks", &blocks_of)
      .def_property_readonly("eigenvalues", [](const Spectrum& self) { return to_numpy(self.eigenvalues()); })
      .def(
          "reordered", [](const Spectrum& self, const Integers& order) { return self.reordered(as_span(order)); },
          "order"_a)
      .def(
          "whiten",
          [](const Spectrum& self, const Columns& columns, double h2, double power, const Run& run) {
            return to_numpy(without_gil(run, [&, view = as_matrix(columns)](const Context& context) {
              return self.whiten(view, h2, power, context);
            }));
          },
          "columns"_a, "h2"_a, "power"_a, "run"_a)
      .def(
          "reml",
          [](const Spectrum& self, const Columns& responses, const Columns& fixed, Index samples, const Run& run) {
            return table_of(
                without_gil(run, [&, y = as_matrix(responses), x = as_matrix(fixed)](const Context& context) {
                  return self.reml(y, x, samples, context);
                }));
          },
          "responses"_a, "fixed"_a, "samples"_a, "run"_a)
      .def(
          "nodewise_reml",
          [](const Spectrum& self, const Columns& nodes, const Columns& fixed, const Run& run) {
            NodewiseFit fit = without_gil(run, [&, y = as_matrix(nodes), x = as_matrix(fixed)](const Context& context) {
              return nodewise_reml({self.eigenvalues(), self.rotate(x), self.samples()}, self.rotate(y, context),
                                   context);
            });
            return std::pair{to_numpy(fit.h2), to_numpy(std::move(fit.partial_r))};
          },
          "nodes"_a, "fixed"_a, "run"_a)
      .def(py::pickle(
          [](const py::object& self) {
            return std::pair(blocks_of(self), Integers(to_numpy(self.cast<const Spectrum&>().rows())));
          },
          &spectrum_of));
}

void bind_null_model(py::module_& m) {
  py::class_<Adjusted>(m, "Adjusted")
      .def_property_readonly("values",
                             [](const py::object& self) { return borrow(self.cast<const Adjusted&>().values, self); })
      .def_property_readonly("mean", as_array(&Adjusted::mean))
      .def_property_readonly("scale", as_array(&Adjusted::scale))
      .def_property_readonly("missing", [](const Adjusted& self) {
        return field(self.missing, [](const auto& rows) { return std::ssize(rows); });
      });
  const auto linear_map = [](Matrix (NullModel::*map)(MatrixView, const Context&) const) {
    return [map](const NullModel& self, const Columns& columns, const Run& run) {
      return to_numpy(without_gil(
          run, [&, view = as_matrix(columns)](const Context& context) { return (self.*map)(view, context); }));
    };
  };
  py::class_<NullModel>(m, "NullModel")
      .def(py::init([](const Integers& rows, const Columns& fixed, const std::optional<Spectrum>& kinship, double h2,
                       const Doubles& weights, bool rank_residuals) {
             return NullModel(rows.size(), {as_span(rows), as_matrix(fixed), kinship.value_or(Spectrum()), h2,
                                            as_span(weights), rank_residuals});
           }),
           "rows"_a, "fixed"_a, "kinship"_a, "h2"_a, "weights"_a, "rank_residuals"_a)
      .def_property_readonly("basis",
                             [](const py::object& self) { return borrow(self.cast<const NullModel&>().basis(), self); })
      .def(
          "transform",
          [](const NullModel& self, const py::array_t<double>& table, const Integers& cols, const Integers& ranked,
             const Run& run) {
            return without_gil(run,
                               [&, view = as_table(table), across = as_span(cols), by_rank = as_span(ranked)](
                                   const Context& context) { return self.transform(view, across, by_rank, context); });
          },
          "table"_a, "cols"_a, "ranked"_a, "run"_a)
      .def(
          "transform_calls",
          [](const NullModel& self, const Calls& calls, const Integers& cols, const Run& run) {
            return without_gil(run, [&, view = as_matrix(calls), across = as_span(cols)](const Context& context) {
              return self.transform_calls(view, across, context);
            });
          },
          "calls"_a.noconvert(), "cols"_a, "run"_a)
      .def("whiten", linear_map(&NullModel::whiten), "adjusted"_a, "run"_a)
      .def("unwhiten", linear_map(&NullModel::unwhiten), "white"_a, "run"_a)
      .def(
          "heritabilities",
          [](const NullModel& self, const Columns& columns, const Run& run) {
            return table_of(without_gil(run, [&, view = as_matrix(columns)](const Context& context) {
              return self.heritabilities(view, context);
            }));
          },
          "columns"_a, "run"_a);
  m.def(
      "deal_families",
      [](const Integers& families, int count, const Integers& order) {
        return to_numpy(deal_families(as_span(families), count, as_span(order)));
      },
      "families"_a, "count"_a, "order"_a);
}

void bind_relatives(py::module_& m) {
  py::class_<Relatives>(m, "Relatives")
      .def_property_readonly("groups", as_array(&Relatives::groups))
      .def_property_readonly("families", as_array(&Relatives::families))
      .def_property_readonly("copies", as_array(&Relatives::copies))
      .def_property_readonly(
          "genotype_pcs",
          [](const py::object& self) { return borrow(self.cast<const Relatives&>().genotype_pcs, self); })
      .def_readonly("inflation", &Relatives::inflation)
      .def_readonly("related", &Relatives::related);
  m.def(
      "find_relatives",
      [](const Columns& markers, const Integers& chromosomes, const Columns& basis, const Run& run) {
        return without_gil(run, [x = as_matrix(markers), labels = as_span(chromosomes), known = as_matrix(basis)](
                                    const Context& context) { return find_relatives(x, labels, known, context); });
      },
      "markers"_a.noconvert(), "chromosomes"_a, "basis"_a.noconvert(), "run"_a);
  py::class_<MarkerKinship>(m, "MarkerKinship")
      .def(py::init([](const Columns& markers, const Integers& groups, const Integers& families, const Integers& copies,
                       const Run& run) {
             return without_gil(
                 run, [x = as_matrix(markers), a = as_vector(groups), b = as_vector(families),
                       c = as_vector(copies)](const Context& context) { return MarkerKinship(x, a, b, c, context); });
           }),
           "markers"_a.noconvert(), "groups"_a, "families"_a, "copies"_a, "run"_a, py::keep_alive<1, 2>())
      .def(
          "matrix",
          [](const MarkerKinship& self, double genomic, int without, const Run& run) {
            return to_numpy(
                without_gil(run, [&](const Context& context) { return self.matrix(genomic, without, context); }));
          },
          "genomic"_a, "without"_a, "run"_a)
      .def(
          "spectrum",
          [](const MarkerKinship& self, double genomic, int without, const Run& run) {
            return without_gil(run, [&](const Context& context) { return self.spectrum(genomic, without, context); });
          },
          "genomic"_a, "without"_a, "run"_a)
      .def(
          "genomic_share",
          [](const MarkerKinship& self, const Columns& responses, const Columns& fixed, const Run& run) {
            return without_gil(run, [&, y = as_matrix(responses), x = as_matrix(fixed)](const Context& context) {
              return self.genomic_share(y, x, context);
            });
          },
          "responses"_a, "fixed"_a, "run"_a);
}

void bind_expression(py::module_& m) {
  m.def(
      "normal_scores",
      [](const py::array_t<double>& table, double offset, const Run& run) {
        return to_numpy(without_gil(run, [&, view = as_table(table)](const Context& context) {
          return normal_scores(view, {}, {}, offset, context);
        }));
      },
      "table"_a, "offset"_a, "run"_a);
  m.def(
      "normality",
      [](const Columns& standardised, const Integers& observed) {
        const auto shapes = normality(as_matrix(standardised), as_span(observed));
        return std::pair(field(shapes, &Normality::heavy_tailed), field(shapes, &Normality::departs));
      },
      "standardised"_a, "observed"_a);
  m.def(
      "sample_weights",
      [](const Columns& genes, const Columns& basis, const Run& run) {
        return to_numpy(without_gil(run, [y = as_matrix(genes), known = as_matrix(basis)](const Context& context) {
          return sample_weights(y, known, context);
        }));
      },
      "genes"_a, "basis"_a.noconvert(), "run"_a);
  m.def(
      "saddlepoint_log_p",
      [](const Columns& calls, const Columns& residuals, const Integers& variant_of, const Integers& gene_of,
         const Doubles& z, const Run& run) {
        return to_numpy(
            without_gil(run, [x = as_matrix(calls), y = as_matrix(residuals), variants = as_span(variant_of),
                              genes = as_span(gene_of), scores = as_span(z)](const Context& context) {
              return saddlepoint_log_p(x, y, variants, genes, scores, context);
            }));
      },
      "calls"_a, "residuals"_a, "variant_of"_a, "gene_of"_a, "z"_a, "run"_a);
}

void bind_statistics(py::module_& m) {
  m.def(
      "q_values", [](const Doubles& p, std::optional<double> tests) { return to_numpy(q_values(as_span(p), tests)); },
      "p"_a, "tests"_a);
  m.def(
      "simes",
      [](const Doubles& p, const Integers& labels, int groups) {
        return to_numpy(simes(as_span(p), as_span(labels), groups));
      },
      "p"_a, "labels"_a, "groups"_a);
  m.def(
      "evenly_spaced", [](Index total, Index count) { return to_numpy(evenly_spaced(total, count)); }, "total"_a,
      "count"_a);
  m.def(
      "leading_components",
      [](const Columns& standardised, Index count, const Run& run) {
        return to_numpy(without_gil(run, [&, columns = as_matrix(standardised)](const Context& context) {
          return Components(columns, count, context).leading(count);
        }));
      },
      "standardised"_a, "count"_a, "run"_a);
  m.def(
      "components_without_each",
      [](const Columns& standardised, const Integers& parts, int count, Index wanted, const Run& run) {
        std::vector<Columns> arrays;
        for (Matrix& axes :
             without_gil(run, [&, columns = as_matrix(standardised), labels = as_span(parts)](const Context& context) {
               return components_without_each(columns, labels, count, wanted, context);
             }))
          arrays.push_back(to_numpy(std::move(axes)));
        return arrays;
      },
      "standardised"_a, "parts"_a, "count"_a, "wanted"_a, "run"_a);
}

}  // namespace

void bind_model(py::module_& m) {
  bind_spectrum(m);
  bind_null_model(m);
  bind_relatives(m);
  bind_expression(m);
  bind_statistics(m);
}
