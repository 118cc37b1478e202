"""Bad input, interruptions and occupied folders lose nothing and leave nothing."""

import errno
import json
import os
import signal
import tempfile

import pandas as pd
import pytest

import locusnet as ln
from locusnet.cli import limits, work
from locusnet.runtime.memory import memory_limit

pytestmark = pytest.mark.usefixtures("blank_reports")


def refused(result, cause):
    """One message, and before any analysis: those announce themselves on stderr."""
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith("Error: ")
    assert result.err.count("\n") == 1
    assert cause in result.err


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--trait", "Insulin"], "Did you mean 'insulin'"),
        (["--trait", "ins"], "Did you mean 'insulin'"),
        (["--trait", "[/red]"], "'[/red]'"),
        (["--trait", "flat"], "same in all samples"),
        (["--trait", "sex"], "both the trait and a covariate"),
        (["--trait", "insulin", "--covariates", "sex"], "use --covariate-columns"),
        ([], "with --trait. The choices are: 'insulin', 'flat'."),
        (["--trait", "insulin,flat"], "takes one trait"),
        (["--trait", "insulin", "--covariate-columns", "sex,", "age"], "named 'age'"),
        (["--trait", "insulin", "--cis-window", "50"], "50Mb, 50kb or 50bp"),
        (["--trait", "insulin", "--cis-window", "5cM"], "the positions are in bp"),
        (["--trait", "insulin", "--cis-window", "wide"], "such as 500kb"),
        (["--trait", "insulin", "--traits", "~$traits.xlsx"], "~$traits.xlsx: no such file"),
        (["--trait", "insulin", "--unset", "seed"], "--config"),
        (["--trait", "insulin", "--graph", "absent\x1b[2J.sif"], "absent\\x1b[2J.sif: no such file"),
        (["--trait", "insulin", "--graph", "strangers.csv"], "--aliases"),
        (["--trait", "insulin", "--expression", "others.csv"], "--sample-map"),
        (["--trait", "insulin", "--covariate-columns", "age"], "'age'"),
        (["--trait", "insulin", "--genotype-codes", "A:0"], "A=0,H=1"),
        (["--trait", "insulin", "--genotype-codes", "A=none"], "Give numbers"),
        (["--trait", "insulin", "--gene-list", "strangers.csv"], "None of the listed genes"),
        (["--trait", "insulin", "--controls", "strangers.csv"], "names no sample"),
        (["--trait", "insulin", "--out", "others.csv"], "not a folder"),
        (["--trait", "insulin", "--out", "others.csv/results"], "Cannot write"),
    ],
)
def test_bad_input_is_refused_at_once(cli, given, files, study, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "strangers.csv").write_text("source,target\nx,y\n")
    study.expression.rename(index="other {}".format).rename_axis("id").to_csv("others.csv")
    before = contents(tmp_path)
    parts = [part for part in files if f"--{part}" not in words]
    refused(cli("run", *given(*parts), "--out", "new/results", *words), cause)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (
            ["--covariates", "a.csv", "--seed", 1, "--covariates=b.csv"],
            "takes one value, and has 'a.csv', 'b.csv'",
        ),
        (["--expression", "liver.csv", "fat.csv"], "'liver.csv', 'fat.csv'. Join them in one file, or run"),
        (["--trait", "body", "weight"], "with spaces in quotes"),
    ],
)
def test_a_second_file_or_name_never_replaces_the_first(cli, words, cause):
    result = cli("check", *words)
    assert (result.status, result.out, cause in result.err) == (2, "", True), result.err


def test_the_other_kind_of_model_is_recognised(cli, given, tmp_path):
    (tmp_path / "trait_model.json").touch()
    refused(cli("predict", "--model", tmp_path, *given("genotypes"), "--out", tmp_path / "out"), "predict-traits")


def test_missing_inputs_are_named(cli, given, tmp_path):
    refused(cli("run", *given("expression"), "--out", tmp_path / "out"), "needs --genotypes")
    refused(cli("run", *given("genotypes", "expression"), "--trait", "x", "--out", tmp_path / "out"), "Give --traits")
    bare = [*given("genotypes", "expression"), "--out", tmp_path / "out"]
    refused(
        cli("run", *given("genotypes", "traits")),
        "needs --expression and --out, the folder for the results. For markers and traits",
    )
    refused(cli("run", *bare, "--candidates", "cis"), "Give them with --variants and --genes")
    refused(cli("compare", *bare, "--group", "sex"), "Give --traits or --covariates")
    refused(cli("predict", *given("genotypes"), "--model", tmp_path, "--out", tmp_path / "out"), "locusnet run or fit")
    assert not contents(tmp_path)


