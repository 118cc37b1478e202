"""Credible sets, colocalisation, and the genes behind a GWAS."""

from collections.abc import Collection, Iterator
from functools import partial

import pandas as pd

from locusnet.finemap import CausalGenes, Colocalisation, FineMap
from locusnet.finemap.colocalisation import LIKELY
from locusnet.finemap.eqtls import NO_PROXY
from locusnet.report.section import Plot, Section, Table
from locusnet.report.wording import agreeing, counted, listed

_MOST_LOCI, _MOST_EQTL_LOCI = 40, 2
_COLOURS = "Colours show LD with the lead variant, and outlines mark credible sets."
_ENGINE = "the sum of single effects model, SuSiE (Wang et al. 2020)"


def of_fine_map(found: FineMap, egenes: pd.Index | None) -> Section:
    """If the page has counted the `egenes`, the genes with a set are counted among them."""
    sets, level = found.sets, f"{found.coverage * 100:g}%"
    counts = {"credible_sets": len(sets), "fine_mapped_genes": sets["gene"].nunique()}
    genes = counted(counts["fine_mapped_genes"], "gene")
    if egenes is not None and (among := int(egenes.isin(sets["gene"]).sum())):
        others = counts["fine_mapped_genes"] - among
        genes = f"{among:,} of the {counted(len(egenes), 'eGene')}" + (
            f" and {counted(others, 'other gene')}" if others else ""
        )
    summary = f"{counted(len(sets), 'credible set')}, for {genes}" if len(sets) else "no credible set"
    finding = f"Fine-mapping gives {summary}"
    if len(sets) > 1:
        single = int((sets["size"] == 1).sum())
        finding += (
            f". Their median size is {sets['size'].median():g}, and {single:,} {agreeing(single, 'holds', 'hold')} a "
            f"single variant"
        )
    leads = found.variants[["gene", "variant", "pip", "effect", "counted_allele"]].rename(columns={"variant": "lead"})
    sets = sets.merge(leads, how="left").sort_values(["size", "pip", "gene"], ascending=[True, False, True])
    columns = {
        "gene": "Gene",
        "set": "Set",
        "size": "Variants",
        "purity": "Purity",
        "variant": "Lead variant",
        "pip": "PIP",
    }
    about = (
        "PIP is the lead variant's posterior inclusion probability. Purity is the smallest absolute correlation "
        "between two variants of the set."
    )
    columns |= {"counted_allele": "Allele", "effect": "Effect"}
    table = Table(
        "Credible sets, smallest first", sets.rename(columns={"lead": "variant"}), columns, about, "credible_sets.tsv"
    )
    drawn = sets.sort_values("set", ascending=False, kind="stable")["gene"].unique()[:_MOST_EQTL_LOCI]
    return Section(
        topic="Fine-mapping",
        title="Which variants cause the cis eQTLs",
        summary=summary,
        finding=f"{finding}.",
        file="credible_sets.tsv" if len(sets) else "",
        about=f"A credible set holds the causal variant of one eQTL with a probability of {level}, if that variant was "
        f"genotyped. A weak eQTL may have no set.",
        methods=f"eQTLs were fine-mapped with {_ENGINE}, which gave {level} credible sets.",
        counts=counts,
        parts=[table, *(Plot(partial(found.plot, gene), f"The locus of {gene}. {_COLOURS}") for gene in drawn)],
    )


