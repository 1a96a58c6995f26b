"""Settings from `mathtag.toml` or from flags, with errors that name the setting to mend."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from mathtag.core.environment import LLM_KEY, YOUTUBE_KEY
from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.settings import Columns, Section, Settings, Source

# `mathtag init` of release 0.4 wrote out that release's unsafe default. Unless the user has edited the line, it is
# ignored, so that today's default applies.
_UNCHOSEN_LINE = "shrunk_to = 0.5          # a source that falls to this share of its items keeps its last good rows"


def load_settings(path: Path) -> Settings:
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig").replace(_UNCHOSEN_LINE, ""))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: not valid TOML: {error}.\n"
            "Mend that line. Text needs quotes, and a path with backslashes needs single quotes."
        ) from None
    try:
        return Settings.model_validate(written)
    except ValidationError as error:
        # A misspelt name also shows as a missing one; the misspelling is the cause, so it goes first.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError("\n".join(f"{path}: {_explain(dict(fault))}" for fault in faults)) from None


def source_from_flags(columns: dict[str, Any], **flags: Any) -> Source:
    """How to read files that a command names. Empty flags count as unset."""
    given_flags = {name: value for name, value in flags.items() if value}
    given_columns = {role: name for role, name in columns.items() if name}
    try:
        place: dict[str, Any] = {"type": "database"} if {"query", "url_env"} & given_flags.keys() else {"path": "."}
        return Source(name="flags", columns=Columns(**given_columns), **given_flags | place)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{'--' if fault['loc'] else 'The flags do not fit: '}{_explain(dict(fault))}") from None


def keeping(source: Source, names: Sequence[str]) -> Source:
    """The source, with only these of its other columns."""
    columns = source.columns.model_copy(update={"keep": list(dict.fromkeys(filter(None, names)))})
    return source.model_copy(update={"columns": columns})


def _explain(fault: dict[str, Any]) -> str:
    location = fault["loc"]
    name = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if fault["type"] == "extra_forbidden" and re.fullmatch(r"(?:\w+_)?key", location[-1]):
        variable = LLM_KEY if location[0] == "second_opinion" else YOUTUBE_KEY
        return f"there is no setting {name}. Remove it, and put the key in the environment, as {variable}."
    if fault["type"] == "extra_forbidden":
        return f"there is no setting {name}. {did_you_mean(location[-1], _section_at(location[:-1]).model_fields)}"
    if fault["type"] == "missing":
        return f'{name} is missing. Add it: {location[-1]} = "..."'
    if fault["type"] == "value_error":
        return f"{name}: {fault['ctx']['error']}.".removeprefix(": ")
    if location in (("sources",), ("destinations",)):
        return f"{name} must be a list. Head each {name[:-1]} with [[{name}]], in double brackets."
    if fault["type"] == "model_type":
        return f"{name} is a group of settings. Set one of: {', '.join(_section_at(location).model_fields)}."
    return f"{name} is {fault['input']!r}. {fault['msg'].replace('Input', 'It')}."


def _section_at(location: tuple[str | int, ...]) -> type[Section]:
    section: Any = Settings
    for part in location:
        if isinstance(part, str):
            annotation = section.model_fields[part].annotation
            section = next(iter(get_args(annotation)), annotation)  # a list of sections, or an optional one
    return section
