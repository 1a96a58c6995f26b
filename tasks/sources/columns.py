"""Which column of a file is the id, the text, the labels and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mathtag.core.errors import InputError
from mathtag.core.settings import Columns

_TEXT_NAMES = {
    "description": ("description", "objective", "learning_objective", "summary"),
    "title": ("title", "video_title"),
    "problem": ("problem_body", "problem_text", "body", "problem", "question_text", "question", "prompt", "content"),
}
_ID_NAMES = {
    "description": ("objective_id", "description_id"),
    "title": ("video_id", "title_id"),
    "problem": ("problem_id", "question_id", "task_id"),
}
# Matched against `_plain` names. The vague ones count only where there is no clear one.
_CLEAR_LABELS = re.compile(
    r"(?:(?:ccssm?|commoncore)(?:standards?|codes?)?|standards?|(?:standard|reference)codes?)\d*"
)
_VAGUE_LABELS = re.compile(r"codes?|labels?")
_MOST_NAMES_SHOWN = 12


class ColumnError(InputError):
    """A column that is needed is not there."""


@dataclass(frozen=True)
class Layout:
    """A file's columns, by the job they do."""

    text: list[str]
    id: str | None
    standards: list[str]
    kind: str | None
    grade: str | None
    split: str | None

    def interpreted(self) -> set[str]:
        """The columns that do not travel as metadata. The grade does, since not every spelling of one is read."""
        return {name for name in (*self.text, *self.standards, self.id, self.kind, self.split) if name}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _matching(names: Sequence[str], pattern: re.Pattern[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(_plain(name))]


@dataclass(frozen=True)
class ColumnFinder:
    columns: Columns
    kind: str | None
    as_flags: bool = False
    """Whether columns are named by command-line flags, which changes the remedy in errors."""

    def find(self, names: Sequence[str], place: str) -> Layout:
        by_plain = {_plain(name): name for name in reversed(names)}
        shown = ", ".join(f'"{name[:40]}"' for name in names[:_MOST_NAMES_SHOWN])
        shown += ", ..." if len(names) > _MOST_NAMES_SHOWN else ""

        def present(usual: Sequence[str]) -> list[str]:
            return [by_plain[_plain(name)] for name in usual if _plain(name) in by_plain]

        def pick(job: str, usual: Sequence[str]) -> list[str]:
            told = getattr(self.columns, job) or []
            found = []
            for name in [told] if isinstance(told, str) else told:
                if name not in names and not present([name]):
                    raise ColumnError(f'{place}: no column "{name}" among {shown}.\n{self._remedy(job, names)}')
                found.append(name if name in names else present([name])[0])
            return found or present(usual)[:1]

        def one(job: str, usual: Sequence[str]) -> str | None:
            return next(iter(pick(job, usual)), None)

        any_text = present([name for group in _TEXT_NAMES.values() for name in group])
        any_id = [name for group in _ID_NAMES.values() for name in group]
        text = pick("text", ["text", *_TEXT_NAMES.get(self.kind or "", ())]) or any_text
        if not text or (text is any_text and len(text) > 1):
            cause = "several columns could be the text" if text else "no text column"
            raise ColumnError(f"{place}: {cause} among {shown}.\n{self._remedy('text', text or names)}")
        layout = Layout(
            text=text,
            id=one("id", ["id", "item_id", *_ID_NAMES.get(self.kind or "", any_id), "content_id", "uid", "uuid"]),
            standards=pick("standards", []) or _matching(names, _CLEAR_LABELS) or _matching(names, _VAGUE_LABELS),
            kind=one("kind", [] if self.kind else ["kind"]),
            grade=one("grade", ["grade", "grade_level"]),
            split=one("split", ["split"]),
        )
        if not (self.kind or layout.kind):
            example = "--kind problem" if self.as_flags else 'kind = "problem" to the source in mathtag.toml'
            raise ColumnError(
                f"{place}: no kind is set, and there is no kind column among {shown}.\n"
                f"Add {example} (or title, or description)."
            )
        return layout

    def _remedy(self, job: str, names: Sequence[str]) -> str:
        example = next((name for name in names if not re.search(r"(id|key)$", _plain(name))), "NAME")[:40]
        example = example if job == "text" else "NAME"
        if self.as_flags:
            return f'Name it with a flag, for example: --{job}-column "{example}"'
        return f'Name it in mathtag.toml, for example: columns.{job} = "{example}"'
