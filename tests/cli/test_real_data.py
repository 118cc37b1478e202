"""The main job on two published crosses, under the defaults. It must keep what least squares finds there."""

import json

import pandas as pd
import pytest


def table(path):
    return pd.read_csv(path, sep="\t", dtype={"chr": str})


def run(cli, folder, out, expression, *more):
    genotypes = ["--genotypes", folder / "genotypes.csv.gz", "--variants", folder / "markers.csv.gz"]
    result = cli("run", *genotypes, "--expression", folder / expression, *more, "--out", out)
    assert result.status == 0, result.err
    return out


@pytest.fixture(scope="module")
def mouse(cli, real_data, tmp_path_factory):
    folder = real_data / "mouse_b6btbr"
    trait = ["--traits", folder / "traits.csv.gz", "--trait", "log10_insulin_10wk", "--covariate-columns", "male"]
    return run(cli, folder, tmp_path_factory.mktemp("mouse"), "expression_islet.csv.gz", *trait)


@pytest.fixture(scope="module")
def yeast(cli, real_data, tmp_path_factory):
    folder = real_data / "yeast_brem"
    return run(cli, folder, tmp_path_factory.mktemp("yeast"), "expression.csv.gz", "--genes", folder / "genes.csv.gz")


def test_mouse_eqtls(mouse):
    pairs = table(mouse / "scan_pairs.tsv").query("chr != 'X'")
    best = pairs.iloc[0]
    assert (best["gene"], best["variant"], best["n"]) == ("p10002918711", "rs13479360", 416)
    assert list(best[["effect", "t"]]) == pytest.approx([0.2552, 73.565], rel=0.05)
    eqtls = table(mouse / "eqtls.tsv")
    assert "rs13479360" in set(eqtls.query("gene == 'p10002918711'")["variant"])
    strong = set(pairs["gene"][pairs["t"] ** 2 / (pairs["t"] ** 2 + pairs["n"] - 3) > 0.25])
    assert len(strong) >= 97  # So many have |r| > 0.5 even before sex is taken out.
    assert strong <= set(eqtls["gene"])


def test_mouse_genes_for_insulin(mouse):
    genes = table(mouse / "genes.tsv").set_index("gene")
    assert len(genes) == 200
    assert (genes["naive_effect"] / genes["naive_se"]).abs().idxmax() == "p10004847378"
    assert genes["p"].count() >= 97


def test_the_mouse_report_names_no_mouse(mouse, real_data):
    page = (mouse / "report.html").read_text()
    assert "p10002918711" in page
    assert not [name for name in pd.read_csv(real_data / "mouse_b6btbr/traits.csv.gz")["id"] if name in page]


def test_yeast_eqtls(yeast):
    pairs = table(yeast / "scan_pairs.tsv")
    assert pairs["gene"].nunique() >= 2160
    assert pairs["gene"][0] == "LEU2"
    at_leu2 = pairs.query("variant == 'M0392'").set_index("gene").loc[["LEU2", "LEU1"]]
    assert list(at_leu2["effect"]) == pytest.approx([-5.0995, 3.0466], rel=0.05)
    assert list(at_leu2["cis"]) == [True, False]
    fitted = table(yeast / "eqtls.tsv").query("gene == 'LEU2' and cis")
    assert "M0392" in {name for row in fitted.itertuples() for name in f"{row.variant},{row.tied_with}".split(",")}


def test_yeast_hotspots(yeast):
    hotspots, found = table(yeast / "hotspots.tsv").head(6).sort_values("chr"), table(yeast / "hotspot_regulators.tsv")
    known = {2: "AMN1", 3: "LEU2", 8: "GPA1", 12: "HAP1", 14: "MKT1", 15: "IRA2"}
    assert list(hotspots["chr"]) == list(known)
    ranks = found.set_index(["hotspot", "gene"])["rank"][list(zip(hotspots["variant"], known.values(), strict=True))]
    assert ((ranks == 1).sum() >= 4, ranks.max() <= 10) == (True, True)


def test_yeast_is_analysed_whole_and_its_report_is_small(yeast):
    assert json.loads((yeast / "run.json").read_text())["counts"]["genes"] == 6216
    assert not (yeast / "genes.tsv").exists()
    assert (yeast / "report.html").stat().st_size < 2e6
