"""Environment variables, and the defaults that libraries read when they are first imported."""

import atexit
import gc
import os

YOUTUBE_KEY = "YOUTUBE_API_KEY"
LLM_KEY = "MATHTAG_LLM_API_KEY"
WEBHOOK = "MATHTAG_WEBHOOK_URL"

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}

# Otherwise transformers fetches CUDA kernels from the Hub, and asks it to convert a model's weights.
NO_UNASKED_DOWNLOADS = {"USE_HUB_KERNELS": "NO", "DISABLE_SAFETENSORS_CONVERSION": "1"}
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


def bypass_proxy(*hosts: str) -> None:
    """Have this process and its children reach the hosts directly, whatever proxy the environment names."""
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ):
        listed = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")).split(",")
        if listed != ["*"]:
            joined = ",".join(filter(None, dict.fromkeys([*listed, *hosts])))
            os.environ.update(no_proxy=joined, NO_PROXY=joined)


def collect_garbage_seldom() -> None:
    """For a process of mathtag's own. At Python's default, collecting is a quarter of the time that imports take."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # which spares the collections at exit
