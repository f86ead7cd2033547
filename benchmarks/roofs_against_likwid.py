"""Each CPU roof over likwid-bench's best kernel for the same level, taken in turns. Needs `likwid-bench`."""

import re
import subprocess
import tempfile
from pathlib import Path

import reportgen

TURNS = 3


def likwid(kernel, working_set, threads, field):
    command = ["likwid-bench", "-t", kernel, "-W", f"N:{working_set // 1000}kB:{threads}", "-s", "0.3"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.search(rf"{field}:\s+([\d.]+)", printed)[1]) * 1e6


def likwid_roofs(results):
    isa = "avx512" if "AVX512" in results.device["isa"] else "avx"
    threads = results.manifest["settings"]["threads"]
    sizes = {
        row.name: int(row.capacity_bytes) // 2 for row in results.roofs.dropna(subset="capacity_bytes").itertuples()
    }
    found = {
        "vector float32": likwid(f"peakflops_sp_{isa}_fma", sizes["L1"], threads, "MFlops/s"),
        "vector float64": likwid(f"peakflops_{isa}_fma", sizes["L1"], threads, "MFlops/s"),
    }
    for level, size in (sizes | {"DRAM": 1 << 30}).items():
        kernels = [f"load_{isa}", f"copy_{isa}", f"stream_{isa}_fma"] + [f"stream_mem_{isa}"] * (level == "DRAM")
        found[level] = max(likwid(kernel, size, threads, "MByte/s") for kernel in kernels)
    return found


def main():
    ours, theirs = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder) / "roofs.yaml"
        suite.write_text("roofline: {dtypes: [float32]}\n")
        for _ in range(TURNS):
            results = reportgen.run(suite, output=folder)
            for row in results.roofs.fillna({"dtype": ""}).itertuples():
                ours.setdefault(f"{row.name} {row.dtype}".strip(), []).append(row.value)
            for name, value in likwid_roofs(results).items():
                theirs.setdefault(name, []).append(value)
    print(f"{'roof':16}{'reportgen':>10}{'likwid':>10}{'ratio':>8}   (G per second; best of {TURNS})")
    for name, values in theirs.items():
        print(f"{name:16}{max(ours[name]) / 1e9:10.1f}{max(values) / 1e9:10.1f}{max(ours[name]) / max(values):8.2f}")


if __name__ == "__main__":
    main()
