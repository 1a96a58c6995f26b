"""ASSISTments exports: problems in one file, and their skills in another."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from string import ascii_uppercase

from mathtag.core.errors import InputError, UnusableText
from mathtag.core.settings import Columns
from mathtag.core.words import counted
from mathtag.formats.readers.cells import as_wording, cell
from mathtag.formats.readers.names import plain, present
from mathtag.formats.readers.registry import ENDINGS, OnLayout, blocks_in, blocks_of
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import CUT_OFF, ColumnError, Finder, Layout, Row, cut_off_error, listed, note_once
from mathtag.tasks.ingest.columns import ColumnFinder, label_columns
from mathtag.tasks.ingest.records import Kept, Record, to_batches

_SKILL_FILES = re.compile(r"(?:problems?[-_ ]?)?skills?\..*|problem[-_ ]?details\..*", re.IGNORECASE)
# ASSISTments divides some standards further, as in 6.NS.B.3-2.
_OWN_DIVISION = re.compile(r"(\.[A-Z]\.\d{1,2}\.?[a-z]?)-\d{1,2}\b")
_LEFT_OUT = "is left out: it has neither problem bodies nor Common Core codes of problems."


class _ProblemColumns(ColumnFinder):
    def find(self, names: Sequence[str], place: str) -> Layout:
        # An `id` beside `problem_id` numbers the export's rows, and the skills do not refer to it.
        id_column = self.columns.id or next(iter(present(names, ["problem_id"])), None)
        columns = self.columns.model_copy(update={"id": id_column})
        layout = ColumnFinder(columns, self.kind, self.as_flags).find(names, place)
        others = [name for name in names if name not in layout["text"]]
        roles = {
            "choices": present(others, ["multiple_choice_options", "choices", "answer_choices", "options"])[:1],
            "fill_in": present(others, ["fill_in_options"]),
            "types": present(others, ["answer_types", "problem_type"]),
        }
        return replace(layout, roles=layout.roles | roles)


@dataclass(frozen=True)
class _SkillColumns:
    columns: Columns

    def find(self, names: Sequence[str], place: str) -> Layout:
        ids = present(names, [self.columns.id or "problem_id", "problem_id"])[:1]
        codes = present(names, self.columns.standards or []) or label_columns(names)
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
    files: Sequence[InputFile], skills: Sequence[InputFile] | None, finder: ColumnFinder, on_layout: OnLayout
) -> Iterator[Record]:
    """Yield a record for each problem. If `skills` is None, look for them among the files and beside them."""
    skill_finder = _SkillColumns(finder.columns)
    labeled = _ProblemColumns(finder.columns, finder.kind, finder.as_flags)
    # Where there are skills, columns.standards names a column of theirs.
    unlabeled = replace(labeled, columns=finder.columns.model_copy(update={"standards": None}))
    problems, skills_among_files = _sort_files(files, unlabeled, skill_finder, skills or [])
    if skills is None:
        skills = skills_among_files or list(_skills_beside(problems, skill_finder))
    with closing(sqlite3.connect("")) as index:  # a temporary file, so that an export of any size fits
        index.execute("create table skills (problem, codes, name, location, used default 0)")
        if skills:
            index.executemany("insert into skills values (?, ?, ?, ?, 0)", _skills(skills, skill_finder, on_layout))
        index.execute("create index by_problem on skills (problem)")
        columns = unlabeled if skills else labeled
        for record, row, layout in _records(problems, columns, finder.kind, on_layout, finder.columns.keep):
            if record["text"].strip() and not record["problem"]:
                try:
                    record["text"] += _choices(row, layout)
                except UnusableText as error:
                    record["problem"] = str(error)
            yield _with_skills(record, index)
        [(unused, example)] = index.execute("select count(*), min(location) from skills where not used")
        if unused:
            note_once(f"The export lacks the problem of {counted(unused, 'row')} of skills (see {example}).")


def _records(
    files: Sequence[InputFile], finder: Finder, kind: str | None, on_layout: OnLayout, kept: Kept = None
) -> Iterator[tuple[Record, Row, Layout]]:
    for block, layout in blocks_of(files, finder, on_layout):
        rows = block.rows()
        for batch in to_batches([(block, layout)], kind, kept):
            for values in zip(*batch.values(), strict=True):
                yield dict(zip(batch, values, strict=True)), next(rows), layout


def _column_error(file: InputFile, finder: Finder) -> ColumnError | None:
    try:
        next(blocks_in(file, finder), None)
    except ColumnError as error:
        return error
    return None


def _sort_files(
    files: Sequence[InputFile], problem_finder: Finder, skill_finder: Finder, named_skills: Sequence[InputFile]
) -> tuple[list[InputFile], list[InputFile]]:
    """Return the files of problems and those of skills. An export also has others, such as students' interactions."""
    problems = []
    skills = []
    others = {}
    for file in files:
        if file in named_skills:
            continue
        error = _column_error(file, problem_finder)
        # A file of skills may have a column such as `description`, which would pass for a problem's text.
        if (error or _SKILL_FILES.fullmatch(file.path.name)) and not _column_error(file, skill_finder):
            skills.append(file)
        elif error:
            others[file] = error
        else:
            problems.append(file)
    if not problems:
        labels_only = InputError(
            f"{files[0].place} has skills but no problem text, so it gives labels only.\n"
            "Name a file with the problems' bodies as the path, and this one as the source's skills."
        )
        raise next(iter(others.values()), labels_only)
    for file in others:
        note_once(f"{file.place} {_LEFT_OUT}")
    return problems, skills


