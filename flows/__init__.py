"""The Prefect flows. `nightly` and `backfill` are public: call them from your own flow, or deploy them."""

from mathtag.flows import server as server
from mathtag.flows.archives import backfill
from mathtag.flows.pipeline import nightly

__all__ = ["backfill", "nightly"]
