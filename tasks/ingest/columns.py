"""Which column of a file is the id, the text, the labels and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mathtag.core.settings import Columns
from mathtag.formats.readers.names import configured_columns, plain, present
from mathtag.formats.readers.table import ColumnError, Layout, listed

_TEXT_NAMES = {
    "description": ("description", "objective", "learning_objective", "lesson_description", "summary"),
    "title": ("title", "video_title", "video_name"),
    "problem": (
        *("problem_body", "problem_text", "body", "problem", "problem_statement"),
        *("question_text", "question", "prompt", "content"),
    ),
}
_ID_NAMES = {
    "description": ("objective_id", "description_id", "lesson_id"),
    "title": ("video_id", "youtube_id", "title_id"),
    "problem": ("problem_id", "question_id", "task_id"),
}
# Matched against `plain` names. The vague ones count only where there is no clear one.
_CLEAR_LABELS = re.compile(
    r"(?:(?:ccssm?|commoncore)(?:standards?|codes?)?|standards?|(?:standard|reference|node|(?:problem)?skill)codes?)\d*"
)
_VAGUE_LABELS = re.compile(r"codes?|labels?")


def label_columns(names: Sequence[str]) -> list[str]:
    clear = [name for name in names if _CLEAR_LABELS.fullmatch(plain(name))]
    return clear or [name for name in names if _VAGUE_LABELS.fullmatch(plain(name))]


@dataclass(frozen=True)
class ColumnFinder:
    columns: Columns
    kind: str | None
    as_flags: bool = False
    """Whether columns are named by command-line flags, which changes the remedy in errors."""

    def find(self, names: Sequence[str], place: str) -> Layout:
        def pick(job: str, usual: Sequence[str]) -> list[str]:
            return self._told(job, names, place) or present(names, usual)[:1]

        text = self._told("text", names, place) or self._usual_text(names, place)
        ids = _ID_NAMES.get(self.kind or "") or [name for group in _ID_NAMES.values() for name in group]
        # YouTube Studio's exports head the video's id so.
        studio = ["content", "video"] if plain(text[0]) == "videotitle" else []
        layout = Layout(
            {
                "text": text,
                "id": pick("id", ["id", "item_id", *ids, "content_id", "uid", "uuid", *studio]),
                "standards": self._told("standards", names, place) or label_columns(names),
                "kind": pick("kind", [] if self.kind else ["kind"]),
                "grade": pick("grade", ["grade", "grade_level"]),
                "split": pick("split", ["split"]),
                "channel": present(names, ["channel", "channel_title", "channel_name"])[:1],
            }
        )
        if not (self.kind or layout["kind"]):
            example = "--kind problem" if self.as_flags else 'kind = "problem" to the source in mathtag.toml'
            raise ColumnError(
                f"{place}: no kind is set, and there is no kind column among {listed(names)}.\n"
                f"Add {example} (or title, or description)."
            )
        return layout

    def _told(self, job: str, names: Sequence[str], place: str) -> list[str]:
        return configured_columns(getattr(self.columns, job), names, place, lambda: self._remedy(job, names))

    def _usual_text(self, names: Sequence[str], place: str) -> list[str]:
        """The first of this kind's usual names; else another kind's, if only one is there."""
        own = next(
            filter(None, (present(names, [name]) for name in ("text", *_TEXT_NAMES.get(self.kind or "", ())))), []
        )
        found = own or present(names, [name for group in _TEXT_NAMES.values() for name in group])
        if own and own[-1].rstrip().endswith(")"):
            found = [name for name in own if not name.rstrip().endswith(")")] or own
        if len(found) != 1:
            cause = "several columns could be the text" if found else "no text column"
            remedy = self._remedy("text", found or names)
            if len(names) == 1:
                remedy = f'If that is a row of content, put a header line "text" above it. Else: {remedy}'
            raise ColumnError(f"{place}: {cause} among {listed(names)}.\n{remedy}")
        return found

    def _remedy(self, job: str, names: Sequence[str]) -> str:
        example = next((name for name in names if not re.search(r"(id|key)$", plain(name))), "NAME")[:40]
        example = example if job == "text" else "NAME"
        if self.as_flags:
            return f'Name it with a flag, for example: --{job}-column "{example}"'
        return f'Name it in mathtag.toml, for example: columns.{job} = "{example}"'
