"""The commands of the paper's study."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import mathtag
from mathtag.commands.flags import Commands, Common, Encoding, Force, SheetOut, with_flag_groups
from mathtag.commands.runs import prepare
from mathtag.core.errors import InputError
from mathtag.core.read_settings import source_from_flags
from mathtag.tasks.experiment import ratings
from mathtag.tasks.experiment.estimate import plan_experiment
from mathtag.tasks.experiment.request import Request
from mathtag.tasks.experiment.tables import experiment_summary
from mathtag.views import experiments as views
from mathtag.warehouse.lake import Lake

app = Commands()
experiment = Commands(no_args_is_help=False, subcommand_metavar="[COMMAND]")
app.add_typer(experiment, name="experiment")

Names = list[str] | None
ExperimentId = Annotated[str | None, Option("--id", metavar="ID", help="An experiment_id; default: the latest.")]
Method = Annotated[str | None, Option(metavar="NAME", help="Whose misses to take; default: tapt.")]


def _names(plural: str, singular: str, text: str) -> Any:
    return Option(f"--{plural}", f"--{singular}", metavar="A,B", help=text)


@experiment.callback(invoke_without_command=True)
@with_flag_groups
def run(
    common: Common,
    context: typer.Context,
    budget: Annotated[Literal["smoke", "small", "paper"], Option(help="Minutes, hours, or days on a GPU.")] = "smoke",
    methods: Annotated[
        Names, _names("methods", "method", "Of svm, xgboost, random_forest, skip_gram, mlp, base, tapt, default.")
    ] = None,
    kinds: Annotated[Names, _names("kinds", "kind", "Of description, title, problem.")] = None,
    corpora: Annotated[
        Names, _names("corpora", "corpus", "For Table 4, of d, t, p, d+t, d+p, t+p, all; or own for no more.")
    ] = None,
    seeds: Annotated[int | None, Option(min=1, max=100, metavar="N", help="Seeds for Table 3.")] = None,
    search: Annotated[bool | None, Option(help="Search BASE's and TAPT's settings on validation.")] = None,
    encoder: Annotated[str | None, Option(metavar="NAME", help="BASE's and TAPT's, by name or folder.")] = None,
    tapt_steps: Annotated[int | None, Option(min=1, metavar="N", help="Steps of TAPT.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Give up an unfinished study's rows and checkpoints.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate the time, and change nothing.")] = False,
    dask: Annotated[str | None, Option(metavar="ADDRESS|local", help="Run the cells on a Dask cluster.")] = None,
) -> None:
    if context.invoked_subcommand:
        for name in context.params:
            if str(context.get_parameter_source(name)).endswith("COMMANDLINE"):
                raise InputError(f'Flags go after "{context.invoked_subcommand}", and one stands before it. Move it.')
        return
    if encoder and Path(encoder).is_dir():
        encoder = str(Path(encoder).resolve())
    picked = {"methods": methods or [], "kinds": kinds or [], "corpora": corpora or []}
    request = Request(
        budget=budget, **picked, seeds=seeds, search=search, encoder=encoder, tapt_steps=tapt_steps, fresh=fresh
    ).checked()
    project = common.project()
    if dry_run:
        common.show(plan_experiment(project, request), views.plan)
        return
    from mathtag.flows import experiments  # noqa: PLC0415 - Prefect and the methods' libraries take seconds to import

    if not Lake(project).manifest().taxonomy:
        mathtag.flows.pipeline.ingest_only(prepare(project, "ingest"))
    mathtag.flows.server.reach_prefect(project.lake)
    common.show(experiments.experiment(project.root, request, dask), views.study)


@experiment.command()
def show(common: Common, experiment_id: ExperimentId = None, method: Method = None) -> None:
    """Print a finished experiment's tables."""
    common.show(experiment_summary(common.project(), experiment_id, method), views.study)


@experiment.command()
def export_ratings(
    common: Common,
    out: SheetOut = Path("ratings.xlsx"),
    limit: Annotated[int, Option(min=1, metavar="N", help="Texts, each with up to three labels.")] = 40,
    experiment_id: ExperimentId = None,
    method: Method = None,
    force: Force = False,
) -> None:
    """Write a sheet of missed predictions, for raters to score from 1 to 5."""
    common.show(ratings.export_ratings(common.project(), out, experiment_id, method, limit, force), views.sheet)


@experiment.command()
def import_ratings(
    common: Common,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Each rater's sheet.")],
    encoding: Encoding = None,
) -> None:
    """Take in raters' scores, and give their agreement and relevance."""
    reading = source_from_flags({}, encoding=encoding)
    common.show_import(ratings.import_ratings(common.project(), files, reading), views.rated)
