"""Prefect flows: order, retries and fan-out. The only code that imports Prefect. Internal."""

from mathtag.core.environment import set_defaults

# Prefect reads its settings when it is first imported.
set_defaults(
    {
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    }
)
