"""What every reader shares: array types, the wording of errors and the memory limit."""

import csv
import difflib
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet.errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
PathLike = str | os.PathLike[str]

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def examples(names: Iterable[Any], limit: int = 4) -> str:
    """The first few names, quoted, for a message."""
    listed = list(names)
    shown = ", ".join(repr(str(name)[:60]) for name in listed[:limit]) or "none"
    return shown + (f" and {len(listed) - limit:,} more" if len(listed) > limit else "")


def require_names(wanted: Iterable[str], known: pd.Index, kind: str) -> Indices:
    """Where each wanted name stands among the known ones; an unknown name is an error that offers near ones."""
    names = [str(name) for name in ([wanted] if np.isscalar(wanted) else wanted)]
    found = known.get_indexer(pd.Index(names))
    if (found < 0).any():
        unknown = [name for name, at in zip(names, found, strict=True) if at < 0]
        by_lower_case = {name.lower(): name for name in known[:100_000]}
        near = [by_lower_case[name] for name in difflib.get_close_matches(unknown[0].lower(), by_lower_case)]
        hint = f"Did you mean {examples(near)}?" if near else f"The choices are: {examples(known, 12)}."
        raise InputError(f"There is no {kind} named {examples(unknown)}. {hint}")
    return found


def require_unique(names: pd.Index, kind: str, where: object) -> None:
    if not names.is_unique:
        repeated = examples(names[names.duplicated()].unique())
        raise InputError(f"{where}: duplicate {kind} {repeated}. Rename, merge or remove the repeats.")


def existing_file(path: PathLike) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name a file in it.")
    if not file.is_file():
        raise InputError(f"{file}: no such file. Check the path.")
    return file


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: ".vcf" for both a.vcf and a.VCF.gz."""
    name = Path(path.name.lower())
    return (Path(name.stem) if name.suffix in (".gz", ".bgz", ".bz2", ".xz") else name).suffix


@contextmanager
def reading(path: object, form: str, *faults: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into an InputError that names the file."""
    faults += (OSError, EOFError, ValueError, csv.Error, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8 ('CSV UTF-8').") from error
    except faults as error:
        raise InputError(f"{path} cannot be read as {form}; is it damaged or truncated? ({error})") from error


def memory_limit() -> float:
    """Bytes that one table may take: LOCUSNET_MEMORY_GB, else half of what the machine or container has."""
    if setting := os.environ.get("LOCUSNET_MEMORY_GB"):
        try:
            return float(setting) * 1e9
        except ValueError:
            raise InputError(f"LOCUSNET_MEMORY_GB is {setting!r}. Set it to a number, such as 16.") from None
    return _machine_memory() / 2


@cache
def _machine_memory() -> float:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")] if hasattr(os, "sysconf") else []
    for file in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # Absent, or "max".
            limits.append(int(Path(file).read_text()))
    return min(limits, default=16e9)


@contextmanager
def capped_memory(size: float) -> Iterator[None]:
    """Within the block, and on every thread, act as if the machine had this many bytes."""
    before = os.environ.get("LOCUSNET_MEMORY_GB")
    os.environ["LOCUSNET_MEMORY_GB"] = repr(size / 2e9)
    try:
        yield
    finally:
        os.environ["LOCUSNET_MEMORY_GB"] = before or ""


def require_memory(size: float, what: str, cure: str) -> None:
    """Refuse at once what would otherwise end with the process killed."""
    if size > 1e6 and size > (limit := memory_limit()):
        raise InputError(
            f"{what} needs about {size / 1e9:.3g} GB of memory, and the limit is {limit / 1e9:.3g} GB. "
            f"{cure}, or raise the limit with LOCUSNET_MEMORY_GB."
        )
