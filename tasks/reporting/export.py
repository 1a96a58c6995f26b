"""`export`: writes the labels for a downstream catalog, either all of them or the changes since a run."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from mathtag import sql
from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.formats.writers.files import writer_for
from mathtag.formats.writers.kept_columns import with_kept_columns
from mathtag.formats.writers.values import tables_of
from mathtag.tasks.outputs import check_output
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.published import chosen_sources, open_current
from mathtag.warehouse.versions import expose_exported_rows

_GAPS = """select source, items_left, command, run_id from history_gaps inner join runs using (run_id)
    where finished_at > $since order by finished_at"""


class Extras(NamedTuple):
    """Columns to add to an export, besides those that the sources keep."""

    kept: Sequence[str] = ()
    runners_up: bool = False
    wording: bool = False


def export_labels(project: Project, out: Path, since: str | None, sources: list[str], extras: Extras) -> dict[str, Any]:
    write = writer_for(out)
    check_output(out, project)
    counts = Counter(added=0, changed=0, removed=0)

    def counted(table: pa.Table) -> pa.Table:
        counts.update(table["change"].to_pylist())
        return with_kept_columns(table, [*project.settings.kept_columns, *extras.kept])

    with open_current(project) as connection:
        [info] = fetch(connection, "select run_id, top_k from warehouse_info")
        _check_stored(connection, extras.kept)
        expose_exported_rows(connection)
        moment = _end_of_run(connection, since) if since else None
        gaps = fetch(connection, _GAPS, since=moment)
        names = chosen_sources(connection, sources, [gap["source"] for gap in gaps])
        whole = names
        if since:
            _check_history(connection, since, moment, names, gaps)
            whole = sorted({gap["source"] for gap in gaps if gap["source"] in names})
        query = _with_extras(sql.read("lake/export"), extras, info["top_k"])
        result = connection.execute(query, {"since": moment, "sources": names, "whole": whole})
        with atomic(out) as temporary:
            write(temporary, map(counted, tables_of(result)))
    return {"out": str(out), "since": since, "run_id": info["run_id"], **counts, "whole_sources": whole}


def _with_extras(query: str, extras: Extras, top_k: int) -> str:
    for rank in range(2, top_k + 1) if extras.runners_up else []:
        columns = f"source, item_id, code as code_{rank}, probability as probability_{rank}"
        query = (
            f"from ({query}) left join (select {columns} from predictions where rank = {rank}) using (source, item_id)"
        )
    if extras.wording:
        query = f"from ({query}) left join (select code, description as wording from standards) using (code)"
    return query


def _check_stored(connection: Connection, kept: Sequence[str]) -> None:
    rows = fetch(connection, "select distinct unnest(json_keys(metadata)) as name from items") if kept else []
    stored = sorted(row["name"] for row in rows)
    for name in kept:
        if name not in stored:
            remedy = did_you_mean(name, stored) if stored else "Add it to a source's columns.keep, and `mathtag run`."
            raise InputError(f'No item has a column "{name}". {remedy}')


def _end_of_run(connection: Connection, run_id: str) -> datetime:
    runs = fetch(connection, "select started_at, finished_at from runs where run_id = $run_id", run_id=run_id)
    if not runs:
        raise InputError(
            f'The warehouse has no run "{run_id}". Give the one that your last export named, or one from: '
            'mathtag query "select run_id, started_at, command from runs"'
        )
    return runs[0]["finished_at"] or runs[0]["started_at"]


def _check_history(
    connection: Connection, run_id: str, moment: datetime | None, names: list[str], gaps: list[dict[str, Any]]
) -> None:
    """Refuse if removals since the run may be missing from the history: a catalog would keep those items forever."""
    pruned = fetch(connection, "select source, history_from from sources where history_from > $since", since=moment)
    causes = {row["source"]: f"kept only from {row['history_from']:%Y-%m-%d %H:%M} UTC" for row in pruned}
    causes |= {gap["source"]: f"a gap at `{gap['command']}` {gap['run_id']}" for gap in gaps if gap["items_left"]}
    incomplete = ", ".join(f'"{name}" ({cause})' for name, cause in causes.items() if name in names)
    if incomplete:
        raise InputError(
            f"History no longer reaches back to run {run_id} for {incomplete}.\n"
            "Export without --since, and replace what you have. With --source, the others can still give their changes."
        )
