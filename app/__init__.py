"""Label K-12 math content with Common Core, or standards of your own.

The public API is the names in `__all__`, and the Prefect flows `mathtag.flows.nightly` and `mathtag.flows.backfill`.
All else is internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mathtag.core.environment import NO_TELEMETRY, NO_UNASKED_DOWNLOADS, set_defaults
from mathtag.core.errors import MathtagError
from mathtag.core.version import VERSION as __version__

set_defaults(NO_TELEMETRY | NO_UNASKED_DOWNLOADS)

__all__ = ["MathtagError", "__version__", "label", "query", "run", "score_answers", "suggest"]

if TYPE_CHECKING:
    from mathtag import flows as flows
    from mathtag.api import label, query, run, score_answers, suggest
else:

    def __getattr__(name: str) -> object:
        """Import the functions and the flows at their first use, since pandas and Prefect are slow to import."""
        if name == "flows":
            return import_module("mathtag.flows")
        if name in __all__:
            return getattr(import_module("mathtag.api"), name)
        raise AttributeError(f"module 'mathtag' has no attribute {name!r}")
