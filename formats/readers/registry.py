"""The table of readers. A file is known by what it holds before its ending, since names are often wrong."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mathtag.core.errors import InputError
from mathtag.formats.readers import delimited, excel, json_document, json_lines, parquet
from mathtag.formats.readers.item_banks import reader as item_banks
from mathtag.formats.readers.stream import DELIMITED_ENDINGS, InputFile
from mathtag.formats.readers.table import Block, Finder, Layout, Row, Table


class Reader(NamedTuple):
    endings: tuple[str, ...]
    """Which files of a folder are read."""
    recognizes: Callable[[InputFile], bool]
    read: Callable[[InputFile, Finder], Iterable[Table]]


def readers_for(files: Sequence[InputFile]) -> tuple[Reader, ...]:
    """The readers for one pass over some files. The first that recognizes a file reads it."""
    return (
        Reader(item_banks.ENDINGS, item_banks.recognizes, item_banks.Reader(files).read),
        Reader((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), excel.recognizes, excel.read),
        Reader((".parquet",), parquet.recognizes, parquet.read),
        Reader(json_lines.ENDINGS, json_lines.recognizes, json_lines.read),
        Reader((".json",), json_document.recognizes, json_document.read),
        Reader(DELIMITED_ENDINGS, delimited.recognizes, delimited.read),
    )


ENDINGS = tuple(ending for reader in readers_for([]) for ending in reader.endings)
FORMATS = "CSV, TSV, Excel, JSON, JSON Lines, Parquet, QTI, Common Cartridge or Moodle XML"

OnLayout = Callable[[Layout], None] | None
"""Called with the layout of each table that has rows."""


def read_in_folder(files: dict[str, InputFile], with_item_banks: bool) -> dict[str, InputFile]:
    """Choose among a folder's files by their endings. A zip or an XML file must also be an item bank."""
    if not with_item_banks:
        return {name: file for name, file in files.items() if file.ending in set(ENDINGS) - set(item_banks.ENDINGS)}
    chosen = {}
    attachments = item_banks.attachments(list(files.values()))
    for name, file in files.items():
        if file not in attachments and (file.ending in ENDINGS or item_banks.is_bank_in_folder(file)):
            chosen[name] = file
    return chosen


def blocks_in(file: InputFile, finder: Finder, readers: Sequence[Reader] = ()) -> Iterator[tuple[Block, Layout]]:
    try:
        reader = next((reader for reader in readers or readers_for([file]) if reader.recognizes(file)), None)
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
    readers = readers_for(files)
    for file in files:
        for block, layout in blocks_in(file, finder, readers):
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
