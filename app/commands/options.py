"""The options that several commands have."""

from pathlib import Path
from typing import Annotated, Literal

import typer

# As in `core`, which is too slow to import for --help.
Kind = Literal["description", "title", "problem"]
SourceType = Literal["file", "assistments", "youtube"]

ProjectDir = Annotated[Path | None, typer.Option("--project", metavar="DIR", help="The project folder; default: here.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the work, and change nothing.")]
Dask = Annotated[str | None, typer.Option(metavar="ADDRESS|local", help="Clean and label on a Dask cluster.")]
Profile = Annotated[
    Literal["accurate", "fast"] | None,
    typer.Option(help="accurate: the trained model; fast: its student. Default: the project's, or accurate."),
]

# How to read files that a command names.
KindOfAll = Annotated[Kind | None, typer.Option(help="What the texts are; default: a kind column.")]
TypeOfSource = Annotated[SourceType, typer.Option("--type", help="The source's type.")]
IdColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of ids.")]
TextColumns = Annotated[list[str] | None, typer.Option(metavar="NAME", help="A text column; may repeat.")]
KindColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of kinds.")]
GradeColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of grades.")]
Grade = Annotated[str | None, typer.Option(metavar="K|1-12|HS", help="A hint: the grade that the content is for.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet, or a JSON list.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The encoding; default: detected.")]
