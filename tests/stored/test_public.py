"""What people's scripts, suites and links rely on. public.txt is a floor: lines are added, and never removed."""

import json
import sys

import pytest

import reportgen
from reportgen import cli
from reportgen.cli import messages
from reportgen.results.store import Store
from tests.builders import case, result_set
from tests.stored.surface import FLOOR, surface


def test_nothing_public_is_lost(tmp_path):
    floor = FLOOR.read_text().splitlines()
    assert len(floor) > 600
    now = surface(tmp_path)
    assert [line for line in floor if line not in now] == []


@pytest.fixture
def exit_code(tmp_path, monkeypatch):
    for label, seconds, op in [("old", 0.01, "add"), ("slower", 0.03, "add"), ("unlike", 0.01, "mul")]:
        Store(tmp_path).save(result_set([case(op, seconds=seconds)], label=label))
    monkeypatch.setattr(messages, "log_to_stderr", lambda: None)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["reportgen", *line.split(), "-o", str(tmp_path)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code

    return run


def test_exit_codes(exit_code, monkeypatch):
    lines = ["compare slower old", "compare old slower", "show missing", "show --no-such-flag", "compare old unlike"]
    assert list(map(exit_code, lines)) == [0, 1, 2, 2, 3]
    monkeypatch.setitem(vars(reportgen), "show", lambda *_, **__: 1 / 0)
    assert exit_code("show old") == 4


def test_the_json_of_a_comparison(exit_code, capsys):
    exit_code("compare old slower --format json")
    report = json.loads(capsys.readouterr().out)
    (row,) = report["cases"]
    assert isinstance(report["summary"], dict) and row["low"] <= 3 <= row["high"]
    wanted = {"case_id": "add/eager/float32/forward/n=1024", "old_seconds": 0.01, "new_seconds": 0.03, "ratio": 3}
    assert {key: row[key] for key in wanted} == pytest.approx(wanted) and row["verdict"] == "slower"
