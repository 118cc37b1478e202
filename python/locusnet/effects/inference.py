"""A score test, an estimate and an interval for each gene, given the other genes that the trait needs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from locusnet._types import Floats, Indices, Mask
from locusnet.effects.background import Background
from locusnet.effects.equation import Equation, Terms, chunks
from locusnet.effects.groups import find_groups, find_ld_neighbours, is_apart
from locusnet.effects.instruments import Instruments, InstrumentSearch
from locusnet.effects.pleiotropy import (
    corroboration_by_loci,
    corroboration_p,
    disagreement_p,
    other_loci_p,
    own_variation_p,
)
from locusnet.model.linear import products
from locusnet.statistics import p_of_t, q_values, simes

LEVEL = 0.05
_LEAST_WEIGHT, _EVEN_ODDS = 0.05, 8.0  # The second is a chi-squared.

Nulls = list[tuple[Indices, list[int]]]
"""Genes, with the leading genes that they are tested beside."""


@dataclass(frozen=True, eq=False)
class Tests:
    genes: pd.DataFrame
    """A row for each gene. Beside the public columns: label (of its group); passed (the q of its score alone is
    under the level); corroborated; one_locus (it has no expression, and no second locus, to speak for it); and bar
    (the p-value that it had to reach)."""
    instruments: Instruments
    terms: Terms
    """Free of the background, with the instruments of the plain fit."""
    selected_genes: list[int]
    fit: Equation
    """Of the trait on the selected genes."""

    @property
    def reduced_trait(self) -> Floats:
        """The trait, were each selected gene only its instrument. A regulator then gets no share of its effect."""
        return self.fit.residual + self.fit.z @ self.fit.coef


def score_genes(search: InstrumentSearch, plain: Instruments, background: Background, white: Terms) -> Tests:
    """`white` is whitened by the background. A gene is tested without the other members of its group."""
    y, x, z = map(background.residualise_white, (white.y, white.x, white.z))
    if background.basis.shape[1]:
        z[:, products(z, z) < 1e-9 * len(z)] = 0
    terms = Terms(y, x, z, white.df - background.basis.shape[1])
    everyone = np.ones(x.shape[1], dtype=bool)
    own_p = own_variation_p(terms, background.genes, find_groups(terms, [], everyone))
    backed = own_p < LEVEL if search.measured else everyone
    # Expression that the trait does not follow would only add its noise to the residual.
    given = replace(terms, x=np.where(backed, x, z))
    selected_genes = _stepwise_genes(given, backed, own_p, background.genes)
    labels = find_groups(given, selected_genes, backed)

    nulls: Nulls = [(some, selected_genes) for some in chunks(np.flatnonzero(~np.isin(labels, labels[selected_genes])))]
    for label in np.unique(labels[selected_genes]):
        nulls.append(
            (
                np.flatnonzero(labels == label),
                [selected_gene for selected_gene in selected_genes if labels[selected_gene] != label],
            )
        )
    residuals = np.empty_like(x)
    for members, others in nulls:
        residuals[:, members] = background.whiten(given.equation(others).residual)[:, None]
    apart = search.fit_apart_from(residuals, background.structure, plain)

    ld_neighbours = find_ld_neighbours(terms, labels, selected_genes, backed)
    table = _estimate(terms, given, background, apart.z, nulls, ld_neighbours, search.first_stage_variance(apart))
    # A gene too weakly instrumented for a test of its own still cannot be ruled out of its group.
    instruments = apart.or_else(plain, table["p"].notna().groupby(labels).transform("any").to_numpy())
    odds, loci_p = _check_loci(search, instruments, background, white, backed, nulls, table["p"].to_numpy())
    chance_p = background.coincidence * search.strength_ranks(plain)  # A direct locus meets eQTLs of any size alike.
    if search.measured:
        corroboration, one_locus = corroboration_p(own_p, loci_p, chance_p, odds), ~everyone
    else:
        corroboration, one_locus = corroboration_by_loci(loci_p, odds, labels, LEVEL)
    table = table.assign(
        label=labels, pleiotropy_p=odds, corroboration_p=corroboration, own_p=own_p, one_locus=one_locus
    )
    table["conditional_f"] /= np.maximum(instruments.counts, 1)
    shared = _group_tests(table)
    table = table.drop(columns=shared.columns, errors="ignore").join(shared, on="label")
    return Tests(table, instruments, terms, selected_genes, given.equation(selected_genes))


def _stepwise_genes(terms: Terms, backed: Mask, own_p: Floats, start: list[int]) -> list[int]:
    """The genes that the equation needs. A backed gene yields its locus only to one that fits it clearly better."""
    # Generous, with one chance entrant expected: a missed gene would lend its effect to its neighbours.
    penalties = terms.penalties(1)
    selected_genes = terms.stepwise(np.where(backed, penalties, np.inf), [gene for gene in start if backed[gene]])
    # A false gene's noise in the residual could hide the better fit, so rivals are first sought without it.
    rivals = replace(terms, x=terms.z).stepwise(penalties, selected_genes)
    selected_genes = terms.stepwise(penalties, sorted({*selected_genes, *rivals}))
    # Several causes can drown one another's scores. So genes that the trait clearly follows enter for nothing, if
    # they take noise out of the residual and no signal from a selected gene.
    clear, quieter = np.flatnonzero(own_p * np.isfinite(own_p).sum() < LEVEL), list(selected_genes)
    for gene in clear[np.argsort(own_p[clear], kind="stable")][: terms.df // 20]:
        if (
            is_apart(terms, gene, quieter)
            and terms.equation([*quieter, gene]).squares < terms.equation(quieter).squares
        ):
            quieter.append(int(gene))
    penalties[quieter[len(selected_genes) :]] = 0
    return terms.stepwise(penalties, quieter) if quieter != selected_genes else selected_genes


def _estimate(
    terms: Terms,
    given: Terms,
    background: Background,
    z: Floats,
    nulls: Nulls,
    ld_neighbours: dict[int, list[int]],
    first_stage_variance: Floats,
) -> pd.DataFrame:
    """Each gene's own p, estimate and interval, and the chi-squared of its conditional strength."""
    results = np.empty((5, z.shape[1]))

    def estimate(genes: Indices, others: list[int]) -> Floats:
        equation, x, error = given.equation(others), terms.x[:, genes], first_stage_variance[genes]
        own = equation.partialled(whole := background.remove(z[:, genes]))
        with np.errstate(invalid="ignore", divide="ignore"):
            borrowed = np.nan_to_num(products(own, own) / products(whole, whole) / error)
        strength = np.where(error > 0, borrowed, equation.strength(x, own))
        return np.array([p_of_t(equation.scores(own), equation.df_left), *equation.estimates(x, own, error), strength])

    for members, others in nulls:
        results[:, members] = estimate(members, others)
        for gene in filter(ld_neighbours.__contains__, members):
            beside = estimate(np.array([gene]), sorted({*others, *ld_neighbours[gene]}))[:, 0]
            results[2:, gene] = beside[2:]
            if np.isfinite(beside[2]):
                results[1, gene] = beside[1]
    return pd.DataFrame(results.T, columns=["p", "iv_effect", "iv_low", "iv_high", "conditional_f"])


