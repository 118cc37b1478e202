"""Trait models and their cross-validation, as parts of the report."""

import numpy as np

from locusnet.report.findings import counted
from locusnet.report.section import Section, SectionTable
from locusnet.traits import TraitModel, TraitNetwork, TraitValidation

_PAPERS = {"Scutari et al. 2014": "Multiple quantitative trait analysis using Bayesian networks. Genetics 198:129."}
_NETWORK = "a Bayesian network on markers selected by SI-HITON-PC (Scutari et al. 2014)"
_METHODS = {
    "network": _NETWORK,
    "polygenic": f"{_NETWORK} with a polygenic term",
    "gblup": "GBLUP",
    "multi_gblup": "multi-trait GBLUP",
    "elastic_net": "the elastic net",
    "mean": f"the mean of GBLUP and {_NETWORK}",
    "stack": f"a cross-validated blend of GBLUP, the elastic net and {_NETWORK}",
}


def model_section(model: TraitModel) -> Section:
    columns = {"trait": "Trait", "n": "Lines", "mean": "Mean", "residual_variance": "Residual variance"}
    columns |= {"heritability": "Heritability", "weight_network": "Network's weight", "weight_gblup": "GBLUP's"}
    tables = [SectionTable("Traits", model.traits, columns | {"weight_elastic_net": "Elastic net's"})]
    counts = {"lines": model.n, "traits": len(model.traits), "model_markers": len(model.variants)}
    summary, caption = f"{model.method} on {counted(len(model.variants), 'marker')}", "Each marker's effect."
    if isinstance(model, TraitNetwork):
        edges, kinds = model.edges, model.edges["kind"].value_counts().to_dict()
        counts |= {"trait_arcs": kinds.get("trait", 0), "marker_arcs": kinds.get("variant", 0)}
        summary = f"{counted(counts['trait_arcs'], 'arc')} between traits and {counts['marker_arcs']:,} from markers"
        caption = "The network by tier. An arc's width is its effect in standard deviations."
        edges = edges.assign(arrow=np.where(edges["directed"], "→", "⋯"))
        columns = {"source": "Source", "arrow": "", "target": "Target", "weight": "Weight", "strength": "Strength"}
        about = "Arcs are putative: an environment that two traits share also joins them."
        tables.append(SectionTable("Arcs between traits", edges[edges["kind"] == "trait"], columns, about))
        columns |= {"locus_strength": "Of its locus"}
        tables.append(SectionTable("Arcs from markers", edges[edges["kind"] == "variant"], columns, "Per allele."))
    return Section(
        topic="Traits",
        title="Traits and markers",
        result=model,
        summary=f"{counted(len(model.traits), 'trait')} of {counted(model.n, 'line')}: {summary}",
        methods=f"The traits were modelled by {_METHODS[model.method]}.",
        papers=_PAPERS,
        counts=counts,
        figures={caption: model.plot},
        tables=tuple(tables),
    )


def validation_section(result: TraitValidation) -> Section:
    table, (folds, repeats) = result.summary, (result.folds[0].nunique(), result.folds.shape[1])
    headings = {str(place): str(name) for place, name in enumerate(table.columns)}
    means = table.iloc[:, -1].xs("genetic", level="kind")
    about = "Only the genetic kind uses genotypes alone. The others also use the held-out line's other traits."
    flat = table.set_axis(list(headings), axis=1).reset_index()
    return Section(
        topic="Accuracy",
        title="How well new lines are predicted",
        result=result,
        summary="Mean r from genotypes alone: " + ", ".join(f"{method} {r:.2f}" for method, r in means.items()),
        methods=f"Traits were predicted by {'; by '.join(_METHODS[method] for method in means.index)}. Accuracy is the "
        f"correlation with held-out values in {counted(repeats, 'run')} of {folds}-fold cross-validation, with all "
        "selection and tuning inside the folds.",
        papers=_PAPERS,
        counts={"lines": result.n, "traits": result.observed.shape[1], "folds": folds, "repeats": repeats},
        figures={"The best method from genotypes alone, in the first repeat.": result.plot},
        tables=(SectionTable("Correlations", flat, {"method": "Method", "kind": "Kind"} | headings, about),),
    )