def of_colocalisation(found: Colocalisation, drawn: Collection[str]) -> Section:
    """The genes that another section has `drawn` are not drawn again."""
    shared, other = found.colocalised, "the GWAS" if found.against == "GWAS" else "the other study"
    doubtful = found.genes.index[found.genes["shared"] > LIKELY].difference(shared, sort=False)
    summary = (
        f"{counted(len(shared), 'gene')} {agreeing(len(shared), 'has', 'have')} an eQTL that colocalises with {other}"
    )
    columns = {
        "gene": "Gene",
        "shared": "Probability (PP.H4)",
        "variant": "Variant",
        "direction": "Direction",
        "eqtl_lead": "eQTL lead",
    }
    columns |= {"gwas_lead": "GWAS lead", "other_lead": "Other lead", "status": "Status"}
    about = (
        "The probability is that of one causal variant for both signals. The direction is 1 if the allele that raises "
        "the gene's expression also raises the other trait, and -1 if it lowers it."
    )
    table = Table(
        "Genes, the most probable first", found.genes[found.genes["shared"] > 0], columns, about, "colocalisation.tsv"
    )
    return Section(
        topic="Colocalisation",
        title=f"Which eQTLs colocalise with {other}",
        summary=summary + (f": {listed(shared)}" if len(shared) else ""),
        finding=f"{summary}, with a probability above {LIKELY}{f': {listed(shared)}' if len(shared) else ''}.",
        file="colocalisation.tsv",
        about="Colocalisation does not show that a gene causes the trait. One variant often affects several genes, and "
        "it may affect the trait by another route.",
        methods=f"Both studies were fine-mapped with {_ENGINE}, and each pair of signals was colocalised with the "
        "priors of coloc (Giambartolomei et al. 2014).",
        counts={"colocalised_genes": len(shared)},
        cautions=_without_proxy(doubtful, "the high probability of colocalisation is unreliable, and is not counted"),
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
    marked = [f"{gene} ({NO_PROXY})" if genes["status"][gene] == NO_PROXY else gene for gene in named]
    summary = f"{len(named):,} of {counted(testable, 'testable gene')} with PIP > {LIKELY}"
    summary += f"; the GWAS has {counted(found.signals, 'signal')}"
    finding = f"The GWAS has {counted(found.signals, 'independent signal')}. "
    if len(named):
        finding += (
            f"{counted(len(named), 'gene')} {agreeing(len(named), 'causes', 'cause')} the trait with a probability "
        )
        finding += f"above {LIKELY}: {listed(marked)}."
    elif testable:
        finding += f"No gene has a probability above {LIKELY} of causing the trait; "
        finding += f"the highest is that of {genes.index[0]}, at {genes['pip'].iloc[0]:.2f}"
        finding += f" (unreliable: {NO_PROXY})." if genes["status"].iloc[0] == NO_PROXY else "."
    elif scored := genes["z"].count():
        summary = f"TWAS z-scores for {counted(scored, 'gene')}"
        finding = f"{genes.index[0]} has the strongest TWAS association with the trait, at z = "
        finding += f"{genes['z'].iloc[0]:.1f}. An LD reference panel is needed to tell which genes cause the trait."
    else:
        finding = "No gene could be tested as a cause of the GWAS trait."
    methods = (
        "In each region of the GWAS, genes and direct variants were fine-mapped together, as in cTWAS (Zhao et al. "
        "2024), with "
    )
    methods += "each gene's weights drawn from the posterior of its eQTLs, and with priors estimated from all regions."
    if found.priors.get("graph"):
        methods += " A gene's prior rose with the evidence for its neighbours in the gene network."
    columns = {"gene": "Gene", "name": "Name", "pip": "PIP", "effect": "Effect", "z": "TWAS z", "signals": "eQTLs"}
    columns |= {
        "tissue": "Tissue",
        "status": "Status",
        "group": "Group",
        "pip_without_graph": "PIP without the network",
    }
    about = "PIP is the posterior probability that the gene is causal. An effect is in SDs of the trait for one SD of "
    about += (
        "predicted expression. A large TWAS z-score alone does not show a cause, since LD gives one to neighbouring "
        "genes too."
    )
    direct = found.direct_variants[found.direct_variants["set"].notna()].drop_duplicates(["region", "set"])
    places = {"variant": "Variant", "chr": "Chr", "position": "Position", "pip": "PIP", "z": "z"}
    return Section(
        topic="GWAS genes",
        title="Which genes cause the GWAS trait",
        summary=summary + (f"\n{listed(marked)}" if len(named) else ""),
        finding=finding,
        file="causal_genes.tsv",
        about="A gene without an eQTL cannot be tested. One with a single eQTL seldom gets a high probability, "
        "since that variant may act on the trait directly.",
        methods=methods
        if found.priors
        else "Each gene's TWAS z-score was computed from its weights and their covariances.",
        counts={"gwas_signals": found.signals, "gwas_testable_genes": testable, "causal_genes": len(named)},
        cautions=_without_proxy(named[genes["status"][named] == NO_PROXY], "the high PIP is unreliable"),
        parts=[
            Table("Genes, the most probable first", genes[genes["z"].notna()], columns, about, "causal_genes.tsv"),
            *_loci(found, named),
            Table(
                "Direct variants",
                direct,
                places,
                "These are the lead variants of the GWAS signals that no gene explains.",
                "direct_variants.tsv",
            ),
            _matching(found.matching, "gwas_matching.tsv"),
        ],
    )


def _without_proxy(genes: pd.Index, consequence: str) -> list[str]:
    said = (
        f"For {listed(genes)}, neither the best eQTL variant nor a close proxy is in both studies (status "
        f"'{NO_PROXY}'). Only weaker variants could be compared, so {consequence}."
    )
    return [said] if len(genes) else []


def _loci(found: Colocalisation | CausalGenes, genes: pd.Index) -> Iterator[Plot]:
    for number, gene in enumerate(genes[:_MOST_LOCI], start=1):
        rest = f" The other {len(genes) - number:,} are not drawn." if number == _MOST_LOCI < len(genes) else ""
        yield Plot(partial(found.plot, gene), f"The locus of {gene}. {_COLOURS}{rest}")


def _matching(steps: pd.DataFrame, file: str) -> Table:
    columns = {"source": "Source", "step": "Step", "variants": "Variants"}
    return Table("How the variants matched", steps[steps["variants"] > 0], columns, file=file)
