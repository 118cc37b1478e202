"""The ranked list of lines."""

from collections.abc import Iterator

import pandas as pd

from locusnet.report.section import Plot, Section, Table
from locusnet.report.wording import counted, listed
from locusnet.traits.breeding import Ranking

_FEWEST_LINES = 20
"""A tenth of fewer would be a single line."""
_MOST_LISTS, _NAMED_LINES = 12, 5
_SUMMARY = {
    "trait": "Trait",
    "lines": "Lines",
    "mean": "Mean",
    "highest": "Highest tenth",
    "lowest": "Lowest tenth",
    "se": "Standard error",
    "reliability": "Reliability",
}
_LINES = {"rank": "Rank", "sample": "Line", "prediction": "GEBV", "low": "From", "high": "To"}
_LINES |= {"reliability": "Reliability"}
_ABOUT = (
    "The reliability is the expected squared correlation between the estimated and the true breeding value, from 0 (no "
    "information) to 1. It is lower for a line that is less related to the training lines."
)


def of_ranking(ranking: Ranking) -> Section:
    values = ranking.values.dropna(subset="prediction")
    lines = counted(values["sample"].nunique(), "training line" if ranking.trained else "line")
    by = "each trait and by the selection index" if ranking.weights else "each trait"
    summary, finding = f"{lines} ranked", f"Genomic estimated breeding values (GEBVs) rank {lines} by {by}."
    reliabilities = values.groupby("trait", sort=False)["reliability"].mean().dropna()
    if len(reliabilities) and (ranking.n >= _FEWEST_LINES or ranking.names_lines):
        ends = reliabilities.sort_values().iloc[[0, -1]]
        span = " to ".join(dict.fromkeys(f"{own:.2f} ({name})" for name, own in ends.items()))
        summary, finding = f"{summary}; mean reliability {span}", f"{finding} Their mean reliability is {span}."
    if ranking.names_lines and len(values):
        finding += f" {best_lines(values)}"
    terms = " ".join(f"{'−' if own < 0 else '+'} {abs(own):g} × {name}" for name, own in ranking.weights.items())  # noqa: RUF001
    index = f"The selection index is {terms.removeprefix('+ ')}." if terms else ""
    unnamed = "" if ranking.names_lines else "This page names no line. To list them here, give --name-lines."
    return Section(
        topic="Ranking",
        title="The lines, ranked",
        summary=summary,
        finding=finding,
        file="breeding_values.tsv",
        about=" ".join(filter(None, [index, _ABOUT * bool(len(reliabilities)), unnamed])),
        methods=f"Lines were ranked by their genomic predictions. {index}".strip(),
        counts={"ranked_lines": values["sample"].nunique()},
        names_samples=ranking.names_lines,
        parts=list(_parts(ranking, values)),
    )


def best_lines(values: pd.DataFrame) -> str:
    """By the index, or else by the first trait. `values` has no missing prediction."""
    lines = values["sample"][values["trait"] == (trait := values["trait"].iloc[0])]
    return f"The lines with the highest {trait} are {listed(lines[:_NAMED_LINES])}."


def _parts(ranking: Ranking, values: pd.DataFrame) -> Iterator[Plot | Table]:
    from locusnet.traits.plots import plot_reliabilities

    by_trait = values.groupby("trait", sort=False)
    if ranking.names_lines and len(values):
        yield Plot(ranking.values.plot, "The highest lines. Where intervals overlap much, their order is uncertain.")
    if len(values) and by_trait.size().min() >= _FEWEST_LINES:
        summary = by_trait.agg(
            lines=("prediction", "size"),
            mean=("prediction", "mean"),
            highest=("prediction", lambda own: own.nlargest(len(own) // 10).mean()),
            lowest=("prediction", lambda own: own.nsmallest(len(own) // 10).mean()),
            se=("se", "mean"),
            reliability=("reliability", "mean"),
        )
        about = (
            "These are means over the lines. The expected gain from keeping only a tenth is the difference between "
            "that tenth's mean and the overall mean."
        )
        yield Table("What selection would gain", summary, _SUMMARY, about)
        if values["reliability"].notna().any():
            yield Plot(lambda: plot_reliabilities(values), "The spread of the reliabilities over the lines.")
    for trait, own in list(by_trait)[:_MOST_LISTS] if ranking.names_lines else ():
        about = "The interval holds the line's genetic value with a probability of 95%." * bool(own["se"].notna().any())
        yield Table(f"By {trait}", own.astype({"rank": int}), _LINES, about, "breeding_values.tsv")
