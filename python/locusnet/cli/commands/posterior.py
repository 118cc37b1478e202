"""locusnet posterior and mssl: eQTLs and the gene graph in one Bayesian model."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.option import Group, count, file, option, share
from locusnet.cli.subcommand import subcommand

if TYPE_CHECKING:
    from locusnet.cli.work import Work


class Model(o.Factors):
    model: Literal["jdag", "ssur", "obfbf"] = option("jdag has a DAG; the others have undirected graphs.", "jdag")
    sparsity: Literal["entry", "row"] | None = option(
        "Entry: each gene has its own variants. Row: a variant acts on all genes or none. Default: entry, if offered."
    )
    order: Path | None = file("All genes, one a line and earliest first, if arrows are known to follow that order.")
    fdr: float = share("The expected share of false ones among what is selected.", 0.05)
    group_r2: float = share("How tightly an LD group's variants are linked to its lead.", 0.5)
    preset: Literal["default", "paper"] = option("Paper is JDAG as published, on raw data.", "default")


class Chains(Group):
    panel = "Chains"
    chains: int = count("How many to run.", 4, least=1)
    draws: int | None = count("Of each chain. Default: 500, doubled a few times while the chains disagree.", least=4)
    burn_in: int = count("Sweeps before the first draw.", 500)
    checkpoint: Path | None = file(
        "Save the chains here as they run. If the file exists, go on from it.", recorded=False
    )


class Mode(o.Factors):
    search: Literal["dcpe", "dpe"] = option(
        "How to explore the penalties. dpe is slower, and needs more samples than genes.", "dcpe"
    )
    preset: Literal["default", "paper"] = option("Paper is the method as published, which depends on units.", "default")


@subcommand(o.Inputs, Model, Chains, o.Adjusting, o.Preparation, o.Machine, needs="expression")
def posterior(work: "Work") -> None:
    """Give every edge and every eQTL a probability.

    It samples them jointly, which suits up to some hundreds of genes. Genotypes are optional.
    """
    from locusnet.cli.inputs import read_names
    from locusnet.cli.terminal import progress_lines

    data, checkpoint = work.prepare(), work[Chains].checkpoint
    study, options = data.study, work.arguments(Model, Chains) | data.adjustments
    if options["order"]:
        order = read_names(options["order"])
        options["order"] = order[1:] if order[:1] == ["gene"] and "gene" not in study.genes.index else order
    try:
        with work.step("Sampling"), progress_lines():
            work.add(ln.sample_posterior(study, **options))
    except KeyboardInterrupt as interrupt:
        if checkpoint and checkpoint.exists():
            interrupt.add_note(f"The same command will go on from {checkpoint}.")
        raise


@subcommand(o.Inputs, Mode, o.Adjusting, o.Preparation, o.Machine, needs="expression")
def mssl(work: "Work") -> None:
    """Select eQTLs and an undirected gene graph together.

    It finds one posterior mode of the multivariate spike-and-slab lasso. Genotypes are optional.
    """
    data = work.prepare()
    with work.step("Seeking the mode"):
        work.add(ln.fit_mssl(data.study, **data.adjustments, **work.arguments(Mode)))
