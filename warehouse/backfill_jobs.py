"""A backfill under way: a folder of its own in the lake, with a file that says how far it has got."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mathtag.core.errors import MathtagError, first_line
from mathtag.core.files import TEMPORARY_PREFIX, digest, locked, remove, write_json
from mathtag.core.version import FORMAT_VERSION, check_format
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Part, Stored

AREAS = "backfills"
_FILE = "job.json"


class Job(Stored):
    format_version: int = FORMAT_VERSION
    job_id: str
    """The backfill's id; or, when its part is labeled again, an id for that work."""
    source: str
    type: str
    part: Part
    second_opinion: bool | None = None
    """What its command said, which must hold even if the command that resumes it does not."""

    @property
    def area(self) -> str:
        return f"{AREAS}/{self.job_id}"

    def lake(self, lake: Lake) -> Lake:
        return Lake(lake.project, self.area)

    def saved(self, lake: Lake, **changes: object) -> "Job":
        """Store the job with those changes to its part, so that a resumed backfill need not repeat them."""
        job = self.but(part=self.part.but(**changes))
        write_json(lake.path(f"{self.area}/{_FILE}"), job.model_dump(mode="json"))
        return job

    def tidy(self, lake: Lake) -> None:
        for left_by_a_kill in list(lake.path(self.area).rglob(f"{TEMPORARY_PREFIX}*")):
            remove(left_by_a_kill)

    def finish(self, lake: Lake) -> None:
        lake.path(f"{self.area}/{_FILE}").unlink(missing_ok=True)


def unfinished_jobs(lake: Lake) -> list[Job]:
    jobs = []
    for path in sorted(lake.path(AREAS).glob(f"*/{_FILE}")):
        try:
            with suppress(FileNotFoundError):  # it has just finished
                stored = json.loads(path.read_text(encoding="utf-8"))
                check_format(stored.get("format_version"), path)
                jobs.append(Job.model_validate(stored))
        except (ValueError, AttributeError) as error:
            raise MathtagError(
                f"{path} is damaged: {first_line(error)}.\nDelete that file, and start the backfill again."
            ) from error
    return jobs


@contextmanager
def holding_archive(lake: Lake, name: str) -> Iterator[None]:
    """Be the one command that changes an archive. Nightly runs do not need this lock."""
    lake.manifest()  # a newer format is refused before anything is touched
    busy = f'Another command is working on "{name}". Try again when it has finished.'
    with locked(lake.path(f"{AREAS}/{digest(name)}.lock"), if_busy=busy):
        yield
