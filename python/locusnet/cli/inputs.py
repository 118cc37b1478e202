"""From options to a prepared Study, with every check that can be made before the long work."""

import re
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from locusnet.arguments import require_names
from locusnet.cli import limits
from locusnet.cli import options as o
from locusnet.cli.garbage import collecting_seldom
from locusnet.cli.option import listed
from locusnet.cli.request import Request
from locusnet.errors import InputError, examples
from locusnet.io.cells import numeric_column
from locusnet.io.files import existing_file
from locusnet.io.genotype_files import genotype_paths
from locusnet.io.gwas_columns import heads_a_gwas
from locusnet.io.kinship_files import kinship_paths
from locusnet.io.log import warn
from locusnet.io.numeric_codes import NOT_DOSAGES
from locusnet.io.sample_tables import SampleTable
from locusnet.io.tables import Table
from locusnet.model.adjustments import skipped_by
from locusnet.runtime import Job
from locusnet.study import (
    GraphMatch,
    Study,
    choose_genes,
    match_graph,
    prepare,
    read_kinship,
    read_study,
)
from locusnet.study.check import unplaced_parts, usable_traits
from locusnet.study.given_kinship import FROM_GENOTYPES, match_kinship

Files = dict[str, list[Path]]

_FEWEST_VALUES = 20
_MODELS = {
    "eqtl_model.json": "That folder holds a model of expression, for locusnet predict.",
    "trait_model.json": "That folder holds a model of traits, for locusnet predict-traits.",
}
_DISTANCE = re.compile(r"(\d+\.?\d*(?:e\+?\d+)?|\.\d+) *(bp|kb|mb|cm|)")
_BASE_PAIRS = {"kb": 1e3, "mb": 1e6}


@dataclass(eq=False)
class Prepared:
    """A study that is ready to analyse, and the arguments that go with it."""

    study: Study
    kinship: Any
    candidates: str
    window: float | None
    cautions: list[str]
    """What was decided for the user."""
    skip: list[str]

    @property
    def variant_options(self) -> dict[str, Any]:
        return {"candidates": self.candidates, "window": self.window}

    @property
    def adjustments(self) -> dict[str, Any]:
        return {"kinship": self.kinship, "skip": self.skip}


def input_files(request: Request) -> Files:
    """By option, the files that its patterns, prefixes and folders stand for."""
    files: Files = {}
    for option, path in request.changed():
        if option.is_input:
            if option.inside and path.is_dir() and not (path := path / option.inside).exists():
                held = (hint for name, hint in _MODELS.items() if path.with_name(name).exists())
                raise InputError(f"{path}: no such file. {next(held, f'{option.flag}: {option.help}')}")
            files.setdefault(option.name, []).append(path)
    files |= {name: genotype_paths(files[name]) for name in ("genotypes", "ld") if name in files}
    if "kinship" in files:
        files["kinship"] = kinship_paths(files["kinship"][0])
    if (named := request[o.TRAITS].covariates) and not named.suffix and not named.exists():
        raise InputError(f"{named}: no such file. To adjust for columns of --traits, use --covariate-columns.")
    return {name: list(map(existing_file, paths)) for name, paths in files.items()}


@collecting_seldom()
def read(request: Request) -> Study:
    inputs = request[o.INPUTS]
    if not (inputs.genotypes or inputs.expression or inputs.traits):
        raise InputError("There is nothing to read. Give --genotypes, --expression or --traits.")
    columns, log = listed(inputs.covariate_columns), []
    if (trait := request[o.TARGET].trait) and inputs.covariates and not columns:
        heading = pairs(inputs.id_columns, "--id-columns", "traits=ear_tag").get("covariates")
        table = SampleTable(Table(inputs.covariates), "covariates", by_position=inputs.by_position, id_heading=heading)
        measured = table.measurements
        if trait in measured and (columns := [name for name in measured if name != trait]):
            detail = (
                "the table holds the trait too, and all its other columns are used; choose with --covariate-columns"
            )
            log.append(warn("covariates", detail, columns))
    parsed: dict[str, Any] = {
        "genotype_codes": _genotype_codes(inputs.genotype_codes),
        "samples_in": pairs(inputs.samples_in, "--samples-in", "expression=columns"),
        "covariate_columns": columns or None,
        "categorical": listed(inputs.categorical),
        "quantitative": listed(inputs.quantitative),
        "id_columns": pairs(inputs.id_columns, "--id-columns", "traits=ear_tag"),
    }
    for name in ("sex_chromosomes", "environments", "blocks"):
        parsed[name] = (typed := getattr(inputs, name)) and [own for own in listed(typed) if own.lower() != "none"]
    try:
        study = read_study(**vars(inputs) | parsed, threads=request[o.THREADS].threads).evolve(log)
    except InputError as error:
        if inputs.traits and _is_gwas(inputs.traits):
            error.add_note(f"If {inputs.traits} holds the summary statistics of a GWAS, give it as --gwas.")
        raise
    _require_right_way_round(study)
    for option, name in request.changed():
        if option.metavar == "COLUMN":
            if study.traits.columns.empty and study.covariate_table.columns.empty:
                raise InputError(f"{option.flag} {name} needs the table that holds it. Give --traits or --covariates.")
            study.column(name)
    return study


