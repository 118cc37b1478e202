"""The column of IDs is the one that matches the other files, wherever it stands and whatever its heading."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from locusnet import InputError, Study, kinship_from_pedigree, read_study
from reference.files import decisions, outbred, saved, table, written

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
IDS = range(1, 31)
CALLS, GENES = table(outbred(RNG, 30, 5), "v", IDS), table(RNG.normal(size=(30, 4)).round(3), "g", IDS)
SHUFFLED = GENES.iloc[RNG.permutation(30)]


def read(part, source, **options):
    study = read_study(genotypes=CALLS, **{part: source}, **options)
    assert_array_equal(getattr(study, part).loc[GENES.index, GENES.columns], GENES)
    return study


@pytest.mark.parametrize("part", ["traits", "expression"])
@pytest.mark.parametrize("corner", ["", "X", "Unnamed: 0"])
@pytest.mark.parametrize(("heading", "at", "first"), [("Tier", 0, 1), ("ear tag", 2, 0), ("vial", 4, 1)])
def test_row_numbers_yield_to_the_column_that_matches(tmp_path, part, corner, heading, at, first):
    rows = SHUFFLED.set_axis(range(first, first + 30))
    rows.insert(at, heading, SHUFFLED.index.to_numpy())
    study = read(part, saved(tmp_path, "t.csv", rows, index_label=corner))
    assert list(getattr(study, part)) == list(GENES)
    assert repr(heading) in decisions(study)


def test_row_numbers_yield_in_two_tables_at_once_and_in_frames(tmp_path):
    calls, genes = (t.rename_axis("Tier").reset_index() for t in (CALLS[::-1], SHUFFLED))
    from_files = read_study(genotypes=saved(tmp_path, "a.csv", calls), expression=saved(tmp_path, "b.csv", genes))
    for study in (from_files, Study(genotypes=calls, expression=genes), Study(genotypes=CALLS, expression=genes)):
        assert_array_equal(study.expression.loc[GENES.index], GENES)
        assert_array_equal(study.dosages().loc[GENES.index], CALLS)


def test_row_numbers_yield_though_they_match_more_samples(tmp_path):
    rows = SHUFFLED.rename(index={"1": "41", "2": "42"}).rename_axis("tag").reset_index().set_axis(IDS)
    traits = read_study(genotypes=CALLS, traits=saved(tmp_path, "t.csv", rows)).traits
    assert_array_equal(traits.loc[GENES.index[2:]], GENES[2:])


@pytest.mark.parametrize(("corner", "heading"), [("No", "tag"), ("", "run order")])
def test_two_columns_that_match_are_refused_until_one_is_named(tmp_path, corner, heading):
    path = saved(tmp_path, "t.csv", SHUFFLED.rename_axis(heading).reset_index().set_axis(IDS), index_label=corner)
    with pytest.raises(InputError, match=f"'{heading}' each match.*id_columns"):
        read_study(genotypes=CALLS, traits=path)
    read("traits", path, id_columns={"traits": heading})


@pytest.mark.parametrize("corner", ["id", "tag", ""])
def test_true_ids_are_not_displaced_by_a_column_of_numbers(tmp_path, corner):
    rows = SHUFFLED.assign(age=RNG.integers(1, 30, 30), **({"rank": RNG.permutation(30) + 1} if corner else {}))
    assert not decisions(read("traits", saved(tmp_path, "t.csv", rows, index_label=corner)))


def test_ids_behind_other_names_and_measurements(tmp_path):
    rows = SHUFFLED.reset_index(names="Probe Nr")[["g0", "g1", "g2", "Probe Nr", "g3"]]
    read("traits", saved(tmp_path, "a.csv", rows, index=False))
    read("expression", saved(tmp_path, "b.csv", rows.set_axis([f"lib{k}" for k in IDS]), index_label="library"))


def test_ids_match_in_any_letter_case_unless_case_tells_samples_apart(tmp_path):
    calls, genes = CALLS.rename(index="Mus{}".format), SHUFFLED.rename(index="MUS{}".format)
    for source in (genes, saved(tmp_path, "t.csv", genes.T, index_label="")):
        study = read_study(genotypes=calls, expression=source)
        assert_array_equal(study.expression.loc[calls.index], GENES)
        assert "letter case" in decisions(study)
    twins = pd.DataFrame({"y": [1.0, 2, 3]}, ["a", "A", "b"])
    assert Study(traits=twins, covariates=twins[::-1]).covariates["y"].to_dict() == {"a": 1, "A": 2, "b": 3}


@pytest.mark.parametrize("at", [0, 2, 4])
@pytest.mark.parametrize("remarks", [[""] * 28 + ["tube cracked", "re-run"], ["ok"] * 29 + ["low RIN"]])
def test_a_column_of_remarks_is_passed_over(tmp_path, at, remarks):
    def with_remarks(frame, name):
        frame = frame.copy()
        frame.insert(at, "Bemerkung", remarks)
        return saved(tmp_path, name, frame)

    assert "'Bemerkung'" in decisions(read("expression", with_remarks(GENES, "e.csv")))
    letters = CALLS.map({0: "A", 1: "H", 2: "B"}.get)
    for calls in (CALLS, letters) if not remarks[0] else [CALLS]:
        assert_array_equal(read_study(genotypes=with_remarks(calls, "g.csv")).dosages(), CALLS)


def test_remarks_among_the_covariates_cost_no_samples(tmp_path):
    covariates = GENES.assign(notes=[""] * 27 + ["sick", "moved cage", "bitten"])
    study = read_study(genotypes=CALLS, covariates=saved(tmp_path, "c.csv", covariates))
    assert (len(study.samples), list(study.covariates)) == (30, list(GENES))


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(("top", "left"), [(0, 1), (3, 2), (5, 7)])
def test_a_table_may_start_anywhere_on_its_sheet(tmp_path, top, left, turned):
    frame = GENES.T.rename_axis("gene") if turned else GENES
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        frame.to_excel(book, startrow=top, startcol=left)
        if top:
            book.sheets["Sheet1"]["A1"] = "Liver panel"
    read("expression", tmp_path / "t.xlsx")
    text = "," * left + frame.to_csv().replace("\n", "\n" + "," * left)
    read("expression", written(tmp_path, "t.csv", "\n" * top + text))


@pytest.mark.parametrize("turned", [False, True])
def test_a_header_that_a_spreadsheet_shifted_is_named(tmp_path, turned):
    header, body = (GENES.T if turned else GENES).to_csv(index_label="").split("\n", 1)
    with pytest.raises(InputError, match=r"header.*shifted"):
        read_study(genotypes=CALLS, expression=written(tmp_path, "t.csv", f"{header[1:]},\n{body}"))


@pytest.mark.parametrize("family", ["0_{}", "{0}_{0}", "herd_7_{}"])
def test_family_prefixes_of_plink_exports_are_matched(tmp_path, family):
    sites = pd.DataFrame({"CHR": IDS[:5], "SNP": list(CALLS), "(C)M": 0, "POS": 9, "COUNTED": "A", "ALT": "C"})
    traw = sites.join(CALLS.rename(index=family.format).T.reset_index(drop=True))
    study = read_study(genotypes=saved(tmp_path, "g.traw", traw, sep="\t", index=False), expression=SHUFFLED)
    assert_array_equal(study.dosages().loc[CALLS.index], CALLS)


@pytest.mark.parametrize("rows", [("y", "id", "sex"), ("sex", "y", "id"), ("id", "y", "sex")])
def test_the_row_of_ids_may_come_anywhere_in_rotated_phenotypes(tmp_path, rows):
    lines = {"y": "y,1.5,-,0.5,2", "id": "id,d,c,b,a", "sex": "sex,m,f,f,m"}
    calls = written(tmp_path, "g.csv", "id,,,a,b,c,d\nv1,1,0,A,H,B,A\nv2,1,9,A,H,B,H\n")
    study = read_study(genotypes=calls, traits=written(tmp_path, "p.csv", "\n".join(map(lines.get, rows))))
    assert_array_equal(study.trait("y")[list("abcd")], [2, 0.5, np.nan, 1.5])


@pytest.mark.parametrize("code", ["000000", "0.00", "99999", "---", "XXX", "Unknown", "-99"])
def test_codes_for_an_unknown_parent_relate_no_one(code):
    pedigree = {"id": ["a", "b", "c"], "sire": [code, code, "a"], "dam": [code, code, "b"]}
    assert_allclose(kinship_from_pedigree(pedigree).to_frame(), [[1, 0, 0.5], [0, 1, 0.5], [0.5, 0.5, 1]])


def test_a_parent_of_all_founders_is_refused_unless_selfing_explains_it():
    with pytest.raises(InputError, match=r"'onbekend'.*unknown parent.*selfed"):
        kinship_from_pedigree({"id": list("abc"), "sire": ["onbekend"] * 2 + ["a"], "dam": ["onbekend"] * 2 + ["b"]})
    assert kinship_from_pedigree({"id": list("ab"), "father": ["F1"] * 2, "mother": ["F1"] * 2})["a", "b"] == 1


def test_compressed_and_columnar_tables(tmp_path):
    from locusnet.io.files import zstd

    (tmp_path / "t.csv.zst").write_bytes(packed := zstd.compress(GENES.to_csv().encode()))
    read("expression", tmp_path / "t.csv.zst")
    (tmp_path / "cut.csv.zst").write_bytes(packed[:-9])
    (tmp_path / "t.csv").write_bytes(gzip.compress(GENES.to_csv().encode()))
    for name, cause in (("cut.csv.zst", "truncated"), ("t.csv", "compressed")):
        with pytest.raises(InputError, match=cause):
            read_study(expression=tmp_path / name)
    pytest.importorskip("pyarrow")
    bed = GENES.T.reset_index(names="phenotype_id").assign(**{"#chr": "1", "start": 9, "end": 10})
    forms = {"a": SHUFFLED, "b": GENES.T, "c.bed": bed[["#chr", "start", "end", "phenotype_id", *GENES.index]]}
    for name, frame in forms.items():
        frame.to_parquet(tmp_path / f"{name}.parquet")
        study = read("expression", tmp_path / f"{name}.parquet")
    assert study.genes["start"].tolist() == [10] * 4


def test_a_table_of_compressed_blocks_that_lacks_its_end_is_refused(tmp_path):
    data = gzip.compress(GENES.to_csv().encode())
    block = b"\x1f\x8b\x08\x04" + data[4:10] + b"\x06\x00BC\x02\x00" + (len(data) + 7).to_bytes(2, "little") + data[10:]
    (tmp_path / "t.csv.gz").write_bytes(block)
    with pytest.raises(InputError, match="truncated"):
        read_study(expression=tmp_path / "t.csv.gz")


@pytest.mark.parametrize(
    "handled",
    [
        lambda rows: rows.drop(index=[4, 9]),
        lambda rows: rows.iloc[::2],
        lambda rows: rows.astype({"vial": float}),
        lambda rows: rows.set_axis(IDS).reset_index(names="Unnamed: 0"),
    ],
)
def test_row_numbers_yield_in_a_frame_that_was_worked_on(handled):
    rows = handled(SHUFFLED.reset_index(names="vial").astype({"vial": int}))
    traits = Study(genotypes=CALLS, traits=rows).traits
    assert len(traits) == len(rows)
    assert_array_equal(traits, GENES.loc[traits.index])


def test_a_frame_without_an_index_matches_a_file_or_a_frame_with_other_headings(tmp_path):
    named = GENES.rename(index="ewe{}".format)
    rows = named[::-1].reset_index(names="vial")
    for expression in (saved(tmp_path, "e.csv", named.T, index_label=""), named.reset_index(names="Tier")):
        study = read_study(expression=expression, traits=rows)
        assert_array_equal(study.traits, study.expression)


def test_a_measurement_in_two_frames_is_no_id():
    counts = table(np.random.default_rng(1).choice(90_000, (30, 4), replace=False), "g").reset_index(drop=True)
    for parts in ({"expression": counts}, {"covariates": counts.drop(index=3)}):
        assert list(Study(traits=counts[["g0", "g1"]], **parts).traits) == ["g0", "g1"]


def test_row_numbers_never_stand_in_for_ids_that_do_not_match(tmp_path):
    def numbered(frame, name):
        return saved(tmp_path, name, frame.reset_index(names="vial").set_axis(range(1, len(frame) + 1)))

    foreign = numbered(SHUFFLED.rename(index="RNA{}".format), "a.csv")
    few = SHUFFLED[SHUFFLED.index.astype(int) <= 6]
    for calls, traits, cause in (
        (CALLS, foreign, "'vial'.*only the row numbers"),
        (numbered(CALLS.rename(index="DNA{}".format), "g.csv"), foreign, "'vial'.*only the row numbers"),
        (CALLS, numbered(pd.concat([SHUFFLED, GENES]), "b.csv"), "'vial'.*duplicates"),
        (CALLS, numbered(SHUFFLED.rename(index=float), "c.csv"), r"No sample IDs are shared.*\.0'"),
        (CALLS[:6], numbered(few, "d.csv"), "'vial' each match"),
        (CALLS, SHUFFLED.reset_index(drop=True), "count from 0"),
        (CALLS, SHUFFLED.reset_index(names="vial").set_axis(IDS), "index and the column 'vial' each match"),
        (CALLS, SHUFFLED.reset_index(names="vial").sort_values("g0"), "'vial' each match"),
    ):
        with pytest.raises(InputError, match=cause):
            read_study(genotypes=calls, traits=traits)
    rows = GENES.rename(index="RNA{}".format).reset_index(names="vial").set_axis(IDS)
    path = saved(tmp_path, "e.csv", rows, index_label="sample_id")
    assert read_study(genotypes=CALLS, traits=path, id_columns={"traits": "sample_id"}).traits["vial"]["7"] == "RNA7"


def test_ids_that_equal_the_row_numbers_are_no_gene(tmp_path):
    rows = GENES.reset_index(names="vial").set_axis(IDS)
    assert list(read("expression", saved(tmp_path, "e.csv", rows)).expression) == list(GENES)


def test_sorted_tags_and_entrez_ids_are_no_row_numbers(tmp_path):
    cows = pd.DataFrame({"name": ["Bella", "Daisy", "Elsa", "Flora"], "milk": [1.5, 2, 3, 4]}, [811, 814, 820, 833])
    assert list(read_study(traits=saved(tmp_path, "t.csv", cows)).samples) == ["811", "814", "820", "833"]
    genes = GENES.T.assign(symbol=["Abca1", "Actb", "Lep", "Trp53"]).set_axis([11303, 11461, 16846, 22059])
    study = read_study(genotypes=CALLS, expression=saved(tmp_path, "e.csv", genes))
    assert list(study.genes.index) == ["11303", "11461", "16846", "22059"]


def test_a_sample_with_only_text_is_not_lost_in_silence(tmp_path):
    genes = GENES.rename(index="ewe{}".format).T.assign(ewe4="failed")
    said = decisions(read_study(expression=saved(tmp_path, "e.csv", genes, index_label="gene")))
    assert "1 column of text" in said
    assert "ewe4" not in said
