"""Small benchmark logs, and importing them."""

import json

import reportgen


def imported(folder, files, **flags):
    """`files` maps names to text, bytes, or what to write as JSON."""
    for name, content in files.items():
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return reportgen.import_files([folder / name for name in files], output=folder / "output", **flags)


def times(results):
    return dict(zip(results.cases.case_id, results.cases.seconds, strict=True))


def warned(results):
    return "\n".join(results.manifest["warnings"])


def google(*rows, **context):
    return {"context": context, "benchmarks": [{"run_type": "iteration", "time_unit": "us"} | row for row in rows]}


def nvbench_state(device, seconds, *summaries, **axes):
    return {
        "name": f"Device={device} {axes}",
        "device": device,
        "axis_values": [
            {"name": name, "type": "string" if isinstance(value, str) else "int64", "value": str(value)}
            for name, value in axes.items()
        ],
        "summaries": [
            {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": str(seconds)}]},
            *summaries,
        ],
    }


def nvbench(devices, *states):
    return {
        "devices": [
            {"id": number, "name": name, "global_memory_bus_bandwidth": 5e11} for number, name in enumerate(devices)
        ],
        "benchmarks": [{"name": "scan", "states": list(states)}],
    }


def pytest_benchmark(*rows):
    return {
        "machine_info": {"node": "box", "cpu": {"brand_raw": "Some CPU"}},
        "commit_info": {"id": "abcdef0123", "dirty": True},
        "benchmarks": list(rows),
        "datetime": "2024-03-01T12:00:00+02:00",
    }


def flaggems_record(*entries, mode="kernel"):
    return {"op_name": "mm", "dtype": "torch.float16", "mode": mode, "level": "core", "result": list(entries)}


def flaggems_log(*records):
    return "".join(f"[INFO] {json.dumps(record)}\n" for record in records)
