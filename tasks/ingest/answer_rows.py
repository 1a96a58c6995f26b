"""Reading and cleaning answers, and the references that they are held against."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pyarrow as pa

from mathtag.core import progress, records
from mathtag.core.errors import InputError, UnusableText
from mathtag.core.files import digest
from mathtag.core.settings import CleaningSettings, Columns
from mathtag.formats.markup.boilerplate import rules_for
from mathtag.formats.markup.html import IMAGE
from mathtag.formats.markup.text import clean_text
from mathtag.formats.readers.cells import KEPT_CHARACTERS, as_text, bare_id, cell, encodable
from mathtag.formats.readers.names import configured_columns, plain, present
from mathtag.formats.readers.table import ColumnError, Layout, Row, listed

Rows = Iterable[tuple[Row, Layout]]
References = dict[tuple[str, str], list[str]]
"""By ("question_id", its id), ("question", its text), or for a question with an id also (_BY_TEXT, its text)."""

SHARD_ROWS, SHARD_CHARACTERS = 2000, 4_000_000
_BY_TEXT = "question with an id"
NO_REFERENCE = "no reference answer"

_USUAL = {
    "id": ("id", "answer_id", "response_id"),
    "answer": ("student_answer", "student_response", "answer", "answer_text", "response"),
    "question_id": ("question_id", "problem_id", "item_id"),
    "question": ("question", "question_text", "problem_body", "prompt"),
    "mark": ("mark", "grade", "score", "points"),
}
_REFERENCE = re.compile(r"(?:references?|(?:reference|correct|model|expected)answers?|answerkey)\d*")
_MARK = re.compile(r"((?:-?\d{1,9}(?:[.,]\d+)?|[.,]\d+)(?:[eE][-+]?0?\d)?) ?(?:(%)|/ ?(\d{1,9}))?")
_VERDICTS = dict.fromkeys(["true", "yes", "correct", "right"], 1.0) | dict.fromkeys(
    ["false", "no", "incorrect", "wrong"], 0.0
)
# No words of a student's are boilerplate.
_RULES = rules_for(CleaningSettings(builtin_rules=False))


@dataclass(frozen=True)
class AnswerFinder:
    columns: Columns
    has_references: bool
    """Whether another file gives some."""
    naming: str
    """How the user names a column, with {job} and {flag} for its job."""

    def find(self, names: Sequence[str], place: str) -> Layout:
        told = {job: self._told(job, names, place) for job in (*_USUAL, "reference")}
        if both := set(told["answer"]) & set(told["reference"]):
            raise ColumnError(f'{place}: "{both.pop()}" is named as the answer and as the reference. Name another.')
        free = [name for name in names if not any(name in taken for taken in told.values())]
        found = {job: told[job] or present(free, usual)[:1] for job, usual in _USUAL.items()}
        found["reference"] = told["reference"] or _reference_columns(free)
        needed = ["answer", "question_id" if self.has_references else "reference"]
        if missing := next(
            (job for job in needed if not (found[job] or (job == "question_id" and found["question"]))), None
        ):
            other = ", or give a file of references" if missing == "reference" else ""
            raise ColumnError(f"{place}: no {missing} column among {listed(names)}.\n{self._remedy(missing)}{other}.")
        return Layout(found | {"text": found["answer"]})

    def _told(self, job: str, names: Sequence[str], place: str) -> list[str]:
        return configured_columns(getattr(self.columns, job), names, place, lambda: f"{self._remedy(job)}.")

    def _remedy(self, job: str) -> str:
        return f"Name it with {self.naming.format(job=job, flag=job.replace('_', '-'))}"


class ReferenceFinder:
    def find(self, names: Sequence[str], place: str) -> Layout:
        found = {job: present(names, _USUAL[job])[:1] for job in ("question_id", "question")}
        if not any(found.values()):  # else it is the row's own
            found["question_id"] = present(names, ["id"])[:1]
        found["reference"] = _reference_columns(names) or present(names, ["answer", "text"])[:1]
        if not (found["reference"] and (found["question_id"] or found["question"])):
            raise ColumnError(
                f"{place}: a file of references needs the columns question_id and reference, and this has "
                f"{listed(names)}.\nRename them; question may stand for question_id."
            )
        return Layout(found | {"text": found["reference"], "id": found["question_id"]})


def _reference_columns(names: Sequence[str]) -> list[str]:
    return [name for name in names if _REFERENCE.fullmatch(plain(name.partition("(")[0]))]


def read_references(rows: Rows) -> References:
    """One that is left out would change its question's scores unseen, so a bad row is an error."""
    found: References = defaultdict(list)
    for row, layout in rows:
        try:
            if row.problem:
                raise UnusableText(row.problem)
            references, keys = _references(row, layout), _question_keys(row, layout)
            if references and not keys:
                raise UnusableText("a reference without a question")
        except UnusableText as error:
            raise InputError(f"{row.location}: {error}.\nMend that row of the references, or remove it.") from None
        for key in keys[:1] + [(_BY_TEXT, text) for _, text in keys[1:]]:
            found[key] += references
    return dict(found)


