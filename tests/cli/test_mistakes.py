"""What a newcomer types by mistake gets advice that leads to a working command."""

import pytest

from locusnet.cli.commands import program
from locusnet.cli.options import OTHER_NAMES


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("check --map markers.csv", "Use --variants."),
        ("scan --bfile people", "Use --genotypes."),
        ("scan --cis-only", "Use --candidates cis."),
        ("traits --trait yield", "Use --trait-columns."),
        ("run --trait-columns yield", "Use --trait."),
        ("mediate --trait insulin", "Use --target."),
        ("check --weights yield=1", "These commands have it: traits, predict-traits."),
        ("run --expresion liver.csv", "'--expression'"),
        ("eqtl", "scan                Map eQTLs one variant at a time"),
        ("qtls", "scan-traits         Map QTLs for traits"),
        ("finemap", "No such command 'finemap'."),
        ("run --genotypes a --expression b", "needs --out, the folder for the results."),
    ],
)
def test_a_wrong_word(cli, words, advice):
    done = cli(*words.split())
    assert (done.status, advice in done.err) == (2, True), done.err


def test_the_advice_names_real_options_in_place_of_ones_that_the_command_lacks():
    for meant, others in OTHER_NAMES.items():
        owners = [command for command in program.commands.values() if command.has(meant.split()[0])]
        assert owners, meant
        assert not [(own.name, flag) for own in owners for flag in others.split() if own.has(flag)]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("calls.csv", "Did you mean calls.csv.gz?"),
        ("Calls.CSV.gz", "Did you mean calls.csv.gz?"),
        ("mice.vcf", "Check the path."),
        ("absent/calls.csv", "Check the path."),
        ("people.bed.gz", "unpacked first, as with gunzip. If it is a BED file of expression, give it as --expression"),
    ],
)
def test_a_wrong_file(cli, tmp_path, monkeypatch, typed, advice):
    monkeypatch.chdir(tmp_path)
    for name in ("calls.csv.gz", "people.bed.gz"):
        (tmp_path / name).write_text("x")
    assert advice in cli("check", "--genotypes", typed).err


@pytest.mark.parametrize("words", [["fine-map"], ["scan", "--candidates", "cis"], ["check", "--cis-window", "1Mb"]])
def test_only_the_missing_positions_are_asked_for(cli, given, tmp_path, words):
    done = cli(*words, *given("genotypes", "expression", "variants"), "--out", tmp_path)
    assert done.err.endswith("needs positions, and the genes have none. Give them with --genes.\n")


def test_a_file_under_the_wrong_option(cli, given, files, tmp_path):
    done = cli("run", "--genotypes", files["expression"], "--expression", files["genotypes"], "--out", tmp_path / "out")
    assert "are these really genotypes?\n" in done.err
    assert done.err.endswith("Swap the two files.\n")
    assert cli("check", "--genotypes", files["expression"], "--expression", files["expression"]).status == 0
    rows = ["CHR SNP POS A1 A2 BETA SE", *(f"22 rs{k} {k}00 A G 0.{k} 0.1" for k in range(1, 9))]
    (gwas := tmp_path / "height.txt").write_text("\n".join(rows))
    assert cli("check", *given("genotypes"), "--traits", gwas).err.endswith("of a GWAS, give it as --gwas.\n")
    assert "--gwas" not in cli("check", *given("genotypes", "traits"), "--covariate-columns", "absent").err


def test_a_locus_is_named_by_its_peak(cli, given, tmp_path):
    done = cli("mediate", *given(), "--target", "insulin", "--locus", "chr1", "--out", tmp_path)
    assert done.err.endswith("--locus takes the peak's ID, from the column variant of loci.tsv or hotspots.tsv.\n")


def test_covariates_and_text_are_not_offered_as_traits(cli, given, study, tmp_path):
    batch = (["a", "b", "c"] * 70)[: len(study.samples)]
    clinic = study.traits.assign(weight=range(len(batch)), batch=batch, cage=[None, *batch[:-1]]).iloc[1:]
    clinic.rename_axis("id").to_csv(tmp_path / "clinic.csv")
    words = [*given("genotypes", "expression"), "--traits", tmp_path / "clinic.csv"]
    said = cli("check", *words, "--covariate-columns", "batch").out
    assert "Traits:     'insulin', 'weight'\nCovariates: 'batch'\n" in said
    assert ("'cage' holds text" in said, "'batch' holds text" in said) == (True, False)
    assert "3 levels; all but the first get a term ('batch=b', 'batch=c')" in said
    assert "dropped 1 that are in the genotypes but not in all the other tables" in said
    assert cli("run", *words, "--out", tmp_path / "out").err.endswith("The choices are: 'insulin', 'weight'.\n")
