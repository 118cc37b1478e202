"""The commands that map traits and weigh genes give what the library gives."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import locusnet as ln
from locusnet.report.section import Plot
from locusnet.report.sections.loci import of_trait_scan


def table(path):
    return pd.read_csv(path, sep="\t")


@pytest.fixture(scope="module")
def mapped(study):
    return ln.scan_traits(study, "insulin", max_p=0.9)


def test_run_opens_with_the_loci(cli, given, tmp_path):
    result = cli("run", *given(), "--trait", "insulin", "--method", "pc", "--out", tmp_path)
    assert result.status == 0, result.err
    assert result.err.index("Mapping the trait") < result.err.index("Scanning for eQTLs")
    page = (tmp_path / "report.html").read_text()
    assert (
        page.index("<h2>QTLs for insulin") < page.index("<h2>Which genes have eQTLs") < page.index("<h2>What went in")
    )


@pytest.mark.usefixtures("blank_reports")
def test_scan_traits(cli, given, mapped, tmp_path):
    result = cli("scan-traits", *given(), "--trait-columns", "insulin", "--max-p", 0.9, "--out", tmp_path)
    assert result.status == 0, result.err
    assert len(mapped.peaks)
    assert_allclose(table(tmp_path / "loci.tsv")[["lod", "p", "low"]], mapped.peaks[["lod", "p", "low"]], rtol=1e-6)
    assert list(table(tmp_path / "locus_candidates.tsv")["gene"]) == list(mapped.candidates["gene"])
    assert re.search(r"Main tables +loci.tsv .*\n +locus_candidates.tsv", result.out)


def test_the_summary_and_the_plots_show_the_best_candidates(study, mapped):
    first = mapped.candidates["variant"] == mapped.peaks["variant"][0]
    peaks = mapped.peaks.iloc[[0] * 3].reset_index(drop=True).assign(variant=list("abc"), position=[1e6, 2e6, 3e6])
    peaks = peaks.assign(gene=list("xyz"), probability=[0.01, 0.1, 0.4], chr="1", lod=[9.0, 8, 7])
    candidates = pd.concat([mapped.candidates[first].assign(variant=name) for name in "abc"])
    section = of_trait_scan(replace(mapped, peaks=peaks, candidates=candidates), study)
    assert section.summary.splitlines()[1:] == [
        "chr 1, 1.00 Mb (LOD 9.0)",
        "chr 1, 2.00 Mb (LOD 8.0); candidate y (probability 0.10)",
        "chr 1, 3.00 Mb (LOD 7.0); candidate z (probability 0.40)",
        "No measured gene is shown to mediate any of them.",
    ]
    assert [part.draw.keywords["variant"] for part in section.parts[1:] if isinstance(part, Plot)] == ["a", "c"]


@pytest.mark.usefixtures("blank_reports")
def test_mediate(cli, given, mapped, tmp_path):
    peak = mapped.peaks.iloc[0]
    result = cli("mediate", *given(), "--target", "insulin", "--locus", peak["variant"], "--out", tmp_path)
    assert result.status == 0, result.err
    first = table(tmp_path / "mediation.tsv").iloc[0]
    assert (first["gene"], first["probability"]) == (peak["gene"], pytest.approx(peak["probability"], rel=1e-5))
    assert "--locus" in cli("mediate", *given(), "--target", "insulin", "--out", tmp_path / "other").err


@pytest.mark.usefixtures("blank_reports")
def test_hotspot_regulators(cli, given, study, tmp_path):
    result = cli("hotspot-regulators", *given(), "--out", tmp_path)
    assert result.status == 0, result.err
    assert list(table(tmp_path / "hotspots.tsv")["variant"]) == list(ln.scan_eqtls(study).hotspots()["variant"])
