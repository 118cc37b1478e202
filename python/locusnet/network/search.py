"""The structure searches: adjusted genes in, numbered edges out."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from locusnet import _core
from locusnet.eqtl.pool import first_stage, variant_pool
from locusnet.errors import examples
from locusnet.model.null import NONE, Columns, Design
from locusnet.model.search import constraints_of, joint_search, search_with
from locusnet.model.size import require_room
from locusnet.model.structure import Settings, Structure
from locusnet.model.usable import missing_cells
from locusnet.network.size import network_memory
from locusnet.statistics import q_values


def search(design: Design, genes: Columns, settings: Settings) -> Structure:
    if settings.method == "joint":
        return joint_search(design, genes, settings, variant_pool)
    return search_with(_pc, design, genes, settings)


def _pc(design: Design, genes: Columns, settings: Settings) -> Structure:
    require_room(network_memory(design.n, len(genes), 0, "pc"), len(genes))
    structure, values = Structure({}, None), genes.values
    if settings.method == "capc":
        stage = first_stage(design, genes, settings)
        values = np.asfortranarray(values - stage.fitted(design, stage.lasso))
        if (genes.observed < design.n).any():
            values[missing_cells(design, genes)] = 0  # Else a gap would carry the variants' effects, negated.
        eqtls = stage.strict["gene"].to_numpy(), stage.strict["variant"].to_numpy()
        structure = Structure({}, "adjusted", eqtls, notes=stage.notes)
    if settings.correlation == "spearman":
        # Rounding keeps tied values tied after the arithmetic of adjusting.
        values = pd.DataFrame(values.round(10)).rank().to_numpy()
    if values is not genes.values:
        intercept = _core.covariate_basis(np.empty((design.n, 0)))
        values = _core.adjust(values, intercept, NONE, NONE, design.job.run()).values
    correlation = _core.correlation(values, design.job.run())
    if settings.correlation == "spearman":
        correlation *= np.pi / 6
        np.sin(correlation, out=correlation)
        correlation *= 2

    limits = settings.alpha, settings.fdr, settings.max_depth, constraints_of(design, genes, settings)
    graph = _core.pc(correlation, design.n - design.covariates, *limits, design.job.run("PC"))
    edges = dict(graph.edges)
    del edges["support"]
    edges["p"] = special.erfc(edges.pop("z") / np.sqrt(2))
    edges["q"] = q_values(edges["p"], len(genes) * (len(genes) - 1) / 2)
    notes = list(structure.notes)
    if graph.limited:
        hubs = examples(design.study.genes.index[genes.numbers[graph.limited]])
        notes.append(f"{hubs} had too many neighbours to condition on every subset; the strongest were used.")
    if graph.depth == settings.max_depth:
        notes.append(f"The search reached max_depth = {graph.depth}; larger conditioning sets were not tried.")
    return replace(structure, edges=edges, notes=notes)
