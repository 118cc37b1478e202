"""Finding samples whose expression does not belong with their genotypes."""

import numpy as np
import pandas as pd
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.errors import counted
from locusnet.io.log import Step
from locusnet.runtime import Job
from locusnet.runtime.memory import require_memory
from locusnet.statistics import normal_scores
from locusnet.study.linkage import mean_only, standardised
from locusnet.study.study import Study, require_study

_MIN_R2 = 0.3
_MIN_EQTLS = 10
_MAX_EQTLS = 300
_MAX_ROUTINE_SAMPLES = 3000
_MAX_LD = 0.5
_LEVEL = 1e-3  # Of accusing any sound sample of having another's RNA.
_CAP = 16.0  # A residual counts up to four standard deviations, so one wild value cannot outvote the others.


def find_swaps(study: Study, *, threads: int | None = None) -> pd.DataFrame:
    """Samples whose expression at strong eQTLs does not follow their own genotypes.

    Indexed by sample, with `best_match` (missing if no sample's genotypes fit), and the mean squared standardised
    residuals `own_distance` (about 1 for a correct sample) and `best_distance`. `attrs["eqtls"]` is the number of
    eQTLs; under 10, nothing is checked. `threads` is how many cores to use; by default, all that are available.
    """
    require_study(study)
    n = len(study.samples)
    expression = standardised(study.expression.to_numpy())
    # An outlier that carries a rare allele would pass for a strong eQTL.
    heavy = _core.normality(expression, study.expression.count().to_numpy())[0]
    expression[:, heavy] = standardised(normal_scores(study.expression.loc[:, heavy]).to_numpy()) if heavy.any() else 0
    basis = np.linalg.qr(standardised(study.covariates.to_numpy()))[0]
    with Job(threads) as job:
        genes, calls = _strong_eqtls(study, standardised(expression - basis @ (basis.T @ expression)), job)
    table = pd.DataFrame({"best_match": study.samples, "own_distance": 0.0, "best_distance": 0.0}, study.samples)
    swapped = np.zeros(n, dtype=bool)
    if len(genes) >= _MIN_EQTLS:
        require_memory(24 * n * n, f"Comparing {n:,} samples with one another", "Check a subset of the samples")
        seen = study.expression.iloc[:, genes].notna().to_numpy()
        values, predicted = _standardised_fits(expression[:, genes], calls, basis)
        by_gene = np.ascontiguousarray(predicted.T)
        # Expression in rows, genotypes in columns. A row at a time stays in the cache.
        distance = np.array(
            [has @ np.minimum((by_gene - row[:, None]) ** 2, _CAP) for row, has in zip(values, seen, strict=True)]
        )
        own, best, rival = distance.diagonal(), distance.min(axis=1), distance.argmin(axis=1)
        # Half a distance is a log likelihood, and the best of n rivals gains about log n by chance.
        swapped = ((own - best) / 2 > 2 * np.log(n) + 5) & (own > 1.5 * best)
        matched = swapped & ~_does_not_follow(values, predicted[rival] * seen, 3)
        # A noisy sample is far from every genotype too, but still follows its own.
        foreign = _does_not_follow(values, predicted * seen, -special.ndtri(_LEVEL / n), 0.5) & (best < own)
        swapped |= foreign & (own > 1.5 * np.median(own))
        table["best_match"] = study.samples[rival].where(matched | (swapped & ~foreign))
        table["own_distance"], table["best_distance"] = own / len(genes), best / len(genes)
    table = table[swapped]
    table.attrs["eqtls"] = len(genes)
    return table


