import pytest

from reportgen.errors import InputError
from tests.traces.making import (
    AUTOGRAD,
    annotation,
    arrow,
    columns,
    host_microseconds,
    launch,
    module,
    node,
    operator,
    read,
    span,
)

FORWARD = [
    module("Net_0", 0, 100),
    module("ReLU_0", 5, 20),
    operator("aten::relu", 10, 10, sequence=7),  # needs no gradient, so the next operator has the same number
    module("Linear_0", 30, 40),
    operator("aten::linear", 35, 30, sequence=7),
    operator("aten::addmm", 40, 20, sequence=7),
    *launch("gemm", 45, 8),
]
BACKWARD = [operator("aten::mm", 210, 20, thread=AUTOGRAD), *launch("gemm_nt", 215, 16, AUTOGRAD)]


@pytest.mark.parametrize(
    "link", [[node("AddmmBackward0", 200, 50, 7)], [node("AddmmBackward0", 200, 50, 99), *arrow(1, 40, 202)]]
)
def test_backward_work_goes_to_the_forward_layer(tmp_path, link):
    trace = read(tmp_path, BACKWARD, link, FORWARD[::-1], annotation("ProfilerStep#8", 0, 300))
    assert columns(trace, "name op layer mode step seconds") == [
        ("gemm", "aten::addmm", "Net_0/Linear_0", "forward", 0, 8e-6),
        ("gemm_nt", "aten::mm", "Net_0/Linear_0", "backward", 0, 16e-6),
    ]
    assert host_microseconds(trace) == {
        ("Net_0", "forward"): 100,
        ("Net_0", "backward"): 50,
        ("Net_0/ReLU_0", "forward"): 20,
        ("Net_0/Linear_0", "forward"): 40,
        ("Net_0/Linear_0", "backward"): 50,
    }
    assert ("Net_0/Linear_0", "Linear", "Net_0") in columns(trace, "layer type parent", "layers")


def test_exact_names_come_before_modules(tmp_path):
    marks = [annotation('reportgen.layer:["net", "Net"]', 1, 98), annotation('reportgen.layer:["a/b", "Fc"]', 31, 38)]
    trace = read(tmp_path, FORWARD, BACKWARD, node("AddmmBackward0", 200, 50, 7), marks)
    assert columns(trace, "layer mode") == [("a/b", "forward"), ("a/b", "backward")]
    assert set(columns(trace, "layer type parent", "layers")) == {("net", "Net", None), ("a/b", "Fc", "net")}


def test_without_modules_annotations_and_then_operators_are_layers(tmp_path):
    plain = [event for event in FORWARD if event["cat"] != "python_function"]
    optimizer = [annotation("Optimizer.step#SGD.step", 300, 50), operator("aten::add_", 310, 9), *launch("add", 312, 1)]
    trace = read(tmp_path, plain, BACKWARD, node("AddmmBackward0", 200, 50, 7), optimizer)
    assert columns(trace, "layer mode") == [
        ("aten::linear", "forward"),
        ("aten::linear", "backward"),
        ("Optimizer.step#SGD.step", None),
    ]
    trace = read(tmp_path, plain, annotation("all", 0, 100), annotation("head", 30, 40))
    assert columns(trace, "layer") == [("all/head",)]
    assert "with_stack=True" in trace.workloads["net"]["notes"][0]


def test_a_checkpointed_module_keeps_its_path_and_its_time_counts_once(tmp_path):
    again = [node("CheckpointFunctionBackward", 190, 80, 7), module("Linear_0", 205, 30, AUTOGRAD)]
    trace = read(tmp_path, FORWARD, BACKWARD, again)
    assert columns(trace, "layer mode")[1] == ("Net_0/Linear_0", "backward")
    assert host_microseconds(trace)["Net_0", "backward"] == 80


def test_graph_kernels_share_a_call_and_an_early_kernel_has_none(tmp_path):
    replayed = [span("kernel", name, 6000, 2, 7, {"correlation": 50}) for name in "bc"]
    early = span("kernel", "early", 40, 3, 7, {"correlation": 3})
    trace = read(tmp_path, module("Net_0", 0, 100), launch("a", 50, 1), replayed, early)
    assert columns(trace, "name layer op") == [("early", None, None)] + [(name, "Net_0", None) for name in "abc"]
    assert "kept 1 launch with no operator" in trace.warnings[0]


