"""Telling URLs from paths, and keeping their secrets out of what is shown and stored.

Every error and note passes through `hide_secrets`, so no message has to remember to.
"""

import re
from urllib.parse import unquote

_START = r"[a-z][\w+.-]+://"
_IS_URL = re.compile(rf"(?:\w+::)*{_START}", re.IGNORECASE)
# A key that was pasted in may have a slash in it. A colon and digits are a port.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^/?#:\[]*:(?!\d*(?:[/?#]|$))[^@]*@(?:[^/?#]*@)?|[^/?#]*@)")
# A database's password may be anything, even what elsewhere is a port and a path.
_DATABASE = r"(?:postgres|mysql|mariadb|mssql|oracle|snowflake|redshift|databricks|cockroachdb|trino|db2|ibm_db)[\w+]*"
_DATABASE_LOGIN = re.compile(rf"\b({_DATABASE}://|\w+\+\w+://)\S*@", re.IGNORECASE)
# Outside HTTP, a question mark is a wildcard unless it starts `name=`.
_WEB_QUERY = re.compile(r"[?#].*", re.DOTALL)
_QUERY = re.compile(r"\?[\w-]+=.*", re.DOTALL)
# A YouTube page keeps its query, which is its name and no secret.
_YOUTUBE_PAGE = re.compile(r"https?://(?:\w+\.)?youtube\.com/(?:playlist\?list|watch\?v)=[\w-]+")
# A URL within a sentence, less the quote or the punctuation that follows it.
_URL_IN_TEXT = re.compile(rf"\b{_START}\S*[^\s\"'.,:;)]", re.IGNORECASE)


def is_url(written: str) -> bool:
    return bool(_IS_URL.match(written))


def is_web(url: str) -> bool:
    return bool(re.search(r"(?:^|::)https?://", url, re.IGNORECASE))


def query_of(url: str) -> str:
    """The URL's query with its question mark, or nothing."""
    match = (_WEB_QUERY if is_web(url) else _QUERY).search(_CREDENTIALS.sub("", url))
    return match[0] if match else ""


def public_name(written: str) -> str:
    """A path as it is, and a URL without its credentials and query."""
    written = _DATABASE_LOGIN.sub(r"\1", written)
    return _CREDENTIALS.sub("", written).removesuffix(query_of(written)) if is_url(written) else written


def hide_secrets(message: str, url: str = "") -> str:
    """Replace each URL in a message by its public name. The secrets of `url` also go where they are quoted alone."""
    if url:
        message = message.replace(url, public_name(url))
    message = _URL_IN_TEXT.sub(
        lambda match: match[0] if _YOUTUBE_PAGE.fullmatch(match[0]) else public_name(match[0]), message
    )
    secrets = [part for login in _CREDENTIALS.findall(url) for part in login[:-1].split(":", 1)]
    for secret in filter(None, [query_of(url)[1:], *reversed(secrets)]):
        message = re.sub(rf"(?<!\w)(?:{re.escape(secret)}|{re.escape(unquote(secret))})(?!\w)", "...", message)
    return message
