"""Known eQTLs of public data sets, from their files, against least squares computed independently."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import locusnet as ln
from reference.studies import pairs_of

scan_eqtls, fit_eqtls = (partial(analysis, preset="plain") for analysis in (ln.scan_eqtls, ln.fit_eqtls))


def read(folder, **files):
    return ln.read_study(**{part: folder / name for part, name in files.items()})


def assert_pair(pairs, gene, variant, t, effect=None):
    pair = pairs.set_index(["gene", "variant"]).loc[gene, variant]
    assert pair["t"] == pytest.approx(t, abs=0.01)
    assert effect is None or pair["effect"] == pytest.approx(effect, abs=1e-4)
    return pair


def test_mouse_islets(real_data):
    folder = real_data / "mouse_b6btbr"
    study = read(folder, genotypes="genotypes.csv.gz", expression="expression_islet.csv.gz", variants="markers.csv.gz")
    pairs = scan_eqtls(study).pairs.query("chr != 'X'")
    assert assert_pair(pairs, "p10002918711", "rs13479360", 73.565, 0.2552)["n"] == 416
    assert pairs["t"].abs().max() == pytest.approx(73.565, abs=0.01)
    assert ("p10002918711", "rs13479360") in pairs_of(fit_eqtls(study.subset(genes=["p10002918711"])).effects)

    filled = {"genotypes": study.dosages(), "expression": study.expression}
    filled = ln.Study(**{part: table.fillna(table.mean()) for part, table in filled.items()}, variants=study.variants)
    strong = scan_eqtls(filled).pairs.query("chr != 'X' and t**2 / (t**2 + n - 2) > 0.25")
    assert strong["gene"].nunique() == 97

    traits = pd.read_csv(folder / "traits.csv.gz", index_col="id", dtype={"id": str})
    insulin = ln.Study(
        genotypes=study.dosages(), expression=traits[["log10_insulin_10wk"]], covariates=traits[["male"]]
    )
    assert assert_pair(scan_eqtls(insulin).pairs, "log10_insulin_10wk", "rs13476832", 6.019)["n"] == 413


def test_yeast_hotspots(real_data):
    files = {part: f"{part}.csv.gz" for part in ("genotypes", "expression", "genes")}
    study = read(real_data / "yeast_brem", **files, variants="markers.csv.gz")
    scan = scan_eqtls(study, permutations=0)
    assert scan.pairs["gene"].nunique() == 2160
    assert scan.pairs["gene"].iloc[0] == "LEU2"
    assert assert_pair(scan.pairs, "LEU2", "M0392", -47.47, -5.0995)["cis"]
    assert not assert_pair(scan.pairs, "LEU1", "M0392", 19.246, 3.0466)["cis"]
    counts = scan.pairs_at_max_p["variant"].value_counts()
    known = {"M0311": 280, "M2723": 275, "M2924": 239, "M0391": 156, "M2281": 126, "M1369": 73}
    assert counts[list(known)].to_dict() == known

    effects = fit_eqtls(study.subset(genes=["LEU2"])).effects
    lead = effects.loc[effects["effect"].idxmin()]
    tied = {lead["variant"], *lead["tied_with"].split(",")}
    assert len(tied) == 33
    assert "M0392" in tied


def test_human_bed_and_vcf_agree(real_data):
    files = {"expression": "expression.bed.gz", "covariates": "covariates.txt"}
    bed, vcf = (
        read(real_data / "human_geuvadis_ceu", genotypes=f"genotypes.{end}", **files) for end in ("bed", "vcf.gz")
    )
    scans = [scan_eqtls(study, cis_only=True, window=50_000, permutations=200) for study in (bed, vcf)]
    models = [fit_eqtls(study, window=50_000, candidates="cis") for study in (bed, vcf)]
    for ours, theirs in (scans, models):
        for name, table in ours.tables().items():
            assert_frame_equal(table, theirs.tables()[name])
    pairs = scans[0].pairs
    best = assert_pair(pairs, "ENSG00000166750", "chr17_35243422_C_A", 14.120, 2.0473)
    assert (best["counted_allele"], best["log10_p"]) == ("A", pytest.approx(np.log10(8.07e-23), abs=0.001))
    assert_pair(pairs, "ENSG00000125734", "chr19_6742432_C_T", -8.284)
    assert pairs["gene"].unique()[:2].tolist() == ["ENSG00000166750", "ENSG00000125734"]
    assert pairs["gene"].nunique() == 6
    assert set(pairs["gene"]) <= set(models[0].effects["gene"]) & set(scans[0].genes.query("q < 0.05").index)
    assert_frame_equal(models[0].predict(real_data / "human_geuvadis_ceu" / "genotypes.vcf.gz"), models[0].predict(bed))


def test_matrixeqtl_example(real_data):
    files = {"variants": "snpsloc.txt", "genes": "geneloc.txt", "covariates": "Covariates.txt"}
    study = read(real_data / "formats" / "matrixeqtl", genotypes="SNP.txt", expression="GE.txt", **files)
    pairs = scan_eqtls(study, 0.01).pairs
    assert len(pairs) == 5
    assert 10 ** assert_pair(pairs[:1], "Gene_03", "Snp_05", 38.812, 0.4101)["log10_p"] / 5.52e-14 == pytest.approx(
        1, 0.001
    )


@pytest.mark.parametrize(
    ("name", "best"),
    [
        ("mouse_bxh", ("Gspt2", "rs3712243", -34.936, -0.3829)),
        ("human_geuvadis_eur", ("FLVCR1-AS1", "rs12123978", 35.923, 3.8278)),
    ],
)
def test_strongest_pair(real_data, name, best):
    study = read(real_data / name, genotypes="genotypes.csv.gz", expression="expression.csv.gz")
    assert_pair(scan_eqtls(study).pairs[:1], *best)
    assert best[:2] in pairs_of(fit_eqtls(study.subset(genes=[best[0]])).effects)


def test_human_cis_pairs(real_data):
    folder = real_data / "human_geuvadis_eur"
    study = read(folder, genotypes="genotypes.csv.gz", expression="expression.csv.gz")
    cis = set(pd.read_csv(folder / "cis_pairs.csv.gz").iloc[:, :2].itertuples(index=False, name=None))
    assert [len(cis & pairs_of(scan_eqtls(study, max_p).pairs)) for max_p in (1e-5, 0.05)] == [792, 996]
