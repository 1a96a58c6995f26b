"""What Prefect records of a run: its parameters, errors, log, summary and assets. None of them holds a secret."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any, ParamSpec, Self, TypeVar

from prefect import Flow
from prefect.artifacts import create_markdown_artifact
from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler
from prefect.utilities.collections import visit_collection
from pydantic import validate_call

from mathtag.core import progress
from mathtag.core.errors import MathtagError, cause_of, first_line
from mathtag.core.urls import hide_secrets, public_name

P = ParamSpec("P")
R = TypeVar("R")

_RUN_LOG = APILogHandler()
_RUN_LOG.addFilter(lambda _: FlowRunContext.get() is not None)


class _FlowWithUrls(Flow[P, R]):
    """A flow whose parameters Prefect stores without the passwords and queries of their URLs."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        stored = super().serialize_parameters(parameters)
        return visit_collection(
            stored, lambda value: public_name(value) if isinstance(value, str) else value, return_data=True
        )

    def with_options(self, **options: Any) -> Self:
        copy: Any = super().with_options(**options)
        copy.__class__ = type(self)  # Prefect makes a plain Flow
        return copy


def as_flow(**options: Any) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Like Prefect's `flow`, with progress notes in the run's log and no secret in its records."""

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        @wraps(function)
        def run(*arguments: P.args, **named: P.kwargs) -> R:
            # Prefect's own validation would log every parameter when one is wrong.
            validated = validate_call(config={"hide_input_in_errors": True})(function)
            with _notes_in_run_log():
                return without_secrets(validated)(*arguments, **named)

        return _FlowWithUrls(run, validate_parameters=False, persist_result=False, **options)

    return decorate


def without_secrets(function: Callable[P, R]) -> Callable[P, R]:
    """Prefect stores an error's text and its traceback, where a library may have quoted a URL."""

    @wraps(function)
    def run(*arguments: P.args, **named: P.kwargs) -> R:
        try:
            return function(*arguments, **named)
        except Exception as error:
            trace = traceback.format_exc()
            if hide_secrets(trace) == trace:
                raise
            raise (error if isinstance(error, MathtagError) else MathtagError(cause_of(error))) from None

    return run


@contextmanager
def _notes_in_run_log() -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(progress.logger.setLevel, progress.logger.level)
        stack.callback(setattr, progress.logger, "propagate", progress.logger.propagate)
        progress.logger.addHandler(_RUN_LOG)
        progress.logger.setLevel(logging.INFO)
        progress.logger.propagate = False  # a note is on the terminal already
        yield


def post_summary(markdown: str) -> None:
    try:
        create_markdown_artifact(markdown, key="mathtag-summary")
    except Exception as error:  # the labels are published, whatever the server says
        progress.note(f"Warning: Prefect did not take the run's summary: {first_line(error)}")