def _standardised_fits(expression: Floats, calls: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """Each gene free of the covariates, and what its variant predicts, both in standard deviations of the residual."""
    values, predicted = np.empty_like(expression), np.empty_like(expression)
    for gene, (y, call) in enumerate(zip(expression.T, calls.T, strict=True)):
        effects = np.linalg.lstsq(np.column_stack([call, basis]), y, rcond=None)[0]
        values[:, gene], predicted[:, gene] = y - basis @ effects[1:], effects[0] * call
    scale = np.sqrt(np.maximum(np.mean((values - predicted) ** 2, axis=0), 1e-12))
    return values / scale, predicted / scale


def _does_not_follow(values: Floats, predicted: Floats, least_z: float, most_slope: float = 1) -> Mask:
    """Whether a sample's expression rises with the prediction, over the eQTLs, by a slope clearly below 1."""
    squares = np.maximum((predicted**2).sum(axis=1), 1e-12)
    slope = (values * predicted).sum(axis=1) / squares
    # Were the prediction right, the noise would be what it leaves: more in a noisy sample, and never less than usual.
    noise = np.maximum(np.median((values - slope[:, None] * predicted) ** 2, axis=1) / 0.455, 1)
    return np.asarray((slope < most_slope) & (1 - slope > least_z * np.sqrt(noise / squares)))


def _strong_eqtls(study: Study, expression: Floats, job: Job) -> tuple[Indices, Floats]:
    """Genes with a strong best variant, at most one to a locus, and those variants' standardised calls."""
    n, count = expression.shape
    first, last = np.zeros(count), np.full(count, np.inf)
    if study.has_positions:  # Only blocks that reach a gene's cis window are tried, which saves most of the work.
        first, last = np.array([(near[0], near[-1]) if len(near) else (-1, -1) for near in study.cis_variants()]).T
    beyond_chance = 1 - np.exp(-2 * np.log(100 * max(1, count * len(study.variants))) / n)
    least = min(max(_MIN_R2, beyond_chance), 1 - 1e-12)
    min_t, basis = np.sqrt(max(n - 2, 1) * least / (1 - least)), mean_only(n)
    step, only_mean = (
        2000 if study.has_positions else 8000,
        _core.NullModel(np.arange(n), basis[:, :0], None, 0, [], False),
    )

    def best_pairs(block: int, own: Job) -> tuple[Indices, Indices, Floats]:
        columns = np.arange(block * step, min((block + 1) * step, len(study.variants)))
        if not len(genes := np.flatnonzero((first <= columns[-1]) & (last >= columns[0]))):
            return genes, genes, np.empty(0)
        run = own.run()
        x, y = study.genotypes.adjusted(columns, only_mean, run), _core.adjust(expression, basis, [], genes, run)
        pairs = _core.scan(x, y, basis, min_t, len(columns) * len(genes), [], run) or {}
        fit = pairs["effect"] ** 2 / (pairs["effect"] ** 2 + (n - 2) * pairs["se"] ** 2)
        order = np.argsort(-fit, kind="stable")
        best = order[np.unique(pairs["gene"][order], return_index=True)[1]]
        return genes[pairs["gene"][best]], columns[pairs["variant"][best]], fit[best]

    r2, variant = np.zeros(count), np.zeros(count, dtype=np.intp)
    blocks, held = -(-len(study.variants) // step), 12 * n * (step + count)
    for genes, variants, fit in job.spread(
        "Looking for swapped samples", best_pairs, blocks, bytes_each=held, here=True
    ):
        better = fit > r2[genes]
        r2[genes[better]], variant[genes[better]] = fit[better], variants[better]
    genes = np.argsort(-r2)[: min(np.count_nonzero(r2), 10 * _MAX_EQTLS)]
    calls = standardised(study.genotypes.read(variant[genes]))
    linked = (calls.T @ calls) ** 2 > _MAX_LD
    kept: list[int] = []
    for at in range(len(genes)):
        if len(kept) < _MAX_EQTLS and not linked[at, kept].any():
            kept.append(at)
    return genes[kept], calls[:, kept]


def swap_report(study: Study, threads: int | None = None) -> Step:
    """`find_swaps` as a line of the log."""
    if len(study.samples) > _MAX_ROUTINE_SAMPLES:  # The work grows with the square of their number.
        return Step("sample swaps", f"not checked above {_MAX_ROUTINE_SAMPLES:,} samples; call find_swaps to do so")
    swaps = find_swaps(study, threads=threads)
    count = swaps.attrs["eqtls"]
    if count < _MIN_EQTLS:
        return Step("sample swaps", f"not checked: it needs {_MIN_EQTLS} strong eQTLs, and the study has {count}")
    if swaps.empty:
        return Step("sample swaps", f"none found, at {count} strong eQTLs")
    alone = int(swaps["best_match"].isna().sum())
    faults = {"fits another's genotypes better": len(swaps) - alone, "fits no genotypes in the study": alone}
    said = ", and ".join(f"the expression of {counted(n, 'sample')} {fault}" for fault, n in faults.items() if n)
    names = tuple(f"{sample} fits {match}" for sample, match in swaps["best_match"].fillna("no sample").items())
    return Step("sample swaps", f"at {count} strong eQTLs, {said}; correct or remove them", 0, names, warning=True)
