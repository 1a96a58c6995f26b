"""ASSISTments exports: problems in one file, and their skills in another."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from string import ascii_uppercase

from mathtag.core.errors import InputError
from mathtag.core.settings import Columns
from mathtag.formats.readers.cells import cell
from mathtag.formats.readers.names import plain, present
from mathtag.formats.readers.registry import ENDINGS, Seen, rows_in, rows_of
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import CUT_OFF, ColumnError, Finder, Layout, Row, cut_off_error, listed, note_once
from mathtag.tasks.ingest.columns import ColumnFinder, label_columns
from mathtag.tasks.ingest.records import Record, to_record

_SKILL_FILES = re.compile(r"(?:problems?[-_ ]?)?skills?\..*|problem[-_ ]?details\..*", re.IGNORECASE)
# ASSISTments divides some standards further, as in 6.NS.B.3-2.
_OWN_DIVISION = re.compile(r"(\.[A-Z]\.\d{1,2}\.?[a-z]?)-\d{1,2}\b")


@dataclass(frozen=True)
class _ProblemColumns:
    usual: ColumnFinder

    def find(self, names: Sequence[str], place: str) -> Layout:
        # An `id` beside `problem_id` numbers the export's rows, and the skills do not refer to it.
        told = self.usual.columns
        ids = {"id": told.id or next(iter(present(names, ["problem_id"])), None)}
        layout = replace(self.usual, columns=told.model_copy(update=ids)).find(names, place)
        others = [name for name in names if name not in layout["text"]]
        return Layout(
            layout.jobs
            | {
                "choices": present(others, ["multiple_choice_options", "choices", "answer_choices", "options"])[:1],
                "fill_in": present(others, ["fill_in_options"]),
                "types": present(others, ["answer_types", "problem_type"]),
            }
        )


@dataclass(frozen=True)
class _SkillColumns:
    told: Columns

    def find(self, names: Sequence[str], place: str) -> Layout:
        ids = present(names, [self.told.id or "problem_id", "problem_id"])[:1]
        codes = present(names, self.told.standards or []) or label_columns(names)
        codes = codes or [name for name in names if re.search(r"code|ccss|standard|^skills?$", plain(name))]
        if not (ids and codes):
            raise ColumnError(
                f"{place}: no {'column of Common Core codes' if ids else 'problem_id column'} among {listed(names)}.\n"
                "A file of skills needs problem_id, and codes such as 6.RP.A.3a in node_code, skill_code or the "
                "column that columns.standards names."
            )
        titles = present(names, ["node_name", "skill_name", "problem_skill_description"])[:1]
        return Layout({"id": ids, "standards": codes, "name": titles})


def read_assistments(
    files: Sequence[InputFile], skills: Sequence[InputFile] | None, finder: ColumnFinder, seen: Seen = None
) -> Iterator[Record]:
    """A record for each row of problems. Without `skills`, they are looked for among the files and beside them."""
    skill_columns = _SkillColumns(finder.columns)
    problems, found = _sort_files(files, _ProblemColumns(_without_labels(finder)), skill_columns, skills or [])
    if skills is None:
        skills = found or _skills_beside(problems, skill_columns)
    if skills:  # a named column of labels is then theirs
        finder = _without_labels(finder)
    with closing(sqlite3.connect("")) as index:  # an unnamed file, so that an export of any size fits
        _load_skills(index, skills, skill_columns, seen)
        for row, layout in rows_of(problems, _ProblemColumns(finder), seen):
            record = to_record(row, layout, finder.kind)
            if record["text"].strip() and not record["problem"]:
                record["text"] += _choices(row, layout)
            yield _with_skills(record, index)
        [(unused, example)] = index.execute("select count(*), min(location) from skills where not used")
        if unused:
            note_once(f"{unused:,} row(s) of skills name a problem that is not in the export (see {example}).")


def _without_labels(finder: ColumnFinder) -> ColumnFinder:
    return replace(finder, columns=finder.columns.model_copy(update={"standards": None}))


def _refusal(file: InputFile, finder: Finder) -> ColumnError | None:
    try:
        next(rows_in(file, finder), None)
    except ColumnError as error:
        return error
    return None


def _sort_files(
    files: Sequence[InputFile], problem_columns: Finder, skill_columns: Finder, named_skills: Sequence[InputFile]
) -> tuple[list[InputFile], list[InputFile]]:
    """The files of problems, and those of skills. An export also has others, such as students' interactions."""
    refusals = {file: _refusal(file, problem_columns) for file in files}
    # The skills' file may have a column such as `description`, which would pass for a text.
    maybe_skills = [file for file in files if refusals[file] or _SKILL_FILES.fullmatch(file.path.name)]
    skills = [file for file in maybe_skills if not _refusal(file, skill_columns)]
    problems = [file for file in files if not (refusals[file] or file in skills or file in named_skills)]
    others = [file for file in files if file not in problems and file not in skills and file not in named_skills]
    if not problems:
        for refusal in filter(None, map(refusals.get, others)):
            raise refusal
        raise InputError(
            f"{files[0].place} has skills but no problem text, so it gives labels only.\n"
            "Name a file with the problems' bodies as the path, and this one as the source's skills."
        )
    for file in others:
        _leave_out(file)
    return problems, skills


