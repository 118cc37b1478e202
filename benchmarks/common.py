"""What the benchmark commands share: the real data's folder, arguments, timing and printing."""

import argparse
import atexit
import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))  # For its package `reference`.

DATA = Path(os.environ.get("LOCUSNET_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
Tables = Iterable[tuple[str, pd.DataFrame]]


@cache
def real_table(folder: str, name: str) -> pd.DataFrame:
    """One table of a real data set. It is shared between callers, so they must not change it."""
    return pd.read_csv(DATA / folder / f"{name}.csv.gz", index_col=0)


@cache
def real_genotypes(folder: str) -> Path:
    """A data set's PLINK files, unpacked for as long as the program runs."""
    scratch = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, scratch)
    for file in (DATA / folder).glob("genotypes.*.gz"):
        (scratch / file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    return scratch / "genotypes.bed"


def arguments(description: str, parts: Iterable[str], repeats: int) -> argparse.Namespace:
    names = list(parts)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("--repeats", type=int, default=repeats)
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(names):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    chosen.parts = chosen.parts or names
    return chosen


def timed(
    task: Callable[..., Any], *inputs: Any, repeats: int = 1, clock: Callable[[], float] = time.process_time
) -> tuple[float, Any]:
    best = np.inf
    for _ in range(repeats):
        start = clock()
        result = task(*inputs)
        best = min(best, clock() - start)
    return best, result


def cost_of(command: Sequence[object], **options: Any) -> dict[str, float]:
    """The options are those of `subprocess.Popen`."""
    started = time.perf_counter()
    _, status, used = os.wait4(subprocess.Popen(list(map(str, command)), **options).pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    spent = {"wall (s)": time.perf_counter() - started, "CPU (s)": used.ru_utime + used.ru_stime}
    return spent | {"peak (GB)": used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9}


def cost(*words: object) -> dict[str, float]:
    """Of a Python process with these arguments."""
    return cost_of([sys.executable, *words])


def row(workload: str, peer: str, theirs: float, ours: float, agreement: str) -> dict[str, Any]:
    return {
        "workload": workload,
        "peer": peer,
        "peer (s)": theirs,
        "locusnet (s)": ours,
        "ratio": theirs / ours,
        "agreement": agreement,
    }


def show(tables: Tables) -> None:
    """Print each table as Markdown, as soon as it is ready."""
    for title, shown in tables:
        flat = shown.reset_index(drop=not any(shown.index.names))
        rows = [list(map(str, flat.columns)), ["---"] * flat.shape[1]]
        rows += [[_cell(value) for value in row] for row in flat.itertuples(index=False)]
        print(f"\n### {title}\n", *(f"| {' | '.join(row)} |" for row in rows), sep="\n", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if value != value else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
