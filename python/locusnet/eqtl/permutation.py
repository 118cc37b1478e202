"""A p-value for each gene's best variant, from permutations and a beta approximation (Ongen et al. 2016)."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.eqtl.cis import MOST_GENES_AT_ONCE, batches, block_bytes
from locusnet.eqtl.missing import tested_alone
from locusnet.eqtl.significance import with_tests
from locusnet.io.genotypes import BLOCK_CELLS
from locusnet.model.folds import drawing_order
from locusnet.model.null import NullModel
from locusnet.model.windows import indices_in
from locusnet.runtime import Job, random_stream
from locusnet.runtime.memory import require_memory
from locusnet.statistics import log10_p_of_t


def permutation_tests(
    null: NullModel, genes: Indices, cis: list[Indices] | None, permutations: int, seed: int
) -> pd.DataFrame:
    """A row for each gene with a candidate that varies: the best pair, variants, p_permutation, p and its shapes.

    The candidates are each gene's `cis` variants or, without these, all.
    """
    size = 4 * null.n * (null.job.threads + 1) + 48 * min(len(genes), MOST_GENES_AT_ONCE)
    require_memory(size * permutations, f"Making {permutations:,} permutations", "Ask for fewer")
    null = null.reordered(drawing_order(null))
    stream = int(random_stream(seed).integers(2**63))
    if cis is None:
        everywhere = null.in_map_order(np.arange(len(null.study.variants)))
        shares = np.array_split(np.arange(len(genes)), -(-len(genes) // MOST_GENES_AT_ONCE))
        blocks = [(local_indices, everywhere) for local_indices in shares]
    else:
        blocks = list(batches(null.study, genes, cis, size=2))  # Each block draws its null again.

    def permute_block(block: int, job: Job) -> pd.DataFrame:
        local_indices, wanted = blocks[block]
        windows = None if cis is None else [cis[index] for index in local_indices]
        return _permute(null.on(job), genes[local_indices], wanted, windows, permutations, stream)

    sizes, keys = [len(local_indices) for local_indices, _ in blocks], [local_indices for local_indices, _ in blocks]
    held = size * permutations + (32 * BLOCK_CELLS if cis is None else block_bytes(null, blocks))
    parts = null.job.spread("Permuting", permute_block, len(blocks), sizes=sizes, bytes_each=held, keys=keys)
    tests = pd.concat(parts, ignore_index=True)
    # Far out in the tail the fitted shape can claim more, but the best of several is no rarer than one of them.
    p = np.maximum(tests["p"], nominal := 10 ** np.maximum(tests["log10_p"], -300))
    if "ranks" in null.skipped:
        return tests.assign(p=p)
    # The best pair's p-value then holds for any distribution of the gene, and so does Bonferroni's bound.
    counts = pd.Series(null.distinct_counts(cis) if cis else len(null.distinct), genes)
    return tests.assign(p=np.minimum(p, nominal * counts[tests["gene"]].to_numpy()))


def _permute(
    null: NullModel, genes: Indices, variants: Indices, windows: list[Indices] | None, permutations: int, stream: int
) -> pd.DataFrame:
    responses = null.adjust_genes(genes)
    pieces = list(null.pieces(variants)) if windows is None else [null.in_map_order(variants)]
    r2, permuted = np.full(len(genes), -1.0), np.zeros((permutations, len(genes)))
    best: dict[str, np.ndarray] = {}
    for step, indices in enumerate(pieces):
        own = [np.sort(found) for found in indices_in(indices, windows or [])]
        run = null.job.run("Permuting", 100 * step, 100 * len(pieces), 100)
        calls = null.adjust_variants(indices)
        pair, top, tops = _core.permute_best(calls, responses, null.basis, own, permutations, stream, run)
        better = (pair["variant"] >= 0) & (top > r2 * (1 + 1e-9))  # Of tied variants, the first stays.
        pair["variant"][better] = indices[pair["variant"][better]]
        best = {name: np.where(better, column, best.get(name, column)) for name, column in pair.items()}
        r2, permuted = np.where(better, top, r2), np.fmax(permuted, tops)

    part = pd.DataFrame(best).assign(gene=genes, variants=len(variants) if windows is None else list(map(len, windows)))
    if not null.is_plain:
        # Permuted, a gene's missing values no longer meet the variant's. So it claims no more than its own samples do.
        tested = np.flatnonzero(r2 >= 0)
        for pairs, found, df in tested_alone(null, genes[tested], best["variant"][tested]):
            z2 = np.nan_to_num(df * np.log1p((found[:, 0] / found[:, 1]) ** 2 / df))
            r2[tested[pairs]] = np.minimum(r2[tested[pairs]], -np.expm1(-z2 / (null.n - null.covariates - 2)))
    # Ties are common with few genotype classes, and their sums run in another order.
    part["p_permutation"] = (1 + (permuted >= r2 * (1 - 1e-5)).sum(axis=0)) / (1 + permutations)
    df = null.n - null.covariates - 2
    a, b = _beta_shapes(permuted, df)
    part["p"] = special.betainc(a, b, special.betainc(df / 2, 0.5, np.maximum(1 - r2, 0)))
    part["beta_a"], part["beta_b"] = a, b
    return with_tests(null, part.fillna({"p": part["p_permutation"]})[r2 >= 0])


@lru_cache(maxsize=1)
def _log_p_table(df: int) -> tuple[Floats, Floats]:
    """log p against the log odds of r^2. Reading it is right to six digits, and far cheaper than computing each."""
    log_odds = np.arange(-40, 20, 0.002)
    return log_odds, np.log(10) * log10_p_of_t(np.sqrt(df * np.exp(log_odds)), df)


def _beta_shapes(permuted: Floats, df: int) -> tuple[Floats, Floats]:
    """The smallest of many null p-values follows a beta distribution, which reaches further than counting can."""
    nominal = np.exp(np.clip(np.interp(special.logit(permuted), *_log_p_table(df)), -690, -1e-12))
    log_p, log_rest = np.log(nominal).mean(axis=0), np.log1p(-nominal).mean(axis=0)
    mean, variance = nominal.mean(axis=0), nominal.var(axis=0)
    with np.errstate(all="ignore"):  # A degenerate null gives NaN, and the counted p-value stands in.
        a, b = np.array([mean, 1 - mean]) * (mean * (1 - mean) / variance - 1)
        for _ in range(30):  # Newton's method for the maximum likelihood, from the moments.
            slope_a = log_p - special.digamma(a) + special.digamma(a + b)
            slope_b = log_rest - special.digamma(b) + special.digamma(a + b)
            both = special.polygamma(1, a + b)
            curve_a, curve_b = special.polygamma(1, a) - both, special.polygamma(1, b) - both
            determinant = curve_a * curve_b - both**2
            before = a
            a = np.maximum(a + (curve_b * slope_a + both * slope_b) / determinant, a / 2)
            b = np.maximum(b + (curve_a * slope_b + both * slope_a) / determinant, b / 2)
            if not (np.abs(a / before - 1) > 1e-11).any():
                break
    return a, b
