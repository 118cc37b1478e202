import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import locusnet as ln
from locusnet import _core
from locusnet.finemap.signals import Signals
from locusnet.report import Findings
from reference.gwas import counting_others, linked_people, rebuilt
from reference.single_effects import unit_columns

pytestmark = pytest.mark.filterwarnings("ignore:The GWAS has only")


def named(result):
    return result.genes.index[result.genes["selected"]]


def gwas_of(people, effects, seed=0):
    x = unit_columns(people.dosages().to_numpy())
    sizes = pd.Series(effects, dtype=float).reindex(range(x.shape[1]), fill_value=0).to_numpy()
    blocks = np.arange(x.shape[1]) // 20
    z = (x.T @ x * (blocks[:, None] == blocks)) @ sizes + x.T @ np.random.default_rng(seed).standard_normal(len(x))
    table = people.variants.rename(columns={"counted_allele": "effect_allele"}).rename_axis("variant")
    return table.reset_index().assign(z=z, n=250_000)


def study_of(people, effects):
    x, rng = np.sqrt(len(people.samples)) * unit_columns(people.dosages().to_numpy()), np.random.default_rng(9)
    signal = {gene: sum(size * x[:, j] for j, size in own.items()) for gene, own in effects.items()}
    expression = pd.DataFrame(signal, people.samples) + rng.standard_normal((len(x), len(effects)))
    starts = [people.variants["position"].iloc[next(iter(own))] for own in effects.values()]
    return rebuilt(people, expression=expression, genes=pd.DataFrame({"chr": "1", "start": starts}, list(effects)))


def test_the_named_genes_are_causal_with_the_right_effects(made):
    ratios, priors = [], []
    for gwas, causal in (made.gwas(causal=0.25, size=12, direct=0.05, seed=seed) for seed in range(5)):
        found = ln.select_genes(made.study, gwas, ld=made.ld)
        assert found.genes["pip"].isna().equals(found.genes["status"].isin(["not testable", "sign conflict"]))
        ratios.append(found.genes["effect"][named(found)] * np.sqrt(400_000) / causal.reindex(named(found)))
        priors.append(found.priors["gene"])
    right = (ratios := pd.concat(ratios)).dropna()
    assert len(right) >= 5 * 13 - 3 * 6 * np.sqrt(5)  # One GWAS names 13 causal genes, with an sd of 6.
    assert len(right) >= 0.8 * len(ratios)
    assert right.median() == pytest.approx(1, abs=0.15)
    assert np.mean(priors) == pytest.approx(0.2, abs=0.12)


def test_two_eqtls_in_proportion_name_a_gene_and_one_does_not(people):
    study = study_of(people, {"cause": {30: 0.8, 90: 0.6}, "idle": {30: 0.8, 150: 0.8}, "lone": {410: 1}})
    found = ln.select_genes(study, gwas_of(people, {30: 12, 90: 9, 410: 10, 700: 14}))
    genes = found.genes
    assert genes["pip"]["cause"] > 0.95
    assert genes["pip"]["idle"] < 0.05 < 5 < abs(genes["z"]["idle"])
    assert 0.3 < genes["pip"]["lone"] < 0.8
    assert dict(genes["status"]) == {"cause": "ok", "idle": "ok", "lone": "one signal"}
    assert genes["effect"]["cause"] == pytest.approx(15 / 500, rel=3.5 * 0.08)  # Its sd is 8%.
    assert "rs700" in set(found.direct_variants.dropna(subset="set")["variant"])
    assert ln.select_genes(study, gwas_of(people, {410: 10}), direct_eqtls=False).genes["pip"]["lone"] > 0.95


def test_genes_with_one_eqtl_in_common_form_a_group(people):
    study = study_of(people, {"a": {30: 1}, "b": {30: -1}, "c": {410: 1}})
    genes = ln.select_genes(study, gwas_of(people, {30: 10, 410: 10})).genes
    assert genes["group"]["a"] == genes["group"]["b"]
    assert pd.isna(genes["group"]["c"])
    assert genes["pip"]["a"] == pytest.approx(genes["pip"]["b"], abs=0.15)


