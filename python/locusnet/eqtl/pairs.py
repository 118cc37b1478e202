"""The search for the gene-variant pairs that pass a threshold, in blocks that threads or workers share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.eqtl.cis import batches, block_bytes
from locusnet.eqtl.screen import earlier_screen
from locusnet.eqtl.significance import by_piece, with_tests
from locusnet.errors import InputError, argument, either, more_memory
from locusnet.model.mixed import by_h2, leaving_out, rounded_h2, variant_groups
from locusnet.model.null import NONE, Columns, NullModel
from locusnet.model.windows import indices_in
from locusnet.runtime import Job
from locusnet.runtime.memory import memory_limit

_BYTES_PER_PAIR = 400
_FILLED_IN = 0.9
"""The share of its t that a pair must show while its gene's missing values are filled in."""
_PIECES_TO_A_KINSHIP = 4
"""A block of this many shares one decomposition and one estimate of the heritabilities."""

Found = tuple[pd.DataFrame, Indices]
"""A block's pairs, and its variants that do not vary."""


def pair_capacity(max_p: float) -> tuple[int, InputError]:
    """How many pairs the memory holds, and the refusal of more."""
    capacity = int(memory_limit() / _BYTES_PER_PAIR)
    return capacity, InputError(
        f"More than {capacity:,} pairs would have p <= {max_p:g}, and need over {memory_limit() / 1e9:.3g} GB of "
        f"memory. Lower {argument('max_p')}, use {either(python='cis_only=True', command='--candidates cis')}, or "
        f"{more_memory()}."
    )


