import json

import pandas as pd
import pytest

from reportgen.errors import InputError
from reportgen.results.resultset import ResultSet
from reportgen.results.store import Store
from tests.builders import case, nightly, result_set


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.save(nightly())
    return store


def edit_manifest(store, **changes):
    path = store.root / "v1" / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_what_is_saved_comes_back_and_plain_pandas_reads_it(store):
    results = store.open("v1")
    pd.testing.assert_frame_equal(results.cases, nightly().cases)
    assert results.digest() == nightly().digest()
    assert results.kernels.empty and "name" in results.kernels
    assert pd.read_parquet(store.root / "v1" / "cases.parquet").seconds.isna().sum() == 2


def test_a_column_of_a_later_release_is_kept(store):
    saved = store.save(ResultSet(nightly(label="v2").manifest, {"cases": pd.DataFrame([case(joules=2.0)])}))
    assert saved.cases.joules.tolist() == [2.0]


def test_latest_goes_by_when_it_was_measured_and_needs_a_series(store):
    store.save(result_set(label="v1.9", created="2026-03-01T00:00:00Z"))
    store.save(result_set(label="v1.10", created="2026-03-01T01:00:00+02:00"))
    store.save(result_set(label="gate", series=None, created="2027-01-01T00:00:00Z"))
    assert store.open("latest").label == "v1.9"


def test_overwriting_must_be_asked_for_and_leaves_nothing_of_the_old(store):
    with pytest.raises(InputError, match="--overwrite"):
        store.save(result_set([case()]))
    assert len(store.save(result_set([case()]), overwrite=True).cases) == 1
    assert not (store.root / "v1" / "sweep.parquet").exists()
    assert [path.name for path in store.root.iterdir()] == ["v1"]


def test_a_label_that_differs_only_in_case_is_refused(store):
    with pytest.raises(InputError, match="letter case"):
        store.save(result_set(label="V1"), overwrite=True)


def test_a_mistyped_label_gets_a_suggestion(store):
    with pytest.raises(InputError, match="Did you mean 'v1'"):
        store.open("v11")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "format_version 2"),
        ({"format_version": "one"}, "not a reportgen manifest"),
        ({"created": "yesterday"}, "not a reportgen manifest"),
        ({"device": "cpu"}, "device has the wrong type"),
        ({"label": 7}, "not a reportgen manifest"),
        ({"label": "../x"}, "safe path segment"),
    ],
)
def test_a_bad_manifest_is_refused_and_does_not_hide_the_others(store, change, message):
    store.save(result_set(label="older", created="2025-01-01T00:00:00Z"))
    edit_manifest(store, **change)
    with pytest.raises(InputError, match=message):
        store.open("v1")
    assert store.open("latest").label == "older"


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-20]),
        lambda path: path.write_bytes(path.read_bytes()[:60] + b"XXXX" + path.read_bytes()[64:]),
        lambda path: pd.DataFrame({"seconds": ["quick"]}).to_parquet(path),
    ],
    ids=["missing", "empty", "truncated", "overwritten", "wrong type"],
)
def test_a_damaged_table_is_named(store, damage):
    damage(store.root / "v1" / "cases.parquet")
    results = store.open("v1")
    with pytest.raises(InputError, match=r"cases\.parquet is (damaged|missing)"):
        results["cases"]
    assert len(results.roofs) == 10
