import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pgenlib
import pytest
from bed_reader import open_bed, to_bed
from cyvcf2 import VCF, Writer
from numpy.testing import assert_allclose, assert_array_equal

from locusnet import DataWarning, InputError, Study, read_study
from locusnet.io.plink import read_bed
from locusnet.io.vcf import read_vcf

NAN = np.nan
CALLS = {0: "0/0", 1: "0|1", 2: "1/1"}


def random_calls(n, m, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random((n, m)) < 0.05, NAN, rng.integers(0, 3, (n, m)))


def write_vcf(path, records, samples=("a", "b", "c")):
    """Each record is (chr, pos, id, ref, alt, format, calls)."""
    lines = ["##fileformat=VCFv4.2", *(f"##contig=<ID={name}>" for name in dict.fromkeys(r[0] for r in records))]
    lines += [
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
        '##FORMAT=<ID=DS,Number=A,Type=Float,Description="">',
    ]
    lines.append("\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *samples]))
    lines += ["\t".join([*map(str, record[:5]), ".", ".", ".", record[5], *record[6].split()]) for record in records]
    path.write_text("\n".join(lines) + "\n")
    return path


def vcf_of(path, calls, samples, chromosome="chr1"):
    columns = [" ".join(CALLS.get(call, "./.") for call in column) for column in calls.T]
    return write_vcf(path, [(chromosome, k + 1, ".", "G", "T", "GT", text) for k, text in enumerate(columns)], samples)


def bed_of(path, calls, samples, **properties):
    m = calls.shape[1]
    sites = {"chromosome": ["1"] * m, "bp_position": range(1, m + 1), "allele_1": ["T"] * m, "allele_2": ["G"] * m}
    to_bed(path, calls, properties={"iid": samples, "sid": [f"rs{k}" for k in range(m)], **sites, **properties})
    return path


def test_bed_vcf_and_bcf_agree_on_any_choice_of_columns(tmp_path):
    calls, samples = random_calls(301, 700), [f"s{n}" for n in range(301)]  # Several compressed blocks.
    source = VCF(str(vcf_of(tmp_path / "a.vcf", calls, samples)))
    writer = Writer(str(tmp_path / "a.bcf"), source, mode="wb")
    for record in source:
        writer.write_record(record)
    writer.close()
    bed_of(tmp_path / "a.bed", calls, samples)
    columns = np.random.default_rng(1).integers(0, 700, 90)
    for name in ("a.bed", "a", "a.vcf", "a.bcf"):
        study = pickle.loads(pickle.dumps(read_study(genotypes=tmp_path / name)))
        assert_array_equal(study.genotypes.read(columns), calls[:, columns])
        assert study.variants.iloc[4].tolist() == ["1", 5, "T", "G"]

    (tmp_path / "cut.bcf").write_bytes((tmp_path / "a.bcf").read_bytes()[:-28])
    with pytest.raises(InputError, match="truncated"):
        read_study(genotypes=tmp_path / "cut.bcf")


def test_vcf_calls_of_every_kind(tmp_path):
    records = [
        ("1", 1, "dosage", "A", "C", "GT:DS", "0/1:0.75 1/1:. ./.:0.25"),
        ("1", 2, "no_gt", "A", "C", "DS", "0.5 . 2"),
        ("1", 3, "several", "A", "C,G", "GT:DS", "1/2:0.5,1.25 0/0:0,0 0/2:."),
        ("1", 4, "half", "A", "C", "GT", "./1 . 0/1"),
        ("1", 5, "twin", "A", "C", "GT", "1 0 0/1"),
        ("1", 6, "twin", "A", "AT", "GT", "1 0 ."),
        ("1", 7, "depth", "A", "C", "DP", "1 2 3"),
        ("1", 8, ".", "A", "C", "GT", "0/0/1 1/1/1 0/0"),
    ]
    study = read_study(genotypes=write_vcf(tmp_path / "a.vcf", records))
    expected = {"dosage": [0.75, 2, 0.25], "no_gt": [0.5, NAN, 2], "several": [1.75, 0, 1], "half": [NAN, NAN, 1]}
    expected |= {"twin:1:5:A:C": [2, 0, 1], "twin:1:6:A:AT": [2, 0, NAN], "1:8:A:C": [1, 3, 0]}
    assert list(study.variants.index) == list(expected)
    assert_array_equal(study.dosages().T, list(expected.values()))
    assert study.variants.loc["several", "counted_allele"] == "C,G"
    assert any(step.names == ("1:7",) for step in study.log)


def test_a_vcf_cut_inside_a_record_is_refused(tmp_path):
    path = vcf_of(tmp_path / "a.vcf", random_calls(5, 4), list("abcde"))
    path.write_text(path.read_text()[:-9])
    with pytest.raises(InputError, match="record 4 is malformed"):
        read_study(genotypes=path)


def test_pgen_counts_all_alternative_alleles_and_notices_truncation(tmp_path):
    (tmp_path / "a.psam").write_text("#FID\tIID\nf\ta\nf\tb\nf\tc\n")
    (tmp_path / "a.pvar").write_text("#CHROM\tPOS\tID\tREF\tALT\n1\t5\tx\tA\tC\n1\t9\ty\tA\tC,G\n")
    with pgenlib.PgenWriter(bytes(tmp_path / "a.pgen"), 3, variant_ct=2, nonref_flags=False, allele_ct_limit=3) as file:
        file.append_alleles(np.array([0, 1, 1, 1, -9, -9], dtype=np.int32), False, 2)
        file.append_alleles(np.array([0, 2, 1, 2, 0, 0], dtype=np.int32), False, 3)
    assert read_study(genotypes=tmp_path / "a.pgen").dosages().fillna(9).to_dict("list") == {
        "x": [1, 2, 9],
        "y": [1, 2, 0],
    }
    (tmp_path / "a.pgen").write_bytes((tmp_path / "a.pgen").read_bytes()[:-2])
    with pytest.raises(InputError, match="truncated"):
        read_study(genotypes=tmp_path / "a.pgen")


@pytest.mark.parametrize("samples", [1, 4, 1003])
def test_a_bed_file_gives_near_far_and_repeated_variants_in_any_order(tmp_path, samples):
    calls, rng = random_calls(samples, 3000), np.random.default_rng(0)
    genotypes = read_bed(bed_of(tmp_path / "a.bed", calls, list(map(str, range(samples))))).genotypes
    for columns in (np.arange(3000), np.arange(0, 3000, 40), rng.integers(3000, size=500), [2999, 2999, 0]):
        np.testing.assert_array_equal(genotypes.read(columns), calls[:, columns])


@pytest.mark.parametrize(("suffix", "cut"), [(".bed", 1), (".bed", 1000), (".bim", 5)])
def test_truncated_plink_files_are_refused(tmp_path, suffix, cut):
    file = bed_of(tmp_path / "a.bed", random_calls(9, 7), list("abcdefghi")).with_suffix(suffix)
    file.write_bytes(file.read_bytes()[:-cut])
    with pytest.raises(InputError, match=rf"a\{suffix}.*truncated"):
        read_study(genotypes=tmp_path / "a.bed")


def test_a_fam_file_that_lost_a_line_is_refused_though_the_size_fits(tmp_path):
    fam = bed_of(tmp_path / "a.bed", random_calls(8, 30), list("abcdefgh")).with_suffix(".fam")
    fam.write_text(fam.read_text().split("\n", 1)[1])
    with pytest.raises(InputError, match="more samples than the 7"):
        read_study(genotypes=tmp_path / "a.bed")


def test_files_of_several_chromosomes_are_joined_by_sample(tmp_path):
    calls, samples = random_calls(6, 8), np.array(list("abcdef"))
    vcf_of(tmp_path / "chr2.vcf", calls[:, :5], samples, "2")
    vcf_of(tmp_path / "chr10.vcf", calls[:0:-1, 5:], samples[:0:-1], "10")
    study = read_study(genotypes=tmp_path / "chr*.vcf")
    assert_array_equal(study.genotypes.read([7, 0, 5, 4]), calls[1:, [7, 0, 5, 4]])
    assert [path.name for path in study.sources["genotypes"]] == ["chr2.vcf", "chr10.vcf"]
    assert any(step.names == ("a",) for step in study.log)


def test_the_files_of_one_set_count_once_and_a_second_format_is_refused(tmp_path):
    calls, samples = random_calls(8, 5), list("abcdefgh")
    bed_of(tmp_path / "g.bed", calls, samples)
    (tmp_path / "g.log").write_text("PLINK")
    for given in (tmp_path / "g.*", list(tmp_path.iterdir())):
        assert_array_equal(read_study(genotypes=given).dosages(), calls)
    vcf_of(tmp_path / "g.vcf", calls, samples)
    with pytest.raises(InputError, match=r"g\.bed and .*g\.vcf hold the same variants"):
        read_study(genotypes=tmp_path / "g.*")


def test_all_dosages_past_the_memory_limit_are_refused_but_blocks_are_read(tmp_path, monkeypatch):
    study = read_study(genotypes=bed_of(tmp_path / "a.bed", random_calls(500, 1000), [f"s{n}" for n in range(500)]))
    monkeypatch.setenv("LOCUSNET_MEMORY_GB", "0.002")
    assert study.genotypes.read(np.arange(100)).shape == (500, 100)
    with pytest.raises(InputError, match=r"needs about 0\.004 GB"):
        study.dosages()


def table_of(tmp_path, codes, transposed=False):
    frame = pd.DataFrame({"m1": codes.split(","), "m2": codes.split(",")}, index=list("abcd"))
    (frame.T.rename_axis("snp") if transposed else frame.rename_axis("id")).to_csv(tmp_path / "g.csv")
    return tmp_path / "g.csv"


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("codes", "counts", "counted"),
    [
        ("0,1,2,NA", [0, 1, 2, NAN], None),
        ("-1,0,1,.", [0, 1, 2, NAN], None),
        ("-1,1,1,-1", [0, 2, 2, 0], None),
        ("1,2,2,1", [0, 1, 1, 0], None),
        ("1,2,3,-9", [0, 1, 2, NAN], None),
        ("0,1,2,-1", [0, 1, 2, NAN], None),
        ("0,2,2,9", [0, 2, 2, NAN], None),
        ("0.1,1,1.95,-9", [0.1, 1, 1.95, NAN], None),
        ("A,H,B,D", [0, 1, 2, NAN], "B"),
        ("B,H,D,U", [0, 1, 2, NAN], "D"),
        ("AA,AB,BB,--", [0, 1, 2, NAN], "B"),
        ("GG,AG,GG,NN", [0, 1, 0, NAN], "A"),
        ("C/C,C/T,T/T,C/C", [0, 1, 2, 0], "T"),
        ("A,R,G,A", [0, 1, 2, 0], "G"),
        ("1/1,0|1,1/1,./.", [2, 1, 2, NAN], "1"),
    ],
)
def test_codings(tmp_path, codes, counts, counted, transposed):
    study = read_study(genotypes=table_of(tmp_path, codes, transposed))
    assert_array_equal(study.dosages()["m2"], counts)
    assert study.variants["counted_allele"].fillna("").tolist() == [counted or ""] * 2


