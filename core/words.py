"""Counts in sentences."""


def counted(count: int, noun: str) -> str:
    """Such as "1 item" or "1,200 items". A noun with another plural than an s has both, as in "family/families"."""
    singular, _, plural = noun.partition("/")
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
