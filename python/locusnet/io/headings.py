"""Column headings, however they are spelled."""

import re
from collections.abc import Iterable
from typing import Any

SAMPLE_IDS = (
    *("iid", "sampleid", "id", "sample", "samplename", "sampid", "subjectid", "subjid", "individual"),
    *("individualid", "mouseid", "mouse", "animalid", "animal"),
)


def heading_key(heading: object) -> str:
    """A heading without case or punctuation: "#Sample ID" and "sample_id" are the same."""
    return re.sub(r"[\W_]", "", str(heading).lower())


def find_column(headings: Iterable[Any], keys: Iterable[str]) -> Any:
    """The heading that matches the earliest of `keys`, or None."""
    by_key = {heading_key(heading): heading for heading in reversed(list(headings))}
    return next((by_key[key] for key in keys if key in by_key), None)


def heading_words(heading: object) -> set[str]:
    """In lower case: seq_run, SeqRun and "seq run 2" all have "seq" and "run"."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(heading))}
