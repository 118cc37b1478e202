"""A network's co-expression modules: their eigengenes, their QTLs, and their correlations with the traits."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.errors import counted
from locusnet.model.linear import products
from locusnet.model.null import NullModel
from locusnet.network.coexpression import Coexpression
from locusnet.results import Result
from locusnet.runtime import Job
from locusnet.statistics import q_values
from locusnet.study.linkage import SERIAL
from locusnet.study.nodes import covariate_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEVEL = 0.05
_CELLS_AT_ONCE = 1_000_000
"""Of genotypes, so that they stay in the cache."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Modules(Result):
    """The co-expression modules of a network, numbered from 1 in order of decreasing size."""

    summary: pd.DataFrame
    """A row for each module.

    - `genes`, `hub`: the number of its genes, and the one that correlates most strongly with its eigengene.
    - `explained`: the proportion of its genes' variance that the eigengene explains.
    - `variant`, `chr`, `position`, `locus_p`: its most significant QTL.
    - `trait`, `trait_r`, `trait_q`: its most significantly correlated trait.
    """
    genes: pd.DataFrame
    """A row for each gene in a module: its `module`, and its `membership` (kME), the correlation with the eigengene."""
    profiles: pd.DataFrame
    """The eigengenes, as samples by modules. An eigengene is the first principal component of a module's genes."""
    loci: pd.DataFrame
    """The QTLs of the eigengenes: for each module and chromosome, the best variant if its genome-wide p is below 0.05.

    The columns are `module`, `variant`, `chr`, `position`, the correlation `r`, and the Bonferroni-corrected `p`.
    """
    traits: pd.DataFrame
    """A row for each `module` and numeric `trait`.

    It has the eigengene's correlation `r` with the trait, a 95% interval from `low` to `high`, `p`, and the false
    discovery rate `q` over the whole table.
    """

    def __repr__(self) -> str:
        return f"Modules({counted(len(self.summary), 'module')} of {counted(len(self.genes), 'gene')} in all)"

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"modules.tsv": self.summary, "module_genes.tsv": self.genes, "module_profiles.tsv": self.profiles}
        return tables | {"module_loci.tsv": self.loci, "module_traits.tsv": self.traits}

    def plot(self, *, count: int = 20) -> "Figure":
        """Plot the `count` most significant correlations of an eigengene with a trait or, without traits, a variant."""
        from locusnet.network.plots import plot_modules

        return plot_modules(self, count)


def module_numbers(names: pd.Index, edges: pd.DataFrame) -> Indices:
    """Each gene's module, or 0. `edges` has source, target and, unless they all count in full, probability."""
    source, target = (names.get_indexer(pd.Index(edges[end])) for end in ("source", "target"))
    weights = edges["probability"].to_numpy().round(4) if "probability" in edges else np.ones(len(edges))
    return _core.find_modules(source, target, weights, len(names)).astype(np.intp) + 1


def describe_modules(coexpression: Coexpression, numbers: Indices, job: Job) -> Modules:
    null, scores, names = coexpression.null.on(job), coexpression.scores(job), coexpression.names
    modules = pd.RangeIndex(1, numbers.max(initial=0) + 1, name="module")
    profiles, membership = np.zeros((null.n, len(modules)), order="F"), np.zeros(len(names))
    for module in modules:
        own = numbers == module
        profiles[:, module - 1], membership[own] = _first_component(scores[:, own])
    genes = pd.DataFrame({"module": numbers, "membership": membership}, index=names)[numbers > 0]
    genes = genes.iloc[np.lexsort((-genes["membership"].abs().round(9), genes["module"]))]
    loci, traits = _loci(null, profiles), _traits(null, profiles)

    by_module = genes.reset_index().assign(square=genes["membership"].to_numpy() ** 2).groupby("module")
    summary = by_module.agg(genes=("gene", "size"), hub=("gene", "first"), explained=("square", "mean"))
    locus, trait = (table.drop_duplicates("module").set_index("module") for table in (loci, traits))
    summary = summary.join(locus[["variant", "chr", "position", "p"]].rename(columns={"p": "locus_p"}))
    summary = summary.join(trait[["trait", "r", "q"]].rename(columns={"r": "trait_r", "q": "trait_q"}))
    samples, values = null.study.samples[np.sort(null.rows)], null.unwhitened(profiles)[np.argsort(null.rows)]
    table = pd.DataFrame(values, samples.rename("id"), [f"module{module}" for module in modules])
    return Modules(summary=summary, genes=genes, profiles=table, loci=loci, traits=traits, n=null.n)


