"""Which column of a file is the id, the text, the labels and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mathtag.core.settings import Columns
from mathtag.formats.readers.names import configured_columns, is_numbering, plain, present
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
_TITLE_NAMES = ("title", "lesson_title", "lesson_name", "task_title", "activity_title", "video_title")
_UNIT_NAMES = ("unit", "unit_name", "unit_title", "unit_id")
# Matched against `plain` names. A vague name counts only where there is no clear one.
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
        def configured(role: str) -> list[str]:
            return configured_columns(getattr(self.columns, role), names, place, lambda: self._remedy(role, names))

        def pick(role: str, usual: Sequence[str]) -> list[str]:
            return configured(role) or present(names, usual)[:1]

        text = configured("text") or self._usual_text(names, place)
        ids = _ID_NAMES.get(self.kind or "") or [name for group in _ID_NAMES.values() for name in group]
        # In YouTube Studio's exports, these columns hold the video's id.
        studio = ["content", "video"] if plain(text[0]) == "videotitle" else []
        standards = configured("standards") or label_columns(names)
        is_guess = not self.columns.text and plain(text[0]) != "text"
        is_other_kind = is_guess and not present(
            text, ["text", *_TEXT_NAMES.get(self.kind or "", _TEXT_NAMES["problem"])]
        )
        has_codes = any(is_other_kind or _VAGUE_LABELS.fullmatch(plain(name)) for name in standards)
        others = [name for name in names if name not in text]
        layout = Layout(
            {
                "text": text,
                "id": pick("id", ["id", "item_id", *ids, "content_id", "uid", "uuid", *studio]),
                "standards": standards,
                "kind": pick("kind", [] if self.kind else ["kind"]),
                "grade": pick("grade", ["grade", "grade_level"]),
                "split": pick("split", ["split"]),
                "title": configured("title") or present(others, _TITLE_NAMES)[:1],
                "unit": pick("unit", _UNIT_NAMES),
                "keep": configured("keep"),
                "channel": present(names, ["channel", "channel_title", "channel_name"])[:1],
            },
            is_content=True,
            has_other_kinds_text=is_other_kind,
            may_be_legend=is_guess and has_codes and bool(present(text, ["description"])),
            text_remedy=f"Is it one of {listed(others)}? {self._remedy('text', others)}"
            if is_guess and others
            else None,
        )
        if not (self.kind or layout["kind"]):
            example = "--kind problem" if self.as_flags else 'kind = "problem" to the source in mathtag.toml'
            raise ColumnError(
                f"{place}: no kind is set, and there is no kind column among {listed(names)}.\n"
                f"Add {example} (or title, or description)."
            )
        return layout

    def _usual_text(self, names: Sequence[str], place: str) -> list[str]:
        """Take the first of this kind's usual names, or else another kind's, if there is only one."""
        worded = [name for name in names if not is_numbering(name)]
        for usual in ("text", *_TEXT_NAMES.get(self.kind or "", ())):
            candidates = present(worded, [usual])
            if candidates:  # "Title" goes before "Title (es)"
                candidates = [name for name in candidates if not name.rstrip().endswith(")")] or candidates
                break
        else:
            candidates = present(worded, [name for group in _TEXT_NAMES.values() for name in group])
        if len(candidates) == 1:
            return candidates
        cause = "several columns could be the text" if candidates else "no text column"
        remedy = self._remedy("text", candidates or names)
        if len(names) == 1:
            remedy = f'If that is a row of content, put a header line "text" above it. Else: {remedy}'
        raise ColumnError(f"{place}: {cause} among {listed(names)}.\n{remedy}")

    def _remedy(self, role: str, names: Sequence[str]) -> str:
        others = {*label_columns(names), *present(names, ["grade", "kind", "split"]), *filter(is_numbering, names)}
        texts = [name for name in names if name not in others and not plain(name).endswith(("id", "key"))]
        example = texts[0][:40] if role == "text" and texts else "NAME"
        if self.as_flags:
            return f'Name it with a flag, for example: --{role}-column "{example}"'
        return f'Name it in mathtag.toml, for example: columns.{role} = "{example}"'
