"""The commands of the paper's study."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from mathtag.commands import options
from mathtag.commands.options import ProjectDir
from mathtag.shell import Debug, Json, prefect_ahead, show

experiment = typer.Typer(rich_markup_mode=None, subcommand_metavar="[COMMAND]")

Which = Annotated[str | None, typer.Option("--id", metavar="ID", help="An experiment_id; default: the latest.")]
Whose = Annotated[str | None, typer.Option(metavar="NAME", help="Whose misses to take; default: tapt.")]


def _names(plural: str, singular: str, text: str) -> Any:
    return typer.Option(f"--{plural}", f"--{singular}", metavar="A,B", help=text)


@experiment.callback(invoke_without_command=True)
def run(
    context: typer.Context,
    budget: Annotated[
        Literal["smoke", "small", "paper"], typer.Option(help="Minutes, hours, or days on a GPU.")
    ] = "smoke",
    methods: Annotated[
        list[str] | None,
        _names("methods", "method", "Of svm, xgboost, random_forest, skip_gram, mlp, base, tapt, default."),
    ] = None,
    kinds: Annotated[list[str] | None, _names("kinds", "kind", "Of description, title, problem.")] = None,
    corpora: Annotated[
        list[str] | None,
        _names("corpora", "corpus", "For Table 4, of d, t, p, d+t, d+p, t+p, all; or own for no more."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, max=100, metavar="N", help="Seeds for Table 3.")] = None,
    search: Annotated[
        bool | None, typer.Option("--search/--no-search", help="Search BASE's and TAPT's settings on validation.")
    ] = None,
    encoder: Annotated[str | None, typer.Option(metavar="NAME", help="BASE's and TAPT's, by name or folder.")] = None,
    tapt_steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="Steps of TAPT.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Give up an unfinished study's rows and checkpoints.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate the time, and change nothing.")] = False,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS|local", help="Run the cells on a Dask cluster.")] = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Compare eight methods on your labeled rows. The same command resumes it."""
    from mathtag.core.errors import InputError

    if context.invoked_subcommand:
        if early := [name for name in context.params if str(context.get_parameter_source(name)).endswith("LINE")]:
            raise InputError(
                f'Flags go after "{context.invoked_subcommand}", and {early[0]} stands before it. Move it.'
            )
        return None
    if not dry_run:
        prefect_ahead()
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch_experiment
    from mathtag.tasks.experiment.estimate import plan_experiment
    from mathtag.tasks.experiment.request import Request
    from mathtag.views import experiments as views

    if encoder and Path(encoder).is_dir():
        encoder = str(Path(encoder).resolve())
    picked = {"methods": methods or [], "kinds": kinds or [], "corpora": corpora or []}
    request = Request(
        budget=budget, **picked, seeds=seeds, search=search, encoder=encoder, tapt_steps=tapt_steps, fresh=fresh
    ).checked()
    if dry_run:
        return show(plan_experiment(Project.open(project), request), as_json, views.plan)
    return show(launch_experiment(Project.open(project), request, dask), as_json, views.study)


@experiment.command("show")
def show_tables(
    experiment_id: Which = None,
    method: Whose = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Print a finished experiment's tables."""
    from mathtag.core.project import Project
    from mathtag.tasks.experiment.tables import experiment_summary
    from mathtag.views import experiments as views

    show(experiment_summary(Project.open(project), experiment_id, method), as_json, views.study)


@experiment.command("export-ratings")
def export_ratings(
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .xlsx or a .csv file.")] = Path("ratings.xlsx"),
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Texts, each with up to three labels.")] = 40,
    experiment_id: Which = None,
    method: Whose = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Write a sheet of missed predictions, for raters to score from 1 to 5."""
    from mathtag.core.project import Project
    from mathtag.tasks.experiment import ratings
    from mathtag.views import experiments as views

    show(ratings.export_ratings(Project.open(project), out, experiment_id, method, limit, force), as_json, views.sheet)


@experiment.command("import-ratings")
def import_ratings(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Each rater's sheet.")],
    encoding: options.Encoding = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Take in raters' scores, and give their agreement and relevance."""
    from mathtag.core.errors import InputError
    from mathtag.core.project import Project
    from mathtag.core.read_settings import source_from_flags
    from mathtag.tasks.experiment import ratings
    from mathtag.views import experiments as views

    done = ratings.import_ratings(Project.open(project), files, source_from_flags({}, encoding=encoding))
    show(done, as_json, views.rated)
    if done["unusable"] and not (done["imported"] or done["unchanged"]):
        raise typer.Exit(InputError.exit_code)
