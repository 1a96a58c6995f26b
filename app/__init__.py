"""Label K-12 math content with the 385 Common Core standards.

The public API is the names in `__all__`, and the Prefect flows `mathtag.flows.nightly` and `mathtag.flows.backfill`.
All else is internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mathtag.api import label, query, score_answers, suggest
from mathtag.core.environment import NO_TELEMETRY, NO_UNASKED_DOWNLOADS, set_defaults
from mathtag.core.errors import MathtagError
from mathtag.core.version import VERSION as __version__

set_defaults(NO_TELEMETRY | NO_UNASKED_DOWNLOADS)

__all__ = ["MathtagError", "__version__", "label", "query", "score_answers", "suggest"]

if TYPE_CHECKING:
    from mathtag import flows as flows
else:

    def __getattr__(name: str) -> object:
        """Import `mathtag.flows` at its first use, since Prefect takes seconds to import."""
        if name == "flows":
            return import_module("mathtag.flows")
        raise AttributeError(f"module 'mathtag' has no attribute {name!r}")
