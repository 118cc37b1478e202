"""Which genes the scan and the fit rank. A rare allele of large effect gives a normal gene heavy tails too."""

import numpy as np
from scipy import special

from locusnet import _core
from locusnet._types import Indices, Mask
from locusnet.model.linear import products
from locusnet.model.markers import survey
from locusnet.model.null import Columns, NullModel
from locusnet.model.ranks import with_ranks
from locusnet.model.windows import indices_in

_CLEAR_P = 1e-5


def with_eqtl_ranks(null: NullModel, genes: Columns, cis: list[Indices] | None) -> tuple[NullModel, Columns]:
    """As `with_ranks`, but not for the genes that are normal given a rare variant: any, or one of their `cis`.

    Whether its carriers are the gene's outliers by chance depends on how often a gene has outliers for other reasons.
    The other genes tell that.
    """
    if "ranks" in null.skipped:
        return null, genes
    doubtful = genes.take(np.flatnonzero(_core.normality(genes.values, genes.observed)[1]))
    names = null.study.genes.index[doubtful.indices[_normal_given_a_rare_variant(null, doubtful, cis)]]
    share = (len(doubtful) - len(names) + 1) / (len(genes) + 1)
    return with_ranks(null.changed(rank_residuals=True, normal_given_eqtl=dict.fromkeys(names, share)), genes)


def _normal_given_a_rare_variant(null: NullModel, genes: Columns, cis: list[Indices] | None) -> Mask:
    normal = np.zeros(len(genes), dtype=bool)
    if not len(genes):
        return normal
    rare, windows = survey(null.study, null.job).rare, [cis[gene] for gene in genes.indices] if cis else []
    rare = rare[np.isin(rare, np.concatenate(windows), kind="table")] if windows else null.distinct_among(rare)
    responses, best = null.adjust_genes(genes.indices), np.zeros(len(genes))
    min_t = -special.stdtrit(null.n - null.covariates - 2, _CLEAR_P / 2)
    for piece in null.pieces(rare, len(genes)):
        calls, run = null.adjust_variants(piece), null.job.run()
        found = _core.scan(calls, responses, null.basis, min_t, 2**62, indices_in(piece, windows), run) or {}
        order = np.argsort(-(sizes := np.abs(found["effect"] / found["se"])))
        order = order[np.unique(found["gene"][order], return_index=True)[1]]
        order = order[sizes[order] > best[found["gene"][order]]]
        gene, y = found["gene"][order], genes.values[:, found["gene"][order]]
        x = calls.values[:, found["variant"][order]] * (y != 0)
        left = y - x * products(x, y) / np.maximum(products(x, x), 1e-300)
        varies = (spread := np.sqrt(products(left, left) / null.n)) > 1e-6
        if varies.any():
            departs = _core.normality(left[:, varies] / spread[varies], genes.observed[gene[varies]])[1]
            normal[gene[varies]] = ~departs
        best[gene] = sizes[order]
    return normal
