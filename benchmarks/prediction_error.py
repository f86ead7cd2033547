"""Held-out error of the performance models on tables of timings, through `import` and `fit`.

python benchmarks/prediction_error.py CSV...
"""

import sys
import tempfile
import time
from pathlib import Path

import reportgen

for path in map(Path, sys.argv[1:]):
    with tempfile.TemporaryDirectory() as output:
        results, start = reportgen.import_files([path], output=output), time.perf_counter()
        errors = reportgen.fit(results, output=output)
    best = errors[errors.model == "best"]
    large = best[best.cases >= 50]
    held = (best.held * best.cases).sum() / best.cases.sum()
    print(f"{path.name}: {len(best)} groups in {time.perf_counter() - start:.0f} s; intervals held {held:.1%}")
    print(f"  GMAE: median {best.gmae.median():.2%}, worst {best.gmae.max():.2%}, of 50 or more {large.gmae.max():.2%}")
    print("  median by model:", *(f"{name} {own.median():.2%}," for name, own in errors.groupby("model").gmae))
