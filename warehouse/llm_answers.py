"""Every answer that an LLM has given, in an SQLite file of the lake.

Answers cost money, so each is committed as it arrives, outside any run's draft and without the project's lock.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import pyarrow as pa

from mathtag.core import records
from mathtag.core.errors import MathtagError
from mathtag.warehouse.lake import Lake

FILE = "second-opinions.sqlite"
_TABLES = """
pragma secure_delete = true;
create table if not exists answers (
    llm text, question text, codes text, is_sure integer, reason text, answered_at real, primary key (llm, question)
);
create table if not exists failures (
    llm text, question text, failed_at real, paid_replies integer, primary key (llm, question)
);
create table if not exists exported (
    request_id text primary key, llm text, question text, candidates text, keeps_reason integer
);
"""


class Answer(NamedTuple):
    codes: list[str]
    is_sure: bool
    reason: str | None


class Asked(NamedTuple):
    """What it takes to read the reply to a request."""

    llm: str
    question: str
    candidates: list[str]
    keeps_reason: bool
    """A reason may quote the item, and YouTube's terms do not let its titles be kept."""


class AnswerStore:
    """Several threads may share one."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = Lock()

    def _write(self, statement: str, rows: Iterable[tuple[object, ...]]) -> int:
        with self._lock, self._connection:
            return self._connection.executemany(statement, rows).rowcount

    def add(self, asked: Asked, answer: Answer) -> bool:
        """Returns whether the answer is new. A question's first answer stays."""
        reason = answer.reason if asked.keeps_reason else None
        row = (asked.llm, asked.question, json.dumps(answer.codes), answer.is_sure, reason, time.time())
        return bool(self._write("insert or ignore into answers values (?, ?, ?, ?, ?, ?)", [row]))

    def add_failure(self, asked: Asked, was_paid: bool) -> None:
        statement = """insert into failures values (?, ?, ?, ?) on conflict (llm, question)
            do update set failed_at = excluded.failed_at, paid_replies = paid_replies + excluded.paid_replies"""
        self._write(statement, [(asked.llm, asked.question, time.time(), was_paid)])

    def forget_reasons(self, questions: list[tuple[str]]) -> None:
        llms = self._connection.execute("select distinct llm from answers").fetchall()
        keys = (llm + question for llm in llms for question in questions)
        self._write("update answers set reason = null where llm = ? and question = ?", keys)

    def add_exported(self, requests: dict[str, Asked]) -> None:
        rows = ((key, *one[:2], json.dumps(one.candidates), one.keeps_reason) for key, one in requests.items())
        self._write("insert or replace into exported values (?, ?, ?, ?, ?)", rows)

    def exported(self, request_id: str) -> Asked | None:
        row = self._connection.execute("select * from exported where request_id = ?", [request_id]).fetchone()
        return row and Asked(row[1], row[2], json.loads(row[3]), bool(row[4]))

    def count(self, llm: str) -> int:
        return self._connection.execute("select count(*) from answers where llm = ?", [llm]).fetchone()[0]

    def answers(self, llm: str) -> pa.Table:
        query = "select question, codes, is_sure, reason, answered_at from answers where llm = ?"
        rows = [
            {"question": question, "llm": llm, "codes": json.loads(codes), "is_sure": bool(is_sure)}
            | {"reason": reason, "answered_at": round(seconds * 1e6)}
            for question, codes, is_sure, reason, seconds in self._connection.execute(query, [llm])
        ]
        return pa.Table.from_pylist(rows, records.LLM_ANSWERS)

    def failures(self, llm: str) -> pa.Table:
        rows = self._connection.execute("select question, failed_at, paid_replies from failures where llm = ?", [llm])
        schema = pa.schema({"question": pa.string(), "failed_at": pa.float64(), "paid_replies": pa.int64()})
        return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)

    def restore(self, published: pa.Table) -> None:
        columns = zip(*published.select(records.LLM_ANSWERS.names).to_pydict().values(), strict=True)
        rows = (
            (llm, question, json.dumps(codes), is_sure, reason, moment.timestamp())
            for question, llm, codes, is_sure, reason, moment in columns
        )
        self._write("insert or ignore into answers values (?, ?, ?, ?, ?, ?)", rows)


@contextmanager
def open_answers(lake: Lake, create: bool = True) -> Iterator[AnswerStore]:
    """A store that was lost, or restored from an older backup, regains the answers that are published."""
    path = lake.path(FILE)
    try:
        with closing(_connect(path, create)) as connection:
            connection.executescript(_TABLES)
            store = AnswerStore(connection)
            manifest = lake.manifest()
            stored = store.count(manifest.llm) if manifest.llm else 0
            for opinions in manifest.opinions.values():
                if stored < opinions.answers and lake.has([opinions.name]):
                    store.restore(lake.read(opinions.name))
            yield store
    except sqlite3.OperationalError as error:
        raise MathtagError(f"{path} cannot be used: {error}. Check the disk's space and the file's rights.") from error
    except sqlite3.DatabaseError as error:
        raise MathtagError(
            f"{path} is damaged: {error}.\n"
            "Restore it from a backup. Without one, delete it: the answers that are published come back."
        ) from error


def _connect(path: Path, create: bool) -> sqlite3.Connection:
    if not (create or path.exists()):
        return sqlite3.connect(":memory:")
    path.parent.mkdir(exist_ok=True)
    return sqlite3.connect(path, timeout=60, check_same_thread=False)