def named_as_skills_beside(problems: Sequence[InputFile]) -> list[InputFile]:
    """List the files in the problems' folders that have a name such as Skills.csv."""
    by_place = {
        other.place: other
        for file in problems
        for other in file.beside
        if _SKILL_FILES.fullmatch(other.path.name) and other.ending in ENDINGS and other.place != file.place
    }
    return list(by_place.values())


def _skills_beside(problems: Sequence[InputFile], finder: Finder) -> Iterator[InputFile]:
    for file in named_as_skills_beside(problems):
        if _column_error(file, finder):
            note_once(f"{file.place} {_LEFT_OUT}")
        else:
            note_once(f"Taking the problems' skills from {file.place}.")
            yield file


def _skills(files: Sequence[InputFile], finder: Finder, on_layout: OnLayout) -> Iterator[tuple[str, str, str, str]]:
    for record, row, layout in _records(files, finder, None, on_layout):
        if record["problem"] == CUT_OFF:
            raise cut_off_error(row.location)
        if record["problem"]:
            note_once(f"{row.location} is left out: {record['problem']}.")
        else:
            name = "".join(cell(row, column) for column in layout["name"])
            yield _problem_id(record), record["standards"], name, row.location


def _problem_id(record: Record) -> str:
    return record["item_id"].removesuffix(".0")  # a file that went through pandas may spell the id 12 as 12.0


def _with_skills(record: Record, index: sqlite3.Connection) -> Record:
    key = [_problem_id(record)]
    skills = index.execute("select codes, name from skills where problem = ? order by rowid", key).fetchall()
    index.execute("update skills set used = 1 where problem = ?", key)
    labels = [record["standards"], *(codes for codes, _ in skills)]
    record["standards"] = _OWN_DIVISION.sub(r"\1", ";".join(filter(None, labels)))
    names = list(dict.fromkeys(name for _, name in skills if name))
    if names:
        record["metadata"] = json.dumps({"skills": names} | json.loads(record["metadata"]), ensure_ascii=False)
    return record


def _choices(row: Row, layout: Layout) -> str:
    """Write a lettered line for each choice. A blank's options are choices in a drop-down, and elsewhere answers."""
    is_drop_down = any(re.search(r"drop.?down", cell(row, name), re.IGNORECASE) for name in layout["types"])
    choices: list[str] = []
    for name in layout["choices"] + (layout["fill_in"] if is_drop_down else []):
        written = cell(row, name, " || ", as_wording)
        # With the spaces, the bars of |-3| || |4| stay where they belong.
        choices += filter(None, map(str.strip, written.split(" || " if " || " in written else "||")))
    return "".join(f"\n({ascii_uppercase[index % 26]}) {choice}" for index, choice in enumerate(choices))
