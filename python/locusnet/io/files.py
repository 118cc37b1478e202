"""Finding and opening a file, with errors that name it."""

import bz2
import csv
import difflib
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from locusnet._types import PathLike
from locusnet.arguments import as_path
from locusnet.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_GZIP_START, _BGZF_START = b"\x1f\x8b", b"\x1f\x8b\x08\x04"
_BGZF_END = b"BC\x02\x00\x1b\x00\x03" + bytes(9)


def existing_file(path: PathLike) -> Path:
    file = as_path(path)
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name a file in it.")
    if not file.is_file():
        near = _similar_file(file)
        raise InputError(f"{file}: no such file. {f'Did you mean {near}?' if near else 'Check the path.'}")
    return file


def _similar_file(missing: Path) -> Path | None:
    """As where .gz was left out, or a letter has the other case."""
    beside = {file.name.lower(): file for file in missing.parent.glob("*") if file.is_file()}
    return next(map(beside.get, difflib.get_close_matches(missing.name.lower(), beside, cutoff=0.8)), None)


def uncompressed_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: ".vcf" for both a.vcf and a.VCF.gz."""
    return uncompressed_name(path).suffix.lower()


def companion(path: Path, suffix: str) -> Path:
    """The file of the same set with another suffix, compressed or not. If there is none, its plain name."""
    plain = uncompressed_name(path).with_suffix(suffix)
    return next((file for end in ("", *_DECOMPRESSORS) if (file := Path(f"{plain}{end}")).is_file()), plain)


def require_complete(path: Path) -> None:
    """A file of compressed blocks that is cut between two of them would otherwise read without complaint."""
    with path.open("rb") as file:
        start = file.read(14)
        file.seek(max(0, path.stat().st_size - len(_BGZF_END)))
        if start.startswith(_BGZF_START) and start.endswith(b"BC") and file.read() != _BGZF_END:
            raise InputError(f"{path} is truncated: it lacks its end-of-file block. Copy or compress it again.")


@contextmanager
def reading(path: object, form: str, *faults: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into an InputError that names the file."""
    faults += (OSError, EOFError, ValueError, csv.Error, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        if error.object.startswith(_GZIP_START):
            raise InputError(f"{path} is compressed with gzip. Add .gz to its name, or unpack it.") from error
        raise InputError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8 ('CSV UTF-8').") from error
    except faults as error:
        raise InputError(f"{path} cannot be read as {form}; is it damaged or truncated? ({error})") from error


@contextmanager
def open_text(path: Path | zipfile.Path, form: str) -> Iterator[tuple[IO[str], Callable[[], float]]]:
    """The decompressed text of a file, and a function that tells what share of it has been read."""
    with reading(path, form), path.open("rb") as raw:
        if isinstance(path, Path):
            require_complete(path)
        size = raw.seek(0, io.SEEK_END)
        raw.seek(0)
        decompress = _DECOMPRESSORS.get(path.suffix.lower())
        with io.TextIOWrapper(decompress(raw) if decompress else raw, encoding="utf-8-sig") as text:
            yield text, lambda: 1.0 if raw.closed else raw.tell() / size


@dataclass(frozen=True)
class Stamp:
    """A file as it was when it was first seen."""

    path: Path
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        facts = path.stat()
        return cls(path.absolute(), facts.st_size, facts.st_mtime_ns)

    def require_unchanged(self) -> None:
        if not self.path.exists() or Stamp.of(self.path) != self:
            raise InputError(
                f"{self.path} has changed since it was opened, so results would mix two versions of it. Start again."
            )
