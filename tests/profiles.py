"""Profiles made by hand, with round numbers."""

from reportgen.results.resultset import ResultSet
from tests.builders import compute_roof, memory_roof

GPU_ROOFS = (
    compute_roof("vector/float32", 1e12, "imported"),
    compute_roof("matrix/float16", 10e12, "imported"),
    compute_roof("matrix/int8", 20e12, "imported"),
    memory_roof("L2", 400e9, source="imported"),
    memory_roof("DRAM", 100e9, source="imported"),
)
MANGLED = "_ZN2my4gemmILi64EEEvPf"  # void my::gemm<64>(float*)


def launch(name="k", ms=1.0, work=None, **columns):
    """A row of `kernels`. `work` is its FLOPs by `unit/dtype`."""
    flops = None if work is None else sum(count for kind, count in work.items() if "int" not in kind)
    usual = {"workload": "net", "kind": "kernel", "device": "0", "estimated": False, "flops": flops}
    return usual | {"name": name, "seconds": ms and ms / 1000, "work": work or {}} | columns


def layer(path, type, host_ms, parent=None, mode="forward"):
    return {
        "workload": "net",
        "layer": path,
        "type": type,
        "mode": mode,
        "host_seconds": host_ms / 1000,
        "parent": parent,
    }


def profile(launches, layers=(), roofs=GPU_ROOFS, tables=None, **manifest):
    kernels = [row | {"launch": number} for number, row in enumerate(launches)]
    work = [
        {"launch": row["launch"], "unit": kind.split("/")[0], "dtype": kind.split("/")[1], "flops": flops}
        for row in kernels
        for kind, flops in row["work"].items()
    ]
    usual = {
        "format_version": 1,
        "label": "profiled",
        "series": "ncu-test-gpu",
        "created": "2026-01-02T03:04:05.000Z",
        "device": {"kind": "cuda", "name": "Test GPU", "memory_name": "HBM"},
        "imported": [{"file": "net.csv", "format": "ncu"}],
        "workloads": {"net": {"source": "ncu"}},
    }
    own = {"kernels": kernels, "kernel_work": work, "layers": layers, "roofs": roofs}
    return ResultSet(usual | manifest, own | (tables or {}))


def small_net(**manifest):
    """20 ms of kernels: 8 in fc forward, 6 in fc backward, 4 in act and 2 in no layer. A copy takes 50 more."""

    def moved(read, written):
        return {"bytes_dram_read": read, "bytes_dram_write": written, "bytes_dram": read + written}

    fc = {"layer": "net.fc", "mode": "forward"}
    launches = [
        launch(MANGLED, 6, {"matrix/float16": 39e9, "vector/float32": 1e9}, occupancy=0.5, **moved(6e7, 2e7), **fc),
        launch("bias", 2, {"vector/float32": 0.0}, occupancy=0.9, **moved(1e7, 1e7), **fc),
        launch("relu", 4, {"vector/float32": 1e8}, bytes_l2=4e8, **moved(1e8, 1e8), layer="net.act", mode="forward"),
        launch(MANGLED, 4, {"matrix/float16": 20e9}, **moved(1e7, 1e7), layer="net.fc", mode="backward"),
        launch("mystery", 2, layer="net.fc", mode="backward"),
        launch("fill", 2, {}, **moved(0.0, 1.8e8), device="1"),
        launch("Memcpy HtoD", 50, kind="memcpy", **fc),
    ]
    layers = [
        layer("net", "Net", 30),
        layer("net.fc", "Linear", 10, "net"),
        layer("net.act", "ReLU", 5, "net"),
        layer("net", "Net", 9, mode="backward"),
        layer("net.fc", "Linear", 9, "net", "backward"),
    ]
    return profile(launches, layers, **manifest)
