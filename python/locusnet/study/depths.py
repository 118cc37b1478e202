"""Read counts: telling them from other expression values, and each sample's sequencing depth."""

import numpy as np
import pandas as pd

from locusnet._types import Floats
from locusnet.errors import InputError, examples
from locusnet.io.log import Step

FEWEST_GENES = 10
"""To tell a sample's depth from the effects on its genes."""
_HIGHEST_LOG = 35


def looks_like_counts(expression: pd.DataFrame) -> bool:
    """Never negative, reaching beyond 100, and two of: often whole, skewed, and with a depth that varies.

    Estimated counts are not all whole. TPM are skewed too, but every sample has the same total.
    """
    everything = expression.to_numpy()
    if not everything.size or not np.fmax.reduce(everything, axis=None) > 100 or (everything < 0).any():
        return False
    values = everything[:, expression.columns.argsort()[:: 1 + expression.shape[1] // 2000]]
    if not len(positive := values[values > 0]):
        return False
    is_whole, is_skewed = (positive % 1 == 0).mean() > 0.25, positive.mean() > 1.3 * np.median(positive)
    if is_whole == is_skewed:
        return bool(is_whole)
    totals = np.nansum(everything, axis=1)
    depths, noise = _log_depths(values[totals > 0])
    return bool(np.log(totals[totals > 0]).std() > 0.1 and np.nanstd(depths) > max(0.1, 2 * noise))


def looks_like_logs(expression: pd.DataFrame) -> bool:
    """Small, and mostly with fractions."""
    values = expression.to_numpy()[:, :: 1 + expression.shape[1] // 2000]
    values = values[~np.isnan(values) & (values != 0)]
    return len(values) > 0 and values.max() < _HIGHEST_LOG and bool((values % 1 != 0).mean() > 0.75)


def log_normalised(expression: pd.DataFrame) -> tuple[Floats, Step]:
    """See `normalise_counts`."""
    counts = expression.to_numpy()
    totals = np.nansum(counts, axis=1)
    depth = np.exp(_log_depths(counts)[0])
    if (failed := (totals <= 1e-3 * np.median(totals)) | np.isnan(depth)).any():
        whose = (
            f"Sample {examples(expression.index[failed])} has"
            if failed.sum() == 1
            else f"Samples {examples(expression.index[failed])} have"
        )
        raise InputError(f"{whose} no reads, or hardly any. Remove failed libraries from the expression.")
    step = Step("read counts", f"divided by depth, which varies {depth.max() / depth.min():.1f}-fold, then log2(1 + x)")
    return np.log2(1 + counts / depth[:, None]), step


def _log_depths(counts: Floats) -> tuple[Floats, float]:
    """Each sample's, and its standard error: from the genes with reads in every sample or, if few, in most."""
    shares = (counts > 0).mean(axis=0)
    used = shares == 1 if (shares == 1).sum() >= min(FEWEST_GENES, len(shares) / 2) else shares >= shares.max() / 2
    own = counts[:, used & (shares > 0)]
    logs = pd.DataFrame(np.log(np.where(own > 0, own, np.nan)))
    ratios = logs - logs.mean()
    depths = ratios.median(axis=1)
    spread = 1.86 * ratios.iloc[:, :200].sub(depths, axis=0).abs().median(axis=1).median()
    return depths.to_numpy(), float(spread / np.sqrt(max(1, ratios.shape[1])))
