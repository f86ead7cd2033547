import pytest

from reportgen.measure import host


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({"cpu.max": "250000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "max 100000"}, 16),
        ({"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_threads_follow_a_containers_limit(tmp_path, monkeypatch, files, threads):
    monkeypatch.setattr(host, "allowed_cpus", lambda: list(range(1000, 1016)))
    monkeypatch.setattr(host.psutil, "cpu_count", lambda logical: 16)
    assert host.default_threads(tree(tmp_path, files)) == threads


def test_free_memory_follows_a_containers_limit(tmp_path):
    assert host.free_memory(tree(tmp_path, {"memory.max": "5000", "memory.stat": "anon 1200\nfile 3000"})) == 3800


def test_private_caches_add_up_and_a_shared_one_counts_once(tmp_path):
    files = {}
    for cpu in (0, 1):
        indices = [
            (1, "Data", "48K", cpu),
            (1, "Instruction", "32K", cpu),
            (2, "Unified", "1M", cpu),
            (3, "Unified", "32768K", "0-1"),
        ]
        for index, values in enumerate(indices):
            names = (f"cpu{cpu}/cache/index{index}/{name}" for name in ("level", "type", "size", "shared_cpu_list"))
            files |= dict(zip(names, map(str, values), strict=True))
    found = host.caches([0, 1], tree(tmp_path, files))
    assert [(cache.name, cache.capacity_bytes) for cache in found] == [
        ("L1", 96 << 10),
        ("L2", 2 << 20),
        ("L3", 32 << 20),
    ]
