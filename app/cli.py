"""The command line. Commands import their work when they run, which keeps `--help` fast."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from mathtag.core.version import VERSION
from mathtag.scheduling import serve
from mathtag.shell import Debug, Json, run_command, show, show_run

app = typer.Typer(
    name="mathtag",
    help="Label K-12 math content with the 385 Common Core standards. Start with: mathtag demo DIR",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


# As in `core`, which is too slow to import for --help.
Kind = Literal["description", "title", "problem"]
SourceType = Literal["file", "assistments", "youtube"]
ProjectDir = Annotated[Path | None, typer.Option("--project", metavar="DIR", help="The project folder; default: here.")]
NewDir = Annotated[Path | None, typer.Argument(metavar="DIR", help="The folder for the new project.")]
TopK = Annotated[int | None, typer.Option(help="Candidates to give, 1 to 10; default: the project's setting, or 3.")]
Grade = Annotated[str | None, typer.Option(metavar="K|1-12|HS", help="A hint: the grade that the content is for.")]
Target = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE", help="The share of accepted labels that should be right; default: the project's, or 0.8."
    ),
]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mathtag {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_print_version)] = False,
    debug: Debug = False,
) -> None:
    pass


@app.command()
def demo(folder: NewDir = None, project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Run every stage on a new project of built-in samples."""
    from mathtag import views
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch

    folder = folder or project or Path("demo")
    summary = launch(Project.create_demo(folder), "run")
    show_run(summary, as_json, lambda summary: views.demo(summary, shlex.quote(str(folder))))


@app.command()
def init(folder: NewDir = None, project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Make an empty project with a commented mathtag.toml."""
    from mathtag import views
    from mathtag.core.project import Project

    folder = folder or project or Path()
    show({"project": str(Project.create(folder).root)}, as_json, lambda _: views.init(folder))


@app.command()
def run(project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Ingest, train if need be, label, score and publish."""
    from mathtag import views
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch

    show_run(launch(Project.open(project), "run"), as_json, views.status)


@app.command()
def ingest(project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Read and clean the sources, and build the corpora."""
    from mathtag import views
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch

    show_run(launch(Project.open(project), "ingest"), as_json, views.ingest)


@app.command()
def train(project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Train a new model, and publish its labels."""
    from mathtag import views
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch

    show_run(launch(Project.open(project), "train"), as_json, views.status)


@app.command()
def evaluate(
    split: Annotated[Literal["train", "validation", "test", "all"], typer.Option(help="The rows to score.")] = "test",
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Rows to show of each list; --json has them all.")] = 5,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Measure the current model against the reference labels."""
    from mathtag import evaluation_views
    from mathtag.core.project import Project
    from mathtag.tasks.scoring.evaluation import evaluation_summary

    show(evaluation_summary(Project.open(project), split), as_json, lambda found: evaluation_views.full(found, top))


@app.command()
def label(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders or patterns to read.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv, .tsv, .xlsx, .json, .jsonl or .parquet file.")],
    kind: Annotated[Kind | None, typer.Option(help="What the texts are; default: a kind column.")] = None,
    source_type: Annotated[SourceType, typer.Option("--type", help="The source's type.")] = "file",
    id_column: Annotated[str | None, typer.Option(metavar="NAME", help="The column of ids.")] = None,
    text_column: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A text column; may repeat.")] = None,
    kind_column: Annotated[str | None, typer.Option(metavar="NAME", help="The column of kinds.")] = None,
    grade_column: Annotated[str | None, typer.Option(metavar="NAME", help="The column of grades.")] = None,
    grade: Grade = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet, or a JSON list.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The encoding; default: detected.")] = None,
    top_k: TopK = None,
    target_precision: Target = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Label a file's rows, into another file. Needs no project."""
    from mathtag import views
    from mathtag.core.project import Project
    from mathtag.core.read_settings import source_from_flags
    from mathtag.tasks.labeling.direct import label_files, label_settings

    texts, found = list(filter(None, text_column or [])), Project.find(project)
    columns = {"id": id_column, "text": texts, "kind": kind_column, "grade": grade_column}
    source = source_from_flags(columns, type=source_type, kind=kind, grade=grade, sheet=sheet, encoding=encoding)
    settings = label_settings(found, top_k, target_precision)
    show(label_files(files, source, out, found, settings), as_json, views.labeled_file)


# A problem may well start with a minus sign.
@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def suggest(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A problem, a video title or a lesson description.")],
    kind: Annotated[Kind, typer.Option(help="What the text is.")] = "problem",
    grade: Grade = None,
    top_k: TopK = None,
    target_precision: Target = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Show the likeliest standards for one text. Needs no project."""
    from mathtag import views
    from mathtag.core.project import Project
    from mathtag.tasks.labeling import direct

    found = Project.find(project)
    settings = direct.label_settings(found, top_k, target_precision)
    show(direct.suggest(text, kind, grade, found, settings), as_json, views.suggestions)


@app.command()
def query(
    sql: Annotated[str, typer.Argument(metavar="SQL", help='For example: "from labeled_items limit 5"')],
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Run SQL on the warehouse, read-only."""
    from mathtag import results
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.query import query_result

    with query_result(Project.open(project), sql) as result:
        (results.print_json if as_json else results.print_table)(result)


@app.command()
def status(project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Show what the warehouse holds, and how the last run ended."""
    from mathtag import views
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.summary import project_summary

    show(project_summary(Project.open(project)), as_json, views.status)


app.command()(serve)


def main() -> None:
    run_command(app)
