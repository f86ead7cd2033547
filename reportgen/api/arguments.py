"""Arguments that several verbs take."""

import re
from collections.abc import Iterable
from pathlib import Path

from reportgen.errors import InputError
from reportgen.files import shipped

Place = str | Path
Words = str | Iterable[str] | None

STARTER = "suite.yaml"


def listed(words: Words) -> list[str]:
    return [words] if isinstance(words, str) else list(words or ())


def comma_listed(words: Words) -> list[str]:
    return [word for text in listed(words) for word in re.split(r"[,\s]+", text) if word]


def at_least_one(count: int | None, flag: str) -> None:
    if count is not None and count < 1:
        raise InputError(f"{flag} is {count}", "Give a whole number of 1 or more.")


def suite_path(suite: Place | None) -> Path:
    """A file; the name of a suite that ships with reportgen; or, given nothing, the starter suite."""
    if suite is None:
        if not Path(STARTER).exists():
            raise InputError(
                f"no suite was named, and there is no {STARTER} here", "Name one, or run `reportgen init`."
            )
        return Path(STARTER)
    own = {path.stem: path for path in shipped("suites").glob("*.yaml")}
    return own[str(suite)] if str(suite) in own and not Path(suite).is_file() else Path(suite)


def device_name(device: str | None) -> str | None:
    from reportgen.suite.values import parse_device

    try:
        return None if device is None else parse_device(device)
    except ValueError as error:
        raise InputError(f"--device: {getattr(error, 'message', error)}", getattr(error, "fix", "")) from error
