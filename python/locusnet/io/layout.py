"""Where a table's cells and its header are, as its first lines show."""

import re
from collections import Counter
from statistics import median_low

from locusnet.errors import InputError
from locusnet.io.cells import is_number
from locusnet.io.headings import SAMPLE_IDS, find_column, heading_key


def extent(cells: list[str]) -> int:
    """How many cells there are before the trailing blanks."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1]), 0)


def find_separator(lines: list[str]) -> str:
    """The separator that cuts most lines into the same number of fields. Spaces are the last resort."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]

    def regular_lines(separator: str) -> int:
        rows = (
            line.split(separator.strip(" ") or None) for line in bare if separator in line.strip(separator + "\t\n ")
        )
        widths = Counter(map(len, rows))
        return max((count + widths[width - 1] for width, count in widths.items()), default=0)

    best = max("\t;,|", key=regular_lines)
    return best if 2 * regular_lines(best) >= regular_lines(" ") else " "


def find_margin(rows: list[list[str]]) -> int:
    """How many blank columns lie to the left of the table. A title may stand in them."""
    width = _width(rows)
    wide = [cells for cells in rows if extent(cells) >= width - 1 and sum(map(bool, cells)) > 1]
    return min((next(at for at, cell in enumerate(cells) if cell) for cells in wide), default=0)


def find_header(rows: list[list[str]], where: object) -> tuple[int, list[str]]:
    """The header's place below any titles and comments, and its headings."""
    width = _width(rows)
    for at, cells in enumerate(rows[:-1]):
        filled, below = sum(map(bool, cells)), rows[at + 1]
        above_ids = find_column(below[:1], (*SAMPLE_IDS, "gene")) and not any(map(is_number, below))
        is_prose = " " in "".join(cells) and heading_key(cells[0]) not in SAMPLE_IDS
        if (above_ids and is_prose) or (cells[0].startswith(("# ", "@")) and filled < width):
            continue
        # R leaves out the heading of its row names.
        if filled == extent(cells) == width - 1 and len(cells) < len(below) and not _is_title(cells, rows[at + 1 :]):
            has_ids = heading_key(cells[0]) in SAMPLE_IDS and not is_number(below[0]) and is_number(below[1])
            return at, cells[:filled] if has_ids else ["", *cells[:filled]]
        if filled == extent(cells) == width - 1 > 1 and _lacks_a_heading(cells[:filled], rows[at + 1 :]):
            raise InputError(
                f"{where}: the header has {filled} names for {width} columns. Either it is shifted to the left, as "
                "when a spreadsheet saves a file of R's write.table, or the last column has no name. Name each column."
            )
        names_groups = not all(cells[1:width]) and all(below[:width]) and not any(map(is_number, below))
        if extent(cells) >= width and 2 * filled >= width and not names_groups:
            return at, cells[: extent(cells)]
    return 0, rows[0]


def _width(rows: list[list[str]]) -> int:
    return max(median_low(map(extent, some)) for some in (rows, rows[len(rows) // 2 :]))


def _lacks_a_heading(names: list[str], rows_below: list[list[str]]) -> bool:
    """Whether these names stand right above rows of data, each of which is one field longer."""
    is_data = any(map(is_number, rows_below[0][1:])) and all(extent(row) > len(names) for row in rows_below[:2])
    return is_data and not any("." in name and is_number(name) for name in names) and not _is_title(names, rows_below)


def _is_title(cells: list[str], rows_below: list[list[str]]) -> bool:
    """Whether a line that is one field short stands above the real header."""
    if cells[0].startswith("#") or (len(cells) <= 2 and " " in cells[0]) or not rows_below[0][0]:
        return True
    numbers = [sum(map(is_number, row[1:])) for row in rows_below]
    if numbers[0] == 0 and len(numbers) > 1 and min(numbers[1:]) > 0:
        return any(len(cell) > 2 for cell in rows_below[0][1:])  # Names, not missing values.
    return find_column(rows_below[0][:1], (*SAMPLE_IDS, "source", "from")) is not None
