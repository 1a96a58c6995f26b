"""Reading and cleaning students' answers, and the reference answers that they are scored against."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pyarrow as pa

from mathtag.core import progress, records
from mathtag.core.errors import InputError, UnusableText
from mathtag.core.files import digest
from mathtag.core.settings import CleaningSettings, Columns
from mathtag.core.words import counted
from mathtag.formats.markup.boilerplate import rules_for
from mathtag.formats.markup.html import IMAGE
from mathtag.formats.markup.text import clean_text
from mathtag.formats.readers.cells import KEPT_CHARACTERS, as_text, as_wording, bare_id, cell, encodable
from mathtag.formats.readers.names import configured_columns, is_numbering, plain, present
from mathtag.formats.readers.table import ColumnError, Layout, Row, listed
from mathtag.tasks.ingest.references import References

# Raise it when the same texts would be cleaned or measured differently.
ANSWERS_VERSION = 2
SHARD_ROWS, SHARD_CHARACTERS = 2000, 4_000_000

_USUAL_NAMES = {
    "id": ("id", "answer_id", "response_id"),
    "answer": ("student_answer", "student_response", "answer", "answer_text", "response"),
    "question_id": ("question_id", "problem_id", "item_id"),
    "question": ("question", "question_text", "problem_body", "prompt"),
    "mark": ("mark", "score", "points", "marks", "points_earned", "points_awarded", "grade"),
}
# Beside a column with such a name, `grade` may be the school year.
_LIKE_A_MARK = re.compile(
    r"(?!max|total).*(?:scores?|marks?|points|pts|credit|rating)(?<!remark)(?<!remarks)|(?:is)?correct"
)
_REFERENCE_NAME = re.compile(r"(?:references?|(?:reference|correct|model|expected)answers?|answerkey)\d*")
_MARK = re.compile(r"((?:-?\d{1,9}(?:[.,]\d+)?|[.,]\d+)(?:[eE][-+]?0?\d)?) ?(?:(%)|/ ?(\d{1,9}))?")
_VERDICTS = {"true": 1, "yes": 1, "correct": 1, "right": 1, "false": 0, "no": 0, "incorrect": 0, "wrong": 0}
# Nothing that a student writes is boilerplate.
_NO_RULES = rules_for(CleaningSettings(builtin_rules=False))


@dataclass(frozen=True)
class AnswerFinder:
    """Finds which column has which role in a table of answers."""

    columns: Columns
    has_references: bool  # in another file
    naming: str  # how the user names a column, with {role} for a word like question_id, or {flag} for question-id

    def find(self, names: Sequence[str], place: str) -> Layout:
        configured = {role: self._configured(role, names, place) for role in (*_USUAL_NAMES, "reference")}
        both = set(configured["answer"]) & set(configured["reference"])
        if both:
            raise ColumnError(f'{place}: "{both.pop()}" is named as the answer and as the reference. Name another.')
        free = [name for name in names if not any(name in taken for taken in configured.values())]
        roles = {role: configured[role] or _usual_column(free, role) for role in _USUAL_NAMES}
        marks = [name for name in free if _LIKE_A_MARK.fullmatch(plain(name))]
        if marks and not configured["mark"] and present(roles["mark"], ["grade"]):
            candidates = listed(roles["mark"] + marks)
            raise ColumnError(f"{place}: any of {candidates} could be the mark.\n{self._remedy('mark')}.")
        roles["reference"] = configured["reference"] or _reference_columns(free)
        needed = ["answer"] if self.has_references else ["answer", "reference"]
        if self.has_references and not roles["question"]:
            needed.append("question_id")
        for role in needed:
            if not roles[role]:
                other = ", or give a file of references" if role == "reference" else ""
                raise ColumnError(f"{place}: no {role} column among {listed(names)}.\n{self._remedy(role)}{other}.")
        return Layout(roles | {"text": roles["answer"]})

    def _configured(self, role: str, names: Sequence[str], place: str) -> list[str]:
        return configured_columns(getattr(self.columns, role), names, place, lambda: f"{self._remedy(role)}.")

    def _remedy(self, role: str) -> str:
        return f"Name it with {self.naming.format(role=role, flag=role.replace('_', '-'))}"


class ReferenceFinder:
    def find(self, names: Sequence[str], place: str) -> Layout:
        roles = {role: _usual_column(names, role) for role in ("question_id", "question")}
        if not any(roles.values()):  # beside those columns, `id` would be the reference's own
            roles["question_id"] = present(names, ["id"])[:1]
        roles["reference"] = _reference_columns(names) or present(names, ["answer", "text"])[:1]
        if not (roles["reference"] and (roles["question_id"] or roles["question"])):
            raise ColumnError(
                f"{place}: a file of references needs the columns question_id and reference, and this has "
                f"{listed(names)}.\nRename them; question may stand for question_id."
            )
        return Layout(roles | {"text": roles["reference"], "id": roles["question_id"]})


def _usual_column(names: Sequence[str], role: str) -> list[str]:
    """`Question #` is no question's text, but stands for its id where nothing else tells the questions apart."""
    worded = [name for name in names if not is_numbering(name)]
    columns = present(worded if role in ("answer", "question") else names, _USUAL_NAMES[role])
    if role == "question_id" and not (columns or _usual_column(names, "question")):
        columns = present(names, _USUAL_NAMES["question"])
    return columns[:1]


