"""Genes that the data cannot tell apart."""

from collections.abc import Iterator

import numpy as np

from locusnet._types import Floats, Indices, Mask
from locusnet.effects.equation import Terms, chunks, score_at
from locusnet.model.linear import products

_COLLINEAR_R2 = 0.9  # Genes whose instruments have this r^2 are never told apart.
LINKED = 0.25  # Below this r^2, one gene is not taken for another.
_BLOCK, _MOST_LD_NEIGHBOURS, _LEAST_SKETCH = 256, 4, 100


def find_groups(terms: Terms, selected_genes: list[int], backed: Mask) -> Indices:
    """A label for each gene: the first gene of its group. A gene with no instrument is alone.

    A selected gene, which is a gene that the equation needs, is grouped with the linked genes that could stand in for
    it. If the selected gene is `backed` by more than its eQTLs, they must be too. Other genes are grouped with those
    collinear with them.
    """
    unit = _unit(terms.z)
    labels, free = np.arange(unit.shape[1]), products(unit, unit) > 0
    for selected_gene in selected_genes:
        r2 = (unit[:, selected_gene] @ unit) ** 2
        linked = np.flatnonzero(r2 >= LINKED)
        rivals = _could_replace(terms, selected_genes, selected_gene, linked) & (
            backed[linked] >= backed[selected_gene]
        )
        members = linked[(r2[linked] >= _COLLINEAR_R2) | rivals]
        labels[np.isin(labels, labels[members])] = labels[members].min()
        free[members] = False
    for gene, collinear in _collinear_genes(unit, np.flatnonzero(free)):
        if free[gene]:
            members = collinear[free[collinear]]
            labels[members], free[members] = gene, False
    return labels


def _collinear_genes(unit: Floats, genes: Indices) -> Iterator[tuple[int, Indices]]:
    """In order, each of `genes` with which later ones are collinear, with them and itself.

    Collinear genes are close on every few samples too, so a small sketch of the columns rules out nearly all pairs.
    """
    sketch = unit[: max(len(unit) // 5, _LEAST_SKETCH), genes].astype(np.float32)
    # |a -+ b|^2 <= 2 (1 - |r|) holds for any subset of the rows.
    needed = (np.einsum("ij,ij->j", sketch, sketch) - np.float32(1.001 - np.sqrt(_COLLINEAR_R2))) / 2
    for start in range(0, len(genes), _BLOCK):
        block = slice(start, start + _BLOCK)
        margins = np.abs(sketch[:, block].T @ sketch[:, start:]) - needed[start:]
        close = np.triu(margins >= needed[block, None])
        for row in np.flatnonzero(close.sum(axis=1) > 1):
            gene, others = int(genes[start + row]), genes[start:][close[row]]
            yield gene, others[(unit[:, gene] @ unit[:, others]) ** 2 >= _COLLINEAR_R2]


def find_ld_neighbours(terms: Terms, labels: Indices, selected_genes: list[int], backed: Mask) -> dict[int, list[int]]:
    """For the genes that have any, the nearest few whose effects an interval must allow for beside the selected genes'.

    Those are the members of the gene's group, and linked `backed` genes that a selected gene may have crowded out.
    """
    unit, ld_neighbours = _unit(terms.z), {}
    crowded = backed & ((unit[:, selected_genes].T @ unit) ** 2 >= LINKED).any(axis=0)
    crowded[selected_genes] = False
    near_crowded = np.zeros(len(labels), dtype=bool)
    for some in chunks(np.flatnonzero(crowded)):
        near_crowded |= ((unit[:, some].T @ unit) ** 2 >= LINKED).any(axis=0)
    for gene in np.flatnonzero(near_crowded | (np.bincount(labels)[labels] > 1)):
        others = np.setdiff1d(np.flatnonzero((labels == labels[gene]) | crowded), gene)
        r2 = ((unit[:, gene] @ unit[:, others]) ** 2).round(9)
        nearest = np.argsort(-r2, kind="stable")[:_MOST_LD_NEIGHBOURS]
        if len(nearest := nearest[(r2[nearest] >= LINKED) | (labels[others[nearest]] == labels[gene])]):
            ld_neighbours[int(gene)] = others[nearest].tolist()
    return ld_neighbours


def is_apart(terms: Terms, gene: int, others: list[int]) -> bool:
    """Whether neither the gene's instrument nor its expression follows the instrument of any of the others."""
    own = np.column_stack([terms.z[:, gene], terms.x[:, gene]])
    return bool(((_unit(own).T @ _unit(terms.z[:, others])) ** 2 < LINKED).all())


def _unit(z: Floats) -> Floats:
    norms = np.sqrt(products(z, z))
    return z / np.where(norms > 0, norms, 1)


def _could_replace(terms: Terms, selected_genes: list[int], selected_gene: int, genes: Indices) -> Mask:
    """Whether each gene shows the selected gene's signal (p < 0.05), and leaves that gene too little (p > 0.01)."""
    equation = terms.equation([other for other in selected_genes if other != selected_gene])
    own = equation.partialled(terms.z[:, [selected_gene, *genes]])
    t, squares = equation.scores(own), products(own, own)
    with np.errstate(invalid="ignore"):
        r = own[:, 0] @ own / np.sqrt(squares[0] * squares)
    explained = (t[0] - r * t) ** 2 <= score_at(0.01, equation.df_left) ** 2 * (1 - r**2) + 1e-9
    replaces: Mask = (explained & (np.abs(t) > score_at(0.05, equation.df_left)))[1:]
    return replaces
