"""`merge`, on shards made by hand."""

import shutil

import pytest

import reportgen
from reportgen.errors import InputError
from reportgen.results.resultset import ResultSet
from reportgen.results.shards import Shard, as_shard
from reportgen.results.store import Store
from tests.builders import case, compute_roof, memory_roof, result_set, samples_of

DEVICE = result_set().device
FINGERPRINT = {"suite": "aaaa", "plugins": "bbbb", "choice of cases or rounds": "cccc"}


def shard(number, of=2, *, tables=None, filters=(), positions=None, **changes):
    """Shard `number` holds the cases n=`number` and n=`number + of`, measured on host `h<number>`."""
    cases = [case(params={"n": n}, host=f"h{number}") for n in (number, number + of)]
    usual = {
        "label": f"part{number}",
        "host": f"h{number}",
        "created": f"2026-01-02T03:04:0{9 - number}.000Z",
        "commit": "c0ffee0000",
        "suite_file": "nightly.yaml",
        "fingerprint": FINGERPRINT,
        "elapsed_seconds": 10.0,
        "warnings": ["Everywhere.", Shard(number, of).notice],
    }
    manifest = result_set(**usual | changes).manifest
    manifest = as_shard(manifest, Shard(number, of), positions or [number - 1, number - 1 + of], list(filters))
    return ResultSet(manifest, {"cases": cases, "samples": samples_of(cases)} | (tables or {}))


def test_the_whole_is_in_the_suites_order_and_joins_the_series(tmp_path):
    whole = reportgen.merge(shard(2, warnings=["Everywhere.", "Here."], dirty=True), shard(1), output=tmp_path)
    assert [name[-3:] for name in whole.cases.case_id] == ["n=1", "n=2", "n=3", "n=4"]
    assert (list(whole.cases.host), len(whole.samples)) == (["h1", "h2", "h1", "h2"], 36)
    assert (whole.label, whole.series) == ("20260102-030407-c0ffee0-nightly-test-cpu", "nightly-test-cpu")
    manifest = whole.manifest
    assert manifest["warnings"] == ["Everywhere.", "For shard 2/2 on h2: Here."]
    assert (manifest["host"], manifest["dirty"], manifest["elapsed_seconds"]) == ("h1, h2", True, 20)
    assert manifest["command"] == "reportgen build suites/nightly.yaml" and "shard" not in manifest


def test_launches_are_numbered_anew_and_keep_their_work(tmp_path):
    def profiled(number):
        tables = {
            "kernels": [{"launch": n, "name": f"k{number}{n}", "workload": f"net{number}"} for n in range(2)],
            "kernel_work": [{"launch": 1, "flops": 100.0 * number}],
            "layers": [{"workload": f"net{number}", "layer": "head"}],
            "telemetry": [{"time": time - number, "power_watts": number} for time in (10.0, 20.0)],
        }
        return shard(number, tables=tables, workloads={f"net{number}": {"source": "model"}})

    whole = reportgen.merge([profiled(1), profiled(2)], output=tmp_path)
    assert list(whole.kernels.launch) == [0, 1, 2, 3]
    work = whole.kernel_work.merge(whole.kernels[["launch", "name"]])
    assert dict(zip(work.name, work.flops, strict=True)) == {"k11": 100, "k21": 200}
    assert list(whole.layers.workload) == list(whole.manifest["workloads"]) == ["net1", "net2"]
    assert list(whole.telemetry.time) == [8, 9, 18, 19]


