"""The commands that label content without a warehouse."""

from typing import Annotated

from typer import Argument, Option

from mathtag.commands.flags import Commands, Common, Grade, Out, Profile, Reading
from mathtag.core.project import Project
from mathtag.core.records import Kind
from mathtag.tasks.labeling import direct
from mathtag.views import runs as views

app = Commands()

TopK = Annotated[int | None, Option(help="Candidates to give, 1 to 10; default: the project's setting, or 3.")]
Target = Annotated[
    float | None,
    Option(metavar="SHARE", help="The share of accepted labels that should be right; default: the project's, or 0.8."),
]


@app.command()
def label(
    common: Common,
    reading: Reading,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Files, folders, patterns or URLs.")],
    out: Out,
    profile: Profile = None,
    top_k: TopK = None,
    target_precision: Target = None,
) -> None:
    from mathtag.tasks.labeling import bulk  # noqa: PLC0415 - `suggest` need not wait for the readers and writers

    project = Project.find(common.project_dir)
    settings = direct.label_settings(project, top_k, target_precision, profile)
    common.show(bulk.label_files(files, reading.source(), out, project, settings), views.labeled_file)


# A problem may well start with a minus sign.
@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def suggest(
    common: Common,
    text: Annotated[str, Argument(metavar="TEXT", help="A problem, a video title or a lesson description.")],
    kind: Annotated[Kind, Option(help="What the text is.")] = "problem",
    grade: Grade = None,
    profile: Profile = None,
    top_k: TopK = None,
    target_precision: Target = None,
) -> None:
    project = Project.find(common.project_dir)
    settings = direct.label_settings(project, top_k, target_precision, profile)
    common.show(direct.suggest(text, kind, grade, project, settings), views.suggestions)
