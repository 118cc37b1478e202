"""What the values of expression, traits and covariates mean is told from the values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import locusnet as ln
from reference.files import decisions, outbred, saved, table, written

pytestmark = pytest.mark.filterwarnings("error")


def read_counts(rng, n=60, genes=200, depth=0.4):
    return rng.poisson(
        np.exp(rng.normal(0, depth, (n, 1)) + rng.normal(5, 1.5, genes) + rng.normal(0, 0.2, (n, genes)))
    )


@pytest.mark.parametrize("fractional", [0, 0.4, 1])
def test_counts_are_normalised_unasked_and_only_once(fractional):
    rng = np.random.default_rng(0)
    counts = read_counts(rng) * np.where(rng.random(200) < fractional, rng.uniform(0.97, 1.03, (60, 200)), 1)
    study = ln.read_study(expression=counts)
    prepared = ln.prepare(study)
    assert abs(prepared.expression.corr().to_numpy().mean()) < 0.03
    assert "read counts" in decisions(prepared)
    assert prepared.expression.equals(ln.prepare(study, counts=True).expression)
    assert prepared.expression.equals(ln.prepare(prepared).expression)
    with pytest.warns(ln.DataWarning, match="log scale already"):
        assert prepared.expression.equals(ln.prepare(prepared, counts=True).expression)


def test_an_analysis_of_counts_that_were_not_prepared_says_so():
    with pytest.warns(ln.DataWarning, match="raw read counts"):
        ln.scan_eqtls(ln.Study(genotypes=outbred(rng := np.random.default_rng(0), 60, 9), expression=read_counts(rng)))


def test_other_scales_are_left_as_they_are():
    rng = np.random.default_rng(1)
    counts = read_counts(rng)
    tpm, logs = 1e6 * counts / counts.sum(axis=1, keepdims=True), np.log2(1 + counts).round(2)
    for values in (tpm, logs, (1000 * rng.normal(8, 1, (60, 50))).round(), np.exp(rng.normal(4, 1, (60, 50)))):
        assert_array_equal(ln.prepare(ln.Study(expression=values)).expression, values)


def test_a_failed_library_is_named_and_sparse_counts_still_have_a_depth():
    counts = table(read_counts(rng := np.random.default_rng(2)), "g")
    sparse = ln.prepare(ln.Study(expression=counts.mask(rng.random(counts.shape) < 0.2, 0)))
    assert abs(sparse.expression.corr().to_numpy().mean()) < 0.03
    with pytest.raises(ln.InputError, match="'s7' has no reads"):
        ln.prepare(ln.Study(expression=counts.mul(counts.index != "s7", axis=0)))


GENES = table(np.random.default_rng(3).normal(8, 1, (12, 4)).round(2), "g")


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("at", [0, 2, 4])
@pytest.mark.parametrize("name", ["N_noFeature", "__ambiguous", "Total"])
def test_counters_go_wherever_they_stand(tmp_path, name, at, turned):
    frame = GENES.copy()
    frame.insert(at, name, GENES.sum(axis=1) if name == "Total" else 5000)
    study = ln.read_study(expression=saved(tmp_path, "e.csv", frame.T.rename_axis("gene") if turned else frame))
    assert_array_equal(study.expression, GENES)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"gene_id": list(GENES), "transcript_id(s)": ["t1,t2", "t3", "t4", "t5"], "Length": 900}, {}),
        ({"Gen": list(GENES)}, {"gene_biotype": "protein coding", "note": ["", "", "check", ""]}),
        ({"id": range(4), "Name": list(GENES), "Description": ["a", "a", "b", "c"]}, {}),
        ({"symbol": ["Lep", "Lep", "Ins", "Irs"], "ensembl": list(GENES)}, {}),
    ],
)
def test_annotation_columns(tmp_path, before, after):
    frame = pd.DataFrame(before).join(GENES.T.reset_index(drop=True)).assign(**after)
    study = ln.read_study(expression=saved(tmp_path, "e.tsv", frame, sep="\t", index=False), traits=GENES)
    assert study.expression.equals(GENES.rename_axis(None))
    assert not any(step.dropped for step in study.log)


@pytest.mark.parametrize("heading", ["gene", "Transkript"])
def test_the_names_of_genes_may_stand_behind_the_samples(tmp_path, heading):
    frame = GENES.T.assign(**{heading: [f"gene{name}" for name in GENES]})
    study = ln.read_study(expression=saved(tmp_path, "e.csv", frame, index=False), traits=GENES)
    assert_array_equal(study.expression.loc[GENES.index, frame[heading]], GENES)


def test_samples_named_as_the_wells_of_a_plate_are_no_alleles(tmp_path):
    wells = GENES.set_axis([f"A{k + 1}" for k in range(12)]).T.rename_axis("gene")
    assert_array_equal(ln.read_study(expression=saved(tmp_path, "e.csv", wells)).expression, GENES)


def test_repeated_genes_are_refused_until_the_user_says_how_to_merge_them(tmp_path):
    path = saved(tmp_path, "e.csv", GENES.set_axis(["a", "b", "a", "c"], axis=1).T.rename_axis("gene"))
    with pytest.raises(ln.InputError, match=r"duplicate gene name 'a'.*repeated_genes"):
        ln.read_study(expression=path)
    for how in ("sum", "mean"):
        assert_allclose(
            ln.read_study(expression=path, repeated_genes=how).expression["a"], GENES[["g0", "g2"]].agg(how, axis=1)
        )
    kept = ln.read_study(expression=path, repeated_genes="keep").expression
    assert sorted(kept) == ["a", "a#2", "b", "c"]
    assert_array_equal(kept, GENES)


@pytest.mark.parametrize("form", ["{}%", "{} kg", "{}mg/dL", "${}", "{}\u00b0C"])
def test_numbers_with_a_unit_are_numbers(form):
    numbers = np.arange(12) % 7 + 0.5
    traits = GENES.assign(x=[form.format(number) for number in numbers])
    study = ln.Study(traits=traits, covariate_columns=["x"])
    assert_array_equal(study.covariates, numbers[:, None])
    assert_array_equal(study.trait("x"), numbers)
    assert "'x' was read as numbers" in decisions(study)
    assert ln.Study(traits=traits, covariate_columns=["x"], categorical=["x"]).covariates.shape[1] == 6


def test_two_units_are_refused_and_labels_with_digits_stay_labels():
    with pytest.raises(ln.InputError, match="several units"):
        ln.Study(covariates=GENES.assign(x=["20 g", "0.5 kg", "30 g"] * 4))
    assert ln.Study(covariates=GENES[[]].assign(x=["1A", "1B", "2A"] * 4)).covariates.shape[1] == 2


@pytest.mark.parametrize(("levels", "size"), [(3, 1), (8, 0.3), (20, 1)])
def test_numbers_are_labels_if_the_expression_follows_them_so(levels, size):
    rng = np.random.default_rng(levels)
    label, noise = rng.integers(0, levels, 200), rng.normal(size=(200, 60))

    def study(heading, values, **options):
        return ln.Study(expression=values, covariates=pd.Series(label + 1, name=heading), **options)

    batches = noise + rng.normal(0, size, (levels, 60))[label]
    assert study("Lauf", batches).covariates.shape[1] == levels - 1
    assert "labels" in decisions(study("Lauf", batches))
    assert study("Lauf", batches, quantitative=["Lauf"]).covariates.shape[1] == 1
    assert study("seqBatch_2", noise).covariates.shape[1] == levels - 1
    shared = 3 * np.outer(rng.normal(size=200), rng.normal(size=60))
    for values in (noise, np.exp(noise + shared), noise + np.outer(label, rng.normal(0, 0.5 / levels, 60))):
        quantity = study("parasite", values)
        assert quantity.covariates.shape[1] == 1
        assert ("categorical" in decisions(quantity)) == (levels < 12)


@pytest.mark.parametrize(
    ("baseline", "case"),
    [
        *(("Nondiabetic", "Diabetic"), ("non-responder", "Responder"), ("not infected", "infected")),
        *(("untreated", "treated"), ("ER-", "ER+"), ("negative", "Positive"), ("healthy", "unhealthy")),
        *(("tumour-free", "relapse"), ("never smoker", "ever smoker"), ("FALSE", "TRUE"), ("no_disease", "disease")),
    ],
)
def test_a_negation_is_the_baseline(baseline, case):
    assert ln.Study(traits=pd.Series([baseline, case], name="y")).trait("y").tolist() == [0, 1]


def placed(tmp_path, name, text, genes=("g0", "g1")):
    expression = saved(tmp_path, "e.csv", GENES.iloc[:, :2].set_axis(list(genes), axis=1))
    return ln.read_study(expression=expression, genes=written(tmp_path, name, text.replace("|", "\t"))).genes


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "mart.txt",
            "Gene stable ID|Chromosome/scaffold name|Gene start (bp)|Gene end (bp)|Gene name\nE9|HG7_PATCH|5|9|g0\n"
            "E0|1|10000|20000|g0\nE1|X|30000|40000|g1\nE1|Y|30000|40000|g1\n",
        ),
        (
            "ucsc.txt",
            "name|chrom|txStart|txEnd\ng0|chr1|10000|15000\ng0|chr1|12000|20000\ng1|chrX|30000|40000\ng1|chr6_alt|1|2\n",
        ),
        ("a.csv", "Gen,Chromosom Nr,chr,von,bis\nG0,a,1,10000,20000\nG1,b,X,30000,40000\n"),
        (
            "a.gff3",
            "##gff-version 3\n1|.|gene|10000|20000|.|+|.|ID=gene:g0;Name=A%2CB\n"
            "1|.|mRNA|1|2|.|+|.|ID=t;Parent=gene:g0\n"
            "X|.|ncRNA_gene|30000|40000|.|-|.|ID=gene:g1\n##FASTA\n>1\nACGT\n",
        ),
        (
            "refseq.gff",
            "NC_1|.|region|1|99999|.|+|.|ID=r;chromosome=1;genome=chromosome\nNC_1|.|gene|10000|20000|.|+|.|Name=g0\n"
            "NC_2|.|region|1|99999|.|+|.|ID=s;chromosome=X;genome=chromosome\nNC_2|.|gene|30000|40000|.|+|.|Name=g1\n",
        ),
        (
            "exons.gtf",
            '1|.|exon|10000|11000|.|+|.|gene_id "g0"; transcript_id "t";\n1|.|exon|19000|20000|.|+|.|gene_id "g0";\n'
            'X|.|exon|30000|40000|.|+|.|gene_id "g1";\n',
        ),
    ],
)
def test_gene_positions_as_they_are_downloaded(tmp_path, name, text):
    assert placed(tmp_path, name, text).iloc[:, :3].to_numpy().tolist() == [["1", 1e4, 2e4], ["X", 3e4, 4e4]]


@pytest.mark.parametrize(
    ("ours", "theirs", "names"),
    [
        (("HLA.A", "X7SK"), ("HLA-A", "7SK"), ("HLA-A", "7SK")),
        (("HLA-A", "7SK"), ("HLA.A", "X7SK"), None),
        (("ENSG00000000001.4_7", "NM_000002.1"), ("ENSG00000000001", "NM_000002.3"), None),
    ],
)
def test_names_match_despite_versions_and_the_spelling_of_r(tmp_path, ours, theirs, names):
    genes = placed(tmp_path, "a.csv", "gene,chr,start\n{},1,5\n{},2,7\n".format(*theirs), ours)
    assert genes["start"].to_dict() == dict(zip(names or ours, [5, 7], strict=True))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gene,chr,band\ng0,1,q21\ng1,2,p3\n", "places none"),
        ("gene,chr,start\ng0,1,NA\ng1,2,\n", "places none"),
        ("gene,chr,hg19,hg38,t2t\ng0,1,5000,6000,7000\ng1,2,5000,6000,7000\n", "which of 'hg19'"),
        ("gene,chr,start\ng0,1,5\ng0,2,5\ng1,2,5\n", "duplicate name 'g0'"),
    ],
)
def test_positions_that_place_nothing_or_twice_are_refused(tmp_path, text, cause):
    with pytest.raises(ln.InputError, match=cause):
        placed(tmp_path, "a.csv", text)


@pytest.mark.parametrize("skewed", [False, True])
def test_rna_with_no_genotypes_of_its_own_is_named_and_a_noisy_sample_is_not(skewed):
    rng = np.random.default_rng(4)
    calls = outbred(rng, 121, 150, frequency=0.4)
    values = 1.5 * calls + rng.normal(size=calls.shape) * np.r_[3, [1] * 120][:, None]
    values[[5, 6, 7]] = values[[6, 5, 120]]
    study = ln.Study(genotypes=calls[:120], expression=np.exp(values[:120]) if skewed else values[:120])
    assert ln.study.find_swaps(study)["best_match"].fillna("").to_dict() == {"5": "6", "6": "5", "7": ""}
    assert "1 sample fits no genotypes" in str(ln.check_study(study))
