"""Each gene's test of a constant effect against one that varies, with the protections that a constant effect has."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special
from scipy.sparse.csgraph import connected_components

from locusnet._types import Floats, Indices, Mask
from locusnet.effects.groups import LINKED, find_groups
from locusnet.effects.inference import LEVEL
from locusnet.effects.instruments import Instruments
from locusnet.effects.pleiotropy import corroboration_p, other_loci_p, own_variation_p
from locusnet.effects.selector import Selector
from locusnet.effects.varying.adjustment import Adjustment
from locusnet.effects.varying.departures import Departures
from locusnet.effects.varying.exposure import Basis
from locusnet.effects.varying.penalised import CurveLasso
from locusnet.model.linear import products
from locusnet.statistics import q_values, simes

_BACKED = 0.01  # A p-value.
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
        model = Departures(adjustment, bases[0], selector.y, search.completed(plain), plain.z, constants)
        basis, fit = CurveLasso(selector, adjustment, model.equation([]).residual, plain.z, 1).choose_basis(bases)
        start, backed = _start(replace(model, basis=basis), fit.coef * plain.z.std(axis=0)[:, None])
        # Many selected genes with many knots each would leave the tests little to work with.
        most = min(basis.size, max(adjustment.df // (_SAMPLES_PER_TERM * max(len(start), 1)), 4))
        model = replace(model, basis=[basis for basis in bases if basis.size <= most][-1] if bases[1:] else basis)
        penalty_cut = _PENALTY_CUT * (known + 2 * backed)
        selected_genes = model.stepwise(start, penalty_cut)
        model = _with_backgrounds(model, selected_genes, plain, measured=search.measured)
        selected_genes = model.stepwise(selected_genes, penalty_cut)
        # A constant effect looks like a varying one if the gene's eQTL varies, unless the constant is fitted too.
        terms = replace(model, y=selector.y - model.fitted(selected_genes)).constant_terms
        penalties = np.where(np.isin(np.arange(len(known)), selected_genes), -1, terms.penalties(1))
        return cls(selector, plain, replace(model, constants=terms.stepwise(penalties, constants)), selected_genes)

    def grouped(self, labels: Indices, known: Mask) -> tuple["Variation", Indices]:
        """Joins each selected gene with the linked genes that could stand in for it, unless one of them is `known`."""
        # What joined other genes than those with an average effect was chance.
        labels = np.where(known, labels, find_groups(self.model.constant_terms, [], known) + len(known))
        selected_genes = list(self.selected_genes)
        for index, direction in enumerate(self.model.fit(self.selected_genes)[1]):
            if known[selected_gene := self.selected_genes[index]]:
                continue
            terms = self.model.along(direction, self.selected_genes)[1]
            backed = ~(own_variation_p(terms, self.selected_genes, labels) >= LEVEL)
            rivals = (found := find_groups(terms, self.selected_genes, backed)) == found[selected_gene]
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
        count, parts = connected_components((z.T @ z) ** 2 >= LINKED * np.outer(squares, squares))
        for members in (selected_genes[parts == part] for part in range(count)):
            if not found[members].any():
                labels[np.isin(labels, labels[members])] = labels[members].min()
        return labels

    def tests(self, labels: Indices, testable: Mask, penalised: Floats) -> pd.DataFrame:
        """For each gene, its group's p, q, passed, corroborated and lean: its score along its `penalised` curve."""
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
        apart = search.fit_apart_from(fixed, model.adjustment.backgrounds[0].structure, self.plain)

        p, directions = np.full(len(labels), np.nan), np.zeros((len(labels), model.shapes.shape[1]))
        for members, others in nulls:
            chosen = members & testable
            p[chosen], directions[chosen] = model.p_values(others, apart.z[:, chosen])
        groups = simes(pd.Series(p), pd.Series(labels)).dropna().to_frame("p")
        groups["q"], groups["corroboration"], groups["lean"] = q_values(groups["p"]), 1.0, 0.0
        kept = np.asarray(penalised.any(axis=1))
        directions[kept] = penalised[kept]
        for label in groups.index[(groups["q"] < LEVEL) | groups.index.isin(labels[kept])]:
            tested = np.flatnonzero((labels == label) & np.isfinite(p))
            best = int(tested[np.lexsort((p[tested].round(12), ~kept[tested]))[0]])
            checks = self._check(best, directions[best], labels, apart)
            groups.loc[label, "corroboration"], groups.loc[label, "lean"] = checks
        passed, second = (groups["q"] < LEVEL).to_numpy(), groups["corroboration"].to_numpy(copy=True)
        second[passed] = q_values(second[passed])
        groups = groups.assign(passed=passed, corroborated=~(second >= LEVEL))
        groups["q"] = np.where(passed, np.fmax(groups["q"], second), groups["q"])
        return groups.reindex(labels).reset_index(drop=True)

    def _check(self, best: int, direction: Floats, labels: Indices, instruments: Instruments) -> tuple[float, float]:
        """For effects that follow one curve: the `corroboration_p` of a gene's group, and the gene's score."""
        model, search, null = self.model, self.selector.search, self.selector.search.null
        (shape, terms), members = model.along(direction, self.selected_genes), np.flatnonzero(labels == labels[best])
        reduced = terms.equation(
            [selected_gene for selected_gene in self.selected_genes if selected_gene not in members]
        )
        score = float(
            reduced.scores(reduced.partialled(model.adjustment.times(instruments.z[:, [best]], shape[:, None])))[0]
        )
        if not search.measured:
            return np.nan, score
        suspects = [model.adjustment.clean(part.suspects) for part in model.adjustment.backgrounds[1:]]
        loci_p = np.full(len(labels), np.nan)
        for gene in members[instruments.counts[members] > 1]:
            calls = null.variants(null.in_map_order(instruments.variants_of(np.array([gene])))).values
            own = model.adjustment.times(np.column_stack([instruments.z[:, gene], calls]), shape[:, None])
            loci_p[gene] = other_loci_p(reduced, own[:, 0], np.hstack([own[:, 1:], *suspects]))
        chance_p = max(part.coincidence for part in model.adjustment.backgrounds) * search.strength_ranks(self.plain)
        # Those tests assume even noise. It may be greatest just where the curve is.
        noise, own_p = reduced.residual**2, own_variation_p(terms, self.selected_genes, labels)
        excess = np.sqrt(max(np.average(noise, weights=shape**2) / max(noise.mean(), 1e-300), 1))
        own_p = 2 * special.ndtr(special.ndtri(own_p / 2) / excess)
        loci_p = special.ndtr(special.ndtri(loci_p) / excess)
        p = corroboration_p(own_p, loci_p, chance_p, np.ones(len(labels)))
        return float(simes(pd.Series(p[members]), pd.Series(labels[members])).iloc[0]), score


