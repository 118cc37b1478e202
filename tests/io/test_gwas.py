import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import locusnet as ln
from locusnet.io import gwas as reader

BETA, SE = np.array([0.2, -0.1, 0.05]), np.array([0.05, 0.02, 0.1])
P = 2 * stats.norm.sf(np.abs(BETA / SE))
IDS, CHR, POS, EFFECT, OTHER = ["rs1", "rs2", "rs3"], [1, 1, 2], [100, 200, 300], ["A", "C", "TG"], ["G", "T", "T"]

FORMATS = {
    "GWAS-SSF": {
        "chromosome": CHR,
        "base_pair_location": POS,
        "effect_allele": EFFECT,
        "other_allele": OTHER,
        "odds_ratio": np.exp(BETA),
        "standard_error": SE,
        "effect_allele_frequency": "#NA",
        "p_value": P,
        "rsid": IDS,
    },
    "PLINK 2": {
        "#CHROM": CHR,
        "POS": POS,
        "ID": IDS,
        "REF": ["A", "T", "T"],
        "ALT": ["G", "C", "TG"],
        "A1": EFFECT,
        "TEST": "ADD",
        "OBS_CT": 500,
        "OR": np.exp(BETA),
        "LOG(OR)_SE": SE,
        "P": P,
    },
    "REGENIE": {
        "CHROM": CHR,
        "GENPOS": POS,
        "ID": IDS,
        "ALLELE0": OTHER,
        "ALLELE1": EFFECT,
        "A1FREQ": 0.3,
        "N": 500,
        "TEST": "ADD",
        "BETA": BETA,
        "SE": "NA",
        "LOG10P": -np.log10(P),
    },
    "BOLT": {
        "SNP": IDS,
        "CHR": CHR,
        "BP": POS,
        "GENPOS": 0.01,
        "ALLELE1": EFFECT,
        "ALLELE0": OTHER,
        "BETA": BETA,
        "SE": SE,
    },
    "SAIGE": {
        "CHR": CHR,
        "POS": POS,
        "MarkerID": IDS,
        "Allele1": OTHER,
        "Allele2": EFFECT,
        "AF_Allele2": 0.3,
        "BETA": BETA,
        "SE": SE,
        "Tstat": 9,
    },
    "METAL": {
        "MarkerName": IDS,
        "Allele1": ["a", "c", "tg"],
        "Allele2": ["g", "t", "t"],
        "Effect": BETA,
        "StdErr": SE,
        "Direction": "+-",
    },
    "fastGWA": {
        "CHR": CHR,
        "SNP": IDS,
        "POS": POS,
        "A1": EFFECT,
        "A2": OTHER,
        "N": 500,
        "AF1": 0.3,
        "BETA": BETA,
        "SE": SE,
    },
    "LDSC": {"SNP": IDS, "A1": EFFECT, "A2": OTHER, "Z": BETA / SE, "N": 500},
}


def written(folder, table, separator="\t"):
    pd.DataFrame(table).to_csv(file := folder / "gwas.txt", sep=separator, index=False)
    return file


@pytest.mark.parametrize("separator", ["\t", " ", ","])
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_table(tmp_path, name, separator):
    table = ln.read_gwas(written(tmp_path, FORMATS[name], separator))
    np.testing.assert_allclose(table["z"], BETA / SE)
    assert [list(table[column]) for column in ("variant", "effect_allele", "other_allele")] == [IDS, EFFECT, OTHER]
    if name not in ("METAL", "LDSC"):
        assert (list(table["chr"]), list(table["position"])) == (["1", "1", "2"], POS)
    pd.testing.assert_frame_equal(ln.read_gwas(table), table)


def test_only_additive_tests_count(tmp_path):
    table = pd.DataFrame(FORMATS["PLINK 2"])
    assert len(ln.read_gwas(written(tmp_path, pd.concat([table, table.assign(TEST="AGE", OR=9)])))) == 3


def test_other_headings_can_be_named_or_ignored(tmp_path):
    file = written(tmp_path, {"name": IDS, "risk": EFFECT, "ref": OTHER, "slope": BETA, "error": SE, "freq": 0.1})
    with pytest.raises(ln.InputError, match="no column for the effect allele"):
        ln.read_gwas(file)
    columns = {"variant": "name", "effect_allele": "risk", "beta": "slope", "se": "error", "frequency": None}
    table = ln.read_gwas(file, columns=columns, n=900)
    np.testing.assert_allclose(table["z"], BETA / SE)
    assert (list(table.columns[-2:]), table["n"].min()) == (["z", "n"], 900)


def test_numbered_alleles_of_an_unknown_program_are_refused(tmp_path):
    with pytest.raises(ln.InputError, match="as METAL's are, or for Allele2"):
        ln.read_gwas(written(tmp_path, {"SNP": IDS, "Allele1": EFFECT, "Allele2": OTHER, "BETA": BETA, "SE": SE}))


def test_a_p_value_too_small_for_a_float_keeps_its_z(tmp_path):
    table = ln.read_gwas(
        written(tmp_path, {"SNP": IDS, "A1": EFFECT, "A2": OTHER, "BETA": BETA, "P": ["1e-500", "0.05", "1"]})
    )
    assert np.log10(2) + stats.norm.logsf(table["z"][0]) / np.log(10) == pytest.approx(-500)
    np.testing.assert_allclose(table["z"][1:], [-1.959964, 0], atol=1e-6)