def test_a_gene_does_not_absorb_two_signals_that_others_explain_better(people):
    """The gene's two weights are estimated to 10% each, so their ratio of 1 cannot pass for the signals' ratio of 4."""
    study = study_of(people, {"both": {30: 0.5, 90: 0.5}, "left": {30: 1}, "right": {90: 1}})
    assert ln.select_genes(study, gwas_of(people, {30: 32, 90: 8})).genes["pip"]["both"] < 0.3


def test_direct_effects_of_eqtls_name_no_gene(made):
    gwas = (made.gwas(causal=0, direct=0.25, on_eqtls=1, size=12, seed=seed)[0] for seed in range(3))
    assert sum(len(named(ln.select_genes(made.study, own, ld=made.ld))) for own in gwas) <= 3


def test_order_alleles_and_threads_change_nothing(made, trait, found):
    rng, gwas = np.random.default_rng(0), trait[0]
    study, ld = (counting_others(own, rng.random(len(gwas)) < 0.5) for own in (made.study, made.ld))
    study = rebuilt(study, study.dosages().iloc[:, ::-1], expression=3 * study.expression.iloc[:, ::-1])
    gwas = gwas.assign(effect_allele="g", other_allele="a", z=-gwas["z"]).sample(frac=1, random_state=0)
    again = ln.select_genes(study, gwas=gwas, ld=ld, threads=1)
    columns = ["pip", "effect", "z", "signals"]
    assert_frame_equal(again.genes[columns].sort_index(), found.genes[columns].sort_index(), atol=0.02)
    one = ln.select_genes(made.study, trait[0], ld=made.ld, threads=1)
    assert_frame_equal(one.genes, found.genes, check_exact=True)


def test_wrong_signs_are_dropped_and_counted(made, trait, found):
    gwas = trait[0]
    wrong = np.random.default_rng(0).random(len(gwas)) < 0.01
    again = ln.select_genes(made.study, gwas.assign(z=gwas["z"].mask(wrong, -gwas["z"])), ld=made.ld)
    counts = again.matching.set_index(["source", "step"])["variants"]["the GWAS"]
    assert counts["dropped: sign contradicts its partners in LD"] >= 0.6 * (wrong & (gwas["z"].abs() > 4)).sum() > 0
    assert again.signals <= found.signals + 3


def test_a_polygenic_background_is_measured_and_gives_no_signals(made):
    found = ln.select_genes(made.study, made.gwas(causal=0, direct=0, background=2)[0], ld=made.ld)
    assert found.priors["background"] == pytest.approx(3, abs=0.6)
    assert found.signals <= 2


def test_the_tissue_that_acts_gets_the_prior(made, trait):
    found = ln.select_genes(made.tissues, trait[0], ld=made.ld)
    first, second = made.tissues
    assert found.priors[f"gene in {first}"] > 2 * found.priors[f"gene in {second}"]
    assert (found.genes["tissue"][named(found)] == first).mean() > 0.7
    assert f"In {first}" in found.plot(named(found)[0]).axes[1].get_title("left")


def test_a_graph_counts_only_if_it_helps(people):
    made = ln.simulate.gwas_loci(people, 300, loci=250, variants=40, genes=3, panel=300)
    gwas, causal = made.gwas(causal=0.12, size=10)
    helped, unhelped = (
        ln.select_genes(made.study, gwas, ld=made.ld, graph=made.graph(causal, clustering=share)) for share in (0.6, 0)
    )
    assert helped.priors["graph"] > 0.5 >= unhelped.priors["graph"]
    assert helped.genes["pip"][causal.index].mean() > 1.15 * helped.genes["pip_without_graph"][causal.index].mean()
    # Neighbours in one locus are moved by the same variants, and must not vouch for each other.
    genes = made.study.genes.index
    local = ln.select_genes(made.study, gwas, ld=made.ld, graph=[(genes[k], genes[k + 1]) for k in range(0, 750, 3)])
    assert local.priors["graph"] == 0
    assert any("did not help" in note for note in local.notes)