def test_too_large_a_study_is_refused_with_the_cure(cli, given, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MOST_PRODUCTS", 200_000)
    words = ["scan", *given("genotypes", "expression"), "--out", tmp_path]
    refused(cli(*words), "--candidates screened")
    assert cli(*words, "--top-genes", 3).status == 0
    assert cli(*words, "--candidates", "screened", "--force").status == 0


def test_the_network_is_sized_to_the_memory_and_too_large_a_run_is_refused(monkeypatch):
    study = ln.Study(expression=pd.DataFrame(0.0, range(10), range(8000)))
    assert limits.network_capacity(study, None, 1e-5, "pc") == 8000
    monkeypatch.setenv("LOCUSNET_MEMORY_GB", "0.3")
    capacity = limits.network_capacity(study, None, 1e-5, "pc")
    assert capacity == 5200  # A matrix of doubles, beside the program and its results.
    assert 0.59e9 < limits.require_peak(study, 1e-5, capacity, "pc", 64) <= 0.6e9
    with pytest.raises(ln.InputError, match="--network-genes"):
        limits.require_peak(study, 1e-5, capacity + 100, "pc", 1)


def test_the_memory_is_estimated_before_the_work(cli, given, tmp_path):
    words = ["run", *given("genotypes", "expression"), "--memory", 0.5]
    assert cli(*words, "--out", tmp_path).err.startswith("This run should take about 0.3 GB")
    assert memory_limit() > 0.25e9


def test_an_unwritable_folder(cli, given, monkeypatch, tmp_path):
    def deny(*_, **__):  # Permissions do not bind root.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    monkeypatch.setattr(tempfile, "mkdtemp", deny)
    refused(cli("scan", *given(), "--out", tmp_path / "out"), "Permission denied")


def fill_the_disk(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("mishap", "status"),
    [
        (lambda *_, **__: signal.raise_signal(signal.SIGINT), 130),
        (lambda *_, **__: signal.raise_signal(signal.SIGTERM), 143),
        (fill_the_disk, 2),
    ],
)
def test_a_run_that_stops_while_writing_changes_nothing(cli, given, monkeypatch, tmp_path, mishap, status):
    (tmp_path / "edges.tsv").write_text("earlier")
    monkeypatch.setattr(work, "render_report", mishap)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    try:
        assert cli("scan", *given(), "--out", tmp_path / "new/out").status == status
        assert cli("scan", *given(), "--out", tmp_path, "--force").status == status
    finally:
        signal.signal(signal.SIGINT, handler)
    assert contents(tmp_path) == {"edges.tsv": b"earlier"}


def test_force_replaces_a_run_and_keeps_what_is_the_users(cli, given, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert cli("fit", *given(), "--out", tmp_path).status == 0
    (tmp_path / "eqtls.tsv").write_text("edited")
    (tmp_path / "eqtls.tsv.kept").write_text("edited long ago")
    before = contents(tmp_path)
    refused(cli("scan", *given(), "--out", tmp_path), "--force")
    assert contents(tmp_path) == before

    result = cli("scan", *given(), "--out", tmp_path, "--force")
    assert "kept as eqtls.tsv.kept1" in result.err
    after = contents(tmp_path)
    written = {"run.json", *json.loads(after["run.json"])["outputs"]}
    assert "scan_pairs.tsv" in written
    left = {name: data for name, data in after.items() if name not in written}
    assert left == {"notes.txt": b"mine", "eqtls.tsv.kept": b"edited long ago", "eqtls.tsv.kept1": b"edited"}


def test_an_input_is_never_replaced(cli, given, files, tmp_path):
    (tmp_path / "genes.tsv").write_bytes(files["genes"].read_bytes())
    options = ["--genes", tmp_path / "genes.tsv", "--trait", "insulin", "--out", tmp_path, "--force"]
    others = given("genotypes", "expression", "traits")
    refused(cli("run", *others, *options), "would replace the input 'genes.tsv'")
    assert contents(tmp_path) == {"genes.tsv": files["genes"].read_bytes()}
