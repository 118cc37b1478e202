"""The eQTL scan, and each gene's multi-variant model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from locusnet.eqtl import EqtlModel, EqtlScan
from locusnet.errors import argument
from locusnet.report.section import Plot, Section, Table
from locusnet.report.sections.common import place_columns
from locusnet.report.wording import AT_LEVEL, LEVEL, agreeing, counted, place_of
from locusnet.study import Study

_EFFECT = {"counted_allele": "Allele", "effect": "Effect", "se": "SE"}
_PER_COPY = (
    "An effect is for one copy of the allele. Any variant in strong LD with the one shown may be the causal one."
)
HOTSPOT_ABOUT = "A hotspot is a locus to which more distant genes map than to any locus in 95% of permutations."
HOTSPOT_METHOD = (
    "A locus was called a trans-eQTL hotspot if it had more distant eQTL peaks than any locus had in 95% of 200 "
    "permutations (Breitling et al. 2008)."
)
_UNPLACED = " Since the genes have no positions, a few neighbouring genes with cis eQTLs can look like a small hotspot."


def egenes(scan: EqtlScan) -> pd.Index | None:
    """The one count of genes with an eQTL that a report gives. Without permutations there is none."""
    return scan.genes.index[scan.genes["q"] < LEVEL] if "q" in scan.genes else None


def of_scan(scan: EqtlScan, study: Study, *, with_hotspots: bool) -> Section:
    """The hotspots may have a section of their own."""
    from locusnet.plotting import scientific

    pairs, found, genes = scan.pairs_at_max_p, egenes(scan), counted(len(scan.genes), "gene")
    level, kind = scientific(scan.max_p), "a cis eQTL" if study.has_positions else "an eQTL"
    counts = {"scan_pairs": len(pairs), "scan_genes": pairs["gene"].nunique()}
    methods = f"Each gene was regressed on one variant at a time, and pairs with a nominal p ≤ {level} were kept."
    about = (
        []
        if study.has_positions
        else ["The genes or the variants have no positions, so cis and trans eQTLs cannot be told apart."]
    )
    if found is None:
        count = counts["scan_genes"]
        finding = (
            f"{count:,} of {genes} {agreeing(count, 'is', 'are')} associated with a variant at a nominal p ≤ {level}."
        )
        summary = f"{count:,} of {genes} associated with a variant at nominal p <= {scan.max_p:g}"
        about.append(f"To call eGenes at a false discovery rate, give {argument('permutations', 1000)}.")
    else:
        count = counts["egenes"] = len(found)
        finding = f"{count:,} of {genes} {agreeing(count, 'is an eGene, with', 'are eGenes, with')} {kind} {AT_LEVEL}."
        if len(pairs):
            finding += (
                f" At a nominal p ≤ {level}, the scan finds {counted(len(pairs), 'pair')} of a variant and a gene"
            )
            trans = int(pairs["cis"].eq(False).sum())
            finding += f", {trans:,} of them in trans." if trans else "."
        summary = f"{counted(count, 'eGene')} among {genes}, with {kind} at q < {LEVEL}"
        methods += f" Each gene's best {'cis ' if study.has_positions else ''}variant was tested by permutation "
        methods += f"(Ongen et al. 2016), and eGenes were called {AT_LEVEL}."
    if len(pairs) and (by_chance := round(scan.tests * scan.max_p)) > LEVEL * len(pairs):
        about.append(
            f"Chance alone would give about {counted(by_chance, 'pair')} at the nominal threshold, against the "
            f"{len(pairs):,} found."
        )
    if weaker := len(scan.pairs) - len(pairs):
        about.append(
            f"The table of pairs has {len(scan.pairs):,} rows, since it also keeps {counted(weaker, 'weaker pair')} "
            f"that {agreeing(weaker, 'passes', 'pass')} an eGene's own threshold."
        )
    if len(hotspots := scan.hotspots()):
        methods += f" {HOTSPOT_METHOD}"
    if with_hotspots and len(hotspots):
        top, count = hotspots.iloc[0], len(hotspots)
        finding += f" There {agreeing(count, 'is', 'are')} {counted(count, 'trans-eQTL hotspot')}. "
        finding += f"{agreeing(count, 'It', 'The largest')} is at {place_of(top, scan.position_unit)}, "
        finding += f"and {top['genes']:,} distant genes map to it."
    return Section(
        topic="eQTLs",
        title="Which genes have eQTLs",
        summary=summary,
        finding=finding,
        file="scan_pairs.tsv" if found is None else "scan_genes.tsv",
        about=" ".join(about),
        methods=methods,
        counts=counts,
        parts=list(_scan_parts(scan, study, with_hotspots)),
    )


def _scan_parts(scan: EqtlScan, study: Study, with_hotspots: bool) -> Iterator[Plot | Table]:
    caption = "The upper panel shows each gene's strongest variant on each chromosome. "
    caption += "Cis eQTLs lie on the diagonal, and a hotspot is a vertical band. " if study.has_positions else ""
    pairs, found = scan.pairs_at_max_p, egenes(scan)
    if found is not None and study.has_positions:
        caption += "The legend counts these points, which pass a nominal threshold, and not the eGenes. "
    yield Plot(scan.plot, caption + "The lower panel counts the genes that are associated with each variant.")
    columns = {"gene": "Gene"} | place_columns(study) | _EFFECT | {"log10_p": "Nominal p"}
    if found is None:
        yield Table("Each gene's lead variant", pairs.drop_duplicates("gene"), columns, _PER_COPY, "scan_pairs.tsv")
    else:
        rows = scan.genes.loc[found].sort_index().sort_values(["q", "log10_p"], kind="stable")
        yield Table("eGenes and their lead variants", rows, columns | {"q": "q"}, _PER_COPY, "scan_genes.tsv")
        trans = pairs[pairs["cis"].eq(False).fillna(False)].drop_duplicates("gene")
        about = "These pass only the nominal threshold, which does not control the false discovery rate."
        yield Table("Each gene's strongest association in trans", trans, columns, about, "scan_pairs.tsv")
    if with_hotspots:
        columns = place_columns(study) | {"genes": "Genes", "p": "Genome-wide p"}
        about = HOTSPOT_ABOUT + ("" if study.has_positions else _UNPLACED)
        yield Table("Trans-eQTL hotspots", scan.hotspots(), columns, about, "hotspots.tsv")


def of_interactions(scan: EqtlScan, study: Study) -> Section:
    tested = scan.genes[scan.genes["p"].notna()].sort_index().sort_values("p", kind="stable")
    count = int((tested["q"] < LEVEL).sum())
    found = f"{count:,} of {counted(len(tested), 'gene')} {agreeing(count, 'has', 'have')} an eQTL"
    found += f" whose effect changes with {scan.by}"
    columns = {"gene": "Gene"} | place_columns(study) | _EFFECT | {"effect": "Interaction", "p": "p", "q": "q"}
    about = (
        "The interaction is the change in the allele's effect between the two levels, or for one unit of the covariate."
    )
    return Section(
        topic="Interactions",
        title=f"Which eQTLs change with {scan.by}",
        summary=f"{found}, at q < {LEVEL}",
        finding=f"{found}, {AT_LEVEL}.",
        file="scan_genes.tsv",
        methods=f"Each variant's interaction with {scan.by} was tested with standard errors that allow for "
        "unequal variances.",
        counts={"scan_pairs": len(scan.pairs), "interacting_genes": count},
        parts=[
            Table("Each gene's strongest interaction", tested, columns, about, "scan_genes.tsv"),
            Plot(scan.plot_qq, "A QQ plot of the p-values against those expected by chance."),
        ],
    )


def of_model(model: EqtlModel, study: Study, *, mapped: bool) -> Section:
    """If the page has `mapped` the eQTLs already, they are not drawn again, and the genes are not counted again."""
    eqtls = model.effects
    counts = {"eqtls": len(eqtls), "eqtl_genes": eqtls["gene"].nunique()}
    found = counted(len(eqtls), "independent eQTL")
    found += "" if mapped else f" for {counted(counts['eqtl_genes'], 'gene')}"
    if study.has_positions:
        cis = counts["cis_eqtls"] = int(eqtls["cis"].sum())
        found += f" ({cis:,} in cis, {len(eqtls) - cis:,} in trans)" if len(eqtls) else ""
    about = "Each gene is regressed on all its candidate variants together, so variants in LD count as one eQTL. "
    about += "The same fit gives the weights that predict expression from genotypes, as in a TWAS."
    if mapped:
        about += (
            " It searches for signals by the extended BIC and not by the scan's permutation test, so a gene can be "
            "in one list and not in the other."
        )
    caption = "The eQTLs of the multi-variant models, and how well genotypes predict each gene in held-out samples."
    strongest = eqtls.iloc[np.argsort(-(eqtls["effect"] / eqtls["se"]).abs(), kind="stable")]
    columns = {"gene": "Gene"} | place_columns(study) | _EFFECT | {"cv_r2": "Cross-validated R²"}
    table = Table(
        "Independent eQTLs, strongest first",
        strongest.join(model.genes["cv_r2"], on="gene"),
        columns,
        _PER_COPY,
        "eqtls.tsv",
    )
    return Section(
        topic="eQTL models",
        title="Each gene's independent eQTLs",
        summary=found,
        finding=f"The genes' multi-variant models hold {found if len(eqtls) else 'no eQTLs'}.",
        file="" if mapped else "eqtls.tsv",
        about=about,
        methods="Each gene's eQTLs were fitted jointly by cross-validated penalised regression, and those that passed "
        "the extended BIC (Chen and Chen 2008) were refitted by least squares.",
        counts=counts,
        parts=[table] if mapped else [Plot(model.plot, caption), table],
    )
