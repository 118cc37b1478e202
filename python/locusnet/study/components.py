"""Principal components of the samples."""

from locusnet.study.pca import Components, decompose
from locusnet.study.study import Study, require_study


def principal_components(study: Study, of: str = "genotypes", count: int = 2) -> Components:
    """The `count` leading components `of` the autosomal "genotypes" or the "expression", or as many as there are.

    Every variant or gene is standardised, and a missing value counts as the mean. Covariates are not removed.
    """
    require_study(study)
    return decompose(study, of, count)
