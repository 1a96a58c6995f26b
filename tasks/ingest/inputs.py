"""What a source or a command reads: its files, a digest of them, and their rows as raw tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from mathtag.core.errors import InputError
from mathtag.core.files import digest
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.core.starter import common_core
from mathtag.formats.readers.database import Query
from mathtag.formats.readers.registry import blocks_of
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import Layout
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.ingest.assistments import named_as_skills_beside, read_assistments
from mathtag.tasks.ingest.columns import ColumnFinder
from mathtag.tasks.ingest.files import find_files, source_files, why_no_files
from mathtag.tasks.ingest.records import SHARD_ROWS, Batch, as_batches, in_tables, to_batches
from mathtag.tasks.ingest.youtube.listings import is_address

# Raise it with any change that gives other raw records for the same files.
READER_VERSION = 3
# The other settings only choose the files, which are in the fingerprint themselves.
_READING_SETTINGS = {"type", "kind", "grade", "columns", "encoding", "sheet"}


@dataclass
class Inputs:
    source: Source
    files: list[InputFile]
    skills: list[InputFile] | None = None
    """ASSISTments' files of skills. If None, they are looked for among the files and beside them."""
    as_flags: bool = False
    framework: Framework = field(default_factory=common_core)
    """Whose grades the rows have."""
    query: Query | None = None
    """Of a database, which has this in place of files."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The columns found for each role. It is complete once `tables` is exhausted."""

    def __post_init__(self) -> None:
        if self.source.grade:
            place = "--grade" if self.as_flags else f'Source "{self.source.name}"'
            self.source = self.source.model_copy(
                update={"grade": self.framework.checked_grade(self.source.grade, place)}
            )

    @property
    def places(self) -> list[str]:
        return [self.query.place] if self.query else [file.place for file in self.files]

    def fingerprint(self) -> str:
        """Return a digest of the files, and of the settings that they are read with."""
        skills = self.skills
        if skills is None and self.source.type == "assistments":
            skills = named_as_skills_beside(self.files)
        contents = [[(file.place, file.content_digest()) for file in group] for group in (self.files, skills or [])]
        contents += [[(self.query.place, self.query.content_digest())]] if self.query else []
        settings = self.source.model_dump_json(include=_READING_SETTINGS)
        # This names stored backfills, so it must stay the same in every release.
        return digest(1, settings, self.skills is None, contents)

    def tables(self, shard_rows: int = SHARD_ROWS, limit: int | None = None) -> Iterator[pa.Table]:
        """Yield every row, or the first `limit`, as tables of `records.RAW` that fit in memory."""
        batches = self._batches() if limit is None else _first_rows(self._batches(), limit)
        return in_tables(batches, self.source.grade, shard_rows, self.framework)

    def check(self) -> None:
        """Raise the errors that show at the first row."""
        next(self._batches(), None)

    def _batches(self) -> Iterator[Batch]:
        finder = ColumnFinder(self.source.columns, self.source.usual_kind, self.as_flags)
        if self.query:
            return to_batches(self.query.blocks(finder, self._add_columns), finder.kind, self.source.columns.keep)
        if not self.files:
            return iter([])
        if self.source.type == "assistments":
            return as_batches(read_assistments(self.files, self.skills, finder, self._add_columns))
        return to_batches(blocks_of(self.files, finder, self._add_columns), finder.kind, self.source.columns.keep)

    def _add_columns(self, layout: Layout) -> None:
        for role in sorted(layout.filled - {"keep"}):
            self.columns[role] = sorted({*self.columns.get(role, []), *layout[role]})


def _first_rows(batches: Iterator[Batch], count: int) -> Iterator[Batch]:
    for batch in batches:
        yield {name: values[:count] for name, values in batch.items()}
        count -= len(batch["text"])
        if count <= 0:
            return


def source_inputs(project: Project, source: Source) -> Inputs:
    """Find the files of a source in the settings. A source that only names things on YouTube has none."""
    if source.type == "database":
        return Inputs(source, [], framework=framework_of(project), query=Query(source, project.root))
    if not source.path or (source.type == "youtube" and is_address(source.path)):
        return Inputs(source, [], framework=framework_of(project))
    skills = source_files(project, _for_skills(source), source.skills) if source.skills else None
    return Inputs(source, source_files(project, source, source.path), skills, framework=framework_of(project))


def named_inputs(paths: Sequence[str], source: Source, framework: Framework | None = None) -> Inputs:
    """Find the files that a command line names, from the working folder."""
    if source.type == "database":
        return Inputs(source, [], as_flags=True, framework=framework or common_core(), query=Query(source, Path.cwd()))
    skills = _named_files(source.skills, _for_skills(source)) if source.skills else None
    files = [file for written in paths for file in _named_files(written, source)]
    return Inputs(source, files, skills, as_flags=True, framework=framework or common_core())


def _for_skills(source: Source) -> Source:
    """The `sheet` setting is about the problems, and not their skills."""
    return source.model_copy(update={"sheet": None})


def _named_files(written: str, source: Source) -> list[InputFile]:
    files = find_files(Path(), written, source)
    if not files:
        remedy = "Name a file, a folder or a pattern."
        if is_address(written):
            remedy = 'To fetch titles from YouTube, make it the path of a source of type = "youtube" in a project.'
        raise InputError(f"There is {why_no_files(Path(), written)}.\n{remedy}")
    return files
