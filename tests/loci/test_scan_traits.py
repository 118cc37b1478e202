"""LOD curves against slow fits and R/qtl; p-values and intervals by simulation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import locusnet as ln
from locusnet import _core
from locusnet.loci import trait_loci
from reference import real
from reference.loci import intercross, marker_lod, noise_genes, study_of
from reference.studies import linked_genotypes, with_missing


def scan(study, **options):
    return ln.scan_traits(study, **{"permutations": 100, "threads": 1} | options)


def lods(found):
    return found.curves.set_index("variant")["lod"]


@pytest.fixture(scope="module")
def cross():
    return intercross(np.random.default_rng(0))


@pytest.fixture(scope="module")
def trait(cross):
    return cross[0]["c2m20"] + np.random.default_rng(1).normal(size=300)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("dominance", [False, True])
def test_lods_are_those_of_slow_fits_on_complete_cases(cross, trait, binary, dominance):
    calls, age = with_missing(cross[0].iloc[:, 50:70], 0.1), np.random.default_rng(2).normal(size=300)
    y = with_missing((trait + age > 1.5) * 1.0 if binary else trait + age, 0.1, seed=1)
    study = study_of(calls, cross[1], y, covariates=pd.DataFrame({"age": age}, calls.index))
    found = scan(study, skip=[] if dominance else "dominance")
    expected = [marker_lod(calls[name], y, age, dominance=dominance, binary=binary) for name in calls]
    assert_allclose(lods(found)[calls.columns], expected, atol=1e-6)
    assert list(found.curves["n"]) == list(calls[y.notna()].count())
    assert found.traits["scale"]["y"] == ("log odds" if binary else "values")


def test_a_marker_that_separates_the_cases_has_the_limiting_lod(cross):
    cases = (cross[0]["c1m10"] == 2) * 1.0
    share, peaks = cases.mean(), scan(study_of(*cross, cases)).peaks
    assert list(peaks["variant"]) == ["c1m10"]
    assert peaks["lod"][0] == pytest.approx(-300 * (share * np.log10(share) + (1 - share) * np.log10(1 - share)))


def test_mice_have_the_lods_of_r_qtl_and_their_known_loci(real_data):
    traits = real.table(real_data / "mouse_b6btbr", "traits")
    study = ln.Study(**real.without(real.cross(real_data), "expression"), traits=traits.drop(columns="male"))
    peaks = scan(study, traits=["log10_insulin_10wk", "agouti_tan"]).peaks.drop_duplicates("trait")
    assert list(peaks["chr"]) == ["2", "2"]
    assert (peaks["variant"].iloc[0], peaks["lod"].iloc[0]) == ("rs13476832", pytest.approx(7.696452, abs=1e-6))
    assert peaks["low"].iloc[1] <= study.variants["position"]["rs4223605"] <= peaks["high"].iloc[1]


def test_effects_are_in_the_traits_units(cross):
    calls = cross[0]["c3m05"]
    y = 100 + 4 * calls + 3 * (calls == 1) + np.random.default_rng(3).normal(0, 0.1, 300)
    peak = scan(study_of(*cross, y)).peaks.iloc[0]
    assert list(peak[["effect", "dominance", "explained"]]) == pytest.approx([4, 3, 1], abs=0.04)


def test_a_genotype_of_few_samples_gets_no_term_of_its_own(cross, trait):
    rare = pd.Series(np.repeat([2.0, 1, 0], [4, 96, 200]), trait.index)
    found = lods(scan(study_of(cross[0].assign(c1m00=rare), cross[1], trait)))["c1m00"]
    assert found == pytest.approx(marker_lod(rare, trait, dominance=False))


@pytest.mark.parametrize("kind", ["normal", "skewed", "six cases"])
def test_genome_wide_p_values_hold(kind):
    rng = np.random.default_rng(4)
    calls = pd.DataFrame(linked_genotypes(rng, 150, 30))
    values = {"normal": rng.normal(size=150), "skewed": rng.lognormal(0, 2, 150), "six cases": np.arange(150) < 6}[kind]
    traits = pd.DataFrame({f"t{k}": rng.permutation(values) * 1.0 for k in range(100)})
    p = scan(ln.Study(genotypes=calls, traits=traits), skip="kinship").traits["p"]
    assert (p <= 0.05).mean() < 0.13
    assert 0.38 < p.mean() < 0.65


def test_p_values_beyond_the_permutations_lie_near_bonferronis(cross, trait):
    peak = scan(study_of(*cross, trait), permutations=1000).peaks.iloc[0]
    nominal = 10 ** (-peak["lod"] * 297 / 300)
    assert nominal < peak["p"] < 1000 * nominal < 1e-15


def test_intervals_cover_a_cause_that_was_not_typed(cross):
    rng, (calls, variants) = np.random.default_rng(5), cross
    causes = [f"c{rng.integers(1, 5)}m{2 * rng.integers(1, 19) + 1:02}" for _ in range(60)]
    traits = pd.DataFrame({f"t{k}": 0.6 * calls[name] + rng.normal(size=300) for k, name in enumerate(causes)})
    peaks = scan(ln.Study(genotypes=calls.iloc[:, ::2], variants=variants, traits=traits)).peaks
    truth = variants.loc[causes].set_axis(traits.columns).rename_axis("trait").reset_index().merge(peaks)
    assert truth["trait"].nunique() == 60
    assert truth["cM"].between(truth["low"], truth["high"]).mean() >= 0.9
    assert (truth["high"] - truth["low"]).median() < 20


def test_intervals_among_outbred_mice_allow_for_a_cause_far_from_its_best_marker(real_data):
    rng, calls = np.random.default_rng(12), real.table(real_data / "mouse_hs", "genotypes").iloc[::5, :160]
    variants = real.table(real_data / "mouse_hs", "markers").iloc[:160, :2].set_axis(["chr", "cM"], axis=1)
    causes = rng.choice(calls.columns[1:-1:2], 50)
    traits = pd.DataFrame({f"t{k}": calls[name] + rng.normal(size=len(calls)) for k, name in enumerate(causes)})
    peaks = scan(ln.Study(genotypes=calls.iloc[:, ::2], variants=variants, traits=traits), skip="kinship").peaks
    first = peaks.drop_duplicates("trait").set_index("trait")
    place = pd.Series(variants["cM"][causes].to_numpy(), traits.columns)[first.index]
    assert place.between(first["low"], first["high"]).mean() > 0.87
    assert len(peaks) < 1.25 * len(first)


def test_missing_calls_do_not_cut_the_cause_out_of_its_interval(cross):
    y = 3 * cross[0]["c2m20"] + np.random.default_rng(6).normal(size=300)
    calls = cross[0].copy()
    calls.iloc[:120, 58:63] = np.nan
    peak = scan(study_of(calls, cross[1], y)).peaks.iloc[0]
    assert abs(peak["position"] - 40) > 4
    assert peak["low"] <= 40 <= peak["high"]


def test_two_loci_of_a_chromosome_are_two_peaks_and_one_between_markers_is_one(cross):
    rng, (calls, variants) = np.random.default_rng(7), cross
    two = scan(study_of(calls, variants, calls["c1m02"] + calls["c1m36"] + rng.normal(size=300))).peaks
    assert sorted(two["position"]) == pytest.approx([4, 72], abs=5)
    assert (two["high"] - two["low"]).max() < 20
    one = scan(study_of(calls.iloc[:, ::10], variants, 4 * calls["c1m15"] + rng.normal(size=300))).peaks
    assert list(one["chr"]) == ["1"]


def test_an_unlinked_variant_below_the_threshold_does_not_stretch_an_interval():
    rng = np.random.default_rng(8)
    calls = pd.DataFrame(rng.binomial(2, 0.4, (192, 60)) * 1.0).rename(columns="v{:02}".format)
    # The two variants are uncorrelated, and so is the noise with every variant. That fixes the LODs at 3.3 and 1.9.
    calls["v05"], calls["v50"] = (np.resize(np.repeat([0.0, 1, 1, 2], run), 192) for run in (1, 4))
    noise = np.linalg.qr(np.column_stack([np.ones(192), calls, calls == 1, rng.normal(size=192)]))[0][:, -1]
    trait = (calls[["v05", "v50"]] - 1) / np.sqrt(96) @ [0.275, 0.21] + 0.938 * noise
    variants = pd.DataFrame({"chr": "1", "position": 1e5 * np.arange(60)}, calls.columns)
    found = scan(study_of(calls, variants, trait), skip="all", permutations=1000)
    assert lods(found)["v05"] - 1.5 < lods(found)["v50"] < found.traits["threshold"]["y"]
    assert found.peaks[["low", "high"]].to_numpy().tolist() == [[4e5, 6e5]]


def test_without_a_map_there_are_peaks_and_no_intervals(cross, trait):
    found = scan(study_of(cross[0], None, trait + cross[0]["c4m10"]))
    assert sorted(name[:2] for name in found.peaks["variant"]) == ["c2", "c4"]
    assert found.peaks[["chr", "position", "low", "high"]].isna().all(axis=None)
    assert found.plot().axes


def test_an_outlier_makes_no_locus_unless_ranks_are_off():
    rng = np.random.default_rng(9)
    calls, y = pd.DataFrame(rng.binomial(2, 0.3, (200, 40)) * 1.0), rng.normal(size=200)
    calls[0], y[:2] = (np.arange(200) < 2) * 1.0, 30
    found, plain = (scan(study_of(calls, None, y), preset=preset) for preset in ("default", "plain"))
    assert lods(found)["0"] < 4 < 40 < lods(plain)["0"]
    assert "Ranks were used to map 'y'" in found.notes[-1]


def test_families_make_no_loci(real_data):
    tables = real.sibs(real_data, families=30, size=12, genes=16)[0]
    study = ln.Study(
        genotypes=tables["genotypes"].iloc[:, :500], variants=tables["variants"], traits=tables["expression"]
    )
    adjusted, plain = (scan(study, **options).peaks["trait"].nunique() for options in ({}, {"skip": "kinship"}))
    assert adjusted <= stats.binom.ppf(0.999, 16, 0.05) < plain


def test_order_units_alleles_and_threads_do_not_matter(cross, trait):
    rng, calls = np.random.default_rng(10), with_missing(cross[0], 0.02)
    genes = pd.DataFrame(noise_genes(rng, calls, 8), calls.index).assign(cause=trait + rng.normal(size=300))
    rows, columns = rng.permutation(300), rng.permutation(160)
    first = scan(study_of(calls, cross[1], trait, genes))
    second = scan(study_of(2 - calls.iloc[rows, columns], cross[1], 1e6 * trait, 1e-3 * genes.iloc[:, ::-1]), threads=3)
    assert_frame_equal(first.curves, second.curves)
    assert_frame_equal(first.traits, second.traits)
    assert_frame_equal(*(found.peaks.drop(columns=["effect", "dominance"]) for found in (first, second)))
    assert_frame_equal(first.candidates, second.candidates)


def test_a_genome_in_pieces_gives_the_same(cross, trait, monkeypatch):
    whole = scan(study_of(*cross, trait))
    monkeypatch.setattr("locusnet.model.null.BLOCK_CELLS", 300 * 7)
    assert_frame_equal(scan(study_of(*cross, trait)).peaks, whole.peaks)


@pytest.mark.parametrize("counts", [(0, 1, 2), (-1, 0, 1), (0, 1, 2, 3, 4), (-127, 0, 127), (0, 2)])
def test_whole_counts_give_the_lods_of_dosages_and_each_permutation_its_largest(counts):
    rng, n, run = np.random.default_rng(14), 60, _core.Run(2, None)
    calls = np.asfortranarray(rng.choice(counts, (n, 1100)), dtype=np.int8)
    calls[:, :40][rng.random((n, 40)) < 0.3], calls[:, 1], calls[:, 2] = _core.missing_call, _core.missing_call, 1
    dosages = np.asfortranarray(np.where(calls == _core.missing_call, np.nan, calls))
    null, y = _core.NullModel(np.arange(n), rng.normal(size=(n, 1)), None, 0, [], False), rng.normal(size=n)

    def scanned(table):
        return _core.scan_trait(null, table, y, 0, _core.LodOptions(True, True), np.zeros(8), run)

    whole, expected = scanned(calls), scanned(dosages)
    assert_allclose(whole.lod, expected.lod, atol=1e-9)
    assert list(whole.samples) == list(np.isfinite(dosages).sum(axis=0))
    assert_allclose(whole.null_lod, np.max([scanned(dosages[:, [j]]).null_lod for j in range(1100)], axis=0))


def test_a_traits_loci_and_candidates_are_worked_out_once(cross, monkeypatch):
    rng = np.random.default_rng(11)
    genes = noise_genes(rng, cross[0]) | {"cause": cross[0]["c2m20"] + rng.normal(size=300)}
    study = study_of(*cross, genes["cause"] + rng.normal(size=300), genes)
    peaks, candidates = (first := trait_loci(study, "y")).peaks, first.candidates
    assert (peaks["gene"][0], candidates["gene"][0], candidates["verdict"][0]) == ("cause", "cause", "mediator")
    assert trait_loci(study.subset(genes=["g001", "g002"]), "y").peaks["gene"][0] != "cause"
    found = ln.scan_traits(study, "y", seed=1)
    monkeypatch.delattr("locusnet.loci.scan.scan_traits")
    assert_frame_equal(trait_loci(study, "y", seed=1).candidates, found.candidates)


@pytest.mark.parametrize("seen", [300, 100])
def test_a_locus_is_reported_even_if_no_gene_has_to_do_with_it(cross, trait, seen, tmp_path):
    genes = pd.DataFrame(noise_genes(np.random.default_rng(13), cross[0], 2), trait.index)
    genes.iloc[seen:] = np.nan
    found = scan(study := study_of(*cross, trait, genes), max_p=0.001)
    assert (len(found.peaks), len(found.candidates)) == (1, 0)
    ln.write_report(tmp_path / "report.html", study, found)
    said = "none has an eQTL of its own here" if seen == 300 else "mostly missing"
    assert said in (tmp_path / "report.html").read_text()
    assert found.plot_candidates().axes


def test_traits_that_cannot_be_mapped(cross, trait):
    traits = pd.DataFrame({"y": trait, "flat": 1.0, "few": trait.where(np.arange(300) < 5), "sex": ["F", "M"] * 150})
    study = ln.Study(genotypes=cross[0], traits=traits, covariate_columns=["sex"])
    with pytest.warns(ln.DataWarning, match="Left out a trait"):
        assert list(scan(study).traits.index) == ["y"]
    causes = {"flat": "same in all samples", "few": "Only 5 samples", "sex": "both a trait and a covariate"}
    for name, cause in (causes | {"Y ": "no trait named"}).items():
        with pytest.raises(ln.InputError, match=cause):
            scan(study, traits=name)
    with pytest.raises(ln.InputError, match="no trait to map"):
        scan(ln.Study(genotypes=cross[0]))
