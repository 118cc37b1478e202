"""Parquet tables, through pyarrow."""

from collections.abc import Iterator
from pathlib import Path

from locusnet.io.files import reading

_CELLS_A_BATCH = 500_000


def parquet_rows(path: Path) -> Iterator[tuple[list[str], float]]:
    """The header and each row as text, with the share of the file that has been read. A pandas index comes first."""
    from pyarrow import ArrowException, parquet

    with reading(path, "parquet", ArrowException), parquet.ParquetFile(path) as file:
        schema, total, done = file.schema_arrow, file.metadata.num_rows, 0
        index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
        order = sorted(range(len(schema)), key=lambda at: schema.names[at] not in index)
        yield ["" if (name := schema.names[at]).startswith("__index_level_") else name for at in order], 1.0
        for batch in file.iter_batches(batch_size=max(200, _CELLS_A_BATCH // max(1, len(order)))):
            for row in zip(*(batch.column(at).to_pylist() for at in order), strict=True):
                done += 1
                yield ["" if cell is None else str(cell) for cell in row], done / total
