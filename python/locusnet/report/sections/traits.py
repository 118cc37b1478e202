"""Trait models and their cross-validation."""

from collections.abc import Iterator

import pandas as pd

from locusnet.report.section import Graph, Plot, Section, Table
from locusnet.report.sections.common import edge_table
from locusnet.report.wording import counted
from locusnet.study import Study
from locusnet.traits import TraitModel, TraitNetwork, TraitStack, TraitValidation
from locusnet.traits.options import GBLUPS

_NETWORK = "a Bayesian network on markers selected by SI-HITON-PC (Scutari et al. 2014)"
_MIXTURE = "a Bayesian sparse linear mixed model (Zhou, Carbonetto and Stephens 2013)"
_METHODS = {
    "network": _NETWORK,
    "polygenic": f"{_NETWORK} with a polygenic term",
    "gblup": "GBLUP",
    "multi_gblup": "multi-trait GBLUP",
    "elastic_net": "the elastic net",
    "mean": f"the mean of GBLUP and {_NETWORK}",
    "stack": f"the mean of {_MIXTURE} and a cross-validated blend of GBLUP, the elastic net and {_NETWORK}",
}
_TRAITS = {
    "trait": "Trait",
    "n": "Lines",
    "mean": "Mean",
    "residual_variance": "Residual variance",
    "heritability": "Heritability",
    "weight_network": "Network's weight",
    "weight_gblup": "GBLUP's",
    "weight_elastic_net": "Elastic net's",
    "weight_sparse_mixed": "Sparse mixed model's",
}
_TRIAL = {
    "trait": "Trait",
    "records": "Records",
    "lines": "Lines",
    "environments": "Environments",
    "heritability": "Heritability",
    "line_variance": "Line variance",
    "interaction_variance": "Line by environment",
    "block_variance": "Block",
    "residual_variance": "Residual",
}
_ABOUT_TRIAL = (
    "This is the entry-mean heritability: the share of the variance of line means that would recur in another trial."
)
_TRIAL_METHODS = (
    "Each line's records were merged into its best linear unbiased estimate (BLUE), with fixed environments and with "
    "random blocks and line-by-environment interactions, whose variances were estimated by REML."
)


def of_model(model: TraitModel, study: Study) -> Section:
    size = f"{counted(len(model.traits), 'trait')} of {counted(model.n, 'line')}"
    counts = {"lines": model.n, "traits": len(model.traits), "model_markers": len(model.variants)}
    markers, network = counted(len(model.variants), "marker"), model.network if isinstance(model, TraitStack) else model
    found, findings, about, parts = list[str](), list[str](), "", list[Plot | Table | Graph]()
    if isinstance(network, TraitNetwork):
        kinds = network.edges["kind"].value_counts().to_dict()
        counts |= {"trait_arcs": kinds.get("trait", 0), "marker_arcs": kinds.get("variant", 0)}
        found.append(
            f"{counted(counts['trait_arcs'], 'edge')} between traits and {counts['marker_arcs']:,} from markers"
        )
        findings.append(f"The network of {size} has {found[0]}.")
        if len(directed := network.edges["directed"][network.edges["kind"] == "trait"]):
            share = {len(directed): "all", 0: "none"}.get(known := int(directed.sum()), f"{known:,}")
            findings.append(f"The direction is established for {share} of the edges between traits.")
        about = (
            "An edge need not be causal, since a shared environment also joins two traits. It has an arrow only if the "
            "tiers or the markers establish its direction. Otherwise either trait may be listed as its source."
        )
        parts += _network_parts(network)
    if not isinstance(model, TraitNetwork):
        found.append(f"the predictor ({model.method}) uses {markers}")
        blend = f"The saved model combines it with three other predictors, on {markers}."
        findings.append(blend if findings else f"A model of {size} was fitted on {markers}.")
        parts.append(Plot(model.plot, "The markers' effects in the saved model."))
    methods = [f"The traits were modelled by {_METHODS[model.method]}."]
    if study.records and len(trial := study.records.traits.reindex(model.traits.index).dropna(subset="records")):
        if len(h2 := trial["heritability"].dropna()):
            span = " to ".join(dict.fromkeys(f"{own:.2f}" for own in (h2.min(), h2.max())))
            findings.insert(0, f"The heritability of line means is {span}.")
        parts.insert(0, Table("The trial", trial.astype(dict.fromkeys(list(_TRIAL)[1:4], int)), _TRIAL, _ABOUT_TRIAL))
        methods.insert(0, _TRIAL_METHODS)
    if model.reference and model.method not in GBLUPS:
        methods.append(f"Prediction errors were taken from {'the former' if model.method == 'stack' else _MIXTURE}.")
    return Section(
        topic="Traits",
        title="Traits and markers",
        summary=f"{size}: {'; '.join(found)}",
        finding=" ".join(findings),
        file="trait_edges.tsv" if isinstance(network, TraitNetwork) else "trait_weights.tsv",
        about=about,
        methods=" ".join(methods),
        counts=counts,
        parts=[*parts, Table("Traits", model.traits, _TRAITS, file="trait_summary.tsv")],
    )


