"""The options that several subcommands share. Those of one analysis stand beside it, in `commands`."""

from pathlib import Path
from typing import Literal

from locusnet.cli.option import Group, column, count, file, names, option, share, switch


class Genotypes(Group):
    panel = "Input"
    genotypes: list[Path] | None = file("PLINK, VCF, BCF, BGEN, R/qtl or a table. May be several, one a chromosome.")
    variants: Path | None = file("The marker map: chromosomes and positions, if the genotypes lack them.")


class Expression(Group):
    panel = "Input"
    expression: Path | None = file("A table either way round, phenotype BED, GCT or h5ad.")
    genes: Path | None = file("The genes' positions, to tell cis from trans: a table, BED, GTF or GFF3.")
    repeated_genes: Literal["sum", "mean", "keep"] | None = option("What to do with genes that have the same name.")


class Traits(Group):
    panel = "Input"
    traits: Path | None = file("A table of traits, with a column of sample IDs.")
    covariates: Path | None = file("A table of what to adjust for, such as sex and batch. Text columns are categories.")
    covariate_columns: list[str] | None = names(
        "Adjust for just these columns of --covariates or, without that file, of --traits."
    )
    categorical: list[str] | None = names(
        "Covariates whose numbers are labels, such as a batch. Default: the data tell."
    )
    quantitative: list[str] | None = names("Covariates whose whole numbers are a quantity, such as an age.")
    environments: list[str] | None = names(
        "For a table with a row for each plot or replicate: the columns of its environment, such as site,year, or none."
    )
    blocks: list[str] | None = names("Its columns of replicates and blocks within an environment, such as rep,block.")


class Layout(Group):
    panel = "If a file is not understood"
    genotype_codes: list[str] | None = option(
        "What each code counts, as in A=0,H=1,B=2,U=NA. Default: told from the codes.", metavar="CODE=N"
    )
    position_unit: str | None = option("bp, kb, Mb or cM. Default: as the headings say, or else bp.", metavar="UNIT")
    samples_in: list[str] | None = option(
        "Which way round a table is, as in expression=columns. Default: told from the IDs.", metavar="PART=SIDE"
    )
    id_columns: list[str] | None = option(
        "Which column holds the sample IDs, as in traits=ear_tag. Default: the one that matches.", metavar="PART=NAME"
    )
    sex_chromosomes: list[str] | None = names("Their names, or none. Default: told from their names and calls.")


class Matching(Group):
    panel = Layout.panel
    sample_map: Path | None = file("Two columns that pair the IDs of samples that have two.")
    by_position: bool = switch("Match samples by their order, not by ID.")


class Inputs(Genotypes, Expression, Traits, Layout, Matching):
    """The arguments of `read_study`."""


class GeneList(Group):
    panel = "Preparation"
    gene_list: Path | None = file("Analyse only these genes: one name a line, or a GMT file.")
    gene_set: str | None = option("Which set of that GMT file.", metavar="NAME")


class Preparation(GeneList):
    top_genes: int | None = count("Analyse only so many of the most variable genes.", least=1)
    differing: str | None = column("Rank --top-genes by their difference between these groups.")
    counts: bool | None = option("Whether the expression is read counts, to be normalised. Default: its values tell.")
    inverse_normal: bool = switch("Replace each gene by its normal scores.")
    min_call_rate: float = share("Drop variants called in a smaller share of samples.", 0.9)
    min_maf: float = share("Drop variants with a rarer minor allele.", 0.01)
    min_hwe_p: float = share("Drop variants with a smaller Hardy-Weinberg p, if they stand out from the rest.", 1e-6)
    keep_filtered: bool = switch("Keep the variants that failed a FILTER of the VCF.")
    controls: Path | None = file("The samples in which to test Hardy-Weinberg, one ID a line. Default: all.")
    group_identical: bool = switch("Keep one of each group of variants with the same calls.")
    max_r2: float | None = share("Prune variants in stronger LD than this. Default: no pruning.")
    genotype_pcs: int = count("Add this many genotype PCs as covariates, against population structure.", 0)


