"""A posterior's part of the report."""

from locusnet.posterior import Posterior
from locusnet.report.findings import counted
from locusnet.report.page import with_arrows
from locusnet.report.section import Section, SectionTable
from locusnet.study import Study

_MODELS = {
    "jdag": "a DAG (JDAG; Cao et al. 2020)",
    "ssur": "a decomposable graph, under a hotspot prior (SSUR; Banterle et al. 2018)",
    "obfbf": "a decomposable graph, by fractional Bayes factors (Consonni, La Rocca and Peluso 2017)",
}
_PAPERS = {
    "Banterle et al. 2018": "Sparse variable and covariance selection for high-dimensional seemingly unrelated "
    "Bayesian regression. bioRxiv 467019.",
    "Consonni, La Rocca and Peluso 2017": "Objective Bayes covariate-adjusted sparse graphical model selection. "
    "Scandinavian Journal of Statistics 44:741.",
    "Vehtari et al. 2021": "Rank-normalization, folding, and localization: an improved R-hat for assessing convergence "
    "of MCMC. Bayesian Analysis 16:667.",
}


def posterior_section(posterior: Posterior, study: Study) -> Section:
    edges, groups = (int(table["selected"].sum()) for table in (posterior.edges, posterior.groups))
    run = f"{counted(posterior.chains, 'chain')} of {posterior.draws:,} draws"
    chance = {"pip": "Probability", "selected": "Selected", "pip_range": "Range between chains"}
    place = {"gene": "Gene", "variant": "Lead variant", "chr": "Chr", "position": f"Position ({study.position_unit})"}
    checks = {"quantity": "Quantity", "mean": "Mean", "r_hat": "R-hat", "ess": "Effective draws", "status": "Status"}
    return Section(
        topic="Bayes",
        title="How probable each eQTL and each edge is",
        result=posterior,
        summary=f"{counted(groups, 'eQTL group')} and {counted(edges, 'edge')} at an FDR of {posterior.fdr:g}; "
        f"{run}, {'converged' if posterior.converged else 'not converged'}",
        methods=f"After removing {counted(posterior.hidden_factors, 'hidden factor')}, {posterior.sparsity}-sparse "
        f"eQTL effects were sampled together with {_MODELS[posterior.model]} on the residuals. The {run} were compared "
        "by R-hat and effective sample size (Vehtari et al. 2021), and selection held the Bayesian false discovery "
        f"rate to {posterior.fdr:g}.",
        papers=_PAPERS,
        counts={"selected_edges": edges, "selected_groups": groups, "draws": posterior.draws},
        figures={
            "Above, each variant's probability of acting on some gene, and each LD group's. Below, the edges.": (
                posterior.plot_probabilities
            ),
            "The selected edges. Genes with none are not drawn.": posterior.plot,
            "The chains after their burn-in. Those that agree lie on top of each other.": posterior.plot_traces,
        },
        tables=(
            SectionTable(
                "Most probable eQTLs",
                posterior.groups,
                place | {"size": "Variants"} | chance,
                "Linked variants split an eQTL's probability, so a row is a group that holds at least one.",
            ),
            SectionTable(
                "Most probable edges",
                with_arrows(posterior),
                {"source": "Source", "arrow": "", "target": "Target", "weight": "Weight"} | chance,
                "The probability is that of an edge in either direction.",
            ),
            SectionTable("Convergence", posterior.diagnostics, checks, "R-hat should be below 1.1."),
        ),
    )
