"""scan_eqtls: every variant against every gene, one pair at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from locusnet import _core
from locusnet._types import Client, Indices
from locusnet.arguments import require_count, require_flag, require_seed, require_share
from locusnet.eqtl.cis import NO_CIS, batches, block_bytes, describe_pairs, with_gene_positions
from locusnet.eqtl.permutation import permutation_tests
from locusnet.errors import InputError
from locusnet.io.chromosomes import chromosome_spans
from locusnet.model.null import Columns, NullModel, left_out, ranks_by_name
from locusnet.model.relatives import by_chromosome, by_heritability, related_null, with_heritability
from locusnet.model.windows import among, cis_windows, indices_in
from locusnet.results import Result
from locusnet.runtime import Job
from locusnet.runtime.memory import memory_limit
from locusnet.statistics import log10_p_of_t, q_values
from locusnet.study import Study
from locusnet.study.kinship import KinshipLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BYTES_PER_PAIR = 400


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EqtlScan(Result):
    """Effects are per copy of the counted allele, in the expression's own units."""

    pairs: pd.DataFrame
    """The pairs with p <= max_p, strongest first. Each is least squares on its complete cases."""
    genes: pd.DataFrame
    """One row for every gene: status, n and position; after permutations also its best variant, with p and q."""
    max_p: float
    """The largest p that was kept."""
    tests: int
    """How many pairs were tested, kept or not."""
    chromosomes: pd.DataFrame
    """The start and end of each chromosome's variants."""
    position_unit: str
    """Either bp or cM."""

    def __repr__(self) -> str:
        found = f"{len(self.pairs):,} pairs at p <= {self.max_p:g}, for {self.pairs['gene'].nunique():,}"
        return f"EqtlScan({found} of {len(self.genes):,} genes, {self.n:,} samples)"

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"scan_pairs.tsv": self.pairs, "scan_genes.tsv": self.genes, "hotspots.tsv": self.hotspots()}

    def hotspots(self) -> pd.DataFrame:
        """Each chromosome's variant with the most associated genes, largest first. Unplaced variants count as one."""
        columns = {"chr": ("chr", "first"), "position": ("position", "first"), "genes": ("gene", "size")}
        counts = self.pairs.groupby("variant").agg(**columns).reset_index()
        ranked = counts.sort_values(["genes", "position", "variant"], ascending=[False, True, True])
        return ranked.drop_duplicates("chr").reset_index(drop=True)

    def plot(self, genes: Iterable[str] | None = None) -> "Figure":
        """The cis/trans map of all genes, or of the named `genes`, above each variant's number of genes.

        Without the genes' positions, the upper panel shows -log10 p.
        """
        from locusnet.eqtl.plots import plot_scan

        return plot_scan(self, genes)

    def plot_manhattan(self, genes: Iterable[str] | None = None, *, chromosome: str | None = None) -> "Figure":
        """Each variant's smallest p-value among all genes or the named `genes`, on the genome or on one `chromosome`.

        A line marks `max_p`, beyond which nothing was kept.
        """
        from locusnet.eqtl.plots import plot_manhattan

        return plot_manhattan(self, genes, chromosome)

    def plot_qq(self) -> "Figure":
        """The kept pairs' p-values against their ranks among all `tests` and, after permutations, the genes'."""
        from locusnet.eqtl.plots import plot_qq

        return plot_qq(self)