def _leave_out(file: InputFile) -> None:
    note_once(f"{file.place} is left out: it has neither problem bodies nor Common Core codes of problems.")


def named_as_skills_beside(problems: Sequence[InputFile]) -> list[InputFile]:
    found = {
        other.place: other
        for file in problems
        for other in file.beside
        if _SKILL_FILES.fullmatch(other.path.name) and other.ending in ENDINGS and other.place != file.place
    }
    return list(found.values())


def _skills_beside(problems: Sequence[InputFile], finder: Finder) -> list[InputFile]:
    found = named_as_skills_beside(problems)
    usable = [file for file in found if not _refusal(file, finder)]
    for file in found:
        if file in usable:
            note_once(f"Taking the problems' skills from {file.place}.")
        else:
            _leave_out(file)
    return usable


def _load_skills(index: sqlite3.Connection, files: Sequence[InputFile], finder: Finder, seen: Seen) -> None:
    def entries() -> Iterator[tuple[str, str, str, str]]:
        for row, layout in rows_of(files, finder, seen) if files else []:
            record = to_record(row, layout, None)
            if record["problem"] == CUT_OFF:
                raise cut_off_error(row.location)
            if record["problem"]:
                note_once(f"{row.location} is left out: {record['problem']}.")
            else:
                name = "".join(cell(row, column) for column in layout["name"])
                yield _key(record["item_id"]), record["standards"], name, row.location

    index.execute("create table skills (problem, codes, name, location, used default 0)")
    index.executemany("insert into skills (problem, codes, name, location) values (?, ?, ?, ?)", entries())
    index.execute("create index by_problem on skills (problem)")


def _key(problem_id: str) -> str:
    """A file that went through pandas may spell the id 12 as 12.0."""
    return problem_id.removesuffix(".0")


def _with_skills(record: Record, index: sqlite3.Connection) -> Record:
    key = [_key(record["item_id"])]
    skills = index.execute("select codes, name from skills where problem = ? order by rowid", key).fetchall()
    index.execute("update skills set used = 1 where problem = ?", key)
    codes = ";".join(filter(None, [record["standards"], *(codes for codes, _ in skills)]))
    if names := list(dict.fromkeys(name for _, name in skills if name)):
        record["metadata"] = json.dumps({"skills": names} | json.loads(record["metadata"]), ensure_ascii=False)
    return record | {"standards": _OWN_DIVISION.sub(r"\1", codes)}


def _choices(row: Row, layout: Layout) -> str:
    """A lettered line for each choice. A blank's options are choices only in a drop-down; elsewhere, its answers."""
    is_drop_down = any(re.search(r"drop.?down", cell(row, name), re.IGNORECASE) for name in layout["types"])
    choices: list[str] = []
    for name in layout["choices"] + (layout["fill_in"] if is_drop_down else []):
        written = cell(row, name, " || ")
        # With the spaces, the bars of |-3| || |4| stay where they belong.
        choices += filter(None, map(str.strip, written.split(" || " if " || " in written else "||")))
    return "".join(f"\n({ascii_uppercase[index % 26]}) {choice}" for index, choice in enumerate(choices))
