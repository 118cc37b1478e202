"""Each eGene's own threshold for its pairs, as in the GTEx project: the p at which its best pair would just pass."""

import numpy as np
import pandas as pd
from scipy import special

from locusnet._types import Floats
from locusnet.eqtl.cis import is_cis
from locusnet.eqtl.cis_model import CisModel
from locusnet.eqtl.pairs import PairSearch

FDR = 0.05


def thresholds(best: pd.DataFrame, cis: CisModel) -> Floats:
    """For each gene's row of `permutation_tests`, with its q. NaN for those that are no eGenes."""
    passing = (best["q"] < FDR).to_numpy()
    # The largest p of a gene that the false discovery rate admits.
    level = cis.factors.uncorrected(best["gene"].to_numpy(), FDR * passing.sum() / len(best))
    own = special.betaincinv(best["beta_a"].to_numpy(), best["beta_b"].to_numpy(), level)
    return np.where(passing, np.fmax(own, 10 ** best["log10_p"].to_numpy() * (1 + 1e-6)), np.nan)


def with_significant_pairs(pairs: pd.DataFrame, cis: CisModel, threshold: Floats, max_p: float) -> pd.DataFrame:
    """The pairs at `max_p`, and those beyond it that pass their gene's `threshold`, which every gene has a place in."""
    wider, found = np.flatnonzero(threshold > max_p), []
    for white, own in cis.only(wider).groups():
        windows = [cis.windows[gene] for gene in own]
        more = PairSearch(white, float(threshold[own].max()), 0, "Finding significant pairs").in_windows(
            white, own, windows
        )
        found.append(more[more["log10_p"].to_numpy() <= np.log10(threshold[more["gene"].to_numpy()])])
    genes, variants = pairs["gene"].to_numpy(), pairs["variant"].to_numpy()
    return pd.concat(
        [pairs[~(np.isin(genes, wider) & is_cis(cis.windows, genes, variants))], *found], ignore_index=True
    )
