"""Every option, defined once. A subcommand takes whole groups; the field `cis_window` is the option --cis-window."""

# ruff: noqa: RUF009  (the calls in defaults all return a dataclass field)

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal


def option(help: str, default: Any = None, **settings: Any) -> Any:
    """A field with the arguments of `typer.Option`. With `...` for its default, the option is required."""
    return field(default=default, metadata={"help": help, **settings})


def file(help: str, default: Any = None) -> Any:
    return option(help, default, metavar="FILE")


def count(help: str, default: int | None = None, least: int = 0) -> Any:
    return option(help, default, min=least, metavar="N")


def share(help: str, default: float | None = None) -> Any:
    return option(help, default, min=0, max=1, metavar="X")


@dataclass(frozen=True)
class Group:
    panel: ClassVar[str]
    """The heading in --help."""


@dataclass(frozen=True)
class GenotypeInputs(Group):
    panel = "Input files"
    genotypes: list[Path] | None = file("PLINK, VCF, BCF, R/qtl or a table. May be several, one a chromosome.")
    variants: Path | None = file("The variants' chromosomes and positions, if the genotypes lack them.")
    genotype_codes: list[str] | None = option("What codes count, as in A=0,H=1,B=2,U=NA.", metavar="CODE=N")
    position_unit: str | None = option("bp, kb, Mb or cM, where the headings do not say.", metavar="UNIT")
    samples_in: list[str] | None = option("A table's layout, as in expression=columns.", metavar="PART=SIDE")


@dataclass(frozen=True)
class ExpressionInputs(GenotypeInputs):
    expression: Path | None = file("A table either way round, phenotype BED, GCT or h5ad.")
    genes: Path | None = file("The genes' chromosomes and positions, to tell cis from trans.")


@dataclass(frozen=True)
class TraitInputs(GenotypeInputs):
    traits: Path | None = file("A table of traits.")
    covariates: Path | None = file("A table of covariates. Text columns are categories.")
    covariate_columns: list[str] | None = option(
        "Adjust for these columns of --covariates or, without that file, of --traits.", metavar="A,B"
    )
    categorical: list[str] | None = option("Covariates whose numbers are labels, such as a batch.", metavar="A,B")
    sample_map: Path | None = file("Two columns that pair the IDs of samples that have two.")
    by_position: bool = option("Match samples by their order, not by ID.", False)


@dataclass(frozen=True)
class Inputs(TraitInputs, ExpressionInputs):
    pass


@dataclass(frozen=True)
class Relatives(Group):
    panel = "Related samples"
    kinship: Path | None = file("A pedigree, a PLINK fam file, or a relationship matrix (square, pairs, GCTA).")
    kinship_ids: Path | None = file("The samples of a matrix that has no IDs: a fam file, or one ID a line.")
    genomic_kinship: bool = option("Take the kinship from --genotypes.", False)


@dataclass(frozen=True)
class Preparation(Group):
    panel = "Preparation"
    min_call_rate: float = share("Drop variants called in a smaller share of samples.", 0.9)
    min_maf: float = share("Drop variants with a rarer minor allele.", 0.01)
    min_hwe_p: float = share("Drop variants out of Hardy-Weinberg proportions (never in a cross).", 1e-6)
    controls: Path | None = file("The samples in which to test Hardy-Weinberg, one ID a line.")
    group_identical: bool = option("Keep one of each group of variants with the same calls.", False)
    max_r2: float | None = share("Prune variants in stronger LD than this.")
    genotype_pcs: int = count("Add this many genotype PCs as covariates.", 0)
    counts: bool = option("The expression is raw read counts: normalise it.", False)
    inverse_normal: bool = option("Replace each gene by its normal scores.", False)
    gene_list: Path | None = file("Analyse only these genes: one name a line, or a GMT file.")
    gene_set: str | None = option("Which set of that GMT file.", metavar="NAME")
    top_genes: int | None = count("Analyse only the most variable genes.", least=1)
    differing: str | None = option("Rank --top-genes by their difference between these groups.", metavar="COLUMN")


