"""locusnet scan-traits, mediate and hotspot-regulators: from a trait to its loci, and from a locus to its gene."""

from typing import TYPE_CHECKING, Literal

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.option import Group, count, listed, names, option, share
from locusnet.cli.subcommand import subcommand

if TYPE_CHECKING:
    from locusnet.cli.inputs import Prepared
    from locusnet.cli.work import Work


class Mapping(Group):
    panel = "Loci"
    trait_columns: list[str] | None = names("The traits to map. Default: all that are numbers or have two levels.")
    max_p: float = share("The largest genome-wide p-value of a peak.", 0.05)
    permutations: int = count("For each trait's threshold.", 1000, least=100)
    preset: Literal["default", "plain"] = option("Plain is marker regression on the given covariates alone.", "default")


class Mediating(Group):
    panel = "Locus"
    target: str = option("The trait, or the distant gene, that the locus moves.", metavar="NAME")
    locus: str = option("The locus's lead variant, as in loci.tsv or hotspots.tsv.", metavar="VARIANT")


@subcommand(o.Inputs, Mapping, o.Window, o.Adjusting, o.Preparation, o.Running, needs="genotypes traits")
def scan_traits(work: "Work") -> None:
    """Map the loci of traits, with LOD curves and intervals.

    Given --expression, it also ranks the genes that may carry each locus's effect.
    """
    data, options = work.prepare(), work.arguments(Mapping)
    traits = listed(options.pop("trait_columns")) or None
    with work.step("Mapping the traits"):
        work.add(ln.scan_traits(data.study, traits, window=data.window, **data.adjustments, **options))


@subcommand(
    o.Inputs, Mediating, o.Window, o.Adjusting, o.Preparation, o.Running, needs="genotypes expression target locus"
)
def mediate(work: "Work") -> None:
    """Find the gene that carries a locus's effect to a target."""
    data, asked, threads = work.prepare(), work[Mediating], work[o.Running].threads
    with work.step("Weighing the genes"):
        work.add(
            ln.mediate(data.study, asked.target, asked.locus, window=data.window, threads=threads, **data.adjustments)
        )


@subcommand(o.Inputs, o.Window, o.Adjusting, o.Preparation, o.Machine, needs="genotypes expression")
def hotspot_regulators(work: "Work") -> None:
    """Find trans-eQTL hotspots, and rank their regulators."""
    regulators_step(work, work.prepare())


def trait_step(work: "Work", data: "Prepared", trait: str) -> None:
    with work.step("Mapping the trait"):
        work.add(ln.scan_traits(data.study, trait, window=data.window, **data.adjustments, **work.arguments()))


def regulators_step(work: "Work", data: "Prepared", scan: "ln.EqtlScan | None" = None) -> None:
    with work.step("Ranking the regulators of hotspots"):
        work.add(
            ln.hotspot_regulators(data.study, scan, window=data.window, **data.adjustments, **work.arguments()).search
        )
