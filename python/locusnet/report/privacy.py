"""Keeping sample IDs and the author's folders out of what is shared.

The library's sentences name no sample (see `errors.caution`). What is left is the names that users gave to files,
covariates and groups, any of which may hold an ID.
"""

import os
import re
import shlex
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from locusnet.io.log import Step
from locusnet.study import Study

_HIDDEN = "(a sample)"
_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 30
"""In one ID or name."""
_COMMONPLACE = re.compile(r"\w{1,2}|[a-z]+|\d{1,4}|\d+[.,][\d.,]+")
"""Such an ID cannot be told from a word or a number."""
_SMALL_NUMBER = re.compile(r"\d{1,3}")
_FOLDERS = re.compile(r"(?<![^\s'\"(])(?:~|\.{0,2})(?:/[^\s/]+)+/")


class Censor:
    def __init__(self, study: Study, samples: Iterable[str] = (), files: Iterable[str | os.PathLike[str]] = ()) -> None:
        """`samples` and `files` are any beyond the study's own."""
        gone = [name for step in study.log if _is_on_samples(step) for own in step.names for name in own.split(" = ")]
        self._ids = {*study.samples, *gone, *samples}
        self._distinctive = {name for name in self._ids if not _COMMONPLACE.fullmatch(name)}
        self._codes = {name for name in self._distinctive if not name.isalpha()}
        # A covariate with two values may be named after the sample that it marks.
        covariates = study.covariate_table.columns
        measured = covariates[study.covariate_table.nunique().to_numpy() > 2]
        self._names = study.genes.index, study.variants.index, study.traits.columns.difference(covariates), measured
        paths = [Path(file) for file in (*files, *(file for own in study.sources.values() for file in own))]
        forms = [form for path in paths for form in (path, path.absolute()) if len(form.parts) > 1 or form.suffix]
        self._shown = {str(form): self.file(form) for form in forms}
        self._shown |= {name: self.label(name) for name in covariates}

    def __call__(self, sentence: str) -> str:
        """A note or a warning. An ID with a digit is hidden wherever it stands, should one have got in."""
        for name in sorted(self._shown, key=len, reverse=True):
            sentence = sentence.replace(name, self._shown[name])
        return self._without(self._codes, _FOLDERS.sub("", sentence))

    def label(self, name: str) -> str:
        """Of a file or a covariate."""
        return self._without(self._distinctive, name)

    def file(self, path: str | os.PathLike[str]) -> str:
        return self.label(Path(path).name)

    def groups(self, names: Iterable[str]) -> dict[str, str]:
        """What to call each. If a group goes by a sample's ID, as a sire's offspring may, all are numbered."""
        names = list(names)
        if any((own in self._ids and not _SMALL_NUMBER.fullmatch(own)) or self.label(own) != own for own in names):
            return {name: f"#{index}" for index, name in enumerate(names, 1)}
        return {name: name for name in names}

    def command(self, line: str) -> str:
        """A command whose paths are absolute, as it would be typed in the folder of its files."""
        words = shlex.split(line)
        for index, (option, word) in enumerate(pairwise(tuple(words)), 1):
            if option in ("--out", "--scheduler") or ((path := Path(word)).is_absolute() and path.is_dir()):
                word = {"--out": "results", "--scheduler": "ADDRESS"}.get(option, "FOLDER")
            elif path.is_absolute():
                word = path.name
            words[index] = word if word.isdecimal() else self.label(word)
        return shlex.join(words)

    def _without(self, ids: set[str], text: str) -> str:
        """At each word, the longest ID or name that starts there counts: a gene may begin or end as an ID does."""
        words = [found.span() for found in _WORD.finditer(text)]
        runs = [(start, end) for n, (start, _) in enumerate(words) for _, end in words[n : n + _MOST_WORDS][::-1]]
        if not any(text[start:end] in ids for start, end in runs):
            return text
        kept, done = [], 0
        for start, end in runs:
            run = text[start:end]
            if start >= done and ((is_name := any(run in names for names in self._names)) or run in ids):
                kept += [text[done:start], run if is_name else _HIDDEN]
                done = end
        return "".join(kept) + text[done:]


def _is_on_samples(step: Step) -> bool:
    return step.step == "samples" or (step.step == "subset" and step.detail.endswith("samples"))
