"""Codes, probabilities and ploidies. A code means missing only if no genotype coding explains it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import locusnet as ln
from reference import real
from reference.files import decisions, gametes, outbred, saved, table, vcf, written

NAN = np.nan


def dosages(tmp_path, values, **options):
    return ln.read_study(genotypes=saved(tmp_path, "g.csv", table(values, "v")), **options).dosages().to_numpy()


def panels(rng):
    """Counts that start at 0, as in a haploid cross, a panel of lines, and a population."""
    return {
        "cross": gametes(rng, 100, 10, 30),
        "lines": outbred(rng, 100, 300, 1) / 2,
        "people": outbred(rng, 100, 300),
    }


@pytest.mark.parametrize(
    ("kind", "first", "step", "code"),
    [
        *(("cross", 0, 1, code) for code in (-1, 2, 5, -9)),
        *(("lines", 0, 1, code) for code in (-1, 2)),
        *(("lines", 1, 1, code) for code in (0, -1, 3)),
        *(("lines", 0, 2, code) for code in (-1, 5)),
        *(("people", 0, 1, code) for code in (-1, 3, 5, 99)),
        *(("people", 1, 1, code) for code in (0, -1)),
        ("people", -1, 1, 9),
    ],
)
def test_a_missing_code_beside_any_coding(tmp_path, kind, first, step, code):
    calls = step * panels(rng := np.random.default_rng(1))[kind]
    absent = rng.random(calls.shape) < 0.04
    assert_array_equal(dosages(tmp_path, np.where(absent, code, first + calls)), np.where(absent, NAN, calls))


def test_gaps_in_a_real_haploid_cross(tmp_path, real_data):
    calls = real.table(real_data / "yeast_brem", "genotypes").to_numpy(dtype=float)[:, ::5]
    calls[np.random.default_rng(0).random(calls.shape) < 0.05] = NAN
    assert_array_equal(dosages(tmp_path, np.nan_to_num(calls, nan=-1)), calls)
    with pytest.raises(ln.InputError, match=r"-1.*missing call"):
        ln.Study(genotypes=np.nan_to_num(calls, nan=-1))


@pytest.mark.parametrize("first", [-1, 0, 1])
def test_real_genotypes_are_never_taken_for_gaps(tmp_path, first):
    rng = np.random.default_rng(2)
    rare = rng.uniform(0.02, 0.3, 300)
    backcross = gametes(rng, 100, 10, 30)
    backcross[:50, :30] *= 2  # The males' X.
    lines = np.where(rng.random((100, 300)) < 0.01, 1, outbred(rng, 100, 300, 1, rare))
    forms = [gametes(rng, 100, 10, 30) + gametes(rng, 100, 10, 30), lines, 2 - lines, backcross]
    forms += [outbred(rng, n, 300, f, p) for n in (25, 200) for f in (0, 0.4) for p in (rare, 1 - rare)]
    forms += [outbred(rng, 100, 300, 1, rare) / 2 + (rng.random(300) < 0.2)]  # Lines by one tester.
    for calls in forms:
        assert_array_equal(dosages(tmp_path, first + calls), calls)


def test_a_rare_minus_one_that_could_be_either_is_refused(tmp_path):
    calls = outbred(np.random.default_rng(0), 100, 50, frequency=0.7)
    with pytest.raises(ln.InputError, match=r"homozygote.*missing call.*genotype_codes"):
        dosages(tmp_path, calls - 1)
    assert_array_equal(dosages(tmp_path, calls - 1, genotype_codes={-1: 0, 0: 1, 1: 2}), calls)


@pytest.mark.parametrize(("first", "code"), [(0, -1), (0, 3), (0, -9), (0, 5), (-1, 9), (1, 0), (1, -1)])
def test_dosages_follow_the_same_rules(tmp_path, first, code):
    rng = np.random.default_rng(3)
    calls = (outbred(rng, 60, 20) + rng.uniform(-0.2, 0.2, (60, 20))).clip(0, 2).round(2)
    absent = rng.random(calls.shape) < 0.08
    assert_allclose(dosages(tmp_path, np.where(absent, code, first + calls)), np.where(absent, NAN, calls), atol=1e-12)


def test_one_site_with_three_alleles_and_tassels_indels(tmp_path):
    rows = ["snp,a,b,c,d", "v0,AA,AG,GG,AA", "v1,CC,CT,CG,CC", "v2,TT,TT,CT,TT"]
    study = ln.read_study(genotypes=written(tmp_path, "g.csv", "\n".join(rows)))
    assert (study.dosages()["v1"].tolist(), study.variants.loc["v1", "counted_allele"]) == ([0, 1, 1, 0], "G,T")
    study = ln.read_study(genotypes=written(tmp_path, "g.csv", "snp,a,b,c,d\nv0,A,R,G,A\nv1,+,0,-,+\n"))
    assert study.dosages().T.to_numpy().tolist() == [[0, 1, 2, 0]] * 2


@pytest.mark.parametrize(
    ("records", "expected", "said"),
    [
        (["1 . . GT:DP 0/0:0 0/0:9 0/1:4"], [[NAN, 0, 1]], "without reads"),
        (["1 . . GT:AD:GQ 0/0:0,0:0 0/0:0,0:40 0/0:.:."], [[NAN, 0, 0]], "without reads"),
        (["1 . . GT:DP:DS 0/0:0:0.25 0/0:9:0 0/1:0:1"], [[0.25, 0, 1]], ""),
        (["1 . . GT:DP 0/0:0 0/1:0 1/1:0"] * 5, [[0, 1, 2]] * 5, "imputed"),
        (["1 . . GP 0.2,0.3,0.5 0,0,0 0.75,0.25"], [[1.3, NAN, 0.5]], "GP"),
        (["1 . . GT:GP 0/1:. 0/0:0,20,99 1/1:99,99,0"], [[1, 1 / 101, 2]], "GP"),
        (["X . . GT:DS .:0.4 0:0 0/1:1"], [[0.8, 0, 1]], "ploidy"),
        (["23 . . GT:DS .:0.4 1:0.9 ./.:0.7"], [[0.8, 1.8, 0.7]], "ploidy"),
        (["X . . GT:DS 0:0.2 0:0 0/1:1", "X . . GT:DS 1:1.9 .:0.8 1/1:2"], [[0.2, 0, 1], [1.9, 0.8, 2]], "0 to 2"),
        (["1 . . GT:DS .:0.4 0/0:0 0/1:1"], [[0.4, 0, 1]], ""),
        (["1 . . GT:DS 1/1:2.01 0/1:7 0/0:0"], [[2, 1, 0]], "above the ploidy"),
        (["1 . . GT 0/0/1/1 0/1 1/1/1/1", "1 . . GT 0/0/0/1 1/1 ./."], [[2, 2, 4], [1, 4, NAN]], "another ploidy"),
        (["1 . . GT 0/0/1/1 0/1 1/1", "1 . . GT 1/1/1/1 0/0 0/0"], [[1, 1, 2], [2, 0, 0]], "another ploidy"),
    ],
)
def test_vcf_calls(tmp_path, records, expected, said):
    study = ln.read_study(genotypes=vcf(tmp_path, records))
    assert_allclose(study.dosages().T, expected, atol=1e-6)
    assert said in decisions(study)


def test_calls_may_begin_with_their_phase_from_version_4_4(tmp_path):
    study = ln.read_study(genotypes=vcf(tmp_path, ["1 . . GT:DP /1|1:3 |0/1:3 |1:3"], "4.4"))
    assert study.dosages()["v0"].tolist() == [2, 1, 2]


@pytest.mark.parametrize("model", [ln.fit_eqtls, lambda study: ln.fit_traits(study, "gblup")])
def test_a_model_refuses_calls_of_another_ploidy(tmp_path, model):
    rng = np.random.default_rng(0)
    counts = rng.binomial(4, 0.4, (80, 6))
    y = table(counts[:, :2] + rng.normal(0, 0.3, (80, 2)), "y")

    def file(calls, ploidy):
        cells = [["/".join("1" * call + "0" * (ploidy - call)) for call in column] for column in calls.T]
        return vcf(tmp_path, [" ".join(["1 . . GT", *row]) for row in cells], name=f"{ploidy}.vcf")

    tetraploid, diploid = file(counts, 4), file(counts // 2, 2)
    for trained, new in ((tetraploid, diploid), (diploid, tetraploid)):
        fitted = model(ln.read_study(genotypes=trained, expression=y, traits=y))
        assert fitted.predict(trained).notna().all(axis=None)
        for given in (new, ln.read_study(genotypes=new).dosages()):
            with pytest.raises(ln.InputError, match="ploidy"):
                fitted.predict(given)


def test_one_odd_site_leaves_the_statistics_of_the_others():
    calls = outbred(np.random.default_rng(0), 200, 30)
    expected = ln.study.variant_statistics(ln.Study(genotypes=calls))[1:]
    for odd in (2.02, 3, 4):
        calls[0, 0] = odd
        pd.testing.assert_frame_equal(ln.study.variant_statistics(ln.Study(genotypes=calls))[1:], expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n", [24, 40, 150])
def test_homozygotes_of_full_sibs_and_hybrids_are_never_taken_for_gaps(tmp_path, n, seed):
    rng = np.random.default_rng(seed)
    sibs = rng.binomial(1, 0.5, (n, 400)) + (rng.random(400) < 0.4) * rng.binomial(1, 0.5, (n, 400))
    flint = rng.beta(0.5, 0.5, 400)
    hybrids = rng.binomial(1, flint, (n, 400)) + rng.binomial(1, 0.6 * (1 - flint), (n, 400))
    for calls in (sibs, sibs[:, :60], hybrids):
        assert_array_equal(dosages(tmp_path, calls), calls)


def test_many_variants_show_what_minus_one_is_in_few_samples_or_many_gaps(tmp_path):
    rng = np.random.default_rng(3)
    calls = outbred(rng, 14, 1500, frequency=rng.uniform(0.55, 0.95, 1500))
    assert_array_equal(dosages(tmp_path, calls - 1), calls)
    lines, absent = outbred(rng, 100, 400, 1) / 2, rng.random((100, 400)) < 0.24
    assert_array_equal(dosages(tmp_path, np.where(absent, -1, lines)), np.where(absent, NAN, lines))
    with pytest.raises(ln.InputError, match=r"homozygote.*missing call"):
        dosages(tmp_path, np.where(absent, -1, gametes(rng, 100, 10, 40)))


def test_the_letters_of_an_illumina_matrix_are_no_cross(tmp_path):
    calls = table(outbred(np.random.default_rng(0), 40, 200), "v")
    matrix = calls.map({0: "AA", 1: "AB", 2: "BB"}.get).T.to_csv(sep="\t", index_label="")
    study = ln.read_study(genotypes=written(tmp_path, "report.txt", f"[Header]\nNum SNPs\t200\n[Data]\n{matrix}"))
    assert_array_equal(study.dosages(), calls)
    assert not study.is_cross