def _first_component(genes: Floats) -> tuple[Floats, Floats]:
    """Standardised, and rising with the gene that follows it best; and each gene's correlation with it."""
    profile = _core.leading_components(np.asfortranarray(genes), 1, SERIAL)[:, 0] * np.sqrt(len(genes))
    r = profile @ genes / len(genes)
    sign = np.sign(r[np.abs(r).round(9).argmax()])
    return sign * profile, sign * r


def _p_values(r: Floats, df: Floats | int) -> Floats:
    return np.asarray(special.betainc(np.maximum(df, 1) / 2, 0.5, np.clip(1 - r**2, 0, 1)))


def _loci(null: NullModel, profiles: Floats) -> pd.DataFrame:
    indices = null.in_map_order(null.distinct) if len(null.study.variants) and profiles.size else np.empty(0, np.intp)
    df, count = null.n - null.covariates - 2, max(len(indices), 1)
    least = np.sqrt(1 - special.betaincinv(df / 2, 0.5, _LEVEL / count))
    pieces = np.array_split(indices, len(indices) * null.n // _CELLS_AT_ONCE + 1)
    weights = (profiles / null.n).astype(np.float32)

    def test(at: int, job: Job) -> tuple[Indices, Indices, Floats]:
        variants = null.on(job).variants(pieces[at]).values
        row, module = np.nonzero(np.abs(variants.T.astype(np.float32) @ weights) > 0.999 * least)
        passes = np.abs(r := products(variants[:, row], profiles[:, module]) / null.n) > least
        return pieces[at][row[passes]], module[passes] + 1, r[passes]

    hits = null.job.spread("Mapping the modules", test, len(pieces) if len(indices) else 0, here=True)
    variant, modules, r = map(np.concatenate, zip((indices[:0], indices[:0], np.empty(0)), *hits, strict=True))
    places = null.study.variants[["chr", "position"]].iloc[variant].rename_axis("variant").reset_index()
    table = places.assign(r=r, p=_p_values(r, df) * count)
    table.insert(0, "module", modules)
    table = table.iloc[np.lexsort((-np.abs(r).round(9), modules))]
    return table.drop_duplicates(["module", "chr"]).reset_index(drop=True)


def _traits(null: NullModel, profiles: Floats) -> pd.DataFrame:
    numeric = null.study.traits.select_dtypes(["number", "bool"])
    values = numeric.drop(columns=list(covariate_names(null.study)), errors="ignore").astype(float)
    # How noisy a sample's expression is says nothing of its traits.
    plain, rows = null.changed(weights=None), []
    profiles = plain.whiten(null.unwhitened(profiles)) if profiles.size else profiles
    for name in sorted(values.columns) if profiles.size else []:
        seen = values[name].notna().to_numpy()[null.rows]
        adjusted, df = plain.adjust(values[[name]].to_numpy()), int(seen.sum()) - null.covariates - 2
        if df > 2 and adjusted.scale[0] > 0:
            used = np.ones_like(seen) if plain.whitens else seen
            r = np.corrcoef(adjusted.values[used, 0], profiles[used], rowvar=False)[0, 1:]
            rows += [(module + 1, name, own, df) for module, own in enumerate(r)]
    table = pd.DataFrame(rows, columns=["module", "trait", "r", "df"]).astype({"module": int, "r": float, "df": int})
    r, left = table["r"].to_numpy(), table.pop("df").to_numpy()
    z, margin, p = np.arctanh(r.clip(-1 + 1e-12, 1 - 1e-12)), 1.959964 / np.sqrt(left - 1), _p_values(r, left)
    table = table.assign(low=np.tanh(z - margin), high=np.tanh(z + margin), p=p, q=q_values(p))
    return table.iloc[np.argsort(p, kind="stable")].reset_index(drop=True)
