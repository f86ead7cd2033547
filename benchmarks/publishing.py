"""Publishing onto a site of 365 books against one of 10, and what one book adds.

    python benchmarks/publishing.py BOOK    # the folder of a nightly book: output/site/books/LABEL

With BUCKET=s3://NAME it also publishes under that bucket, and leaves the files there.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np

import reportgen
from reportgen import ResultSet

TRIALS = 3


def output_with(book, numbers, output):
    """Copies of `book` under other labels. No two files are alike, so git can share none."""
    shutil.copytree(book.parents[1] / "assets", output / "site/assets")
    results, entry = reportgen.load(book), json.loads((book / "book.json").read_text())
    for number in numbers:
        copy = shutil.copytree(book, output / f"site/books/n{number}")
        facts = {"label": f"n{number}", "created": (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(number)).isoformat()}
        noise = np.random.default_rng(number).lognormal(0, 0.03, len(results.cases))
        cases = results.cases.assign(seconds=results.cases.seconds * noise)
        night = ResultSet(results.manifest | facts, dict(results) | {"cases": cases})
        for name in (*entry["pages"], *entry["files"]):
            with (copy / name).open("ab") as file:
                file.write(os.urandom(8).hex().encode())
        for name, content in night.files().items():
            (copy / "data" / name).write_bytes(content)
        (copy / "book.json").write_text(json.dumps(entry | facts | {"digest": night.digest()}))
    return output


def publish(flags, output):
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "reportgen", "publish", *flags, "-o", output], check=True, capture_output=True
    )
    return time.perf_counter() - start


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def main(book, scratch):
    hosts = {}
    for count in (10, 365):
        remote = scratch / f"{count}.git"
        subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
        hosts |= {("folder", count): [scratch / f"site{count}"], ("git", count): ["--git", remote]}
        if bucket := os.environ.get("BUCKET"):
            hosts["bucket", count] = [f"{bucket}/{scratch.name}-{count}"]
        earlier = output_with(book, range(count), scratch / "earlier")
        for key in [key for key in hosts if key[1] == count]:
            publish(hosts[key], earlier)
        shutil.rmtree(earlier)
    os.sync()
    before, times = size(scratch / "site365"), {key: [] for key in hosts}
    for number in range(400, 400 + TRIALS):
        output = output_with(book, [number], scratch / f"night{number}")
        for key, flags in hosts.items():
            times[key].append(publish(flags, output))
    for kind in dict.fromkeys(kind for kind, _ in hosts):
        few, many = median(times[kind, 10]), median(times[kind, 365])
        print(f"{kind}: {few:.2f} s onto 10 books, {many:.2f} s onto 365: {many / few:.2f} times (target: 3)")
    print(f"a book adds {(size(scratch / 'site365') - before) / TRIALS / 1e6:.2f} MB (target: 3)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
