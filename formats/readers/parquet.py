"""Parquet, a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core.errors import InputError, first_line
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import Block, Finder, Table

BATCH_ROWS = 1024


def read_parquet(file: InputFile, finder: Finder) -> list[Table]:
    with _opened(file) as parquet:
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        file.check_unpacked(sum(group.total_byte_size for group in groups))
        return [Table(finder.find(parquet.schema_arrow.names, file.place), _blocks(file))]


def _blocks(file: InputFile) -> Iterator[Block]:
    with _opened(file) as parquet:
        first = 1
        for batch in filter(len, parquet.iter_batches(BATCH_ROWS)):
            locations = [f"{file.place}:{number}" for number in range(first, first + len(batch))]
            yield Block(locations, dict(zip(batch.schema.names, map(_values, batch.columns), strict=True)))
            first += len(batch)


def _values(column: pa.Array) -> list[Any]:
    """Whole numbers become text in any case, and Arrow is quicker at it."""
    return (column.cast(pa.string()) if pa.types.is_integer(column.type) else column).to_pylist()


@contextmanager
def _opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    try:
        with file.binary() as stream, pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as parquet:
            yield parquet
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.place} cannot be read as Parquet: {first_line(error)}\nExport it again.") from error
