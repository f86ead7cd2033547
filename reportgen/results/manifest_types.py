"""The type of each key of a manifest that something relies on. Any may be null or absent, and others may be added."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

_Amount = Annotated[float, Meta(ge=0, le=1e30)]


class _Device(Struct):
    kind: str | None = None
    name: str | None = None
    memory_name: str | None = None
    memory_bytes: _Amount | None = None
    cores: _Amount | None = None
    models: list[str] | None = None


class _Settings(Struct):
    rounds: _Amount | None = None
    seconds: _Amount | None = None
    threads: _Amount | None = None
    flush_bytes: _Amount | None = None
    cache: str | None = None


class _Roofline(Struct):
    levels: list[str] | str | None = None
    dtypes: list[str] | str | None = None


class _Model(Struct):
    name: str
    model: str


class _Suite(Struct):
    roofline: _Roofline | bool | None = None
    models: list[_Model] | None = None


class _Call(Struct):
    name: str
    count: _Amount
    op: str | None
    dtype: str | None
    mode: str | None
    params: dict[str, Any] | None
    flops: _Amount | None
    bytes: _Amount | None


class _Calls(Struct):
    operators: list[_Call]
    host_calls: _Amount


class _Workload(Struct):
    source: str | None = None
    case_id: str | None = None
    steps: _Amount | None = None
    profiler_slowdown: _Amount | None = None
    notes: list[str] | None = None
    calls: _Calls | None = None


class _File(Struct):
    file: str | None = None
    format: str | None = None


class _Manifest(Struct):
    title: str | None = None
    command: str | None = None
    suite: _Suite | None = None
    device: _Device | None = None
    versions: dict[str, Any] | None = None
    settings: _Settings | None = None
    warnings: list[str] | None = None
    tables: list[str] | None = None
    call_overhead_seconds: _Amount | None = None
    elapsed_seconds: _Amount | None = None
    workloads: dict[str, _Workload] | None = None
    imported: list[_File] | None = None
    defaults: dict[str, dict[str, Any]] | None = None
    fingerprint: dict[str, str] | None = None
    paired: dict[str, Any] | None = None


def check_types(manifest: dict[str, Any]) -> None:
    """Raises TypeError, naming the key."""
    try:
        msgspec.convert(manifest, _Manifest)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).rpartition(" - at ")
        raise TypeError(f"{key.strip('`$.')} has the wrong type or value ({cause})") from None