def test_a_long_chromosome_is_cut_between_blocks_of_ld():
    people = linked_people(300, 2000, spacing=10_000)
    variants, z = people.variants, gwas_of(people, dict.fromkeys(range(7, 2000, 100), 10))["z"]
    place = np.zeros(2000, int), variants["position"].to_numpy(), z.to_numpy()
    fit = _core.select_genes(*place, people.genotypes.read, 300, [], 0, [], True, 0, _core.Run(2, None))
    assert np.diff([*fit["starts"], 2000]).max() <= 301
    assert (fit["starts"] % 20 == 0).mean() > 0.85
    assert 18 <= fit["signals"] <= 21
    assert (np.abs(Signals.of([fit["direct"]]).sets()["lead"] % 100 - 7) < 10).all()


def test_a_gene_whose_eqtl_the_gwas_lacks_is_flagged(people):
    study = study_of(people, {"lost": {30: 2}, "kept": {410: 1}})
    gwas = gwas_of(people, {410: 10}).drop(index=range(20, 40))
    assert dict(ln.select_genes(study, gwas).genes["status"]) == {"kept": "one signal", "lost": "no proxy"}


def test_few_signals_and_a_small_panel_are_warned_of(people):
    study = study_of(people, {"a": {30: 1}})
    with pytest.warns(ln.DataWarning) as said:
        found = ln.select_genes(
            study, gwas_of(people, {30: 8}).drop(columns="n"), ld=people.subset(people.samples[:99])
        )
    assert [str(warning.message)[:25] for warning in said] == ["The LD panel has only 99 ", "The GWAS has only 1 signa"]
    assert found.genes["effect"].isna().all()


def test_colocalisation_tells_one_variant_from_two(people):
    study = study_of(people, {"same": {30: -1}, "near": {39: 1}, "far": {410: 1}, "none": {600: 0}})
    found = ln.colocalise(study, gwas_of(people, {30: 12}))
    genes = found.genes
    assert genes["shared"]["same"] > 0.95
    assert (genes["variant"]["same"], genes["direction"]["same"]) == ("rs30", -1)
    assert genes["shared"]["near"] < 0.1
    assert genes["shared"]["far"] == genes["shared"]["none"] == 0
    assert [axes.get_title("left") for axes in found.plot().axes[:2]] == [
        "Association with the GWAS trait near same",
        "eQTL of same",
    ]


def test_sharing_rises_with_the_gwas_signal_without_a_jump(people):
    study = study_of(people.subset(variants=people.variants.index[:200]), {"gene": {30: 1}})
    sizes = np.arange(0, 9, 0.25)
    shared = np.array([ln.colocalise(study, gwas_of(study, {30: size})).genes["shared"].item() for size in sizes])
    assert shared[0] < 0.3 < 0.95 < shared[-1]
    assert np.abs(np.diff(shared)).max() < 0.5


def test_a_gene_without_a_proxy_is_not_counted_as_colocalised(people):
    calls = people.dosages().copy()
    calls["rs31"] = calls["rs30"].where(np.arange(400) % 4 > 0, calls["rs600"])
    study = study_of(people := rebuilt(people, calls), {"lost": {30: 2}, "kept": {410: 1}})
    gwas = gwas_of(people, {30: 15, 410: 10}).drop(index=[j for j in range(20, 40) if j != 31])
    found = ln.colocalise(study, gwas)
    assert found.genes["shared"].min() > 0.8
    assert list(found.colocalised) == ["kept"]
    told = Findings(study, [found])
    assert told.counts()["colocalised_genes"] == 1
    assert told.sections[0].finding.endswith(": kept.")
    assert any(warning.startswith("For lost, neither the best eQTL") for warning in told.warnings())