def read_answers(rows: Rows, references: References) -> Iterator[pa.Table]:
    """Tables of `records.ANSWERS` that fit in memory, with a row for each input row."""
    shard: list[dict[str, Any]] = []
    size, unread, example = 0, 0, ""
    for position, (row, layout) in enumerate(rows, 1):
        answer = _answer(row, layout, references)
        shard.append(answer | {"position": position, "location": row.location})
        if written := answer.get("unread_mark"):
            unread, example = unread + 1, example or f"{written[:40]!r} at {row.location}"
        size += len(answer["answer"]) + len(answer.get("question", "")) + sum(map(len, answer.get("references", [])))
        if len(shard) == SHARD_ROWS or size >= SHARD_CHARACTERS:
            yield pa.Table.from_pylist(shard, records.ANSWERS)
            shard, size = [], 0
    if shard:
        yield pa.Table.from_pylist(shard, records.ANSWERS)
    if unread:
        progress.note(f"{unread:,} mark(s) are left out, such as {example}. Use a number, 4/5, 80%, correct or wrong.")


def _answer(row: Row, layout: Layout, known: References) -> dict[str, Any]:
    try:
        if row.problem:
            raise UnusableText(row.problem)
        keys, answer = _question_keys(row, layout), _cleaned(written := _cell(row, layout, "answer"))
        if _is_image(answer):
            raise UnusableText("only an image")
        # Where both sides have ids, only those count: many questions read "Explain your answer."
        sought = keys + [(_BY_TEXT, text) for job, text in keys[:1] if job == "question"]
        given = next((known[key] for key in sought if key in known), [])
        references, question = sorted({*_references(row, layout), *given}), dict(keys).get("question", "")
        mark = parse_mark(written_mark := _cell(row, layout, "mark"))
        return {
            "answer_id": bare_id(_cell(row, layout, "id")) or None,
            "question_id": dict(keys).get("question_id"),
            "question": question,
            "topic": digest(*keys[0] if keys else references),
            "answer": answer if references else written,
            "references": references,
            "mark": mark,
            "unread_mark": written_mark if mark is None else None,
            "content_key": digest(answer, question, *references),
            "reason": None if references else NO_REFERENCE,
        }
    except UnusableText as error:
        start = Row(
            row.location,
            {name: str(value)[:KEPT_CHARACTERS] for name, value in row.values.items() if isinstance(value, str | int)},
        )
        written = encodable(row.unread[:KEPT_CHARACTERS]) or _cell(start, layout, "answer")
        return {"answer_id": bare_id(_cell(start, layout, "id")) or None, "answer": written, "reason": str(error)}


def parse_mark(written: str) -> float | None:
    if not (found := _MARK.fullmatch(written)):
        return _VERDICTS.get(written.casefold())
    whole = 100 if found[2] else int(found[3] or 1)
    return float(found[1].replace(",", ".")) / whole if whole else None


def _cell(row: Row, layout: Layout, job: str) -> str:
    return " ".join(cell(row, name) for name in layout[job]).strip()


def _question_keys(row: Row, layout: Layout) -> list[tuple[str, str]]:
    keys = {
        "question_id": bare_id(_cell(row, layout, "question_id")),
        "question": _standing(_cell(row, layout, "question")),
    }
    return [(job, key) for job, key in keys.items() if key]


def _references(row: Row, layout: Layout) -> list[str]:
    """A cell of JSON or Parquet may hold a list of them."""
    found = []
    for name in layout["reference"]:
        several = isinstance(value := row.values.get(name), list | tuple)
        found += [encodable(as_text(one)) for one in value or ()] if several else [cell(row, name)]
    return [text for text in map(_standing, found) if text and not _is_image(text)]


def _is_image(text: str) -> bool:
    return IMAGE in text and not text.replace(IMAGE, "").strip(" .")


def _cleaned(text: str) -> str:
    return clean_text(text, _RULES) if text else ""


# Questions and references come again with each answer.
_standing = lru_cache(maxsize=1024)(_cleaned)

# Raise it when the same texts would be cleaned or measured otherwise.
ANSWERS_VERSION = 1