def scan_eqtls(
    study: Study,
    max_p: float = 1e-5,
    *,
    cis_only: bool = False,
    window: float | None = None,
    permutations: int | None = None,
    kinship: KinshipLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    client: Client | None = None,
) -> EqtlScan:
    """Regress each gene on each variant and the covariates, and keep the pairs with a two-sided p <= `max_p`.

    cis_only: test only the variants within `window` of each gene.
    window: how far cis reaches, in the study's `position_unit`. By default, `study.cis_window`.
    permutations: how many to use for each gene's p-value and q-value. Where positions are known the test is of the
        cis window, and the default is 1,000. Elsewhere it is of all variants, and made only on request.
    kinship: for related samples, whatever `read_kinship` takes or returns. Each gene then has a mixed model with its
        own heritability. "genotypes" takes the kinship from the study, without the tested chromosome.
    seed, threads: the random seed, and how many cores to use (by default, all that the process may).
    client: a `dask.distributed.Client`, whose workers then take the blocks of variants and genes.
    """
    max_p = require_share(max_p, "max_p")
    require_flag(cis_only, "cis_only")
    require_seed(seed)
    with Job(threads, client) as job:
        null, notes = related_null(study, kinship, job, least=6)
        study = null.study
        null.require("genotypes", "expression")
        windows = cis_windows(study, window, needed_for="cis_only" if cis_only else "")
        if permutations is None:
            permutations = 1000 if windows else 0
        if 0 < require_count(permutations, "permutations") < 100:
            raise InputError(f"permutations is {permutations}. Give 0, or at least 100.")
        genes, table = null.genes()
        notes += left_out(table)
        table = with_heritability(table, null, genes)

        scanner, tests = _Scanner(null, genes, windows if cis_only else None, max_p), []
        for variants, related in by_chromosome(null, kinship):
            for _, white, own in by_heritability(related, _near(genes, windows, variants) if cis_only else genes):
                scanner.scan(white, own, variants)
                if permutations and windows and len(own := _near(own, windows, variants)):
                    tests.append(permutation_tests(white, own, [windows[g] for g in own.indices], permutations, seed))
        if permutations and not windows:
            groups = by_heritability(null, genes)
            tests = [permutation_tests(white, own, None, permutations, seed) for _, white, own in groups]

        pairs = _with_tests(scanner.pairs(), null, table)
        notes += null.constant_note(scanner.constant)
        pairs = describe_pairs(study, windows, _strongest_first(study, pairs[pairs["log10_p"] <= np.log10(max_p)]))
        if windows and (cis_only or permutations):
            untested = [scanner.constant[windows[gene]].all() for gene in genes.indices]
            table.loc[table.index[genes.indices[untested]], "status"] = NO_CIS
        if permutations:
            best = _with_tests(pd.concat(tests, ignore_index=True), null, table)
            best = describe_pairs(study, windows, best.assign(q=q_values(best["p"])))
            table = table.join(best.set_index("gene").drop(columns=["n", "cis"]))
    table = with_gene_positions(table, study)
    return EqtlScan(
        pairs=pairs,
        genes=table,
        max_p=max_p,
        tests=scanner.tests(genes),
        chromosomes=chromosome_spans(study.variants),
        position_unit=study.position_unit,
        n=null.n,
        notes=tuple(notes),
    )


def _near(genes: Columns, windows: list[Indices] | None, variants: Indices) -> Columns:
    """The genes whose windows, each on one chromosome, lie among these variants."""
    if windows is None:
        return genes
    return genes.take(np.flatnonzero([among(variants, windows[gene][:1]).all() for gene in genes.indices]))


