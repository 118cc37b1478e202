import json

import pandas as pd
from numpy.testing import assert_allclose

import locusnet as ln


def test_options_reach_the_analysis_and_the_report(cli, given, study, tmp_path):
    (tmp_path / "graph.sif").write_text("gene01 pp gene02\ngene02 pp gene03\n")
    options = ["--penalty", "mcp", "--resamples", 5, "--graph", tmp_path / "graph.sif", "--normalise-graph"]
    result = cli("genes", *given(), "--trait", "insulin", *options, "--out", tmp_path / "out")
    assert result.status == 0, result.err
    same = {"graph": tmp_path / "graph.sif", "normalise_graph": True, "penalty": "mcp", "resamples": 5}
    expected = ln.select_genes(study, "insulin", **same).genes[["p", "penalised_effect", "stability"]]
    assert_allclose(pd.read_csv(tmp_path / "out/genes.tsv", sep="\t")[expected.columns], expected, rtol=1e-5)
    assert "subsamples that select the gene" in (tmp_path / "out/report.html").read_text()


def test_a_saved_model_stands_in_for_expression(cli, given, tmp_path):
    cohort = [*given("genotypes", "traits"), "--trait", "insulin", "--out", tmp_path / "out"]
    refused = cli("genes", *cohort)
    assert (refused.status, "--model" in refused.err) == (2, True)
    assert cli("fit", *given("genotypes", "expression", "variants", "genes"), "--out", tmp_path / "fit").status == 0
    (tmp_path / "graph.sif").write_text("gene01 pp gene02\n")
    result = cli("genes", *cohort, "--model", tmp_path / "fit", "--graph", tmp_path / "graph.sif")
    assert result.status == 0, result.err
    assert pd.read_csv(tmp_path / "out/genes.tsv", sep="\t")["p"].count() >= 10
    assert "model" in [entry["option"] for entry in json.loads((tmp_path / "out/run.json").read_text())["inputs"]]


def test_effects_by_a_covariate(cli, given, study, tmp_path):
    result = cli("genes", *given(), "--trait", "insulin", "--by", "sex", "--out", tmp_path)
    assert result.status == 0, result.err
    expected = ln.select_genes(study, "insulin", by="sex")
    assert_allclose(pd.read_csv(tmp_path / "genes.tsv", sep="\t")["p_varying"], expected.genes["p_varying"], rtol=1e-5)
    assert len(pd.read_csv(tmp_path / "curves.tsv", sep="\t")) == 2 * expected.genes["selected"].sum()
    assert "effects across sex" in (tmp_path / "report.html").read_text()
