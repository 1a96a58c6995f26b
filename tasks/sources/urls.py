"""Telling URLs from paths, and keeping their secrets out of what is shown and stored."""

import re
from urllib.parse import unquote

_START = r"[a-z][a-z\d+.-]+://"
_IS_URL = re.compile(rf"(?:\w+::)*{_START}", re.IGNORECASE)
# A key that was pasted in may have a slash in it. A colon and digits are a port.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^/?#:@\[]*:(?!\d*(?:[/?#]|$))[^@]*@(?:[^/?#]*@)?|[^/?#]*@)")
# Outside HTTP, a question mark is a wildcard unless it starts `name=`.
_WEB_QUERY = re.compile(r"[?#].*", re.DOTALL)
_QUERY = re.compile(r"\?[\w-]+=.*", re.DOTALL)


def is_url(written: str) -> bool:
    return bool(_IS_URL.match(written))


def is_web(url: str) -> bool:
    return bool(re.search(r"(?:^|::)https?://", url, re.IGNORECASE))


def query_of(url: str) -> str:
    found = (_WEB_QUERY if is_web(url) else _QUERY).search(_CREDENTIALS.sub("", url))
    return found[0] if found else ""


def public_name(written: str) -> str:
    """A path as it is, and a URL without its credentials and query."""
    return _CREDENTIALS.sub("", written).removesuffix(query_of(written)) if is_url(written) else written


def without_secrets(message: str, url: str) -> str:
    """A library's message, which may quote any part of the URL."""
    message = re.sub(rf"{_START}\S+", lambda found: public_name(found[0]), message)
    secrets = [part for found in _CREDENTIALS.findall(url) for part in found[:-1].split(":", 1)]
    for secret in filter(None, [query_of(url)[1:], *reversed(secrets)]):
        message = re.sub(rf"(?<!\w)(?:{re.escape(secret)}|{re.escape(unquote(secret))})(?!\w)", "...", message)
    return message
