"""locusnet kinship and graph: related samples, and undirected graphs."""

from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.option import Group, listed, names, option, share, switch
from locusnet.cli.subcommand import subcommand

if TYPE_CHECKING:
    from locusnet.cli.work import Work


class Heritable(Group):
    panel = "Heritability"
    trait_columns: list[str] | None = names("Which genes and traits to take. Default: the genes, or else the traits.")


class Graph(Group):
    panel = o.Nodes.panel
    method: Literal["auto", "glasso", "neighbourhood", "tests"] = option(
        "Auto takes neighbourhoods if a node is binary or a genotype, else the graphical lasso.", "auto"
    )
    penalty: str | None = option("ebic, stars, cv, or a number for the graphical lasso. Default: ebic.", metavar="X")
    rule: Literal["and", "or"] | None = option("Whether an edge needs both neighbourhoods, or either. Default: and.")
    weight: Literal["partial", "max", "min", "mean"] | None = option(
        "An edge's weight: the partial correlation, or one from the two coefficients. Default: partial."
    )
    fdr: float | None = share("For tests: the edges' false discovery rate. Default: 0.05.")
    preset: Literal["default", "paper"] = option("Paper is the published recipe, with many false edges.", "default")


class GraphExtras(Group):
    panel = Graph.panel
    keep_eqtls: bool = switch("Do not adjust the genes for their eQTLs.")
    all_pairs: bool = switch("Also write every pair's p and q.")


@subcommand(o.Inputs, Heritable, o.Relatives, o.Preparation, o.Machine, needs="kinship|genotypes")
def kinship(work: "Work") -> None:
    """Compute relationships, and heritabilities.

    It writes the relationship matrix of a pedigree or of genotypes. Given --traits or --expression, it also estimates
    the heritability of each column.
    """
    import pandas as pd

    inputs, relatives, threads = work[o.Inputs], work[o.Relatives], work[o.Running].threads
    if relatives.kinship and not (inputs.genotypes or inputs.traits or inputs.expression):
        with work.step("Computing the kinship"):
            matrix = ln.read_kinship(relatives.kinship, relatives.kinship_ids)
        work.begin(ln.Study(traits=pd.DataFrame(index=matrix.samples)))
        work.add(matrix)
        return
    data = work.prepare()
    with work.step("Computing the kinship"):
        matrix = work.add(data.kinship if relatives.kinship else ln.kinship_from_genotypes(data.study, threads=threads))
    if inputs.traits or inputs.expression:
        traits = listed(work[Heritable].trait_columns) or None
        with work.step("Estimating heritabilities"):
            work.add(ln.heritability(data.study, matrix, traits=traits, threads=threads))


@subcommand(
    o.Inputs,
    o.Nodes,
    Graph,
    o.Factors,
    GraphExtras,
    o.Adjusting,
    o.Preparation,
    o.Machine,
    needs="traits|expression|genotypes",
)
def graph(work: "Work") -> None:
    """Learn an undirected graph, also of binary traits.

    Its nodes may be traits, genes or variants, and the samples may be related.
    """
    data, extras, options = work.prepare(), work[GraphExtras], work.arguments(Graph, o.Factors)
    with suppress(TypeError, ValueError):
        options["penalty"] = float(options["penalty"])
    options |= {"nodes": listed(work[o.Nodes].nodes) or None, "adjust_eqtls": False if extras.keep_eqtls else None}
    with work.step("Learning the graph"):
        model = work.add(ln.graphical_model(data.study, **data.adjustments, **options))
        if extras.all_pairs:
            work.write("pairs.tsv", model.pairs())
