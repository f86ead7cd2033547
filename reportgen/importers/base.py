"""What a reader of one format takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.results.schema import Rows


@dataclass
class Imported:
    """One file, or one workload folder. Its launches and its rounds are numbered from 0."""

    tables: dict[str, Rows]
    device: dict[str, Any] = field(default_factory=dict)  # this and the next two are as in the manifest
    versions: dict[str, str] = field(default_factory=dict)
    workloads: dict[str, dict[str, Any]] = field(default_factory=dict)
    created: str | None = None  # when it was measured, where the file says
    commit: str | None = None
    dirty: bool = False  # tracked files differed from that commit
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Format:
    name: str  # for --from
    title: str
    recognises: Callable[[Path, str], bool]  # from the path and the start of its text, which is "" for a folder
    read: Callable[[Path, str | None], Imported]  # from the path and --device. Raises InputError
