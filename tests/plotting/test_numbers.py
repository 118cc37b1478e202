"""What is drawn is what the tables hold."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import locusnet as ln
from locusnet.plotting import label, new_figure
from locusnet.plotting.genome import Genome, draw_stems
from locusnet.study import principal_components


def points(axes, name):
    """x and y of the layer whose key starts with `name`."""
    (layer,) = (own for own in (*axes.lines, *axes.collections) if own.get_label().startswith(name))
    return (layer.get_xydata() if layer in axes.lines else np.asarray(layer.get_offsets())).T


def ends(lines):
    """Of straight lines: x and y at their starts, and at their ends."""
    return np.array(lines.get_segments()).reshape(-1, 4).T


def words(figure):
    return " | ".join(text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text")))


def test_cis_eqtls_lie_on_the_diagonal_above_each_variants_genes(results):
    scan = results["EqtlScan"]
    upper, lower = scan.plot().axes
    assert len(points(upper, "cis")[0]) == scan.pairs_at_max_p.drop_duplicates(["gene", "chr"])["cis"].sum() > 5
    assert_allclose(*points(upper, "cis"), atol=1.1)
    assert_allclose(*points(results["EqtlModel"].plot().axes[0], "cis"), atol=1.1)
    assert sorted(ends(lower.collections[0])[3]) == sorted(scan.pairs_at_max_p["variant"].value_counts())
    assert "Mb" in lower.get_xlabel()


def test_a_manhattan_plot_says_what_was_not_kept(results):
    scan = results["EqtlScan"]
    gene, chromosome = scan.pairs.loc[0, ["gene", "chr"]]
    own = scan.pairs_at_max_p.query("gene == @gene and chr == @chromosome and cis")
    figure = scan.plot_manhattan(gene, chromosome=chromosome)
    assert_allclose(points(figure.axes[0], "cis"), [own["position"] / 1e6, -own["log10_p"]])
    assert "Pairs with p > 10⁻⁵ were not kept" in words(figure)
    assert [tick.get_text() for tick in scan.plot_manhattan([gene]).axes[0].get_xticklabels()] == ["1", "2"]


@pytest.mark.parametrize("cis_only", [False, True])
def test_the_qq_plot_of_kept_pairs_is_the_tail_of_the_whole(study, cis_only):
    calls = study.dosages()
    calls.iloc[:, 0] = 1.0
    study = ln.Study(genotypes=calls, expression=study.expression, variants=study.variants, genes=study.genes)
    whole, kept = (ln.scan_eqtls(study, p, cis_only=cis_only, permutations=0) for p in (1, 1e-3))
    assert whole.tests == kept.tests == len(whole.pairs) > len(kept.pairs)
    expected = -np.log10(np.arange(1, whole.tests + 1) / (whole.tests + 1))
    (axes,) = kept.plot_qq().axes
    assert_allclose(points(axes, "Observed"), np.array([expected, -whole.pairs["log10_p"]])[:, : len(kept.pairs)])
    assert f"with p ≤ 0.001, of {whole.tests:,} pairs" in axes.get_title("left")


def test_gene_effects(results):
    effects = results["GeneEffects"]
    top, axes = effects.top(4), effects.plot(count=4).axes[0]
    assert_allclose(points(axes, "Mendelian randomisation")[0], top["iv_effect"])
    assert_allclose(points(axes, "Ordinary")[0], top["naive_effect"])
    assert_allclose(points(axes, "Selected")[0], top["effect"].where(top["selected"]))
    bounded = top[np.isfinite(top["iv_low"])]
    assert_allclose(ends(axes.collections[0])[[0, 2]], bounded[["iv_low", "iv_high"]].clip(*axes.get_xlim()).T)
    assert [tick.get_text()[:24] for tick in axes.get_yticklabels()] == list(map(label, top.index))
    assert "$trait$ per unit of expression" in axes.get_xlabel()

    named = top.index[::-1]
    shares = points(effects.plot_stability(named).axes[0], "Selected")[0]
    assert_allclose(shares, top["stability"].where(top["selected"])[named])
    tests = effects.genes.assign(group=effects.genes["group"].fillna(effects.genes.index.to_series()))
    p = tests.dropna(subset="p").drop_duplicates("group")["p"]
    assert_allclose(points(effects.plot_qq().axes[0], "Mendelian randomisation")[1], -np.log10(np.sort(p)))


def test_an_unbounded_interval_runs_off_the_plot_and_has_a_key(results):
    effects = results["GeneEffects"]
    figure = replace(effects, genes=effects.genes.assign(iv_low=-np.inf, iv_high=np.inf)).plot(count=1)
    assert_allclose(ends(figure.axes[0].collections[0])[[0, 2], 0], figure.axes[0].get_xlim())
    assert "Unbounded" in words(figure)


def test_curves(results):
    effects = results["VaryingEffects"]
    gene = effects.top(1).index[0]
    curve, (axes,) = effects.curves.query("gene == @gene"), effects.plot([gene]).axes
    assert_allclose(points(axes, "Effect"), curve[["at", "effect"]].T)
    assert set(axes.collections[0].get_paths()[0].vertices[:, 1]) == {*curve["low"], *curve["high"]}


def test_the_other_forest_plots(results):
    comparison, test, validation = results["NetworkComparison"], results["DagTest"], results["TraitValidation"]
    group, estimates = next(iter(comparison.networks)), results["HeritabilityTable"].estimates
    for figure, name, values in [
        (comparison.plot(), f"Group {group}", comparison.edges.sort_values(["q", "p"])[f"weight_{group}"]),
        (test.plot(), "Likelihood", -np.log10(test.edges["p_model"].clip(1e-20))),
        (validation.plot_accuracy(), "gblup", validation.scores.query("method == 'gblup' and kind == 'genetic'")["r"]),
        (results["HeritabilityTable"].plot(), "Heritability", estimates["heritability"].sort_values(ascending=False)),
    ]:
        assert_allclose(points(figure.axes[0], name)[0], values)


def test_accuracies_have_intervals(results):
    validation = results["TraitValidation"]
    scores = validation.scores.query("kind == 'genetic'")
    bars = np.vstack([own.get_segments() for own in validation.plot_accuracy().axes[0].collections])[:, :, 0]
    assert_allclose(np.arctanh(bars[:, 1]) - np.arctanh(scores["r"]), 1.96 / np.sqrt(scores["n"] - 3), rtol=1e-3)


def test_posterior(results):
    posterior = results["Posterior"]
    edges, trace = posterior.edges, posterior.traces[posterior.diagnostics.index[0]]
    assert_allclose(points(posterior.plot_probabilities().axes[1], "Edge, sel")[1], edges["pip"][edges["selected"]])
    assert_allclose(np.hstack([line.get_ydata() for line in posterior.plot_traces().axes[0].lines]), trace)


def test_trait_models(results):
    model, validation = results["TraitModel"], results["TraitValidation"]
    trait = model.traits.index[1]
    effects = model.total_effects[trait] * model.variants["sd_count"]
    assert_allclose(ends(model.plot([trait]).axes[0].collections[0])[3], effects)
    drawn = validation.plot([trait], method="gblup").axes[0].lines[0].get_xydata().T
    assert_allclose(drawn, [validation.predictions("gblup")[trait], validation.observed[trait]])


@pytest.mark.parametrize("samples", [15, 200])
def test_the_pca_is_the_svd_of_the_standardised_table(study, samples):
    study = study.subset(samples=study.samples[:samples])
    left, sizes, _ = np.linalg.svd((study.expression - study.expression.mean()) / study.expression.std())
    scores, shares = principal_components(study, "expression")
    assert_allclose(np.abs(scores), np.abs(left[:, :2]) * np.sqrt(samples), atol=1e-8)
    assert_allclose(shares, sizes[:2] ** 2 / (sizes**2).sum())
    layers = study.plot_pca("expression", by="age").axes[0].collections
    assert len(layers) == 4
    assert_allclose(np.vstack([layer.get_offsets() for layer in layers]), scores)


def test_expression_by_genotype(study):
    gene, variant = study.genes.index[0], study.variants.index[0]
    x, y = np.asarray(study.plot_expression(gene, variant).axes[0].collections[-1].get_offsets()).T
    pairs = pd.concat([study.dosages([variant]), study.expression[gene]], axis=1).dropna()
    assert_allclose([x.round(), y], pairs.T)


def test_degrees_count_each_pair_once(results):
    counts, edges, _ = results["Kinship"].plot_degrees().axes[0].patches[0].get_data()
    assert_allclose(counts, np.histogram(np.asarray(results["Kinship"])[np.triu_indices(200, 1)], edges)[0])


@pytest.mark.parametrize("names", ["1A 1B 2 9 10 X MT scaffold_9 scaffold_10", "I II IV V IX X XI MT"])
def test_chromosomes_are_in_order_and_what_has_no_position_comes_last(names):
    names = names.split()
    positions = pd.DataFrame(
        {"chr": [*names, *names, None], "position": np.repeat([0, 50, np.nan], [len(names)] * 2 + [1])}
    )
    genome, axes = Genome("cM", positions[::-1]), new_figure(7, 2).subplots()
    genome.mark(axes, 6.5)
    assert [tick.get_text() for tick in axes.get_xticklabels()] == [*names, "?"]
    assert genome.at(positions).iloc[len(names) :].is_monotonic_increasing
    assert f"{50 * len(names)} cM" in genome.title("Variant")


def test_a_variant_without_a_place_is_drawn_at_one_place_for_all_traits():
    positions = pd.DataFrame({"chr": ["1", None, None, "1", None], "position": [1, None, None, 9, None]}, list("acbdc"))
    x = Genome("cM", positions).at(positions).to_numpy()
    assert x[0] < x[3] < x[2] < x[1] == x[4]


def test_thinned_stems_keep_their_peaks_and_become_an_image():
    heights, axes = np.random.default_rng(0).normal(size=50_000), new_figure(7, 2).subplots()
    draw_stems(axes, np.arange(len(heights)), heights, "black")
    drawn = ends(axes.collections[0])[3]
    assert len(drawn) <= 6000
    assert axes.collections[0].get_rasterized()
    assert (drawn.min(), drawn.max()) == (heights.min(), heights.max())


def test_without_positions_or_findings(study, results):
    scan = ln.scan_eqtls(ln.Study(genotypes=study.dosages(), expression=study.expression))
    upper, lower = scan.plot().axes
    assert_allclose(upper.collections[0].get_offsets()[:, 1], -scan.pairs_at_max_p.drop_duplicates("gene")["log10_p"])
    assert "no positions" in lower.get_xlabel()
    model, effects = results["EqtlModel"], results["VaryingEffects"]
    assert "No pair reaches p ≤ 10⁻⁵" in words(replace(scan, pairs=scan.pairs.iloc[:0]).plot())
    assert "No eQTL was found" in words(replace(model, effects=model.effects.iloc[:0]).plot())
    assert "No gene was selected" in words(replace(effects, genes=effects.genes.assign(selected=False)).plot())


@pytest.mark.parametrize(
    ("genes", "count", "message"),
    [(["q"], 5, "no gene named 'q'"), ([], 5, "empty"), (15, 5, "count=15"), (None, 0, "count")],
)
def test_bad_arguments_name_the_cure(results, genes, count, message):
    with pytest.raises(ln.InputError, match=message):
        results["GeneEffects"].plot(genes, count=count)
