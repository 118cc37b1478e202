import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import locusnet as ln
from locusnet.eqtl import cis
from reference.gwas import counting_others, rebuilt
from reference.single_effects import eqtl_slots


def planted(people, effects, seed=0, **parts):
    """One gene for each dict of effects by variant number."""
    calls, rng = people.dosages(), np.random.default_rng(seed)
    signal = [sum((size * calls.iloc[:, j] for j, size in own.items()), 0 * calls.iloc[:, 0]) for own in effects]
    expression = pd.DataFrame({f"g{k}": own + rng.standard_normal(len(own)) for k, own in enumerate(signal)})
    genes = pd.DataFrame({"chr": "1", "start": 200_000}, expression.columns)
    return rebuilt(people, expression=expression, genes=genes, **parts)


def coverage(made, found):
    members = found.variants.dropna(subset="set").merge(made.eqtls[["gene", "variant", "tissue"]], how="left")
    return members.groupby(["gene", "set"])["tissue"].count() > 0


@pytest.mark.parametrize("covariates", [0, 3])
def test_probabilities_match_the_dense_twin(people, covariates):
    fixed = np.random.default_rng(1).standard_normal((400, covariates)) + people.dosages().to_numpy()[:, [30]]
    parts = {"covariates": pd.DataFrame(fixed, people.samples)} if covariates else {}
    study = planted(people, [{}, {30: 0.7}, {30: 0.6, 90: -0.6}, {5: 1, 12: -0.8, 150: 0.6}, {70: 4}], **parts)
    found = ln.fine_map(study, window=200_000, skip="all", hidden_factors=0)
    calls = study.dosages().iloc[:, :200]
    for gene, values in study.expression.items():
        slots = eqtl_slots(calls.to_numpy(), values.to_numpy(), fixed if covariates else None)
        expected = pd.Series(1 - np.prod(1 - slots, axis=0), calls.columns)
        own = found.variants[found.variants["gene"] == gene].set_index("variant")["pip"]
        assert np.abs(own - expected[own.index]).to_numpy().max(initial=0) < 0.02
        assert set(expected.index[expected > 0.03]) <= set(own.index)
        assert found.genes["signals"][gene] == (slots.sum(axis=1) >= 0.8).sum()


def test_sets_hold_the_planted_variants_and_their_effects(people):
    found = ln.fine_map(planted(people, [{30: 1.5, 90: -1.2}, {}]))
    members = found.variants.dropna(subset="set").set_index("variant")
    assert list(found.sets["gene"]) == ["g0", "g0"]
    assert list(found.genes["sets"]) == [2, 0]
    assert members["set"]["rs30"] != members["set"]["rs90"]
    np.testing.assert_allclose(members["effect"][["rs30", "rs90"]], [1.5, -1.2], atol=0.3)
    assert list(members.groupby("set").size()) == list(found.sets["size"])
    assert (members.groupby("set")["pip"].sum() >= 0.964).all()


@pytest.mark.parametrize(
    ("effects", "counted"),
    [({60: 0.8, 230: -0.7}, "signals"), ({60: 2, 120: 1.5}, "signals"), ({60: 10, 120: 6}, "sets")],
)
def test_two_eqtls_in_long_ld_stay_two(effects, counted):
    """A fit can split one of them, or keep a third signal between them. The largest lie beyond the prior."""
    rng = np.random.default_rng(0)
    segments = np.maximum.accumulate(np.arange(300) * (rng.random((1000, 300)) > 0.99), axis=1)
    calls = np.take_along_axis(rng.random((1000, 300)) < 0.4, segments, axis=1).reshape(2, 500, 300).sum(axis=0)
    expression = sum(size * calls[:, [j]] for j, size in effects.items()) + rng.normal(size=(500, 100))
    found = ln.fine_map(ln.Study(genotypes=calls, expression=expression), skip="all", threads=1)
    assert (found.genes[counted] != 2).sum() <= 3


def test_identical_variants_share_a_set_equally(people):
    calls = people.dosages().copy()
    calls[[f"rs{j}" for j in range(31, 70)]] = calls[["rs30"] * 39].to_numpy()
    found = ln.fine_map(planted(rebuilt(people, calls), [{30: 2}]))
    members = found.variants.dropna(subset="set")
    assert len(members) == 40
    np.testing.assert_allclose(members["pip"], 1 / 40, atol=0.002)


def test_a_covariate_that_explains_an_association_removes_it(people):
    cause = people.dosages()["rs30"] + 0.5 * np.random.default_rng(2).standard_normal(400)
    study = planted(people, [{}])
    study = rebuilt(study, expression=study.expression.add(cause, axis=0))
    assert len(ln.fine_map(study).sets) == 1
    assert ln.fine_map(rebuilt(study, covariates=cause.to_frame("cells"))).sets.empty


def test_without_positions_all_variants_are_candidates(people):
    study = planted(people, [{1100: 1.5}])
    found = ln.fine_map(ln.Study(genotypes=study.dosages(), expression=study.expression))
    assert "rs1100" in set(found.variants.dropna(subset="set")["variant"])
    assert found.plot().axes[0].get_xlabel() == "Variants in order"
    assert ln.fine_map(study).sets.empty


def test_order_units_alleles_threads_and_blocks_change_nothing(made, monkeypatch):
    study, rng = made.study.subset(genes=made.study.genes.index[:30]), np.random.default_rng(0)
    study = rebuilt(study.subset(variants=study.variants.index[:1000]))
    first = ln.fine_map(study, threads=1)
    other = counting_others(study, rng.random(1000) < 0.5)
    other = rebuilt(other, other.dosages().iloc[::-1, ::-1], expression=1000 * study.expression.iloc[:, ::-1] + 5)
    monkeypatch.setattr(cis, "MOST_GENES_AT_ONCE", 7)
    second = ln.fine_map(other, threads=2)
    assert len(first.sets) > 10
    assert_frame_equal(first.sets, second.sets, atol=1e-4)
    assert_frame_equal(first.variants.iloc[:, :4], second.variants.iloc[:, :4], atol=1e-4)


def test_on_real_ld_sets_cover_and_shuffled_genes_have_none(europeans):
    made = ln.simulate.gwas_loci(europeans, 300, loci=200, panel=20)
    covered = coverage(made, found := ln.fine_map(made.study))
    held = found.variants.groupby(["gene", "set"])["pip"].sum() / found.sets.set_index(["gene", "set"])["probability"]
    assert held.min() > 0.949
    assert (held < 0.964).mean() < 0.06
    assert len(covered) > 550
    assert covered.mean() > 0.94 - 3 * np.sqrt(0.94 * 0.06 / len(covered))
    shuffled = made.study.expression.sample(frac=1, random_state=0).set_axis(made.study.samples)
    assert len(ln.fine_map(made.study.evolve([], expression=shuffled, all_expression=shuffled)).sets) <= 6


def test_a_gene_far_from_all_variants_is_named_so(people):
    study = planted(people, [{30: 1}, {30: 1}])
    found = ln.fine_map(rebuilt(study, genes=study.genes.assign(chr=["1", "2"])))
    assert list(found.genes["status"]) == ["ok", "no cis variant"]
    with pytest.raises(ln.InputError, match=r"'g1' has no locus to draw \(no cis variant"):
        found.plot("g1")
