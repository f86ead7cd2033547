"""Keeps credentials out of messages."""

import os
import re
from urllib.parse import unquote, urlsplit

_USER = re.compile(r"(?<=://)(?:[^/\s]*|[^/\s:]*:(?!\d+/)[^\s@]*)@")  # a password may hold a slash
_QUERY = re.compile(r"(://[^\s?'\"]*)\?[^\s'\"]*")
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD")
_SHORTEST_SECRET = 8  # below that, a value such as "1" would blank out ordinary words


def redacted(text: str, url: str = "") -> str:
    """`text` less the user, password and query of any URL, the password of `url`, and the environment's secrets."""
    text = _QUERY.sub(r"\1", _USER.sub("", text))
    secrets = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    if user := _USER.search(url):
        secret = user[0][:-1].split(":", 1)[-1]
        secrets += [secret, unquote(secret)]
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text


def origin_of(url: str) -> tuple[str, str]:
    """A credential follows a link or a redirect only while this stays the same."""
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()
