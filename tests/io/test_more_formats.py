"""Each of these files gives the calls or the relationships that it was written from."""

import numpy as np
import pgenlib
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import locusnet as ln
from reference.files import decisions, outbred, table, vcf, written

CALLS = np.array([[0, 1], [1, 0], [2, np.nan], [0, 0]])
PAIRS = [[{0: "G G", 1: "G T", 2: "T T"}.get(call, "0 0") for call in row] for row in CALLS]
PEOPLE = [f"f s{i} 0 0 1 -9" for i in range(4)]
SAMPLE = "ID_1 ID_2 missing\n0 0 0\n" + "".join(f"f s{i} 0\n" for i in range(4))


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def check(path):
    study = ln.read_study(genotypes=path)
    assert_allclose(study.dosages().loc[[f"s{i}" for i in range(4)], ["v0", "v1"]], CALLS, atol=1e-2)
    assert study.variants["counted_allele"].tolist() == ["T", "T"]
    return study


def pgen_of(path, calls):
    with pgenlib.PgenWriter(bytes(path), len(calls), variant_ct=calls.shape[1], nonref_flags=False) as file:
        file.append_biallelic_batch(np.ascontiguousarray(np.nan_to_num(calls.T, nan=-9), dtype=np.int8))
    return path


def test_plink_text_and_mixed_sets(tmp_path):
    written(tmp_path, "a.map", "1 v0 0 5\n1 v1 0 9\n")
    check(
        written(tmp_path, "a.ped", lines(f"{who} {a[::2]} {b[::2]}" for who, (a, b) in zip(PEOPLE, PAIRS, strict=True)))
    )
    written(tmp_path, "b.tfam", lines(PEOPLE))
    check(written(tmp_path, "b.tped", lines(f"1 v{j} 0 {j + 5} {' '.join(row[j] for row in PAIRS)}" for j in (0, 1))))
    rows = [f"{who} {a:g} {int(a == 1)} {b:g} {int(b == 1)}" for who, (a, b) in zip(PEOPLE, CALLS, strict=True)]
    check(written(tmp_path, "c.raw", lines(["FID IID PAT MAT SEX PHENOTYPE v0_T v0_HET v1_T v1_HET", *rows])))
    written(tmp_path, "d.fam", lines(PEOPLE))
    written(tmp_path, "d.bim", "1\tv0\t0\t5\tT\tG\n1\tv1\t0\t9\tT\tG\n")
    check(pgen_of(tmp_path / "d.pgen", CALLS))
    check(tmp_path / "d.*")


@pytest.mark.parametrize("start", ["1", "1 snp"])
def test_oxford_gen(tmp_path, start):
    written(tmp_path, "a.sample", SAMPLE)
    cells = [" ".join(str(int(call == k)) for call in column for k in range(3)) for column in CALLS.T]
    study = check(written(tmp_path, "a.gen", lines(f"{start} v{j} {j + 5} G T {cells[j]}" for j in (0, 1))))
    assert study.variants[["chr", "position"]].to_numpy().tolist() == [["1", 5], ["1", 6]]


@pytest.mark.parametrize("phased", [False, True])
def test_bgen(tmp_path, phased):
    bgen = pytest.importorskip("bgen")
    path, ids = tmp_path / "a.bgen", [] if phased else [f"s{i}" for i in range(4)]
    with bgen.BgenWriter(path, n_samples=4, samples=ids) as file:
        for j, calls in enumerate(CALLS.T):
            chances = np.c_[calls < 1, calls >= 1, calls < 2, calls == 2] if phased else np.equal.outer(calls, range(3))
            chances = np.where(np.isnan(calls)[:, None], np.nan, chances)
            file.add_variant(f"x{j}", f"v{j}", "1", j + 5, ["G", "T"], chances, phased=phased)
    if phased:
        with pytest.raises(ln.InputError, match="no sample IDs"):
            check(path)
        written(tmp_path, "a.sample", SAMPLE)
    check(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ln.InputError, match="truncated"):
        check(path)


