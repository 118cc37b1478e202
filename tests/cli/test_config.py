"""--config repeats a run, wherever it now lies, or says why it cannot."""

import json
import shutil
from pathlib import Path

import pytest

import locusnet as ln
from locusnet.cli import limits, work

pytestmark = pytest.mark.usefixtures("blank_reports")

STORED = Path(__file__).parent / "stored_run"
INPUTS = ["--genotypes", "data/genotypes.csv", "--expression", "data/expression.csv"]


def record(folder):
    return json.loads(Path(folder, "run.json").read_text())


def tables(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("*.tsv")}


def edit(folder, options=(), **keys):
    content = record(folder) | keys
    content["options"] |= options
    Path(folder, "run.json").write_text(json.dumps(content))


def refused(result, *causes):
    assert (result.status, result.out) == (2, "")
    assert [cause for cause in causes if cause not in result.err.splitlines()[-1]] == [], result.err


@pytest.fixture
def project(cli, files, tmp_path, monkeypatch, blank_reports):
    """The current folder, with its inputs in data/ and a scan in results/."""
    shutil.copytree(files["genotypes"].parent, (folder := tmp_path / "my [1] project") / "data")
    monkeypatch.chdir(folder)
    more = ["--max-p", 0.01, "--inverse-normal", "--top-genes", 5, "--threads", 3, "--memory", 0.7, "--force"]
    assert cli("scan", *INPUTS, *more, "--out", "results").status == 0
    return folder


def test_the_main_job_is_repeated_byte_for_byte_whatever_the_memory(cli, given, files, tmp_path, monkeypatch):
    words = [*given("genotypes", "expression", "traits"), "--covariates", files["traits"], "--trait", "insulin"]
    with monkeypatch.context() as small_machine:
        small_machine.setattr(limits, "network_capacity", lambda *_: 12)
        assert cli("run", *words, "--seed", 3, "--threads", 2, "--out", tmp_path / "old").status == 0
    monkeypatch.chdir(tmp_path)
    result = cli("run", "--config", "old/run.json", "--out", "new", "--threads", 1)
    assert "All 17 tables are identical" in result.out, result.err
    expected = """arrow_probabilities edges eqtl_genes eqtl_weights eqtls genes hotspots instruments loci
        locus_candidates lod_curves mapped_traits network_eqtls network_genes scan_genes scan_pairs study_log"""
    assert set(tables("new")) == {f"{name}.tsv" for name in expected.split()}
    assert tables("new") == tables("old")
    assert record("new")["counts"]["network_genes"] == 12


def test_without_out_nothing_is_replaced_unless_by_force(cli, project):
    before = Path("results/run.json").read_bytes()
    for name in ("again", "again2"):
        assert f"results/{name}/" in cli("scan", "--config", "results").out
        assert tables(f"results/{name}") == tables("results")
    refused(cli("scan", "--config", "results", "--out", "results"), "--force")
    assert Path("results/run.json").read_bytes() == before
    shutil.copy("results/run.json", "results/older.json")
    refused(cli("scan", "--config", "results/older.json", "--force"), "Name the results to replace with --out")
    assert Path("results/run.json").read_bytes() == before
    result = cli("scan", "--config", "results", "--force", "--seed", 4)
    assert (result.status, "with changes to --seed. Its results will be replaced." in result.err) == (0, True)
    assert record("results")["seed"] == 4


def test_a_file_cannot_force_or_connect_and_the_machine_is_not_inherited(cli, project, monkeypatch):
    monkeypatch.setattr(work, "connected", lambda address: pytest.fail(f"connected to {address}"))
    edit("results", {"force": True, "scheduler": "cluster.json"})
    result = cli("scan", "--config", "results", "--out", "results")
    refused(result, "already holds results")
    assert "'scheduler' was ignored" in result.err
    assert cli("scan", "--config", "results", "--out", "new").status == 0
    assert not {"--threads", "--memory", "--scheduler"} & set(record("new")["command"].split())


