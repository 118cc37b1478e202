"""Sex chromosomes are told by their names and calls in any species, and Hardy-Weinberg by the study's own spread."""

import numpy as np
import pandas as pd
import pytest

import locusnet as ln
from reference import real
from reference.files import decisions, gametes, outbred, table

N, MARKERS = 160, 12
MALE = np.arange(N) % 5 < 2


def placed(calls, chromosomes, genes=(), **options):
    genotypes = table(calls, "v")
    variants = pd.DataFrame(
        {"chr": np.repeat(chromosomes, calls.shape[1] // len(chromosomes)), "pos": 5}, list(genotypes)
    )
    if len(genes):
        options["expression"] = expression = table(np.zeros((len(calls), len(genes))), "g")
        options["genes"] = pd.DataFrame({"chr": genes, "start": 5}, list(expression))
    return ln.Study(genotypes=genotypes, variants=variants, **options)


def autosomes(rng, design, count):
    first, second = (gametes(rng, N, count, MARKERS, 0.03) for _ in range(2))
    designs = {"outbred": outbred(rng, N, count * MARKERS), "f2": first + second, "backcross": first}
    return (designs | {"inbred": 2 * first, "selfed": outbred(rng, N, count * MARKERS, 0.7)})[design]


def x_of(rng, design):
    one = outbred(rng, N, MARKERS, 1, 0.4) / 2 if design == "outbred" else gametes(rng, N, 1, MARKERS)
    return one + np.where(MALE[:, None], one, one[rng.permutation(N)] if design == "outbred" else 0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("design", ["outbred", "f2", "backcross", "inbred", "selfed"])
def test_autosomes_are_kept_whatever_their_number(design, seed):
    study = placed(autosomes(np.random.default_rng(seed), design, 29), range(1, 30))
    assert (study.sex_chromosomes, decisions(study)) == ((), "")
    assert ln.prepare(study).variants["chr"].nunique() == 29


@pytest.mark.parametrize(
    ("design", "count", "name"), [("f2", 19, 23), ("backcross", 19, 20), ("outbred", 29, 30), ("outbred", 7, "LG8")]
)
def test_a_chromosome_that_splits_the_samples_is_a_sex_chromosome(design, count, name):
    rng = np.random.default_rng(count)
    calls, names = np.c_[autosomes(rng, design, count), x_of(rng, design)], [*map(str, range(1, count + 1)), str(name)]
    study = placed(calls, names)
    assert study.sex_chromosomes == (str(name),)
    assert "sex chromosome" in decisions(study)
    assert str(name) not in set(ln.prepare(study).variants["chr"])
    with_sex = placed(calls, names, covariates=table(MALE[:, None] + 1.0, "Geschlecht"))
    assert ln.prepare(with_sex, group_identical=False).on_sex_chromosome.sum() == MARKERS
    assert placed(calls, names, sex_chromosomes=[]).sex_chromosomes == ()
    if name != "LG8":
        assert [len(near) for near in placed(calls, names, ["1", "3", "X"]).cis_variants()] == [MARKERS] * 3


@pytest.mark.filterwarnings("ignore::locusnet.DataWarning")
@pytest.mark.parametrize("name", ["mouse_b6btbr", "mouse_hs"])
def test_the_x_of_real_mice_is_found_under_any_number(real_data, name):
    calls, markers = (real.table(real_data / name, part) for part in ("genotypes", "markers"))
    assert ln.Study(genotypes=calls, variants=markers.replace({"chr": {"X": "41"}})).sex_chromosomes == ("41",)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ([*range(1, 23)], [19, "X"], [*map(str, range(1, 23))]),
        ([*range(1, 27)], [17, "X"], [*map(str, range(1, 27))]),
        ([1, 17, 22, 23, 25], [17, "X"], ["1", "17", "22", "X", "X"]),
        ([1, 29, 30], [1, "X"], ["1", "29", "X"]),
        (["1", "XY", "PAR1"], [1, "X"], ["1", "X", "X"]),
        ([23], ["X"], ["X"]),
    ],
)
def test_plinks_numbers_stand_for_x_only_where_no_autosome_follows(ours, theirs, expected):
    study = placed(outbred(np.random.default_rng(0), 30, len(ours), frequency=0.5), ours, theirs)
    assert study.variants["chr"].tolist() == expected


def test_the_user_may_name_the_sex_chromosomes():
    calls = outbred(np.random.default_rng(0), 30, 3)
    assert placed(calls, [1, 2, 3], sex_chromosomes=["chr3"]).sex_chromosomes == ("3",)
    with pytest.raises(ln.InputError, match=r"no chromosome.*'9'"):
        placed(calls, [1, 2, 3], sex_chromosomes=[9])


def flawless(rng, kind, n=500, m=1500):
    p = rng.uniform(0.03, 0.97, m)
    if kind == "hybrids":
        return 1.0 * (rng.random((n, m)) < rng.uniform(0.1, 0.9, m)) + (rng.random(m) < 0.5)
    if isinstance(kind, float):
        return outbred(rng, n, m, kind, p)
    groups, fst = kind
    return 1.0 * rng.binomial(
        2, rng.beta(p * (1 / fst - 1), (1 - p) * (1 / fst - 1), (groups, m))[np.arange(n) % groups]
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [0.0, 0.15, 0.45, (2, 0.15), (2, 0.4), (5, 0.25), "hybrids"])
def test_hardy_weinberg_keeps_flawless_calls_and_drops_a_collapsed_repeat(kind):
    rng = np.random.default_rng(1)
    calls = flawless(rng, kind)
    calls[:, 0] = rng.choice([0, 1, 2], len(calls), p=[0.01, 0.98, 0.01])
    (step, *_) = (step for step in ln.prepare(ln.Study(genotypes=calls)).log if step.step == "Hardy-Weinberg")
    assert "variant0" in step.names
    assert step.dropped < 0.03 * calls.shape[1]


def test_hardy_weinberg_keeps_the_markers_of_related_mice(real_data):
    calls, markers = (real.table(real_data / "mouse_hs", part) for part in ("genotypes", "markers"))
    log = ln.prepare(ln.Study(genotypes=calls, variants=markers)).log
    assert sum(step.dropped for step in log if step.step == "Hardy-Weinberg") < 0.03 * calls.shape[1]
