"""What a source or a command reads: its files, a digest of them, and their rows as raw tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import pyarrow as pa

from mathtag.core import records
from mathtag.core.errors import InputError
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import Layout
from mathtag.tasks.ingest.assistments import named_as_skills_beside
from mathtag.tasks.ingest.batches import in_tables
from mathtag.tasks.ingest.files import find_files, source_files, why_no_files
from mathtag.tasks.ingest.raw import read_batches, read_files
from mathtag.tasks.ingest.records import SHARD_ROWS, in_shards
from mathtag.tasks.ingest.youtube.listings import is_address

# Raise it with any change that gives other raw records for the same files.
READER_VERSION = 1
# The other settings only choose the files, which are in the fingerprint themselves.
_READING_SETTINGS = {"type", "kind", "grade", "columns", "encoding", "sheet"}


@dataclass
class Inputs:
    source: Source
    files: list[InputFile]
    skills: list[InputFile] | None = None
    """Those that are named. Without any, ASSISTments' skills are looked for among the files and beside them."""
    as_flags: bool = False
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The columns found for each job. Complete once `tables` is exhausted."""

    def fingerprint(self) -> str:
        """A digest of all that decides the raw records."""
        skills = self.skills
        if skills is None and self.source.type == "assistments":
            skills = named_as_skills_beside(self.files)
        contents = [[(file.place, file.content_digest()) for file in group] for group in (self.files, skills or [])]
        settings = self.source.model_dump_json(include=_READING_SETTINGS)
        return digest(READER_VERSION, settings, self.skills is None, contents)

    def tables(self, shard_rows: int = SHARD_ROWS, limit: int | None = None) -> Iterator[pa.Table]:
        """Every row, or the first `limit`, as tables of `records.RAW` that fit in memory."""
        if not self.files:
            return
        if self.source.type == "assistments":
            rows = read_files(self.source, self.files, self.skills, self.as_flags, self._add_columns)
            for shard in in_shards(islice(rows, limit), shard_rows):
                yield pa.Table.from_pylist(shard, records.RAW)
        else:
            batches = read_batches(self.source, self.files, self.as_flags, self._add_columns)
            yield from in_tables(batches, shard_rows, limit)

    def check(self) -> None:
        """Raise the errors that show at the first row."""
        if self.files:
            next(read_files(self.source, self.files, self.skills, self.as_flags), None)

    def _add_columns(self, layout: Layout) -> None:
        for job in sorted(layout.filled):
            self.columns[job] = sorted({*self.columns.get(job, []), *layout[job]})


def source_inputs(project: Project, source: Source) -> Inputs:
    """A source in the settings. One that only names things on YouTube has no files."""
    if not source.path or (source.type == "youtube" and is_address(source.path)):
        return Inputs(source, [])
    skills = source_files(project, _for_skills(source), source.skills) if source.skills else None
    return Inputs(source, source_files(project, source, source.path), skills)


def named_inputs(paths: Sequence[str], source: Source) -> Inputs:
    """Paths on a command line, from the working folder."""
    skills = _named_files(source.skills, _for_skills(source)) if source.skills else None
    return Inputs(source, [file for written in paths for file in _named_files(written, source)], skills, as_flags=True)


def _for_skills(source: Source) -> Source:
    """A named sheet is the problems'."""
    return source.model_copy(update={"sheet": None})


def _named_files(written: str, source: Source) -> list[InputFile]:
    if not (files := find_files(Path(), written, source)):
        remedy = "Name a file, a folder or a pattern."
        if is_address(written):
            remedy = 'To fetch titles from YouTube, make it the path of a source of type = "youtube" in a project.'
        raise InputError(f"There is {why_no_files(Path(), written)}.\n{remedy}")
    return files