@dataclass(frozen=True)
class Candidates(Group):
    panel = "eQTLs"
    candidates: Literal["auto", "all", "cis", "screened"] = option(
        "Which variants may act on a gene. Screened is cis and those that pass a marginal test.", "auto"
    )
    cis_window: float | None = option("In bp, or in cM on a genetic map. Default: from the study.", min=0, metavar="X")


@dataclass(frozen=True)
class Scanning(Group):
    panel = "eQTLs"
    max_p: float = share("The scan keeps the pairs with a p-value up to this.", 1e-5)
    permutations: int | None = count("For each gene's p and q. Default: 1,000 if positions are known, else none.")


@dataclass(frozen=True)
class Fitting(Group):
    panel = "eQTLs"
    penalty: Literal["lasso", "elastic_net", "mcp", "scad"] = option("The penalty of the fit.", "lasso")
    folds: int = count("Folds of the cross-validation.", 10, least=2)
    families: str | None = option("A trait or covariate whose groups are never split by folds.", metavar="COLUMN")


@dataclass(frozen=True)
class Predicting(Group):
    panel = "Model"
    model: Path = option("The output folder of run or fit, or its eqtl_model.json.", ..., metavar="PATH")
    strict: bool = option("Predict from the strict fit, not the cross-validated one.", False)
    min_share: float = share("A gene is missing if less of its model's variance rests on variants present.", 0.8)


@dataclass(frozen=True)
class Method(Group):
    panel = "Network"
    method: Literal["auto", "propagating", "adjusted", "capc", "pc"] = option(
        "Auto is the joint search of genes and variants, under the better of its two models.", "auto"
    )
    hidden_factors: int | None = count("How many to remove. Default: found from the data.")


@dataclass(frozen=True)
class NetworkSize(Group):
    panel = "Network"
    network_genes: int | None = count(
        "The most genes in the network; those best predicted by genotype stay. Default: 30,000, if memory allows.",
        least=2,
    )


@dataclass(frozen=True)
class Search(Method):
    alpha: float | None = share("For capc and pc: test at this level, as published.")
    fdr: float | None = share("For capc and pc: the edges' false discovery rate. Default: 0.05.")
    max_depth: int | None = count("For capc and pc: the largest conditioning set.")
    correlation: Literal["pearson", "spearman"] = option("Spearman uses only ranks.", "pearson")
    required: Path | None = file("Arrows that must be there: a table headed source and target.")
    forbidden: Path | None = file("Arrows that must not be there.")
    tiers: Path | None = file("A table of genes and tier numbers. No arrow points to a lower tier.")


@dataclass(frozen=True)
class Extras(Group):
    panel = "More results"
    resamples: int = count("Search this many subsamples again, for each edge's frequency.", 0)
    export: list[str] | None = option("Also write graphml, sif or adjacency (rows are sources).", metavar="A,B")
    ranked_pairs: int | None = count("Write this many pairs of genes, ranked, edges first.", least=1)
    total_effects: list[str] | None = option("Write how raising these genes would move the others.", metavar="A,B")


@dataclass(frozen=True)
class Grouping(Group):
    panel = "Groups"
    group: str = option("The trait or covariate that holds each sample's group.", ..., metavar="COLUMN")


@dataclass(frozen=True)
class Target(Group):
    panel = "Genes for a trait"
    trait: str | None = option("The column of --traits whose genes are sought.", metavar="NAME")
    graph: Path | None = file("A gene graph to guide the choice: edge list, SIF, KGML, STRING or GraphML.")
    aliases: Path | None = file("A table of names that mean the same gene, for matching the graph.")


@dataclass(frozen=True)
class Selection(Target):
    preset: Literal["default", "paper"] = option(
        "Paper is the published recipe, which is open to confounding.", "default"
    )


@dataclass(frozen=True)
class Output(Group):
    panel = "Output"
    out: Path = option("The folder for the results.", ..., metavar="DIR")
    force: bool = option("Replace the results of an earlier run there. Your own files are kept.", False)


@dataclass(frozen=True)
class Running(Output):
    threads: int | None = count("Default: all cores. The results do not depend on it.", least=1)
    memory: float | None = option("The most memory to use. Default: the machine's.", min=0.5, metavar="GB")
    scheduler: str | None = option("Share the work out on this Dask scheduler, or scheduler file.", metavar="ADDRESS")
    seed: int = count("For folds, permutations and resamples.", 0)
