"""Opening a table of repeated records, in which no column of IDs is unique."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from locusnet.arguments import require_names
from locusnet.io.files import format_suffix
from locusnet.io.genotypes import GenotypeData
from locusnet.io.log import decided
from locusnet.io.sample_tables import SampleTable
from locusnet.io.tables import Table
from locusnet.study.records import is_long
from locusnet.study.trial_design import indexed_by_line, line_column

_LABEL_COLUMNS, _PEEKED_ROWS = 50, 50_000


def open_records(
    part: str, item: Any, design: Sequence[str] | None, id_heading: str | None, genotypes: Any
) -> tuple[SampleTable | pd.DataFrame, pd.DataFrame] | None:
    """The measurements by line, and the columns of the `design`. None if the table is to be opened as any other."""
    if design is None or part not in ("traits", "expression"):
        return None
    if isinstance(item, pd.DataFrame) and is_long(item, design, part):
        if id_heading is None:
            frame = indexed_by_line(item, design, _ids(genotypes), part)
        else:
            at = require_names([id_heading], item.columns.astype(str), f"column of the {part}")[0]
            frame = item.set_index(item.columns[at])
        named = frame.columns.isin(design)
        return frame.loc[:, ~named], frame.loc[:, named]
    if not isinstance(item, Path) or format_suffix(item) == ".h5ad":
        return None
    table = Table(item)
    labels = [at for at, heading in enumerate(table.header) if heading in design]
    if not labels and (design or part != "traits"):
        return None
    rest = table.select([at for at in range(len(table.header)) if at not in labels])
    first = rest.select(list(range(min(len(rest.header), _LABEL_COLUMNS))))
    cells = dict(zip(first.header, zip(*islice(first.rows(cell_bytes=0), _PEEKED_ROWS), strict=True), strict=False))
    opened = SampleTable(
        rest, part, id_heading=id_heading or (line_column(cells, _ids(genotypes), item) if cells else None)
    )
    if id_heading is None and opened.id_column and opened.id_column.at:
        opened.log.append(decided(part, f"the lines are named in {opened.id_column.label}"))
    return opened, table.select(labels).text()


def _ids(genotypes: Any) -> Iterable[object]:
    """A table's are on one side or the other."""
    if isinstance(genotypes, SampleTable):
        return [*genotypes.row_ids, *genotypes.column_ids]
    return genotypes.samples if isinstance(genotypes, GenotypeData) else getattr(genotypes, "index", ())
