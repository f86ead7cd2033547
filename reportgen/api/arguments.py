"""Arguments that several verbs take."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from reportgen.errors import InputError
from reportgen.files import shipped
from reportgen.suite import values

Value = TypeVar("Value")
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
    return None if device is None else parsed(values.parse_device, device, "--device")


def fraction(threshold: float | str | None) -> float | None:
    return None if threshold is None else parsed(values.parse_threshold, threshold, "--threshold")


def duration(seconds: float | str, flag: str) -> float:
    return parsed(values.parse_duration, seconds, flag)


def parsed(parser: Callable[[str], Value], value: object, flag: str) -> Value:
    """A flag's value, read as a suite would read it."""
    try:
        return parser(str(value))
    except values.BadValueError as error:
        raise InputError(f"{flag}: {error.message}", error.fix) from error


def command_line(verb: str, suite: Place, flags: Mapping[str, Any]) -> str:
    """How to do this again. It is published, so it names no folder outside the working one."""

    def public(value: Any) -> str:
        return Path(value).name if Path(str(value)).is_absolute() else str(value)

    path = Path(os.path.relpath(suite))
    if path.parts[:1] == ("..",):
        path = Path(path.stem if Path(suite).parent == shipped("suites") else path.name)
    given = [(name, item) for name, value in flags.items() for item in (value if isinstance(value, list) else [value])]
    words = [word for name, value in given if value is not None for word in (f"--{name}", public(value))]
    return shlex.join(["reportgen", verb, path.as_posix(), *words])