@pytest.mark.parametrize(("separator", "strand"), [("\t", "Top"), (",", "Plus")])
def test_illumina_final_reports(tmp_path, separator, strand):
    head = [
        "[Header]",
        "Num SNPs\t2",
        "[Data]",
        f"Sample ID\tSNP Name\tAllele1 - {strand}\tAllele2 - {strand}\tChr\tPosition",
    ]
    rows = [f"s{i} v{j} {PAIRS[i][j].replace('0', '-')} 3 {j + 5}".replace(" ", "\t") for i in range(4) for j in (0, 1)]
    study = check(written(tmp_path, "report.txt", lines(head + rows).replace("\t", separator)))
    assert study.variants["position"].tolist() == [5, 6]
    for body, cause in ((rows[:-1], "truncated"), (rows + rows[:2], "duplicate sample")):
        with pytest.raises(ln.InputError, match=cause):
            check(written(tmp_path, "report.txt", lines(head + body)))
    matrix = ["\t".join([f"v{j}", *(row[j][::2].replace("0", "-") + "|0.9" for row in PAIRS)]) for j in (0, 1)]
    check(written(tmp_path, "matrix.txt", lines([*head[:3], "\ts0\ts1\ts2\ts3", *matrix])))


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        ("crosstype: f2\ngeno_transposed: Yes", [0, 1, 2]),
        ("crosstype: riself\ngeno_transposed: on\ngenotypes:\n  A: 1\n  B: 2", [0, np.nan, 2]),
    ],
)
def test_qtl2_control_files(tmp_path, control, expected):
    written(tmp_path, "g.csv", "marker,a,b,c\nv0,A,H,B\nv1,B,x,A\n")
    written(tmp_path, "p.csv", "id,y\na,1\nb,x\nc,3\n")
    study = ln.read_study(genotypes=written(tmp_path, "c.yaml", f"{control}\ngeno: g.csv\npheno: p.csv\nna.strings: x"))
    assert_array_equal(study.dosages()["v0"], expected)
    assert_array_equal(study.trait("y"), [1, np.nan, 3])


def test_dominant_markers_of_rqtl_are_missing(tmp_path):
    cross = written(tmp_path, "c.csv", "y,m1,m2\n,1,1\n1,SS,SB\n2,not BB,BB\n3,SB,not SS\n")
    assert_array_equal(ln.read_study(genotypes=cross).dosages(), [[2, 1], [np.nan, 0], [1, np.nan]])


@pytest.mark.parametrize("suffix", [".vcf", ".pvar", ".pvar.zst"])
def test_filters_hold_for_vcf_and_pgen_and_labels_of_origin_are_no_failure(tmp_path, suffix):
    from locusnet.io.files import zstd

    sites = ["PASS R2=0.9", "q10 R2=0.9", "PASS;Chip .", "Chip R2=1", "IMPUTED AR2=0;R2=0.8", "PASS AF=0.5;R2=0.1"]
    path = vcf(tmp_path, [f"1 {site} GT 0/0 0/1 1/1" for site in sites])
    if suffix != ".vcf":
        text = lines("\t".join(line.split("\t")[:8]) for line in path.read_text().splitlines()).encode()
        (tmp_path / f"a{suffix}").write_bytes(zstd.compress(text) if suffix.endswith("zst") else text)
        written(tmp_path, "a.psam", "#IID\ns0\ns1\ns2\n")
        path = pgen_of(tmp_path / "a.pgen", np.tile([[0.0], [1], [2]], 6))
    study = ln.read_study(genotypes=path)
    prepared = ln.prepare(study, group_identical=False)
    assert list(prepared.variants.index) == ["v0", "v2", "v3", "v4"]
    assert "Chip, IMPUTED" in decisions(prepared)
    assert "(q10: 1)" in str(ln.check_study(study))
    assert "v1" in ln.prepare(study, group_identical=False, keep_filtered=True).variants.index