def _check_loci(
    search: InstrumentSearch,
    instruments: Instruments,
    background: Background,
    white: Terms,
    backed: Mask,
    nulls: Nulls,
    p: Floats,
) -> tuple[Floats, Floats]:
    """For genes with several instruments: the p that these disagree and, if it matters, that no one locus is all.

    Variants with direct effects are left in the trait here, since they are what is looked for.
    """
    odds, loci_p = np.full((2, len(p)), np.nan)
    if not len(indices := instruments.variants_of(np.flatnonzero(instruments.counts > 1))):
        return odds, loci_p
    loaded = search.null.variants(search.null.in_map_order(indices))
    calls, suspects = map(background.whiten, (loaded.values, background.suspects))
    columns = pd.Index(loaded.indices).get_indexer(pd.Index(instruments.terms["variant"]))
    rows_of, first_stage_variance = instruments.terms.groupby("gene").indices, search.first_stage_variance(instruments)
    several = instruments.counts > 1
    for members, others in nulls:
        reduced = white.equation(others)
        reduced = replace(reduced, x=np.where(backed[others], reduced.x, reduced.z))
        for gene in members[several[members]]:
            own = calls[:, columns[rows_of[gene]]]
            odds[gene] = disagreement_p(reduced, white.x[:, gene], own, first_stage_variance[gene])
            if p[gene] < 2 * LEVEL:
                loci_p[gene] = other_loci_p(
                    reduced, background.whiten(instruments.z[:, gene]), np.hstack([own, suspects])
                )
    return odds, loci_p


def _group_tests(genes: pd.DataFrame) -> pd.DataFrame:
    """A row for each label that has a test. A finding must pass twice: by its score, and by its corroboration."""
    groups = pd.DataFrame({name: simes(genes[name], genes["label"]) for name in ("p", "corroboration_p", "own_p")})
    groups = groups[groups["p"].notna()]
    p, corroboration = groups["p"].to_numpy(), groups["corroboration_p"].to_numpy()
    # Weights that are independent of the scores keep the false discovery rate (Genovese, Roeder and Wasserman 2006).
    weights = _LEAST_WEIGHT + special.expit((special.chdtri(1, groups["own_p"].fillna(1).to_numpy()) - _EVEN_ODDS) / 2)
    weights *= len(weights) / max(weights.sum(), _LEAST_WEIGHT)
    q = np.maximum(q_values(p / weights), p)
    passed, second = q < LEVEL, corroboration.copy()
    second[passed] = q_values(corroboration[passed])
    bar = np.minimum(LEVEL * weights * max(passed.sum(), 1) / max(len(p), 1), LEVEL)
    return groups.assign(q=np.fmax(q, second), passed=passed, corroborated=~(second >= LEVEL), bar=bar)
