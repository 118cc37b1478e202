"""Credible sets, colocalisation, and the genes behind a GWAS."""

from collections.abc import Collection, Iterator
from functools import partial

import pandas as pd

from locusnet.finemap import CausalGenes, Colocalisation, FineMap
from locusnet.finemap.colocalisation import LIKELY
from locusnet.report.section import Plot, Section, Table
from locusnet.report.wording import agreeing, counted, listed

_MOST_LOCI, _MOST_EQTL_LOCI = 40, 2
_COLOURS = "Colours show LD with the lead variant, and outlines mark credible sets."
_ENGINE = "a sum of single effects (Wang et al. 2020)"


def of_fine_map(found: FineMap) -> Section:
    sets, level = found.sets, f"{found.coverage * 100:g}%"
    counts = {"credible_sets": len(sets), "fine_mapped_genes": sets["gene"].nunique()}
    summary = f"{counted(len(sets), 'credible set')} for {counted(counts['fine_mapped_genes'], 'gene')}"
    finding = f"Fine-mapping gives {summary}" if len(sets) else "Fine-mapping gives no credible set"
    if len(sets) > 1:
        finding += (
            f". The median set has {sets['size'].median():g} variants, and {(sets['size'] == 1).sum():,} have just one"
        )
    leads = found.variants[["gene", "variant", "pip", "effect", "counted_allele"]].rename(columns={"variant": "lead"})
    sets = sets.merge(leads, how="left").sort_values(["size", "pip", "gene"], ascending=[True, False, True])
    columns = {
        "gene": "Gene",
        "set": "Set",
        "size": "Variants",
        "purity": "Purity",
        "variant": "Lead",
        "pip": "Its PIP",
    }
    about = f"A set holds its eQTL's causal variant with a probability of {level}, if that variant was genotyped."
    columns |= {"counted_allele": "Allele", "effect": "Effect"}
    table = Table(
        "Credible sets, smallest first", sets.rename(columns={"lead": "variant"}), columns, about, "credible_sets.tsv"
    )
    drawn = sets.sort_values("set", ascending=False, kind="stable")["gene"].unique()[:_MOST_EQTL_LOCI]
    return Section(
        topic="Sets",
        title="Which variant of each eQTL is causal",
        summary=summary,
        finding=f"{finding}.",
        methods=f"eQTLs were fine-mapped as {_ENGINE}, with {level} credible sets.",
        counts=counts,
        parts=[table, *(Plot(partial(found.plot, gene), f"The locus of {gene}. {_COLOURS}") for gene in drawn)],
    )


def of_colocalisation(found: Colocalisation, drawn: Collection[str]) -> Section:
    """The genes that another section has `drawn` are not drawn again."""
    shared, other = (
        found.genes.index[found.genes["shared"] > LIKELY],
        "the GWAS" if found.against == "GWAS" else "the other study",
    )
    summary = f"{counted(len(shared), 'gene')} {agreeing(len(shared), 'shares', 'share')} a variant with {other}"
    columns = {
        "gene": "Gene",
        "shared": "Shared",
        "variant": "Variant",
        "direction": "Direction",
        "eqtl_lead": "eQTL's lead",
    }
    columns |= {"gwas_lead": "GWAS's lead", "other_lead": "Other lead", "status": "Status"}
    about = "Direction is 1 if the allele that raises the gene raises the other side too."
    table = Table(
        "Genes, likeliest first", found.genes[found.genes["shared"] > 0], columns, about, "colocalisation.tsv"
    )
    return Section(
        topic="Shared",
        title=f"Which eQTLs are shared with {other}",
        summary=summary,
        finding=f"{summary} at a probability over {LIKELY}{f': {listed(shared)}' if len(shared) else ''}.",
        about="Sharing is not causing. One variant often moves several genes, and a trait by another way.",
        methods=f"Both sides were fine-mapped as {_ENGINE}, and each pair of signals was colocalised with the priors "
        "of coloc (Giambartolomei et al. 2014).",
        counts={"colocalised_genes": len(shared)},
        parts=[
            table,
            *_loci(found, shared.difference(pd.Index(list(drawn)), sort=False)),
            _matching(found.matching, "colocalisation_matching.tsv"),
        ],
    )


