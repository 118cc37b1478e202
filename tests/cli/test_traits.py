"""traits, validate-traits and predict-traits."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import locusnet as ln
from reference.trials import trial_book

TIERS = [["trait1", "trait2"], ["trait3"]]


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    folder, study = tmp_path_factory.mktemp("lines"), ln.simulate.connected_traits(200, 3, 60, missing=0.1).study
    traits = study.traits.assign(cross=np.arange(200) // 10, site=["a", "b"] * 100).rename_axis("id")
    calls = study.dosages().astype(int).rename_axis("id")
    for name, table in {"calls": calls, "traits": traits, "new": calls[:1], "measured": traits[:1]}.items():
        table.to_csv(folder / f"{name}.csv")
    words = ["--genotypes", folder / "calls.csv", "--traits", folder / "traits.csv", "--covariate-columns", "site"]
    words += ["--families", "cross", "--tier", "trait1,trait2", "--tier", "trait3"]
    return folder, words, ln.Study(genotypes=calls, traits=traits, covariate_columns=["site"])


@pytest.mark.parametrize(("method", "resamples"), [("network", 6), ("stack", 0)])
def test_fit_then_predict_one_line(cli, lines, tmp_path, method, resamples):
    folder, words, study = lines
    done = cli("traits", *words, "--method", method, "--resamples", resamples, "--out", tmp_path / "model")
    assert done.status == 0, done.err
    assert "To rank the lines on several traits at once, give --weights." in done.out
    wrong = cli("predict", "--model", tmp_path / "model", "--genotypes", folder / "new.csv", "--out", tmp_path / "new")
    assert wrong.err.endswith("no such file. That folder holds a model of traits, for locusnet predict-traits.\n")
    assert "<svg" in (tmp_path / "model" / "report.html").read_text()
    model = ln.fit_traits(study, method, tiers=TIERS, families="cross", resamples=resamples)
    for kind, more in (("genetic", []), ("conditional", ["--traits", folder / "measured.csv"])):
        new = ["--model", tmp_path / "model", "--genotypes", folder / "new.csv", "--kind", kind, *more]
        done = cli("predict-traits", *new, "--out", tmp_path / kind)
        assert "predictions of 3 traits for 1 of 1 line" in done.out, done.err
        found = pd.read_csv(tmp_path / kind / "trait_predictions.tsv", sep="\t", index_col="id")
        assert_allclose(found, model.predict(study, kind)[:1], rtol=1e-5)
    done = cli("predict-traits", *new, "--out", tmp_path / "model", "--force")
    assert (done.status, "would replace the input" in done.err) == (2, True)


def test_from_a_trial_book_to_a_ranked_list(cli, tmp_path):
    study = ln.simulate.connected_traits(120, 2, 40).study
    names = [f"Line-{k}x" for k in range(120)]
    study.dosages().set_axis(names).rename_axis("id").to_csv(tmp_path / "calls.csv")
    trial_book(np.random.default_rng(0), study.traits.set_axis(names)[20:]).to_csv(tmp_path / "book.csv", index=False)
    calls, model = ["--genotypes", tmp_path / "calls.csv", "--weights", "trait1=2,trait2=-1"], tmp_path / "model"
    words = ["traits", *calls, "--traits", tmp_path / "book.csv", "--out", model]
    assert "--environments or --blocks" in " ".join(cli(*words).err.split())
    done = cli(*words, "--environments", "site", "--blocks", "rep,block")
    assert "heritability of line means: trait1 0." in done.out, done.err
    assert json.loads((model / "trait_model.json").read_text())["method"] == "stack"
    assert (model / "trait_edges.tsv").exists()
    page = (model / "report.html").read_text()
    assert ('class="network"' in page, "The trial" in page, "Line-" in page) == (True, True, False)
    assert page.index("<h1>The lines, ranked") < page.index("<h2>The lines, ranked") < page.index("<h2>Traits and")
    assert "The direction is established for" in page

    for out, more in {"plain": [], "named": ["--name-lines", "--threads", 1]}.items():
        done = cli("predict-traits", *calls, "--model", model, *more, "--out", tmp_path / out)
        found = pd.read_csv(tmp_path / out / "breeding_values.tsv", sep="\t")
        assert f"highest index are {found['sample'][0]}," in done.out, done.err
        page = (tmp_path / out / "report.html").read_text()
        assert ("Line-" in page, "holds no sample IDs" in page) == (bool(more), not more)
        assert (f"highest index are {found['sample'][0]}," in page, "give --weights" in done.out) == (bool(more), False)
    expected = ln.load_trait_model(model).breeding_values(tmp_path / "calls.csv", {"trait1": 2, "trait2": -1})
    assert_allclose(found.iloc[:, 2:], expected.iloc[:, 2:].astype(float), rtol=1e-5)
    (model / "training_genotypes.json").unlink()
    assert cli("predict-traits", *calls, "--model", model, "--out", tmp_path / "bare").status == 0
    assert "There are no reliabilities" in (tmp_path / "bare" / "report.html").read_text()


def test_cross_validation(cli, lines, tmp_path):
    _, words, study = lines
    done = cli("validate-traits", *words, "--folds", 4, "--repeats", 2, "--preset", "paper", "--out", tmp_path)
    assert "mean r from genotypes alone: network" in done.out, done.err
    expected = ln.cross_validate_traits(study, TIERS, families="cross", folds=4, repeats=2, preset="paper")
    assert_allclose(pd.read_csv(tmp_path / "trait_scores.tsv", sep="\t")["r"], expected.scores["r"], rtol=1e-5)
    assert json.loads((tmp_path / "run.json").read_text())["command"].startswith("locusnet validate-traits")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--tier", "yield"], "no trait named 'yield'"),
        (["--weights", "trait1=much"], "Give numbers"),
        (["--weights", "yield=1"], "--weights names 'yield', but the model's traits are 'trait1', 'trait2', 'trait3'."),
        (["--weights", "trait3=1", "--trait-columns", "trait1,trait2"], "the model's traits are 'trait1', 'trait2'."),
        (["--by-locus"], "Give --resamples"),
        (["--method", "gblup", "--ld-arcs"], "--ld-arcs is for networks"),
    ],
)
def test_bad_options_write_nothing(cli, lines, tmp_path, more, message):
    done = cli("traits", *lines[1], *more, "--out", tmp_path / "out")
    assert (done.status, message in done.err) == (2, True), done.err
    assert not (tmp_path / "out").exists()
