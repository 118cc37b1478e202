"""Neighbourhood selection (Meinshausen and Buehlmann 2006): each node picks its neighbours by a lasso of its own."""

from dataclasses import dataclass

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.family.nodes import Nodes
from locusnet.model.folds import random_folds, rows_by_data
from locusnet.model.mixed import by_h2
from locusnet.model.null import NONE, NullModel
from locusnet.runtime import random_stream

_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    coef: Floats
    """Column j holds node j's regression on the standardised others. A logistic node's is in log odds."""
    logistic: Indices
    separated: Indices

    def edges(self, rule: str) -> tuple[Indices, Indices]:
        picked = self.coef != 0
        first, second = np.nonzero(np.triu(picked & picked.T if rule == "and" else picked | picked.T))
        return first, second

    def weights(self, first: Indices, second: Indices, weight: str) -> Floats:
        """The larger, the smaller or the mean of an edge's two coefficients."""
        both = np.array([self.coef[first, second], self.coef[second, first]])
        if weight == "mean":
            return np.asarray(both.mean(axis=0))
        return np.asarray(both[(np.argmax if weight == "max" else np.argmin)(np.abs(both), axis=0), range(len(first))])

    def coefficients(self, nodes: Nodes, first: Indices, second: Indices) -> dict[str, Floats]:
        """Both coefficients of each edge, in the input's units."""
        scale, response = nodes.columns.scale, nodes.columns.scale.copy()
        response[self.logistic] = 1
        return {
            "source_on_target": self.coef[first, second] * response[second] / scale[first],
            "target_on_source": self.coef[second, first] * response[first] / scale[second],
        }


def select_neighbourhoods(nodes: Nodes, fixed: NullModel | None, *, cross_validated: bool, seed: int) -> Neighbourhoods:
    """`fixed` is one whitened null model for all nodes. Without it, each related node is whitened by its own h."""
    null, x, p = nodes.null, nodes.columns.values, len(nodes.columns)
    folds = random_folds(null.n, _FOLDS, random_stream(seed))[np.argsort(rows_by_data(nodes.columns))]
    picker = _Picker(nodes, folds, cross_validated)
    related = null.kinship is not None and fixed is None
    h2 = null.heritabilities(x).h2 if related else np.zeros(p)
    found = picker.pick(fixed, h2, pool=p)

    # A node's penalty is right for a graph with an edge a node. Where there are far fewer, most of those would be
    # chance.
    edges = len(found.edges("and")[0])
    pool = p if cross_validated else max(p, p * (p - 1) // 2 // (edges + 1))
    if related:  # What counts is the heritability that a node's neighbours leave.
        residuals = x - x @ found.coef
        h2 = null.heritabilities(residuals).h2
    return picker.pick(fixed, h2, pool) if related or (edges and pool > p) else found


@dataclass(frozen=True, eq=False)
class _Picker:
    nodes: Nodes
    folds: Indices
    cross_validated: bool

    def pick(self, fixed: NullModel | None, h2: Floats, pool: int) -> Neighbourhoods:
        null, p = self.nodes.null, len(h2)
        binary = np.flatnonzero(self.nodes.kinds == "binary")
        logistic = binary if null.kinship is None else NONE
        coef = np.zeros((p, p))
        for indices, white in [(np.arange(p), fixed)] if fixed else by_h2(null, h2):
            linear = np.setdiff1d(indices, logistic)
            coef[:, linear] = self._linear(white, linear, pool)
        log_odds, separated = self._logistic(binary, pool)
        if len(logistic):
            coef[:, binary] = log_odds
        elif not fixed:  # To a linear model, one or two relatives who share two rare traits look like an edge.
            coef[np.ix_(binary, binary)] *= log_odds[binary] != 0
        return Neighbourhoods(coef, logistic, separated)

    def _linear(self, null: NullModel, responses: Indices, pool: int) -> Floats:
        plain = self.nodes.columns
        columns, p = null.expression(plain.indices) if null.whitens else plain, len(plain)
        others = [_core.Candidates(NONE, np.delete(np.arange(p), node), trans_count=pool) for node in responses]
        options = _core.LassoOptions(path_length=50)
        run = null.job.run("Neighbourhoods")
        coef = np.zeros((p, len(responses)))
        if len(responses):
            order = rows_by_data(plain)  # The kernel breaks ties between rows of equal covariates by their index.
            x, basis = (np.asfortranarray(part[order]) for part in (columns.values, null.basis))
            y = np.asfortranarray(x[:, responses])
            fits = _core.cross_validate_lasso(x, y, self.folds[order], options, others, run, basis)
            for at, fit in enumerate(fits):
                terms = fit.lasso if self.cross_validated else fit.strict
                coef[terms.columns, at] = terms.coef
        units = columns.scale / plain.scale
        return np.asarray(coef * units[responses] / units[:, None])

    def _logistic(self, binary: Indices, pool: int) -> tuple[Floats, Indices]:
        null, columns = self.nodes.null, self.nodes.columns
        values = null.study.expression.to_numpy()[np.ix_(null.rows, columns.indices[binary])]
        y, covariates = values == values.max(axis=0), null.basis * np.sqrt(null.n)
        folds = self.folds if self.cross_validated else NONE
        fits = _core.select_logistic(columns.values, covariates, y, binary, folds, pool, null.job.run("Binary nodes"))
        coef = np.zeros((len(columns), len(binary)))
        for at, fit in enumerate(fits):
            coef[fit.columns, at] = fit.coef
        return coef, binary[[fit.separated for fit in fits]] if fits else NONE
