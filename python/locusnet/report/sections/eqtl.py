"""The scan and the joint fit of eQTLs."""

import numpy as np

from locusnet.eqtl import EqtlModel, EqtlScan
from locusnet.report.section import Plot, Section, Table
from locusnet.report.sections.common import place_columns
from locusnet.report.wording import LEVEL, agreeing, counted, place_of
from locusnet.study import Study

_EFFECT = {"counted_allele": "Allele", "effect": "Effect", "se": "SE"}
_PER_COPY = "An effect is per copy of the allele, and a variant stands for all that are tightly linked to it."
HOTSPOT_ABOUT = "The loci at which more genes have a distant eQTL than permutations of the samples give any locus."
HOTSPOT_METHOD = (
    "Hotspots were the loci with more distant eQTL peaks than 95% of 200 permutations gave any (Breitling et al. 2008)."
)
_UNPLACED = " As the genes have no positions, a few neighbours with local eQTLs can pass for a small hotspot."


def of_scan(scan: EqtlScan, study: Study, *, with_hotspots: bool) -> Section:
    """The hotspots may have a section of their own."""
    from locusnet.plotting import scientific

    pairs, hotspots = scan.pairs_at_max_p, scan.hotspots()
    best, level = pairs.drop_duplicates("gene"), scientific(scan.max_p)
    finding = f"{len(best):,} of {counted(len(scan.genes), 'gene')} {agreeing(len(best), 'is', 'are')} associated "
    finding += f"with a variant at p ≤ {level}"
    if pairs["cis"].notna().any():
        finding += f", {pairs['gene'][pairs['cis'].fillna(False)].nunique():,} of them with a nearby one (in cis)"
    if with_hotspots and len(hotspots):
        top, count = hotspots.iloc[0], len(hotspots)
        finding += f". There {agreeing(count, 'is', 'are')} {counted(count, 'hotspot')}; "
        finding += f"{agreeing(count, 'it', 'the largest')}, at {place_of(top, scan.position_unit)}, "
        finding += f"moves {top['genes']:,} distant genes"
    if (by_chance := round(scan.tests * scan.max_p)) > LEVEL * len(pairs):
        finding += f". Chance alone would give about {counted(by_chance, 'pair')} at that level, and the scan found "
        finding += f"{len(pairs):,}"
    finding = f"{finding}." if len(pairs) else f"No gene is associated with a variant at p ≤ {level}."
    methods = f"Each gene was regressed on one variant at a time, and pairs with p ≤ {level} were kept."
    methods += f" {HOTSPOT_METHOD}" if len(hotspots) else ""
    summary = f"{counted(len(pairs), 'pair')} at p <= {scan.max_p:g}, for {counted(len(best), 'gene')}"
    if "q" in scan.genes:
        methods += f" Each gene's best {'cis ' if study.has_positions else ''}variant was tested by permutation "
        methods += "(Ongen et al. 2016)."
        count, kind = int((scan.genes["q"] < LEVEL).sum()), "a cis eQTL" if study.has_positions else "an eQTL"
        finding += f" By permutation, {counted(count, 'gene')} {agreeing(count, 'has', 'have')} {kind} at a false "
        finding += f"discovery rate of {LEVEL:.0%}."
        summary += f"; {counted(count, 'gene')} with {kind} at q < {LEVEL}"
    mapped = ": cis eQTLs lie on the diagonal, and a hotspot is a column" if study.has_positions else ""
    counts = {"scan_pairs": len(pairs), "scan_genes": len(best)}
    return Section(
        topic="Scan",
        title="Which variants move which genes",
        summary=summary,
        finding=finding,
        about="" if study.has_positions else "Telling cis from trans takes the positions of genes and variants.",
        methods=methods,
        counts=counts,
        parts=[
            Plot(
                scan.plot,
                f"Above, each gene's strongest variant on each chromosome{mapped}. "
                "Below, how many genes each variant is associated with.",
            ),
            Table(
                "Each gene's strongest variant",
                best,
                {"gene": "Gene"} | place_columns(study) | _EFFECT | {"log10_p": "p"},
                _PER_COPY,
                "scan_pairs.tsv",
            ),
            Table(
                "Hotspots",
                hotspots if with_hotspots else hotspots.head(0),
                place_columns(study) | {"genes": "Genes", "p": "Genome-wide p"},
                HOTSPOT_ABOUT + ("" if study.has_positions else _UNPLACED),
                "hotspots.tsv",
            ),
        ],
    )


def of_interactions(scan: EqtlScan, study: Study) -> Section:
    tested = scan.genes[scan.genes["p"].notna()].sort_index().sort_values("p", kind="stable")
    count = int((tested["q"] < LEVEL).sum())
    found = f"{count:,} of {counted(len(tested), 'gene')} {agreeing(count, 'has', 'have')} an eQTL"
    found += f" whose effect changes with {scan.by}"
    columns = {"gene": "Gene"} | place_columns(study) | _EFFECT | {"effect": "Change", "p": "p", "q": "q"}
    about = "A change is that of the effect per copy of the allele: between the two levels, or for one unit."
    return Section(
        topic="Scan",
        title=f"Which eQTLs change with {scan.by}",
        summary=f"{found}, at q < {LEVEL}",
        finding=f"{found}, at a false discovery rate of {LEVEL:.0%}.",
        methods=f"Each variant's interaction with {scan.by} was tested with standard errors that allow for "
        "unequal variances.",
        counts={"scan_pairs": len(scan.pairs), "interacting_genes": count},
        parts=[
            Table("Each gene's strongest interaction", tested, columns, about, "scan_genes.tsv"),
            Plot(scan.plot_qq, "The p-values against chance."),
        ],
    )


def of_model(model: EqtlModel, study: Study, *, mapped: bool) -> Section:
    """If the page has `mapped` the eQTLs already, they are not drawn again."""
    eqtls = model.effects
    counts = {"eqtls": len(eqtls), "eqtl_genes": eqtls["gene"].nunique()}
    counts |= {"cis_eqtls": int(eqtls["cis"].sum())} if study.has_positions else {}
    found = f"{counted(len(eqtls), 'eQTL')} for {counted(counts['eqtl_genes'], 'gene')}"
    cis = f"{counts['cis_eqtls']:,} in cis" if study.has_positions else ""
    finding = f"A joint fit, in which linked variants count once, finds {found if len(eqtls) else 'no eQTLs'}."
    if cis and len(eqtls) > 1:
        finding += f" Of these eQTLs, {counts['cis_eqtls']:,} {agreeing(counts['cis_eqtls'], 'is', 'are')} in cis."
    caption = "The eQTLs of the joint fit, and how much of each gene genotypes predict in held-out samples."
    strongest = eqtls.iloc[np.argsort(-(eqtls["effect"] / eqtls["se"]).abs(), kind="stable")]
    columns = {"gene": "Gene"} | place_columns(study) | _EFFECT | {"cv_r2": "Gene's held-out R²"}
    table = Table(
        "eQTLs, strongest first", strongest.join(model.genes["cv_r2"], on="gene"), columns, _PER_COPY, "eqtls.tsv"
    )
    return Section(
        topic="eQTLs",
        title="Each gene's eQTLs, fitted jointly",
        summary=", ".join(filter(None, [found, cis])),
        finding=finding,
        methods="Each gene's eQTLs were fitted jointly by cross-validated penalised regression, and those that passed "
        "the extended BIC (Chen and Chen 2008) were refitted by least squares.",
        counts=counts,
        parts=[table] if mapped else [Plot(model.plot, caption), table],
    )
