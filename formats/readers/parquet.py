"""Parquet, a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mathtag.core import limits
from mathtag.core.errors import InputError, first_line
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import BLOCK_ROWS, Block, Finder, Table

_BATCH_BYTES = 2**25
_MEASURED_BYTES = 2**28


def recognizes(file: InputFile) -> bool:
    return file.start(4) == b"PAR1" or file.ending == ".parquet"


def read(file: InputFile, finder: Finder) -> list[Table]:
    with _opened(file) as parquet:
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        file.check_unpacked(sum(map(_stated_size, groups)))
        return [Table(finder.find(parquet.schema_arrow.names, file.place), _blocks(file))]


def _blocks(file: InputFile) -> Iterator[Block]:
    with _opened(file) as parquet:
        first = 1
        for batch in filter(len, _batches(file, parquet)):
            columns = {}
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                # Whole numbers become text in any case, and Arrow is quicker at it.
                columns[name] = (column.cast(pa.string()) if pa.types.is_integer(column.type) else column).to_pylist()
            yield Block([f"{file.place}:{number}" for number in range(first, first + len(batch))], columns)
            first += len(batch)


def _stated_size(group: pq.RowGroupMetaData) -> int:
    """A run of equal values takes next to no room, so rows and the elements of lists are counted too."""
    chunks = list(map(group.column, range(group.num_columns)))
    values = group.num_rows + sum(max(0, chunk.num_values - group.num_rows) for chunk in chunks)
    flat = sum(chunk.num_values for chunk in chunks)
    return int(group.total_byte_size + values * limits.VALUE_BYTES + flat)


def _batches(file: InputFile, parquet: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    """Measure each row group before it is read: a text that is stored once may stand in any number of rows."""
    schema = list(parquet.schema)
    texts = [column.path for column in schema if column.physical_type == "BYTE_ARRAY"]
    total = 0
    with _opened(file, read_dictionary=texts) as coded:
        for index in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(index)
            before = total
            for number, column in enumerate(schema):
                for size in _repeated_sizes(parquet, coded, index, group.column(number), column):
                    total += size
                    file.check_unpacked(total)
            rows = _BATCH_BYTES * group.num_rows // max(1, total - before, group.total_byte_size)
            yield from parquet.iter_batches(max(1, min(rows, BLOCK_ROWS)), [index])


def _repeated_sizes(
    parquet: pq.ParquetFile, coded: pq.ParquetFile, group: int, chunk: Any, column: Any
) -> Iterator[int]:
    """Yield what a column's texts come to, piece by piece, where they are coded by a dictionary or by each other."""
    if column.physical_type == "FIXED_LEN_BYTE_ARRAY":
        yield column.length * chunk.num_values
    elif column.physical_type != "BYTE_ARRAY":
        return
    elif column.logical_type.type == "JSON" or any(encoding.startswith("DELTA") for encoding in chunk.encodings):
        # Arrow gives no dictionary for these, so few are read at a time. No text is longer than its whole chunk.
        rows = _MEASURED_BYTES // max(1, chunk.total_uncompressed_size)
        yield from (batch.nbytes for batch in parquet.iter_batches(max(1, rows), [group], [column.path]))
    elif chunk.has_dictionary_page or any(encoding.endswith("DICTIONARY") for encoding in chunk.encodings):
        entries = None
        for batch in coded.iter_batches(BLOCK_ROWS, [group], [column.path], use_threads=False):
            leaves = [leaf for array in batch.columns for leaf in _dictionaries(array)]
            yield sum(pc.sum(pc.binary_length(leaf.dictionary).take(leaf.indices)).as_py() or 0 for leaf in leaves)
            count = sum(len(leaf.dictionary) for leaf in leaves)
            if entries and count > entries:  # the writer gave up on the dictionary, and stored the rest in full
                return
            entries = count


def _dictionaries(array: pa.Array) -> Iterator[pa.DictionaryArray]:
    if isinstance(array, pa.DictionaryArray):
        yield array
    elif isinstance(array, pa.StructArray):
        yield from (leaf for field in array.flatten() for leaf in _dictionaries(field))
    elif pa.types.is_nested(array.type):
        yield from _dictionaries(array.values)


@contextmanager
def _opened(file: InputFile, **options: Any) -> Iterator[pq.ParquetFile]:
    try:
        with file.binary() as stream, pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False, **options) as parquet:
            yield parquet
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.place} cannot be read as Parquet: {first_line(error)}\nExport it again.") from error
