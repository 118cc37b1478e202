"""The library's messages name Python arguments. At the command line, the cure is an option."""

import re

_OPTIONS = {
    "a `sample_map`": "--sample-map",
    "`genotype_codes`": "--genotype-codes",
    "`covariate_columns`": "--covariate-columns",
    "`categorical`": "--categorical",
    "`samples_in`": "--samples-in",
    "`aliases`": "--aliases",
    "`gene_set`": "--gene-set",
    "`genes`": "--gene-list",
    "`differing`": "--differing",
    "`top`": "--top-genes",
    "by_position=True": "--by-position",
    "position_unit": "--position-unit",
    "hidden_factors is": "--hidden-factors is",
    "permutations is": "--permutations is",
    "min_call_rate": "--min-call-rate",
    "min_hwe_p": "--min-hwe-p",
    "Ask for more draws": "Raise --draws",
    "group_r2": "--group-r2",
    "max_p": "--max-p",
    "max_r2": "--max-r2",
    "cis_only=True": "--candidates cis",
    "candidates='screened' or 'cis'": "--candidates screened or cis",
    "candidates='all'": "--candidates all",
    "normalise_graph": "--normalise-graph",
    "candidates='cis'": "--candidates cis",
    "candidates and window": "--candidates and --cis-window",
    "alpha, fdr and max_depth": "--alpha, --fdr and --max-depth",
    "method='capc'": "--method capc",
    "method='pc'": "--method pc",
    "variants= and genes= with the study": "--variants and --genes",
    "prepare(study, counts=True)": "--counts",
    "(see choose_genes)": "(--top-genes, --gene-list)",
    "use choose_genes": "use --gene-list",
    "nodes=": "--nodes",
    "kinship=": "--kinship",
    "read_kinship(..., samples=)": "--kinship-ids",
    "Name the measured ones with samples=": "Name the measured ones with --traits",
    "Pass top": "Lower --ranked-pairs",
    "or leave them out with prepare": "or they are left out",
    "prepare would drop them": "the default preparation would drop them",
    "Lower max_cond or alpha": "Lower --max-cond or --alpha",
    "adjust_families needs": "--adjust-families needs",
    "Give families": "Give --families",
    "by_locus is": "--by-locus is",
    "Give resamples": "Give --resamples",
    "Pass traits= to Study or read_study": "Give --traits",
    "Their coverage() has": "trait_coverage.tsv has",
    "coverage() has": "coverage.tsv has",
}
# Not inside a word, a path or a quoted name: those are the user's.
_PHRASE = re.compile(rf"(?<![\w/.'-])(?:{'|'.join(map(re.escape, _OPTIONS))})(?![\w/-]|\.\w)")


def with_options(message: str) -> str:
    return _PHRASE.sub(lambda found: _OPTIONS[found[0]], message)