@pytest.mark.parametrize(("dram", "warned"), [(21e9, False), (30e9, True)])
def test_each_roof_is_the_highest_reading(tmp_path, dram, warned):
    def with_roofs(number, flops, bandwidth):
        roofs = [compute_roof("vector/float32", flops), memory_roof("DRAM", bandwidth)]
        sweep = [{"method": "load", "working_set_bytes": 1e9, "value": bandwidth}]
        return shard(number, tables={"roofs": [*roofs, memory_roof("DRAM", 50e9, source="datasheet")], "sweep": sweep})

    whole = reportgen.merge(with_roofs(1, 102e9, 20e9), with_roofs(2, 100e9, dram), output=tmp_path)
    assert (sorted(whole.roofs.value), list(whole.sweep.value)) == ([dram, 50e9, 102e9], [dram])
    words = "DRAM: 50% higher for shard 2/2 on h2 than for shard 1/2 on h1"
    assert [words in warning for warning in whole.manifest["warnings"][1:]] == [True] * warned


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"fingerprint": FINGERPRINT | {"suite": "zzzz"}}, "different suites: nightly.yaml with digest aaaa .part1."),
        ({"of": 3}, r"2 shards \(part1\) and 3 shards \(part2\)"),
        ({"device": DEVICE | {"name": "Other"}}, r"unlike devices: name is Test CPU \(part1\) and Other \(part2\)"),
        ({"device": DEVICE | {"cores": 4}}, "unlike devices: cores is 2"),
        ({"versions": {"python": "3.11.7", "torch": "2.12.0"}}, "different versions: torch is 2.13.0"),
        ({"versions": {"python": "3.12.7", "torch": "2.13.0"}}, "different versions: python"),
        ({"settings": result_set().manifest["settings"] | {"rounds": 9}}, "different settings: rounds is 3"),
        ({"commit": "decade0000"}, "different commits: c0ffee0000 .part1. and decade0000"),
        ({"fingerprint": FINGERPRINT | {"plugins": "zzzz"}}, "plugins differ"),
        ({"fingerprint": FINGERPRINT | {"choice of cases or rounds": "z"}, "filters": ["mm"]}, "no filter .* and mm"),
        ({"fingerprint": FINGERPRINT | {"choice of cases or rounds": "z"}}, "different lists of cases"),
        ({"series": "other"}, "different series"),
        ({"positions": [0, 3]}, "overlap"),
        ({"positions": [1]}, "does not hold the cases of shard 2/2"),
        ({"positions": ["one", "two"]}, "damaged"),
    ],
)
def test_shards_of_different_runs_are_refused(tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        reportgen.merge(shard(1), shard(2, **changes), output=tmp_path)
    assert not Store(tmp_path).labels()


def test_small_differences_are_told(tmp_path):
    other = shard(
        2,
        versions={"python": "3.11.8", "torch": "2.13.0"},
        device=DEVICE | {"memory_bytes": 8 * 2**30 - 4096},
        commit=None,
        created="2026-01-03T03:04:08.000Z",
    )
    manifest = reportgen.merge(shard(1), other, output=tmp_path).manifest
    assert (manifest["versions"]["python"], manifest["commit"]) == ("3.11.7 or 3.11.8", None)
    _, python, commit, apart = manifest["warnings"]
    assert "python is 3.11.7" in python and "shard 2/2 on h2 ran outside" in commit and "24 hours apart" in apart


def test_missing_shards_are_named_with_their_command(tmp_path):
    with pytest.raises(InputError, match="shards 2/4, 4/4 are missing") as raised:
        reportgen.merge(shard(3, 4), shard(1, 4), output=tmp_path)
    assert raised.value.fix.endswith("reportgen run suites/nightly.yaml --shard 2/4")


def test_copies_count_once_but_two_measurements_are_refused(tmp_path):
    for number in (1, 2):
        Store(tmp_path / "downloads" / f"job{number}").save(shard(number))
    shutil.copytree(tmp_path / "downloads" / "job1", tmp_path / "downloads" / "copy")
    Store(tmp_path / "downloads" / "job1").save(result_set())
    whole = reportgen.merge(tmp_path / "downloads", output=tmp_path)
    assert len(whole.cases) == 4
    assert reportgen.merge(tmp_path / "downloads", output=tmp_path).label == whole.label
    with pytest.raises(InputError, match=r"shard 2/2 was measured twice: .*part2 and again"):
        reportgen.merge(tmp_path / "downloads", shard(2, label="again"), output=tmp_path)
    with pytest.raises(InputError, match="is not a shard"):
        reportgen.merge(whole.label, output=tmp_path)
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no shard"):
        reportgen.merge(tmp_path / "empty", output=tmp_path)
