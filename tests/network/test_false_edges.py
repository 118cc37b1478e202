"""What is no edge, though it makes genes go together: dominant eQTLs, and totals beside their parts."""

import numpy as np
import pandas as pd
import pytest

import locusnet as ln
from reference import real


@pytest.mark.parametrize("missing", [0, 0.05])
def test_dominant_eqtls_alone_make_no_edges(real_data, missing):
    study = ln.Study(**real.dominance_null(real_data, np.random.default_rng(0), missing))
    network = ln.learn_network(study)
    assert len(network.edges) <= 3
    assert len(network.eqtls) >= len(study.genes) * 0.9
    assert any("heterozygote term" in note for note in network.notes)
    assert len(ln.learn_network(study, skip="dominance").edges) > 20


def test_a_true_edge_between_genes_with_one_dominant_eqtl_remains():
    rng = np.random.default_rng(0)
    calls = real.named(rng.binomial(2, 0.5, (400, 20)), range(400), "v")
    values = pd.DataFrame(rng.normal(size=(400, 3)), columns=[*"abc"]).add(2.0 * (calls["v0000"] > 0), axis=0)
    edges = ln.learn_network(ln.Study(genotypes=calls, expression=values.assign(b=values["b"] + values["a"]))).edges
    assert [set(pair) for pair in zip(edges["source"], edges["target"], strict=True)] == [{"a", "b"}]


@pytest.mark.parametrize("genes", [20, 150], ids=["more samples", "more genes"])
def test_genes_that_determine_one_another_are_named(genes):
    values = real.named(np.random.default_rng(0).normal(size=(120, genes)), range(120))
    assert not any("exactly" in note for note in ln.learn_network(ln.Study(expression=values)).notes)
    values["total"] = (values["g0001"] + values["g0002"]).round(4)
    notes = ln.learn_network(ln.Study(expression=values)).notes
    assert any("'g0001', 'g0002', 'total' are exactly collinear" in note for note in notes)


@pytest.mark.parametrize("held_cells", [0, 10**7])
def test_a_whole_genomes_dominance_is_found_at_the_given_eqtls(held_cells, monkeypatch):
    monkeypatch.setattr("locusnet.model.dominance._MOST_SEARCHED", 10)
    monkeypatch.setattr("locusnet.model.dominance._HELD_CELLS", held_cells)
    monkeypatch.setattr("locusnet.model.markers._MOST_MARKERS", 5)
    rng = np.random.default_rng(0)
    calls, expression = rng.binomial(2, 0.5, (400, 60)).astype(float), rng.normal(size=(400, 12))
    expression[:, :4] += (2 * (calls[:, 7] == 1) + calls[:, 7])[:, None]
    calls[:10, 7] = expression[10:20, 0] = np.nan
    study = ln.Study(genotypes=calls, expression=expression)
    eqtls = pd.DataFrame({"gene": study.genes.index[:4], "variant": study.variants.index[7]})
    found, missed = (ln.learn_network(study, eqtls=eqtls, skip=skip) for skip in ((), "dominance"))
    assert any("heterozygote term" in note for note in found.notes)
    assert len(found.edges) <= 1 < len(missed.edges) + 2 * missed.hidden_factors