@pytest.mark.parametrize("codes", ["0,1,2,3", "A,B,D,B", "red,pink,white,red"])
def test_ambiguous_codes_are_refused_until_explained(tmp_path, codes):
    with pytest.raises(InputError, match="genotype_codes"):
        read_study(genotypes=table_of(tmp_path, codes))
    meaning = dict(zip(dict.fromkeys(codes.split(",")), [2, 1, 0, None], strict=False))
    study = read_study(genotypes=table_of(tmp_path, codes), genotype_codes=meaning)
    assert_array_equal(study.dosages()["m1"], np.array([meaning[code] for code in codes.split(",")], dtype=float))


@pytest.mark.parametrize(("common", "rare"), list(permutations("ACGT", 2)))
def test_every_pair_of_bases(tmp_path, common, rare):
    study = read_study(genotypes=table_of(tmp_path, f"{2 * common},{common}{rare},{2 * rare},{2 * common}"))
    assert (study.dosages()["m1"].tolist(), study.variants.loc["m1", "counted_allele"]) == ([0, 1, 2, 0], rare)


def test_a_long_table_of_variants_in_rows(tmp_path):
    calls = random_calls(499, 2 * (1 + 250_000 // 500)) * 0.999  # Ends just where the memory is checked.
    pd.DataFrame(calls.T).to_csv(tmp_path / "g.txt", sep="\t", index_label="snpid")
    assert_array_equal(read_study(genotypes=tmp_path / "g.txt").dosages(), calls)


def test_plink_text_exports_keep_their_counted_allele(tmp_path):
    raw = "FID IID PAT MAT SEX PHENOTYPE rs_1_T rs2_C\nf a 0 0 1 -9 0 1\nf b 0 0 2 -9 2 NA\nf c 0 0 1 -9 1 0\n"
    traw = "CHR SNP (C)M POS COUNTED ALT a b c\n1 rs_1 0 10 T G 0 2 1\n1 rs2 0 20 C A 1 NA 0\n"
    for name, text in (("a.raw", raw), ("a.traw", traw)):
        (tmp_path / name).write_text(text)
        study = read_study(genotypes=tmp_path / name)
        assert_array_equal(study.dosages().loc[list("abc")], [[0, 1], [2, NAN], [1, 0]])
        assert study.variants["counted_allele"].to_dict() == {"rs_1": "T", "rs2": "C"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((f"plink1/{s}.bed", f"plink1/{s}.expected.csv") for s in ("small", "some_missing", "ibd_trios")),
        ("plink1/ibd_trios.ped", "plink1/ibd_trios.expected.csv"),
        ("plink2/some_missing.pgen", "plink1/some_missing.expected.csv"),
        ("plink2/kg_chr22_dosage.pgen", "vcf/kg_chr22_dosage.expected_ds.csv"),
        ("vcf/kg_chr22_dosage.vcf.gz", "vcf/kg_chr22_dosage.expected_ds.csv"),
        ("vcf/simple.vcf", "vcf/simple.expected_gt.csv"),
        ("vcf/hapmap_exome_chr22.vcf.gz", "vcf/hapmap_exome_chr22.expected_gt.csv"),
    ],
)
def test_public_files_give_their_known_readings(real_data, name, expected):
    study = read_study(genotypes=real_data / "formats" / name)
    known = pd.read_csv(real_data / "formats" / expected, index_col=0)
    assert_allclose(study.dosages(), known, atol=3e-5)
    assert list(study.samples) == [name.split(":")[-1] for name in known.index]


def test_the_sample_major_bed_layout_is_refused(real_data):
    with pytest.raises(InputError, match="sample-major"):
        read_study(genotypes=real_data / "formats/plink1/smallmode0.bed")


@pytest.mark.parametrize(
    ("name", "records", "total"),
    [("body_alt", 26, 20 * 1.05 + 2), ("body_samples", 4, 9), ("ploidy_000", 2, 3), ("ploidy_001", 4, 8)],
)
def test_awkward_but_valid_vcf(real_data, name, records, total):
    data = read_vcf(real_data / f"formats/vcf/passed_{name}.vcf")  # Their two samples are too few for a Study.
    assert data.genotypes.n_variants == records
    assert data.genotypes.read().sum() == pytest.approx(total)


def test_rqtl_layouts_agree(real_data):
    folder = real_data / "formats/rqtl"
    study = read_study(genotypes=folder / "listeria.csv")
    assert study.dosages().fillna(9).stack().value_counts().to_dict() == {0: 3701, 1: 6904, 2: 3387, 9: 128 + 1840}
    assert (study.position_unit, study.cis_window, study.is_cross, study.trait("T264").count()) == ("cM", 15, True, 116)
    assert "A = 0 (3,701 calls)" in str(study.log)
    with pytest.warns(DataWarning, match="sex"):
        two_files = read_study(genotypes=folder / "listeria_gen.csv", traits=folder / "listeria_phe.csv")
    for other in (read_study(genotypes=folder / "listeria_rot.csv"), two_files):
        for part in (Study.dosages, lambda s: s.traits, lambda s: s.variants):
            pd.testing.assert_frame_equal(part(other), part(study))


def test_qtl2_bundle(real_data):
    study = read_study(genotypes=real_data / "formats/rqtl/iron.zip", covariate_columns=["sex"])
    assert study.dosages().fillna(9).stack().value_counts().to_dict() == {0: 3609, 1: 6828, 2: 3656, 9: 4651}
    assert study.variants.loc["D1Mit18"].tolist() == ["1", 52_418_656, "B", "S", 27.3]
    assert (study.trait("liver")["1"], list(study.covariates)) == (61.92, ["sex=m"])


@pytest.mark.parametrize("n", [5, 8, 1003])
def test_any_choice_of_a_beds_variants_is_what_bed_reader_gives(n, tmp_path):
    to_bed(tmp_path / "g.bed", random_calls(n, 9000 if n < 100 else 300))
    expected, genotypes = open_bed(tmp_path / "g.bed").read(), read_study(genotypes=tmp_path / "g.bed").genotypes
    last = expected.shape[1] - 1
    for columns in ([0], [last, 0, 3, 3, last // 2], np.random.default_rng(0).permutation(last + 1)):
        assert_array_equal(genotypes.read(columns), expected[:, columns])
