"""`mathtag.toml`: its shape, and errors that name the setting to mend."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.records import STORED_RANKS, Kind

FILE_NAME = "mathtag.toml"
BUILTIN = "builtin"

PresetName = Literal["quick", "standard", "paper"]
CorpusName = Literal["d", "t", "p", "d+t", "d+p", "t+p", "all"]
Share = Annotated[float, Field(ge=0, le=1)]
Words = Annotated[str, Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class TaxonomySettings(Section):
    standards: Words = BUILTIN
    graph: Words = BUILTIN


class Columns(Section):
    """The columns of a source, where their usual names do not find them."""

    id: Words | None = None
    text: Annotated[list[Words], Field(min_length=1)] | None = None
    standards: Annotated[list[Words], Field(min_length=1)] | None = None
    kind: Words | None = None
    grade: Words | None = None
    split: Words | None = None

    @field_validator("text", "standards", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


class Source(Section):
    name: Words
    type: Literal["file"] = "file"
    path: Words
    kind: Kind | None = None
    mode: Literal["all"] = "all"
    train: bool = True
    columns: Columns = Columns()


class TrainSettings(Section):
    """What is None comes from the preset."""

    preset: PresetName = "standard"
    encoder: Words | None = None
    seed: int = Field(default=0, ge=0, lt=2**31)
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    tapt_corpus: CorpusName | None = None
    tapt_steps: int | None = Field(default=None, ge=0)
    epochs: int | None = Field(default=None, ge=1)
    max_steps: int | None = Field(default=None, ge=1)
    batch_size: int | None = Field(default=None, ge=1)
    learning_rate: float | None = Field(default=None, gt=0, lt=1)
    max_length: int | None = Field(default=None, ge=8)
    starter_examples: bool | None = None
    linear_blend: bool | None = None


class LabelSettings(Section):
    top_k: int = Field(default=3, ge=1, le=STORED_RANKS)
    review_below: Share = 0.5


class TexstrSettings(Section):
    alpha: Share = 0.5
    threshold: Share = 0.5


class Settings(Section):
    taxonomy: TaxonomySettings = TaxonomySettings()
    sources: list[Source] = []
    train: TrainSettings = TrainSettings()
    label: LabelSettings = LabelSettings()
    texstr: TexstrSettings = TexstrSettings()

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [source.name for source in self.sources]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f'two sources are named "{twice}". Give each its own name')
        return self


def load_settings(path: Path) -> Settings:
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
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


def _explain(fault: dict[str, Any]) -> str:
    location = fault["loc"]
    name = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if fault["type"] == "extra_forbidden":
        return f"there is no setting {name}. {did_you_mean(location[-1], _section_at(location[:-1]).model_fields)}"
    if fault["type"] == "missing":
        return f'{name} is missing. Add it: {location[-1]} = "..."'
    if fault["type"] == "value_error":
        return f"{fault['ctx']['error']}."
    if location == ("sources",):
        return "sources must be a list. Head each source with [[sources]], in double brackets."
    if fault["type"] == "model_type":
        return f"{name} is a group of settings. Set one of: {', '.join(_section_at(location).model_fields)}."
    return f"{name} is {fault['input']!r}. {fault['msg'].replace('Input', 'It')}."


def _section_at(location: tuple[str | int, ...]) -> type[Section]:
    section: Any = Settings
    for part in location:
        section = get_args(section)[0] if isinstance(part, int) else section.model_fields[part].annotation
    return section
