"""locusnet network and compare: how the genes drive one another."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.option import Group, column, count, file, listed, names, option, share
from locusnet.cli.subcommand import subcommand

if TYPE_CHECKING:
    from locusnet.cli.inputs import Prepared
    from locusnet.cli.work import Work


class Method(Group):
    panel = o.Factors.panel
    method: Literal["auto", "propagating", "adjusted", "capc", "pc"] = option(
        "How to learn the network. Auto searches genes and variants jointly, and keeps the better of the propagating "
        "and the adjusted model. The others are PC, after removing the eQTLs (capc) or without genotypes.",
        "auto",
    )


class Search(Method):
    alpha: float | None = share("For capc and pc: test at this level, as published, in place of --fdr.")
    fdr: float | None = share("For capc and pc: the edges' false discovery rate. Default: 0.05.")
    max_depth: int | None = count("For capc and pc: the largest conditioning set. Default: no limit.")
    correlation: Literal["auto", "pearson", "spearman"] = option(
        "Auto uses ranks for the genes with outliers, and spearman for all.", "auto"
    )
    probabilities: bool | None = option(
        "Weigh the edges under measurement error, and draw only the arrows that hold. Default: on."
    )


class Required(Group):
    panel = o.Knowledge.panel
    required: Path | None = file("Arrows that must be there: a table headed source and target.")


class Extras(Group):
    panel = "More results"
    resamples: int = count("Search this many subsamples again, for each edge's frequency.", 0)
    export: list[str] | None = names("Also write graphml, sif or adjacency (rows are sources).")
    ranked_pairs: int | None = count("Write this many pairs of genes, ranked, edges first.", least=1)
    targets: list[str] | None = names("Write the likely targets of each of these genes, ranked.")
    total_effects: list[str] | None = names("Write how raising each of these genes would move the others.")


class Grouping(Group):
    panel = "Groups"
    group: str = column("The trait or covariate that holds each sample's group.")


_SEARCH = (Search, o.Factors, Required, o.Knowledge, o.Candidates, o.Window)


@subcommand(o.Inputs, *_SEARCH, Extras, o.Adjusting, o.Preparation, o.Machine, needs="expression")
def network(work: "Work") -> None:
    """Learn the directed gene network.

    Genotypes are optional, and help to direct the edges.
    """
    import pandas as pd

    from locusnet.arguments import require_choice, require_names

    extras, threads = work[Extras], work[o.Running].threads
    formats, raised = [name.lower() for name in listed(extras.export)], listed(extras.total_effects)
    for name in formats:
        require_choice(name, "--export", "graphml", "sif", "adjacency")
    data = work.prepare()
    require_names(raised + (regulators := listed(extras.targets)), data.study.genes.index, "gene")
    options = _search_options(work, data)
    with work.step("Learning the network"):
        learned = work.add(ln.learn_network(data.study, **data.adjustments, resamples=extras.resamples, **options))
    with work.step("Describing its modules"):
        work.add(learned.describe_modules(threads=threads))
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


@subcommand(o.Inputs, Grouping, *_SEARCH, o.Adjusting, o.Preparation, o.Machine, needs="expression group")
def compare(work: "Work") -> None:
    """Test which edges differ between groups of samples."""
    data = work.prepare()
    options = _search_options(work, data)
    with work.step("Comparing networks"):
        work.add(ln.compare_networks(data.study, work[Grouping].group, **data.adjustments, **options))


def _search_options(work: "Work", data: "Prepared") -> dict[str, Any]:
    from locusnet.cli.inputs import knowledge

    options = work.arguments(Search, o.Factors, Required) | {"probabilities": work[Search].probabilities is not False}
    return options | knowledge(work.request) | data.variant_options
