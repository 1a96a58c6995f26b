"""Parquet, a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core.errors import InputError, first_line
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import BLOCK_ROWS, Block, Finder, Table


def recognizes(file: InputFile) -> bool:
    return file.start(4) == b"PAR1" or file.ending == ".parquet"


def read(file: InputFile, finder: Finder) -> list[Table]:
    with _opened(file) as parquet:
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        file.check_unpacked(sum(group.total_byte_size for group in groups))
        return [Table(finder.find(parquet.schema_arrow.names, file.place), _blocks(file))]


def _blocks(file: InputFile) -> Iterator[Block]:
    with _opened(file) as parquet:
        first = 1
        for batch in filter(len, parquet.iter_batches(BLOCK_ROWS)):
            columns = {}
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                # Whole numbers become text in any case, and Arrow is quicker at it.
                columns[name] = (column.cast(pa.string()) if pa.types.is_integer(column.type) else column).to_pylist()
            yield Block([f"{file.place}:{number}" for number in range(first, first + len(batch))], columns)
            first += len(batch)


@contextmanager
def _opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    try:
        with file.binary() as stream, pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as parquet:
            yield parquet
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.place} cannot be read as Parquet: {first_line(error)}\nExport it again.") from error
