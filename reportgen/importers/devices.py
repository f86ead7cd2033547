"""Devices by name: choosing among a file's, and telling whether two files share one."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from reportgen.errors import InputError

UNNAMED = "an unnamed device"

_MAKERS = re.compile(r"\b(nvidia|tesla|geforce|amd|instinct)\b|[\W_]")


def model_of(name: str) -> str:
    """The same for `Tesla V100-SXM2` and `v100 sxm2`."""
    return _MAKERS.sub("", name.casefold()) or name


def choose(names: Mapping[str, str], wanted: str, path: Path) -> list[str]:
    """The keys of the devices that `--device` picks: by key, by name, or by a piece of one model's name."""
    if wanted.removeprefix("cuda:") in names:
        return [wanted.removeprefix("cuda:")]
    model = model_of(wanted)
    found = [key for key, name in names.items() if model_of(name) == model]
    if not found and not wanted.isdigit():
        found = [key for key, name in names.items() if model in model_of(name)]
    if len({model_of(names[key]) for key in found}) != 1:
        offered = [key if key == name else f"{key} ({name})" for key, name in list(names.items())[:20]]
        problem = "several devices that match" if found else "no device"
        raise InputError(f"{path} has {problem} {wanted!r}", f"Give --device one of: {', '.join(offered)}.")
    return found


def named(wanted: str | None, path: Path) -> dict[str, Any]:
    """Where a file names no device, `--device` does."""
    if wanted and re.fullmatch(r"(cuda:)?\d+", wanted):
        raise InputError(
            f"{path} does not say which device it ran on, so there is no device {wanted} to choose",
            'Leave --device out, or give it the name: --device "NVIDIA H100 80GB HBM3".',
        )
    return {"name": wanted} if wanted else {}


def several(names: Iterable[str]) -> dict[str, Any]:
    """The manifest's `device` for these. `models` is there only if they are unlike."""
    models = list({model_of(name): name for name in names}.values())
    if len(models) < 2:
        return {"name": models[0]} if models else {}
    name = f"{', '.join(models[:-1])} and {models[-1]}" if len(models) < 4 else f"{len(models):,} devices"
    return {"name": name, "models": models}
