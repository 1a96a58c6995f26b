"""The command that scores free-text answers."""

from typing import Annotated

from typer import Argument, Option

from mathtag.commands.flags import Commands, Common, Encoding, Out, Sheet
from mathtag.core.project import Project
from mathtag.core.read_settings import source_from_flags
from mathtag.tasks.answers.direct import Scoring, score_to_file
from mathtag.views import answers as views

app = Commands()

Column = Annotated[str | None, Option(metavar="NAME", help="Where its usual name does not find it.")]
Files = list[str] | None


@app.command()
def score_answers(
    common: Common,
    files: Annotated[list[str], Argument(metavar="FILE...", help="With the columns id, answer and reference.")],
    out: Out,
    references: Annotated[
        Files, Option(metavar="FILE", help="Reference answers by question_id, a row for each.")
    ] = None,
    graded: Annotated[
        Files, Option(metavar="FILE", help="Marked answers to learn from; default: those in FILE.")
    ] = None,
    encoder: Annotated[str | None, Option(metavar="NAME", help="A sentence encoder; default: MiniLM.")] = None,
    id_column: Column = None,
    answer_column: Column = None,
    reference_column: Annotated[
        list[str] | None, Option(metavar="NAME", help="A reference column; may repeat.")
    ] = None,
    question_id_column: Column = None,
    question_column: Column = None,
    mark_column: Column = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    columns = {"id": id_column, "answer": answer_column, "reference": list(filter(None, reference_column or []))}
    columns |= {"question_id": question_id_column, "question": question_column, "mark": mark_column}
    reading = source_from_flags(columns, type="answers", sheet=sheet, encoding=encoding)
    project = Project.find(common.project_dir)
    scoring = Scoring(files, references or None, graded or None, reading, project, encoder, "--{flag}-column NAME")
    common.show(score_to_file(scoring, out), views.scored)
