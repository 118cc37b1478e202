"""The spike-and-slab lasso's section of the report."""

from locusnet.mssl import MsslFit
from locusnet.report.findings import counted
from locusnet.report.section import Section, SectionTable

_PAPER = (
    "Simultaneous variable and covariance selection with the multivariate spike-and-slab lasso. "
    "Journal of Computational and Graphical Statistics 28."
)


def mssl_section(fit: MsslFit) -> Section:
    found = f"{counted(len(fit.edges), 'edge')} and {counted(len(fit.eqtls), 'eQTL')}"
    removed = counted(fit.hidden_factors, "hidden factor")
    return Section(
        topic="MSSL",
        title="eQTLs and the gene graph, selected together",
        result=fit,
        summary=f"{found} among {counted(len(fit.genes), 'gene')}; {removed} removed",
        methods="eQTLs and an undirected gene graph were selected by the multivariate spike-and-slab lasso (Deshpande, "
        f"Rockova and George 2019), with the search {fit.search.upper()}, after removing {removed}.",
        papers={"Deshpande, Rockova and George 2019": _PAPER},
        counts={"edges": len(fit.edges), "eqtls": len(fit.eqtls), "hidden_factors": fit.hidden_factors},
        figures={"Genes that depend on each other, given the eQTLs and all other genes.": fit.plot},
        tables=(
            SectionTable("Edges", fit.edges, {"source": "Gene", "target": "Other gene", "partial_r": "Partial r"}),
            SectionTable("eQTLs", fit.eqtls, {"gene": "Gene", "variant": "Variant", "effect": "Effect", "cis": "Cis"}),
        ),
    )
