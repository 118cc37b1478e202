"""locusnet network and compare: how the genes drive one another."""

from typing import TYPE_CHECKING, Any

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.command import command
from locusnet.cli.option import choice, column, count, file, group, listed, names, share, switch
from locusnet.cli.passing import pass_work

if TYPE_CHECKING:
    from locusnet.cli.inputs import Prepared
    from locusnet.cli.work import Work


METHOD = group(
    "Model",
    choice(
        "--method",
        "auto propagating adjusted capc pc",
        "How to learn the network. 'auto' searches over genes and variants together, and keeps the better of the "
        "propagating and the adjusted model. 'capc' is the PC algorithm after adjusting for eQTLs, and 'pc' ignores "
        "the genotypes.",
        "auto",
    ),
)


SEARCH = METHOD + group(
    "Model",
    share("--alpha", "For capc and pc, test at this significance level, as published, in place of --fdr."),
    share("--fdr", "For capc and pc, the false discovery rate among the edges. The default is 0.05."),
    count("--max-depth", "For capc and pc, the size of the largest conditioning set. By default there is no limit."),
    choice(
        "--correlation",
        "auto pearson spearman",
        "'auto' uses ranks for the genes with outliers, and 'spearman' for all genes.",
        "auto",
    ),
    switch(
        "--probabilities/--no-probabilities",
        "Whether to give each edge a probability that allows for measurement error, and to orient only the edges "
        "whose direction is stable. This is done by default.",
    ),
)


REQUIRED = group(
    "Prior knowledge",
    file("--required", "Directed edges that must be present, as a table with the columns source and target."),
)


EXTRAS = group(
    "More results",
    count("--resamples", "Repeat the search on this many subsamples, to see how often each edge returns.", 0),
    names("--export", "Also write the network as graphml, sif or adjacency (a matrix whose rows are the sources)."),
    count("--ranked-pairs", "Write this many pairs of genes, ranked by their evidence, with the edges first.", least=1),
    names("--targets", "Write a ranked list of the likely targets of each of these genes."),
    names("--total-effects", "Write the predicted effect of raising each of these genes on all other genes."),
)


GROUPING = group("Groups", column("--group", "The trait or covariate that holds each sample's group."))


_SEARCH = (SEARCH, o.FACTORS, REQUIRED, o.KNOWLEDGE, o.CANDIDATES, o.WINDOW)


@command(o.INPUTS, *_SEARCH, EXTRAS, o.ADJUSTING, o.PREPARATION, o.MACHINE, needs="expression")
@pass_work
def network(work: "Work") -> None:
    """Learn a causal gene network (a CPDAG) and its modules.

    Genotypes are optional. With them, eQTLs help to orient the edges.
    """
    import pandas as pd

    from locusnet.arguments import require_choice, require_names

    extras, threads = work[EXTRAS], work[o.RUNNING].threads
    formats, raised = [name.lower() for name in listed(extras.export)], listed(extras.total_effects)
    for name in formats:
        require_choice(name, "--export", "graphml", "sif", "adjacency")
    data = work.prepare()
    require_names(raised + (regulators := listed(extras.targets)), data.study.genes.index, "gene")
    options = _search_options(work, data)
    with work.step("Learning the network"):
        learned = work.add(ln.learn_network(data.study, **data.adjustments, resamples=extras.resamples, **options))
    with work.step("Describing its modules"):
        add_modules(work, learned)
    if regulators:
        targets = {gene: learned.targets(gene, threads=threads) for gene in regulators}
        work.write("targets.tsv", pd.concat(targets, names=["source", "target"]).reset_index())
    if "graphml" in formats:
        learned.to_graphml(work.folder / "network.graphml")
    if "sif" in formats:
        learned.to_sif(work.folder / "network.sif")
    if "adjacency" in formats:
        work.write("adjacency.tsv", learned.adjacency())
    if extras.ranked_pairs:
        work.write("ranked_pairs.tsv", learned.ranked_pairs(extras.ranked_pairs, threads=threads))
    if raised:
        effects = {gene: learned.total_effects(gene, threads=threads) for gene in raised}
        work.write("total_effects.tsv", pd.concat(effects, names=["source", "target"]).reset_index())


@command(o.INPUTS, GROUPING, *_SEARCH, o.ADJUSTING, o.PREPARATION, o.MACHINE, needs="expression group")
@pass_work
def compare(work: "Work") -> None:
    """Test which edges differ between groups of samples."""
    data = work.prepare()
    options = _search_options(work, data)
    with work.step("Comparing networks"):
        work.add(ln.compare_networks(data.study, work[GROUPING].group, **data.adjustments, **options))


def add_modules(work: "Work", network: "ln.Network") -> None:
    """A network without modules gets no tables and no section for them."""
    modules = network.describe_modules(threads=work[o.RUNNING].threads)
    work.counts["modules"] = len(modules.summary)
    if len(modules.summary):
        work.add(modules)
    else:
        work.closing["Network"] = "The network has no module of five or more genes."


def _search_options(work: "Work", data: "Prepared") -> dict[str, Any]:
    from locusnet.cli.inputs import knowledge

    options = work.arguments(SEARCH, o.FACTORS, REQUIRED) | {"probabilities": work[SEARCH].probabilities is not False}
    return options | knowledge(work.request) | data.variant_options
