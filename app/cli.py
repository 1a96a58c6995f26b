"""The command line: a table of commands. Only the one that is run has its module imported, so `--help` is quick."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from mathtag.core.version import VERSION
from mathtag.shell import Debug, run_command

# Each command's module in `commands/`, and its line of help.
COMMANDS = {
    "demo": ("runs", "Run every stage on a new project of built-in samples."),
    "init": ("runs", "Make an empty project with a commented mathtag.toml."),
    "run": ("runs", "Ingest, train if need be, label, score and publish."),
    "ingest": ("runs", "Read and clean the sources, and build the corpora."),
    "train": ("runs", "Train a new model, and publish its labels if it is no worse."),
    "evaluate": ("review", "Measure the current model against reference labels, and answers' scores against marks."),
    "label": ("labeling", "Label a file's rows, into another file. Needs no project."),
    "suggest": ("labeling", "Show the likeliest standards for one text. Needs no project."),
    "crosswalk": ("labeling", "Propose links between two frameworks, for a person to check. Needs no project."),
    "status": ("upkeep", "Show what the warehouse holds, and how the last run ended."),
    "score-answers": ("answers", "Score students' answers against reference answers. Needs no project."),
    "query": ("analysis", "Run SQL, or an example query, on the warehouse, read-only."),
    "report": ("review", "Write one HTML page of coverage, changes, accuracy and runs."),
    "export": ("analysis", "Write the labels for a downstream catalog: all, or the changes."),
    "backfill": ("backfill", "Label an archive into the warehouse. The same command resumes it."),
    "serve": (
        "serve",
        "Do `run` on a schedule, until stopped. Starts a Prefect server unless PREFECT_API_URL names one.",
    ),
    "rebuild": ("upkeep", "Make a deleted or damaged warehouse or manifest again."),
    "review": ("review", "Check and correct labels in a spreadsheet."),
    "second-opinion": ("second_opinions", "Ask a language model about the labels in doubt, through batch files."),
    "experiment": ("experiments", "Compare eight methods on your labeled rows. The same command resumes it."),
    "models": ("upkeep", "List, compare, export, promote and roll back models."),
    "sources": ("upkeep", "List, drop and rename sources and archives."),
}


class _LoadedWhenRun(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        module, summary = COMMANDS[str(name)]
        command = typer.main.get_group(import_module(f"mathtag.commands.{module}").app).commands[str(name)]
        command.help = summary
        return name, command, rest


app = typer.Typer(
    name="mathtag",
    cls=_LoadedWhenRun,
    help="Label K-12 math content with Common Core, or standards of your own. Start with: mathtag demo DIR",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _name, (_, _summary) in COMMANDS.items():
    app.command(_name, help=_summary)(lambda: None)  # stands in the list of commands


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


def main() -> None:
    run_command(app)
