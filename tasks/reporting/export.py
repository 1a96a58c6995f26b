"""`export`: the labels for a downstream catalog, whole or as the changes since a run."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from mathtag import sql
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.formats.writers.files import writer_for
from mathtag.formats.writers.values import tables_of
from mathtag.tasks.outputs import check_output
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.published import chosen_sources, open_current
from mathtag.warehouse.versions import expose_exported_rows

_GAPS = """select source, items_left, command, run_id from history_gaps inner join runs using (run_id)
    where finished_at > $since order by finished_at"""


def export_labels(project: Project, out: Path, since: str | None, sources: list[str]) -> dict[str, Any]:
    write, counts = writer_for(out), Counter(added=0, changed=0, removed=0)
    check_output(out, project)
    with open_current(project) as connection:
        [info] = fetch(connection, "select run_id from warehouse_info")
        expose_exported_rows(connection)
        moment = _finish_of(connection, since) if since else None
        gaps = fetch(connection, _GAPS, since=moment)
        names = chosen_sources(connection, sources, [gap["source"] for gap in gaps])
        gaps = [gap for gap in gaps if gap["source"] in names]
        if moment:
            _check_reach(connection, str(since), moment, names, gaps)
        whole = sorted({gap["source"] for gap in gaps}) if since else names

        def tables() -> Iterator[pa.Table]:
            scope = {"since": moment, "sources": names, "whole": whole}
            for table in tables_of(connection.execute(sql.read("lake/export"), scope)):
                counts.update({one["values"]: one["counts"] for one in table["change"].value_counts().to_pylist()})
                yield table

        with atomic(out) as temporary:
            write(temporary, tables())
    return {"out": str(out), "since": since, "run_id": info["run_id"], **counts, "whole_sources": whole}


def _finish_of(connection: Connection, run_id: str) -> datetime:
    found = fetch(
        connection, "select coalesce(finished_at, started_at) as moment from runs where run_id = $id", id=run_id
    )
    if not found:
        raise InputError(
            f'The warehouse has no run "{run_id}". Give the one that your last export named, or one from: '
            'mathtag query "select run_id, started_at, command from runs"'
        )
    return found[0]["moment"]


def _check_reach(
    connection: Connection, since: str, moment: datetime, names: list[str], gaps: list[dict[str, Any]]
) -> None:
    """Changes without the removals would leave a catalog wrong for good."""
    pruned = fetch(connection, "select source, history_from from sources where history_from > $since", since=moment)
    causes = {one["source"]: f"kept only from {one['history_from']:%Y-%m-%d %H:%M} UTC" for one in pruned}
    causes |= {gap["source"]: f"a gap at `{gap['command']}` {gap['run_id']}" for gap in gaps if gap["items_left"]}
    if short := [f'"{name}" ({cause})' for name, cause in causes.items() if name in names]:
        raise InputError(
            f"History no longer reaches back to run {since} for {', '.join(short)}.\n"
            "Export without --since, and replace what you have. With --source, the others can still give their changes."
        )
