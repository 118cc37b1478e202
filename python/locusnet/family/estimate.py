"""From prepared nodes to their graph: whiten, choose the edges, and fit the precision matrix on them."""

import numbers
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.errors import ConvergenceWarning, InputError, caution, examples
from locusnet.family import glasso
from locusnet.family.neighbourhoods import select_neighbourhoods
from locusnet.family.nodes import Nodes
from locusnet.family.pairs import PairTests
from locusnet.family.recipe import Recipe
from locusnet.family.result import GraphicalModel
from locusnet.model.null import Columns, Design
from locusnet.model.spectrum import Spectrum
from locusnet.model.tails import credible_shares, suspect_pairs

_FAMILY_CONSTANT = 0.1


@dataclass(frozen=True, eq=False)
class _White:
    """The nodes with relatedness taken out. All are whitened alike, or the linear relations between them would bend."""

    design: Design
    columns: Columns
    correlation: Floats
    tests: PairTests
    shares: Floats | None
    """The nodes' heritabilities, if they were estimated."""

    @classmethod
    def of(cls, nodes: Nodes, *, fixed: bool) -> "_White":
        plain, design, shares = nodes.design, nodes.design, None
        if plain.kinship is not None and fixed:
            design = Design(plain.study, plain.job, plain.rows, least=0, kinship=plain.kinship)
            design.spectrum = Spectrum.of_kinship(plain.kinship.take(plain.rows), _FAMILY_CONSTANT)
            design = design.whitened(1 - 1e-6)
        elif plain.kinship is not None:
            shares = plain.heritabilities(nodes.columns.values).share
            design = plain.whitened(float(shares.mean()))
        columns = design.expression(nodes.columns.numbers) if design.whitening else nodes.columns
        tested, spectrum = (columns, Spectrum.of_unrelated(plain.n)) if fixed else (nodes.columns, plain.spectrum)
        tests = PairTests(tested.values, plain.basis, spectrum, plain.job.threads, columns.values)
        return cls(design, columns, _core.correlation(columns.values, plain.job.run()), tests, shares)

    def in_input_units(self, precision: Floats) -> Floats:
        # Whitening keeps the scale of a node's own noise, which is the share 1 - h of its variance.
        scale = self.columns.scale / np.sqrt(1 - self.design.whitening.share if self.design.whitening else 1)
        return np.asarray(precision / scale / scale[:, None])


@dataclass(eq=False)
class _Choice:
    first: Indices
    second: Indices
    path: pd.DataFrame | None = None
    edge_columns: dict[str, Floats] = field(default_factory=dict)
    separated: Indices | None = None

    def without(self, dropped: Mask) -> "_Choice":
        columns = {name: column[~dropped] for name, column in self.edge_columns.items()}
        return replace(self, first=self.first[~dropped], second=self.second[~dropped], edge_columns=columns)


