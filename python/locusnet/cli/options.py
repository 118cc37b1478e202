"""The options that several subcommands share. Those of one analysis stand beside it, in `commands`."""

from locusnet.cli.option import Option, choice, column, count, file, group, names, number, share, switch

FIRST_HEADINGS = ("Input", "Output")
LAST_HEADINGS = ("Adjustments", "Quality control", "If a file is not understood", "Computing", "Repeating a run")
"""In --help, a subcommand's own headings stand between these."""

OTHER_NAMES = {
    "--genotypes": "--bfile --pfile --bed --vcf --bgen --geno",
    "--variants": "--map --markers --snps",
    "--traits": "--pheno --phenotypes",
    "--trait": "--pheno-name --phenotype --trait-columns",
    "--trait-columns": "--pheno-name --phenotype --trait",
    "--target": "--trait",
    "--covariates": "--covar --cov",
    "--covariate-columns": "--covar-name --covariate",
    "--min-maf": "--maf",
    "--candidates cis": "--cis --cis-only",
    "--gwas": "--sumstats",
    "--out": "--output --outdir -o",
}
"""What people type for an option, from habit with other programs or other subcommands. It is refused with advice."""

GENOTYPES = group(
    "Input",
    file(
        "--genotypes",
        "The genotypes, as PLINK, VCF, BCF, BGEN, R/qtl or a table. There may be one file for each chromosome.",
        repeats=True,
    ),
    file("--variants", "The marker map, with each variant's chromosome and position, if the genotypes lack them."),
)
EXPRESSION = group(
    "Input",
    file("--expression", "The gene expression, as a table (either way round), phenotype BED, GCT or h5ad."),
    file(
        "--genes",
        "The genes' positions, which tell cis from trans, as a table, BED, GTF or GFF3. To analyse only some genes, "
        "use --gene-list.",
    ),
    choice("--repeated-genes", "sum mean keep", "What to do with rows or columns that have the same gene name."),
)
TRAITS = group(
    "Input",
    file("--traits", "A table of phenotypes, with a column of sample IDs."),
    file("--covariates", "A table of covariates, such as sex and batch. Columns of text are taken as categories."),
    names("--covariate-columns", "Adjust for only these columns of --covariates or, without that file, of --traits."),
    names("--categorical", "Covariates whose numbers are labels, such as a batch. By default the data decide."),
    names("--quantitative", "Covariates whose whole numbers are a quantity, such as an age."),
    names(
        "--environments",
        "For a table with a row for each plot or replicate, the columns that name its environment, such as site,year. "
        "Write none if there is only one.",
    ),
    names("--blocks", "The columns of that table that name replicates and blocks, such as rep,block."),
)
LAYOUT = group(
    "If a file is not understood",
    names(
        "--genotype-codes",
        "The allele count that each code stands for, as in A=0,H=1,B=2,U=NA. Common codes are recognised.",
        "CODE=N",
    ),
    Option("--position-unit", "bp, kb, Mb or cM. By default the headings decide, and otherwise bp.", metavar="UNIT"),
    names(
        "--samples-in",
        "Whether a table has its samples in rows or columns, as in expression=columns. By default the IDs decide.",
        "PART=SIDE",
    ),
    names(
        "--id-columns",
        "The column that holds the sample IDs, as in traits=ear_tag. By default it is the one that matches other "
        "files.",
        "PART=NAME",
    ),
    names("--sex-chromosomes", "The names of the sex chromosomes, or none. By default names and genotypes decide."),
)
MATCHING = group(
    "If a file is not understood",
    file("--sample-map", "A table of two columns that pairs the IDs, if the files use different IDs for a sample."),
    switch("--by-position", "Match the samples by their order in the files, and not by their IDs."),
)
INPUTS = [*GENOTYPES, *EXPRESSION, *TRAITS, *LAYOUT, *MATCHING]
"""The arguments of `read_study`."""

GENE_LIST = group(
    "Quality control",
    file("--gene-list", "Analyse only the genes in this file, which has one name on each line or is a GMT file."),
    Option("--gene-set", "The set to take from that GMT file.", metavar="NAME"),
)
FILTERS = group(
    "Quality control",
    count("--top-genes", "Analyse only this many of the most variable genes.", least=1, argument="top"),
    column("--differing", "Choose --top-genes by their differential expression between the groups in this column."),
    switch("--counts/--no-counts", "Whether to normalise the expression as read counts. By default its values decide."),
    switch("--inverse-normal", "Apply the rank-based inverse normal transformation to each gene."),
    share("--min-call-rate", "Drop variants with a lower call rate.", 0.9),
    share("--min-maf", "Drop variants with a lower minor allele frequency.", 0.01),
    share("--min-hwe-p", "Drop variants with a smaller Hardy-Weinberg p-value, if they stand out from the rest.", 1e-6),
    switch("--keep-filtered", "Keep the variants that failed a FILTER of the VCF."),
    file("--controls", "Test Hardy-Weinberg equilibrium in only these samples, listed one ID on each line."),
    switch("--group-identical", "Keep one variant of each group that has identical genotypes."),
    share("--max-r2", "Prune variants whose LD is above this r². By default none is pruned."),
    count("--genotype-pcs", "Add this many genotype principal components as covariates.", 0),
)
"""The arguments of `prepare`."""
PREPARATION = [*GENE_LIST, *FILTERS]

