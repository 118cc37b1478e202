"""Markers that follow sex are no eQTLs."""

import numpy as np
import pandas as pd
import pytest

import locusnet as ln
from locusnet.model.decide import null_model
from locusnet.runtime import Job
from reference import real


@pytest.fixture(scope="module")
def mice(real_data):
    """Genes that differ by sex and by nothing else, and the names of the X markers."""
    tables = real.cross(real_data)
    tables["expression"] = real.shuffled(tables["expression"], np.random.default_rng(0), tables["covariates"]["male"])
    return tables, tables["variants"].query("chr == 'X'").index


@pytest.mark.parametrize("left_out", [("covariates",), ("covariates", "variants")], ids=["map", "no map"])
def test_without_sex_the_x_has_no_eqtls(mice, left_out):
    study, x = ln.Study(**real.without(mice[0], *left_out)), mice[1]
    for analysis, table in [(ln.scan_eqtls, "pairs"), (ln.fit_eqtls, "effects"), (ln.learn_network, "eqtls")]:
        with pytest.warns(ln.DataWarning, match="sex chromosome"):
            assert not getattr(analysis(study), table)["variant"].isin(x).any()
    assert ln.fit_eqtls(study, skip="sex").effects["variant"].isin(x).sum() >= 3


@pytest.mark.filterwarnings("ignore:.*sex chromosome")
def test_without_a_map_no_autosomal_marker_is_left_out(mice):
    null = null_model(ln.Study(genotypes=mice[0]["genotypes"]), Job(1))
    assert set(null.study.variants.index[null.left_out]) == set(mice[1])


@pytest.mark.parametrize("name", ["male", "group"])
def test_with_sex_under_any_name_an_unplaced_x_is_tested(mice, name):
    study = ln.Study(genotypes=mice[0]["genotypes"], covariates=mice[0]["covariates"].set_axis([name], axis=1))
    assert null_model(study, Job(1)).left_out is None


def test_pooled_ancestries_and_inbred_lines_are_not_taken_for_sexes():
    rng = np.random.default_rng(0)
    for calls, _ in (real.populations(rng, fst=0.5), real.inbred_families(rng)):
        assert null_model(ln.Study(genotypes=calls), Job(1), skip="kinship").left_out is None


@pytest.mark.filterwarnings("ignore:.*sex chromosome")
@pytest.mark.parametrize("human", [True, False])
def test_the_calls_tell_whether_chromosomes_23_and_24_are_autosomes(human):
    rng = np.random.default_rng(0)
    calls = real.named(1.0 * rng.binomial(2, 0.3, (100, 240)), range(100), "v")
    if human:
        calls.iloc[:50, 220:], calls.iloc[50:, 230:] = 2 * rng.binomial(1, 0.3, (50, 20)), np.nan
    variants = pd.DataFrame({"chr": np.arange(240) // 10 + 1, "position": 1e6 * np.arange(1, 241)}, calls.columns)
    study = ln.Study(genotypes=calls, variants=variants)
    assert (null_model(study, Job(1)).left_out is not None) == human
    assert len(ln.prepare(study, min_call_rate=0).variants) == (220 if human else 240)
    assert len(ln.prepare(study, min_call_rate=0, keep_sex_chromosomes=True).variants) == 240


def test_the_far_end_of_an_unmapped_x_gives_a_trait_no_locus(real_data):
    files = {part: real_data / "mouse_bxh" / f"{part}.csv.gz" for part in ("genotypes", "traits")}
    with pytest.warns(ln.DataWarning, match="Left out 26 variants"):
        assert ln.scan_traits(ln.read_study(**files), permutations=100).traits["lod"]["bmi"] < 3.5
