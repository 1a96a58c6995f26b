"""Prefect flows: order, retries and fan-out. The only code that imports Prefect. Internal."""

from mathtag.core.environment import bypass_proxy, set_defaults

# Prefect reads its settings when it is first imported.
set_defaults(
    {
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    }
)
# Prefect's client would send even the requests for a server on this machine to a proxy.
bypass_proxy("127.0.0.1", "localhost", "::1")