def test_a_call_on_a_thread_of_the_runtimes_own_numbering_is_linked_by_id(tmp_path):
    product = span("cpu_op", "aten::mm", 40, 20, args={"External id": 5})
    trace = read(tmp_path, module("Net_0", 0, 100), product, launch("gemm", 45, 8, -77, args={"External id": 5}))
    assert columns(trace, "op layer") == [("aten::mm", "Net_0")]


def test_steps_count_from_0_on_the_host_only(tmp_path):
    steps = [annotation("ProfilerStep#10", 100, 100), annotation("ProfilerStep#9", 0, 100)]
    repeat = span("gpu_user_annotation", "ProfilerStep#11", 5000, 500, 7)
    trace = read(tmp_path, steps, repeat, *(launch("k", called, 1) for called in (50, 150, 250)))
    assert columns(trace, "step") == [(0,), (1,), (None,)]
    assert trace.workloads["net"]["steps"] == 2


def test_an_operators_work_is_counted_once_over_its_kernels(tmp_path):
    fill = launch("Memset (Device)", 11, 5, category="gpu_memset", args={"bytes": 64})
    upload = launch("Memcpy HtoD (Pageable -> Device)", 70, 5, category="gpu_memcpy", args={"bytes": 100})
    trace = read(
        tmp_path,
        operator("aten::mm", 10, 50, [4, 8], [8, 2]),
        fill,
        launch("gemm_tf32", 20, 3, args={"est. achieved occupancy %": 25}),
        operator("aten::add_", 30, 10, [4, 2], [4, 2]),
        launch("add", 32, 1, args={"est. achieved occupancy %": 0}),
        upload,
        operator("mine::fused", 80, 10, [4]),
        launch("fused", 82, 1),
        operator("aten::add", 90, 10, [5], [5], kind="long int"),
        launch("add", 92, 1),
    )
    assert columns(trace, "kind flops bytes_dram_read bytes_dram_write estimated occupancy") == [
        ("memset", 0, 0, 64, True, None),
        ("kernel", 96, 144, 24, True, 0.25),  # three quarters of 2·4·8·2, of 4·(32 + 16) and of 4·8
        ("kernel", 32, 48, 8, True, None),
        ("memcpy", 0, 0, 100, True, None),
        ("kernel", None, None, None, None, None),
        ("kernel", 0, 80, 40, True, None),
    ]
    work = [(1, "tf32", "matrix", 96), (2, "tf32", "matrix", 32), (5, "int64", "vector", 5)]
    assert columns(trace, "launch dtype unit flops", "kernel_work") == work


def test_on_a_cpu_the_operators_that_work_are_the_launches(tmp_path):
    trace = read(
        tmp_path,
        operator("aten::linear", 0, 900),
        operator("aten::t", 1, 5),
        operator("aten::addmm", 10, 500, [2], [4, 8], [8, 2]),
        operator("aten::expand", 11, 2),
        operator("aten::copy_", 15, 9, [4, 2], [4, 2]),
        operator("aten::sort", 1000, 700),
        operator("aten::copy_", 1010, 100, [3], [3]),
        operator("mine::wrapper", 2000, 60),
        operator("mine::leaf", 2005, 50),
        operator("aten::empty", 2006, 1),
    )
    assert columns(trace, "name seconds flops") == [
        ("aten::addmm", 500e-6, 128),
        ("aten::sort", 600e-6, None),
        ("aten::copy_", 100e-6, 0),
        ("mine::leaf", 50e-6, None),
    ]
    assert (trace.device, trace.workloads["net"]["launches_are"]) == ({"kind": "cpu"}, "operators")


def test_choosing_a_device(tmp_path):
    events = [launch("a", 10, 1), launch("b", 20, 1, args={"device": 1})]
    listed = [{"id": 0, "name": "NVIDIA T4"}, {"id": 1, "name": "NVIDIA L4"}]
    assert read(tmp_path, *events, deviceProperties=listed).device["name"] == "NVIDIA T4 and NVIDIA L4"
    assert read(tmp_path, *events, device="NVIDIA T4").device == {"kind": "cuda", "name": "NVIDIA T4"}
    for choice in ("1", "cuda:1", "l4"):
        trace = read(tmp_path, *events, deviceProperties=listed, device=choice)
        assert (columns(trace, "name device"), trace.device["name"]) == ([("b", "1")], "NVIDIA L4")
    with pytest.raises(InputError, match=r"0 \(NVIDIA T4\), 1 \(NVIDIA L4\)"):
        read(tmp_path, *events, deviceProperties=listed, device="2")
