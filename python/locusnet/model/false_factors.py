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
from locusnet.model.imputation import redrawn
from locusnet.model.linear import beyond, products
from locusnet.model.null import NONE, Columns, Design
from locusnet.model.ranks import tame_tails
from locusnet.model.search import joint_search
from locusnet.model.size import variant_room
from locusnet.model.structure import Settings, Structure, VariantPool
from locusnet.model.usable import has_many_gaps, missing_cells

_FEW_GENES, _MOST_GENES = 200, 2000
"""The check costs little up to the first number, and too much beyond the second."""
_BURN_IN, _DRAWS = 30, 10


def in_doubt(genes: Columns, found: Structure, settings: Settings) -> bool:
    """Whether a search with variants chose to remove factors that are worth a check."""
    if settings.factors is not None or found.model is None or found.factors is None or not found.factors.size:
        return False
    return len(genes) <= _MOST_GENES and (len(genes) <= _FEW_GENES or _largest_leverage(genes, found.factors) > 0.1)


def fewer_factors(
    design: Design, genes: Columns, found: Structure, settings: Settings, pool: VariantPool
) -> Floats | None:
    """The factors of the genes less their eQTLs, if they are fewer than a whole search found."""
    if found.factors is None or not in_doubt(genes, found, settings) or not len(acting := found.eqtls[1]):
        return None
    # The two models fit alike if the same variants act on many genes. Otherwise the better one is believed.
    hotspots = np.flatnonzero(np.bincount(acting) >= max(12, len(genes) / 4))
    if found.model == "propagating" and not len(hotspots):
        return None
    genes = tame_tails(design, genes)[0] if settings.correlation == "auto" else genes
    if has_many_gaps(design, genes):  # They hide a gene's edges as its eQTLs do.
        genes = redrawn(design, genes, found, settings.seed)
    basis = np.linalg.qr(design.variants(hotspots).values)[0] if len(hotspots) else np.empty((design.n, 0))
    genes = _with_values(design, genes, beyond(basis, genes.values))
    if not len(genes):
        return None
    if len((study := design.study).variants) > variant_room(len(genes)):
        design = design.derive(study.subset(variants=study.variants.index[np.unique(acting)]))
    only_factors = Settings("joint", "none", correlation="pearson", seed=settings.seed)
    again = joint_search(design, _less_eqtls(design, genes, settings.seed), only_factors, pool).factors
    return again if again is not None and again.shape[1] < found.factors.shape[1] else None


def _largest_leverage(genes: Columns, factors: Floats) -> float:
    """The most that one gene tells of a factor, from 0 to 1. A false factor rests on one family of genes."""
    r = genes.values.T @ np.linalg.qr(factors)[0] / np.sqrt(len(factors))
    loadings = r / np.sqrt(np.maximum(1 - (r**2).sum(axis=1, keepdims=True), 1e-12))
    shares = np.linalg.solve(np.eye(r.shape[1]) + loadings.T @ loadings, loadings.T)
    return float(products(loadings.T, shares).max())


def _less_eqtls(design: Design, genes: Columns, seed: int) -> Columns:
    """A short chain of JDAG weighs the eQTLs together with a graph. A single best fit leaves too much of them in."""
    run, loaded = design.job.run(), design.variants(design.in_map_order(np.arange(len(design.study.variants))))
    weights = np.einsum("ij,ij->i", genes.values, genes.values)
    x, _ = _as_the_data_fix(loaded.take(Pool.of(loaded, run).distinct).values, weights)
    y, order = _as_the_data_fix(genes.values, weights)
    model = _core.PosteriorModel.jdag_entries
    sampler = _core.PosteriorSampler(x, y, run, model=model, covariates=design.covariates, burn_in=_BURN_IN, seed=seed)
    sampler.advance([chain := sampler.start(0)], _BURN_IN + _DRAWS, design.job.run("Checking the factors"))
    items, _, sums = chain.effect_tally()
    effects = sparse.csr_array((sums / chain.draws, np.divmod(items, len(genes))), (x.shape[1], len(genes)))
    return _with_values(design, genes.take(order), y - x @ effects)


def _with_values(design: Design, genes: Columns, values: Floats) -> Columns:
    """Standardised again, with the same gaps. A gene of which nothing is left goes."""
    values = np.where(missing_cells(design, genes) & (genes.observed < design.n), np.nan, values)
    left = _core.adjust(values, design.basis, NONE, NONE, design.job.run())
    return replace(genes, values=left.values).take(np.flatnonzero(left.scale > 1e-6))


def _as_the_data_fix(columns: Floats, weights: Floats) -> tuple[Floats, Indices]:
    """The columns in an order and with signs that no name or allele affects, so that the draws are the same."""
    order = np.argsort(weights @ columns**2, kind="stable")
    return np.asfortranarray((columns * np.where(weights @ columns < 0, -1, 1))[:, order]), order