def estimate(nodes: Nodes, recipe: Recipe, seed: int, notes: list[str]) -> GraphicalModel:
    white, table, penalty = _White.of(nodes, fixed=recipe.fixed), nodes.table, recipe.penalty
    notes = [*notes, *nodes.notes]
    if isinstance(penalty, str):
        choice = _choose(nodes, white, recipe, seed)
        fit, said = glasso.refitted(white.correlation, choice.first, choice.second, nodes.design.job)
        if penalty == "ebic" and recipe.method != "tests" and (flukes := _flukes(white, choice, fit)).any():
            choice = choice.without(flukes)
            fit, said = glasso.refitted(white.correlation, choice.first, choice.second, nodes.design.job)
            said.append(f"Left out {flukes.sum():,} of the edges, which rested on a few samples with extreme values.")
        notes += said
        with suppress(InputError):  # The graph stands without p-values, and pairs() says why there are none.
            tested = white.tests.of_edges(choice.first, choice.second)
            choice.edge_columns = {name: tested[name].to_numpy() for name in ("p", "q")} | choice.edge_columns
        penalty = None if choice.path is None else choice.path.query("chosen")["penalty"].iloc[0]
    else:
        fit = glasso.at_penalty(white.correlation, penalty, nodes)
        first, second = np.nonzero(np.triu(fit.precision != 0, 1))
        choice = _Choice(first, second)
    if fit.violation > glasso.TOLERANCE:
        note = f"The fit stopped short: its optimality conditions hold only to {fit.violation:.1g}."
        notes.append(caution(note, ConvergenceWarning, stacklevel=3))

    if white.shares is not None:
        table = table.assign(heritability=pd.Series(white.shares, nodes.names))
        if np.ptp(nodes.design.spectrum.values) < 1e-8:
            notes.append("The kinship holds no relatives, so every heritability is taken as 0.")
    if choice.separated is not None:
        table = table.assign(separated=table.index.isin(separated := nodes.names[choice.separated]))
        if len(separated):
            notes.append(f"Other nodes determine {examples(separated)} in some samples, so log odds there mean little.")
    back = np.argsort(nodes.columns.numbers)
    precision = pd.DataFrame(white.in_input_units(fit.precision), nodes.names, nodes.names, copy=False)
    ends = nodes.columns.numbers[np.append(choice.first, choice.second)]
    return GraphicalModel(
        edges=_edge_table(nodes.names, fit.precision, choice),
        genes=table.assign(degree=np.bincount(ends, minlength=len(table))),
        precision=precision.iloc[back, back],
        method=recipe.method,
        penalty=float(penalty) if isinstance(penalty, numbers.Real) else None,
        path=choice.path,
        heritability=None if white.shares is None else float(white.shares.mean()),
        violation=fit.violation,
        n=nodes.design.n,
        notes=tuple(notes),
        _tests=white.tests,
    )


def _choose(nodes: Nodes, white: _White, recipe: Recipe, seed: int) -> _Choice:
    design = white.design
    if recipe.method == "glasso":
        return _Choice(*glasso.along_path(white.correlation, white.columns, design, recipe.penalty, seed))
    if recipe.method == "tests":
        first, second = np.array(np.triu_indices(len(white.columns), 1))[:, white.tests.table["q"] <= recipe.fdr]
        return _Choice(first, second)
    fixed = design if recipe.fixed else None
    picks = select_neighbourhoods(nodes, fixed, cross_validated=recipe.penalty == "cv", seed=seed)
    first, second = picks.edges(recipe.rule)
    columns = picks.coefficients(nodes, first, second)
    if recipe.weight != "partial":
        columns["weight"] = picks.weights(first, second, recipe.weight)
    return _Choice(first, second, edge_columns=columns, separated=picks.separated)


def _flukes(white: _White, choice: _Choice, fit: _core.GlassoFit) -> Mask:
    """The edges that pay the extended BIC's price only if heavy tails are taken for normal ones."""
    values, precision, flukes = white.columns.values, fit.precision, np.zeros(len(choice.first), dtype=bool)
    suspects = suspect_pairs(values, choice.first, choice.second)
    if len(suspects):
        n, p = len(values) - white.design.covariates, values.shape[1]
        first, second = choice.first[suspects], choice.second[suspects]
        r2 = precision[first, second] ** 2 / precision[first, first] / precision[second, second]
        gains = -n * np.log1p(-r2) * credible_shares(values, precision, first, second)
        flukes[suspects] = gains < np.log(n) + 2 * np.log(max(p * (p - 1) / 2 / len(flukes) - 1, 1))
    return flukes


def _edge_table(names: pd.Index, precision: Floats, choice: _Choice) -> pd.DataFrame:
    first, second, scale = choice.first, choice.second, np.sqrt(precision.diagonal())
    r = -precision[first, second] / scale[first] / scale[second]
    ends = {"source": names[first], "target": names[second], "directed": np.zeros(len(r), dtype=bool)}
    edges = pd.DataFrame(ends | {"weight": r, "sign": np.sign(r).astype(int), "partial_r": r} | choice.edge_columns)
    return edges.iloc[np.lexsort((second, first, -np.abs(r).round(9)))].reset_index(drop=True)
