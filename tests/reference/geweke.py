"""Geweke's (2004) test: if sweeps alternate with new data drawn from the chain's state, the chain follows the prior."""

import numpy as np
from scipy import special

from reference.posterior import RUN, allowed_graphs, entry_probabilities, graph_prior, sampler_of

SAMPLES, GENES, VARIANTS = 4, 4, 3
OPTIONS = {"centred": False, "burn_in": 0, "visits": 1.5, "noise_scale": 3.0, "most_parents": 2, "most_variants": 2}


def _new_genes(chain, g, shared, rng):
    _, _, effect_scale, noise_scale = chain.hyperparameters
    variants, mixing, sd = chain.variants, np.eye(GENES), np.empty(GENES)
    for gene, parents in enumerate(chain.parents):
        variance = noise_scale / 2 / rng.gamma((3 + len(parents)) / 2)
        mixing[parents, gene], sd[gene] = (
            rng.normal(0, np.sqrt(variance / noise_scale), len(parents)),
            np.sqrt(variance),
        )
    noise = rng.standard_normal((SAMPLES, GENES))
    if shared:
        noise += g[:, variants[0]] @ rng.normal(0, np.sqrt(effect_scale), (len(variants[0]), GENES))
    x = noise * sd @ np.linalg.inv(mixing)
    for gene, effects in enumerate(chain.effects):
        x[:, gene] += g[:, variants[gene]] @ effects
    return x


def _prior_means(model, rng):
    graphs = allowed_graphs(GENES, model, **OPTIONS)
    edges = special.softmax(graph_prior(graphs, model)) @ [sum(map(len, graph)) for graph in graphs]
    rates = entry_probabilities(model, VARIANTS, 1 if model == "jdag_rows" else GENES, rng, 1_000_000)
    acting = rng.random(rates.shape) < rates
    acting = acting[(acting.sum(axis=1) <= OPTIONS["most_variants"]).all(axis=1)]
    log_scale = np.log(100 / SAMPLES) / 2 if model == "jdag_rows" else np.log(5) - special.digamma(2)
    return np.array([edges, acting.sum(axis=(1, 2)).mean(), acting[:, 0].sum(axis=1).mean(), log_scale])


def geweke_scores(model, steps, seed=0):
    """z-scores of the numbers of edges, of eQTLs and of the first variant's genes, and of the log effect scale."""
    rng = np.random.default_rng(seed)
    g = np.asfortranarray(0.3 * (rng.normal(size=(SAMPLES, VARIANTS)) + 1))
    chain = sampler_of(np.ones((SAMPLES, GENES)), g, model, **OPTIONS).start(0)
    seen = np.empty((steps, 4))
    for step in range(steps):
        sampler_of(_new_genes(chain, g, model == "jdag_rows", rng), g, model, **OPTIONS).advance([chain], step + 1, RUN)
        variants = [variant for own in chain.variants for variant in own]
        seen[step] = sum(map(len, chain.parents)), len(variants), variants.count(0), np.log(chain.hyperparameters[2])
    batches = seen.reshape(25, -1, 4).mean(axis=1)
    return (batches.mean(axis=0) - _prior_means(model, rng)) / (batches.std(axis=0, ddof=1) / np.sqrt(len(batches)))
