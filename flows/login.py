"""The login of the Prefect servers that mathtag starts. Whoever can reach a server can make it run commands."""

import os
import secrets
from functools import cache
from pathlib import Path

from mathtag.core.files import atomic

PASSWORD_FILE = "mathtag-password"


def server_environment(password: str) -> dict[str, str]:
    """Settings by which a server asks for the password, and answers no other site's page."""
    other_origins = os.environ.get("PREFECT_SERVER_CORS_ALLOWED_ORIGINS", "")
    other_origins = os.environ.get("PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS", other_origins)
    return {"PREFECT_SERVER_API_AUTH_STRING": password, "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": other_origins}


@cache
def password_of_this_process() -> str:
    return os.environ.get("PREFECT_SERVER_API_AUTH_STRING") or _new_password()


def stored_password(path: Path) -> str:
    """It is made on first use, in a file that only its owner can read."""
    if not (path.exists() and path.read_text().strip()):
        with atomic(path) as temporary:
            temporary.touch(0o600)
            temporary.write_text(f"{_new_password()}\n")
    return path.read_text().strip()


def _new_password() -> str:
    return f"mathtag:{secrets.token_urlsafe(24)}"
