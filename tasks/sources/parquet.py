"""Parquet, a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core.errors import InputError, first_line
from mathtag.tasks.sources.columns import ColumnFinder
from mathtag.tasks.sources.table import Row, Table

BATCH_ROWS = 1024


def read_parquet(path: Path, place: str, finder: ColumnFinder) -> Table:
    with _opened(path, place) as file:
        return Table(finder.find(file.schema_arrow.names, place), _rows(path, place))


def _rows(path: Path, place: str) -> Iterator[Row]:
    with _opened(path, place) as file:
        records = (values for batch in file.iter_batches(BATCH_ROWS) for values in batch.to_pylist())
        for number, values in enumerate(records, 1):
            yield Row(f"{place}:{number}", values)


@contextmanager
def _opened(path: Path, place: str) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{place} cannot be read as Parquet: {first_line(error)}\nExport it again.") from error
