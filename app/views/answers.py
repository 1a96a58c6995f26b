"""What `score-answers` prints."""

from typing import Any

from mathtag.tasks.answers.head import MIN_MARKS
from mathtag.views.terminal import say


def scored(result: dict[str, Any]) -> None:
    say(f"Wrote {result['rows']:,} rows to {result['out']}: {result['scored']:,} scored.")
    if result["rejected"]:
        say(f"{result['rejected']:,} could not be scored; the reject_reason column says why.")
    undecided = result["scored"] - result["equivalent"] - result["not_equivalent"]
    say(
        f"{result['equivalent']:,} are equivalent to a reference, {result['not_equivalent']:,} are not, and "
        f"{undecided:,} have no verdict; the equivalence_reason column says why."
    )
    head = result["head"]
    if head:
        whose = {"marks": "its", "graded": "the graded file's", "project": "the project's"}[head["from"]]
        say(f"learned_score comes from {head['marks']:,} of {whose} marks. No answer's score has seen its own mark.")
    else:
        say(f"learned_score is empty: it needs {MIN_MARKS} marks that differ, in a column mark or in --graded FILE.")
    fallback = "learned_score" if head else "semantic_score"
    say(f"Use overall_score: it is 100 or 0 where there is a verdict, and {fallback} elsewhere.")
    if undecided:
        say("Without a verdict, a wrong answer can score high. The scores assist a grader, and do not replace one.")
