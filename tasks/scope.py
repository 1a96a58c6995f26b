"""Narrowing the warehouse's tables and views to some grades, sources and units, and its changes to a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from mathtag import sql
from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.framework import Framework
from mathtag.core.grades import GRADES, years_of
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.published import chosen_sources
from mathtag.warehouse.tables import COUNT_TABLES, LABEL_VIEWS, OTHER_VIEWS


@dataclass(frozen=True)
class Scope:
    """As a user wrote them. What is empty narrows nothing."""

    grades: Sequence[str] = ()
    sources: Sequence[str] = ()
    units: Sequence[str] = ()
    since: str | None = None

    @property
    def is_narrow(self) -> bool:
        return bool(self.grades or self.sources or self.units)

    @property
    def is_whole(self) -> bool:
        return not (self.is_narrow or self.since)

    def described(self) -> str:
        """Such as "grades 3, 4; source lessons"."""
        named = {"grade": self.grades, "source": self.sources, "unit": self.units}
        return "; ".join(f"{noun}{'s' * (len(names) > 1)} {', '.join(names)}" for noun, names in named.items() if names)


WHOLE = Scope()


def narrow(connection: Connection, scope: Scope, framework: Framework) -> None:
    """Hide the warehouse's tables and views behind temporary ones of the same names."""
    if scope.since:
        connection.execute("set variable since = ?", [_moment(connection, scope.since)])
    if not scope.is_narrow:
        return
    grades = with_courses([framework.checked_grade(grade, "--grade") for grade in scope.grades], framework)
    codes = [standard.code for standard in framework.standards if not grades or standard.grade in grades]
    lists = {"grades": grades, "units": _units(connection, scope.units)}
    sources = chosen_sources(connection, scope.sources)
    connection.execute("create temp table scope_sources as select unnest(?::text[]) as source", [sources])
    connection.execute("create temp table scope_standards as select unnest(?::text[]) as code", [codes])
    connection.execute(f"create temp table scope_items as {sql.read('lake/scope_items')}", lists)
    connection.execute(sql.read("lake/scope"))
    for view in LABEL_VIEWS:
        connection.execute(f"create temp view {view} as {sql.read(f'views/{view}')}")
    for table in COUNT_TABLES:
        connection.execute(f"create temp table {table} as {sql.read(f'tables/{table}')}")
    for view in OTHER_VIEWS:
        in_scope = "semi join scope_standards using (code)" if view == "standard_coverage" else ""
        connection.execute(f"create temp view {view} as from ({sql.read(f'views/{view}')}) {in_scope}")


def with_courses(grades: Sequence[str], framework: Framework) -> list[str]:
    """A usual grade, such as HS, stands for a framework's own courses and bands that it falls in."""
    usual = [set(years_of(grade)) for grade in grades if grade in GRADES]
    return [*grades, *(own for own in framework.grades if any(years & set(years_of(own)) for years in usual))]


def _units(connection: Connection, wanted: Sequence[str]) -> list[str]:
    rows = fetch(connection, "select distinct unit from items where unit is not null order by unit") if wanted else []
    known = {row["unit"].lower(): row["unit"] for row in rows}
    units = [" ".join(unit.lower().split()) for unit in wanted]
    for unit, written in zip(units, wanted, strict=True):
        if unit not in known:
            remedy = did_you_mean(written, list(known.values())[:1000]) if known else "Give a source columns.unit."
            raise InputError(f'No item is in a unit "{written}". {remedy[:400]}')
    return units


def _moment(connection: Connection, since: str) -> datetime:
    """The end of a run, or a date or time, which is in UTC unless it says otherwise."""
    runs = fetch(connection, "select coalesce(finished_at, started_at) as at from runs where run_id = $id", id=since)
    if runs:
        return runs[0]["at"]
    try:
        moment = datetime.fromisoformat(since)
    except ValueError:
        raise InputError(
            f'--since is "{since}", which is no run and no date. Give a date such as 2026-05-01, or a run_id from: '
            'mathtag query "select run_id, started_at, command from runs"'
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
