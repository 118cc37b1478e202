"""Whether chains agree: rank-normalised split R-hat and bulk effective sample size (Vehtari et al. 2021)."""

import numpy as np
import pandas as pd

from locusnet._types import Floats
from locusnet.statistics import normal_scores

MOST_R_HAT, LEAST_ESS, MOST_PIP_RANGE = 1.1, 100, 0.5


def r_hat(draws: Floats) -> float:
    """Of chains by draws: the worse of the location's and the spread's."""
    halves = _halves(draws)
    folded = np.abs(halves - np.median(halves))
    return float(np.fmax(_plain_r_hat(_normal_scores(halves)), _plain_r_hat(_normal_scores(folded))))


def effective_size(draws: Floats) -> float:
    """By Geyer's initial monotone sequence."""
    z = _normal_scores(_halves(draws))
    length = z.shape[1]
    spectrum = np.fft.rfft(z - z.mean(axis=1, keepdims=True), 2 * length)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:, :length].mean(axis=0) / length
    within, total = covariance[0] * length / (length - 1), covariance[0] + z.mean(axis=1).var(ddof=1)
    if total == 0:
        return np.nan
    correlation = np.append(1.0, 1 - (within - covariance[1:]) / total)
    pairs = correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return float(z.size / max(time, 1 / np.log10(z.size)))


def diagnose(traces: dict[str, Floats]) -> pd.DataFrame:
    """A row for each quantity. One that never changes is "constant", which is no failure."""
    rows = {}
    for name, draws in traces.items():
        if np.ptp(_halves(draws)) <= 1e-12 * np.abs(draws).max():
            rows[name] = draws.mean(), 0.0, np.nan, np.nan, "constant"
            continue
        agreement, size = r_hat(draws), effective_size(draws)
        status = "chains disagree" if agreement > MOST_R_HAT else "too few draws" if size < LEAST_ESS else "ok"
        rows[name] = draws.mean(), draws.std(), agreement, size, status
    columns = ["mean", "sd", "r_hat", "ess", "status"]
    return pd.DataFrame(rows.values(), index=pd.Index(list(rows), name="quantity"), columns=columns)


def doubts(diagnostics: pd.DataFrame, pip_ranges: Floats) -> list[str]:
    """What speaks against convergence, as phrases."""
    status, found = diagnostics["status"], []
    if (status == "chains disagree").any():
        found.append(f"R-hat is {diagnostics['r_hat'].max():.2f} for {diagnostics['r_hat'].idxmax()}")
    elif (status == "too few draws").any():
        found.append(f"{diagnostics['ess'].idxmin()} has only {diagnostics['ess'].min():.0f} effective draws")
    if count := np.count_nonzero(pip_ranges > MOST_PIP_RANGE):
        found.append(f"chains differ by over {MOST_PIP_RANGE} in {count:,} of the probabilities (see pip_range)")
    return found


def are_stuck(pip_ranges: Floats) -> bool:
    """Whether chains keep to different answers so firmly that a run a few times as long would not reconcile them."""
    return bool(np.count_nonzero(pip_ranges > 0.9) >= 5)


def _halves(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.vstack([draws[:, :half], draws[:, -half:]])


def _normal_scores(draws: Floats) -> Floats:
    return normal_scores(pd.DataFrame(draws.ravel()), 3 / 8).to_numpy().reshape(draws.shape)


def _plain_r_hat(z: Floats) -> float:
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.sqrt(1 - 1 / z.shape[1] + z.mean(axis=1).var(ddof=1) / z.var(axis=1, ddof=1).mean()))
