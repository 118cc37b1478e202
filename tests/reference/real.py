"""Studies on real genotypes or real expression, with the signals shuffled away or planted."""

import gzip
from functools import cache

import numpy as np
import pandas as pd

import locusnet as ln


@cache
def table(folder, name):
    return pd.read_csv(folder / f"{name}.csv.gz", index_col=0, dtype={"chr": str})


def named(values, samples, prefix="g"):
    return pd.DataFrame(values, samples, [f"{prefix}{j:04}" for j in range(np.shape(values)[1])])


def shuffled(frame, rng, groups=None):
    """Each column on its own, within any groups."""
    groups = np.zeros(len(frame)) if groups is None else np.asarray(groups)
    values = frame.to_numpy(copy=True)
    for group in np.unique(groups):
        values[groups == group] = rng.permuted(values[groups == group], axis=0)
    return pd.DataFrame(values, frame.index, frame.columns)


def placed_at(markers, variants, genes):
    """Positions that put each gene at a variant."""
    return markers.loc[variants].set_axis(genes).rename(columns={"cM": "start_cM"})


@cache
def _sibships(data):
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ids, pairs = table(data / "mouse_hs", "genotypes").index, table(data / "mouse_hs", "relationship").reset_index()
    links = coo_array((pairs["a"], [ids.get_indexer(pairs[end]) for end in ("id1", "id2")]), shape=(len(ids),) * 2)
    return connected_components(links, directed=False)[1]


def sibs(data, seed=0, families=70, size=6, genes=238):
    """Sibships of heterogeneous stock mice (Valdar et al. 2006), and each mouse's family.

    A "gene" is a real trait with whole sibships exchanged: relatives resemble each other, and no variant acts.
    """
    rng, folder, labels = np.random.default_rng(seed), data / "mouse_hs", _sibships(data)
    traits = table(folder, "traits").select_dtypes(float)
    traits = traits.loc[:, (traits.isna().mean() < 0.15) & (traits.nunique() > 30)]
    members = [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) >= size)]
    rows = np.array([rng.choice(members[k], size, replace=False) for k in rng.permutation(len(members))[:families]])
    columns = [traits.iloc[rng.permutation(rows).ravel(), gene % traits.shape[1]] for gene in range(genes)]
    genotypes = table(folder, "genotypes").iloc[rows.ravel()]
    expression = named(np.column_stack(columns), genotypes.index)
    markers = table(folder, "markers").iloc[:, :2].set_axis(["chr", "cM"], axis=1)
    tables = {"genotypes": genotypes, "expression": (expression - expression.mean()).fillna(0) / expression.std()}
    places = placed_at(markers, rng.choice(markers.index, genes, replace=False), expression.columns)
    return tables | {"variants": markers, "genes": places}, pd.Series(np.arange(rows.size) // size, genotypes.index)


def cross(data):
    """Islets of the B6 x BTBR intercross (Tian et al. 2015), with sex as a covariate and the probes unplaced."""
    folder = data / "mouse_b6btbr"
    return {
        "genotypes": table(folder, "genotypes"),
        "expression": table(folder, "expression_islet"),
        "variants": table(folder, "markers")[["chr", "cM"]],
        "covariates": table(folder, "traits")[["male"]],
    }


def dominance_null(data, rng, missing=0.0):
    """The cross's genes with a strong eQTL, as their means in its three genotypes plus independent noise."""
    tables, genes = cross(data), {}
    best = ln.scan_eqtls(ln.Study(**tables), 1e-50, preset="plain").pairs.drop_duplicates("gene")
    for gene, variant in zip(best["gene"], best["variant"], strict=True):
        values = tables["expression"][gene]
        means = values.groupby(tables["genotypes"][variant]).transform("mean").fillna(values.mean())
        genes[gene] = (means + rng.normal(0, (values - means).std(), len(means))).mask(rng.random(len(means)) < missing)
    return tables | {"expression": pd.DataFrame(genes)}


def yeast(data, every=1):
    """The segregants of Brem and Kruglyak (2005)."""
    folder = data / "yeast_brem"
    files = {"genotypes": "genotypes", "variants": "markers", "expression": "expression", "genes": "genes"}
    study = ln.read_study(**{part: folder / f"{name}.csv.gz" for part, name in files.items()})
    kept = study.genes.index[::every]
    return ln.Study(
        genotypes=study.dosages(),
        expression=study.expression[kept],
        variants=study.variants,
        genes=study.genes.loc[kept],
    )


def populations(rng, n=200, m=1500, fst=0.15, admixed=False):
    """Genotypes of two populations by the model of Balding and Nichols, and each sample's share of the first."""
    ancestral = rng.uniform(0.1, 0.9, m)
    first, second = rng.beta(ancestral * (1 - fst) / fst, (1 - ancestral) * (1 - fst) / fst, (2, m))
    share = rng.beta(1, 1, n) if admixed else np.arange(n) % 2.0
    calls = rng.binomial(2, np.outer(share, first) + np.outer(1 - share, second))
    return named(calls, [f"s{i:04}" for i in range(n)], "v"), share


def inbred_families(rng, families=10, size=20, m=1500):
    """Recombinant inbred lines from crosses between 12 founders, and each line's family."""
    founders, family = rng.binomial(1, rng.uniform(0.2, 0.5, m), (12, m)), np.arange(families * size) // size
    parents = np.array([rng.choice(12, 2, replace=False) for _ in range(families)])[family]
    side = (np.cumsum(rng.random((len(family), m)) < 0.02, axis=1) + rng.integers(2, size=(len(family), 1))) % 2
    calls = 2 * np.where(side, founders[parents[:, 0]], founders[parents[:, 1]])
    return named(calls, [f"s{i:04}" for i in range(len(family))], "v"), family


def replicates(rng, lines=70, copies=3, m=1500):
    """Unrelated genotypes that are each there several times, and each sample's line."""
    line = np.arange(lines * copies) // copies
    calls = rng.binomial(2, rng.uniform(0.1, 0.5, m), (lines, m))[line]
    return named(calls, [f"s{i:04}" for i in range(len(line))], "v"), line


def structured(rng, design, genes):
    """A study with no eQTL, whose genes differ between ancestries, families of lines or replicated lines."""
    if design in ("pooled", "admixed"):
        calls, share = populations(rng, admixed=design == "admixed")
        background = np.outer(share / share.std(), rng.normal(0, 0.7, genes))
    else:
        calls, group = {"inbred lines": inbred_families, "replicates": replicates}[design](rng)
        background = rng.normal(size=(group.max() + 1, genes))[group]
    return ln.Study(genotypes=calls, expression=named(background + rng.normal(size=background.shape), calls.index))


def planted(rng, calls, genes, share, r2):
    """Normal genes, of which the first `share` have an eQTL that explains `r2`; and each gene's variant."""
    variants, values = rng.choice(calls.columns, genes), rng.normal(size=(len(calls), genes))
    causes = calls[variants[: (count := round(share * genes))]]
    effects = np.sqrt(r2) * ((causes - causes.mean()) / causes.std()).fillna(0).to_numpy()
    values[:, :count] = np.sqrt(1 - r2) * values[:, :count] + effects
    return named(values, calls.index), variants


def without(tables, *parts):
    return {name: part for name, part in tables.items() if name not in parts}


def plink(folder, scratch):
    """A data set's packed PLINK files, unpacked into `scratch`."""
    for file in folder.glob("genotypes.*.gz"):
        (scratch / file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    return scratch / "genotypes.bed"
