"""A cron expression in a time zone."""

import asyncio
import difflib
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import tzlocal
from prefect.server.schemas.schedules import CronSchedule

from mathtag.core.errors import InputError


@dataclass(frozen=True)
class Schedule:
    cron: str
    zone: ZoneInfo

    def next_times(self, count: int) -> list[datetime]:
        """As Prefect's scheduler works them out."""
        times = asyncio.run(CronSchedule(cron=self.cron, timezone=self.zone.key).get_dates(n=count))
        return [time.astimezone(self.zone) for time in times]


def read_schedule(cron: str, timezone: str | None) -> Schedule:
    schedule = Schedule(cron, _zone(_machine_zone() if timezone is None else timezone))
    try:
        schedule.next_times(1)
    except ValueError as error:
        raise InputError(
            f'--cron "{cron}" is not a cron expression, or names a day that never comes.\n'
            'Give minute, hour, day, month and weekday, in quotes: "0 2 * * *" is every night at 2:00.'
        ) from error
    return schedule


def _zone(name: str) -> ZoneInfo:
    known = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() in known:
        return ZoneInfo(known[name.lower()])
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.7)
    raise InputError(
        f'The time zone "{name}" is unknown.\n'
        f"Give --timezone an IANA name, such as {known[close[0]] if close else 'America/New_York or UTC'}."
    )


def _machine_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or str(tzlocal.get_localzone())
    except (LookupError, ValueError) as error:
        raise InputError(
            "This machine's time zone has no name.\nGive one with --timezone, such as America/New_York or UTC."
        ) from error
