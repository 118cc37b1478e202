"""locusnet traits, validate-traits and predict-traits: networks of traits, and genomic prediction."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.option import Group, column, count, file, listed, names, option, share, switch
from locusnet.cli.subcommand import subcommand
from locusnet.errors import InputError

if TYPE_CHECKING:
    from locusnet.cli.work import Work


class Choice(Group):
    panel = "Traits"
    trait_columns: list[str] | None = names("The traits to analyse. Default: all numeric columns.")
    tier: list[str] | None = names("One tier of traits. Repeat it, earliest first. No arc points to an earlier tier.")
    families: str | None = column("The column of families, which folds and resamples keep whole.")


class Method(Group):
    panel = "Model"
    method: Literal["network", "polygenic", "gblup", "multi_gblup", "elastic_net", "mean", "stack"] = option(
        "Polygenic is the network with a GBLUP term. Stack weighs network, GBLUP and elastic net.", "network"
    )
    ld_arcs: bool = switch("Also learn a network's arcs between markers.")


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


_LINES = (o.Genotypes, o.Traits, o.Layout, o.Matching, Choice, o.Adjusting)


@subcommand(*_LINES, Method, NetworkOptions, Filters, o.Machine, needs="genotypes")
def traits(work: "Work") -> None:
    """Learn how traits and markers connect, and save the model.

    Give the traits with --traits. It needs no expression, and --method fits other genomic predictors, such as GBLUP.
    """
    from locusnet.traits.options import NETWORKS

    method, ld_arcs = work[Method].method, work[Method].ld_arcs
    if ld_arcs and method not in NETWORKS:
        raise InputError(f"--ld-arcs is for networks, not for --method {method}. Leave one of them out.")
    study, adjustments = _training_set(work)
    options = _options(work) | adjustments
    with work.step("Fitting the traits"):
        if method in NETWORKS:
            work.add(ln.trait_network(study, polygenic=method == "polygenic", ld_arcs=ld_arcs, **options))
        else:
            work.add(ln.fit_traits(study, method, **options))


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


@subcommand(o.Genotypes, o.Layout, Predicting, needs="model genotypes")
def predict_traits(work: "Work") -> None:
    """Predict the traits of new lines with a saved model."""
    from locusnet.report.wording import counted

    asked = work[Predicting]
    if asked.kind == "genetic" and (asked.traits or asked.covariates):
        raise InputError("A genetic prediction uses neither --traits nor --covariates. Add --kind conditional.")
    options = dict(vars(asked))
    model, study = ln.load_trait_model(options.pop("model")), work.read()
    with work.step("Predicting"):
        predicted = model.predict(study, **options)
    work.write("trait_predictions.tsv", predicted.rename_axis("id"))
    work.write("trait_coverage.tsv", model.coverage(study))
    lines = f"{predicted.notna().all(axis=1).sum():,} of {counted(len(predicted), 'line')}"
    work.closing["Traits"] = f"{counted(predicted.shape[1], 'trait')} predicted for {lines}"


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
