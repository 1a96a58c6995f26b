"""Records inside records, such as the problems of units: finding the level that holds the content."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from mathtag.formats.readers.cells import KEPT_CHARACTERS
from mathtag.formats.readers.names import plain
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import (
    Block,
    ColumnError,
    Finder,
    Layout,
    Row,
    Table,
    content_names,
    is_aside,
    which_part_error,
)

Level = tuple[str, ...]
"""The keys that lead from a file's records to a list inside them. It is empty for the records themselves."""
Levels = dict[Level, dict[str, None]]
"""The names of the columns at each level, in order."""

MAX_DEPTH = 8
OUTERMOST = "."
_PROBLEMS = re.compile(
    r"(?!sub|related|similar).*(?:problem|question|exercise|item|task)s|(?:problem|question)(?:list|set|bank)"
)
_ID = re.compile(r"[\w.:-]*")
_OTHER_CONTENT = re.compile(r"(?:lesson|video|objective|unit|chapter|section|topic|module)s|activities|children")


def add_names(block: Block, levels: Levels, level: Level = ()) -> None:
    """Add the keys of all records, since exporters leave out empty ones, and those one level down: `snippet.title`."""
    names = levels.setdefault(level, {})
    for name, values in block.columns.items():
        names[name] = None
        if len(name) > KEPT_CHARACTERS:
            continue
        for value in [value for value in values if isinstance(value, (dict, list))]:
            if isinstance(value, dict):
                names |= dict.fromkeys(f"{name}.{key}" for key in value)
            _add_inner_names(value, levels, (*level, name))


def _add_inner_names(value: Any, levels: Levels, level: Level) -> None:
    if len(level) > MAX_DEPTH or is_aside(level[-1]):
        return
    elements = _elements(value, level)
    for record in elements:
        if isinstance(record, dict):
            add_names(Block.of(Row("", record)), levels, level)
    if isinstance(value, dict) and not elements:
        for key, part in value.items():
            if isinstance(part, (dict, list)):
                _add_inner_names(part, levels, (*level, key))


@lru_cache(maxsize=1024)  # asked for each record
def _holds_problems(key: str) -> bool:
    return bool(_PROBLEMS.fullmatch(plain(key)))


def _elements(value: Any, level: Level) -> list[Any]:
    """List the elements of a list. Under a name such as `problems`, texts and objects by id are records too."""
    if _holds_problems(level[-1]):
        if isinstance(value, dict) and all(isinstance(part, dict) for part in value.values()):
            return [{"id": key} | record for key, record in value.items()]
        if isinstance(value, list):
            return [{"text": part} if isinstance(part, str) and not _ID.fullmatch(part) else part for part in value]
    return value if isinstance(value, list) else []


def level_name(path: str, level: Level) -> str:
    """Name a level as the setting `sheet` does. `path` is that of the outermost list."""
    return ".".join(filter(None, (path, *level))) or OUTERMOST


def content_levels(lists: Mapping[str, Levels], finder: Finder, file: InputFile) -> dict[str, dict[Level, Layout]]:
    """Choose the levels to read, in each of a file's outermost lists."""
    places = {level_name(path, level): (path, level) for path, levels in lists.items() for level in levels}
    parts: dict[str, Layout | ColumnError] = {}
    if file.sheet in places:
        path, level = places[file.sheet]
        parts[file.sheet] = finder.find(list(lists[path][level]), file.place)
    else:
        for path, levels in lists.items():
            found = {level: _layout(list(names), finder, file.place) for level, names in levels.items()}
            parts |= {level_name(path, level): found[level] for level in _candidates(found, path, file.place)}
    chosen: dict[str, dict[Level, Layout]] = {}
    for name in content_names(parts, file.place):
        path, level = places[name]
        chosen.setdefault(path, {})[level] = finder.find(list(lists[path][level]), file.place)
    return chosen


def _layout(names: list[str], finder: Finder, place: str) -> Layout | ColumnError:
    try:
        return finder.find(names, place)
    except ColumnError as error:
        return error


def _candidates(found: dict[Level, Layout | ColumnError], path: str, place: str) -> list[Level]:
    """Take the outermost levels with text of the wanted kind, or else with any. Ask if another would do as well."""
    texts = {level: layout for level, layout in found.items() if isinstance(layout, Layout)}
    wanted = {level for level, layout in texts.items() if not layout.has_other_kinds_text}
    problems = [level for level in found if level and _holds_problems(level[-1])]
    if not texts:
        return problems[-1:] or [()]
    content = {*problems, *(level for level in found if level and _OTHER_CONTENT.fullmatch(plain(level[-1])))}
    pool = wanted or set(texts)
    outermost = [
        level for level in texts if level in pool and not any(level[:end] in pool for end in range(len(level)))
    ]
    rivals = (pool & content).difference(outermost) | set(() if wanted else problems).difference(outermost)
    if not content.issuperset(filter(None, outermost)):  # such a list may only belong to the record around it
        rivals.add(())
    if rivals:
        raise which_part_error(
            [level_name(path, level) for level in sorted({*rivals, *outermost}, reverse=True)], place
        )
    return outermost


def blocks_at(blocks: Iterable[Block], level: Level) -> Iterator[Block]:
    """Yield the records at a level inside the blocks' rows. A row that cannot be read stays as it is."""
    for block in blocks:
        if block.problem or not level:
            yield block
        else:
            for row in block.rows():
                yield from map(Block.of, _rows_inside(row, level))


def _rows_inside(row: Row, level: Level) -> Iterator[Row]:
    value = row.values.get(level[0])
    elements = _elements(value, level[:1])
    if isinstance(value, dict) and not elements and level[1:]:
        yield from _rows_inside(Row(row.location, value), level[1:])
    for number, element in enumerate(elements, 1):
        location = f"{row.location}[{level[0]}]:{number}"
        record = {"text": element} if isinstance(element, str) else element
        if not isinstance(record, dict):
            yield Row(location, {}, "not a JSON object", json.dumps(element))
        elif level[1:]:
            yield from _rows_inside(Row(location, record), level[1:])
        else:
            yield Row(location, record)


def tables_of(blocks: Callable[[], Iterator[Block]], finder: Finder, file: InputFile) -> list[Table]:
    """Read one list of records. `blocks` reads it from the start."""
    levels: Levels = {}
    for block in blocks():
        add_names(block, levels)
    if not levels.get(()):
        return []
    chosen = content_levels({"": levels}, finder, file)[""]
    return [Table(layout, blocks_at(blocks(), level)) for level, layout in chosen.items()]
