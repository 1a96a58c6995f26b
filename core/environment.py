"""Environment variables, and the defaults that libraries read when they are first imported."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

YOUTUBE_KEY = "YOUTUBE_API_KEY"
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


class _WithoutPandas:
    def find_spec(self, fullname: str, path: object = None, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError(fullname)


def keep_pandas_out() -> None:
    """For a process of mathtag's own that must start quickly.

    Arrow imports pandas at its first array, only to ask whether the values are pandas'. If that fails, it does not try
    again until it needs pandas.
    """
    if "pandas" not in sys.modules:
        import pyarrow as pa

        sys.meta_path.insert(0, finder := _WithoutPandas())
        try:
            pa.array([0]).to_numpy()
        finally:
            sys.meta_path.remove(finder)


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
