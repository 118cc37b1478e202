"""locusnet traits, validate-traits and predict-traits: networks of traits, and genomic prediction."""

from typing import TYPE_CHECKING, Any

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.command import command
from locusnet.cli.option import choice, column, count, file, group, listed, names, number, share, switch
from locusnet.cli.passing import pass_work
from locusnet.errors import Caution, InputError, examples

if TYPE_CHECKING:
    from locusnet.cli.work import Work


CHOICE = group(
    "Traits",
    names("--trait-columns", "The traits to analyse. By default all numeric columns."),
    names(
        "--tier", "The traits of one tier. Repeat the option, earliest tier first. No edge points to an earlier tier."
    ),
    column("--families", "The column that names each line's family. Folds and resamples keep a family together."),
)


METHOD = group(
    "Model",
    choice(
        "--method",
        "network polygenic gblup multi_gblup elastic_net mean stack",
        "The predictor. 'stack' usually predicts best: it combines the Bayesian network, GBLUP, the elastic net and a "
        "sparse mixed model. 'polygenic' is the network with a GBLUP term.",
        "stack",
    ),
    switch("--ld-arcs", "Also learn the network's edges between markers, which describe LD."),
    switch(
        "--reliabilities/--no-reliabilities",
        "Whether to give reliabilities, for which the training genotypes are saved beside the model. This is done by "
        "default.",
    ),
)


SELECTING = group(
    "Ranking",
    names(
        "--weights",
        "The economic weights of a selection index, for one unit of each trait, as in yield=20,rust=-5.",
        "TRAIT=X",
    ),
    switch("--name-lines", "List the best lines in the report, which otherwise holds no IDs."),
)


NETWORK_OPTIONS = group(
    "Network",
    share("--alpha", "The significance level of the tests that select markers.", 0.01),
    count("--max-depth", "The size of the largest conditioning set in those tests.", 3),
    number("--gamma", "The extended BIC's extra penalty for a marker's edge, by default 0.5. 0 gives the BIC."),
    switch(
        "--least-squares", "Fit the edges' weights by least squares, and not by ridge regression.", argument="ridge"
    ),
    count("--resamples", "Average this many resampled networks, such as 100, and give each edge's strength.", 0),
    share("--threshold", "When averaging, keep the edges that are in more than this share of the networks.", 0.5),
    switch("--by-locus", "When averaging, also keep a locus whose support is split among its markers."),
    switch("--adjust-families", "Remove each family's effect from the traits before learning the network."),
    choice("--preset", "default paper", "'paper' is the method as published, which keeps more false edges.", "default"),
)


FILTERS = group(
    "Quality control",
    switch("--complete-lines", "Use only the lines that have a value for every trait."),
    share("--min-call-rate", "Drop markers with a lower call rate.", 0.8),
    share("--min-maf", "Drop markers with a lower minor allele frequency.", 0.01),
    share("--max-r2", "Prune markers whose LD is above this r². With 1, all are kept.", 0.9025),
)


VALIDATION = group(
    "Cross-validation",
    names(
        "--methods",
        "The predictors to compare: all, or any of network, polygenic, gblup, multi_gblup, elastic_net, mean and "
        "stack. The default is network,gblup.",
    ),
    count("--folds", "The number of folds, by default 10.", least=2),
    column("--fold-column", "Take each line's fold from this column, in place of --folds."),
    count("--repeats", "How often to repeat the cross-validation with new folds, by default 10 times.", least=1),
)


PREDICTING = group(
    "Model",
    file(
        "--model", "The output folder of locusnet traits, or its trait_model.json.", "PATH", inside="trait_model.json"
    ),
    choice(
        "--kind",
        "genetic conditional causal",
        "'genetic' predicts from genotypes alone. 'conditional' also uses the line's other traits, and 'causal' uses "
        "only a trait's parents in the network.",
        "genetic",
    ),
    file("--traits", "The traits that were measured on the new lines. Any value may be missing."),
    file("--covariates", "The new lines' covariates, if the model has some and --traits lacks them."),
    share(
        "--min-share",
        "Leave a trait missing if the markers present carry less than this share of its model's variance.",
        0.8,
    ),
)


_LINES = (o.GENOTYPES, o.TRAITS, o.LAYOUT, o.MATCHING, CHOICE, o.ADJUSTING)


@command(*_LINES, METHOD, SELECTING, NETWORK_OPTIONS, FILTERS, o.MACHINE, needs="genotypes")
@pass_work
def traits(work: "Work") -> None:
    """Fit a genomic predictor, and rank lines by breeding value.

    It also learns a Bayesian network of the traits and markers. Give the traits with --traits, with a row for each
    line, or with a row for each plot and the options --environments and --blocks.
    """
    from locusnet.study.check import usable_traits
    from locusnet.traits.options import NETWORKS

    asked = work[METHOD]
    if asked.ld_arcs and asked.method not in (*NETWORKS, "stack"):
        raise InputError(f"--ld-arcs is for networks, not for --method {asked.method}. Leave one of them out.")
    study, adjustments = _training_set(work)
    options, numeric = _options(work) | adjustments, usable_traits(study)
    weights = _weights(work, options["traits"] or [name for name in numeric if name != options["families"]])
    options |= {"ld_arcs": asked.ld_arcs, "reliabilities": asked.reliabilities is not False}
    with work.step("Fitting the traits"):
        model = ln.fit_traits(study, asked.method, **options)
    with work.step("Ranking the lines"):
        _rank(work, model, model.breeding_values(study, weights, threads=options["threads"]), weights, trained=True)
    work.add(model)
    if model.reference:
        work.closing["Private"] = "training_genotypes.json holds the lines' genotypes. trait_model.json holds none."


