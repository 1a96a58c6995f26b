"""The API key, which only the environment holds."""

import os
import re

from mathtag.core.environment import YOUTUBE_KEY
from mathtag.core.errors import InputError


def api_key() -> str:
    key = os.environ.get(YOUTUBE_KEY, "").strip().strip("\"'")
    if not re.fullmatch(r"[!-~]+", key):
        cause = "has characters that no key has" if key else "is not set"
        raise InputError(
            f"{YOUTUBE_KEY} {cause}, and a youtube source needs it.\n"
            "Set it to a Google Cloud API key for YouTube Data API v3, or make the source's path a file of titles."
        )
    return key
