"""Carrying out a deployment's runs, one at a time, each in a new process.

Prefect's own runner works through every overdue run in turn, and tells how a run ended only in its log.
"""

import subprocess
import time
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.responses import FlowRunResponse, SetStateStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed, Pending

from mathtag.core import progress
from mathtag.core.errors import MathtagError, first_line
from mathtag.flows import children

_UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
_STDERR = 2


class Runner:
    def __init__(self, client: SyncPrefectClient, deployment: UUID, zone: tzinfo, environment: dict[str, str]) -> None:
        self._client = client
        self._deployment = deployment
        self._zone = zone
        self._environment = environment
        self._current: tuple[FlowRunResponse, children.Child] | None = None
        self._answering = True

    def close_abandoned(self) -> None:
        """A killed `serve` leaves its run looking alive."""
        for run in self._client.read_flow_runs(
            deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [self._deployment]}}),
            flow_run_filter=FlowRunFilter.model_validate({"state": {"type": {"any_": _UNDER_WAY}}}),
        ):
            self._client.set_flow_run_state(run.id, Crashed(message="`mathtag serve` ended first."), force=True)

    def poll(self) -> None:
        """Look after the current run, or start one that is due. An outage of the server is waited out."""
        try:
            if self._current:
                self._follow(*self._current)
            else:
                self._start_due()
        except httpx.HTTPError as error:
            if self._answering:
                self._note(f"The Prefect server does not answer: {first_line(error)}. Still trying.")
            self._answering = False
        else:
            if not self._answering:
                self._note("The Prefect server answers again.")
            self._answering = True

    def wait(self, seconds: float) -> None:
        """Sleep, but no longer than the current run takes."""
        if self._current and self._answering:
            with suppress(subprocess.TimeoutExpired):
                self._current[1].wait(seconds)
        else:
            time.sleep(seconds)

    def close(self) -> None:
        """Interrupt the current run, and pause the schedule."""
        try:
            if self._current:
                run, process = self._current
                interrupted = process.poll() is None
                children.stop(process)
                self._finish(run, process, "`mathtag serve` was stopped." if interrupted else None)
            self._client.pause_deployment(self._deployment)
            self._note("Paused the schedule.")
        except ObjectNotFound:
            pass
        except httpx.HTTPError as error:
            self._note(f"The schedule could not be paused: {first_line(error)}")

    def _start_due(self) -> None:
        try:
            self._client.read_deployment(self._deployment)
        except ObjectNotFound:
            raise MathtagError("The deployment was deleted in Prefect. Start `mathtag serve` again.") from None
        due = self._client.get_scheduled_flow_runs_for_deployments([self._deployment], datetime.now(UTC))
        due.sort(key=lambda run: run.next_scheduled_start_time or datetime.now(UTC))
        # A run brings everything up to date, so the last does the work of all. Runs started by hand are kept.
        missed = [run for run in due if run.auto_scheduled][:-1]
        for run in missed:
            self._client.set_flow_run_state(run.id, Cancelled(name="Skipped", message="A later run was due too."))
        if missed:
            self._note(f"Skipped {len(missed)} overdue run{'' if len(missed) == 1 else 's'}; a later one is due too.")
        for run in due:
            if run not in missed and self._client.set_flow_run_state(run.id, Pending()).status == SetStateStatus.ACCEPT:
                self._note(f"Run {run.name} started.")
                # After SIGTERM, an orphan would keep the project's lock for minutes, calling a server that is gone.
                engine = ["prefect.engine", str(run.id)]
                self._current = run, children.start_module(engine, self._environment, _STDERR, orphaned="SIGKILL")
                return

    def _follow(self, run: FlowRunResponse, process: children.Child) -> None:
        if process.poll() is not None:
            self._finish(run, process)
        elif self._is_cancelled(run):
            children.stop(process)
            self._finish(run, process, "Cancelled in Prefect.")

    def _is_cancelled(self, run: FlowRunResponse) -> bool:
        try:
            return self._client.read_flow_run(run.id).state_type in (StateType.CANCELLING, StateType.CANCELLED)
        except ObjectNotFound:
            return True

    def _finish(self, run: FlowRunResponse, process: children.Child, cancelled: str | None = None) -> None:
        try:
            state = self._client.read_flow_run(run.id).state
            assert state
            if cancelled and not state.is_completed():  # a signal inside a DuckDB query looks like a failure
                state = Cancelled(message=cancelled)
                self._client.set_flow_run_state(run.id, state, force=True)
            elif state.type in _UNDER_WAY:
                state = Crashed(message=f"Its process ended with exit code {process.returncode}.")
                self._client.set_flow_run_state(run.id, state, force=True)
            reason = (state.message or "").removeprefix("Flow run encountered an exception: ").partition("\n")[0]
            self._note(f"Run {run.name} ended: {state.name}. {reason}".rstrip())
        except ObjectNotFound:
            self._note(f"Run {run.name} ended: it was deleted in Prefect.")
        self._current = None

    def _note(self, message: str) -> None:
        progress.note(f"{datetime.now(self._zone):%Y-%m-%d %H:%M:%S} {message}")
