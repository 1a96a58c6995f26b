"""Parquet, a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core.errors import InputError, first_line
from mathtag.tasks.sources.formats.stream import InputFile
from mathtag.tasks.sources.formats.table import Finder, Row, Table

BATCH_ROWS = 1024


def read_parquet(file: InputFile, finder: Finder) -> list[Table]:
    with _opened(file) as parquet:
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        file.check_unpacked(sum(group.total_byte_size for group in groups))
        return [Table(finder.find(parquet.schema_arrow.names, file.place), _rows(file))]


def _rows(file: InputFile) -> Iterator[Row]:
    with _opened(file) as parquet:
        records = (values for batch in parquet.iter_batches(BATCH_ROWS) for values in batch.to_pylist())
        for number, values in enumerate(records, 1):
            yield Row(f"{file.place}:{number}", values)


@contextmanager
def _opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    try:
        with file.binary() as stream, pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as parquet:
            yield parquet
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.place} cannot be read as Parquet: {first_line(error)}\nExport it again.") from error