def _is_gwas(path: Path) -> bool:
    try:
        return heads_a_gwas(Table(path).header)
    except InputError:
        return False


def _require_right_way_round(study: Study) -> None:
    is_doubted = any(step.detail == NOT_DOSAGES for step in study.log)
    if is_doubted and len(study.genes) and study.expression.fillna(0).isin([0, 1, 2]).all(axis=None):
        raise InputError("--genotypes holds fractions, and --expression holds only 0, 1 and 2. Swap the two files.")


def pairs(values: list[str] | None, option: str, example: str) -> dict[str, str]:
    parts = [item.rpartition("=") for item in listed(values)]
    if unpaired := [value for _, sign, value in parts if not sign]:
        raise InputError(f"{option} has {examples(unpaired)}. Write it as in {example}.")
    return {key.strip(): value.strip() for key, _, value in parts}


def _genotype_codes(values: list[str] | None) -> dict[str, float | None] | None:
    codes = pairs(values, "--genotype-codes", "A=0,H=1,B=2,U=NA")
    try:
        return {code: None if count.upper() == "NA" else float(count) for code, count in codes.items()} or None
    except ValueError:
        raise InputError(f"--genotype-codes has the counts {examples(codes.values())}. Give numbers, or NA.") from None


def prepared(study: Study, request: Request, *, check_swaps: bool = True) -> Prepared:
    """The quick checks come first, and the passes over the genotypes last."""
    preparation, target, threads = request[o.PREPARATION], request[o.TARGET], request[o.RUNNING].threads
    if preparation.gene_list:
        study = choose_genes(study, preparation.gene_list, gene_set=preparation.gene_set)
    elif preparation.gene_set:
        raise InputError("--gene-set names a set in a GMT file. Give that file as --gene-list.")
    if target.trait is not None:
        require_trait(study, target.trait)
    if len(study.genes):  # Otherwise a saved model brings them.
        matched_graph(study, target)
    window, candidates, decision = _window(study, request[o.WINDOW].cis_window), "auto", ""
    if request[o.GWAS].gwas:
        require_positions(study, "--gwas")
    if request[o.CANDIDATES].candidates == "cis":
        require_positions(study, "--candidates cis")
    if request.takes(*o.CANDIDATES):
        genes = min(len(study.genes), preparation.top_genes or len(study.genes))
        candidates, decision = limits.candidates_for(study, genes, request[o.CANDIDATES].candidates)
    steps = vars(request[o.FILTERS])
    with Job(threads) as job:  # It also reins in the BLAS.
        study, kinship = with_kinship(study, request[o.RELATIVES], job)
        if kinship is not None and target.preset == "paper":
            raise InputError("--preset paper takes no account of kinship. Leave out one of the two.")
        steps["controls"] = preparation.controls and _controls(study, preparation.controls)
        steps |= {"check_swaps": check_swaps, "keep_sex_chromosomes": keeps_sex(request)}
        study = prepare(study, **steps, threads=request[o.RUNNING].threads)
    return Prepared(study, kinship, candidates, window, [decision] if decision else [], skipped(request))


def require_positions(study: Study, needed_for: str) -> None:
    """A study without genes passes, since a saved model brings them."""
    if len(study.genes) and (unplaced := unplaced_parts(study)):
        lack, cure = " and ".join(unplaced), " and ".join(f"--{part}" for part in unplaced)
        raise InputError(f"{needed_for} needs positions, and the {lack} have none. Give them with {cure}.")


