"""What `score-answers` prints."""

from typing import Any

from mathtag.tasks.answers.head import MIN_MARKS
from mathtag.views.terminal import say


def scored(result: dict[str, Any]) -> None:
    say(f"Wrote {result['rows']:,} rows to {result['out']}: {result['scored']:,} scored.")
    if result["rejected"]:
        say(f"{result['rejected']:,} could not be scored; the reject_reason column says why.")
    if result["numbers_differ"]:
        say(f"{result['numbers_differ']:,} state another number than their reference; see the numbers_equal column.")
    head = result["head"]
    if head:
        whose = {"marks": "its", "graded": "the graded file's", "project": "the project's"}[head["from"]]
        say(f"learned_score comes from {head['marks']:,} of {whose} marks. No answer's score has seen its own mark.")
    else:
        say(f"learned_score is empty: it needs {MIN_MARKS} marks that differ, in a column mark or in --graded FILE.")
    say("A negated or reversed answer can score high. The scores assist a grader, and do not replace one.")