def _reference_columns(names: Sequence[str]) -> list[str]:
    worded = [name for name in names if not is_numbering(name)]
    return [name for name in worded if _REFERENCE_NAME.fullmatch(plain(name.partition("(")[0]))]


@contextmanager
def indexed_references(rows: Iterable[tuple[Row, Layout]]) -> Iterator[References]:
    """A bad row is an error, since a reference that is left out would silently change its question's scores."""
    with closing(References()) as references:
        for row, layout in rows:
            try:
                question_id, question, texts = _question_and_references(row, layout)
                if texts and not (question_id or question):
                    raise UnusableText("a reference without a question")
            except UnusableText as error:
                raise InputError(f"{row.location}: {error}.\nMend that row of the references, or remove it.") from None
            references.add(question_id, question, texts)
        yield references


def read_answers(rows: Iterable[tuple[Row, Layout]], references: References) -> Iterator[pa.Table]:
    """Tables of `records.ANSWERS` that fit in memory, with a row for each input row."""
    shard = []
    characters = unread_marks = 0
    example = ""
    for position, (row, layout) in enumerate(rows, 1):
        try:
            answer = _answer(row, layout, references)
            characters += sum(map(len, [answer["answer"], answer["question"], *answer["references"]]))
            if answer["written_mark"] and answer["mark"] is None:
                unread_marks += 1
                example = example or f"{answer['written_mark'][:40]!r} at {row.location}"
        except UnusableText as error:
            answer = _reject(row, layout, str(error))
        shard.append(answer | {"position": position, "location": row.location})
        if len(shard) == SHARD_ROWS or characters >= SHARD_CHARACTERS:
            yield pa.Table.from_pylist(shard, records.ANSWERS)
            shard = []
            characters = 0
    if shard:
        yield pa.Table.from_pylist(shard, records.ANSWERS)
    if unread_marks:
        remedy = "Use a number, 4/5, 80%, correct or wrong."
        progress.note(f"Left out {counted(unread_marks, 'mark')}, such as {example}. {remedy}")


def _answer(row: Row, layout: Layout, known: References) -> dict[str, Any]:
    question_id, question, own_references = _question_and_references(row, layout)
    written = _cell(row, layout, "answer")
    answer = _clean(written)
    if _is_image(answer):
        raise UnusableText("only an image")
    references = sorted({*own_references, *known.find(question_id, question)})
    topic = ("question_id", question_id) if question_id else ("question", question) if question else references
    return {
        "answer_id": bare_id(_cell(row, layout, "id")) or None,
        "question_id": question_id or None,
        "question": question,
        "topic": digest(*topic),
        "answer": answer if references else written,
        "references": references,
        "mark": parse_mark(_cell(row, layout, "mark")),
        "written_mark": _cell(row, layout, "mark"),
        "content_key": digest(answer, question, *references),
        "reason": None if references else "no reference answer",
    }


def _reject(row: Row, layout: Layout, reason: str) -> dict[str, Any]:
    """Only the start of each cell is read, since a cell's size may be the reason."""
    values = {name: str(value)[:KEPT_CHARACTERS] for name, value in row.values.items() if isinstance(value, str | int)}
    start = Row(row.location, values)
    written = encodable(row.unread[:KEPT_CHARACTERS]) or _cell(start, layout, "answer")
    return {"answer_id": bare_id(_cell(start, layout, "id")) or None, "answer": written, "reason": reason}


def parse_mark(written: str) -> float | None:
    """Read a number, `4/5`, `80%`, or a word such as `correct`."""
    match = _MARK.fullmatch(written)
    if not match:
        return _VERDICTS.get(written.casefold())
    whole = 100 if match[2] else int(match[3] or 1)
    return float(match[1].replace(",", ".")) / whole if whole else None


def _question_and_references(row: Row, layout: Layout) -> tuple[str, str, list[str]]:
    """A row's question id, question and references. A cell of JSON or Parquet may hold a list of references."""
    if row.problem:
        raise UnusableText(row.problem)
    written: list[str] = []
    for name in layout["reference"]:
        value = row.values.get(name)
        written += map(as_wording, value) if isinstance(value, list | tuple) else [cell(row, name, " ", as_wording)]
    cleaned = [_clean_recurring(encodable(text)) for text in written]
    references = [text for text in cleaned if text and not _is_image(text)]
    return bare_id(_cell(row, layout, "question_id")), _clean_recurring(_cell(row, layout, "question")), references


def _cell(row: Row, layout: Layout, role: str) -> str:
    convert = as_wording if role in ("answer", "question") else as_text
    return " ".join(cell(row, name, " ", convert) for name in layout[role]).strip()


def _is_image(text: str) -> bool:
    return IMAGE in text and not text.replace(IMAGE, "").strip(" .")


def _clean(text: str) -> str:
    return clean_text(text, _NO_RULES) if text else ""


# Questions and references come again with each answer.
_clean_recurring = lru_cache(maxsize=1024)(_clean)
