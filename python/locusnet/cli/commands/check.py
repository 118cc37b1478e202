"""locusnet check: what the files hold, what matches, and what would be dropped."""

import warnings
from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING

import click

from locusnet.cli import options as o
from locusnet.cli.command import Command
from locusnet.cli.commands.gwas import read_gwas_files
from locusnet.cli.commands.run import plan, run
from locusnet.cli.passing import pass_request
from locusnet.cli.request import Request
from locusnet.errors import DataWarning, examples

if TYPE_CHECKING:
    from locusnet.io.log import Step
    from locusnet.study import Study


@click.command(cls=Command, params=run.params)
@pass_request
def check(request: Request) -> None:
    """Show what the files hold, and what would be dropped.

    Give any of --genotypes, --expression and --traits. This command takes every option of run, so you can try a
    command line with it first. It analyses nothing and writes nothing.
    """
    from locusnet.cli import inputs
    from locusnet.cli.terminal import progress, say
    from locusnet.io.log import Step
    from locusnet.report import Findings
    from locusnet.runtime.memory import capped_memory
    from locusnet.study import check_study
    from locusnet.study.check import usable_traits

    inputs.input_files(request)  # A missing one is named before any is read.
    memory = request[o.MACHINE].memory
    with warnings.catch_warnings(), progress("Checking", logged=False):
        warnings.simplefilter("ignore", DataWarning)  # Each is a line below.
        with capped_memory(memory * 1e9) if memory else nullcontext():
            data = inputs.prepared(given := inputs.read(request), request, check_swaps=False)
            study, graph = data.study, inputs.matched_graph(data.study, request[o.TARGET])
            parts, check = check_study(given, swaps=False).parts, check_study(study)
            gwas = _matched_gwas(request, study)
            planned = plan(data, request) if len(study.genes) and len(study.variants) else None

    say(lead=f"{'':<12}{'samples':>9}{'columns':>12}{'missing':>9}  files")
    for part, (files, samples, columns, missing) in parts.fillna(0).iterrows():
        say(f"{samples:>9,}{columns:>12,}{missing:>9.1%}  {files}", f"{part:<12}")
    _list("Reading and preparing", check.log)
    _list("Checks", check.findings)
    if graph:
        share = f"{1 - graph.share_matched:.0%} of its nodes are not genes of the study"
        detail = f"{len(graph.edges):,} edges join the study's genes; {share}"
        _list("Graph", [Step("graph", detail, 0, graph.unmatched, warning=graph.edges.empty)])
    _list("GWAS", [Step("gwas", note) for note in gwas])
    say()
    if traits := usable_traits(study):
        say(examples(traits, 30), "Traits:     ")
    if len(study.covariate_table.columns):
        say(examples(study.covariate_table.columns, 30), "Covariates: ")
    if planned:
        capacity, peak = planned
        narrowed = [f"The network will hold {capacity:,} of the genes."] if capacity < len(study.genes) else []
        say(
            " ".join([f"It should take about {peak / 1e9:.1f} GB of memory.", *data.cautions, *narrowed]),
            "For run:    ",
        )
    say(Findings(study).summary()["Study"], "To analyse: ")


def _matched_gwas(request: Request, study: "Study") -> list[str]:
    from locusnet.finemap.panel import PANEL, PanelGwas, as_panel, gwas_table, match_study, matching_notes
    from locusnet.runtime import Job

    if (files := read_gwas_files(request)) is None:
        return []
    with Job(request[o.RUNNING].threads) as job:
        gwas = PanelGwas.of(gwas_table(files.table), as_panel(files.panel or study), job)
        if len(study.variants):
            gwas.matches["the study"] = match_study(study, gwas.panel, ("the study", PANEL), job)
    return [*gwas.said, *matching_notes(gwas.matches)]


def _list(title: str, steps: Iterable["Step"]) -> None:
    from locusnet.cli.terminal import say

    for number, step in enumerate(steps):
        if not number:
            say(lead=f"\n{title}")
        say(str(step), *(("! ", "bold yellow") if step.warning else ("- ", "dim")))
