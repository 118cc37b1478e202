"""locusnet genes: which genes change a trait."""

from locusnet.cli import options as o
from locusnet.cli.app import command, require


@command
def genes(
    inputs: o.Inputs, running: o.Running, selection: o.Selection, candidates: o.Candidates, preparation: o.Preparation
) -> None:
    """Find the genes that change a trait, with their eQTLs as instruments."""
    from locusnet.cli.steps import Analysis
    from locusnet.cli.work import working

    require(inputs, "genotypes", "expression")
    require(selection, "trait")
    with working("genes", inputs, preparation, candidates, selection, running) as work:
        Analysis(work, inputs, preparation, candidates, running, selection).select(selection)
