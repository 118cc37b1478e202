"""Finding and opening a file, with errors that name it."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from locusnet._types import PathLike
from locusnet.arguments import as_path
from locusnet.errors import InputError

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def existing_file(path: PathLike) -> Path:
    file = as_path(path)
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


@contextmanager
def open_text(path: Path | zipfile.Path, form: str) -> Iterator[tuple[IO[str], Callable[[], float]]]:
    """The decompressed text of a file, and a function that tells what share of it has been read."""
    with reading(path, form), path.open("rb") as raw:
        size = raw.seek(0, io.SEEK_END)
        raw.seek(0)
        decompress = _DECOMPRESSORS.get(path.suffix.lower())
        with io.TextIOWrapper(decompress(raw) if decompress else raw, encoding="utf-8-sig") as text:
            yield text, lambda: 1.0 if raw.closed else raw.tell() / size
