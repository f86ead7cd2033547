"""Result sets made by hand, with round numbers, so that tests can work their expected values out by hand."""

import json
from collections.abc import Iterable

from reportgen.results.resultset import ResultSet
from reportgen.results.words import case_id

KIB, MIB = 2**10, 2**20
AWKWARD_NAMES = ["gemm<b>", "</script>", "$x$", "{{ 7*7 }}", "a|b", "=1+1", "注意力"]


def case(op="add", *, impl="eager", dtype="float32", mode="forward", params=None, status="ok", **columns):
    """A row of `cases`. By default 1 MFLOP and 100 MB in 10 ms: half of `ROOFS`' DRAM bandwidth."""
    params = {"n": 1024} if params is None else params
    row = {
        "case_id": case_id(op, impl, dtype, mode, params),
        "op": op,
        "family": "pointwise",
        "impl": impl,
        "dtype": dtype,
        "mode": mode,
        "params": json.dumps(params),
        "status": status,
        "flops": 1e6,
        "bytes": 1e8,
        "estimated": False,
        "arithmetic": "vector/float32",
        "cache": "warm",
    }
    if status == "ok":
        seconds = columns.get("seconds", 0.01) or 0.01
        row |= {
            "seconds": seconds,
            "seconds_low": seconds * 0.9,
            "seconds_high": seconds * 1.1,
            "host_seconds": seconds,
            "first_call_seconds": seconds * 3,
            "warm_call_seconds": seconds * 1.2,
            "checked": "float64 reference",
            "max_error": 1e-7,
        }
    return row | columns


def matmul(size, seconds, dtype="float32", **columns):
    item_size = {"float64": 8, "float32": 4, "int8": 1}.get(dtype, 2)
    work = {"flops": 2.0 * size**3, "bytes": 3.0 * item_size * size**2, "arithmetic": f"matrix/{dtype}"}
    params = dict.fromkeys("kmn", size)
    return case("mm", dtype=dtype, params=params, family="matmul", seconds=seconds, **(work | columns))


def compute_roof(arithmetic, value, source="measured"):
    name, dtype = arithmetic.split("/")
    return {"kind": "compute", "name": name, "dtype": dtype, "value": value, "source": source, "method": "fma"}


def memory_roof(level, value, capacity=None, source="measured"):
    return {"kind": "memory", "name": level, "value": value, "capacity_bytes": capacity, "source": source}


ROOFS = (
    compute_roof("vector/float32", 200e9),
    compute_roof("vector/float64", 100e9),
    compute_roof("matrix/float32", 150e9),
    compute_roof("matrix/bfloat16", 400e9),
    compute_roof("matrix/float16", 2e9),
    compute_roof("matrix/int8", 800e9),
    memory_roof("L1", 400e9, 64 * KIB),
    memory_roof("L2", 200e9, 2 * MIB),
    memory_roof("L3", 100e9, 32 * MIB),
    memory_roof("DRAM", 20e9),
)
SWEEP = tuple(
    {"method": "load", "working_set_bytes": size, "value": value}
    for sizes, value in [
        ((16 * KIB, 64 * KIB), 400e9),
        ((128 * KIB, 2 * MIB), 200e9),
        ((4 * MIB, 16 * MIB), 100e9),
        ((32 * MIB,), 80e9),
        ((64 * MIB, 512 * MIB), 20e9),
    ]
    for size in sizes
)


def samples_of(cases: Iterable[dict], rounds=3):
    """Three samples a round for each timed case: at 0.9, 1 and 1.1 times its time."""
    return [
        {"case_id": row["case_id"], "round": number, "clock": "host", "calls": 10, "seconds": row["seconds"] * factor}
        for row in cases
        if row.get("seconds")
        for number in range(rounds)
        for factor in (0.9, 1.0, 1.1)
    ]


def result_set(cases=(), *, roofs=ROOFS, sweep=(), samples=None, **manifest):
    """A CPU run of `cases`. Other keywords replace keys of the manifest."""
    cases = list(cases)
    usual = {
        "format_version": 1,
        "label": "v1",
        "series": "nightly-test-cpu",
        "created": "2026-01-02T03:04:05.000Z",
        "title": "Nightly",
        "command": "reportgen build suites/nightly.yaml",
        "device": {"kind": "cpu", "name": "Test CPU", "memory_bytes": 8 * 2**30, "memory_name": "DRAM", "cores": 2},
        "versions": {"python": "3.11.7", "torch": "2.13.0"},
        "settings": {"rounds": 3, "seconds": 0.05, "threads": 2, "cache": "warm", "tf32": False},
        "call_overhead_seconds": 1e-6,
    }
    samples = samples_of(cases) if samples is None else samples
    return ResultSet(usual | manifest, {"cases": cases, "roofs": roofs, "sweep": sweep, "samples": samples})


def nightly(**manifest):
    """A small run with one of everything: sizes, dtypes, no FLOPs, estimated work, a warning and each failure."""
    adds = [
        case(params={"n": n}, flops=float(n), bytes=12.0 * n, seconds=seconds)
        for n, seconds in [(256, 2e-6), (2**16, 8e-6), (2**20, 2e-4), (2**24, 0.0125)]
    ]
    return result_set(
        [
            *adds,
            matmul(100, 4e-5),
            matmul(1000, 0.0125),
            matmul(1000, 0.01, "bfloat16"),
            matmul(1000, 1.0, "float16", warnings="times still drifted after warm-up"),
            case("memcpy", family="movement", flops=0.0),
            case("swiglu", family="plugin", estimated=True, seconds=0.02),
            case("gelu", impl="broken", status="incorrect", message="error 0.5 is over the tolerance 1e-05"),
            case("gelu", impl="triton", status="unsupported", message="Triton needs a GPU"),
        ],
        sweep=SWEEP,
        **manifest,
    )