class _Scanner:
    """Collects the pairs that may reach `max_p`, within each gene's window if `windows` are given."""

    def __init__(self, null: NullModel, genes: Columns, windows: list[Indices] | None, max_p: float) -> None:
        m = len(null.study.variants)
        self.constant = np.zeros(m, dtype=bool)
        """The variants that were found not to vary."""
        self._windows, self._parts = windows, list[pd.DataFrame]()
        # Missing values leave a pair fewer degrees of freedom, so this bound lets through all that pass.
        self._min_t = -special.stdtrit(null.n - null.covariates - 2, max(max_p, 1e-100) / 2) * (1 - 1e-6)
        self._capacity = int(memory_limit() / _BYTES_PER_PAIR)
        self._too_many = InputError(
            f"More than {self._capacity:,} pairs would pass max_p = {max_p:g}, and need over "
            f"{memory_limit() / 1e9:.3g} GB "
            "of memory. Lower max_p, use cis_only=True, or raise the limit with LOCUSNET_MEMORY_GB."
        )
        total = m * len(genes) if windows is None else sum(len(windows[gene]) for gene in genes.indices)
        if total * max_p > self._capacity:
            raise self._too_many

    def scan(self, null: NullModel, genes: Columns, variants: Indices) -> None:
        indices, min_t, capacity, too_many = genes.indices, self._min_t, self._capacity, self._too_many
        cis = None if self._windows is None else [self._windows[gene] for gene in indices]
        groups = [(np.arange(len(genes)), variants)] if cis is None else batches(null.study, indices, cis)
        blocks = [
            (local_indices, piece)
            for local_indices, wanted in groups
            for piece in null.pieces(wanted, len(local_indices))
        ]

        def scan_block(block: int, job: Job) -> tuple[pd.DataFrame, Indices]:
            (local_indices, piece), own_null = blocks[block], null.on(job)
            responses = own_null.adjust(null.study.expression.to_numpy(), indices[local_indices])
            calls = own_null.adjust_variants(piece)
            own = [] if cis is None else indices_in(piece, [cis[index] for index in local_indices])
            if (found := _core.scan(calls, responses, null.basis, min_t, capacity, own, job.run("Scanning"))) is None:
                raise too_many
            gene, variant = found["gene"], found["variant"]
            found |= {
                "gene": indices[local_indices[gene]],
                "variant": piece[variant],
                "mean_count": calls.mean[variant],
            }
            return pd.DataFrame(found), piece[calls.scale == 0]

        for pairs, constant in null.job.spread(
            "Scanning",
            scan_block,
            len(blocks),
            sizes=[len(local_indices) * len(piece) for local_indices, piece in blocks],
            bytes_each=block_bytes(null, blocks),
            keys=[np.append(local_indices, piece) for local_indices, piece in blocks],
            check=self._take_capacity,
        ):
            self._parts.append(pairs)
            self.constant[constant] = True

    def _take_capacity(self, block: tuple[pd.DataFrame, Indices]) -> None:
        self._capacity -= len(block[0])
        if self._capacity < 0:
            raise self._too_many

    def tests(self, genes: Columns) -> int:
        if self._windows is None:
            return len(genes) * int((~self.constant).sum())
        return sum(int((~self.constant[self._windows[gene]]).sum()) for gene in genes.indices)

    def pairs(self) -> pd.DataFrame:
        if not self._parts:
            raise InputError("cis_only leaves nothing to test: the genes that have cis variants are all left out.")
        return pd.concat(self._parts, ignore_index=True)


def _strongest_first(study: Study, pairs: pd.DataFrame) -> pd.DataFrame:
    genes = ranks_by_name(study.genes.index, pairs["gene"].to_numpy())
    variants = ranks_by_name(study.variants.index, pairs["variant"].to_numpy())
    # Identical variants differ in the last bits at most; rounding lets their names decide.
    return pairs.iloc[np.lexsort((variants, genes, pairs["log10_p"].round(7)))]


def _with_tests(pairs: pd.DataFrame, null: NullModel, genes: pd.DataFrame) -> pd.DataFrame:
    if null.kinship is not None:
        # Whitening leaves a gene's missing values filled, which shrinks its effects by their share.
        observed = genes["n"].to_numpy()[pairs["gene"]]
        units = np.where(pairs["n"] == null.n, null.n / observed, 1)
        pairs = pairs.assign(effect=pairs["effect"] * units, se=pairs["se"] * units, n=np.minimum(pairs["n"], observed))
    t = pairs["effect"] / pairs["se"]
    pairs.insert(4, "t", t)
    pairs.insert(5, "log10_p", log10_p_of_t(t, pairs.pop("df")))
    return pairs
