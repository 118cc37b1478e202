"""eQTLs by forward selection under the EBIC. It needs no cross-validation, so each resample can afford its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.eqtl.cis import batches, block_bytes
from locusnet.eqtl.lasso import Allowed
from locusnet.model.null import Columns, NullModel
from locusnet.model.windows import among, indices_in
from locusnet.runtime import Job

LocalIndices = NDArray[np.signedinteger[Any]]


@dataclass(frozen=True, eq=False)
class Shortlist:
    """One gene's variants that a subsample might choose, and the sizes of the searches that they came from."""

    target: Floats
    """What they were chosen to predict."""
    cis: Indices
    trans: Indices
    counts: tuple[int, int]

    def among(self, loaded: Indices) -> tuple[Indices, Indices, int, int]:
        """The arguments of `_core.Candidates`."""
        cis, trans = map(np.sort, indices_in(loaded, [self.cis, self.trans]))
        return cis, trans, *self.counts


@dataclass(frozen=True, eq=False)
class Batch:
    """Neighbouring genes, and the variants that are loaded for them. One plan serves every fit of the same genes."""

    null: NullModel
    """Whitened at these genes' heritability."""
    gene_indices: Indices
    variants: Indices
    """In map order."""
    cis: list[LocalIndices]
    """For each gene, ascending indices in `variants`."""
    trans: Sequence[LocalIndices | None]
    """The same; None stands for all."""
    counts: list[tuple[int, int]]
    """For each gene, how many distinct variants there are in cis and in trans."""

    @classmethod
    def plan(
        cls, null: NullModel, genes: Columns, members: Indices, allowed: Allowed, windows: list[Indices]
    ) -> list["Batch"]:
        """For the genes at `members`. The sizes of their `windows` set the penalties."""
        own = allowed.take(members)
        if own.trans is None:
            groups = iter([(np.arange(len(members)), np.arange(len(null.study.variants)))])
        else:
            groups = batches(null.study, genes.indices[members], own.cis, own.trans)
        plan = []
        trans: Sequence[LocalIndices | None]
        for indices, wanted in groups:
            variants = null.in_map_order(wanted)
            trans = [None] * len(indices) if own.trans is None else _located(variants, own.trans, indices)
            near = null.distinct_counts(windows[gene] for gene in members[indices])
            counts = list(zip(near.tolist(), (len(null.distinct) - near).tolist(), strict=True))
            plan.append(cls(null, members[indices], variants, _located(variants, own.cis, indices), trans, counts))
        return plan


def _located(variants: Indices, lists: list[Indices], indices: Indices) -> list[LocalIndices]:
    return [np.sort(own).astype(np.int32) for own in indices_in(variants, [lists[index] for index in indices])]


def fit_stepwise(
    null: NullModel, plan: list[Batch], targets: Floats, constant: Mask, stage: str, *, listed: bool = False
) -> tuple[list[tuple[Indices, Floats]], list[Shortlist]]:
    """Fit each gene's column of `targets`. A fit has the variants, in map order, and their coefficients.

    The shortlists are made only if `listed`. Flags in `constant` the variants that do not vary.
    """

    def fit_batch(at: int, job: Job) -> tuple[list[_core.StepwiseFit], Floats]:
        batch, white = plan[at], plan[at].null.on(job)
        loaded, y = white.variants(batch.variants), white.whiten(targets.T[batch.gene_indices].T)
        lists = zip(batch.cis, batch.trans, batch.counts, strict=True)
        choices = [_core.Candidates(near, far, *counts) for near, far, counts in lists]
        return _core.fit_stepwise(loaded.values, y, white.covariates, choices, job.run(stage)), loaded.scale

    sizes = [len(batch.gene_indices) for batch in plan]
    held = block_bytes(null, [(batch.gene_indices, batch.variants) for batch in plan])
    terms: dict[int, tuple[Indices, Floats]] = {}
    shortlists: dict[int, Shortlist] = {}
    found = null.job.spread(stage, fit_batch, len(plan), sizes=sizes, bytes_each=held, here=True)
    for batch, (fits, scale) in zip(plan, found, strict=True):
        constant[batch.variants] = scale == 0
        gain = np.ones(len(scale))
        if batch.null.whitens and len(used := np.unique(np.concatenate([own.fit.columns for own in fits]))):
            gain[used] = null.variants(batch.variants[used]).scale / scale[used]
        for index, near, counts, own in zip(batch.gene_indices.tolist(), batch.cis, batch.counts, fits, strict=True):
            terms[index] = batch.variants[chosen := own.fit.columns], own.fit.coef * gain[chosen]
            if listed:
                cis, indices = among(near, shortlist := own.shortlist), batch.variants[shortlist]
                shortlists[index] = Shortlist(targets[:, index], indices[cis], indices[~cis], counts)
    return [terms[index] for index in sorted(terms)], [shortlists[index] for index in sorted(shortlists)]
