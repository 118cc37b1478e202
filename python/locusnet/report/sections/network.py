"""A gene network, and its comparison between groups."""

from dataclasses import replace

from locusnet.network import Modules, Network, NetworkComparison
from locusnet.report.privacy import Censor
from locusnet.report.section import Plot, Section, Table
from locusnet.report.sections.common import edge_table, graph_finding, graph_of, place_columns
from locusnet.report.wording import LEVEL, agreeing, counted, listed, without_factors
from locusnet.study import Study

_MOST_HUBS = 100
_ARROWS = "An arrow is the model's best reading of observed data: a hypothesis for an experiment to test."
_PROBABILITIES = (
    "An edge's probability is under the model, averaged over subsamples. Edges above 0.9 mostly return in new samples, "
    "and those below 0.5 mostly do not. An edge has an arrow only if its direction survives resampling and plausible "
    "error in the measurements."
)
_SEARCHES = {
    "joint": "a search over gene orders (Andrews et al. 2023), scored by the extended BIC (Chen and Chen 2008)",
    "capc": "the PC algorithm (Colombo and Maathuis 2014) on measured less predicted expression (Gao 2015)",
    "pc": "the PC algorithm (Colombo and Maathuis 2014)",
}


def of_network(network: Network) -> Section:
    edges = network.edges
    counts = {"network_genes": len(network.genes), "edges": len(edges), "directed_edges": int(edges["directed"].sum())}
    size = f"{counted(len(edges), 'edge')} among {counted(len(network.genes), 'gene')}"
    removed = counted(network.hidden_factors, "hidden factor")
    hubs = network.genes.sort_index().sort_values("children", ascending=False, kind="stable")
    columns = {"probability": "Probability", "weight": "Weight", "se": "SE", "partial_r": "Partial r", "q": "q"}
    graph, finding = graph_of(network, network.eqtls), graph_finding(network)
    about = [_ARROWS] if counts["directed_edges"] else []
    if "probability" in edges and len(edges):
        edges = edges.sort_values("probability", ascending=False, kind="stable", key=lambda values: values.round(2))
        shown = {**graph.columns, "probability": "Probability"}
        graph = replace(graph, edges=edges, columns=shown, widths=edges["probability"] ** 2, thick="more probable")
        graph = replace(graph, probabilities=edges["probability"])
        sure = int((edges["probability"] > 0.9).sum())
        finding += f" {counted(sure, 'edge')} {agreeing(sure, 'has', 'have')} a probability above 0.9."
        about.insert(0, _PROBABILITIES)
    return Section(
        topic="Network",
        title="How the genes drive one another",
        summary=f"{size}, {counts['directed_edges']:,} directed; {removed} removed",
        finding=finding,
        about=" ".join(about),
        methods=_how_learned(network),
        counts=counts | {"hidden_factors": network.hidden_factors},
        parts=[
            graph,
            edge_table(
                "Edges, the most probable first" if "probability" in edges else "Edges, strongest first",
                edges,
                columns | {"frequency": "Frequency", "reason": "Direction"},
                "The weight is the change in the target for one unit of the source, with its other parents held fixed. "
                "A partial r near 1 more often marks one transcript measured twice (paralogues, overlapping probes) "
                "than regulation.",
                "edges.tsv",
            ),
            Table(
                "Genes with the most children",
                hubs[hubs["children"] > 1].head(_MOST_HUBS),
                {"gene": "Gene", "children": "Children", "parents": "Parents", "undirected": "Undirected"},
                "A hub may be a regulator, or the best mirror of one that was not measured.",
                "network_genes.tsv",
            ),
        ],
    )