def test_zero_errors_and_duplicates_are_dropped_and_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_ROWS_AT_ONCE", 2)
    table = pd.DataFrame(FORMATS["fastGWA"])
    turned = table[:1].assign(A1="G", A2="A", BETA=-0.2)
    rows = pd.concat([table, turned, table[1:2].assign(BETA=0.3), table[2:].assign(POS=400, SE=0)])
    with pytest.warns(ln.DataWarning, match=r"1 row with no effect.*2 rows of duplicate.*1 row of duplicate"):
        assert list(ln.read_gwas(written(tmp_path, rows))["variant"]) == ["rs1", "rs3"]


def test_a_truncated_file_is_refused(tmp_path):
    text = written(tmp_path, FORMATS["fastGWA"]).read_bytes()
    (plain := tmp_path / "cut.txt").write_bytes(text[:-7])
    (packed := tmp_path / "cut.txt.gz").write_bytes(gzip.compress(text)[:-20])
    for file in (plain, packed):
        with pytest.raises(ln.InputError, match=r"truncated|cut short|damaged"):
            ln.read_gwas(file)


def test_a_long_file_cut_within_its_last_field_is_warned_of(tmp_path):
    file = written(tmp_path, {"SNP": np.arange(2000), "A1": "A", "A2": "G", "Z": 1.25})
    file.write_bytes(file.read_bytes()[:-2])
    with pytest.warns(ln.DataWarning, match="may be truncated"):
        ln.read_gwas(file)


def test_a_file_without_a_statistic_or_rows_is_refused(tmp_path):
    table = pd.DataFrame(FORMATS["fastGWA"])
    with pytest.raises(ln.InputError, match="no column for the standard error or p-value"):
        ln.read_gwas(written(tmp_path, table.drop(columns="SE")))
    with pytest.raises(ln.InputError, match="no usable rows"):
        ln.read_gwas(written(tmp_path, table[:0]))


def plain_text(separator=",", **options):
    table = pd.DataFrame(FORMATS["fastGWA"]).assign(POS=[1_000_100, 1_000_200, 1_000_300])
    return table.to_csv(sep=separator, index=False, lineterminator="\n", **options)


@pytest.mark.parametrize(
    "text",
    [
        plain_text(";", decimal=","),
        plain_text(";", decimal=",").replace("1000", "1.000."),
        plain_text("\t").replace("1000", "1,000,"),
        plain_text().replace(",", " , "),
        plain_text().replace("-", "\u2212"),
        "\ufeff" + plain_text(quoting=1).replace("\n", "\r\n"),
        "Table S1,,,,,,,,\n,,,,,,,,\n" + plain_text() + ",,,,,,,,\n",
        "#made by a program\n## with options\n" + plain_text("\t"),
        plain_text(" ").replace("\n", "\nrow ", 3),
        plain_text(" ").replace(" 0.3 ", "  "),
        plain_text(" ").replace(" ", "   "),
    ],
    ids=[
        *("decimal commas", "groups by points", "groups by commas", "padding", "minus signs", "Windows", "title"),
        *("comments", "row names", "empty cells between spaces", "aligned"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text):
    (file := tmp_path / "gwas.txt").write_bytes(text.encode())
    table = ln.read_gwas(file)
    np.testing.assert_allclose(table["z"], BETA / SE)
    found = [list(table[column]) for column in ("variant", "effect_allele", "other_allele", "position")]
    assert found == [IDS, EFFECT, OTHER, [1_000_100, 1_000_200, 1_000_300]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (plain_text(";", decimal=",").replace(";500;", ";12.345;"), "'N', '12.345' may have a decimal mark"),
        (plain_text().replace("AF1", "BETA"), "two columns named 'BETA'"),
        (pd.DataFrame(FORMATS["PLINK 2"]).assign(TEST="DOM").to_csv(index=False), "no additive test"),
    ],
    ids=["number", "heading", "test"],
)
def test_what_is_in_doubt_is_refused(tmp_path, text, message):
    (file := tmp_path / "gwas.txt").write_bytes(text.encode())
    with pytest.raises(ln.InputError, match=message):
        ln.read_gwas(file)


def test_a_data_frame_may_have_its_variants_in_its_index():
    table = pd.DataFrame(FORMATS["fastGWA"])
    for indexed in (table.set_index("SNP"), table.set_index("SNP").rename_axis(None), table.set_index(["CHR", "POS"])):
        pd.testing.assert_frame_equal(ln.read_gwas(indexed), ln.read_gwas(table))


def test_ref_and_alt_may_be_categories_in_another_case():
    table = pd.DataFrame(FORMATS["PLINK 2"]).assign(A1=["a", "c", "tg"])
    assert list(ln.read_gwas(table.astype(dict.fromkeys(["A1", "REF", "ALT"], "category")))["other_allele"]) == OTHER


def test_only_named_statistics_overrule_others():
    table = pd.DataFrame(FORMATS["fastGWA"]).assign(Z=9.0, OR=2.0, P=P, LOG10P=7.0)
    for columns in ({"z": None}, {"odds_ratio": None}, {"beta": "BETA", "p": "P", "se": None}):
        np.testing.assert_allclose(ln.read_gwas(table, columns=columns)["z"], BETA / SE)


def test_variants_at_position_zero_are_not_duplicates():
    table = ln.read_gwas(pd.DataFrame(FORMATS["fastGWA"]).assign(CHR=0, POS=0, A1="A", A2="G", N=0))
    assert list(table["variant"]) == IDS
    assert table[["position", "n"]].isna().all(axis=None)


def test_an_edited_table_is_read_again():
    table = ln.read_gwas(pd.DataFrame(FORMATS["fastGWA"]))
    assert reader.is_as_read(table)
    assert not reader.is_as_read(table.astype({"n": str}))
    assert not reader.is_as_read(table.assign(other_allele=table["other_allele"].shift()))
