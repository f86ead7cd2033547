"""One file of a site: from a folder, a web server or a bucket."""

import re
import time
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from reportgen.errors import InputError
from reportgen.limits import check_size, read_within
from reportgen.redact import redacted
from reportgen.units import binary_size

MOST_BYTES = 2**30
_TIMEOUT_SECONDS = 30
_PAUSES_SECONDS = (0.5, 2.0)
_ABSENT = (403, 404, 410)  # a bucket that may not be listed answers 403 for a file that it lacks


def is_url(name: object) -> bool:
    return isinstance(name, str) and re.match(r"(https?|s3|file)://", name, re.IGNORECASE) is not None


def fetch(folder: str, path: str) -> bytes | None:
    """None where there is no such file."""
    scheme = urlsplit(folder).scheme if is_url(folder) else ""
    if scheme in ("http", "https"):
        return _download(f"{folder}/{quote(path)}")
    if scheme == "s3":
        return _from_bucket(f"{folder}/{path}")
    try:
        return read_within(Path(unquote(urlsplit(folder).path) if scheme else folder, path), MOST_BYTES)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _from_bucket(url: str) -> bytes | None:
    from reportgen.buckets import bucket_system, using_bucket

    system = bucket_system()
    with using_bucket(url):
        try:
            check_size(system.size(url) or 0, MOST_BYTES, redacted(url))
            return bytes(system.cat_file(url))
        except FileNotFoundError:
            return None


def _download(url: str) -> bytes | None:
    from http.client import HTTPException
    from urllib.error import HTTPError

    for pause in (*_PAUSES_SECONDS, None):
        try:
            return _get(url)
        except HTTPError as error:
            if error.code in _ABSENT and not (error.code == 403 and urlsplit(url).username):
                return None
            cause, passing = f"HTTP {error.code} {error.reason}", error.code >= 500 or error.code == 429
        except (OSError, HTTPException, ValueError) as error:
            cause, passing = str(getattr(error, "reason", error)), not isinstance(error, ValueError)
        if pause is None or not passing:
            break
        time.sleep(pause)
    raise InputError(redacted(f"cannot fetch {url}: {cause}", url), "Check the address, and that the site is up.")


def _get(url: str) -> bytes | None:
    from base64 import b64encode
    from http.client import IncompleteRead
    from urllib.request import Request, urlopen

    parts = urlsplit(url)
    user, _, host = parts.netloc.rpartition("@")
    plain = parts._replace(netloc=host, path=quote(parts.path, safe="/%+")).geturl()
    request = Request(plain, headers={"User-Agent": "reportgen", "Cache-Control": "no-cache"})
    if user:
        request.add_unredirected_header("Authorization", f"Basic {b64encode(unquote(user).encode()).decode()}")
    with urlopen(request, timeout=_TIMEOUT_SECONDS) as answer:
        content: bytes = answer.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ValueError(f"it is over the limit of {binary_size(MOST_BYTES)}")
        if answer.length:
            raise IncompleteRead(content, answer.length)
    # Some hosts answer any path with their front page.
    return None if content.lstrip().startswith(b"<") else content
