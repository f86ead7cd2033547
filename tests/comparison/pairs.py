"""Old and new result sets whose ratios are round numbers."""

import json

from reportgen.results.resultset import ResultSet
from tests.builders import ROOFS, case, matmul, result_set

LATER = "2026-01-03T03:04:05.000Z"
SLOWER = "mm/eager/float32/forward/k=1000,m=1000,n=1000"
FASTER = "gelu/eager/float32/forward/n=1024"


def side(cases, wobble=0.002, **manifest):
    """Five rounds within `wobble` of each case's time; a case named noisy moves fifty times as much."""
    samples = [
        {"case_id": row["case_id"], "round": number, "clock": "host", "calls": 10}
        | {"seconds": row["seconds"] * jitter * (1 + step * wobble * (50 if row["op"] == "noisy" else 1))}
        for row in cases
        if row.get("seconds")
        for number, step in enumerate((-1, -0.5, 0, 0.5, 1))
        for jitter in (0.97, 1, 1.03)
    ]
    return result_set(cases, samples=samples, **manifest)


def later(cases, **manifest):
    return side(cases, **{"label": "v2", "created": LATER} | manifest)


def every_verdict():
    """mm takes twice as long, with twice the FLOPs, and gelu a quarter. torch has another version."""
    steady = [case(params={"n": n}, flops=n * 1e6) for n in (1, 2, 3)] + [case("noisy"), case("tight", threshold=0.02)]
    wrong = {"status": "incorrect", "message": "error 0.5 is over the tolerance 1e-05"}
    old = [matmul(1000, 0.025), case("gelu", seconds=0.04), case("relu"), case("silu", **wrong), case("gone")]
    new = [matmul(1000, 0.05, flops=4e9), case("gelu"), case("relu", **wrong), case("silu"), case("fresh", seconds=9.0)]
    still = [case("never", status="crashed", message="killed by SIGSEGV")]
    versions = {"python": "3.11.7", "torch": "2.14.0"}
    return side(old + steady + still), later(new + steady + still, versions=versions, commit="ab" * 20)


def with_kernels(results, launches):
    """`launches` holds a row of `kernels` for each launch."""
    return ResultSet(results.manifest, dict(results) | {"kernels": launches})


def kernels_only(factor, roofs=ROOFS, **manifest):
    """Eight kernels, the first of which takes `factor` times 1 ms."""
    names = ["_ZN2at6native13reduce_kernelILi512EEEvT_", *(f"void ns::kernel_{number}<float>()" for number in range(7))]
    launches = [
        {
            "name": name,
            "seconds": 1e-3 * jitter * (1 if number else factor),
            "flops": 1e6 * 2**number,
            "bytes_dram": 1e7,
        }
        for number, name in enumerate(names)
        for jitter in (0.9, 1, 1.1)
    ]
    return with_kernels(result_set(roofs=roofs, **manifest), launches)


def tuned(spills=0, **choice):
    return json.dumps({"triton": [{"kernel": "matmul_kernel", "choice": choice, "spills": spills}]})
