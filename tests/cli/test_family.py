import json

import pandas as pd
import pytest

import locusnet as ln


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    folder, truth = tmp_path_factory.mktemp("family"), ln.simulate.family_network(8, 60, families=5, size=40)
    traits = truth.study.expression.assign(
        sick=lambda table: (table["gene1"] > table["gene2"]).map({True: "yes", False: "no"})
    )
    truth.pedigree.to_csv(folder / "pedigree.csv", index=False)
    for name, table in {
        "genotypes": truth.study.dosages(),
        "expression": truth.study.expression,
        "traits": traits,
    }.items():
        table.rename_axis("id").to_csv(folder / f"{name}.csv")
    return folder


def test_kinship_writes_a_matrix_that_the_other_commands_take(cli, family, tmp_path):
    assert cli("kinship", "--kinship", family / "pedigree.csv", "--out", tmp_path / "k").status == 0
    for name, kinship in (("a", family / "pedigree.csv"), ("b", tmp_path / "k" / "kinship.tsv")):
        done = cli(
            "graph", "--traits", family / "traits.csv", "--kinship", kinship, "--all-pairs", "--out", tmp_path / name
        )
        assert done.status == 0, done.err
    edges, again = (pd.read_csv(tmp_path / name / "edges.tsv", sep="\t") for name in "ab")
    pd.testing.assert_frame_equal(edges, again)
    assert json.loads((tmp_path / "a" / "run.json").read_text())["counts"]["edges"] == len(edges) > 3
    assert len(pd.read_csv(tmp_path / "a" / "pairs.tsv", sep="\t")) == 36
    assert "family1_" not in (tmp_path / "k" / "report.html").read_text(encoding="utf-8")


def test_heritabilities_from_genotypes(cli, family, tmp_path):
    done = cli("kinship", "--genotypes", family / "genotypes.csv", "--traits", family / "traits.csv", "--out", tmp_path)
    assert done.status == 0, done.err
    assert pd.read_csv(tmp_path / "heritability.tsv", sep="\t")["heritability"].between(0, 0.99).sum() == 9


def test_the_main_job_takes_a_pedigree(cli, family, tmp_path):
    files = ["--genotypes", family / "genotypes.csv", "--expression", family / "expression.csv"]
    done = cli("run", *files, "--kinship", family / "pedigree.csv", "--out", tmp_path)
    assert done.status == 0, done.err
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("kinship from the pedigree") == 2


def test_a_cycle_stops_the_run(cli, family, tmp_path):
    (tmp_path / "loop.csv").write_text("id,father,mother\na,b,0\nb,a,0\n")
    done = cli(
        "graph", "--traits", family / "traits.csv", "--kinship", tmp_path / "loop.csv", "--out", tmp_path / "out"
    )
    assert (done.status, "own ancestor" in done.err, (tmp_path / "out").exists()) == (2, True, False)
