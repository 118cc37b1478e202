"""locusnet dag and test: the most likely DAG, and tests of named edges and pathways."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.option import Group, count, file, listed, names, option, switch
from locusnet.cli.subcommand import subcommand
from locusnet.errors import InputError, examples

if TYPE_CHECKING:
    from locusnet.cli.work import Work


class Model(Group):
    panel = o.Nodes.panel
    variances: Literal["free", "equal"] | None = option(
        "Of the errors. Equal ones direct every edge, in a way that depends on the units. Default: free."
    )
    search: Literal["auto", "exact", "order"] = option("Auto is exact up to 20 nodes, and by order above.", "auto")
    starts: int = count("How often the order search starts afresh.", 10, least=1)
    preset: Literal["default", "paper"] = option(
        "Paper is the published recipe, whose test often affirms the reverse of a true edge.", "default"
    )


class Instruments(Group):
    panel = o.Window.panel
    instruments: Path | None = file("Variants with known targets: a table headed gene and variant.")
    find_instruments: Literal["auto", "cis", "peeling", "none"] = option(
        "How to find them otherwise. Auto is cis if positions are known, else peeling.", "auto"
    )


class Sparsity(Group):
    panel = Model.panel
    gamma: float = option("The weight of the extended BIC's penalty for an edge. 0 is the BIC.", 1.0, "X", least=0)
    max_edges: int | None = count("In place of a penalty, allow so many edges, and write the path up to that bound.")


class Hypothesis(Group):
    panel = "Hypothesis"
    edge: list[str] | None = names("A drives B. Repeat it for several edges.")
    edges: Path | None = file("Several edges: a table headed source and target.")
    path: list[str] | None = option("A acts on C through B.", metavar="A,B,C")
    undirected: bool = switch("Test for an edge either way.")
    no_check: bool = switch("Leave out the instrument check against hidden confounders.")


class Testing(Group):
    panel = Hypothesis.panel
    method: Literal["likelihood", "universal", "split", "peeling"] = option(
        "The test. Universal and split hold at any sample size, with far less power.", "likelihood"
    )
    splits: int = count("For universal and split: average over so many halvings.", 1, least=1)
    draws: int = count("For peeling: the most perturbations.", 500, least=1)


_SHARED = (Instruments, o.Window, o.Knowledge, o.Adjusting, o.Preparation, o.Machine)


@subcommand(o.Inputs, o.Nodes, Model, Sparsity, *_SHARED, needs="expression|traits")
def dag(work: "Work") -> None:
    """Fit the most likely DAG, exactly for up to 20 nodes.

    Genotypes are optional, and help to direct the edges.
    """
    options = _options(work) | vars(work[Sparsity])
    data = work.prepare()
    with work.step("Fitting the DAG"):
        work.add(ln.fit_dag(data.study, window=data.window, **data.adjustments, **options))


@subcommand(o.Inputs, Hypothesis, Testing, o.Nodes, Model, *_SHARED, needs="expression|traits edge|edges|path")
def test(work: "Work") -> None:
    """Test an edge or a pathway that you name in advance.

    Genotypes are optional. They direct it, and guard against hidden confounders.
    """
    asked = work[Hypothesis]
    links, analysis = _links(asked), ln.path_test if asked.path else ln.edge_test
    options = _options(work) | vars(work[Testing])
    options.update(directed=not asked.undirected, check=not asked.no_check)
    data = work.prepare()
    with work.step("Testing"):
        work.add(analysis(data.study, links, window=data.window, **data.adjustments, **options))


def _links(asked: Hypothesis) -> list[tuple[str, str]]:
    from locusnet.dag.hypotheses import named_edges, named_path

    if sum(given is not None for given in (asked.edge, asked.edges, asked.path)) > 1:
        raise InputError("Name what to test with just one of --edge, --edges and --path.")
    if asked.path:
        if len(asked.path) > 1 or len(steps := listed(asked.path)) < 2:
            raise InputError(f"--path has {examples(asked.path)}. Write one pathway, as in --path Raf,Mek,Erk.")
        return named_path(steps, not asked.undirected)
    if odd := [edge for edge in asked.edge or () if len(listed([edge])) != 2]:
        raise InputError(f"--edge has {examples(odd)}. Write a source and a target, as in --edge Raf,Mek.")
    return named_edges(asked.edges or [listed([edge]) for edge in asked.edge or ()], not asked.undirected)


def _options(work: "Work") -> dict[str, Any]:
    from locusnet.cli.inputs import knowledge
    from locusnet.dag.instruments import read_instruments

    asked = work[Instruments]
    if asked.instruments and asked.find_instruments != "auto":
        raise InputError("Give --instruments or --find-instruments, not both.")
    instruments = read_instruments(asked.instruments) if asked.instruments else asked.find_instruments
    nodes = listed(work[o.Nodes].nodes) or None
    return work.arguments(Model) | knowledge(work.request) | {"nodes": nodes, "instruments": instruments}