def test_the_command_line_comes_first(cli, project):
    changes = ["--max-p", 1e-5, "--unset", "inverse-normal", "top_genes"]
    result = cli("scan", "--config", "results", *changes, "--out", "new")
    assert "with changes to --max-p, --inverse-normal, --top-genes." in result.err
    assert "3 of 4 tables differ from the earlier run's" in result.out  # Neither has a hotspot.
    stricter = cli("scan", "--config", "results", "--max-p", 1e-5).out
    assert "1 of 4 tables differs from the earlier run's: scan_pairs.tsv.\n" in stricter
    assert cli("scan", *INPUTS, "--out", "plain").status == 0
    assert tables("new") == tables("plain") != tables("results")
    refused(cli("scan", "--config", "results", "--unset", "top-gene"), "Did you mean 'top_genes'")


def test_a_record_by_another_version_runs_with_a_warning(cli, project):
    edit("results", versions={"locusnet": "99.0"}, a_later_addition=[])
    result = cli("scan", "--config", "results")
    assert ("written by locusnet 99.0" in result.err, "are identical" in result.out) == (True, True)


def test_a_project_moves_whole_or_leaves_its_inputs_behind(cli, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(project / "results", "archive/2025/results")
    result = cli("scan", "--config", "archive/2025/results")
    assert ("are identical" in result.out, "has not moved with the record" in result.err) == (True, True)
    project.rename("colleague")
    assert "are identical" in cli("scan", "--config", tmp_path / "colleague/results").out
    assert record("colleague/results/again")["options"]["expression"] == "../../data/expression.csv"
    refused(cli("scan", "--config", "archive/2025/results"), "missing", "expression.csv", "--genotypes, --expression")


def test_links_do_not_tie_a_project_to_its_place(cli, project, tmp_path):
    Path("data").rename(tmp_path / "store")
    Path("data").symlink_to(tmp_path / "store")
    (tmp_path / "link").symlink_to(project)
    words = ["--genotypes", tmp_path / "link/data/genotypes.csv", "--expression", "data/../store/expression.csv"]
    assert cli("scan", *words, "--out", tmp_path / "link/new").status == 0
    assert [entry["path"] for entry in record("new")["inputs"]] == [
        "../data/genotypes.csv",
        "../../store/expression.csv",
    ]


def test_a_changed_input_is_refused_until_it_is_named(cli, project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    lines = Path("data/expression.csv").read_text().splitlines(keepends=True)
    (copy / "data/expression.csv").write_text("".join(lines[:-1]))
    refused(cli("scan", "--config", copy / "results"), "have changed", "copy/data/expression.csv", "with --expression")
    assert "199 samples" in cli("scan", "--config", copy / "results", "--expression", copy / "data/expression.csv").out
    (copy / "data/expression.csv").rename("fewer.csv")
    edit("results", {"expression": "../fewer.csv"})
    assert "199 samples" in cli("scan", "--config", "results").out


def test_every_file_of_a_plink_set_is_checked_and_a_pattern_stays_what_it_was(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ln.simulate.genome_study(tmp_path, 50, 20, 1000)
    assert cli("scan", "--genotypes", "geno*.bed", "--expression", "expression.tsv", "--out", "old").status == 0
    Path("genotypes2.bed").touch()
    assert "are identical" in cli("scan", "--config", "old").out
    Path("genotypes.fam").write_text("".join(Path("genotypes.fam").read_text().splitlines(keepends=True)[::-1]))
    refused(cli("scan", "--config", "old"), "have changed since that run: genotypes.fam.")


def test_another_subcommand_takes_the_options_that_it_shares(cli, project):
    refused(cli("run", "--config", "results"), "locusnet scan --config")
    refused(cli("network", "--config", "results"), "needs --out")
    result = cli("network", "--config", "results", "--method", "pc", "--out", "network")
    assert ("5 genes" in result.out, "do not carry over to locusnet network: --max-p." in result.err) == (True, True)
    assert "carry over to locusnet graph: --method." in cli("graph", "--config", "network", "--out", "graph").err
    assert record("graph")["options"]["method"] == "auto"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_hand_written_file(cli, project, encoding):
    options = {"genotypes": "genotypes.csv", "expression": "expression.csv", "max-p": 1e-2, "--top-genes": 5.0}
    options |= {"inverse_normal": True, "gene_set": None, "threads": 1, "out": "../new"}
    Path("data/mine.json").write_text(json.dumps(options), encoding=encoding)
    assert cli("scan", "--config", "data/mine.json").status == 0
    assert (tables("new"), record("new")["threads"]) == (tables("results"), 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"expresion": "a.csv"}', "no option 'expresion'. Did you mean 'expression'?"),
        ('{"resamples": 100}', "locusnet run has no option 'resamples'"),
        ('{"seed": "1"}', """'seed' is "1". Give a whole number from 0, without quotes."""),
        ('{"seed": 1.5}', "whole number"),
        ('{"seed": true}', "whole number"),
        ('{"seed": 1e999}', "whole number"),
        ('{"max_p": NaN}', "from 0 to 1"),
        ('{"counts": "false"}', "true or false"),
        ('{"method": "PC"}', "one of 'auto'"),
        ('{"genotypes": ["a.bed", 2]}', "'genotypes' is 2. Give a path"),
        ('{"trait": ["a", "b"]}', "as for --trait"),
        ('{"max_p": 0.1, "max-p": 0.2}', "'max-p' twice"),
        ('{"seed": 1,\n "trait": insulin}', "line 2, column 11"),
        ("", "line 1"),
        ("[1]", "holds no options"),
        pytest.param("[" * 100_000, "holds no options", id="nested"),
        ('{"options": []}', "in braces"),
        ('{"options": {}, "trait": "a"}', "move 'trait' into 'options'"),
        ('{"program": "locusnet", "options": {}, "trait": "a"}', "move 'trait' into 'options'"),
        ('{"program": "locusnet", "options": {"seed": 0}, "seed": 5}', "has the seed 5, but 0 in 'options'"),
        ('{"program": "locusnet", "options": {}, "inputs": [1]}', "damaged"),
        ('{"subcommand": "walk"}', "The choices are: run,"),
        ('{"format_version": "1"}', "Set it to 1"),
        ('{"format_version": 2, "settings": []}', "Install a newer locusnet"),
    ],
)
def test_a_faulty_file_is_named_with_the_cure(cli, tmp_path, text, cause):
    (tmp_path / "mine.json").write_text(text)
    refused(cli("run", "--config", tmp_path / "mine.json", "--out", tmp_path / "out"), "mine.json", cause)
    assert not (tmp_path / "out").exists()


def test_a_record_of_format_1_still_runs(cli, tmp_path):
    """Never rewrite the stored folder: it stands for users' records."""
    result = cli("run", "--config", STORED / "results" / "run.json", "--out", tmp_path)
    assert result.status == 0, result.err
    for change in ("written by locusnet 0.1.0", "new steps", "locusnet scan or fit with --preset plain", "q-values"):
        assert change in result.err
    assert "of 11 tables differ" in result.out
    assert "The earlier run did not write arrow_probabilities.tsv" in result.out
    stored, new = record(STORED / "results"), record(tmp_path)
    paths = {entry["option"] for entry in stored["inputs"]}
    assert {name: new["options"][name] for name in stored["options"].keys() - paths}.items() < stored["options"].items()
    assert [entry["sha256"] for entry in new["inputs"]] == [entry["sha256"] for entry in stored["inputs"]]
    assert [new["counts"][name] for name in ("samples", "genes", "covariates", "scan_pairs")] == [40, 3, 1, 3]


def test_the_advice_for_an_old_record_gives_its_answer_and_is_then_not_repeated(cli, tmp_path):
    old = ["scan", "--config", STORED / "results"]
    assert "To turn that off, add --preset plain." in cli(*old, "--out", tmp_path / "new").err
    result = cli(*old, "--preset", "plain", "--out", tmp_path / "plain")
    assert ("--preset plain" in result.err, "hotspots.tsv now lists" in result.err) == (False, True)
    then, now = (record(folder)["outputs"]["scan_pairs.tsv"] for folder in (STORED / "results", tmp_path / "plain"))
    assert now == then


def test_a_repeat_says_what_it_analysed_differently(cli, project):
    said = cli("scan", "--config", "results", "--top-genes", 4).out
    assert "The earlier run analysed 5 genes, and this one 4." in said
