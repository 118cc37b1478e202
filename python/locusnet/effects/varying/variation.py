"""Each gene's test of a constant effect against one that varies, with the protections that a constant effect has."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.effects.instruments import Instruments, InstrumentSearch
from locusnet.effects.selector import LEVEL, Selector
from locusnet.effects.varying.adjustment import Adjustment
from locusnet.effects.varying.departures import Departures
from locusnet.effects.varying.equation import Terms
from locusnet.effects.varying.exposure import Basis
from locusnet.effects.varying.penalised import CurveLasso
from locusnet.model.linear import products
from locusnet.statistics import q_values, simes

_BACKED = 0.01  # A p-value.
_LINKED = 0.25  # An r^2.
_SAMPLES_PER_TERM = 10
_PENALTY_CUT = 4.0  # A chi-squared. Of linked genes, one that is known to move the trait is the likelier to vary.


@dataclass(frozen=True, eq=False)
class Variation:
    """The model of the genes' departures from constant effects, and the leading genes that it needs."""

    selector: Selector
    plain: Instruments
    model: Departures
    selected_genes: list[int]

    @classmethod
    def find(
        cls, selector: Selector, plain: Instruments, adjustment: Adjustment, bases: list[Basis], known: Mask
    ) -> "Variation":
        """`known` flags the genes that were selected for their average effect."""
        search, constants = selector.search, adjustment.backgrounds[0].genes
        genes = (
            search.genes.values if search.missing is None else np.where(search.missing, plain.z, search.genes.values)
        )
        model = Departures(adjustment, bases[0], selector.y, genes, plain.z, constants)
        basis, fit = CurveLasso(selector, adjustment, model.equation([]).residual, plain.z, 1).choose_basis(bases)
        start, backed = _start(replace(model, basis=basis), fit.coef * plain.z.std(axis=0)[:, None])
        # Many selected genes with many knots each would leave the tests little to work with.
        most = min(basis.size, max(adjustment.df // (_SAMPLES_PER_TERM * max(len(start), 1)), 4))
        model = replace(model, basis=[basis for basis in bases if basis.size <= most][-1] if bases[1:] else basis)
        penalty_cut = _PENALTY_CUT * (known + 2 * backed)
        selected_genes = model.stepwise(start, penalty_cut)
        model = _with_backgrounds(model, selected_genes, plain, search)
        selected_genes = model.stepwise(selected_genes, penalty_cut)
        # A constant effect looks like a varying one if the gene's eQTL varies, unless the constant is fitted too.
        terms = replace(model, y=selector.y - model.fitted(selected_genes)).constant_terms
        penalties = np.where(np.isin(np.arange(len(known)), selected_genes), -1, terms.kernel.penalty(1))
        return cls(
            selector, plain, replace(model, constants=terms.kernel.stepwise(penalties, constants)), selected_genes
        )

    def grouped(self, labels: Indices, known: Mask) -> tuple["Variation", Indices]:
        """Joins each selected gene with the linked genes that could stand in for it, unless one of them is `known`."""
        # What joined other genes than those with an average effect was chance.
        labels = np.where(known, labels, self.model.constant_terms.kernel.collinear_groups() + len(known))
        selected_genes = list(self.selected_genes)
        for index, direction in enumerate(self.model.fit(self.selected_genes)[1]):
            if known[selected_gene := self.selected_genes[index]]:
                continue
            leads, found = self.model.along(direction, self.selected_genes)[1].kernel.group_around(self.selected_genes)
            rivals = np.isin(found, found[[selected_gene, leads[index]]])
            if (rivals & known).any():
                selected_genes[index] = int(np.argmax(rivals & known))
            else:
                labels[np.isin(labels, labels[rivals])] = labels[rivals].min()
        firsts = pd.Series(np.arange(len(labels))).groupby(labels).transform("min")
        return replace(self, selected_genes=sorted(set(selected_genes))), firsts.to_numpy()

    def pooled(self, labels: Indices, found: Mask) -> Indices:
        """Joins linked selected genes if none was `found`. Each may hide the others, however sure they are together."""
        selected_genes = np.array(self.selected_genes, dtype=np.intp)
        z = self.model.constant_terms.z[:, selected_genes]
        squares, labels = products(z, z), labels.copy()
        count, parts = connected_components((z.T @ z) ** 2 >= _LINKED * np.outer(squares, squares))
        for members in (selected_genes[parts == part] for part in range(count)):
            if not found[members].any():
                labels[np.isin(labels, labels[members])] = labels[members].min()
        return labels

    def tests(self, labels: Indices, testable: Mask, penalised: Floats) -> pd.DataFrame:
        """Each gene's group's p, q, passed and gene_q, which is q corroborated along its `penalised` curve."""
        model, selected_genes, search = self.model, self.selected_genes, self.selector.search
        nulls = [(~np.isin(labels, labels[selected_genes]), selected_genes)]
        for label in np.unique(labels[selected_genes]):
            nulls.append(
                (labels == label, [selected_gene for selected_gene in selected_genes if labels[selected_gene] != label])
            )
        # Instruments are chosen with all that the scores are made of held fixed, lest a weak one carry a confounder.
        fixed = np.empty_like(model.x)
        for members, others in nulls:
            noise = model.adjustment.noise(model.equation(others).residual)
            axes = np.linalg.qr(Adjustment(search.null).times(model.shapes, noise[:, None]))[0]
            fixed[:, members] = axes @ (axes.T @ search.genes.values[:, members])
        apart = search.apart_from(fixed, model.adjustment.backgrounds[0].structure, self.plain)

        p, directions = np.full(len(labels), np.nan), np.zeros((len(labels), model.shapes.shape[1]))
        for members, others in nulls:
            chosen = members & testable
            p[chosen], directions[chosen] = model.p_values(others, apart.z[:, chosen])
        groups = simes(pd.Series(p), pd.Series(labels)).dropna().to_frame("p")
        groups["q"] = q_values(groups["p"])
        groups["passed"], kept = groups["q"] < LEVEL, np.asarray(penalised.any(axis=1))
        directions[kept], second = penalised[kept], []
        for label in (passed := groups.index[groups["passed"]]):
            tested = np.flatnonzero((labels == label) & np.isfinite(p))
            best = int(tested[np.lexsort((p[tested].round(12), ~kept[tested]))[0]])
            second.append(self._corroboration_p(tested, directions[best], labels, apart))
        groups["gene_q"] = groups["q"]
        groups.loc[passed, "gene_q"] = np.maximum(groups.loc[passed, "q"], q_values(second))
        if search.measured:  # Otherwise q is the locus's.
            groups["q"] = groups["gene_q"]
        return groups.reindex(labels).reset_index(drop=True)

    def with_graph(self, p: Floats, q: Floats, labels: Indices) -> Floats:
        """Lowers the `q` of genes that have the curve of their neighbours among the findings."""
        curves = np.zeros((len(q), self.model.shapes.shape[1]))
        curves[self.selected_genes] = self.model.fit(self.selected_genes)[1]
        spread = self.plain.z.std(axis=0)

        def test(gene: int, supporters: list[tuple[int, float]], adjacent: Mask) -> float:
            known = [sign * curves[other] * spread[other] for other, sign in supporters if curves[other].any()]
            if not known:
                return 1.0
            curve = np.mean(known, axis=0) / spread[gene]
            _, terms, others, excess = self._along(curve, labels == labels[gene])
            return terms.kernel.predicted_effect_p(others, gene, float(np.linalg.norm(curve)), adjacent, excess)

        supported = _core.with_graph(p, q, np.isfinite(q) & (spread > 0), self.selector.links.listed(), test)
        return pd.Series(supported).groupby(labels).transform("min").to_numpy()

    def _along(self, direction: Floats, group: Mask) -> tuple[Floats, Terms, list[int], float]:
        """As `Departures.along`. Also the selected genes outside a group, and the excess noise under the curve."""
        shape, terms = self.model.along(direction, self.selected_genes)
        others = [gene for gene in self.selected_genes if not group[gene]]
        noise = terms.equation(others).residual ** 2
        return shape, terms, others, np.sqrt(max(np.average(noise, weights=shape**2) / max(noise.mean(), 1e-300), 1))

    def _corroboration_p(self, members: Indices, direction: Floats, labels: Indices, instruments: Instruments) -> float:
        """Of a group's genes, for effects that follow one curve."""
        model, adjustment = self.model, self.model.adjustment
        shape, terms, others, excess = self._along(direction, labels == labels[members[0]])
        r2 = products(model.x, model.z) ** 2 / np.maximum(
            products(model.x, model.x) * products(model.z, model.z), 1e-300
        )
        variants, measured = adjustment.backgrounds[0].variants, self.selector.search.measured

        def of(gene: int) -> float:
            z = instruments.z[:, gene]
            both = adjustment.times(np.column_stack([z, _core.linked_to(variants, z)]), shape[:, None])
            return terms.kernel.corroboration_p(
                others, gene, both[:, 0], both[:, 1:], len(variants.T), r2, measured, excess
            )

        return min(map(of, members))


def _start(model: Departures, coef: Floats) -> tuple[list[int], Mask]:
    """Genes that share eQTLs prove themselves only together, so the search starts from what the lasso kept.

    If the trait follows the own variation of some of those, the rest wait, lest they stand in for one of them.
    Those are flagged.
    """
    sizes = np.linalg.norm(coef, axis=1)
    if not len(kept := np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > sizes.max() / 10)]):
        return [], sizes > 0
    terms = model.along(np.linalg.svd(coef[kept])[2][0], [])[1]
    backed = terms.kernel.own_variation_p(kept[: terms.df // 4], terms.kernel.collinear_groups())[kept] < _BACKED
    return list(map(int, kept[backed] if backed.any() else kept)), np.isin(np.arange(len(sizes)), kept[backed])


def _with_backgrounds(
    model: Departures, selected_genes: list[int], plain: Instruments, search: InstrumentSearch
) -> Departures:
    """Along each main direction of the fitted curves, lets variants and a polygenic effect compete with the genes.

    A selected gene whose own variation moves the trait keeps its effect. Many such genes on shared eQTLs look
    polygenic.
    """
    used, backed = np.unique(plain.used), np.zeros(len(selected_genes), dtype=bool)
    collinear = model.constant_terms.kernel.collinear_groups()
    directions = model.directions(selected_genes)
    for direction in directions if selected_genes else ():
        backed |= (
            model.along(direction, selected_genes)[1].kernel.own_variation_p(selected_genes, collinear)[selected_genes]
            < _BACKED
        )
    for direction in directions:
        (shape, terms), effects = model.along(direction, selected_genes), model.fit(selected_genes)[1] @ direction
        terms = replace(terms, y=terms.y - terms.x[:, selected_genes] @ (effects * backed))
        model = replace(model, adjustment=model.adjustment.with_background_along(shape, terms, search, used))
    return model
