"""How long `reportgen --help` takes, beside a Python that does nothing."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median


def seconds(*command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    program = Path(sys.executable).with_name("reportgen")
    turns = [(seconds(program, "--help"), seconds(sys.executable, "-c", "")) for _ in range(15)]
    ours, bare = map(median, zip(*turns, strict=True))
    print(f"reportgen --help: {ours:.3f} s, {ours / bare:.1f} times a bare Python's {bare:.3f} s")
