"""The command that scores free-text answers."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mathtag.commands import options
from mathtag.commands.options import ProjectDir
from mathtag.shell import Debug, Json, show

Column = Annotated[str | None, typer.Option(metavar="NAME", help="Where its usual name does not find it.")]


def score_answers(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="With the columns id, answer and reference.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv, .tsv, .xlsx, .json, .jsonl or .parquet file.")],
    references: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Reference answers by question_id, a row for each.")
    ] = None,
    graded: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Marked answers to learn from; default: those in FILE.")
    ] = None,
    encoder: Annotated[str | None, typer.Option(metavar="NAME", help="A sentence encoder; default: MiniLM.")] = None,
    id_column: Column = None,
    answer_column: Column = None,
    reference_column: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Likewise; may repeat.")] = None,
    question_id_column: Column = None,
    question_column: Column = None,
    mark_column: Column = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Score students' answers against reference answers. Needs no project."""
    from mathtag.core.project import Project
    from mathtag.core.read_settings import source_from_flags
    from mathtag.tasks.answers.direct import Scoring, score_to_file

    columns = {"id": id_column, "answer": answer_column, "reference": list(filter(None, reference_column or []))}
    columns |= {"question_id": question_id_column, "question": question_column, "mark": mark_column}
    reading = source_from_flags(columns, type="answers", sheet=sheet, encoding=encoding)
    scoring = Scoring(
        files, references or None, graded or None, reading, Project.find(project), encoder, "--{flag}-column NAME"
    )
    show(score_to_file(scoring, out), as_json, _scored)


def _scored(result: dict[str, Any]) -> None:
    from mathtag.tasks.answers.head import FEWEST_MARKS
    from mathtag.views.terminal import say

    say(f"Wrote {result['rows']:,} rows to {result['out']}: {result['scored']:,} scored.")
    if result["rejected"]:
        say(f"{result['rejected']:,} could not be scored; the reject_reason column says why.")
    if result["numbers_differ"]:
        say(f"{result['numbers_differ']:,} state another number than their reference; see the numbers_equal column.")
    if head := result["head"]:
        whose = {"marks": "its", "graded": "the graded file's", "project": "the project's"}[head["from"]]
        say(f"learned_score comes from {head['marks']:,} of {whose} marks. No answer's score has seen its own mark.")
    else:
        say(f"learned_score is empty: it needs {FEWEST_MARKS} marks that differ, in a column mark or in --graded FILE.")
    say("A negated or reversed answer can score high. The scores assist a grader, and do not replace one.")
