import numpy as np

from locusnet import _core


def test_collinear_genes_are_those_of_the_full_correlation_matrix():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(600, 200)) * (rng.random((600, 200)) < np.geomspace(0.01, 1, 200))
    z = z[:, rng.integers(200, size=700)] * rng.choice([-2, 1], 700)
    z += rng.normal(size=z.shape) * z.std(axis=0) * rng.uniform(0, 0.4, 700)
    z -= z.mean(axis=0)
    collinear, expected, free = np.corrcoef(z.T) ** 2 >= 0.9, np.arange(700), np.ones(700, dtype=bool)
    for gene in range(700):
        if free[gene]:
            members = collinear[gene] & free
            expected[members], free[members] = gene, False
    assert 200 < len(set(expected)) < 600
    assert _core.Terms(z[:, 0], z, z, 599).collinear_groups().tolist() == expected.tolist()
