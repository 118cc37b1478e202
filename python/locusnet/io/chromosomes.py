"""The order and the extent of chromosomes, however they are named."""

import re
from collections.abc import Collection

import pandas as pd

ROMAN = {
    tens + ones: str(10 * t + o)
    for t, tens in enumerate(("", "X", "XX"))
    for o, ones in enumerate(("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"))
}


def chromosome_name(name: str) -> str:
    name = re.sub(r"(?i)^(chromosome|chrom|chr)[_. ]?", "", name)
    name = re.sub(r"^0*(\d+)(\.0+)?$", r"\1", name)
    return {"x": "X", "y": "Y", "z": "Z", "w": "W", "M": "MT", "Mt": "MT", "mt": "MT", "Mito": "MT"}.get(name, name)


def chromosome_order(names: Collection[str]) -> list[str]:
    """As a genome is listed: by number, Arabic or Roman, then the sex chromosomes and MT, then scaffolds."""
    numbers = ROMAN if {"II", "III", "IV"} & set(names) else {}

    def rank(name: str) -> tuple[int, str]:
        name = numbers.get(name, name)
        kind = 0 if name[:1].isdecimal() else {"X": 1, "Y": 2, "Z": 3, "W": 4, "MT": 5}.get(name, 6)
        return kind, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)

    return sorted(names, key=rank)


def chromosome_spans(located: pd.DataFrame) -> pd.DataFrame:
    """The first and last `position` on each `chr`, as start and end."""
    positions = located[["chr", "position"]].dropna().groupby("chr", observed=True)["position"]
    spans = pd.DataFrame({"start": positions.min(), "end": positions.max()})
    return spans.reindex(chromosome_order(spans.index))
