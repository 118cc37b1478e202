"""Why a repeated run may not give the earlier answer, and afterwards whether it did."""

from collections.abc import Iterator, Mapping
from typing import Any

from locusnet._version import __version__
from locusnet.cli.folder import LOG
from locusnet.cli.option import listed
from locusnet.cli.request import Config, Request
from locusnet.errors import counted

_GRAPHS = ("network", "compare", "posterior", "mssl", "dag", "test", "graph")
_NEW_ADJUSTMENTS = ("kinship", "weights", "dominance", "duplicates")


def what_changed(request: Request, earlier: Config) -> str:
    """A warning for a record that another version wrote."""
    said = f"{earlier.path} was written by locusnet {earlier.version}, and this is {__version__}"
    if earlier.version != "0.1.0":
        return f"{said}, so the results may differ."
    if changes := list(_since_0_1(request)):
        return "\n  - ".join([f"{said}. These changes can alter the results:", *changes])
    return f"{said}. No default that this command uses has changed."


def _since_0_1(request: Request) -> Iterator[str]:
    """Only the changes that this request has not turned off. A record holds every option, so these had none."""
    name, given = request.command.name, request.given
    is_run, has_trait = name == "run", name == "genes" or given.get("trait") or given.get("traits")
    skipped = {own.lower() for own in listed(given.get("skip"))}
    adjusts = "all" not in skipped and not skipped.issuperset(_NEW_ADJUSTMENTS)
    is_paper = given.get("preset") == "paper"

    def undo(options: str, command: str = name) -> str:
        where = f"use locusnet {command} with" if is_run else "add"
        return f"To turn that off, {where} {options}."

    if is_run:
        yield "The run has new steps, whose tables are new: QTL mapping, hotspot regulators, fine-mapping and modules."
    if name in ("run", "scan", "fit") and given.get("preset") != "plain":
        yield (
            "Where the data call for it, eQTLs are now adjusted for relatives, ancestry, sex, noisy samples, skewed "
            f"genes and hidden factors. {undo('--preset plain', 'scan or fit')}"
        )
    if name in ("run", "scan"):
        if given.get("permutations") != 0:
            yield "Genes now share their null draws, so p-values from permutations change by sampling error."
        yield "hotspots.tsv now lists only the loci that pass a permutation threshold."
    if name in ("run", "fit") and given.get("candidates", "auto") == "auto":
        yield f"A gene's weights are now in cis, unless it has a trans eQTL. {undo('--candidates all', 'fit')}"
    if (is_run or (name in _GRAPHS and not is_paper)) and adjusts:
        yield (
            "Where the data call for it, graphs are now adjusted for relatives, ancestry, sex, noisy samples and "
            f"dominance. {undo('--skip ' + ','.join(_NEW_ADJUSTMENTS), 'network')}"
        )
    if name in ("run", "network", "compare"):
        yield "Hidden factors and hotspots are now found differently, which changes some edges."
        if given.get("probabilities") is not False and given.get("method") not in ("pc", "capc"):
            yield f"Improbable edges and unstable directions are now dropped. {undo('--no-probabilities', 'network')}"
    if name == "test":
        yield "An edge now counts as not identified if its source's variant also acts on the target directly."
    if name in ("run", "genes") and has_trait and not is_paper:
        yield "Causal genes have a new test against pleiotropy, so q-values change. 'selected' now means q < 0.05."
        if adjusts:
            yield f"Instruments are now adjusted for relatives and ancestry. {undo('--skip all', 'genes')}"
    if name in ("traits", "validate-traits"):
        if not skipped & {"all", "kinship"}:
            yield f"Folds now keep close relatives together. {undo('--skip kinship')}"
        if {"stack", "all"} & {given.get("method", "stack" if name == "traits" else ""), *listed(given.get("methods"))}:
            yield "The stack now includes a sparse mixed model, so its predictions change."
    if name in ("traits", "predict-traits"):
        yield "The ranked lines are now written too, in breeding_values.tsv."


def agreement(record: Mapping[str, Any], earlier: Config) -> str:
    """Of the tables. The report has the date in it, and the last of a model's 17 digits may depend on the memory."""
    now, then = ({name for name in files if name.endswith(".tsv")} for files in (record["outputs"], earlier.outputs))
    # Another version words its log differently.
    shared = sorted((now & then) - (set() if earlier.version == __version__ else {LOG}))
    if not (differing := [name for name in shared if record["outputs"][name] != earlier.outputs[name]]):
        said = [f"All {len(shared)} tables are identical to the earlier run's."]
    elif differing == shared:
        said = [f"All {len(shared)} tables differ from the earlier run's."]
    else:
        differ = "differs" if len(differing) == 1 else "differ"
        said = [f"{len(differing)} of {len(shared)} tables {differ} from the earlier run's: {', '.join(differing)}."]
    if now - then:
        said.append(f"The earlier run did not write {', '.join(sorted(now - then))}.")
    if then - now:
        said.append(f"This run did not write {', '.join(sorted(then - now))}.")
    for nouns in ("samples", "variants", "genes", "covariates"):
        if earlier.counts.get(nouns, count := record["counts"][nouns]) != count:
            said.append(
                f"The earlier run analysed {counted(earlier.counts[nouns], nouns[:-1])}, and this one {count:,}."
            )
    return "\n".join(said)
