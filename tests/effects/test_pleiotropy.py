import numpy as np
import pytest
from scipy import optimize, stats

import locusnet as ln


def test_disagreement_is_the_least_anderson_rubin_statistic():
    rng = np.random.default_rng(0)
    variants = rng.binomial(2, 0.4, (400, 4))
    x = variants.sum(axis=1) + 0.5 * rng.normal(size=400)
    y = 0.15 * (variants[:, 0] - variants[:, 1]) + rng.normal(size=400)
    result = ln.select_genes(ln.Study(genotypes=variants, expression=x[:, None], traits=y), "trait")
    variants, x, y = (part - part.mean(axis=0) for part in (variants, x, y))

    def ratio(effect):
        rest = np.linalg.lstsq(variants, y - effect * x, rcond=None)[1][0]
        return np.sum((y - effect * x) ** 2) / rest - 1

    least = optimize.minimize_scalar(ratio, bounds=(-2, 2), method="bounded").fun
    assert result.genes["p"].iloc[0] > 0.05
    assert result.genes["pleiotropy_p"].iloc[0] == pytest.approx(stats.f.sf(least * 395 / 3, 3, 395), rel=1e-5)


def study_of(trait_from, seed):
    """Gene 0 has one eQTL, gene 1 has three, and the rest have one each."""
    rng = np.random.default_rng(seed)
    calls, hidden = rng.binomial(2, 0.4, (500, 60)), rng.normal(size=500)
    x = calls[:, 10:18] + rng.normal(size=(500, 8))
    x[:, 1] += calls[:, 0] + calls[:, 1] + hidden
    study = ln.Study(genotypes=calls, expression=x, traits=trait_from(calls, x, hidden) + rng.normal(size=500))
    return ln.select_genes(study, "trait").genes


def test_a_direct_effect_of_a_genes_only_eqtl_is_not_the_genes():
    runs = [study_of(lambda calls, x, hidden: 0.7 * calls[:, 10], seed).iloc[0] for seed in range(4)]
    assert all(gene["p"] < 1e-6 for gene in runs)
    assert sum(gene["status"] == "uncorroborated" and gene["q"] > 0.05 and not gene["selected"] for gene in runs) >= 3
    assert study_of(lambda calls, x, hidden: 0.7 * x[:, 0], 0)["selected"].iloc[0]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("confounding", [0, 0.5, -0.5])
def test_a_plain_cause_with_one_eqtl_is_found(confounding, binary):
    rng = np.random.default_rng(0)
    calls, hidden = rng.binomial(2, 0.4, (400, 20)), rng.normal(size=400)
    x = calls[:, :6] + rng.normal(size=(400, 6))
    x[:, 0] += hidden
    y = 0.7 * x[:, 0] + confounding * hidden + rng.normal(size=400)
    study = ln.Study(genotypes=calls, expression=x, traits=1.0 * (y > np.median(y)) if binary else y)
    assert (ln.select_genes(study, "trait").genes["q"] < 0.05).tolist() == [True] + [False] * 5


def test_one_direct_instrument_of_three_is_noticed():
    gene = study_of(lambda calls, x, hidden: 0.7 * calls[:, 0] + hidden, 0).iloc[1]
    assert gene["pleiotropy_p"] < 1e-3
    assert not gene["selected"]


def test_a_cause_that_a_confounder_hides_is_found_by_its_several_loci():
    gene = study_of(lambda calls, x, hidden: 0.5 * x[:, 1] - hidden, 0).iloc[1]
    assert gene["selected"]
    assert gene["pleiotropy_p"] > 0.01
    assert gene["iv_low"] < 0.5 < gene["iv_high"]
    assert gene["naive_effect"] < gene["iv_low"]


def test_a_lone_eqtl_is_enough_where_a_direct_locus_would_hardly_meet_one():
    rng = np.random.default_rng(0)
    calls, hidden = rng.binomial(2, 0.3, (500, 600)), rng.normal(size=500)
    x = calls[:, 0] + hidden + rng.normal(size=500)
    study = ln.Study(genotypes=calls, expression=x[:, None], traits=0.5 * x - hidden + rng.normal(size=500))
    assert ln.select_genes(study, "trait").genes["selected"].all()
