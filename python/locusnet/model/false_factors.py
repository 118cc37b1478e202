"""Factors that are only the blur of eQTLs.

The search finds factors under the propagating model. Where a variant's effect stays at its gene instead, it hides that
gene's edges, and what the gene's descendants share passes for a factor. Such factors vanish once the eQTLs are out.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.model.copies import Pool
from locusnet.model.imputation import imputed
from locusnet.model.linear import products, residualise
from locusnet.model.null import NONE, Columns, NullModel
from locusnet.model.ranks import tame_tails
from locusnet.model.search import joint_search
from locusnet.model.size import variant_capacity
from locusnet.model.structure import SearchOptions, Structure, VariantPool
from locusnet.model.usable import has_many_missing, missing_cells

_FEW_GENES, _MOST_GENES = 200, 2000
"""The check costs little up to the first number, and too much beyond the second."""
_BURN_IN, _DRAWS = 30, 10


def in_doubt(genes: Columns, found: Structure, options: SearchOptions) -> bool:
    """Whether a search with variants chose to remove factors that are worth a check."""
    if options.factors is not None or found.model is None or found.factors is None or not found.factors.size:
        return False
    return len(genes) <= _MOST_GENES and (len(genes) <= _FEW_GENES or _largest_leverage(genes, found.factors) > 0.1)


def fewer_factors(
    null: NullModel, genes: Columns, found: Structure, options: SearchOptions, pool: VariantPool
) -> Floats | None:
    """The factors of the genes less their eQTLs, if they are fewer than a whole search found."""
    if found.factors is None or not in_doubt(genes, found, options) or not len(acting := found.eqtls[1]):
        return None
    # The two models fit alike if the same variants act on many genes. Otherwise the better one is believed.
    hotspots = np.flatnonzero(np.bincount(acting) >= max(12, len(genes) / 4))
    if found.model == "propagating" and not len(hotspots):
        return None
    genes = tame_tails(null, genes)[0] if options.correlation == "auto" else genes
    if has_many_missing(null, genes):  # They hide a gene's edges as its eQTLs do.
        genes = imputed(null, genes, found, options.seed)
    basis = np.linalg.qr(null.variants(hotspots).values)[0] if len(hotspots) else np.empty((null.n, 0))
    genes = _with_values(null, genes, residualise(basis, genes.values))
    if not len(genes):
        return None
    study = null.study
    if len(null.distinct) > variant_capacity(len(genes)):
        null = null.changed(study=study.subset(variants=study.variants.index[np.unique(acting)]))
    only_factors = SearchOptions("joint", "none", correlation="pearson", seed=options.seed)
    again = joint_search(null, _without_eqtls(null, genes, options.seed), only_factors, pool).factors
    return again if again is not None and again.shape[1] < found.factors.shape[1] else None


def _largest_leverage(genes: Columns, factors: Floats) -> float:
    """The most that one gene tells of a factor, from 0 to 1. A false factor rests on one family of genes."""
    r = genes.values.T @ np.linalg.qr(factors)[0] / np.sqrt(len(factors))
    loadings = r / np.sqrt(np.maximum(1 - (r**2).sum(axis=1, keepdims=True), 1e-12))
    shares = np.linalg.solve(np.eye(r.shape[1]) + loadings.T @ loadings, loadings.T)
    return float(products(loadings.T, shares).max())


def _without_eqtls(null: NullModel, genes: Columns, seed: int) -> Columns:
    """A short chain of JDAG weighs the eQTLs together with a graph. A single best fit leaves too much of them in."""
    run, loaded = null.job.run(), null.variants(null.in_map_order(np.arange(len(null.study.variants))))
    weights = np.einsum("ij,ij->i", genes.values, genes.values)
    x, _ = _as_the_data_fix(loaded.take(Pool.of(loaded, run).distinct).values, weights)
    y, order = _as_the_data_fix(genes.values, weights)
    model = _core.PosteriorModel.jdag_entries
    sampler = _core.PosteriorSampler(x, y, run, model=model, covariates=null.covariates, burn_in=_BURN_IN, seed=seed)
    sampler.advance([chain := sampler.start(0)], _BURN_IN + _DRAWS, null.job.run("Checking the factors"))
    items, _, sums = chain.effect_tally()
    effects = sparse.csr_array((sums / chain.draws, np.divmod(items, len(genes))), (x.shape[1], len(genes)))
    return _with_values(null, genes.take(order), y - x @ effects)


def _with_values(null: NullModel, genes: Columns, values: Floats) -> Columns:
    """Standardised again, with the same missing values. A gene of which nothing is left goes."""
    values = np.where(missing_cells(null, genes) & (genes.observed < null.n), np.nan, values)
    left = _core.adjust(values, null.basis, NONE, NONE, null.job.run())
    return replace(genes, values=left.values).take(np.flatnonzero(left.scale > 1e-6))


def _as_the_data_fix(columns: Floats, weights: Floats) -> tuple[Floats, Indices]:
    """The columns in an order and with signs that no name or allele affects, so that the draws are the same."""
    order = np.argsort(weights @ columns**2, kind="stable")
    return np.asfortranarray((columns * np.where(weights @ columns < 0, -1, 1))[:, order]), order