class Relatives(Group):
    panel = "What to allow for"
    kinship: Path | None = file("A pedigree, a PLINK fam file, or a relationship matrix (square, pairs, GCTA).")
    kinship_ids: Path | None = file("The samples of a matrix that has no IDs: a fam file, or one ID a line.")
    genomic_kinship: bool = switch("Take a kinship from --genotypes even if they show no relatives.")


class Adjusting(Relatives):
    skip: list[str] | None = names(
        "Turn off any of kinship, sex, weights, ranks, dominance and duplicates, or all. Default: the data decide."
    )


class Window(Group):
    panel = "eQTLs"
    cis_window: str | None = option(
        "How far from a gene a variant is cis, as in 500kb, 2Mb or 10cM. Default: 1Mb, or 15cM in a cross.",
        metavar="DISTANCE",
    )


class Candidates(Group):
    panel = Window.panel
    candidates: Literal["auto", "all", "cis", "screened"] = option(
        "Which variants may act on a gene. Screened is cis and those that pass a marginal test. Auto goes by the size "
        "of the study.",
        "auto",
    )


class Factors(Group):
    panel = "Model"
    hidden_factors: int | None = count(
        "How many hidden factors, such as batches, to remove from the genes. Default: found from the data."
    )


class Nodes(Group):
    panel = "Model"
    nodes: list[str] | None = names("Which genes and traits to take. Default: the genes, or else the traits.")


class Knowledge(Group):
    panel = "What is known"
    forbidden: Path | None = file("Arrows that must not be there: a table headed source and target.")
    tiers: Path | None = file("A table of names and tier numbers. No arrow points to a lower tier.")


class Target(Group):
    panel = "Genes for a trait"
    trait: str | None = option(
        "The column of --traits whose genes are sought. Needed if there are several.", metavar="NAME"
    )
    graph: Path | None = file("A gene graph to guide the choice: edge list, SIF, KGML, STRING or GraphML.")
    aliases: Path | None = file("A table of names that mean the same gene, for matching the graph.")
    preset: Literal["default", "paper"] = option(
        "Paper is the published recipe, which is open to confounding.", "default"
    )


class Gwas(Group):
    panel = "GWAS"
    gwas: Path | None = file("Summary statistics: GWAS-SSF, PLINK 2, REGENIE, BOLT-LMM, SAIGE, METAL or fastGWA.")
    ld: list[Path] | None = file("Genotypes of the GWAS's ancestry, for its LD. Default: --genotypes.")
    gwas_columns: list[str] | None = option(
        "The headings of another table, as in effect_allele=ALT,se=SD.", metavar="ROLE=NAME"
    )
    gwas_n: int | None = count("The GWAS's sample size, if the file has none.", least=1)


class GwasGenes(Gwas):
    direct_eqtls: bool | None = option("Whether an eQTL is likelier than other variants to act directly. Default: yes.")


class Output(Group):
    panel = "Output"
    out: Path = option("The folder for the results.", metavar="DIR", recorded=False)
    force: bool = switch("Replace the results of an earlier run there. Your own files are kept.", recorded=False)


class Repeating(Group):
    panel = "Repeating a run"
    config: Path | None = file(
        "Take the options from a run.json, its folder, or a JSON file of your own. Those given here come first. "
        "Without --out, a run is repeated into the subfolder 'again'.",
        recorded=False,
    )
    unset: list[str] | None = names(
        "Put these options of --config back to their defaults, as in counts,top-genes.", recorded=False
    )


class Running(Group):
    panel = "Computing"
    seed: int = count("For folds, permutations and resamples.", 0)
    threads: int | None = count("The results do not depend on it. Default: all cores.", least=1, recorded=False)


class Machine(Running):
    memory: float | None = option(
        "The most memory to use. Default: the machine's.", metavar="GB", least=0.5, recorded=False
    )
    scheduler: str | None = option(
        "Share the work out on this Dask scheduler, or scheduler file.", metavar="ADDRESS", recorded=False
    )


PANEL_PLACES = {Genotypes.panel: -2, Output.panel: -1} | {
    group.panel: place for place, group in enumerate((Relatives, Preparation, Layout, Running, Repeating), 1)
}
"""The order in --help. A subcommand's own panels are at 0."""
