"""The command line. Commands import their work when they run, which keeps `--help` fast."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from mathtag.commands import analysis, answers, experiments, operations, options, scheduling
from mathtag.commands.options import Grade, Kind, ProjectDir
from mathtag.core.environment import keep_pandas_out, no_garbage_collection
from mathtag.core.version import VERSION
from mathtag.shell import Debug, Json, prefect_ahead, run_command, show, show_run

app = typer.Typer(
    name="mathtag",
    help="Label K-12 math content with the 385 Common Core standards. Start with: mathtag demo DIR",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


NewDir = Annotated[Path | None, typer.Argument(metavar="DIR", help="The folder for the new project.")]
TopK = Annotated[int | None, typer.Option(help="Candidates to give, 1 to 10; default: the project's setting, or 3.")]
Accept = Annotated[
    list[str] | None,
    typer.Option(metavar="SOURCE", help="Take this source's change, though a guard or an audit objects; may repeat."),
]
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
    prefect_ahead()
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch
    from mathtag.views import runs as views

    folder = folder or project or Path("demo")
    summary = launch(Project.create_demo(folder), "run")
    show_run(summary, as_json, lambda summary: views.demo(summary, shlex.quote(str(folder))))


@app.command()
def init(folder: NewDir = None, project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Make an empty project with a commented mathtag.toml."""
    from mathtag.core.project import Project
    from mathtag.views import runs as views

    folder = folder or project or Path()
    show({"project": str(Project.create(folder).root)}, as_json, lambda _: views.init(folder))


@app.command()
def run(
    dry_run: options.DryRun = False,
    accept: Accept = None,
    dask: options.Dask = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Ingest, train if need be, label, score and publish."""
    if not dry_run:
        prefect_ahead()
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch
    from mathtag.tasks.reporting.alerts import alerting
    from mathtag.views import operations as operation_views
    from mathtag.views import runs as views

    if dry_run:
        from mathtag.tasks.reporting.dry_run import plan_run

        return show(plan_run(Project.open(project), accept or ()), as_json, operation_views.run_plan)
    with alerting(project, "run"):
        summary = launch(Project.open(project), "run", accept or (), dask=dask)
    show_run(summary, as_json, views.status)


@app.command()
def ingest(accept: Accept = None, project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Read and clean the sources, and build the corpora."""
    prefect_ahead()
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch
    from mathtag.views import runs as views

    show_run(launch(Project.open(project), "ingest", accept or ()), as_json, views.ingest)


@app.command()
def train(
    promote: Annotated[bool, typer.Option("--promote", help="Use the new model without comparing it.")] = False,
    accept: Accept = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Train a new model, and publish its labels if it is no worse."""
    prefect_ahead()
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch
    from mathtag.views import runs as views

    show_run(launch(Project.open(project), "train", accept or (), promote), as_json, views.status)


@app.command()
def evaluate(
    split: Annotated[Literal["train", "validation", "test", "all"], typer.Option(help="The rows to score.")] = "test",
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Rows to show of each list; --json has them all.")] = 5,
    profile: Annotated[
        Literal["accurate", "fast"] | None, typer.Option(help="Whose sources to score; default: the first with labels.")
    ] = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Measure the current model against reference labels, and answers' scores against marks."""
    from mathtag.core.project import Project
    from mathtag.tasks.evaluation.accuracy import evaluation_summary
    from mathtag.views import evaluation as evaluation_views

    summary = evaluation_summary(Project.open(project), split, profile)
    show(summary, as_json, lambda found: evaluation_views.full(found, top))


@app.command()
def label(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, patterns or URLs.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv, .tsv, .xlsx, .json, .jsonl or .parquet file.")],
    kind: options.KindOfAll = None,
    profile: options.Profile = None,
    source_type: options.TypeOfSource = "file",
    id_column: options.IdColumn = None,
    text_column: options.TextColumns = None,
    kind_column: options.KindColumn = None,
    grade_column: options.GradeColumn = None,
    grade: Grade = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    top_k: TopK = None,
    target_precision: Target = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Label a file's rows, into another file. Needs no project."""
    keep_pandas_out()
    from mathtag.core.project import Project
    from mathtag.core.read_settings import source_from_flags
    from mathtag.tasks.labeling.bulk import label_files
    from mathtag.tasks.labeling.direct import label_settings
    from mathtag.views import runs as views

    texts, found = list(filter(None, text_column or [])), Project.find(project)
    columns = {"id": id_column, "text": texts, "kind": kind_column, "grade": grade_column}
    source = source_from_flags(columns, type=source_type, kind=kind, grade=grade, sheet=sheet, encoding=encoding)
    settings = label_settings(found, top_k, target_precision, profile)
    show(label_files(files, source, out, found, settings), as_json, views.labeled_file)


# A problem may well start with a minus sign.
@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def suggest(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A problem, a video title or a lesson description.")],
    kind: Annotated[Kind, typer.Option(help="What the text is.")] = "problem",
    grade: Grade = None,
    profile: options.Profile = None,
    top_k: TopK = None,
    target_precision: Target = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Show the likeliest standards for one text. Needs no project."""
    with no_garbage_collection():
        keep_pandas_out()
        from mathtag.core.project import Project
        from mathtag.tasks.labeling import direct
        from mathtag.views import runs as views

    found = Project.find(project)
    settings = direct.label_settings(found, top_k, target_precision, profile)
    show(direct.suggest(text, kind, grade, found, settings), as_json, views.suggestions)


@app.command()
def status(project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Show what the warehouse holds, and how the last run ended."""
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.summary import project_summary
    from mathtag.views import runs as views

    show(project_summary(Project.open(project)), as_json, views.status)


app.command("score-answers")(answers.score_answers)
app.command()(analysis.query)
app.command()(analysis.report)
app.command()(analysis.export)
app.command()(operations.backfill)
app.command()(scheduling.serve)
app.command()(operations.rebuild)
app.add_typer(analysis.review, name="review")
app.add_typer(experiments.experiment, name="experiment")
app.add_typer(operations.models, name="models")
app.add_typer(operations.sources, name="sources")


def main() -> None:
    run_command(app)
