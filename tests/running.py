"""Running the real command line, and suites that finish quickly."""

import subprocess
import sys
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "reportgen"]
QUICK = "roofline: false\nmeasure: {rounds: 2, seconds: 0.003, threads: 1}\n"


def cli(*arguments, cwd=None, expect=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert expect is None or done.returncode == expect, done.stdout + done.stderr
    return done


def write_suite(folder, benchmarks, plugin=None, header=QUICK):
    folder.mkdir(parents=True, exist_ok=True)
    if plugin is not None:
        (folder / "ops.py").write_text(plugin.read_text() if isinstance(plugin, Path) else textwrap.dedent(plugin))
        header += "plugins: [ops.py]\n"
    (folder / "suite.yaml").write_text(f"{header}benchmarks:\n{textwrap.dedent(benchmarks)}")
    return folder / "suite.yaml"


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
