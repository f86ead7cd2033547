"""Real benchmark logs, against the values that come with them."""

import json
import re

import pytest

import reportgen
from reportgen.results.schema import records
from tests.samples import expected, sample


def each_file(folder, tmp_path):
    for name, facts in expected(folder).items():
        results = reportgen.import_files(sample(folder, name), output=tmp_path)
        assert results.manifest["imported"][0]["format"] == folder.replace("kernel-timings", "csv")
        cases = [case | {"params": json.loads(case["params"])} for case in records(results.cases)]
        counts = results.samples.case_id.value_counts().to_dict()
        yield facts, results, [case | {"samples": counts.get(case["case_id"], 0)} for case in cases]


def check_counts(cases, facts):
    statuses = [case["status"] for case in cases]
    assert len({case["case_id"] for case in cases}) == len(cases) == facts["cases"]
    assert [statuses.count(status) for status in ("ok", "error", "unsupported")] == [
        facts.get(key, 0) for key in ("ok", "failed", "skipped")
    ]


def check_case(case, named, key="seconds"):
    if message := named.get("error") or named.get("skipped"):
        assert (case["message"], case["seconds"]) == (message, None)
    else:
        assert case["seconds"] == pytest.approx(named[key], rel=1e-9, abs=0)
        assert case["samples"] == named.get("samples", case["samples"])


def only(cases, **wanted):
    (found,) = [case for case in cases if all(case[key] == value for key, value in wanted.items())]
    return found


def test_flaggems(tmp_path):
    for facts, results, cases in each_file("flaggems", tmp_path):
        assert len(results.samples) == 2 * facts["rows"]
        assert results.cases.flops.isna().all() and not results.manifest["warnings"]
        for impl, key in (("flaggems", "seconds"), ("eager", "baseline_seconds")):
            check_counts([case for case in cases if case["impl"] == impl], facts)
            for named in facts["named"]:
                op, dtype, timing, shape = named["name"].split(" ", 3)
                params = json.loads(shape)
                if isinstance(params, list):
                    params = {"args": params[0], **params[1]} if "{" in shape else {"args": params}
                found = only(cases, op=op, impl=impl, dtype=dtype[6:], params=params | {"timing": timing})
                check_case(found, named, key)


def test_google_benchmark(tmp_path):
    for facts, _, cases in each_file("google-benchmark", tmp_path):
        check_counts(cases, facts)
        for named in facts["named"]:
            family, *parts = re.sub("/(manual_time|repeats:.*)", "", named["name"]).split("/")
            op, _, template = family.rstrip(">").partition("<")
            params = {"template": template} if template.startswith("CUDNN") else {}
            for place, part in enumerate(parts):
                key, _, value = part.rpartition(":")
                params[key or f"arg{place}"] = int(value)
            check_case(only(cases, op=op, params=params), named)


def test_nvbench(tmp_path):
    for facts, results, cases in each_file("nvbench", tmp_path):
        check_counts(cases, facts)
        assert results.roofs.empty
        for named in facts["named"]:
            op, _, *axes = named["name"].split()
            params = {key: 64 if value == "2^6" else value for key, value in (axis.split("=") for axis in axes)}
            check_case(only(cases, op=op, params=params | {"device": named.get("device", "Quadro GV100")}), named)


def test_pytest_benchmark(tmp_path):
    for facts, results, cases in each_file("pytest-benchmark", tmp_path):
        check_counts(cases, facts)
        assert not results.cases.case_id.str.contains("0x").any()
        for named in facts["named"]:
            op, _, test_id = named["name"].rstrip("]").partition("[")
            check_case(only([case for case in cases if case["params"].get("test_id", "") == test_id], op=op), named)


def test_kernel_timings(tmp_path):
    for facts, results, cases in each_file("kernel-timings", tmp_path):
        check_counts(cases, facts)
        assert len(results.samples) == facts["rows"]
        for series, rows in facts.get("rows_per_series", {}).items():
            assert results.samples.case_id.str.startswith(f"{series}/").sum() == rows
        for named in facts["named"]:
            assert results.device.get("name", "unknown") == named.get("device", "unknown")
            wanted = {key: value for key, value in named.items() if key not in ("seconds", "device")}
            check_case(only([case | case["params"] for case in cases], **wanted), named)
