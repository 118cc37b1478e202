#include "convert.hpp"
#include "locusnet/gwas.hpp"

using namespace locusnet;

namespace {

using Arrays = py::typing::Dict<py::str, py::array>;

template <class T>
py::array_t<T> joined(const std::vector<Signal>& signals, std::vector<T> Signal::* member) {
  std::vector<T> all;
  for (const Signal& signal : signals) all.insert(all.end(), (signal.*member).begin(), (signal.*member).end());
  return to_numpy(all);
}

// The first five arrays have an entry for each signal, and the others `size` entries for each.
Arrays as_arrays(const std::vector<Signal>& signals) {
  return py::dict("gene"_a = field(signals, &Signal::gene), "probability"_a = field(signals, &Signal::probability),
                  "set_size"_a = field(signals, &Signal::set_size), "purity"_a = field(signals, &Signal::purity),
                  "size"_a = field(signals, [](const Signal& signal) { return std::ssize(signal.variants); }),
                  "variant"_a = joined(signals, &Signal::variants), "alpha"_a = joined(signals, &Signal::alpha),
                  "mean"_a = joined(signals, &Signal::mean), "sd"_a = joined(signals, &Signal::sd));
}

std::vector<Signal> as_signals(const Arrays& arrays) {
  using Singles = py::array_t<float, py::array::c_style | py::array::forcecast>;
  const Integers gene(arrays["gene"]), set_size(arrays["set_size"]), size(arrays["size"]), variant(arrays["variant"]);
  const Doubles probability(arrays["probability"]);
  const Singles alpha(arrays["alpha"]), mean(arrays["mean"]), sd(arrays["sd"]);
  std::vector<Signal> signals;
  for (Index at = 0, first = 0; at < gene.size(); first += size.at(at++)) {
    const auto part = [&](const auto& array) {
      if (first + size.at(at) > array.size()) throw std::invalid_argument("the signals lack entries");
      return std::vector(array.data() + first, array.data() + first + size.at(at));
    };
    signals.push_back(
        {gene.at(at), probability.at(at), part(variant), part(alpha), part(mean), part(sd), set_size.at(at)});
  }
  return signals;
}

py::typing::Dict<py::str, py::object> described(const GwasFit& fit) {
  const auto& genes = fit.genes;
  const py::dict table("pip"_a = field(genes, &CausalGene::pip), "effect"_a = field(genes, &CausalGene::effect),
                       "signals"_a = field(genes, &CausalGene::signals), "group"_a = field(genes, &CausalGene::group),
                       "z"_a = field(genes, &CausalGene::z),
                       "pip_without_graph"_a = field(genes, &CausalGene::pip_without_graph),
                       "tissue"_a = field(genes, &CausalGene::tissue), "region"_a = field(genes, &CausalGene::region),
                       "conflict"_a = field(genes, &CausalGene::conflict));
  return py::dict("genes"_a = table, "direct"_a = as_arrays(fit.direct), "starts"_a = to_numpy(fit.region_starts),
                  "conflicts"_a = to_numpy(fit.conflicts), "variant_prior"_a = fit.variant_prior,
                  "eqtl_prior"_a = fit.eqtl_prior, "gene_priors"_a = fit.gene_priors, "background"_a = fit.background,
                  "graph_exponent"_a = fit.graph_exponent, "signals"_a = fit.signals,
                  "unconverged"_a = fit.unconverged);
}

}  // namespace

void bind_finemap(py::module_& m) {
  m.def(
      "fine_map",
      [](const Adjusted& variants, const Adjusted& genes, const std::vector<Integers>& candidates, int covariates,
         int max_signals, double coverage, double min_purity, const Integers& usable, const Run& run) {
        const auto lists = as_lists(candidates);
        const FineMapOptions options = {covariates, max_signals, coverage, min_purity, as_span(usable)};
        const FineMap fit = without_gil(
            run, [&](const Context& context) { return fine_map(variants, genes, lists, options, context); });
        return std::tuple(as_arrays(fit.signals), to_numpy(fit.proxy_r2), to_numpy(fit.unconverged));
      },
      "variants"_a, "genes"_a, "candidates"_a, "covariates"_a, "max_signals"_a, "coverage"_a, "min_purity"_a,
      "usable"_a, "run"_a);
  m.def(
      "colocalise",
      [](const Arrays& first, const Arrays& second) -> Arrays {
        const auto pairs = colocalise(as_signals(first), as_signals(second));
        return py::dict("first"_a = field(pairs, &Sharing::first), "second"_a = field(pairs, &Sharing::second),
                        "shared"_a = field(pairs, &Sharing::probability), "variant"_a = field(pairs, &Sharing::variant),
                        "direction"_a = field(pairs, &Sharing::direction));
      },
      "first"_a, "second"_a);
  m.def(
      "select_genes",
      [](const Integers& chromosomes, const Doubles& positions, const Doubles& z, const py::object& read,
         double panel_samples, const std::vector<Arrays>& tissues, int genes,
         const std::vector<std::array<int, 2>>& graph, bool direct_eqtls, std::uint64_t seed, const Run& run) {
        std::vector<std::vector<Signal>> signals;
        for (const Arrays& tissue : tissues) signals.push_back(as_signals(tissue));
        const auto from_python = [&](std::span<const int> variants) {
          py::gil_scoped_acquire gil;
          const Columns calls(read(to_numpy(std::vector(variants.begin(), variants.end()))));
          const MatrixView view = as_matrix(calls);
          py::gil_scoped_release release;
          Matrix copy(view.rows, view.cols);
          std::copy_n(view.data, view.rows * view.cols, copy.col(0));
          return copy;
        };
        const Gwas gwas = {as_span(chromosomes), as_span(positions), as_span(z)};
        const GwasOptions options = {.graph = graph, .direct_eqtls = direct_eqtls, .seed = seed};
        return described(without_gil(run, [&](const Context& context) {
          return select_genes(gwas, {from_python, panel_samples}, signals, genes, options, context);
        }));
      },
      "chromosomes"_a, "positions"_a, "z"_a, "read"_a, "panel_samples"_a, "tissues"_a, "genes"_a, "graph"_a,
      "direct_eqtls"_a, "seed"_a, "run"_a);
}
