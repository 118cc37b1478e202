"""Excel workbooks, through openpyxl."""

import zipfile
from contextlib import closing
from pathlib import Path
from xml.etree.ElementTree import ParseError

from locusnet.io.files import reading
from locusnet.io.layout import extent
from locusnet.io.log import warn
from locusnet.runtime.memory import require_memory


def read_sheet(path: Path) -> list[list[str]]:
    """The first sheet of a workbook that holds a table."""
    from openpyxl import load_workbook

    with reading(path, "an xlsx workbook", KeyError, ParseError):
        with zipfile.ZipFile(path) as archive:
            require_memory(3 * sum(part.file_size for part in archive.infolist()), f"Reading {path}", "Save it as CSV")
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs record them wrongly.
                rows = [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
                if sheet.sheet_state == "visible" and sum(extent(row) > 1 for row in rows) > 1:
                    sheets[sheet.title] = rows
    if len(sheets) > 1:
        warn(str(path), "several sheets hold tables, and only the first was read", sheets)
    rows = next(iter(sheets.values()), [])
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]
