"""locusnet scan-traits, mediate and hotspot-regulators: from a trait to its loci, and from a locus to its gene."""

from typing import TYPE_CHECKING

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.command import command
from locusnet.cli.option import Option, choice, count, group, listed, names, share
from locusnet.cli.passing import pass_work
from locusnet.errors import InputError

if TYPE_CHECKING:
    from locusnet.cli.inputs import Prepared
    from locusnet.cli.work import Work


MAPPING = group(
    "QTLs",
    names("--trait-columns", "The traits to map. By default all that are numeric or have two levels."),
    share("--max-p", "Report the peaks with a genome-wide p-value up to this.", 0.05),
    count("--permutations", "The number of permutations for each trait's LOD threshold.", 1000, least=100),
    choice("--preset", "default plain", "'plain' is marker regression with only the given covariates.", "default"),
)


MEDIATING = group(
    "Mediation",
    Option("--target", "The trait, or the distant gene, that maps to the locus.", metavar="NAME"),
    Option(
        "--locus",
        "The peak variant of the locus, as in loci.tsv or hotspots.tsv.",
        metavar="VARIANT",
        argument="variant",
    ),
)


@command(o.INPUTS, MAPPING, o.WINDOW, o.ADJUSTING, o.PREPARATION, o.RUNNING, needs="genotypes traits")
@pass_work
def scan_traits(work: "Work") -> None:
    """Map QTLs for traits, with LOD curves and support intervals.

    Given --expression, it also ranks the genes that may mediate each QTL.
    """
    data, options = work.prepare(), work.arguments(MAPPING)
    traits = listed(options.pop("trait_columns")) or None
    with work.step("Mapping the traits"):
        work.add(ln.scan_traits(data.study, traits, window=data.window, **data.adjustments, **options))


@command(
    o.INPUTS, MEDIATING, o.WINDOW, o.ADJUSTING, o.PREPARATION, o.RUNNING, needs="genotypes expression target locus"
)
@pass_work
def mediate(work: "Work") -> None:
    """Test which gene mediates a QTL or a trans eQTL."""
    from locusnet.arguments import require_names

    data, asked, threads = work.prepare(), work[MEDIATING], work[o.RUNNING].threads
    try:
        require_names([asked.locus], data.study.variants.index, "variant")
    except InputError as error:
        error.add_note("--locus takes the peak's ID, from the column variant of loci.tsv or hotspots.tsv.")
        raise
    with work.step("Testing the genes as mediators"):
        work.add(
            ln.mediate(data.study, asked.target, asked.locus, window=data.window, threads=threads, **data.adjustments)
        )


@command(o.INPUTS, o.WINDOW, o.ADJUSTING, o.PREPARATION, o.MACHINE, needs="genotypes expression")
@pass_work
def hotspot_regulators(work: "Work") -> None:
    """Find trans-eQTL hotspots and rank candidate regulators."""
    regulators_step(work, work.prepare())


def trait_step(work: "Work", data: "Prepared", trait: str) -> None:
    with work.step("Mapping the trait"):
        work.add(ln.scan_traits(data.study, trait, window=data.window, **data.adjustments, **work.arguments()))


def regulators_step(work: "Work", data: "Prepared", scan: "ln.EqtlScan | None" = None) -> None:
    with work.step("Ranking the regulators of hotspots"):
        work.add(
            ln.hotspot_regulators(data.study, scan, window=data.window, **data.adjustments, **work.arguments()).search
        )
