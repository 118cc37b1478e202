"""The work of locusnet kinship and locusnet graph, and how their results are told."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

import locusnet as ln
from locusnet.cli import inputs as reading
from locusnet.cli import options as o
from locusnet.cli.family import Graph, Heritable
from locusnet.cli.steps import Analysis
from locusnet.cli.work import Work
from locusnet.report import Findings, Section, SectionTable
from locusnet.report.findings import counted
from locusnet.results import write_table

_PAPERS = {
    "Friedman, Hastie and Tibshirani 2008": "Sparse inverse covariance estimation with the graphical lasso. "
    "Biostatistics 9:432.",
    "Meinshausen and Buehlmann 2006": "High-dimensional graphs and variable selection with the lasso. "
    "Annals of Statistics 34:1436.",
    "Talluri and Shete 2014": "Gaussian graphical models for phenotypes using pedigree data and exploratory analysis "
    "using networks with genetic and nongenetic factors based on Genetic Analysis Workshop 18 data. "
    "BMC Proceedings 8:S99.",
    "VanRaden 2008": "Efficient methods to compute genomic predictions. Journal of Dairy Science 91:4414.",
}
_METHODS = {
    "glasso": "the graphical lasso (Friedman, Hastie and Tibshirani 2008)",
    "neighbourhood": "neighbourhood selection (Meinshausen and Buehlmann 2006)",
    "tests": "a test of each pair given all other nodes, with the false discovery rate controlled",
}


def write_kinship(
    work: Work,
    inputs: o.Inputs,
    relatives: o.Relatives,
    heritable: Heritable,
    preparation: o.Preparation,
    running: o.Running,
) -> None:
    if not (inputs.genotypes or inputs.traits or inputs.expression):
        with work.step("Computing the kinship"):
            kinship = ln.read_kinship(relatives.kinship, relatives.kinship_ids)
        work.findings = Findings(ln.Study(traits=pd.DataFrame(index=kinship.samples)), sections=[_of_kinship(kinship)])
        return
    analysis = Analysis(work, inputs, preparation, o.Candidates("all"), running, relatives=relatives)
    study, sections = analysis.study, analysis.found.sections
    with work.step("Computing the kinship"):
        given = analysis.kinship
        kinship = given if isinstance(given, ln.Kinship) else ln.kinship_from_genotypes(study, threads=running.threads)
    sections.append(_of_kinship(kinship))
    if inputs.traits or inputs.expression:
        columns = reading.listed(heritable.columns) or _measured(work, study)
        with work.step("Estimating heritabilities"):
            sections.append(_of_heritability(ln.heritability(study, kinship, columns=columns, threads=running.threads)))


def _measured(work: Work, study: ln.Study) -> list[str] | None:
    """The traits that are numbers or have two levels, if there are no genes and some others must be passed over."""
    traits = study.traits.drop(columns=study.covariate_table.columns, errors="ignore")
    labels = [str(name) for name, column in traits.items() if column.dtype.kind != "f" and column.nunique() != 2]
    if len(study.genes) or not labels:
        return None
    work.caution(f"Passed over the columns of labels: {', '.join(map(repr, labels))}.")
    return [name for name in traits.columns if name not in labels]


def learn_graph(
    work: Work, inputs: o.Inputs, relatives: o.Relatives, graph: Graph, preparation: o.Preparation, running: o.Running
) -> None:
    analysis = Analysis(work, inputs, preparation, o.Candidates("all"), running, relatives=relatives)
    options: dict[str, Any] = {name: getattr(graph, name) for name in ("method", "rule", "weight", "fdr", "preset")}
    penalty: Any = graph.penalty
    with suppress(TypeError, ValueError):
        penalty = float(penalty)
    with work.step("Learning the graph"):
        model = ln.graphical_model(
            analysis.study,
            analysis.kinship,
            penalty,
            nodes=reading.listed(graph.nodes) or None,
            adjust_eqtls=False if graph.keep_eqtls else None,
            hidden_factors=graph.hidden_factors,
            seed=running.seed,
            threads=running.threads,
            **options,
        )
        if graph.all_pairs:
            write_table(model.pairs(), work.folder / "pairs.tsv")
    analysis.found.sections.append(_of_graph(model, related=analysis.kinship is not None))


def _of_kinship(kinship: ln.Kinship) -> Section:
    close = sum(np.count_nonzero(np.triu(matrix, 1) > 0.35 * matrix.diagonal().mean()) for _, matrix in kinship.blocks)
    how = {"pedigree": "computed from the pedigree", "genotypes": "computed from the genotypes (VanRaden 2008)"}
    return Section(
        topic="Kinship",
        title="How the samples are related",
        result=kinship,
        summary=f"{counted(len(kinship), 'sample')}, with {counted(int(close), 'pair')} about as close as sibs",
        methods=f"Relationships were {how.get(kinship.source, 'taken from the given matrix')}.",
        papers=_PAPERS,
        counts={"kinship_samples": len(kinship), "close_pairs": int(close)},
        figures={"The relationship matrix, and how often each degree occurs.": kinship.plot},
    )


def _of_heritability(result: ln.HeritabilityTable) -> Section:
    ranked = result.estimates.sort_index().sort_values("heritability", ascending=False, kind="stable")
    known = ranked["heritability"].dropna()
    columns = {
        "trait": "Trait",
        "heritability": "Heritability",
        "se": "SE",
        "p": "p",
        "n": "Samples",
        "status": "Status",
    }
    about = "With a pedigree, the estimate includes whatever else a family shares."
    return Section(
        topic="Heredity",
        title="How heritable the traits are",
        result=result,
        summary=f"{counted(len(known), 'estimate')}, with a median of {known.median():.2f}",
        methods="Heritabilities were estimated by restricted maximum likelihood.",
        counts={"heritabilities": len(known)},
        figures={"Estimates by restricted maximum likelihood.": result.plot},
        tables=(SectionTable("The most heritable", ranked, columns, about),),
    )


def _of_graph(model: ln.GraphicalModel, *, related: bool) -> Section:
    columns = {"source": "Node", "target": "Other node", "partial_r": "Partial r", "p": "p", "q": "q"}
    about = "An edge says that two nodes depend on each other given all the rest. It does not say why."
    return Section(
        topic="Graph",
        title="What depends on what",
        result=model,
        summary=f"{counted(len(model.edges), 'edge')} among {counted(len(model.precision), 'node')}",
        methods=f"An undirected graph was learned by {_METHODS[model.method]}"
        + ", after removing relatedness (Talluri and Shete 2014)" * related
        + ".",
        papers=_PAPERS,
        counts={"nodes": len(model.precision), "edges": len(model.edges), "graph_samples": model.n},
        figures={"Thicker edges have larger partial correlations. Nodes with no edge are not drawn.": model.plot},
        tables=(SectionTable("Strongest edges", model.edges, columns, about),),
    )
