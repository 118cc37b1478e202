"""locusnet traits, validate-traits and predict-traits: networks of traits, and genomic prediction."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.option import Group, column, count, file, listed, names, option, share, switch
from locusnet.cli.subcommand import subcommand
from locusnet.errors import Caution, InputError, examples

if TYPE_CHECKING:
    import pandas as pd

    from locusnet.cli.work import Work


class Choice(Group):
    panel = "Traits"
    trait_columns: list[str] | None = names("The traits to analyse. Default: all numeric columns.")
    tier: list[str] | None = names("One tier of traits. Repeat it, earliest first. No arc points to an earlier tier.")
    families: str | None = column("The column of families, which folds and resamples keep whole.")


class Method(Group):
    panel = "Model"
    method: Literal["network", "polygenic", "gblup", "multi_gblup", "elastic_net", "mean", "stack"] = option(
        "Stack predicts best: it blends the network, GBLUP, the elastic net and a sparse mixed model. "
        "Polygenic is the network with a GBLUP term.",
        "stack",
    )
    ld_arcs: bool = switch("Also learn a network's arcs between markers.")
    reliabilities: bool | None = option(
        "Whether to give reliabilities, for which the training genotypes are saved beside the model. Default: yes."
    )


class Selecting(Group):
    panel = "Ranking"
    weights: list[str] | None = option(
        "The worth of one unit of each trait, as in yield=20,rust=-5, for a selection index.", metavar="TRAIT=X"
    )
    name_lines: bool = switch("List the best lines in the report, which otherwise holds no IDs.")


class NetworkOptions(Group):
    panel = "Network"
    alpha: float = share("The level of the tests that select markers.", 0.01)
    max_depth: int = count("The largest conditioning set of those tests.", 3)
    gamma: float | None = option("The extra penalty of a marker's arc; 0 is the BIC. Default: 0.5.", None, "X", least=0)
    least_squares: bool = switch("Fit the weights by least squares, not by ridge.")
    resamples: int = count("Average this many networks, such as 100, and give each arc's strength.", 0)
    threshold: float = share("Averaging keeps the arcs with a strength above this.", 0.5)
    by_locus: bool = switch("Averaging also keeps a locus whose markers split their votes.")
    adjust_families: bool = switch("Take each family's effect from the traits before learning arcs.")
    preset: Literal["default", "paper"] = option(
        "Paper is the published recipe, which keeps more false arcs.", "default"
    )


class Filters(Group):
    panel = o.Preparation.panel
    complete_lines: bool = switch("Use only the lines that have every trait.")
    min_call_rate: float = share("Drop markers called in a smaller share of lines.", 0.8)
    min_maf: float = share("Drop markers with a rarer minor allele.", 0.01)
    max_r2: float = share("Prune markers in stronger LD than this; 1 keeps all.", 0.9025)


class Validation(Group):
    panel = "Cross-validation"
    methods: list[str] | None = names(
        "All, or any of network, polygenic, gblup, multi_gblup, elastic_net, mean and stack. Default: network,gblup."
    )
    folds: int | None = count("How many folds. Default: 10.", least=2)
    fold_column: str | None = column("Take each line's fold from this column, in place of --folds.")
    repeats: int | None = count("How often the folds are dealt afresh. Default: 10.", least=1)


class Predicting(Group):
    panel = "Model"
    model: Path = option(
        "The output folder of locusnet traits, or its trait_model.json.", metavar="PATH", inside="trait_model.json"
    )
    kind: Literal["genetic", "conditional", "causal"] = option(
        "Genetic uses genotypes alone; conditional also the line's other traits, and causal only its parents.",
        "genetic",
    )
    traits: Path | None = file("The traits that were measured on the new lines. Any may be missing.")
    covariates: Path | None = file("Their covariates, if the model has some and --traits lacks them.")
    min_share: float = share("A trait is missing if less of its model's variance rests on markers present.", 0.8)


class Threads(Group):
    panel = o.Running.panel
    threads: int | None = count(o.Running.options["threads"].help, least=1, recorded=False)


_LINES = (o.Genotypes, o.Traits, o.Layout, o.Matching, Choice, o.Adjusting)


@subcommand(*_LINES, Method, Selecting, NetworkOptions, Filters, o.Machine, needs="genotypes")
def traits(work: "Work") -> None:
    """Learn how traits and markers connect, rank the lines, and save a predictor.

    Give the traits with --traits: a row for each line, or for each plot with --environments and --blocks.
    """
    from locusnet.traits.options import NETWORKS

    asked = work[Method]
    if asked.ld_arcs and asked.method not in (*NETWORKS, "stack"):
        raise InputError(f"--ld-arcs is for networks, not for --method {asked.method}. Leave one of them out.")
    study, adjustments = _training_set(work)
    weights, options = _weights(work, study.traits.columns), _options(work) | adjustments
    options |= {"ld_arcs": asked.ld_arcs, "reliabilities": asked.reliabilities is not False}
    with work.step("Fitting the traits"):
        model = work.add(ln.fit_traits(study, asked.method, **options))
    with work.step("Ranking the lines"):
        _rank(work, model, model.breeding_values(study, weights, threads=options["threads"]), weights, trained=True)
    if model.reference:
        work.closing["Private"] = "training_genotypes.json holds the lines' genotypes; trait_model.json holds none"


@subcommand(*_LINES, Validation, NetworkOptions, Filters, o.Machine, needs="genotypes")
def validate_traits(work: "Work") -> None:
    """Cross-validate that model beside GBLUP and others.

    Give the traits with --traits.
    """
    asked = work[Validation]
    if asked.folds and asked.fold_column:
        raise InputError("Give --folds or --fold-column, not both.")
    study, adjustments = _training_set(work)
    options = _options(work) | adjustments
    chosen = {"methods": listed(asked.methods), "folds": asked.fold_column or asked.folds, "repeats": asked.repeats}
    options.update({name: value for name, value in chosen.items() if value})
    with work.step("Cross-validating"):
        work.add(ln.cross_validate_traits(study, **options))


@subcommand(o.Genotypes, o.Layout, Predicting, Selecting, Threads, needs="model genotypes")
def predict_traits(work: "Work") -> None:
    """Rank new lines with a saved model, with reliabilities."""
    from locusnet.report.wording import counted

    asked = work[Predicting]
    if asked.kind == "genetic" and (asked.traits or asked.covariates):
        raise InputError("A genetic prediction uses neither --traits nor --covariates. Add --kind conditional.")
    options = dict(vars(asked))
    model, study = ln.load_trait_model(options.pop("model")), work.read()
    weights = _weights(work, model.traits.index)
    with work.step("Predicting"):
        values = model.breeding_values(study, weights, min_share=asked.min_share, threads=work[Threads].threads)
        if asked.kind == "genetic":
            by_line = values.set_index(["sample", "trait"])["prediction"]
            predicted = by_line.unstack().loc[study.samples, model.traits.index]
        else:
            predicted = model.predict(study, **options)
    work.write("trait_predictions.tsv", predicted.rename_axis("id"))
    work.write("trait_coverage.tsv", model.coverage(study))
    lines = f"{predicted.notna().all(axis=1).sum():,} of {counted(len(predicted), 'line')}"
    work.closing["Traits"] = f"{counted(predicted.shape[1], 'trait')} predicted for {lines}"
    _rank(work, model, values, weights, trained=False)


def _weights(work: "Work", traits: "pd.Index") -> dict[str, float] | None:
    """Checked before the long work."""
    from locusnet.cli.inputs import pairs
    from locusnet.traits.breeding import economic_weights

    if not (typed := pairs(work[Selecting].weights, "--weights", "yield=20,rust=-5")):
        return None
    try:
        weights = {name: float(number) for name, number in typed.items()}
    except ValueError:
        raise InputError(f"--weights has {examples(typed.values())}. Give numbers, as in yield=20,rust=-0.5.") from None
    economic_weights(weights, traits)
    return weights


def _rank(
    work: "Work", model: "ln.TraitModel", values: "ln.BreedingValues", weights: dict[str, float] | None, trained: bool
) -> None:
    from locusnet.traits.breeding import Ranking

    lacking = "There are no reliabilities, since the model has no training_genotypes.json. locusnet traits writes one."
    work.add(
        Ranking(
            values=values,
            weights=weights or {},
            trained=trained,
            names_lines=work[Selecting].name_lines,
            n=values["sample"].nunique(),
            notes=() if model.reference or trained else (Caution(lacking),),
        )
    )
    first = values[values["trait"] == (trait := values["trait"].iloc[0])].dropna(subset="prediction")
    if len(first):
        work.closing["Best"] = f"highest {trait}: {', '.join(first['sample'][:5])}; all are in breeding_values.tsv"


def _training_set(work: "Work") -> tuple["ln.Study", dict[str, Any]]:
    """The analyses filter the markers themselves, inside each fold. Only the sex chromosomes are seen to here.

    Also the arguments `kinship` and `skip`.
    """
    from locusnet.cli.inputs import keeps_sex, skipped, with_kinship
    from locusnet.runtime import Job
    from locusnet.study import prepare
    from locusnet.study.sex import lacks_sex

    with Job(work[o.Running].threads) as job:
        study, kinship = with_kinship(work.read(), work[o.Relatives], job)
    if lacks_sex(study) and not keeps_sex(work.request):
        study = prepare(study, min_call_rate=0, min_maf=0, min_hwe_p=0, group_identical=False)
    work.findings.study = study
    return study, {"kinship": kinship, "skip": skipped(work.request)}


def _options(work: "Work") -> dict[str, Any]:
    options, choice = work.arguments(NetworkOptions, Filters), work[Choice]
    ridge = not options.pop("least_squares")
    return options | {
        "ridge": ridge,
        "complete_lines": options["complete_lines"] or None,  # The preset may ask for it too.
        "traits": listed(choice.trait_columns) or None,
        "tiers": [listed([tier]) for tier in choice.tier or ()],
        "families": choice.families,
    }
