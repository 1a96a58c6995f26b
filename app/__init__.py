"""Label K-12 math content with the 385 Common Core standards.

The names in `__all__` are the public API. Every submodule is internal, and may change in any release.
"""

from mathtag.api import label, query, score_answers, suggest
from mathtag.core.environment import NO_TELEMETRY, NO_UNASKED_DOWNLOADS, set_defaults
from mathtag.core.errors import MathtagError
from mathtag.core.version import VERSION as __version__

set_defaults(NO_TELEMETRY | NO_UNASKED_DOWNLOADS)

__all__ = ["MathtagError", "__version__", "label", "query", "score_answers", "suggest"]
