"""scan_eqtls: every variant against every gene, one pair at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from locusnet._types import Client, Indices
from locusnet.arguments import require_count, require_flag, require_seed, require_share
from locusnet.eqtl.cis import NO_CIS, describe_pairs, is_cis, with_gene_positions
from locusnet.eqtl.cis_factors import CisFactors, cis_factors
from locusnet.eqtl.pairs import PairSearch
from locusnet.eqtl.permutation import permutation_tests
from locusnet.eqtl.rare import with_eqtl_ranks
from locusnet.errors import InputError
from locusnet.io.chromosomes import chromosome_spans
from locusnet.model.adjustments import is_plain
from locusnet.model.decide import null_model
from locusnet.model.mixed import by_heritability, by_strongest_locus, cis_groups, leaving_out, with_heritability
from locusnet.model.null import Columns, NullModel, left_out, ranks_by_name, require_parts
from locusnet.model.ranks import ranks_note
from locusnet.model.windows import cis_windows
from locusnet.results import Result
from locusnet.runtime import Job
from locusnet.statistics import q_values
from locusnet.study import Study
from locusnet.study.kinship import KinshipLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EqtlScan(Result):
    """Effects are per copy of the counted allele, in the expression's own units."""

    pairs: pd.DataFrame
    """The pairs with p <= max_p, strongest first. If its gene is `ranked`, t and log10_p are of the ranks."""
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
    hidden_factors: int | None = None,
    skip: str | Iterable[str] = (),
    preset: str = "default",
    seed: int = 0,
    threads: int | None = None,
    client: Client | None = None,
) -> EqtlScan:
    """Regress each gene on each variant and the covariates, and keep the pairs with a two-sided p <= `max_p`.

    cis_only: test only the variants within `window` of each gene.
    window: how far cis reaches, in the study's `position_unit`. By default, `study.cis_window`.
    permutations: how many to use for each gene's p-value and q-value. Where positions are known the test is of the
        cis window, and the default is 1,000. Elsewhere it is of all variants, and made only on request.
    kinship: a pedigree, a relationship matrix or "genotypes". By default relatives and ancestry are sought in the
        genotypes. Under a kinship each gene has a mixed model with its own heritability.
    hidden_factors: how many the cis tests allow for. By default, the number that finds the most cis eQTLs.
    skip: the adjustments to turn off: "kinship", "sex", "weights", "ranks", "duplicates", or "all".
    preset: "plain" is least squares on the study's covariates alone, as in PLINK and MatrixEQTL.
    seed, threads: the random seed, and how many cores to use (by default, all that the process may).
    client: a `dask.distributed.Client`, whose workers then take the blocks of variants and genes.
    """
    max_p = require_share(max_p, "max_p")
    require_flag(cis_only, "cis_only")
    require_seed(seed)
    if hidden_factors is not None:
        require_count(hidden_factors, "hidden_factors")
    if is_plain(preset, skip, kinship=kinship, hidden_factors=hidden_factors or None):
        skip, hidden_factors = "all", 0
    require_parts(study, "genotypes", "expression")
    windows = cis_windows(
        study, window, needed_for="cis_only" if cis_only else "hidden_factors" if hidden_factors else ""
    )
    if permutations is None:
        permutations = 1000 if windows else 0
    if 0 < require_count(permutations, "permutations") < 100:
        raise InputError(f"permutations is {permutations}. Give 0, or at least 100.")

    with Job(threads, client) as job:
        null = null_model(study, job, kinship=kinship, skip=skip, least=6)
        genes, table = null.genes()
        null, genes = with_eqtl_ranks(null, genes, windows if cis_only else None)
        notes = [*null.notes, *ranks_note(len(null.ranked)), *left_out(table)]
        table = with_heritability(table, null, genes)
        if null.ranked:
            table["ranked"] = table.index.isin(null.ranked)

        tested = [windows[gene] for gene in genes.indices] if windows and cis_only else None
        search = PairSearch(null, max_p, len(genes) * len(study.variants) if tested is None else sum(map(len, tested)))
        found, tests = [] if cis_only else [search.everywhere(null, genes)], []
        if windows:
            factors = cis_factors(null, genes, windows, hidden_factors)
            notes += factors.notes
            if factors.factors and found:
                found = [found[0][~is_cis(windows, found[0]["gene"].to_numpy(), found[0]["variant"].to_numpy())]]
            for white, own in (
                _cis_models(null, genes, windows, factors) if cis_only or factors.factors or permutations else ()
            ):
                cis = [windows[gene] for gene in own]
                if cis_only or factors.factors:
                    found.append(search.in_windows(white, own, cis))
                if permutations:
                    tests.append(permutation_tests(white, own, cis, permutations, seed))
        elif permutations:
            for indices, white in by_strongest_locus(null, genes, None, cis_only=False):
                tests.append(permutation_tests(white, genes.indices[indices], None, permutations, seed))
        if not found:
            raise InputError("cis_only leaves nothing to test: the genes that have cis variants are all left out.")

    pairs, varies = pd.concat(found, ignore_index=True), ~search.constant
    notes += null.constant_note(search.constant)
    pairs = describe_pairs(study, windows, _strongest_first(study, pairs))
    if windows and (cis_only or permutations):
        untested = [not varies[windows[gene]].any() for gene in genes.indices]
        table.loc[table.index[genes.indices[untested]], "status"] = NO_CIS
    if tests:
        best = pd.concat(tests, ignore_index=True)
        best = describe_pairs(study, windows, best.assign(q=q_values(best["p"])))
        table = table.join(best.set_index("gene").drop(columns=["n", "cis"]))
    table = with_gene_positions(table, study)
    return EqtlScan(
        pairs=pairs,
        genes=table,
        max_p=max_p,
        tests=len(genes) * int(varies.sum()) if tested is None else sum(int(varies[own].sum()) for own in tested),
        chromosomes=chromosome_spans(study.variants),
        position_unit=study.position_unit,
        n=null.n,
        notes=tuple(notes),
    )


def _cis_models(
    null: NullModel, genes: Columns, windows: list[Indices], factors: CisFactors
) -> Iterator[tuple[NullModel, Indices]]:
    """The genes that have cis variants (as the study's indices), in groups that share a null model."""
    genes = genes.take(np.flatnonzero([len(windows[gene]) for gene in genes.indices]))
    counts = factors.counts[genes.indices]
    parts = np.where(counts > 0, factors.parts[genes.indices], 0)
    keys = pd.DataFrame({"group": cis_groups(null, genes, windows), "part": parts, "count": counts})
    for _, members in sorted(keys.groupby(list(keys)).indices.items()):
        group, part, count = keys.iloc[members[0]]
        given, own = factors.given(leaving_out(null, group), part, count), genes.take(np.asarray(members))
        if count and null.kinship is not None:
            own = given.expression(own.indices)
        for indices, white in by_heritability(given, own):
            yield white, own.indices[indices]


def _strongest_first(study: Study, pairs: pd.DataFrame) -> pd.DataFrame:
    genes = ranks_by_name(study.genes.index, pairs["gene"].to_numpy())
    variants = ranks_by_name(study.variants.index, pairs["variant"].to_numpy())
    # Identical variants differ in the last bits at most; rounding lets their names decide.
    return pairs.iloc[np.lexsort((variants, genes, pairs["log10_p"].round(7)))]
