"""Requests to GitHub's REST API: the token, pages, redirects and rate limits."""

import json
import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import HTTPRedirectHandler, Request, build_opener

from reportgen.errors import IncompleteError, InputError
from reportgen.redact import origin_of, redacted

log = logging.getLogger(__name__)

TRIES = 5
_LONGEST_WAIT_SECONDS = 900
_TIMEOUT_SECONDS = 120
_NO_ANSWER = 599
_FIXES = {
    401: "Check GITHUB_TOKEN: it may have expired.",
    403: "The token needs `contents: write` on this repository.",
    404: "Check --github, and that the token has `contents: write` on that repository.",
}


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Message
    body: Any

    @property
    def words(self) -> str:
        body = self.body if isinstance(self.body, dict) else {}
        details = [
            str(item.get("message") or item.get("code")) for item in body.get("errors", ()) if type(item) is dict
        ]
        status = "no answer" if self.status == _NO_ANSWER else f"HTTP {self.status}"
        return redacted(": ".join([status, *filter(None, [body.get("message"), *details])]))


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> None:
        return None


class GitHub:
    def __init__(self, sleep: Callable[[float], None] = time.sleep, now: Callable[[], float] = time.time) -> None:
        self._token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError("--github needs a token", "Set GITHUB_TOKEN or GH_TOKEN to one with `contents: write`.")
        self.api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        if not self.api.startswith(("http://", "https://")):
            raise InputError("GITHUB_API_URL is not a web address", "Give one such as https://HOST/api/v3.")
        self.sleep, self._now = sleep, now

    def send(self, method: str, url: str, body: dict[str, Any] | bytes | None = None) -> Answer:
        """Waits out rate limits, and repeats what the server fumbled: but not a POST, which may have half worked."""
        for attempt in range(1, TRIES + 1):
            answer = self._once(method, url, body)
            moved = urljoin(url, answer.headers.get("Location", ""))
            if answer.status in (301, 302, 307, 308) and origin_of(moved) == origin_of(url):
                url = moved
                continue
            wait = self._rate_limit(answer, attempt)
            if wait is not None and (wait > _LONGEST_WAIT_SECONDS or attempt == TRIES):
                raise IncompleteError("GitHub's rate limit is spent", f"Run this again in {wait / 60:.0f} minutes.")
            if wait is None and (answer.status < 500 or method == "POST" or attempt == TRIES):
                break
            wait = 2.0 ** (attempt - 1) if wait is None else wait
            log.info("GitHub: %s; trying again in %.0f s", answer.words, wait)
            self.sleep(wait)
        return answer

    def pages(self, url: str, doing: str) -> Iterator[dict[str, Any]]:
        url += "?per_page=100"
        while origin_of(url) == origin_of(self.api):
            answer = self.send("GET", url)
            yield from succeeded(answer, doing, list)
            following = re.search(r'<([^>]+)>;\s*rel="next"', answer.headers.get("Link", ""))
            if following is None:
                return
            url = urljoin(url, following[1])
        raise InputError(f"cannot {doing}: the next page is on another host", "Check GITHUB_API_URL.")

    def _rate_limit(self, answer: Answer, attempt: int) -> float | None:
        if answer.status not in (403, 429):
            return None
        after, reset = (answer.headers.get(name, "") for name in ("Retry-After", "X-RateLimit-Reset"))
        if after.isdigit():
            return float(after)
        if answer.headers.get("X-RateLimit-Remaining") == "0" and reset.isdigit():
            return max(int(reset) - self._now(), 0) + 1
        return 60.0 * 2 ** (attempt - 1) if answer.status == 429 or "rate limit" in answer.words.lower() else None

    def _once(self, method: str, url: str, body: dict[str, Any] | bytes | None) -> Answer:
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/pdf" if isinstance(body, bytes) else "application/json",
            "User-Agent": "reportgen",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            try:
                reply = build_opener(_NoRedirects).open(
                    Request(url, content, headers, method=method), None, _TIMEOUT_SECONDS
                )
            except HTTPError as error:
                reply = error
            with reply:
                text = reply.read()
        except (OSError, HTTPException, ValueError) as error:
            return Answer(_NO_ANSWER, Message(), {"message": str(getattr(error, "reason", error))})
        try:
            return Answer(reply.status, reply.headers, json.loads(text))
        except ValueError:
            return Answer(reply.status, reply.headers, None)


def succeeded(answer: Answer, doing: str, kind: type = dict) -> Any:
    """The answer's body, or else an error that says what could not be done."""
    if answer.status >= 500:
        raise IncompleteError(f"cannot {doing}: {answer.words}", "Check GITHUB_API_URL, or run this again later.")
    if answer.status >= 300 or not isinstance(answer.body, kind):
        fix = _FIXES.get(answer.status, "Check GITHUB_API_URL." if answer.status < 400 else "")
        raise InputError(f"cannot {doing}: {answer.words}", fix)
    return answer.body
