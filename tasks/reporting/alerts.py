"""What a project's owner should hear of, and the webhook that tells them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mathtag.core import progress
from mathtag.core.environment import WEBHOOK
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.retries import Transient, may_pass, with_retries
from mathtag.core.settings import GuardSettings
from mathtag.warehouse.manifest import Manifest

TIMEOUT_SECONDS = 10
_TOLD = "told_to_the_webhook"

Alert = dict[str, str | None]


def alerts_of(manifest: Manifest, guards: GuardSettings) -> list[Alert]:
    """Sources whose rows are not fresh, and a training in the manifest's own run whose model is not in use."""
    found: list[Alert] = []
    for source in manifest.sources:
        days = (datetime.now(UTC) - source.changed_at).total_seconds() / 86_400 if source.changed_at else None
        if source.status == "failed":
            since = f" of {source.read_at:%Y-%m-%d}" if source.read_at else ""
            message = f'Source "{source.name}" failed, and keeps its last good rows{since}. {source.message}'
            found.append({"event": "source_failed", "source": source.name, "message": message})
        elif (
            source.status != "retired"
            and days is not None
            and guards.stale_days is not None
            and days > guards.stale_days
        ):
            message = f'Source "{source.name}" has not changed for {days:.0f} days. See whether its export still runs.'
            found.append({"event": "source_stale", "source": source.name, "message": message})
    for training in manifest.trainings[-1:]:
        if training.run_id == manifest.run_id and training.outcome != "promoted":
            message = f"A training ended as {training.outcome}, so the model stays. {training.message}"
            found.append({"event": f"training_{training.outcome}", "source": None, "message": message})
    return found


def send(project_dir: Path, alerts: list[Alert], **facts: Any) -> None:
    """One POST, if there is a webhook and something to say. Its failure is a warning, without the secret address."""
    if not (alerts and (url := os.environ.get(WEBHOOK))):
        return
    import httpx

    text = "\n".join([f"mathtag, {project_dir.name}:", *(str(alert["message"]) for alert in alerts)])
    # Chat services read `text`, and would take these three as markup.
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    def post() -> None:
        try:
            body = {"text": text, "project": str(project_dir), "alerts": alerts, **facts}
            reply = httpx.post(url, json=body, timeout=TIMEOUT_SECONDS)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise MathtagError("it is no http(s) address") from None
        except httpx.HTTPError as error:
            raise Transient(type(error).__name__) from None
        if not reply.is_success:
            raise (Transient if may_pass(reply.status_code) else MathtagError)(f"it answered {reply.status_code}")

    try:
        with_retries(post)
    except MathtagError as error:
        progress.note(f"Warning: the webhook was not told ({error}). Check {WEBHOOK}.")


@contextmanager
def alerting(project_dir: Path | None, command: str) -> Iterator[None]:
    """Tell the webhook if the block fails; once, however many of these are nested."""
    try:
        yield
    except Exception as error:
        if not getattr(error, _TOLD, False):
            setattr(error, _TOLD, True)
            known = isinstance(error, MathtagError)
            cause = " ".join(str(error).split()) if known else f"{type(error).__name__}: {first_line(error)}"
            alert: Alert = {"event": "run_failed", "source": None, "message": f"`mathtag {command}` failed. {cause}"}
            send(Path(project_dir or ".").resolve(), [alert], exit_code=getattr(error, "exit_code", 1))
        raise
