from functools import partial

import pytest

import locusnet as ln


@pytest.fixture(scope="package")
def truth():
    return ln.simulate.scattered_eqtls(150, 8, 20, share=0.06, density=0.25, seed=3)


@pytest.fixture(scope="package")
def sample():
    """Long enough to converge on `truth`."""
    return partial(ln.sample_posterior, chains=2, burn_in=100, draws=400, threads=1)


@pytest.fixture(scope="package")
def result(truth, sample):
    return sample(truth.study)
