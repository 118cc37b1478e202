"""colocalise: whether a gene's eQTL and a signal of a GWAS, or of another study, are one variant."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Client
from locusnet.errors import InputError, examples
from locusnet.finemap.eqtls import NO_PROXY, Eqtls, Settings, fine_mapped
from locusnet.finemap.locus import Locus, eqtl_locus, gene_to_draw, with_gwas
from locusnet.finemap.panel import (
    PANEL,
    GwasLike,
    PanelGwas,
    PanelLike,
    as_panel,
    gwas_table,
    match_study,
    matching_notes,
    matching_table,
    require_alleles,
)
from locusnet.finemap.signals import Signals
from locusnet.model.null import require_parts
from locusnet.model.windows import cis_windows
from locusnet.results import Result
from locusnet.runtime import Job
from locusnet.study import Study
from locusnet.study.kinship import KinshipLike
from locusnet.study.redundancy import unmerged

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LIKELY = 0.8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Colocalisation(Result):
    """What `colocalise` returns.

    Colocalisation does not show causation, because one variant often affects several genes and the trait separately.
    """

    genes: pd.DataFrame
    """One row for each gene, in decreasing order of `shared`.

    shared: the probability that one of the gene's eQTLs and a signal of the GWAS (or of the other study) are both real
        and have the same causal variant, like coloc's PP.H4. It is the largest over all such pairs, and 0 if there is
        none. Only eQTLs with a credible set are compared.
    variant: the most probable shared variant.
    eqtl_lead, gwas_lead: the lead variant of each of the two signals. In a comparison of two studies, the second is
        named other_lead.
    direction: 1 if the allele that raises the gene's expression also raises the other trait, and -1 if it lowers it.
    status: "ok"; "no proxy" (no matched variant has r2 > 0.8 with its best eQTL variant, so `shared` is unreliable); or
        the reason why the gene was left out.
    """
    matching: pd.DataFrame
    """How many variants of each source were matched, had their alleles swapped or strand flipped, or were dropped."""
    against: str
    """What the eQTLs were compared with: a "GWAS", or another "study"."""
    _locus: Callable[[str, str | None], Locus] = field(repr=False)

    def __repr__(self) -> str:
        found = f"{len(self.colocalised):,} of {len(self.genes):,} genes"
        found += f" share a variant with the {self.against}"
        return f"Colocalisation({found} at probability > {LIKELY}, {self.n:,} samples)"

    @property
    def colocalised(self) -> pd.Index:
        """The genes whose `shared` is above 0.8, except those with the status "no proxy"."""
        return self.genes.index[(self.genes["shared"] > LIKELY) & (self.genes["status"] != NO_PROXY)]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"colocalisation.tsv": self.genes, "colocalisation_matching.tsv": self.matching}

    def plot(self, gene: str | None = None) -> "Figure":
        """Plot a gene's locus (by default the first gene's), with the GWAS or the other study above the eQTL."""
        from locusnet.finemap.plots import plot_locus

        name = gene_to_draw(self.genes, gene)
        return plot_locus(self._locus(name, self.genes["variant"].dropna().get(name)))


def colocalise(
    study: Study,
    gwas: GwasLike | Study,
    *,
    ld: PanelLike | None = None,
    window: float | None = None,
    kinship: KinshipLike | None = None,
    hidden_factors: int | None = None,
    skip: str | Iterable[str] = (),
    threads: int | None = None,
    client: Client | None = None,
) -> Colocalisation:
    """For each gene, estimate the probability that one of its eQTLs and a GWAS signal have the same causal variant.

    Both studies are fine-mapped on the variants that they share, so each may have several signals at a locus.

    gwas: a file of summary statistics, the table from `read_gwas`, or a Study of another tissue, whose genes are
        matched by name.
    ld: the LD reference panel, which is genotypes of the GWAS's ancestry, as a Study or files. By default the study's
        own genotypes are used.
    window, kinship, hidden_factors, skip, threads, client: as in `scan_eqtls`.
    """
    require_parts(study, "genotypes", "expression")
    cis_windows(study, window, needed_for="colocalise")
    study, settings = unmerged(study), Settings(window, kinship, hidden_factors, skip)
    with Job(threads, client) as job:
        if not isinstance(gwas, Study):
            return _with_gwas(study, gwas, as_panel(study if ld is None else ld), settings, job)
        if ld is not None:
            raise InputError(
                "An LD panel is not needed to compare two studies, since each has genotypes. Leave out ld."
            )
        return _with_study(study, unmerged(gwas), settings, job)


def _with_gwas(study: Study, given: GwasLike, panel: Study, settings: Settings, job: Job) -> Colocalisation:
    require_alleles(study, "the study")
    gwas = PanelGwas.of(gwas_table(given), panel, job)
    match = gwas.matches["the study"] = match_study(study, panel, ("the study", PANEL), job)
    gwas.keep_those_in([match])
    places, signs = gwas.places(match, len(study.variants))
    eqtls = fine_mapped(study, job, settings, places >= 0)
    direct = Signals.of([gwas.fit(job)["direct"]])
    ours = eqtls.signals.where(eqtls.signals.table["set_size"] > 0).renumbered(
        np.arange(len(study.genes)), places, signs
    )
    back = np.zeros(len(gwas.z), dtype=np.intp)
    back[places[places >= 0]] = np.flatnonzero(places >= 0)
    pairs = _pairs(ours, direct, study.variants.index[back])
    return Colocalisation(
        genes=_by_gene(eqtls, pairs).rename(columns={"other_lead": "gwas_lead"}),
        matching=matching_table(gwas.matches),
        against="GWAS",
        n=eqtls.cis.null.n,
        notes=(*eqtls.notes, *gwas.said, *matching_notes(gwas.matches)),
        _locus=partial(_gwas_locus, eqtls, pd.Series(places, study.variants.index), gwas, direct),
    )


def _with_study(study: Study, other: Study, settings: Settings, job: Job) -> Colocalisation:
    require_parts(other, "genotypes", "expression")
    cis_windows(other, settings.window, needed_for="colocalise")
    if ((genes := study.genes.index.get_indexer(other.genes.index)) < 0).all():
        raise InputError(
            f"The two studies share no gene: one has {examples(study.genes.index)}, "
            f"and the other {examples(other.genes.index)}."
        )
    matches = {"the other study": (match := match_study(other, study, ("the other study", "the study"), job))}
    places, signs = match.by_row(len(other.variants))
    first = fine_mapped(study, job, settings, np.isin(np.arange(len(study.variants)), match.columns))
    second = fine_mapped(other, job, settings, places >= 0)
    ours, theirs = (eqtls.signals.where(eqtls.signals.table["set_size"] > 0) for eqtls in (first, second))
    theirs = theirs.where(genes[theirs.table["gene"]] >= 0).renumbered(genes, places, signs)
    pairs = _pairs(ours, theirs, study.variants.index)
    table = _by_gene(first, pairs[pairs["gene"] == pairs["other_gene"]])
    lacks_proxy = second.genes["status"].reindex(table.index) == NO_PROXY
    table.loc[lacks_proxy & (table["status"] == "ok"), "status"] = NO_PROXY
    table.loc[~table.index.isin(other.genes.index), "status"] = "not in the other study"
    names = pd.Series(other.variants.index[match.rows], study.variants.index[match.columns])
    return Colocalisation(
        genes=table,
        matching=matching_table(matches),
        against="study",
        n=first.cis.null.n,
        notes=(
            *first.notes,
            *(f"In the other study: {note}" if type(note) is str else note for note in second.notes),
            *matching_notes(matches),
        ),
        _locus=partial(_study_locus, first, second, names),
    )


def _pairs(ours: Signals, theirs: Signals, names: pd.Index) -> pd.DataFrame:
    found = _core.colocalise(ours.arrays(), theirs.arrays())
    first, second, variant = found["first"], found["second"], found["variant"]
    table = {"gene": ours.table["gene"].to_numpy()[first], "other_gene": theirs.table["gene"].to_numpy()[second]}
    table |= {"shared": found["shared"], "variant": names[variant].to_numpy()}
    table |= {"eqtl_lead": names[ours.leads[first]].to_numpy(), "other_lead": names[theirs.leads[second]].to_numpy()}
    return pd.DataFrame(table | {"direction": found["direction"]})


def _by_gene(eqtls: Eqtls, pairs: pd.DataFrame) -> pd.DataFrame:
    best = pairs.sort_values("shared", ascending=False, kind="stable").drop_duplicates("gene")
    best = best.set_axis(eqtls.genes.index[best["gene"]]).drop(columns=["gene", "other_gene"])
    table = best.reindex(eqtls.genes.index).fillna({"shared": 0.0}).astype({"direction": "Int64"}).join(eqtls.genes)
    return table.sort_index().sort_values("shared", ascending=False, kind="stable")


def _gwas_locus(
    eqtls: Eqtls, places: pd.Series, gwas: PanelGwas, direct: Signals, gene: str, lead: str | None
) -> Locus:
    return with_gwas(eqtl_locus(eqtls, gene, lead), places, gwas, direct)


def _study_locus(first: Eqtls, second: Eqtls, names: pd.Series, gene: str, lead: str | None) -> Locus:
    below = eqtl_locus(first, gene, lead)
    if second.genes["status"].get(gene) not in ("ok", NO_PROXY):
        return below
    ((title, above),) = eqtl_locus(second, gene, names.get(below.lead), "In the other study, eQTL").tracks.items()
    shared = names[names.isin(above.index)]
    above = above.loc[shared].set_axis(shared.index).assign(position=first.study.variants["position"])
    return replace(below, tracks={title: above} | below.tracks)
