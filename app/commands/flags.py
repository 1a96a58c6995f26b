"""The flags that several commands have. A parameter whose type is a dataclass stands for all of its fields' flags."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option
from typer.core import TyperCommand

from mathtag.core import records
from mathtag.core.errors import SOURCE_FAILED, InputError
from mathtag.core.project import Project
from mathtag.core.read_settings import source_from_flags
from mathtag.core.settings import Source
from mathtag.shell import Debug, as_json
from mathtag.tasks.scope import Scope

FORMATS = ".csv, .tsv, .xlsx, .json, .jsonl or .parquet"

Out = Annotated[Path, Option(metavar="FILE", help=f"A {FORMATS} file.")]
SheetOut = Annotated[Path, Option(metavar="FILE", help="An .xlsx or a .csv file.")]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]
Sources = Annotated[list[str] | None, Option("--source", metavar="NAME", help="Only this source; may repeat.")]
KeptColumns = Annotated[list[str] | None, Option(metavar="NAME", help="A column of yours to carry over; may repeat.")]
Since = Annotated[str | None, Option(metavar="DATE|RUN", help="Show the changes after this date or run.")]
DryRun = Annotated[bool, Option("--dry-run", help="Count the work, and change nothing.")]
Dask = Annotated[str | None, Option(metavar="ADDRESS|local", help="Clean and label on a Dask cluster.")]
Grade = Annotated[str | None, Option(metavar="K|1-12|HS", help="A hint: the grade or course that the content is for.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet, or a JSON list.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The encoding; default: detected.")]
Profile = Annotated[
    records.Profile | None,
    Option(help="accurate: the full model; fast: the distilled one; cascade, the default: both."),
]


@dataclass
class Common:
    """The flags of every command."""

    project_dir: Annotated[
        Path | None, Option("--project", metavar="DIR", help="The project folder; default: here.")
    ] = None
    as_json: Annotated[bool, Option("--json", help="Give the result as JSON.")] = False
    debug: Debug = False

    def project(self) -> Project:
        return Project.open(self.project_dir)

    def show(self, result: dict[str, Any], view: Callable[[dict[str, Any]], None]) -> None:
        if self.as_json:
            print(as_json(result, indent=2))
        else:
            view(result)

    def show_import(self, result: dict[str, Any], view: Callable[[dict[str, Any]], None]) -> None:
        """Show what came of importing sheets. If no row could be used, that is bad input."""
        self.show(result, view)
        if is_undelivered(result):
            raise typer.Exit(SOURCE_FAILED)
        if result["unusable"] and not (result["imported"] or result["unchanged"]):
            raise typer.Exit(InputError.exit_code)


def is_undelivered(result: dict[str, Any]) -> bool:
    return any(delivery["error"] for delivery in result.get("destinations", []))


@dataclass
class Narrowing:
    """The flags that narrow a command to some of the items."""

    grades: Annotated[list[str] | None, Option("--grade", metavar="G", help="Only this grade; may repeat.")] = None
    sources: Sources = None
    units: Annotated[list[str] | None, Option("--unit", metavar="NAME", help="Only this unit; may repeat.")] = None

    def scope(self, since: str | None = None) -> Scope:
        return Scope(self.grades or (), self.sources or (), self.units or (), since)


@dataclass
class Reading:
    """The flags that say how to read the files that a command names."""

    kind: Annotated[records.Kind | None, Option(help="What the texts are; default: a kind column.")] = None
    type: Annotated[Literal["file", "assistments", "youtube"], Option(help="The source's type.")] = "file"
    id_column: Annotated[str | None, Option(metavar="NAME", help="The column of ids.")] = None
    text_column: Annotated[list[str] | None, Option(metavar="NAME", help="A text column; may repeat.")] = None
    title_column: Annotated[str | None, Option(metavar="NAME", help="The column of titles, read with the text.")] = None
    unit_column: Annotated[list[str] | None, Option(metavar="NAME", help="A column of units; may repeat.")] = None
    kind_column: Annotated[str | None, Option(metavar="NAME", help="The column of kinds.")] = None
    grade_column: Annotated[str | None, Option(metavar="NAME", help="The column of grades.")] = None
    grade: Grade = None
    sheet: Sheet = None
    encoding: Encoding = None

    def source(self) -> Source:
        columns = {name.removesuffix("_column"): value for name, value in vars(self).items() if "_column" in name}
        return source_from_flags(
            columns, **{name: value for name, value in vars(self).items() if "_column" not in name}
        )


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass's fields as flags, and hand the command the dataclass."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {group.name: group.annotation for group in parameters if is_dataclass(group.annotation)}
    flags = [parameter for parameter in parameters if parameter.name not in groups]
    for group in reversed(groups.values()):
        flags += inspect.signature(group).parameters.values()

    @wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            # An empty value, as from an unset shell variable, counts as no value.
            values[name] = group(**{field.name: _without_blanks(values.pop(field.name)) for field in fields(group)})
        command(**values)

    run.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return run


def _without_blanks(value: Any) -> Any:
    return list(filter(None, value)) if isinstance(value, list) else value


class _PlainHelp(TyperCommand):
    """Help that shows an argument as the manual does, without Typer's braces and Python's types."""

    def _arguments(self) -> list[Any]:
        return [parameter for parameter in self.params if parameter.param_type_name == "argument"]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(one.metavar if one.required else f"[{one.metavar}]" for one in self._arguments())]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = self._arguments()
        if arguments:
            with formatter.section("Arguments"):
                formatter.write_dl([(argument.metavar, argument.help) for argument in arguments])
        options = (parameter.get_help_record(ctx) for parameter in self.get_params(ctx) if parameter not in arguments)
        with formatter.section("Options"):
            formatter.write_dl(list(filter(None, options)))


class Commands(typer.Typer):
    def __init__(self, no_args_is_help: bool = True, **options: Any) -> None:
        super().__init__(no_args_is_help=no_args_is_help, rich_markup_mode=None, **options)

    def command(self, *arguments: Any, **options: Any) -> Callable[[Any], Any]:
        register = super().command(*arguments, cls=_PlainHelp, **options)
        return lambda command: register(with_flag_groups(command))
