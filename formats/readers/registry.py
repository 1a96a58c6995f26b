"""The table of readers. A file is known by what it holds before its ending, since names are often wrong."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mathtag.core.errors import InputError
from mathtag.formats.readers import delimited, excel, json_document, json_lines, parquet
from mathtag.formats.readers.stream import DELIMITED_ENDINGS, InputFile
from mathtag.formats.readers.table import Block, Finder, Layout, Row, Table


class Reader(NamedTuple):
    endings: tuple[str, ...]
    """Which files of a folder are read."""
    recognizes: Callable[[InputFile], bool]
    read: Callable[[InputFile, Finder], Iterable[Table]]


# The first reader that recognizes a file reads it.
READERS = (
    Reader((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), excel.recognizes, excel.read),
    Reader((".parquet",), parquet.recognizes, parquet.read),
    Reader(json_lines.ENDINGS, json_lines.recognizes, json_lines.read),
    Reader((".json",), json_document.recognizes, json_document.read),
    Reader(DELIMITED_ENDINGS, delimited.recognizes, delimited.read),
)
ENDINGS = tuple(ending for reader in READERS for ending in reader.endings)
FORMATS = "CSV, TSV, Excel, JSON, JSON Lines or Parquet"

OnLayout = Callable[[Layout], None] | None
"""Called with the layout of each table that has rows."""


def blocks_in(file: InputFile, finder: Finder) -> Iterator[tuple[Block, Layout]]:
    try:
        reader = next((reader for reader in READERS if reader.recognizes(file)), None)
        if not reader:
            raise InputError(f"{file.place}: mathtag does not read this kind of file. Save it as {FORMATS}.")
        for layout, blocks in reader.read(file, finder):
            for index, block in enumerate(blocks):
                if index == 0:
                    layout.check_text(block)
                yield block, layout
        file.check_unchanged()
    except OSError as error:
        raise file.unreadable(error) from error


def blocks_of(files: Sequence[InputFile], finder: Finder, on_layout: OnLayout = None) -> Iterator[tuple[Block, Layout]]:
    """Yield every row of the files, usable or not. It is an error if there is none."""
    last = None
    for file in files:
        for block, layout in blocks_in(file, finder):
            if on_layout and layout is not last:
                on_layout(layout)
            last = layout
            yield block, layout
    if last is None:
        places = ", ".join(file.place for file in files)
        raise InputError(f"{places}: no rows.\nExport the content again, with a header and at least one row.")


def rows_in(file: InputFile, finder: Finder) -> Iterator[tuple[Row, Layout]]:
    return ((row, layout) for block, layout in blocks_in(file, finder) for row in block.rows())


def rows_of(files: Sequence[InputFile], finder: Finder, on_layout: OnLayout = None) -> Iterator[tuple[Row, Layout]]:
    return ((row, layout) for block, layout in blocks_of(files, finder, on_layout) for row in block.rows())
