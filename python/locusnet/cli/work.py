"""One subcommand's work, from claiming the output folder to the closing summary."""

import errno
import json
import os
import resource
import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import pandas as pd

from locusnet.cli import inputs
from locusnet.cli import options as o
from locusnet.cli.folder import LOG, RECORD, REPORT, checksum, results_folder
from locusnet.cli.garbage import collecting_seldom
from locusnet.cli.option import Option
from locusnet.cli.record import describe_run, fingerprint
from locusnet.cli.repeating import agreement
from locusnet.cli.request import Request
from locusnet.cli.terminal import announce, progress, say_topics
from locusnet.cli.unfinished import Unfinished
from locusnet.errors import ConvergenceWarning, DataWarning, caution, note_of
from locusnet.io.files import Stamp
from locusnet.io.log import warn
from locusnet.report import Findings, render_report
from locusnet.report.files import FILES
from locusnet.report.findings import with_loci
from locusnet.results import Result, write_table
from locusnet.runtime import block_store, default_client, setting
from locusnet.runtime.cluster import connected
from locusnet.runtime.memory import capped_memory
from locusnet.study import Study
from locusnet.study.check import study_warnings

R = TypeVar("R", bound=Result)


@dataclass(eq=False)
class Work:
    """A subcommand calls `prepare`, `read` or `begin`, and then gives `add` its results."""

    request: Request
    out: Path
    folder: Path
    """Where to write. Its files reach `out` only if all goes well."""
    _unfinished: Unfinished
    _stack: ExitStack
    _stamps: list[Stamp]
    """Of the inputs, from before any was read."""
    findings: Findings = field(init=False)
    record: dict[str, Any] = field(init=False)
    seconds: dict[str, float] = field(default_factory=dict)
    estimated_gb: float | None = None
    closing: dict[str, str] = field(default_factory=dict)
    """Lines for the summary, by topic, on what is no result of its own."""
    counts: dict[str, int] = field(default_factory=dict)
    """Likewise, for the record."""

    def __getitem__(self, group: list[Option]) -> SimpleNamespace:
        return self.request[group]

    def arguments(self, *groups: list[Option]) -> dict[str, Any]:
        """The values of the groups, with the seed and the threads, as an analysis takes them."""
        return {name: value for group in (*groups, o.RUNNING) for name, value in vars(self[group]).items()}

    def prepare(self, study: Study | None = None) -> inputs.Prepared:
        """`study` is what `read` gave, if that was called already."""
        study = self.read() if study is None else study
        with self.step("Preparing the study", logged=False):
            data = inputs.prepared(study, self.request)
            doubts = study_warnings(data.study)
        for step in doubts:
            warn(step.step, step.detail, step.names)
        data.study = self.findings.study = data.study.evolve(doubts)
        for message in data.cautions:
            self.caution(message)
        return data

    def read(self) -> Study:
        with self.step("Reading the files", logged=False):
            return self.begin(inputs.read(self.request))

    def begin(self, study: Study, others: Mapping[str, list[Path]] | None = None) -> Study:
        """Records the inputs as they are now. From here on, finished blocks are kept, and a killed run's are used."""
        files = inputs.input_files(self.request)
        for name, paths in {**study.sources, **(others or {})}.items():
            files[name] = list(dict.fromkeys([*files.get(name, []), *paths]))
        self.findings, self.record = Findings(study), describe_run(self.request, files, self.out, self.folder)
        store = self._unfinished.store(fingerprint(self.request, files), self.check_inputs)
        self.check_inputs()
        self._stack.enter_context(setting(block_store, store))
        if count := len(list(store.folder.glob("*.npz"))):
            announce(f"Resuming from the {count:,} finished blocks of an earlier run.")
        return study

    def check_inputs(self) -> None:
        for stamp in self._stamps:
            stamp.require_unchanged()

    @contextmanager
    def step(self, title: str, *, logged: bool = True) -> Iterator[None]:
        started = time.perf_counter()
        with progress(title, logged=logged):
            yield
        self.seconds[title] = round(time.perf_counter() - started, 2)

    def add(self, result: R) -> R:
        self.findings.results = with_loci([*self.findings.results, result])
        return result

    def write(self, name: str, table: pd.DataFrame) -> None:
        write_table(table, self.folder / name)

    def estimate(self, size: float) -> None:
        self.estimated_gb = round(size / 1e9, 1)
        announce(f"This run should take about {self.estimated_gb:g} GB of memory.")

    def caution(self, message: str) -> None:
        """Something decided for the user. It is shown now, and stays in the report."""
        self.findings.cautions.append(caution(message, stacklevel=2))