@pytest.mark.parametrize("max_r2", [None, 0.5])
def test_grouping_and_pruning_change_nothing(people, max_r2):
    calls = people.dosages().iloc[:, :200].copy()
    calls[["rs28", "rs29"]] = calls[["rs30", "rs30"]].to_numpy()
    whole = study_of(people := rebuilt(people, calls, people.variants[:200]), {"gene": {30: 2}})
    merged, gwas = ln.prepare(whole, max_r2=max_r2), gwas_of(people, {30: 12}).drop(index=28)
    assert "rs30" not in merged.variants.index
    assert_frame_equal(members := ln.fine_map(merged).variants, ln.fine_map(whole).variants)
    assert set(members["variant"]) == {"rs28", "rs29", "rs30"}
    for analysis in (
        lambda study: ln.colocalise(study, gwas),
        lambda study: ln.colocalise(whole, study),
        lambda study: ln.colocalise(whole, gwas, ld=study),
        lambda study: ln.select_genes(study, gwas),
    ):
        found, expected = analysis(merged), analysis(whole)
        assert_frame_equal(found.genes, expected.genes)
        assert_frame_equal(found.matching, expected.matching)
    # A variant that is left out takes along those that it replaced.
    rest = merged.subset(merged.samples[:300], variants=merged.variants["position"] > 80_000)
    assert not {"rs28", "rs29", "rs30"} & set(ln.fine_map(rest).variants["variant"])


def test_sharing_has_the_odds_of_coloc_times_the_chance_that_both_signals_are_real():
    def signal(variants, alpha, mean):
        own = {"gene": [0], "probability": [sum(alpha)], "set_size": [2], "purity": [1], "size": [2]}
        return Signals.of([own | {"variant": variants, "alpha": alpha, "mean": mean, "sd": [1, 1]}]).arrays()

    same = (0.009 / 0.9) * 0.6
    found = _core.colocalise(signal([1, 2], [0.891, 0.009], [1, -1]), signal([2, 3], [0.3, 0.2], [1, -1]))
    assert found["shared"] == pytest.approx([0.9 * 0.5 * 500 * same / (500 * same + 1 - same)], rel=1e-5)
    assert (found["variant"], found["direction"]) == ([2], [-1])


def test_two_tissues_colocalise_where_they_have_the_same_eqtl(people):
    first = study_of(people, {"same": {30: 1}, "other": {410: 1}, "alone": {600: 1}})
    second = study_of(people, {"other": {450: 1}, "same": {30: -1}, "neighbour": {410: 1}})
    second = counting_others(second.subset(second.samples[:300]), np.arange(1200) % 2 == 0)
    found = ln.colocalise(first, second)
    assert found.genes["shared"].round(1).to_dict() == {"same": 1, "other": 0, "alone": 0}
    assert found.genes["direction"]["same"] == -1
    assert found.genes["status"]["alone"] == "not in the other study"
    assert len(found.plot().axes) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resamples": 5}, "resamples applies to a measured trait"),
        ({"by": "age"}, "by applies to a measured trait"),
        ({"ld": np.eye(3)}, "Give genotypes with positions"),
        ({"trait": "height"}, "not both"),
    ],
)
def test_what_does_not_go_with_a_gwas_is_refused(made, trait, options, message):
    with pytest.raises(ln.InputError, match=message):
        ln.select_genes(made.study, gwas=trait[0], **options)


def test_genotypes_without_alleles_are_refused(made, trait):
    study = rebuilt(made.study, variants=made.study.variants[["chr", "position"]])
    with pytest.raises(ln.InputError, match="alleles of the study are not known"):
        ln.select_genes(study, trait[0], ld=made.ld)
    with pytest.raises(ln.InputError, match="no such file"):
        ln.select_genes(made.study, "height.tsv.gz")


def test_a_gene_that_the_other_study_lacks_is_drawn_alone(made):
    genes = list(made.study.genes.index[:6])
    shared = ln.colocalise(made.study.subset(genes=genes), made.study.subset(genes=genes[1:]))
    assert shared.plot(genes[0]).axes[0].get_title("left") == f"eQTL of {genes[0]}"
