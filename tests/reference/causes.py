"""Traits that are planted in real genotypes and real expression, with or without a causal gene."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

import locusnet as ln
from reference import real

STRONG = 0.25  # The share of a gene's variance that a strong eQTL explains.


@dataclass(frozen=True)
class Panel:
    tables: dict
    calls: np.ndarray
    """Free of the covariates and standardised, as are `genetic` and `rest`, the two parts of each gene."""
    genetic: np.ndarray
    rest: np.ndarray
    r2: np.ndarray
    spread: np.ndarray
    """The standard deviation of each gene's non-genetic part, in its own units."""


def _scaled(values):
    values = values - values.mean(axis=0)
    return values / np.maximum(values.std(axis=0), 1e-12)


def _panel(tables, place):
    calls, genes = tables["genotypes"], tables["expression"]
    tables = tables | {"expression": (genes := genes.fillna(genes.mean()))}
    known = np.column_stack([np.ones(len(calls)), tables.get("covariates", np.empty((len(calls), 0)))])
    g, x = (
        part - known @ np.linalg.lstsq(known, part)[0] for part in (calls.fillna(calls.mean()).values, genes.values)
    )
    g = _scaled(g)
    best = np.abs(g.T @ x).argmax(axis=0)
    rest = x - g[:, best] * (slope := (g[:, best] * x).mean(axis=0))
    if place:
        tables["genes"] = real.placed_at(tables["variants"], calls.columns[best], genes.columns)
    return Panel(tables, g, g[:, best] * np.sign(slope), _scaled(rest), slope**2 / x.var(axis=0), rest.std(axis=0))


@cache
def panel(data, name):
    """The mice of Tian et al. (2015), "islet" or "gastroc", with each probe placed at its best marker; 300 genes of the
    "lines" of GEUVADIS (Lappalainen et al. 2013); or every tenth gene of the "yeast" of Brem and Kruglyak (2005)."""
    if name == "lines":
        calls, genes = (real.table(data / "human_geuvadis_eur", part) for part in ("genotypes", "expression"))
        return _panel({"genotypes": calls, "expression": genes.iloc[:, :300]}, place=False)
    if name == "yeast":
        study = real.yeast(data, every=10)
        tables = {"genotypes": study.dosages(), "expression": study.expression}
        return _panel(tables | {"variants": study.variants, "genes": study.genes}, place=False)
    tables = real.cross(data) | {"expression": real.table(data / "mouse_b6btbr", f"expression_{name}")}
    autosomal = tables["variants"].index[tables["variants"]["chr"] != "X"]
    kept = {"genotypes": tables["genotypes"][autosomal], "variants": tables["variants"].loc[autosomal]}
    return _panel(tables | kept, place=True)


def insulin_residuals(data):
    """What sex and the locus on chromosome 2 leave of the mice's insulin. Many islet genes go with it."""
    traits, calls = (real.table(data / "mouse_b6btbr", part) for part in ("traits", "genotypes"))
    y, locus = (part.fillna(part.mean()) for part in (traits["log10_insulin_10wk"], calls["rs13476832"]))
    known = np.column_stack([np.ones(len(y)), traits["male"], locus])
    return _scaled(y.to_numpy() - known @ np.linalg.lstsq(known, y)[0])


def planted_trait(
    panel, seed, *, cause=0.0, loci=0, direct=0.2, reacting=0, reaction=0.4, confounder=None, error=0.0, cases=0
):
    """A simulation whose trait has a variance of 1.

    `cause` is the share that passes from a strong eQTL through its gene, and `direct` that of so many direct `loci`.
    The trait moves `reacting` other genes by `reaction` of their non-genetic standard deviation. A `confounder` makes
    half of the rest. `error` is the share of the cause's non-genetic variance that is error of measurement. With
    `cases`, so many samples with the highest values are cases.
    """
    rng, (n, p) = np.random.default_rng(seed), panel.rest.shape
    genes, y, others = panel.tables["expression"].copy(), np.zeros(n), np.arange(p)
    effects = pd.Series(0.0, genes.columns)
    if cause:
        gene = rng.choice(np.flatnonzero(panel.r2 > STRONG))
        own = np.sqrt((1 - panel.r2[gene]) / panel.r2[gene] * (1 - error))
        y += np.sqrt(cause) * (panel.genetic[:, gene] + own * panel.rest[:, gene])
        genes.iloc[:, gene] += panel.spread[gene] * (
            (np.sqrt(1 - error) - 1) * panel.rest[:, gene] + np.sqrt(error) * rng.normal(size=n)
        )
        effects.iloc[gene] = np.sqrt(cause * (1 - panel.r2[gene]) / panel.r2[gene]) / panel.spread[gene]
        others = np.delete(others, gene)
    if loci:
        chosen = rng.choice(panel.calls.shape[1], loci, replace=False)
        y += np.sqrt(direct) * _scaled(panel.calls[:, chosen] @ rng.choice([-1, 1], loci))
    noise = rng.normal(size=n) if confounder is None else (rng.normal(size=n) + confounder) / np.sqrt(2)
    y += np.sqrt(1 - y.var()) * noise
    moved = rng.choice(others, reacting, replace=False)
    genes.iloc[:, moved] += np.outer(y, reaction * panel.spread[moved] * rng.choice([-1, 1], reacting))
    trait = pd.DataFrame({"trait": 1.0 * (y >= np.sort(y)[-cases]) if cases else y}, genes.index)
    study = ln.Study(**panel.tables | {"expression": genes}, traits=trait)
    return ln.simulate.Simulation(study=study, eqtls=pd.DataFrame(), effects=effects)


def rare_instruments(seed, *, samples=300, genes=100, cases=6, frequency=(0.01, 0.05)):
    """No gene is causal, and each has one rare eQTL. The trait has so many `cases` or, with none, a heavy tail."""
    rng = np.random.default_rng(seed)
    calls = rng.binomial(2, rng.uniform(*frequency, genes), (samples, genes))
    x = 2.5 * calls + rng.normal(size=calls.shape)
    y = 1.0 * (rng.permutation(samples) < cases) if cases else rng.lognormal(0, 1.5, samples)
    study = ln.Study(genotypes=calls, expression=x, traits=y)
    return ln.simulate.Simulation(study=study, eqtls=pd.DataFrame(), effects=pd.Series(0.0, study.genes.index))


def saved_model(truth, first):
    """The eQTL model of the first samples."""
    return ln.fit_eqtls(truth.study.subset(samples=truth.study.samples[:first]), folds=3, threads=1)


def without_expression(truth, first):
    """The samples after the first, with their genotypes and traits alone."""
    study = truth.study
    parts = {"variants": study.variants} if study.has_positions else {}
    parts |= {"covariates": study.covariate_table} if study.covariate_table.shape[1] else {}
    return replace(truth, study=ln.Study(genotypes=study.dosages().iloc[first:], traits=study.traits, **parts))
