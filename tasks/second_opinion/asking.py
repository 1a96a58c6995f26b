"""Asking the server, several questions at once. No failure of it ends the run."""

from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from mathtag.core import progress
from mathtag.core.framework import Framework
from mathtag.tasks.second_opinion.protocol import Unavailable, UnusableReply, answer_in, completion_in
from mathtag.tasks.second_opinion.questions import Questions, Request, questions_of
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.llm_answers import AnswerStore, open_answers
from mathtag.warehouse.manifest import Asking, Manifest
from mathtag.warehouse.opinions import with_stored_answers

if TYPE_CHECKING:
    from mathtag.tasks.second_opinion.server import Server

# After this many unusable replies in a row, the fault is not the items', and more would only cost money.
MOST_FAILURES_IN_A_ROW = 20


def with_second_opinions(lake: Lake, draft: Manifest) -> Manifest:
    """Ask about the sources' items, and give them the answers."""
    return with_stored_answers(lake, draft.but(asking=ask(lake, questions_of(lake, draft, draft.sources))))


def may_ask(lake: Lake) -> bool:
    settings = lake.project.settings.second_opinion
    return bool(settings and settings.url and settings.max_items)


class _Outcome(NamedTuple):
    """Of one request. A reply that was of no use may have cost tokens too."""

    error: UnusableReply | Unavailable | None
    tokens: dict[str, int]


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    failed_in_a_row: int = 0
    stopped: str | None = None

    def add(self, outcome: _Outcome) -> None:
        self.counts.update(outcome.tokens)
        if isinstance(outcome.error, Unavailable):
            self.stopped = self.stopped or str(outcome.error)
        elif outcome.error:
            self.failures[str(outcome.error)] += 1
            self.failed_in_a_row += 1
        else:
            self.counts["answered"] += 1
            self.failed_in_a_row = 0
        if self.failed_in_a_row >= MOST_FAILURES_IN_A_ROW:
            self.stopped = self.stopped or f"{MOST_FAILURES_IN_A_ROW} replies in a row were of no use."


def ask(lake: Lake, questions: Questions) -> Asking:
    """Store each answer as it arrives."""
    tally = _Tally()
    if len(questions.rows):
        from mathtag.tasks.second_opinion.server import Server  # noqa: PLC0415 - its library is slow to import

        with open_answers(lake) as store, closing(Server(questions.settings)) as server:
            _ask_all(server, store, questions, tally)
    left = questions.unanswered - tally.counts["answered"]
    trouble = {"failures": tally.failures, "stopped": tally.stopped}
    asking = Asking.model_validate({"llm": questions.settings.model, "unanswered": left, **trouble, **tally.counts})
    if asking.trouble:
        progress.note(f"Warning: {asking.trouble}")
    return asking


def _ask_all(server: "Server", store: AnswerStore, questions: Questions, tally: _Tally) -> None:
    requests, at_once = questions.requests(), questions.settings.concurrency
    under_way: set[Future[_Outcome]] = set()
    bar = progress.bar(f"Asking {questions.settings.model}", len(questions.rows), "items")
    with ThreadPoolExecutor(at_once) as pool, bar as advance:
        try:
            while True:
                for request in islice(requests, 0 if tally.stopped else at_once - len(under_way)):
                    under_way.add(pool.submit(_ask_one, server, store, request, questions.framework))
                if not under_way:
                    return
                done, under_way = wait(under_way, return_when=FIRST_COMPLETED)
                for future in done:
                    tally.add(future.result())
                advance(len(done))
                if tally.stopped:
                    server.stopped.set()
        finally:
            server.stopped.set()  # after Ctrl-C too. The replies under way are paid for, and still get stored.


def _ask_one(server: "Server", store: AnswerStore, request: Request, framework: Framework) -> _Outcome:
    completion, failure = None, None
    try:
        completion = completion_in(server.reply_to(request.body))
        store.add(request.asked, answer_in(completion, request.asked.candidates, framework))
    except (UnusableReply, Unavailable) as error:
        failure = error
        if completion or not server.stopped.is_set():
            store.add_failure(request.asked, was_paid=completion is not None)
    return _Outcome(failure, completion.usage.counts() if completion and completion.usage else {})