def _network_parts(network: TraitNetwork) -> Iterator[Graph | Table]:
    names, edges = network.inputs.index, network.edges[network.edges["kind"] != "ld"]
    sd = network.query(names).sd
    columns = {"weight": "Weight", "strength": "Strength"}
    yield Graph(
        nodes=pd.Series("ok", names),
        kinds=pd.Series("variant", names).mask(names.isin(network.traits.index), "trait"),
        edges=edges,
        columns=columns,
        widths=edges["weight"].abs() * sd[edges["source"]].to_numpy() / sd[edges["target"]].to_numpy(),
        thick="larger effect in standard deviations",
        still=network.plot,
    )
    yield edge_table("Edges between traits", edges[edges["kind"] == "trait"], columns, "", "trait_edges.tsv")
    columns |= {"locus_strength": "Strength of its locus"}
    about = "A weight is per copy of the counted allele."
    yield edge_table("Edges from markers", edges[edges["kind"] == "variant"], columns, about, "trait_edges.tsv")


def of_validation(result: TraitValidation) -> Section:
    """Predicted against observed is left out: each of its points is a line."""
    table, (folds, repeats) = result.summary, (result.folds[0].nunique(), result.folds.shape[1])
    headings = {str(index): str(name) for index, name in enumerate(table.columns)}
    means = table.iloc[:, -1].xs("genetic", level="kind")
    flat = table.set_axis(list(headings), axis=1).reset_index()
    scores = ", ".join(f"{method} {r:.2f}" for method, r in means.items())
    traits = result.observed.shape[1]
    best = f"the best method, {result.best}," if len(means) > 1 else result.best
    held_out = "the lines of held-out families" if result.whole_families else "held-out lines"
    average = f"{means.max():.2f}"
    if traits > 1:
        average += f", on average over {traits:,} traits"
    families = " No family was split between folds." if result.whole_families else ""
    return Section(
        topic="Accuracy",
        title="How well new lines are predicted",
        summary=f"mean r from genotypes alone: {scores}",
        finding=f"From genotypes alone, {best} predicts {held_out} with a correlation of {average}.",
        file="trait_scores.tsv",
        about="The correlation of predicted and observed values is the predictive ability. Only the kind 'genetic' "
        "uses genotypes alone; the other kinds also use the held-out line's other traits.",
        methods=f"Traits were predicted by {'; by '.join(_METHODS[method] for method in means.index)}. Predictive "
        f"ability was the correlation with held-out values in {counted(repeats, 'run')} of {folds}-fold "
        f"cross-validation, with all selection and tuning inside the folds.{families}",
        counts={"lines": result.n, "traits": traits, "folds": folds, "repeats": repeats},
        parts=[
            Plot(
                result.plot_accuracy,
                "Each point is the correlation of predicted and observed values in held-out lines. Its 95% interval "
                "assumes that the lines are unrelated.",
            ),
            Table("Correlations", flat, {"method": "Method", "kind": "Kind"} | headings, file="trait_scores.tsv"),
        ],
    )
