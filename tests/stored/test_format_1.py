"""format-1/ is a real run of suite.yaml by the first release. Every later one must read it, so it is never made again:
a new format gets a folder of its own."""

import json

import pandas as pd
import pytest

import reportgen
from reportgen.results.resultset import ResultSet
from reportgen.results.schema import records
from tests.stored.surface import STORED

DIGEST = "5a297ad0423c5c8a2bbabd89de5c73345511c9b6b9d5bc7f920d8672a7ed3eca"


def test_it_is_still_the_same_result_set():
    """Hosts know a book by its digest, so another would make every published book look changed."""
    assert reportgen.load(STORED).digest() == DIGEST


def test_each_table_opens_as_plain_pandas_reads_it():
    results = reportgen.load(STORED)
    names = [path.stem for path in STORED.glob("*.parquet")]
    assert {"cases", "samples", "roofs", "sweep", "kernels", "kernel_work", "layers", "predictions"} <= set(names)
    for name in names:
        plain = pd.read_parquet(STORED / f"{name}.parquet")
        assert records(results[name][plain.columns]) == records(plain)


def test_it_renders(tmp_path):
    book = reportgen.render(STORED, output=tmp_path, pdf=False)
    pages = json.loads((book / "book.json").read_text())["pages"]
    assert {f"{name}.html" for name in ("index", "roofline", "layers", "kernels", "accuracy")} <= set(pages)
    assert (book / "data" / "cases.parquet").read_bytes() == (STORED / "cases.parquet").read_bytes()
    assert "EmbeddingBag" in (book / "layers.html").read_text()


def test_it_is_a_baseline_for_what_is_stored_today(tmp_path):
    old, slowed = reportgen.load(STORED), "add/eager/float32/forward/n=4096"
    tables = {}
    for name in ("cases", "samples"):
        tables[name] = old[name].copy()
        times = [column for column in ("seconds", "seconds_low", "seconds_high", "host_seconds") if column in old[name]]
        tables[name].loc[old[name].case_id == slowed, times] *= 10
    new = ResultSet(old.manifest | {"label": "today"}, dict(old) | tables)
    changes = {change.case_id: change for change in reportgen.compare(STORED, new, output=tmp_path).changes}
    assert [case for case, change in changes.items() if change.verdict == "slower"] == [slowed]
    assert changes[slowed].ratio == pytest.approx(10)