def of_modules(modules: Modules, study: Study) -> Section:
    summary = modules.summary
    mapped, linked = int(summary["variant"].notna().sum()), int((summary["trait_q"] < LEVEL).sum())
    size = f"{counted(len(summary), 'module')} of {counted(len(modules.genes), 'gene')} in all"
    finding = f"The network has {size}. {mapped:,} {agreeing(mapped, 'has', 'have')} a locus"
    if len(modules.traits):
        finding += f", and {linked:,} {agreeing(linked, 'goes', 'go')} with a trait"
    columns = {"module": "Module", "genes": "Genes", "hub": "Hub", "explained": "Variance explained"}
    columns |= place_columns(study) | {"locus_p": "Locus p", "trait": "Trait", "trait_r": "r", "trait_q": "q"}
    about = "The hub is the gene that follows the module's profile best. The locus and the trait are its clearest."
    plot = Plot(modules.plot, "The clearest correlations of the modules' profiles.")
    return Section(
        topic="Modules",
        title="Which genes move together",
        summary=f"{size}; {mapped:,} with a locus",
        finding=f"{finding}." if len(summary) else "The network has no module of five or more genes.",
        about="A module is a group of genes with many edges among them, and its profile their first principal "
        "component. A profile that goes with a trait may cause it, or respond to it.",
        methods="Modules were found by the Louvain method (Blondel et al. 2008). Their first principal components were "
        "tested against every variant, with Bonferroni's correction, and against the traits.",
        counts={"modules": len(summary)},
        parts=[
            *([plot] if len(modules.traits) or len(modules.loci) else []),
            Table("Modules, the largest first", summary.reset_index(), columns, about, "modules.tsv"),
        ],
    )


def of_comparison(comparison: NetworkComparison, study: Study) -> Section:
    edges, groups = comparison.edges, Censor(study).groups(comparison.networks)
    differs = edges["q"] < LEVEL
    columns = {f"weight_{name}": f"In {shown}" for name, shown in groups.items()}
    count, among = int(differs.sum()), counted(len(edges), "edge")
    finding = f"{count:,} of {among} {agreeing(count, 'differs', 'differ')} between the groups "
    finding += f"{listed(groups.values(), 10)}, at a false discovery rate of {LEVEL:.0%}."
    weights = Plot(
        _renamed(comparison, groups).plot, "The edges with most evidence for a difference: their weight in each group."
    )
    graph = graph_of(comparison, comparison.pooled.eqtls)
    return Section(
        topic="Groups",
        title="Which edges differ between groups",
        summary=f"{count:,} of {among} differ at q < {LEVEL}",
        finding=finding if len(edges) else "No group's network has an edge, so there is nothing to compare.",
        about="The network holds every edge that any group, or all samples together, showed.",
        methods=f"{_how_learned(comparison.pooled)} Each edge's weight was fitted in every group, and their equality "
        "tested with robust errors.",
        counts={"compared_edges": len(edges), "differing_edges": count},
        parts=[
            replace(
                graph,
                columns=columns | {"q": "q"},
                widths=differs.astype(float),
                thick="differs between groups",
                still=comparison.pooled.plot,
            ),
            weights,
            edge_table(
                "Edges, by their evidence for a difference",
                edges,
                columns | {"p": "p", "q": "q"},
                "Each group's column holds the edge's weight there.",
                "comparison.tsv",
            ),
        ],
    )


def _renamed(comparison: NetworkComparison, groups: dict[str, str]) -> NetworkComparison:
    columns = {f"{part}_{old}": f"{part}_{new}" for part in ("weight", "se") for old, new in groups.items()}
    networks = {groups[name]: network for name, network in comparison.networks.items()}
    return replace(comparison, edges=comparison.edges.rename(columns=columns), networks=networks)


def _how_learned(network: Network) -> str:
    has_variants = network.method == "joint" and network.model
    model = f", with variants as parents in the {network.model} model" if has_variants else ""
    said = f"The network was learned by {_SEARCHES[network.method]}{model}{without_factors(network.hidden_factors)}."
    weighed = " Its edges were weighed by Markov chains on subsamples, under a model with measurement error."
    return said + weighed if "probability" in network.edges else said