@command(*_LINES, VALIDATION, NETWORK_OPTIONS, FILTERS, o.MACHINE, needs="genotypes")
@pass_work
def validate_traits(work: "Work") -> None:
    """Cross-validate genomic predictors, such as GBLUP.

    Give the traits with --traits.
    """
    asked = work[VALIDATION]
    if asked.folds and asked.fold_column:
        raise InputError("Give --folds or --fold-column, not both.")
    study, adjustments = _training_set(work)
    options = _options(work) | adjustments
    chosen = {"methods": listed(asked.methods), "folds": asked.fold_column or asked.folds, "repeats": asked.repeats}
    options.update({name: value for name, value in chosen.items() if value})
    with work.step("Cross-validating"):
        work.add(ln.cross_validate_traits(study, **options))


@command(o.GENOTYPES, o.LAYOUT, PREDICTING, SELECTING, o.THREADS, needs="model genotypes")
@pass_work
def predict_traits(work: "Work") -> None:
    """Predict the breeding values of new lines, with reliabilities."""
    from locusnet.report.wording import counted

    asked = work[PREDICTING]
    if asked.kind == "genetic" and (asked.traits or asked.covariates):
        raise InputError("A genetic prediction uses neither --traits nor --covariates. Add --kind conditional.")
    options = dict(vars(asked))
    model, study = ln.load_trait_model(options.pop("model")), work.read()
    weights = _weights(work, list(model.traits.index))
    with work.step("Predicting"):
        values = model.breeding_values(study, weights, min_share=asked.min_share, threads=work[o.THREADS].threads)
        if asked.kind == "genetic":
            by_line = values.set_index(["sample", "trait"])["prediction"]
            predicted = by_line.unstack().loc[study.samples, model.traits.index]
        else:
            predicted = model.predict(study, **options)
    work.write("trait_predictions.tsv", predicted.rename_axis("id"))
    work.write("trait_coverage.tsv", model.coverage(study))
    lines = f"{predicted.notna().all(axis=1).sum():,} of {counted(len(predicted), 'line')}"
    work.closing["Traits"] = f"There are predictions of {counted(predicted.shape[1], 'trait')} for {lines}."
    _rank(work, model, values, weights, trained=False)


def _weights(work: "Work", traits: list[str]) -> dict[str, float] | None:
    """Checked before the long work."""
    import pandas as pd

    from locusnet.cli.inputs import pairs
    from locusnet.traits.breeding import economic_weights

    if not (typed := pairs(work[SELECTING].weights, "--weights", "yield=20,rust=-5")):
        return None
    try:
        weights = {name: float(number) for name, number in typed.items()}
    except ValueError:
        raise InputError(f"--weights has {examples(typed.values())}. Give numbers, as in yield=20,rust=-0.5.") from None
    if unknown := [name for name in weights if name not in traits]:
        raise InputError(f"--weights names {examples(unknown)}, but the model's traits are {examples(traits, 30)}.")
    economic_weights(weights, pd.Index(traits).unique())
    return weights


def _rank(
    work: "Work", model: "ln.TraitModel", values: "ln.BreedingValues", weights: dict[str, float] | None, trained: bool
) -> None:
    from locusnet.report.sections.breeding import best_lines
    from locusnet.traits.breeding import Ranking

    lacking = "There are no reliabilities, since the model has no training_genotypes.json. locusnet traits writes one."
    work.add(
        Ranking(
            values=values,
            weights=weights or {},
            trained=trained,
            names_lines=work[SELECTING].name_lines,
            n=values["sample"].nunique(),
            notes=() if model.reference or trained else (Caution(lacking),),
        )
    )
    if len(predicted := values.dropna(subset="prediction")):
        work.closing["Best"] = best_lines(predicted)
        if not weights and len(model.traits) > 1:
            work.closing["Best"] += "\nTo rank the lines on several traits at once, give --weights."


def _training_set(work: "Work") -> tuple["ln.Study", dict[str, Any]]:
    """The analyses filter the markers themselves, inside each fold. Only the sex chromosomes are seen to here.

    Also the arguments `kinship` and `skip`.
    """
    from locusnet.cli.inputs import keeps_sex, skipped, with_kinship
    from locusnet.runtime import Job
    from locusnet.study import prepare
    from locusnet.study.sex import lacks_sex

    with Job(work[o.RUNNING].threads) as job:
        study, kinship = with_kinship(work.read(), work[o.RELATIVES], job)
    if lacks_sex(study) and not keeps_sex(work.request):
        study = prepare(study, min_call_rate=0, min_maf=0, min_hwe_p=0, group_identical=False)
    work.findings.study = study
    return study, {"kinship": kinship, "skip": skipped(work.request)}


def _options(work: "Work") -> dict[str, Any]:
    options, choice = work.arguments(NETWORK_OPTIONS, FILTERS), work[CHOICE]
    ridge = not options.pop("least_squares")
    return options | {
        "ridge": ridge,
        "complete_lines": options["complete_lines"] or None,  # The preset may ask for it too.
        "traits": listed(choice.trait_columns) or None,
        "tiers": [listed([tier]) for tier in choice.tier or ()],
        "families": choice.families,
    }
