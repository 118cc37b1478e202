"""locusnet genes: which genes change a trait."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.commands.gwas import causal_step, read_with_gwas
from locusnet.cli.option import Group, column, count, option, switch
from locusnet.cli.subcommand import subcommand
from locusnet.errors import InputError

if TYPE_CHECKING:
    from locusnet.cli.inputs import Prepared
    from locusnet.cli.work import Work


class Estimating(Group):
    panel = o.Target.panel
    by: str | None = column("A trait or covariate, such as age, with which the effects may vary.")
    model: Path | None = option(
        "The output folder of locusnet run or fit on other samples, in place of --expression. With --gwas, also "
        "PredictDB or FUSION weights.",
        metavar="PATH",
        inside="eqtl_model.json",
    )
    penalty: Literal["lasso", "mcp", "scad"] = option("The penalty on the genes' effects.", "lasso")
    normalise_graph: bool = switch("Scale the graph's penalty by each gene's degree, which suits hubs.")
    resamples: int = count("Repeat both stages on this many subsamples, for each gene's stability.", 0)


@subcommand(
    *(o.Inputs, o.Target, Estimating, o.GwasGenes, o.Candidates, o.Window, o.Adjusting, o.Preparation, o.Machine),
    needs="genotypes|ld expression|model",
)
def genes(work: "Work") -> None:
    """Find a trait's genes, with their eQTLs as instruments.

    Give the trait with --traits and --trait, or its summary statistics with --gwas. Unlike run, this uses no gene graph
    unless you give --graph.
    """
    from locusnet.cli.inputs import chosen_trait

    study, gwas = read_with_gwas(work)
    if gwas is not None:
        options = vars(work[o.Target]) | vars(work[Estimating])
        if options.pop("trait") is not None:
            raise InputError("Give --trait or --gwas, not both. locusnet run takes both.")
        return causal_step(work, work.prepare(study), gwas, None, **options)
    trait = chosen_trait(study, work[o.Target])
    select_step(work, work.prepare(study), trait)


def select_step(work: "Work", data: "Prepared", trait: str, network: "ln.Network | None" = None) -> None:
    """Guided by --graph, or else by the network."""
    options = work.arguments(o.Target, Estimating) | data.variant_options
    options["trait"] = trait
    if options["graph"] is not None:
        note = "The gene graph was the given graph."
    else:
        options["graph"] = network
        note = "No gene graph was given." if network is None else "The gene graph was the learned network."
    with work.step("Selecting genes"):
        effects = ln.select_genes(data.study, **data.adjustments, **options)
    work.add(replace(effects, notes=(note, *effects.notes)))
