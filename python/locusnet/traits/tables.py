"""From a fit on numbered traits and markers to a model with names, in the input's units."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats
from locusnet.eqtl.matching import codes_in
from locusnet.errors import caution, more_memory
from locusnet.model.linear import residualise
from locusnet.runtime.memory import memory_limit
from locusnet.study.covariates import levels_of
from locusnet.traits.baselines import trait_correlations
from locusnet.traits.covariates import withheld
from locusnet.traits.equations import Equations
from locusnet.traits.linear import Fit
from locusnet.traits.lines import Lines
from locusnet.traits.loading import assemble
from locusnet.traits.markers import PAIR_BYTES
from locusnet.traits.methods import Methods
from locusnet.traits.model import TraitModel
from locusnet.traits.options import GBLUPS, NETWORKS
from locusnet.traits.reference import Reference
from locusnet.traits.training import Parents, Training

_STRENGTHS = ["source", "target", "strength", "direction", "locus_strength"]
_CLEAR_MAJORITY = 2 / 3


def describe(training: Training, method: str, *, ld_arcs: bool, reliabilities: bool) -> TraitModel:
    lines = training.lines
    if reliabilities and (size := PAIR_BYTES * len(lines.y) ** 2) > memory_limit():
        why = f"they would need {size / 1e9:.3g} GB of memory; {more_memory()}"
        lines.notes.append(caution(f"There are no reliabilities, since {why}.", stacklevel=3))
        reliabilities = False
    methods = Methods(training, [method], final=True, errors=reliabilities)
    fields = _fields(methods, method, ld_arcs)
    if method == "stack":
        fields["network"] = _fields(methods, "network", ld_arcs)
    model = assemble(fields)
    return replace(model, reference=_reference(methods, model)) if reliabilities else model


def _reference(methods: Methods, model: TraitModel) -> Reference:
    training, lines = methods.training, methods.training.lines
    genetic, residual = trait_correlations(training, methods.gblup)[:, lines.shown][:, :, lines.shown]
    has_all = len(model.variants) == np.count_nonzero(lines.markers.sd)
    reference = Reference(
        markers=lines.markers,
        variants=lines.variants[["chr", "position", "counted_allele", "other_allele"]].rename_axis("variant"),
        position_unit=model.position_unit,
        codes=model.codes if has_all else codes_in(lines.study, np.arange(len(lines.markers))),
        traits=[methods.gblup.posteriors[trait] for trait in lines.shown],
        genetic_correlation=genetic,
        residual_correlation=residual,
    )
    if "kinship" in vars(lines):
        reference.memo.get("kinship", (), lambda: lines.kinship)
    if "spectrum" in vars(lines) and model.method in GBLUPS:
        reference.memo.get("spectrum", (), lambda: lines.spectrum)
    return reference


def _fields(methods: Methods, method: str, ld_arcs: bool) -> dict[str, Any]:
    lines = methods.training.lines
    fit: Fit = getattr(methods, method)
    sd, shown = lines.variants["sd_count"].to_numpy(), lines.shown
    used = np.flatnonzero(sd[fit.columns] > 0)
    variants = lines.variants.iloc[fit.columns[used]]
    terms, notes = withheld(lines.terms, lines.study.covariate_table, lines.study.samples)
    if (
        method in (*NETWORKS, "mean", "stack")
        and (alpha := methods.structure.alpha or 1) < methods.training.options.alpha
    ):
        notes.append(f"The network's markers were selected at alpha = {alpha:g}, since a trait had too many to test.")
    fields = {
        "method": method,
        "traits": _trait_table(methods, method).iloc[shown],
        "variants": variants.rename_axis("variant").reset_index(),
        "total_effects": fit.weights[np.ix_(used, shown)] / sd[fit.columns[used], None],
        "covariance": methods.covariance(method)[np.ix_(shown, shown)],
        "covariates": terms,
        "covariate_effects": fit.fixed[1:, shown] / lines.terms["sd"].to_numpy()[:, None],
        "position_unit": lines.study.position_unit,
        "codes": codes_in(lines.study, np.sort(lines.study.variants.index.get_indexer(variants.index))),
        "n": len(lines.y),
        "notes": [*lines.notes, *notes],
    }
    if isinstance(fit, Equations):
        fields |= _network_fields(methods, fit, ld_arcs)
    return fields


def _trait_table(methods: Methods, method: str) -> pd.DataFrame:
    lines, fit = methods.training.lines, getattr(methods, method)
    table = pd.DataFrame({"trait": lines.names, "n": methods.training.seen.sum(axis=0), "mean": fit.fixed[0]})
    if lines.study.records and len(merged := lines.study.records.traits):
        table["records"] = merged["records"].reindex(lines.names).to_numpy()
        table["line_mean_heritability"] = merged["heritability"].reindex(lines.names).to_numpy()
    if method in NETWORKS:
        table["tier"] = pd.Series(lines.tiers, dtype="Int64").where(lambda tier: tier >= 0) + 1
        table["residual_variance"] = fit.variances
    if fit.heritability is not None:
        table["heritability"] = fit.heritability
    if method == "stack":
        table = table.assign(**{f"weight_{part}": weights for part, weights in methods.stack_shares.items()})
    given = lines.study.traits[lines.names]
    levels = [levels_of(column) if column.dtype.kind != "f" else [None, None] for _, column in given.items()]
    if any(low for low, _ in levels):
        table[["level_0", "level_1"]] = levels
    return table


def _network_fields(methods: Methods, fit: Equations, ld_arcs: bool) -> dict[str, Any]:
    lines, structure, run = methods.training.lines, methods.structure, methods.training.job.run()
    count, sd = len(lines.names), lines.variants["sd_count"].to_numpy()
    names = lines.names.append(lines.variants.index)
    coef = dict(zip([*range(count), *(fit.loci + count)], [*fit.arcs, *(fit.direct / sd[fit.loci, None])], strict=True))
    either_way = _unoriented_arcs(methods.training, fit, run)
    rows = [
        (
            source,
            target,
            (source, target) not in either_way,
            coef[source][target],
            "trait" if source < count else "variant",
        )
        for target in lines.shown.tolist()
        for source in fit.parents[target]
    ]
    if ld_arcs:
        rows += _ld_arcs(lines, fit, run)
    edges = pd.DataFrame(rows, columns=["source", "target", "directed", "weight", "kind"])
    edges = edges.astype({"source": int, "target": int})
    strengths = pd.DataFrame(columns=_STRENGTHS) if structure.strengths is None else structure.strengths
    if structure.strengths is not None:
        edges = edges.merge(strengths, how="left", on=["source", "target"])
        edges["directed"] &= ~(edges["direction"] < _CLEAR_MAJORITY)
    selected = structure.neighbours or [[]] * count
    pairs = [(names[trait], names[other]) for trait in lines.shown for other in selected[trait]]

    def named(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(**{end: names[table[end].to_numpy(dtype=int)] for end in ("source", "target")})

    return {
        "edges": named(edges),
        "strengths": named(strengths),
        "neighbours": pd.DataFrame(pairs, columns=["trait", "neighbour"]),
        "inputs": _input_covariance(lines, fit),
    }


def _unoriented_arcs(training: Training, fit: Equations, run: _core.Run) -> set[tuple[int, int]]:
    """The arcs between traits whose direction follows neither from the tiers nor from the markers."""
    lines, count = training.lines, len(fit.parents)
    variables = np.append(np.arange(count), fit.loci + count)
    parents = [np.searchsorted(variables, own).tolist() for own in fit.parents]
    data = lines.markers.take(fit.loci), training.y, lines.covariates
    found = _core.unoriented_parents(
        *data, parents, training.options.gamma, lines.tiers, lines.unlinked, lines.weights, run
    )
    return {(source, target) for target, own in enumerate(found) for source in own}


def _input_covariance(lines: Lines, fit: Equations) -> Floats:
    """Of each trait's error and polygenic term, and of the loci, with the covariates held fixed."""
    own = (
        np.zeros_like(lines.y)
        if fit.polygenic is None
        else lines.markers.times(np.arange(len(lines.markers)), fit.polygenic)
    )
    counts = lines.markers.take(fit.loci) * lines.variants["sd_count"].to_numpy()[fit.loci]
    values, basis = np.column_stack([own[:, lines.shown], counts]), _core.covariate_basis(lines.covariates)
    values = residualise(basis, values)
    errors = np.append(fit.variances[lines.shown], np.zeros(len(fit.loci)))
    return np.asarray(values.T @ values / (len(values) - basis.shape[1]) + np.diag(errors))


def _ld_arcs(lines: Lines, fit: Equations, run: _core.Run) -> list[tuple[int, int, bool, float, str]]:
    """The same search, on the markers alone. Their arcs have no direction to speak of."""
    x, sd = lines.markers.take(fit.loci), lines.variants["sd_count"].to_numpy()[fit.loci]
    parents: Parents = _core.search_parents(x[:, :0], x, lines.covariates, [], 0, [], 0, run)
    variable, basis = (fit.loci + len(lines.names)).tolist(), _core.covariate_basis(lines.covariates)
    return [
        (variable[source], variable[target], False, slope * sd[target] / sd[source], "ld")
        for target, own in enumerate(parents)
        for source, slope in zip(own, _core.ridge(x[:, own], x[:, target], basis, False)[0], strict=True)
    ]
