"""Each subcommand gives what the library gives."""

import gc
import hashlib
import json
import re
import shlex

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import locusnet as ln
from locusnet.cli import limits
from locusnet.report.files import FILES


def table(path, **options):
    return pd.read_csv(path, sep="\t", **options)


def record(folder):
    found = json.loads((folder / "run.json").read_text())
    assert {file.name for file in folder.iterdir()} == {"run.json", *found["outputs"]}
    assert all(name in FILES or name.startswith(("example_", "true_")) for name in found["outputs"])
    return found


def arrows(edges):
    return list(zip(edges["source"], edges["target"], edges["directed"], strict=True))


@pytest.fixture(scope="module")
def ran(cli, given, tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "new" / "a $b; c"
    result = cli("run", *given(), "--trait", "insulin", "--seed", 3, "--threads", 2, "--out", out)
    assert result.status == 0, result.err
    return out, result


def test_run_gives_the_results_of_the_library(ran, study):
    out, network = ran[0], ln.learn_network(study, seed=3)
    eqtls = ln.fit_eqtls(study, seed=3).effects
    assert len(eqtls) > 10
    assert list(table(out / "eqtls.tsv")["variant"]) == list(eqtls["variant"])
    assert_allclose(ln.load_eqtl_model(out).effects["effect"], eqtls["effect"])
    assert len(network.edges) > 2
    assert arrows(table(out / "edges.tsv")) == arrows(network.edges)
    genes = table(out / "genes.tsv")
    assert genes.columns[0] == "gene"
    assert_allclose(genes["p"], ln.select_genes(study, "insulin", graph=network, seed=3).genes["p"], rtol=1e-5)


def test_progress_is_plain_on_stderr_and_the_summary_is_on_stdout(ran):
    out, result = ran
    assert "Learning the network...\n" in result.err
    assert "\x1b" not in result.err + result.out
    assert "200 samples, 300 variants, 20 genes" in result.out
    assert str(out / "report.html") in result.out


def test_the_summary_the_report_and_the_record_give_one_count_of_egenes(ran):
    out, result = ran
    count, page = (table(out / "scan_genes.tsv")["q"] < 0.05).sum(), (out / "report.html").read_text()
    said = result.out + page[page.index('id="findings"') : page.index('id="section1"')]
    assert record(out)["counts"]["egenes"] == count > 0
    assert re.findall(r"(\d+)(?: of 20 genes are)? eGenes", said) == [str(count)] * 4
    assert not re.search(r"eQTLs for \d+ genes|\d+ of 20 genes are associated", said)


def test_the_report_accounts_for_every_row_of_the_pairs(ran):
    pairs, page = table(ran[0] / "scan_pairs.tsv"), (ran[0] / "report.html").read_text()
    weaker = (pairs["log10_p"] > -5).sum()
    assert f"the scan finds {len(pairs) - weaker} pairs" in page
    assert f"has {len(pairs)} rows, since it also keeps {weaker} weaker pairs" in page


def test_the_summary_and_the_report_lead_to_a_few_tables_and_explain_every_file(ran):
    out, result = ran
    main = re.findall(r"  (\w+\.tsv)  ", result.out[result.out.index("Main tables") :])
    listed = re.findall(r"<dt><code>(.*?)</code></dt><dd>[A-Z]", (out / "report.html").read_text())
    assert {"scan_genes.tsv", "edges.tsv", "genes.tsv"} <= set(main)
    assert len(main) <= 6
    assert listed[: len(main)] == main
    assert sorted(listed) == sorted(file.name for file in out.iterdir() if file.name != "report.html")


def test_a_program_that_calls_the_command_keeps_its_garbage_collector(cli, given):
    before = gc.get_threshold()
    assert cli("check", *given("traits"), "--covariate-columns", "absent").status == 2
    assert gc.get_threshold() == before


def test_the_record_describes_the_run(ran, files):
    found = record(ran[0])
    assert (found["seed"], found["threads"], found["simd"]) == (3, 2, ln.simd_level())
    assert found["versions"]["locusnet"] == ln.__version__
    assert found["options"]["trait"] == "insulin"
    assert found["counts"]["edges"] == len(table(ran[0] / "edges.tsv"))
    sums = {part: hashlib.sha256(file.read_bytes()).hexdigest() for part, file in files.items()}
    assert {entry["option"]: entry["sha256"] for entry in found["inputs"]} == sums


def test_the_recorded_command_gives_the_same_tables_on_one_thread(ran, cli, tmp_path, blank_reports):
    words = shlex.split(record(ran[0])["command"])
    assert words[words.index("--out") + 1] == str(ran[0])
    assert cli(*words[1:], "--out", tmp_path, "--threads", 1).status == 0
    for file in ran[0].glob("*.tsv"):
        assert (tmp_path / file.name).read_bytes() == file.read_bytes(), file.name


def test_demo_scores_itself_and_leaves_a_command_that_works(cli, tmp_path, request):
    result = cli("demo", "--out", tmp_path)
    assert result.status == 0
    scores = record(tmp_path)["scores"]
    found, true = (
        {frozenset(edge[:2]) for edge in arrows(table(tmp_path / name))} for name in ("edges.tsv", "true_edges.tsv")
    )
    assert scores["edges"]["true_positives"] == len(found & true) > 0.85 * len(found | true)
    assert scores["egenes"]["mcc"] > 0.85
    assert {tmp_path / entry["path"] for entry in record(tmp_path)["inputs"]} == set(tmp_path.glob("example_*"))
    request.getfixturevalue("blank_reports")
    assert cli("run", "--config", tmp_path / "run.json").status == 0
    assert (tmp_path / "again" / "genes.tsv").read_bytes() == (tmp_path / "genes.tsv").read_bytes()
    major = table(tmp_path / "true_effects.tsv", index_col="gene")["effect"].abs().idxmax()
    assert table(tmp_path / "loci.tsv")["gene"][0] == major
    printed = next(line for line in result.out.splitlines() if line.startswith("Again"))
    assert printed.split(maxsplit=1)[1] == record(tmp_path / "again")["command"]


def test_scan_takes_several_genotype_files_a_sample_map_and_covariates_among_the_traits(cli, given, study, tmp_path):
    calls = study.dosages().rename(index="dna-{}".format).rename_axis("id")
    parts = [tmp_path / "chr1.csv", tmp_path / "chr2.csv"]
    calls.iloc[:, :150].to_csv(parts[0])
    calls.iloc[:, 150:].to_csv(parts[1])
    pd.DataFrame({"dna": calls.index, "rna": study.samples}).to_csv(tmp_path / "ids.csv", index=False)
    options = ["--sample-map", tmp_path / "ids.csv", "--covariate-columns", "sex", "--max-p", 1e-3]
    result = cli("scan", "--genotypes", *parts, *given("expression", "traits"), *options, "--out", tmp_path / "out")
    assert result.status == 0, result.err
    unplaced = ln.Study(genotypes=study.dosages(), expression=study.expression, covariates=study.covariate_table)
    assert_allclose(table(tmp_path / "out/scan_pairs.tsv")["t"], ln.scan_eqtls(unplaced, 1e-3).pairs["t"], rtol=1e-5)
    assert len(record(tmp_path / "out")["inputs"]) == 5


def test_a_fit_predicts_from_genotypes_in_letters(cli, given, study, tmp_path):
    assert cli("fit", *given(), "--folds", 5, "--out", tmp_path / "fit").status == 0
    study.dosages().map({0: "x", 1: "y", 2: "z"}.get).rename_axis("id").to_csv(tmp_path / "new.csv")
    new = ["--genotypes", tmp_path / "new.csv", "--genotype-codes", "x=0,y=1", "--genotype-codes", "z=2,-=NA"]
    result = cli("predict", "--model", tmp_path / "fit", *new, "--threads", 1, "--out", tmp_path / "out")
    assert result.status == 0, result.err
    expected = ln.fit_eqtls(study, folds=5).predict(study)
    assert_allclose(table(tmp_path / "out/predictions.tsv", index_col="id"), expected, rtol=1e-6)
    assert record(tmp_path / "out")["counts"]["predicted_genes"] == 20
    assert f"for 20 of 20 genes. For {(expected.nunique() == 1).sum()} of them it is a constant" in result.out
    assert "predictions.tsv  The predicted expression" in result.out
    assert "would replace the input" in cli("predict", "--model", tmp_path / "fit", *new, "--out", tmp_path / "fit").err


def test_network_keeps_constraints_and_exports(cli, given, study, tmp_path):
    free = ln.learn_network(study).edges
    (a, b, _), (c, d, _) = arrows(free)[:2]
    (tmp_path / "required.csv").write_text("source,target\ngene19,gene20\n")
    (tmp_path / "forbidden.csv").write_text(f"source,target\n{a},{b}\n{b},{a}\n")
    (tmp_path / "tiers.csv").write_text(f"gene,tier\n{c},10\n{d},9\n")
    known = [word for name in ("required", "forbidden", "tiers") for word in (f"--{name}", tmp_path / f"{name}.csv")]
    more = ["--export", "graphml,sif,adjacency", "--ranked-pairs", 50, "--total-effects", "gene19", "--resamples", 3]
    result = cli("network", *given(), *known, *more, "--out", out := tmp_path / "out")
    assert result.status == 0, result.err
    edges, matrix = table(out / "edges.tsv"), table(out / "adjacency.tsv", index_col=0)
    assert (matrix.loc["gene19", "gene20"], matrix.loc["gene20", "gene19"]) == (1, 0)
    assert matrix.loc[a, b] == matrix.loc[b, a] == matrix.loc[c, d] == 0
    assert edges["frequency"].between(0, 1).all()
    assert nx.read_graphml(out / "network.graphml").number_of_edges() == len(edges) == record(out)["counts"]["edges"]
    assert (out / "network.sif").read_text().count("\t") == 2 * len(edges)
    assert len(table(out / "ranked_pairs.tsv")) == 50
    assert list(table(out / "total_effects.tsv")["source"]) == ["gene19"] * 19


def test_network_of_expression_alone_by_pc(cli, given, study, tmp_path):
    assert cli("network", *given("expression"), "--method", "pc", "--alpha", 0.01, "--out", tmp_path).status == 0
    expected = ln.learn_network(ln.Study(expression=study.expression), "pc", alpha=0.01)
    assert arrows(table(tmp_path / "edges.tsv")) == arrows(expected.edges)


def test_compare(cli, given, study, tmp_path):
    assert cli("compare", *given(), "--group", "sex", "--out", tmp_path).status == 0
    assert_allclose(table(tmp_path / "comparison.tsv")["p"], ln.compare_networks(study, "sex").edges["p"], rtol=1e-5)
    assert record(tmp_path)["counts"]["compared_edges"] > 0


def test_select_with_a_graph_under_other_names(cli, given, study, tmp_path):
    (tmp_path / "graph.sif").write_text("A pp B\nB pp C\n")
    (tmp_path / "names.csv").write_text("A,gene01\nB,gene02\nC,gene03\n")
    graph = ["--graph", tmp_path / "graph.sif", "--aliases", tmp_path / "names.csv"]
    result = cli("genes", *given(), "--trait", "insulin", *graph, "--preset", "paper", "--out", tmp_path / "out")
    assert result.status == 0, result.err
    same = {"graph": tmp_path / "graph.sif", "aliases": tmp_path / "names.csv", "preset": "paper"}
    expected = ln.select_genes(study, "insulin", **same).genes["effect"]
    assert_allclose(table(tmp_path / "out/genes.tsv")["effect"], expected, rtol=1e-5)
    assert "The gene network from --graph guided the selection." in record(tmp_path / "out")["notes"]


def test_check_tells_what_is_dropped(cli, given, study, tmp_path):
    study.expression.iloc[2:].assign(**{"[red]x": 1.0}).rename_axis("id").to_csv(tmp_path / "expression.csv")
    result = cli("check", *given("genotypes"), "--expression", tmp_path / "expression.csv", "--min-maf", 0.3)
    frequency = study.dosages().iloc[2:].mean() / 2
    kept = (np.minimum(frequency, 1 - frequency) >= 0.3).sum()
    assert (result.status, result.err) == (0, "")
    assert f"198 samples, {kept} variants, 21 genes" in result.out
    assert "'sample001', 'sample002'" in result.out
    assert "('[red]x')" in result.out
    assert "cis and trans cannot be told apart; give them with --variants and --genes" in result.out
    assert "give them with --genes\n" in cli("check", *given("genotypes", "variants", "expression")).out


def test_check_takes_a_whole_run_and_writes_nothing(ran, cli, tmp_path):
    words = shlex.split(record(ran[0])["command"])[2:]
    result = cli("check", *words, "--network-genes", 12, "--genomic-kinship", "--out", tmp_path / "out", "--force")
    assert (result.status, result.err, list(tmp_path.iterdir())) == (0, "", [])
    assert "about 0.3 GB of memory. The network will hold 12 of the genes." in result.out
    assert "Traits:     'insulin', 'flat'\nCovariates: 'sex'" in result.out
    assert "200 samples, 300 variants, 20 genes" in cli("check", "--config", ran[0]).out


def test_a_study_with_nothing_to_find(cli, given, study, tmp_path):
    noise = np.random.default_rng(0).normal(size=(200, 3))
    pd.DataFrame(noise, study.samples.rename("id"), ["a", "b", "c"]).to_csv(tmp_path / "noise.csv")
    study.traits[["insulin"]].rename_axis("id").to_csv(tmp_path / "only.csv")  # So it needs no --trait.
    options = ["--expression", tmp_path / "noise.csv", "--traits", tmp_path / "only.csv", "--out", tmp_path / "out"]
    result = cli("run", *given("genotypes"), *options)
    assert result.status == 0, result.err
    assert table(tmp_path / "out/edges.tsv").empty
    assert not table(tmp_path / "out/genes.tsv")["selected"].any()
    assert "The network has no edges" in (tmp_path / "out/report.html").read_text()


def test_a_large_study_is_narrowed_and_says_so(cli, given, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MOST_PRODUCTS", 200_000)
    monkeypatch.setattr(limits, "MOST_NETWORK_GENES", 12)
    result = cli("run", *given(), "--trait", "insulin", "--out", tmp_path)
    assert result.status == 0, result.err
    assert "only cis variants" in result.err
    assert table(tmp_path / "scan_pairs.tsv")["cis"].all()
    assert "12 of 20 genes" in result.err
    assert "12 of 20 genes" in (tmp_path / "report.html").read_text()
    best = table(tmp_path / "eqtl_genes.tsv").nlargest(12, "cv_r2")["gene"]
    assert set(table(tmp_path / "network_genes.tsv")["gene"]) == set(best)
    assert set(table(tmp_path / "network_eqtls.tsv")["cis"]) == {True}
    assert len(table(tmp_path / "genes.tsv")) == 20


def test_the_traits_file_may_serve_as_the_covariates(cli, given, files):
    done = cli("check", *given("expression", "traits"), "--covariates", files["traits"], "--trait", "insulin")
    assert done.status == 0
    assert "holds the trait too" in done.out
    assert "2 covariates" in done.out.splitlines()[-1]  # Sex, and the constant column.
