"""A gene network, and its comparison between groups."""

from dataclasses import replace

from locusnet.network import Network, NetworkComparison
from locusnet.report.privacy import Censor
from locusnet.report.section import Plot, Section, Table
from locusnet.report.sections.common import edge_table, graph_finding, graph_of
from locusnet.report.wording import LEVEL, agreeing, counted, listed, without_factors
from locusnet.study import Study

_MOST_HUBS = 100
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
    columns = {"weight": "Weight", "se": "SE", "partial_r": "Partial r", "q": "q", "frequency": "Frequency"}
    return Section(
        topic="Network",
        title="How the genes drive one another",
        summary=f"{size}, {counts['directed_edges']:,} directed; {removed} removed",
        finding=graph_finding(network),
        about="An arrow is the model's best reading of observed data: a hypothesis for an experiment to test."
        if counts["directed_edges"]
        else "",
        methods=_how_learned(network),
        counts=counts | {"hidden_factors": network.hidden_factors},
        parts=[
            graph_of(network, network.eqtls),
            edge_table(
                "Edges, strongest first",
                edges,
                columns | {"reason": "Direction from"},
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
    return f"The network was learned by {_SEARCHES[network.method]}{model}{without_factors(network.hidden_factors)}."
