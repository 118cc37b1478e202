"""A trait's loci, their mediators, and the regulators of hotspots."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from locusnet.loci import Mediation, RegulatorSearch, TraitScan
from locusnet.loci.result import LIKELY, POSSIBLE
from locusnet.report.privacy import Censor
from locusnet.report.section import Plot, Section, Table
from locusnet.report.sections.eqtl import HOTSPOT_ABOUT, HOTSPOT_METHOD
from locusnet.report.wording import agreeing, along, counted, listed, place_of, shown_unit
from locusnet.study import Study

_DRAWN_LOCI, _NAMED_LOCI, _LISTED_LOCI, _SHORT_LIST = 2, 3, 6, 10
_VERDICTS = {
    "mediator": "mediates",
    "possible": "may mediate",
    "separate": "separate eQTL",
    "reaction": "responds",
    "unrelated": "no eQTL here",
}
_GENE_COLUMNS = {
    "gene": "Gene",
    "verdict": "Verdict",
    "chance": "Probability",
    "lod_drop": "LOD drop",
    "lies": "Gene at",
    "eqtl_at": "eQTL at",
    "eqtl_lod": "eQTL LOD",
    "r": "r given eQTL",
    "expected_r": "r if mediator",
}
_EVIDENCE = (
    "The probability is that the gene's expression mediates the QTL. A mediator has an eQTL at the QTL, and it still "
    "correlates with the trait among samples of the same genotype (r given eQTL). The last column is the correlation "
    "that full mediation predicts. Measurement error makes the observed one smaller, and a prediction of 1 or -1 means "
    "that the eQTL is too weak to explain the QTL. The LOD drop is the fall in the QTL's LOD when the gene is a "
    "covariate. A large drop alone proves little, because any gene with a strong eQTL nearby gives one, and so does a "
    "gene that responds to the trait."
)
_GENE_PLOT = (
    "The panels show each gene's probability of each explanation, the LOD that remains when the gene is a covariate "
    "and, if there is a map, where its own eQTL peaks."
)
_MEDIATION = (
    "For each gene, a Bayesian model compared mediation with independent effects of the locus and with reverse "
    "causation, allowing for measurement error and confounding."
)
_MODELS = {"values": "a linear model", "ranks": "a linear model of normal scores", "log odds": "a logistic model"}


def of_trait_scan(scan: TraitScan, study: Study) -> Section:
    peaks, unit, is_one = scan.peaks, scan.position_unit, len(scan.traits) == 1
    name = str(scan.traits.index[0]) if is_one else counted(len(scan.traits), "trait")
    if is_one:
        finding = f"{_loci_of_one(scan)} {_mediators(peaks)} {_first_candidates(scan)}".strip()
    else:
        mapped = peaks["trait"].unique()
        finding = f"{len(mapped):,} of {name} {agreeing(len(mapped), 'has', 'have')} a QTL"
        finding += (
            f": {listed(mapped)}. There {agreeing(len(peaks), 'is', 'are')} {_loci(len(peaks))} in all. "
            f"{_mediators(peaks)}"
            if len(peaks)
            else "."
        )
    leads = [_in_a_line(peak, unit) for _, peak in peaks.head(_LISTED_LOCI * is_one).iterrows()]
    if leads and len(peaks) > _LISTED_LOCI:
        leads.append(f"and {len(peaks) - _LISTED_LOCI:,} more")
    covariates = listed(map(Censor(study).label, study.covariate_table.columns), 5)
    kind = agreeing(study.covariate_table.shape[1], "covariate in the column", "covariates in the columns")
    about = f"The scan was adjusted for the {kind} {covariates}." if covariates else "The scan had no covariates."
    if peaks["low"].notna().any():
        about += " The causal variant may lie anywhere in a QTL's support interval, and is seldom at its peak."
    elif study.variants["position"].isna().all():
        about += " Support intervals need a marker map."
    models = listed(_MODELS[scale] for scale in scan.traits["scale"].unique())
    methods = f"QTLs for {name} were mapped by marker regression, with {models}"
    methods += "" if peaks["dominance"].isna().all() else " that had additive and dominance terms"
    methods += f", and a genome-wide threshold from {scan.permutations:,} permutations (Churchill and Doerge 1994)."
    if peaks["low"].notna().any():
        methods += " Support intervals extend to the first markers beyond a drop of 1.5 LOD, or 1.8 with dominance."
    return Section(
        topic="QTLs",
        title=f"QTLs for {name}",
        summary="\n".join(filter(None, [f"{_loci(len(peaks))} for {name}", *leads, _mediators(peaks)])),
        finding=finding.strip(),
        file="loci.tsv" if len(peaks) else "",
        second_file="locus_candidates.tsv" if len(scan.candidates) else "",
        about=about,
        methods=f"{methods} {_MEDIATION}" if peaks["gene"].notna().any() else methods,
        counts={"trait_loci": len(peaks)},
        parts=list(_scan_parts(scan, study)),
    )


def _loci(count: int) -> str:
    return counted(count, "QTL") if count else "no QTL"


def _in_a_line(peak: pd.Series, unit: str) -> str:
    said = f"{place_of(peak, unit)} (LOD {peak['lod']:.1f})"
    if peak["probability"] >= POSSIBLE:
        said += f"; candidate {peak['gene']} (probability {peak['probability']:.2f})"
    return said


def _interval(peak: pd.Series, unit: str) -> str | None:
    if pd.isna(peak["low"]):
        return None
    finest = min(peak["high"] - peak["low"], peak["high"] / 10)
    return " to ".join(along(peak[end], unit, finest) for end in ("low", "high"))


def _loci_of_one(scan: TraitScan) -> str:
    from locusnet.plotting import scientific

    peaks, unit, (name, trait) = scan.peaks, scan.position_unit, next(scan.traits.iterrows())
    if peaks.empty:
        return (
            f"No QTL for {name} passes the genome-wide LOD threshold of {trait['threshold']:.1f}. The "
            f"highest LOD is {trait['lod']:.1f}, at {place_of(trait, unit)} (genome-wide p = {scientific(trait['p'])})."
        )
    top = peaks.iloc[0]
    said = f"The trait {name} has {_loci(len(peaks))}. "
    said += f"{agreeing(len(peaks), 'It', 'The strongest')} is at {place_of(top, unit)} "
    said += f"(LOD {top['lod']:.1f}, genome-wide p = {scientific(top['p'])}"
    interval = _interval(top, unit)
    said += f", 95% support interval {interval} {shown_unit(unit)})" if interval else ")"
    said += f", and explains {top['explained']:.0%} of the variance."
    if len(others := peaks["chr"].iloc[1:].dropna().unique()):
        said += f" The {agreeing(len(peaks) - 1, 'other is', 'others are')} on chr {listed(others)}."
    return said


def _mediators(peaks: pd.DataFrame) -> str:
    if peaks["gene"].isna().all():
        return ""
    if (likely := peaks[peaks["probability"] >= LIKELY]).empty:
        return f"No measured gene is shown to mediate {agreeing(len(peaks), 'it', 'any of them')}."
    share = "it" if len(peaks) == 1 else f"{len(likely):,} of them"
    genes = likely["gene"].unique()
    return f"The expression of {listed(genes)} probably mediates {share}."


def _first_candidates(scan: TraitScan) -> str:
    """At the strongest locus, if no gene stands out there."""
    if scan.peaks.empty or not (top := scan.peaks.iloc[0])["probability"] < LIKELY:
        return ""
    genes = scan.candidates[(scan.candidates["variant"] == top["variant"]) & (scan.candidates["verdict"] != "reaction")]
    if genes.empty:
        return ""
    where = "there" if len(scan.peaks) == 1 else "at the strongest QTL"
    first = f"The leading {agreeing(len(genes), 'candidate', 'candidates')} {where} {agreeing(len(genes), 'is', 'are')}"
    said = f"{first} {listed(genes['gene'].head(3))}, with a probability of at most {top['probability']:.2f}."
    best = scan.peaks.iloc[int(scan.peaks["probability"].argmax())]
    if best["variant"] != top["variant"] and POSSIBLE <= best["probability"] < LIKELY:
        said += (
            f" The best candidate overall is {best['gene']} (probability {best['probability']:.2f}), for the QTL at "
            f"{place_of(best, scan.position_unit)}."
        )
    return said


def _scan_parts(scan: TraitScan, study: Study) -> Iterator[Plot | Table]:
    peaks, unit = scan.peaks, scan.position_unit
    named = {} if len(scan.traits) == 1 else {"trait": "Trait"}
    yield Plot(
        scan.plot,
        "The LOD score is log10 of the likelihood ratio for a QTL at each variant. Only 5% of permutations of the "
        "trait reach the threshold anywhere in the genome.",
    )
    if named:
        best = scan.traits.assign(locus=[place_of(row, unit) for _, row in scan.traits.iterrows()])
        columns = {"n": "Samples", "scale": "Scale", "threshold": "Threshold", "peaks": "QTLs", "locus": "Highest at"}
        yield Table("Traits", best, named | columns | {"lod": "LOD", "p": "p"}, file="mapped_traits.tsv")
    if peaks.empty:
        return
    loci = peaks.assign(
        locus=[place_of(peak, unit) for _, peak in peaks.iterrows()],
        interval=pd.array([_interval(peak, unit) for _, peak in peaks.iterrows()], dtype=object),
        share=peaks["explained"].map("{:.1%}".format),
    )
    columns = named | ({"locus": "QTL"} if peaks["position"].notna().any() else {}) | {"variant": "Peak variant"}
    columns |= {
        "lod": "LOD",
        "p": "Genome-wide p",
        "interval": f"95% interval ({shown_unit(unit)})",
        "share": "Variance explained",
    }
    columns |= {"counted_allele": "Allele", "effect": "Additive", "dominance": "Dominance"}
    allele = "the allele" if peaks["counted_allele"].notna().any() else "the allele that the genotype file counts"
    about = f"The additive effect is the change in the trait for each copy of {allele}."
    if peaks["dominance"].notna().any():
        about += " The dominance effect is how far the heterozygotes lie above the midpoint of the two homozygotes."
    yield Table("QTLs", loci, columns, about, "loci.tsv")
    if peaks["conclusion"].isna().all():
        return
    about = f"Only the {counted(len(study.genes), 'gene')} in the expression file could be tested as mediators."
    if not study.has_positions:
        about += " They have no positions, so it is not known which of them lie in an interval."
    columns = named | {"locus": "QTL", "conclusion": "What the data show"}
    yield Table("Does a gene's expression mediate the QTL?", loci, columns, about, "loci.tsv")
    if scan.candidates.empty:
        return
    genes = scan.candidates.merge(loci[["trait", "variant", "locus"]])
    drawn = loci.merge(genes[["trait", "variant"]].drop_duplicates())
    # The strongest QTL, and then those with the best candidates, which the findings name.
    order = [0, *drawn["probability"].iloc[1:].sort_values(ascending=False, kind="stable").index]
    for _, peak in drawn.loc[order[:_DRAWN_LOCI]].iterrows():
        caption = f"The candidates for the QTL of {peak['trait']} at {peak['locus']}. {_GENE_PLOT}"
        yield Plot(partial(scan.plot_candidates, trait=peak["trait"], variant=peak["variant"]), caption)
    columns = named | {"locus": "QTL"} | _gene_columns(unit)
    yield Table("Candidate genes for each QTL", _worded(genes, unit), columns, _EVIDENCE, "locus_candidates.tsv")


def _gene_columns(unit: str) -> dict[str, str]:
    return _GENE_COLUMNS | {"eqtl_at": f"eQTL at ({shown_unit(unit)})"}


def _worded(genes: pd.DataFrame, unit: str) -> pd.DataFrame:
    places = genes[["chr", "start"]].rename(columns={"start": "position"}).dropna()
    return genes.assign(
        verdict=genes["verdict"].map(_VERDICTS),
        chance=genes["probability"].map("{:.2f}".format),
        lies=pd.Series({name: place_of(row, unit) for name, row in places.iterrows()}, dtype=object),
        eqtl_at=genes["eqtl_position"].map(lambda position: along(position, unit), na_action="ignore"),
    )


def of_mediation(found: Mediation, study: Study) -> Section:
    genes, unit = found.genes, study.position_unit
    moved = genes[genes["verdict"] != "unrelated"]
    first = f"the most probable mediator is {genes.index[0]}, with probability {genes['probability'].iloc[0]:.2f}"
    return Section(
        topic="Mediation",
        title=f"Which gene mediates the effect of {found.variant} on {found.target}",
        summary=f"LOD {found.lod:.1f} at {found.variant}; {first}\n{found.conclusion}",
        finding=f"{found.target} has a LOD of {found.lod:.1f} at {found.variant}. {found.conclusion}",
        about=f"Only the {counted(len(genes), 'measured gene')} could be tested as mediators.",
        file="mediation.tsv",
        methods=_MEDIATION,
        counts={"mediators": int((genes["probability"] >= LIKELY).sum())},
        parts=[
            Plot(found.plot, _GENE_PLOT),
            Table(
                "Genes with an eQTL at the locus", _worded(moved, unit), _gene_columns(unit), _EVIDENCE, "mediation.tsv"
            ),
        ],
    )


def of_regulators(search: RegulatorSearch, study: Study, *, follows_scan: bool) -> Section:
    unit, genes = search.position_unit, search.regulators
    first = genes[genes["rank"] <= 3].groupby("hotspot")["gene"].agg(", ".join)
    hotspots = search.hotspots.assign(
        locus=[place_of(row, unit) for _, row in search.hotspots.iterrows()],
        first=search.hotspots["variant"].map(first),
    )
    leaders = [
        f"{genes['gene'][genes['hotspot'] == row['variant']].iloc[0]} ({row['locus']}; {row['genes']:,} genes)"
        for _, row in hotspots.head(_NAMED_LOCI).iterrows()
    ]
    count = counted(len(hotspots), "trans-eQTL hotspot")
    largest = "" if len(hotspots) <= _NAMED_LOCI else " of the largest"
    finding = f"There {agreeing(len(hotspots), 'is', 'are')} {count}. The leading "
    finding += f"{agreeing(len(leaders), 'candidate regulator is', f'candidate regulators{largest} are')}"
    about = "A high rank makes a gene a candidate for an experiment, and does not prove that it is the regulator."
    if not study.has_positions:
        about += (
            " Without the genes' positions the rank rests on expression alone, and a target can outrank its regulator."
        )
    short = genes[genes["rank"] <= _SHORT_LIST].merge(
        hotspots[["variant", "locus"]], left_on="hotspot", right_on="variant"
    )
    short = short.assign(away=short["distance"] / (1e3 if unit == "bp" else 1))
    columns = {"locus": "Hotspot", "rank": "Rank", "gene": "Gene", "score": "Score"}
    columns |= {
        "away": f"Distance ({'kb' if unit == 'bp' else unit})",
        "eqtl_lod": "eQTL LOD",
        "r": "r given the locus",
    }
    evidence = (
        "A gene ranks high if it lies near the hotspot's peak, has a cis eQTL there, and correlates with the hotspot's "
        "genes among samples of the same genotype (r). If the causal variant changes a protein and not its expression, "
        "position is the only evidence."
    )
    methods = "The regulators of hotspots were ranked by position, cis eQTL and co-expression."
    listing = {
        "locus": "Locus",
        "variant": "Variant",
        "genes": "Genes",
        "p": "Genome-wide p",
        "first": "Leading candidates",
    }
    return Section(
        topic="Hotspots",
        title="Which genes regulate the trans-eQTL hotspots",
        summary=count + (f"; leading candidates: {listed(genes['gene'][genes['rank'] == 1], 6)}" if leaders else ""),
        finding=f"{finding} {listed(leaders)}."
        if leaders
        else "No locus has more trans eQTLs than expected by chance.",
        file="hotspot_regulators.tsv" if leaders else "",
        about=about if leaders else "",
        methods=methods if follows_scan else f"{HOTSPOT_METHOD} {methods}",
        counts={"hotspots": len(hotspots)},
        parts=[
            Table("Hotspots", hotspots, listing, HOTSPOT_ABOUT, "hotspots.tsv"),
            *(
                [Plot(search.plot, "Each point is a gene's score at a hotspot. The three highest are named.")]
                if leaders
                else []
            ),
            Table("The ten leading candidates of each hotspot", short, columns, evidence, "hotspot_regulators.tsv"),
        ],
    )