def drawn_genes(found: CausalGenes) -> pd.Index:
    return found.genes.index[found.genes["selected"]][:_MOST_LOCI]


def of_causal_genes(found: CausalGenes) -> Section:
    genes = found.genes
    named, testable = genes.index[genes["selected"]], genes["pip"].count()
    summary = f"{len(named):,} of {counted(testable, 'testable gene')} with pip > {LIKELY}"
    summary += f"; the GWAS has {counted(found.signals, 'signal')}"
    finding = f"The GWAS has {counted(found.signals, 'independent signal')}. "
    if len(named):
        finding += (
            f"{counted(len(named), 'gene')} {agreeing(len(named), 'causes', 'cause')} the trait with a probability "
        )
        finding += f"over {LIKELY}: {listed(named)}."
    elif testable:
        finding += f"No gene has a probability over {LIKELY} of causing the trait; "
        finding += f"the nearest is {genes.index[0]}, at {genes['pip'].iloc[0]:.2f}."
    elif scored := genes["z"].count():
        summary = f"z alone for {counted(scored, 'gene')}"
        finding = f"{genes.index[0]} has the strongest association with the GWAS's trait, at z = "
        finding += f"{genes['z'].iloc[0]:.1f}. To tell which genes cause the trait takes an LD panel."
    else:
        finding = "No gene could be tested as a cause of the GWAS's trait."
    methods = (
        "In each region of the GWAS, genes and direct variants competed as single effects (Zhao et al. 2024), with "
    )
    methods += "each gene's weights drawn from the posterior of its eQTLs, and with priors estimated from all regions."
    if found.priors.get("graph"):
        methods += " A gene's prior rose with the evidence for its neighbours in the graph."
    columns = {"gene": "Gene", "name": "Name", "pip": "PIP", "effect": "Effect", "z": "z alone", "signals": "eQTLs"}
    columns |= {"tissue": "Tissue", "status": "Status", "group": "Group", "pip_without_graph": "PIP without the graph"}
    about = "PIP is the posterior probability that the gene is a cause. An effect is in SDs of the trait for one SD of "
    about += "predicted expression. A large z alone is no sign of a cause."
    direct = found.direct_variants[found.direct_variants["set"].notna()].drop_duplicates(["region", "set"])
    places = {"variant": "Variant", "chr": "Chr", "position": "Position", "pip": "PIP", "z": "z"}
    return Section(
        topic="GWAS",
        title="Which genes cause the GWAS's trait",
        summary=summary + (f"\n{listed(named)}" if len(named) else ""),
        finding=finding,
        about="A gene without an eQTL cannot be tested. One with a single eQTL seldom gets a high probability, "
        "since that variant may act on the trait directly.",
        methods=methods if found.priors else "Each gene's z was computed from its weights and their covariances.",
        counts={"gwas_signals": found.signals, "gwas_testable_genes": testable, "causal_genes": len(named)},
        parts=[
            Table("Genes, likeliest first", genes[genes["z"].notna()], columns, about, "causal_genes.tsv"),
            *_loci(found, named),
            Table(
                "Direct variants",
                direct,
                places,
                "The lead of each credible set that no gene explains.",
                "direct_variants.tsv",
            ),
            _matching(found.matching, "gwas_matching.tsv"),
        ],
    )


def _loci(found: Colocalisation | CausalGenes, genes: pd.Index) -> Iterator[Plot]:
    for number, gene in enumerate(genes[:_MOST_LOCI], start=1):
        rest = f" The other {len(genes) - number:,} are not drawn." if number == _MOST_LOCI < len(genes) else ""
        yield Plot(partial(found.plot, gene), f"The locus of {gene}. {_COLOURS}{rest}")


def _matching(steps: pd.DataFrame, file: str) -> Table:
    columns = {"source": "Of", "step": "Step", "variants": "Variants"}
    return Table("How the variants matched", steps[steps["variants"] > 0], columns, file=file)
