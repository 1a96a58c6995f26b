"""Environment variables, and the defaults that libraries read when they are first imported."""

import atexit
import gc
import os

YOUTUBE_KEY = "YOUTUBE_API_KEY"
WEBHOOK = "MATHTAG_WEBHOOK_URL"

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}

QUIET_LIBRARIES = {
    "DASK_LOGGING__DISTRIBUTED": "critical",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "PREFECT_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
    "TRANSFORMERS_VERBOSITY": "error",
}


def set_defaults(defaults: dict[str, str]) -> None:
    """Set each variable that the user has not."""
    for name, value in defaults.items():
        os.environ.setdefault(name, value)


def collect_garbage_seldom() -> None:
    """For a process of mathtag's own. At Python's default, collecting is a quarter of the time that imports take."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # which spares the collections at exit
