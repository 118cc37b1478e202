import io
from types import SimpleNamespace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import locusnet as ln


def split(truth, first):
    study = truth.study
    cohort = ln.Study(genotypes=study.dosages().iloc[first:], traits=study.traits)
    return ln.fit_eqtls(study.subset(samples=study.samples[:first])), cohort


@pytest.fixture(scope="module")
def parts():
    return split(ln.simulate.confounded_trait(1200, 15, 60, causal=2, eqtl_size=(0.7, 1)), 400)


def test_a_cohort_without_expression_finds_the_causes(parts, tmp_path):
    model, cohort = parts
    result = ln.select_genes(cohort, "trait", model=model, resamples=10)
    genes = result.genes
    assert list(genes.index[genes["selected"]]) == ["gene01", "gene02"]
    np.testing.assert_allclose(genes["effect"].iloc[:2], 0.8, atol=0.25)
    assert list(genes["stability"].iloc[:2]) == [1, 1]
    assert set(genes["status"].iloc[4::5]) == {"not testable"}
    assert set(genes["status"].iloc[:2]) == {"ok"}  # Each has two loci.
    assert genes["naive_effect"].isna().all()
    assert result.instruments["variant"].tolist() == model.effects["variant"].tolist()
    result.plot().savefig(io.BytesIO(), format="svg")
    model.save(tmp_path)
    assert_frame_equal(ln.select_genes(cohort, "trait", model=tmp_path, resamples=10).genes, genes)
    assert ln.select_genes(cohort, "trait", model=model, preset="paper").genes["selected"].iloc[:2].all()


def test_a_gene_whose_variants_are_absent_is_not_testable(parts):
    model, cohort = parts
    calls = cohort.dosages().drop(columns=model.effects.query("gene == 'gene02'")["variant"])
    with pytest.warns(ln.DataWarning, match="absent"):
        genes = ln.select_genes(ln.Study(genotypes=calls, traits=cohort.traits), "trait", model=model).genes
    assert genes.loc["gene02", "status"] == "not testable"
    assert genes.loc["gene01", "selected"]


def test_findings_say_how_many_loci_they_rest_on():
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.4, (1000, 30))
    x = calls[:, :4] + calls[:, 4:8] * [0, 1, 1, 0] + rng.normal(size=(1000, 4))
    y = 0.6 * (calls[:, 0] + x[:, 1] + calls[:, 2]) + rng.normal(size=1000)
    model, cohort = split(SimpleNamespace(study=ln.Study(genotypes=calls, expression=x, traits=y)), 400)
    result = ln.select_genes(cohort, "trait", model=model)
    genes = result.genes
    assert genes["status"].iloc[:2].tolist() == ["one locus", "ok"]
    assert genes["selected"].tolist() == [False, True, False, False]
    assert genes["p"].iloc[0] < 1e-6
    assert np.isnan(genes["q"].iloc[0])
    assert any(f"{genes.index[0]!r} rests on one locus" in note for note in result.notes)
    assert "1 on one locus" in repr(result)


def test_intervals_allow_for_the_models_own_error():
    covered = []
    for seed in range(5):
        truth = ln.simulate.confounded_trait(800, 10, 40, causal=8, effect=1, eqtl_size=(1, 1.3), seed=seed)
        model, cohort = split(truth, 150)
        genes = ln.select_genes(cohort, "trait", model=model).genes.dropna(subset="p")
        covered += list(truth.effects[genes.index].between(genes["iv_low"], genes["iv_high"]))
    assert len(covered) > 30
    assert np.mean(covered) > 0.85


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": 3}, "fit_eqtls"), ({"window": 5}, "Leave out window"), ({"candidates": "cis"}, "no eQTL")],
)
def test_bad_input_names_its_cause(parts, options, message):
    with pytest.raises(ln.InputError, match=message):
        ln.select_genes(parts[1], "trait", **{"model": parts[0]} | options)
