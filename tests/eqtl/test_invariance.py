"""What must not change a result, and degenerate input."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import locusnet as ln
from locusnet import _core
from locusnet.eqtl import cis
from locusnet.model import null
from reference.studies import pairs_of, parts, true_pairs, with_missing, without_positions

ANALYSES = {
    "scan": lambda study, **options: ln.scan_eqtls(study, 0.01, permutations=100, **options),
    "fit": ln.fit_eqtls,
    "screened": lambda study, **options: ln.fit_eqtls(study, screen_p=0.05, **options),
    "scad": lambda study, **options: ln.fit_eqtls(study, penalty="scad", **options),
}
every_analysis = pytest.mark.parametrize("analysis", ANALYSES.values(), ids=ANALYSES)


@pytest.fixture
def tables():
    tables, rng = parts(n=101, m=133, genes=13), np.random.default_rng(5)
    tables["genotypes"] = with_missing(tables["genotypes"], 0.01).assign(v0011=lambda calls: 2 - calls["v0010"])
    tables["expression"] = with_missing(tables["expression"], 0.01)
    return tables | {"covariates": pd.DataFrame(rng.normal(size=(101, 3)), tables["expression"].index, list("abc"))}


def assert_same(ours, theirs, **tolerance):
    for name, table in ours.tables().items():
        assert_frame_equal(
            table.sort_index(), theirs.tables()[name].sort_index(), check_exact=not tolerance, **tolerance
        )


@every_analysis
@pytest.mark.parametrize("placed", [True, False])
def test_shuffling_rows_and_columns_changes_nothing(analysis, placed, tables):
    tables = tables if placed else without_positions(tables)
    shuffled = {
        name: table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        for seed, (name, table) in enumerate(tables.items())
    }
    assert_same(analysis(ln.Study(**shuffled)), analysis(ln.Study(**tables)))


@every_analysis
@pytest.mark.parametrize("variants", [3, 120])
def test_shuffling_unnamed_arrays_changes_nothing(analysis, variants):
    tables, rng = parts(m=variants, effect=0.4), np.random.default_rng(0)
    x, y = tables["genotypes"].to_numpy(), tables["expression"].to_numpy()
    rows, columns, genes = map(rng.permutation, (150, variants, 12))
    plain = analysis(ln.Study(genotypes=x, expression=y))
    shuffled = analysis(ln.Study(genotypes=2 - x[rows][:, columns], expression=1e8 * y[rows][:, genes]))
    units_free = plain.genes.columns.intersection(["eqtls", "r2", "cv_r2", "p_permutation", "log10_p"])
    assert_allclose(shuffled.genes[units_free], plain.genes[units_free].iloc[genes], atol=1e-7)
    names = {f"variant{new}": f"variant{old}" for new, old in enumerate(columns)}
    names |= {f"gene{new}": f"gene{old}" for new, old in enumerate(genes)}
    ours, theirs = (next(iter(result.tables().values())) for result in (shuffled, plain))
    assert {(names[gene], names[variant]) for gene, variant in pairs_of(ours)} == pairs_of(theirs) != set()


def test_an_unnamed_genes_fit_does_not_depend_on_other_genes_or_on_repeated_variants():
    x, y = (table.to_numpy() for table in without_positions(parts()).values())
    whole = ln.fit_eqtls(ln.Study(genotypes=x, expression=y)).genes
    part = ln.fit_eqtls(ln.Study(genotypes=np.column_stack([x, x[:, 3], np.ones(150)]), expression=y[:, :4])).genes
    assert_frame_equal(part, whole.iloc[:4])


@every_analysis
@pytest.mark.parametrize("factor", [1e8, 1e-8])
def test_units_change_only_the_effects(analysis, factor, tables):
    scaled = tables["expression"].assign(g0003=tables["expression"]["g0003"] * factor)
    plain = analysis(ln.Study(**tables)).tables()
    rescaled = analysis(
        ln.Study(**tables | {"expression": scaled, "covariates": tables["covariates"] * factor})
    ).tables()
    for name, table in rescaled.items():
        table = table.reset_index()
        if "gene" in table:
            table.loc[table["gene"] == "g0003", table.columns.intersection(["effect", "se", "penalty", "mean"])] /= (
                factor
            )
        assert_frame_equal(table, plain[name].reset_index(), rtol=1e-6)


@every_analysis
def test_threads_and_instruction_sets_change_no_bit(analysis, tables):
    study, best = ln.Study(**tables), ln.simd_level()
    expected = analysis(study, threads=1)
    for threads in range(2, 6):
        assert_same(analysis(study, threads=threads), expected)
    levels = ["baseline", "avx2", "avx512"]
    try:
        for level in levels[: levels.index(best)]:
            _core.set_simd_level(level)
            assert_same(analysis(study), expected)
    finally:
        _core.set_simd_level(best)


@pytest.mark.parametrize(
    "analysis",
    [*ANALYSES.values(), lambda s: ln.scan_eqtls(s, 0.1, cis_only=True), lambda s: ln.fit_eqtls(s, candidates="cis")],
)
def test_the_size_of_blocks_changes_nothing(analysis, tables, monkeypatch):
    study = ln.Study(**tables)
    expected = analysis(study)
    for module in (cis, null):
        monkeypatch.setattr(module, "BLOCK_CELLS", 303)
    assert_same(analysis(study), expected, rtol=1e-5)


def test_permutations_without_positions_go_block_by_block(tables, monkeypatch):
    study = ln.Study(**without_positions(tables))
    expected = ANALYSES["scan"](study)
    monkeypatch.setattr(null, "BLOCK_CELLS", 1111)
    assert_same(ANALYSES["scan"](study), expected, rtol=1e-5)


def test_batches_hold_each_gene_once_with_its_variants(monkeypatch):
    study = ln.Study(**parts(n=20, m=3000, genes=300))
    windows = study.cis_variants(4e6)
    monkeypatch.setattr(cis, "BLOCK_CELLS", 2000)
    groups = list(cis.batches(study, np.arange(300), windows))
    assert sorted(np.concatenate([indices for indices, _ in groups])) == list(range(300))
    assert [len(indices) for indices, _ in groups] == [64, 64, 64, 64, 44]
    for indices, wanted in groups:
        assert wanted.tolist() == sorted(set(np.concatenate([windows[place] for place in indices])))


@every_analysis
def test_degenerate_columns_are_named_and_harm_no_other(analysis):
    tables = without_positions(parts())
    tables["genotypes"] = tables["genotypes"].assign(fixed=2.0, uncalled=np.nan)
    tables["genotypes"].iloc[0, 0] = tables["expression"].iloc[1, 1] = np.nan
    expression = tables["expression"]
    tables["expression"] = expression.assign(flat=0.1, copy=expression["g0002"], rare=expression["g0000"][:9])
    with pytest.warns(ln.DataWarning, match="'flat' .constant.; 'rare' .mostly missing."):
        result = analysis(ln.Study(**tables))
    found = pairs_of(next(iter(result.tables().values())))
    assert true_pairs() | {("copy", "v0020")} <= found
    assert not {"flat", "rare", "fixed", "uncalled"} & {name for pair in found for name in pair}
    assert "'fixed', 'uncalled'" in " ".join(result.notes)


@every_analysis
def test_a_study_with_nothing_to_find_is_refused_with_the_cause(analysis):
    tables = without_positions(parts())
    faults = {
        "Too few samples: there are 5": {name: table[:5] for name, table in tables.items()},
        "No variant varies": tables | {"genotypes": tables["genotypes"] * 0},
        "No gene can be analysed": tables | {"expression": tables["expression"] * 0},
        "no genotypes": {"expression": tables["expression"]},
        "no expression": {"genotypes": tables["genotypes"]},
    }
    for message, given in faults.items():
        with pytest.raises(ln.InputError, match=message):
            analysis(ln.Study(**given))
    with pytest.raises(ln.InputError, match="Expected a Study"):
        analysis(tables["expression"])


def test_windows_that_hold_no_variant_are_refused_where_only_they_are_tested():
    tables = parts()
    study = ln.Study(**tables | {"genes": tables["genes"].assign(start=9e8)})
    for analysis, options in ((ln.scan_eqtls, {"cis_only": True}), (ln.fit_eqtls, {"candidates": "cis"})):
        with pytest.raises(ln.InputError, match="genome build"):
            analysis(study, **options)
    scan = ln.scan_eqtls(study)
    assert true_pairs() <= pairs_of(scan.pairs)
    assert (scan.genes["status"] == "no cis variant").all()
