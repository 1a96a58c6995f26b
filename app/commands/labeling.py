"""The commands that label content without a warehouse."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mathtag.commands.flags import FORMATS, Commands, Common, Force, Grade, KeptColumns, Out, Profile, Reading
from mathtag.core.errors import InputError
from mathtag.core.read_settings import keeping
from mathtag.core.records import Kind
from mathtag.tasks.labeling import direct
from mathtag.tasks.labeling.labeler import Labeler
from mathtag.tasks.labeling.second_opinions import SecondOpinion
from mathtag.views import runs as views
from mathtag.views import second_opinions as second_opinion_views

app = Commands()

TopK = Annotated[int | None, Option(metavar="N", help="Candidates to give, 1 to 10; default: the project's, or 3.")]
AskLlm = Annotated[bool, Option("--second-opinion", help="Ask the project's LLM about the labels in doubt.")]
Target = Annotated[
    float | None,
    Option(metavar="SHARE", help="The share of accepted labels that should be right; default: the project's, or 0.8."),
]
ModelFolder = Annotated[Path | None, Option(metavar="FOLDER", help="Label with a model from `models export`.")]
FrameworkFile = Annotated[
    Path | None, Option(metavar="FILE", help="Label with your own standards: a CSV or a CASE package.")
]


@app.command()
def label(
    common: Common,
    reading: Reading,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Files, folders, patterns or URLs.")],
    out: Annotated[Path | None, Option(metavar="FILE", help=f"A {FORMATS} file.  [required]")] = None,
    keep_column: KeptColumns = None,
    model: ModelFolder = None,
    framework: FrameworkFile = None,
    profile: Profile = None,
    top_k: TopK = None,
    target_precision: Target = None,
    second_opinion: AskLlm = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the requests of --second-opinion, and send none.")
    ] = False,
) -> None:
    from mathtag.tasks.labeling import bulk  # noqa: PLC0415 - `suggest` need not wait for the readers and writers

    labeler = Labeler.chosen(
        common.project_dir, model, framework, top_k=top_k, target_precision=target_precision, profile=profile
    )
    asking = SecondOpinion.if_wanted(second_opinion, labeler.project, dry_run)
    source = keeping(reading.source(), keep_column or [])
    if dry_run and asking:
        common.show(bulk.plan_asking(files, source, labeler, asking), second_opinion_views.label_plan)
    elif dry_run:
        raise InputError("--dry-run counts the requests of --second-opinion. Add that flag, or leave this one out.")
    elif out:
        common.show(bulk.label_files(files, source, out, labeler, asking), views.labeled_file)
    else:
        raise InputError("--out is missing. Name the file for the labels.")


# A problem may well start with a minus sign.
@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def suggest(
    common: Common,
    text: Annotated[str, Argument(metavar="TEXT", help="A problem, a video title or a lesson description.")],
    kind: Annotated[Kind, Option(help="What the text is.")] = "problem",
    grade: Grade = None,
    model: ModelFolder = None,
    framework: FrameworkFile = None,
    profile: Profile = None,
    top_k: TopK = None,
    target_precision: Target = None,
    second_opinion: AskLlm = False,
) -> None:
    labeler = Labeler.chosen(
        common.project_dir, model, framework, top_k=top_k, target_precision=target_precision, profile=profile
    )
    common.show(direct.suggest(text, kind, grade, labeler, second_opinion), views.suggestions)


@app.command()
def crosswalk(
    common: Common,
    file: Annotated[Path, Argument(metavar="FILE", help="A framework: a CSV or a CASE package.")],
    to: Annotated[Path | None, Option(metavar="FILE", help="The other framework; default: Common Core.")] = None,
    out: Out = Path("crosswalk.csv"),
    top_k: Annotated[int, Option(min=1, max=10, metavar="N", help="Links to propose for each standard.")] = 3,
    force: Force = False,
) -> None:
    from mathtag.tasks.labeling.crosswalks import propose_crosswalk  # noqa: PLC0415 - `suggest` needs no writers

    common.show(propose_crosswalk(file, to, out, top_k, force), views.proposed_crosswalk)