@contextmanager
def working(request: Request) -> Iterator[Work]:
    """If the block ends well, its results are written with the report and the record of the run."""
    output = request[o.OUTPUT]
    out, read = output.out, list(chain(*inputs.input_files(request).values()))
    with ExitStack() as stack:
        stack.enter_context(_naming_a_full_disk(out))
        stage, unfinished = stack.enter_context(results_folder(out, force=output.force, inputs=read))
        stack.enter_context(_machine(request[o.MACHINE]))
        work = Work(request, out, stage, unfinished, stack, list(map(Stamp.of, read)))
        with _noting_warnings() as raised:
            yield work
        work.check_inputs()
        work.findings.cautions += [note for note in raised if note not in work.findings.warnings()]
        with progress("Writing the results"):
            work.record["command"] = request.command_line(absolute=True)  # The demo has replaced its request.
            _write(work)
    _summarise(work)


def _summarise(work: Work) -> None:
    lines = work.findings.summary()
    for topic, text in work.closing.items():
        lines[topic] = f"{lines[topic]}\n{text}" if topic in lines else text
    if work.request.repeats:
        lines["Repeat"] = agreement(work.record, work.request.repeats)
    tables = [name for name in work.record["outputs"] if name.endswith(".tsv")]
    main = work.findings.main_tables() if work.findings.results else [name for name in tables if name != LOG]
    if main:
        lines["Main tables"] = "\n".join(
            f"{name:<{max(map(len, main))}}  {FILES[name].removesuffix('.')}" for name in main
        )
    if work.findings.results:
        lines["Read first"] = f"{work.out / REPORT}\nIt shows the findings, and says what each of the files holds."
    else:
        lines["Results"] = f"{work.out}{os.sep}"
    say_topics(lines)


@contextmanager
def _naming_a_full_disk(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            error.filename = out
        raise


@contextmanager
def _noting_warnings() -> Iterator[list[str]]:
    """The report has all that the terminal warned of, even what belongs to no result."""
    raised: list[str] = []
    with warnings.catch_warnings():
        show = warnings.showwarning

        def note_and_show(message: Warning | str, *place: Any) -> None:
            if isinstance(message, DataWarning | ConvergenceWarning):
                raised.append(note_of(message))
            show(message, *place)

        warnings.showwarning = note_and_show  # type: ignore[assignment]
        yield raised


@contextmanager
def _machine(asked: SimpleNamespace) -> Iterator[None]:
    """The memory limit and the cluster, for every analysis in the block."""
    with ExitStack() as stack:
        if asked.memory is not None:
            stack.enter_context(capped_memory(asked.memory * 1e9))
        if asked.scheduler is not None:
            client = stack.enter_context(connected(asked.scheduler))
            stack.enter_context(setting(default_client, client))
            if not client.nthreads():
                announce("The scheduler has no workers yet. The run will wait for them.")
        yield


@collecting_seldom()
def _write(work: Work) -> None:
    findings, folder, record = work.findings, work.folder, work.record
    for result in findings.results:
        result.save(folder, force=True)
    rows = [(step.step, step.detail, name) for step in findings.study.log for name in step.names or [None]]
    work.write(LOG, pd.DataFrame(rows, columns=["step", "detail", "name"]))
    if findings.results:
        # The page leaves out folders, and so must know the paths as messages spell them.
        files = sorted([RECORD, *(file.name for file in folder.iterdir())])
        page = render_report(findings, record | {"options": work.request.given, "outputs": files})
        (folder / REPORT).write_text(page, encoding="utf-8", errors="replace")
    # Linux counts the peak in KiB.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    record |= {
        "counts": findings.counts() | work.counts,
        "notes": findings.notes(),
        "scores": findings.scores(),
        "seconds": work.seconds,
        "memory_gb": {"estimate": work.estimated_gb, "peak": round(peak / 1e9, 2)},
        "reused_blocks": store.reused if (store := block_store.get()) else 0,
        "outputs": {file.name: checksum(file) for file in sorted(folder.iterdir())},
    }
    (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