def _start(model: Departures, coef: Floats) -> tuple[list[int], Mask]:
    """Genes that share eQTLs prove themselves only together, so the search starts from what the lasso kept.

    If the trait follows the own variation of some of those, the rest wait, lest they stand in for one of them.
    Those are flagged.
    """
    sizes = np.linalg.norm(coef, axis=1)
    if not len(kept := np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > sizes.max() / 10)]):
        return [], sizes > 0
    terms = model.along(np.linalg.svd(coef[kept])[2][0], [])[1]
    backed = own_variation_p(terms, kept[: terms.df // 4].tolist(), find_groups(terms, [], sizes > 0))[kept] < _BACKED
    return list(map(int, kept[backed] if backed.any() else kept)), np.isin(np.arange(len(sizes)), kept[backed])


def _with_backgrounds(
    model: Departures, selected_genes: list[int], plain: Instruments, *, measured: bool
) -> Departures:
    """Along each main direction of the fitted curves, lets variants and a polygenic effect compete with the genes.

    A selected gene whose own variation moves the trait keeps its effect. Many such genes on shared eQTLs look
    polygenic.
    """
    used, backed = plain.variants_of(np.flatnonzero(plain.counts)), np.zeros(len(selected_genes), dtype=bool)
    collinear = find_groups(model.constant_terms, [], plain.counts > 0)
    directions = model.directions(selected_genes)
    for direction in directions if selected_genes else ():
        backed |= (
            own_variation_p(model.along(direction, selected_genes)[1], selected_genes, collinear)[selected_genes]
            < _BACKED
        )
    for direction in directions:
        (shape, terms), effects = model.along(direction, selected_genes), model.fit(selected_genes)[1] @ direction
        terms = replace(terms, y=terms.y - terms.x[:, selected_genes] @ (effects * backed))
        model = replace(model, adjustment=model.adjustment.with_background_along(shape, terms, used, wary=not measured))
    return model
