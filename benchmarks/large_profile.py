"""How long the book of a large profile takes, and how large it is."""

import argparse
import random
import tempfile
import time
from pathlib import Path

import reportgen
from reportgen.results.resultset import ResultSet
from reportgen.work.datasheet import datasheet_rows

DEVICE = "NVIDIA H100 80GB HBM3"


def large_profile(kernels: int, layers: int, launches: int) -> ResultSet:
    """Names of some 600 characters that differ only near their end, in blocks of ten layers."""
    chance = random.Random(0)
    functor = "at::native::BinaryFunctor<float, c10::complex<double>, at::detail::Array<char*, 3> >, " * 6
    names = [f"void at::native::elementwise_kernel<128, {functor}Tile<{n}> >(int, float*)" for n in range(kernels)]
    speeds = [(10 ** chance.uniform(-1, 3), chance.uniform(0.05, 0.9), chance.lognormvariate(-11, 1.5)) for _ in names]
    blocks = [f"model.blocks.{n // 10}" for n in range(layers)]
    paths = [f"{block}.part{n % 10}" if n % 10 else block for n, block in enumerate(blocks)]
    rows = []
    for launch in range(launches):
        intensity, share, seconds = speeds[launch % kernels]
        flops = share * min(67e12, intensity * 3.35e12) * seconds
        size = flops / intensity
        where = {"launch": launch, "workload": "large", "layer": paths[launch % layers], "mode": "forward"}
        moved = {"bytes_dram_read": size * 0.7, "bytes_dram_write": size * 0.3, "bytes_l2": size * 2}
        rows.append(where | moved | {"name": names[launch % kernels], "seconds": seconds, "flops": flops})
    tables = {
        "kernels": rows,
        "kernel_work": [row | {"unit": "vector", "dtype": "float32"} for row in rows],
        "layers": [
            {"workload": "large", "layer": path, "mode": "forward", "type": f"Type{n % 10}"}
            | ({"parent": block, "host_seconds": 1e-3} if n % 10 else {"host_seconds": 1e-2})
            for n, (path, block) in enumerate(zip(paths, blocks, strict=True))
        ],
        "roofs": datasheet_rows(DEVICE),
    }
    manifest = {"format_version": 1, "label": "large", "created": "2026-01-01T00:00:00Z", "device": {"name": DEVICE}}
    return ResultSet(manifest, tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=5000)
    parser.add_argument("--layers", type=int, default=3000)
    parser.add_argument("--launches", type=int, default=200_000)
    parser.add_argument("--output", type=Path, help="Keep the book here.")
    options = parser.parse_args()
    results = large_profile(options.kernels, options.layers, options.launches)
    with tempfile.TemporaryDirectory() as scratch:
        for pdf in (False, True):
            start = time.perf_counter()
            folder = reportgen.render(results, output=options.output or scratch, pdf=pdf)
            print(f"{'site and PDF' if pdf else 'site'}: {time.perf_counter() - start:.1f} s")
        for name in ("roofline.html", "layers.html", "kernels.html", "book.pdf"):
            print(f"{name}: {(folder / name).stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
