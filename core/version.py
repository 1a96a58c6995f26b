"""The release, and the format version of what it stores."""

from pathlib import Path

from mathtag.core.errors import InputError

VERSION = "0.5.0"

FORMAT_VERSION = 6
OLDEST_FORMAT = 5


def check_format(version: object, place: Path) -> None:
    """Refuse what a later release stored, or no release."""
    if not isinstance(version, int):
        raise InputError(f"{place} has no format version, so mathtag did not write it. Restore it from a backup.")
    if version < OLDEST_FORMAT:
        raise InputError(f"{place} has format version {version}, which was never released. Start a new project.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{place} has format version {version}, and this mathtag reads up to {FORMAT_VERSION}. "
            "Upgrade mathtag; nothing was changed."
        )
