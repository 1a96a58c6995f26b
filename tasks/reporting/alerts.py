"""Alerts about failed runs and stale sources, and the webhook that receives them."""

import html
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx

from mathtag.core import progress
from mathtag.core.environment import WEBHOOK
from mathtag.core.errors import MathtagError, Transient, cause_of
from mathtag.core.retries import is_temporary, with_retries
from mathtag.core.settings import GuardSettings
from mathtag.warehouse.destinations.delivery import Delivery, failure
from mathtag.warehouse.manifest import Asking, Manifest

TIMEOUT_SECONDS = 10

Alert = dict[str, str | None]


def alerts_of(manifest: Manifest, guards: GuardSettings) -> list[Alert]:
    """An alert for each failed or stale source, for a failing LLM, and for a new model that was not promoted."""
    alerts = alerts_on_asking(manifest.asking)
    if manifest.distrusted_kinds:
        kinds = " and ".join(f"{kind}s" for kind in manifest.distrusted_kinds)
        message = f"The sure answers of {manifest.llm} miss the target precision, so none on {kinds} is accepted."
        alerts.append({"event": "second_opinion_distrusted", "source": None, "message": message})
    now = datetime.now(UTC)
    for source in manifest.sources:
        days = (now - (source.changed_at or now)) / timedelta(days=1)
        if source.status == "failed":
            since = f" of {source.read_at:%Y-%m-%d}" if source.read_at else ""
            message = f'Source "{source.name}" failed, and keeps its last good rows{since}. {source.message}'
            alerts.append({"event": "source_failed", "source": source.name, "message": message})
        elif source.status != "retired" and guards.stale_days is not None and days > guards.stale_days:
            message = f'Source "{source.name}" has not changed for {days:.0f} days. See whether its export still runs.'
            alerts.append({"event": "source_stale", "source": source.name, "message": message})
    for training in manifest.trainings[-1:]:
        if training.run_id == manifest.run_id and training.outcome != "promoted":
            message = f"A training ended as {training.outcome}, so the model stays. {training.message}"
            alerts.append({"event": f"training_{training.outcome}", "source": None, "message": message})
    return alerts


def alerts_on_delivery(deliveries: list[Delivery]) -> list[Alert]:
    failed = [delivery for delivery in deliveries if delivery.error]
    return [{"event": "destination_failed", "source": None, "message": failure(delivery)} for delivery in failed]


def alerts_on_asking(asking: Asking | None) -> list[Alert]:
    trouble = asking.trouble if asking else None
    return [{"event": "second_opinion_failed", "source": None, "message": trouble}] if trouble else []


def send(project_dir: Path, alerts: list[Alert], **fields: Any) -> None:
    """Post the alerts to the webhook, if there is one. A failure is only a warning, which omits the secret address."""
    url = os.environ.get(WEBHOOK)
    if not (url and alerts):
        return
    text = "\n".join([f"mathtag, {project_dir.name}:", *(str(alert["message"]) for alert in alerts)])
    # Chat services show `text`, and read it as markup.
    body = {"text": html.escape(text, quote=False), "project": str(project_dir), "alerts": alerts, **fields}
    try:
        with_retries(lambda: _post(url, body))
    except MathtagError as error:
        progress.note(f"Warning: the webhook was not told ({error}). Check {WEBHOOK}.")


def _post(url: str, body: dict[str, Any]) -> None:
    try:
        reply = httpx.post(url, json=body, timeout=TIMEOUT_SECONDS)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        raise MathtagError("it is no http(s) address") from None
    except httpx.HTTPError as error:
        raise Transient(type(error).__name__) from None
    if not reply.is_success:
        raise (Transient if is_temporary(reply.status_code) else MathtagError)(f"it answered {reply.status_code}")


@contextmanager
def alerting(project_dir: Path | None, command: str) -> Iterator[None]:
    """Send an alert if the block fails. Nested blocks send only one."""
    try:
        yield
    except Exception as error:
        if not vars(error).get("alert_sent"):
            vars(error)["alert_sent"] = True
            message = f"`mathtag {command}` failed. {cause_of(error)}"
            alert: Alert = {"event": "run_failed", "source": None, "message": message}
            send(Path(project_dir or ".").resolve(), [alert], exit_code=getattr(error, "exit_code", 1))
        raise