class PairSearch:
    """Each search gives the pairs that reach `max_p`, with their tests. Together they may fill the memory."""

    def __init__(self, null: NullModel, max_p: float, tests: int) -> None:
        self.constant = np.zeros(len(null.study.variants), dtype=bool)
        """The variants that were found not to vary."""
        self._max_p, self._df = max_p, null.n - null.covariates - 2
        fills_in = (null.whitens or null.kinship is not None) and null.study.expression.isna().any(axis=None)
        self._margin = _FILLED_IN if fills_in else 1 - 1e-6
        self._capacity, self._too_many = pair_capacity(max_p)
        if tests * max_p > self._capacity:
            raise self._too_many

    def _min_t(self, max_p: ArrayLike) -> Floats:
        """Missing values and hidden factors leave a pair fewer degrees of freedom, so all that pass reach this."""
        return np.asarray(-special.stdtrit(self._df, np.maximum(max_p, 1e-100) / 2) * self._margin)

    def in_windows(self, null: NullModel, genes: Indices, cis: list[Indices], levels: Floats) -> pd.DataFrame:
        """Each gene against its `cis` variants. The null model is already whitened.

        `levels` has a p-value for each gene of the study, in place of `max_p`.
        """
        return self._scan(null, genes, batches(null.study, genes, cis), cis, levels)

    def everywhere(self, null: NullModel, genes: Columns) -> pd.DataFrame:
        """Each gene against all variants. Under a kinship, each is at its own heritability."""
        if null.kinship is not None:
            return self._scan_related(null, genes)
        min_t, everyone = float(self._min_t(self._max_p)), np.arange(len(genes))
        if not (screened := earlier_screen(null, genes.indices, min_r := min_t / np.sqrt(min_t**2 + self._df))):
            return self._scan(null, genes.indices, [(everyone, np.arange(len(self.constant)))])
        self.constant[screened.constant] = True
        gene, variant = screened.reaching(min_r)
        found = [self._estimate(null, genes.indices[gene], variant)]
        if len(screened.incomplete):
            found.append(self._scan(null, genes.indices, [(everyone, screened.incomplete)]))
        return pd.concat(found, ignore_index=True)

    def _scan(
        self,
        null: NullModel,
        genes: Indices,
        groups: Iterable[tuple[Indices, Indices]],
        cis: list[Indices] | None = None,
        levels: Floats | None = None,
    ) -> pd.DataFrame:
        """Each group has some indices in `genes`, and the variants that they want between them."""
        min_t = np.broadcast_to(self._min_t(self._max_p if levels is None else levels[genes]), len(genes))
        capacity, too_many = self._capacity, self._too_many
        blocks = [(indices, piece) for indices, wanted in groups for piece in null.pieces(wanted, len(indices))]

        def scan_block(block: int, job: Job) -> Found:
            (indices, piece), own, run = blocks[block], null.on(job), job.run("Scanning")
            responses, calls = own.adjust_genes(genes[indices]), own.adjust_variants(piece)
            lists = [] if cis is None else indices_in(piece, [cis[index] for index in indices])
            if (found := _core.scan(calls, responses, own.basis, min_t[indices].min(), capacity, lists, run)) is None:
                raise too_many
            falls_short = np.abs(found["effect"]) < min_t[indices][found["gene"]] * found["se"]
            pairs = _in_study_indices(found, genes[indices], piece, calls)[~falls_short]
            return with_tests(own, pairs), piece[calls.scale == 0]

        return self._collect(null, scan_block, blocks, block_bytes(null, blocks), levels)

    def _estimate(self, null: NullModel, gene: Indices, variant: Indices) -> pd.DataFrame:
        """Only these pairs."""
        pieces = by_piece(null, variant, np.arange(len(gene))) or [(NONE, NONE, NONE)]
        blocks = [(np.unique(gene[pairs]), variants) for variants, pairs, _ in pieces]

        def estimate_block(block: int, job: Job) -> Found:
            (genes, variants), (_, pairs, place), own = blocks[block], pieces[block], null.on(job)
            calls, column = own.adjust_variants(variants), np.searchsorted(genes, gene[pairs])
            found = _core.associate(calls, own.adjust_genes(genes), own.basis, place, column, job.run("Scanning"))
            return with_tests(own, _in_study_indices(found, genes, variants, calls)), NONE

        return self._collect(null, estimate_block, blocks, block_bytes(null, blocks))

    def _scan_related(self, null: NullModel, genes: Columns) -> pd.DataFrame:
        min_t, capacity, too_many = float(self._min_t(self._max_p)), self._capacity, self._too_many
        groups, size = variant_groups(null), _PIECES_TO_A_KINSHIP * null.piece_size(len(genes))
        members = (np.flatnonzero(groups == group) for group in np.unique(groups))
        blocks = [(genes.indices, own[start : start + size]) for own in members for start in range(0, len(own), size)]
        # Those that share the whole kinship must not each decompose it.
        null = null.whitened(0) if len(np.unique(groups)) > 1 else null.with_spectrum()

        def scan_block(block: int, job: Job) -> Found:
            variants = blocks[block][1]
            related = leaving_out(null.on(job), groups[variants[0]])
            h2, plain = rounded_h2(related.heritabilities(genes.values).h2), related.unweighted()
            responses, parts, constant = plain.adjust_genes(genes.indices), [], []
            for piece in null.pieces(variants, len(genes)):
                calls, run = plain.adjust_variants(piece), job.run("Scanning")
                found = _core.mixed_scan(related.kernel_with_kinship, calls, responses, h2, min_t, capacity, run)
                if found is None:
                    raise too_many
                parts.append(_in_study_indices(found, genes.indices, piece, calls).assign(h2=h2[found["gene"]]))
                constant.append(piece[calls.scale == 0])
            pairs = pd.concat(parts, ignore_index=True)
            return _with_mixed_tests(related, pairs, pairs.pop("h2").to_numpy()), np.concatenate(constant)

        held = 24 * null.n * (2 * len(genes) + null.piece_size(len(genes))) + 40 * null.n * min(null.n, 5000)
        return self._collect(null, scan_block, blocks, held)

    def _collect(
        self,
        null: NullModel,
        task: Callable[[int, Job], Found],
        blocks: Sequence[tuple[Indices, Indices]],
        held: int,
        levels: Floats | None = None,
    ) -> pd.DataFrame:
        stage = "Scanning" if levels is None else "Finding cis pairs"
        limits = np.log10(np.full(len(null.study.genes), self._max_p) if levels is None else levels)

        def passing(block: int, job: Job) -> Found:
            pairs, constant = task(block, job)
            return pairs[(pairs["log10_p"] <= limits[pairs["gene"]]) & pairs["effect"].notna()], constant

        sizes = [len(genes) * len(variants) for genes, variants in blocks]
        keys = [np.append(genes, variants) for genes, variants in blocks]
        parts = null.job.spread(stage, passing, len(blocks), sizes=sizes, bytes_each=held, keys=keys, check=self._count)
        for _, constant in parts:
            self.constant[constant] = True
        return pd.concat([pairs for pairs, _ in parts], ignore_index=True)

    def _count(self, block: Found) -> None:
        self._capacity -= len(block[0])
        if self._capacity < 0:
            raise self._too_many


def _in_study_indices(found: dict[str, Any], genes: Indices, variants: Indices, calls: _core.Adjusted) -> pd.DataFrame:
    gene, variant = found["gene"], found["variant"]
    return pd.DataFrame(found | {"gene": genes[gene], "variant": variants[variant], "mean_count": calls.mean[variant]})


def _with_mixed_tests(null: NullModel, pairs: pd.DataFrame, h2: np.ndarray) -> pd.DataFrame:
    """Only the genes that are ranked or have missing values are estimated again, and need their own whitening."""
    used, column = np.unique(pairs["gene"].to_numpy(), return_inverse=True)
    again = (null.is_ranked(used) | (null.observed(used) < null.n))[column]
    parts = [with_tests(white, pairs[again].iloc[indices]) for indices, white in by_h2(null, h2[again])]
    return pd.concat([with_tests(null, pairs[~again]), *parts], ignore_index=True)