RELATIVES = group(
    "Adjustments",
    file("--kinship", "A pedigree, a PLINK fam file, or a relationship matrix (square, in pairs, or a GCTA GRM)."),
    file("--kinship-ids", "The samples of a matrix that has no IDs, as a fam file or with one ID on each line."),
    switch(
        "--genomic-kinship",
        "Use a mixed model with the genomic relationship matrix (GRM), even if the genotypes show no relatives.",
    ),
)
ADJUSTING = RELATIVES + group(
    "Adjustments",
    names(
        "--skip",
        "Turn off some of the adjustments kinship, sex, weights, ranks, dominance and duplicates, or all. "
        "By default each is made if the data call for it.",
    ),
)

WINDOW = group(
    "eQTLs",
    Option(
        "--cis-window",
        "How far from a gene a variant counts as cis, as in 500kb, 2Mb or 10cM. The default is 1Mb, or 15cM in a "
        "cross.",
        metavar="DISTANCE",
        argument="window",
    ),
)
CANDIDATES = group(
    "eQTLs",
    choice(
        "--candidates",
        "auto all cis screened",
        "Which variants may act on a gene. 'screened' takes those in cis and those that pass a single-variant test. "
        "'auto' chooses by the size of the study.",
        "auto",
    ),
)
FACTORS = group(
    "Model",
    count(
        "--hidden-factors",
        "The number of hidden factors, such as unrecorded batches, to remove from the expression. "
        "By default it is estimated.",
    ),
)
NODES = group(
    "Model", names("--nodes", "The genes and traits to analyse. By default all genes, or all traits if there are none.")
)
KNOWLEDGE = group(
    "Prior knowledge",
    file("--forbidden", "Directed edges that are ruled out, as a table with the columns source and target."),
    file("--tiers", "A table of names and their tier numbers. No edge may point to a lower tier."),
)
TARGET = group(
    "Causal genes",
    Option("--trait", "The column of --traits to analyse. It is needed if there are several.", metavar="NAME"),
    file("--graph", "A known gene network to guide the selection, as an edge list, SIF, KGML, STRING or GraphML."),
    file("--aliases", "A table of synonyms, if the network and the expression use different names for a gene."),
    choice("--preset", "default paper", "'paper' is the method as published, which is open to confounding.", "default"),
)
GWAS = group(
    "GWAS",
    file("--gwas", "GWAS summary statistics, as GWAS-SSF or from PLINK 2, REGENIE, BOLT-LMM, SAIGE, METAL or fastGWA."),
    file("--ld", "An LD reference panel: genotypes of the GWAS's ancestry. The default is --genotypes.", repeats=True),
    names(
        "--gwas-columns",
        "The headings of a table in another format, as in effect_allele=ALT,se=SD.",
        "ROLE=NAME",
        argument="columns",
    ),
    count("--gwas-n", "The sample size of the GWAS, if its file has none.", least=1, argument="n"),
)
GWAS_GENES = GWAS + group(
    "GWAS",
    switch(
        "--direct-eqtls/--no-direct-eqtls",
        "Whether an eQTL may be likelier than other variants to act on the trait directly (horizontal pleiotropy). "
        "By default it may.",
    ),
)

OUTPUT = group(
    "Output",
    file("--out", "The folder for the results.", "DIR", recorded=False),
    switch("--force", "Replace the results of an earlier run in that folder. Your own files are kept.", recorded=False),
)
REPEATING = group(
    "Repeating a run",
    file(
        "--config",
        "Take the options from a run.json, its folder, or a JSON file of your own. Options on the command line "
        "override them. Without --out, the results go into the subfolder 'again'.",
        recorded=False,
    ),
    names("--unset", "Put these options of --config back to their defaults, as in counts,top-genes.", recorded=False),
)
THREADS = group(
    "Computing",
    count(
        "--threads",
        "The number of threads, by default all cores. It does not change the results.",
        least=1,
        recorded=False,
    ),
)
RUNNING = group("Computing", count("--seed", "The random seed for folds, permutations and resamples.", 0)) + THREADS
MACHINE = RUNNING + group(
    "Computing",
    number(
        "--memory", "The most memory to use. The default is the machine's.", least=0.5, metavar="GB", recorded=False
    ),
    Option(
        "--scheduler",
        "Run on a Dask cluster, given by its scheduler's address or scheduler file.",
        metavar="ADDRESS",
        recorded=False,
    ),
)