def _window(study: Study, typed: str | None) -> float | None:
    """In the study's unit."""
    if typed is None:
        return None
    if not (found := _DISTANCE.fullmatch(typed.strip().lower())):
        raise InputError(f"--cis-window is {typed!r}. Give a distance, such as 500kb, 2Mb or 10cM.")
    require_positions(study, "--cis-window")
    size, unit, is_genetic = float(found[1]), found[2], study.position_unit == "cM"
    if unit and (unit == "cm") != is_genetic:
        wanted = "cM" if is_genetic else "bp, kb or Mb"
        raise InputError(
            f"--cis-window is {typed}, but the positions are in {study.position_unit}. Give it in {wanted}."
        )
    if not unit and not is_genetic and 0 < size <= 1000:
        raise InputError(f"--cis-window {typed} needs its unit: {typed}Mb, {typed}kb or {typed}bp.")
    return size * _BASE_PAIRS.get(unit, 1)


def _controls(study: Study, path: Path) -> pd.Index:
    ids = read_names(path)
    if (controls := study.samples.intersection(ids)).empty:
        raise InputError(f"{path} names no sample of the study: it has {examples(ids)}, not {examples(study.samples)}.")
    return controls


def skipped(request: Request) -> list[str]:
    names = [name.lower() for name in listed(request[o.ADJUSTING].skip)]
    skipped_by(names)
    return names


def keeps_sex(request: Request) -> bool:
    return "sex" in skipped_by(skipped(request))


def with_kinship(study: Study, relatives: SimpleNamespace, job: Job) -> tuple[Study, Any]:
    """The study on the samples that the kinship has, and what to pass as `kinship=`."""
    if relatives.kinship and relatives.genomic_kinship:
        raise InputError("Give --kinship or --genomic-kinship, not both.")
    if relatives.kinship is None:
        if relatives.kinship_ids:
            raise InputError("--kinship-ids names the samples of a matrix. Give that as --kinship.")
        return study, FROM_GENOTYPES if relatives.genomic_kinship else None
    given = read_kinship(relatives.kinship, relatives.kinship_ids) if relatives.kinship_ids else relatives.kinship
    return match_kinship(study, given, job)[:2]


def chosen_trait(study: Study, target: SimpleNamespace) -> str:
    """--trait, or else the only one."""
    if target.trait is not None:
        return str(target.trait)
    traits = usable_traits(study) or [name for name in study.traits.columns if name not in study.covariate_table]
    if not traits:
        raise InputError("Testing for causal genes needs a table of traits. Give --traits and --trait.")
    if len(traits) > 1:
        raise InputError(f"Name the trait to analyse with --trait. The choices are: {examples(traits, 12)}.")
    require_trait(study, traits[0])
    return traits[0]


def require_trait(study: Study, trait: str) -> None:
    if study.traits.columns.empty:
        raise InputError(f"--trait {trait} names a column, and needs the table that holds it. Give --traits.")
    if trait not in study.traits and len(several := listed([trait])) > 1 and several[0] in study.traits:
        raise InputError("--trait takes one trait. For another, run locusnet genes --config RESULTS --trait NAME.")
    require_names([trait], study.traits.columns, "trait")
    if trait in study.covariate_table:
        raise InputError(f"{trait!r} is both the trait and a covariate. Name others with --covariate-columns.")
    values = study.trait(trait).dropna()
    if len(values) < _FEWEST_VALUES:
        raise InputError(f"Only {len(values)} samples have {trait!r}. The analysis needs at least {_FEWEST_VALUES}.")
    if values.nunique() < 2:
        raise InputError(f"{trait!r} is the same in all samples. Name another --trait.")


def matched_graph(study: Study, target: SimpleNamespace) -> GraphMatch | None:
    if target.graph is None and target.aliases is not None:
        raise InputError("--aliases is for matching a graph's names. Give --graph, or leave it out.")
    return None if target.graph is None else match_graph(target.graph, study, target.aliases)


def read_names(path: Path) -> list[str]:
    """One a line. If there are several columns, as with PLINK's FID and IID, the last holds them."""
    return Table(path).without_header().text().iloc[:, -1].dropna().tolist()


def knowledge(request: Request) -> dict[str, Any]:
    """The arguments `forbidden` and `tiers`."""
    known = request[o.KNOWLEDGE]
    if known.tiers is None:
        return vars(known)
    table = Table(known.tiers).text()
    if table.shape[1] != 2 or table.isna().any(axis=None):
        raise InputError(f"{known.tiers} must have two complete columns, headed gene and tier.")
    levels = numeric_column(table.iloc[:, 1], str(known.tiers))
    return vars(known) | {"tiers": [list(genes) for _, genes in table.iloc[:, 0].groupby(levels)]}