KING = {
    "k.kin0": "#FID1\tIID1\tFID2\tIID2\tNSNP\tKINSHIP\nf\ts1\tf\ts0\t9\t0.25\nf\ts2\tf\ts0\t9\t-0.03\n",
    "k.kin": "FID\tID1\tID2\tN_SNP\tPhi\tKinship\nf\ts0\ts1\t9\t0.25\t0.25\n",
    "k.genome": " FID1 IID1 FID2 IID2 RT EZ Z0 PI_HAT\n f s0 f s1 UN NA 0.2 0.5\n f s0 f s2 UN NA 1 0.02\n",
    "k.king": "0.25\n0.01\t-0.2\n0\t0\t0\n",
    "k": "0.5\t0.25\t0\t0\n0.25\t0.5\t0\t0\n0\t0\t0.5\t0\n0\t0\t0\t0.5\n",
}


@pytest.mark.parametrize("name", KING)
def test_estimates_of_relatives_give_a_relationship_matrix(tmp_path, name):
    from locusnet.runtime import Job
    from locusnet.study.given_kinship import match_kinship

    written(tmp_path, "k.king.id", "#IID\ns0\ns1\ns2\ns3\n")
    written(tmp_path, "k.king" if name == "k" else name, KING[name])
    kinship = match_kinship(ln.Study(traits=table(np.eye(4), "y")), tmp_path / name, Job(1))[1]
    assert_allclose(kinship.to_frame(), np.eye(4) + np.pad([[0, 0.5], [0.5, 0]], (0, 2)))


def test_a_cut_that_spoils_a_kinship_is_named():
    rng = np.random.default_rng(0)
    founders = outbred(rng, 12, 400, 1) / 2
    calls = founders[rng.integers(0, 12, (2, 200, 20)).repeat(20, axis=2), np.arange(400)].sum(axis=0)
    matrix = ln.kinship_from_genotypes(ln.Study(genotypes=calls)).to_frame()
    with pytest.raises(ln.InputError, match=r"below 0.05 were cut"):
        ln.study.read_kinship(matrix.where(matrix > 0.05, 0))


@pytest.mark.parametrize(
    ("name", "text", "edges"),
    [
        ("a.sif", "A\tdown-regulates quantity by expression\tB\nB\tup-regulates\tC", ["A>B -1", "B>C 1"]),
        ("a.tsv", "tf\tconfidence\ttarget\tmor\nA\tA\tB\t-1\nB\tC\tC\t1", ["A>B -1", "B>C 1"]),
        ("a.tsv", "regulatoryGene\ttargetGene\tweight\nB\tA\t0.1", ["B>A 0"]),
        ("a.tsv", "ENTITYA\tIDA\tENTITYB\tIDB\tEFFECT\nA\tP1\tB\tP2\tdown-regulates activity", ["A>B -1"]),
        (
            "a.tsv",
            "source\ttarget\tsource_genesymbol\ttarget_genesymbol\tis_directed\tis_stimulation\tis_inhibition\n"
            "P1\tP2\tA\tB\tTrue\tFalse\tTrue\nP2\tP3\tB\tC\tFalse\tFalse\tFalse",
            ["A>B -1", "B-C 0"],
        ),
        (
            "a.txt",
            "#Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\tOfficial Symbol Interactor A\t"
            "Official Symbol Interactor B\tScore\n7\t11\t12\tA\tC\t-",
            ["A-C 0"],
        ),
        (
            "a.xml",
            '<pathway><entry id="1" name="x:A" type="gene"/><entry id="2" name="x:B" type="gene"/>'
            '<relation entry1="1" entry2="2"><subtype name="activation"/>'
            '<subtype name="missing interaction"/></relation>'
            '<relation entry1="2" entry2="1"><subtype name="binding/association"/>'
            '<subtype name="inhibition"/></relation>'
            "</pathway>",
            ["B>A -1"],
        ),
    ],
)
def test_graphs_keep_their_signs_and_directions(tmp_path, name, text, edges):
    study = ln.Study(expression=table(np.eye(3), "g").set_axis(list("ABC"), axis=1))
    found = ln.study.match_graph(written(tmp_path, name, text), study).edges
    assert [f"{e.source}{'>' if e.directed else '-'}{e.target} {e.sign}" for e in found.itertuples()] == edges
