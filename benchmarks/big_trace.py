"""How long `reportgen import` takes on a large profiler trace, and how much memory, beside Holistic Trace Analysis.

    python benchmarks/big_trace.py --megabytes 1000 --hta /path/to/python

The trace is made here, in the profiler's own layout: steps of a transformer training on one GPU, with Python frames,
module calls, shapes, a backward thread and arrows. HTA needs an older pandas, so it gets a Python of its own:
`python -m venv hta && hta/bin/pip install HolisticTraceAnalysis 'pandas<3'`.
"""

import argparse
import gzip
import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

PROCESS, MAIN, AUTOGRAD, BLOCKS, WIDTH = 4100, 4100, 4177, 24, 1024
HEADER = {
    "schemaVersion": 1,
    "deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3", "totalGlobalMem": 85018279936, "numSms": 132}],
    "distributedInfo": {"backend": "nccl", "rank": 0, "world_size": 1},
    "baseTimeNanoseconds": 1751410836000000000,
}
KERNELS = {
    "mm": "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x{}x64_warpgroupsize1x1x1_execute_kernel__5x_cublas",
    "other": "void at::native::vectorized_elementwise_kernel<{}, at::native::(anonymous namespace)::{}_kernel_impl("
    "at::TensorIteratorBase&)::{{lambda(c10::BFloat16)#1}}, std::array<char*, 2ul> >(int, std::array<char*, 2ul>)",
}


class Writer:
    def __init__(self, file, one_line):
        self.file, self.one_line = file, one_line
        self.bytes = self.kernels = self.kernel_microseconds = 0
        self.now, self.thread, self.ids = 1419247332972.313, MAIN, itertools.count(1)
        self.write(json.dumps(HEADER)[:-1] + ', "traceEvents": [')
        self.write(json.dumps({"name": "process_name", "ph": "M", "pid": PROCESS, "tid": 0, "args": {"name": "py"}}))

    def write(self, text):
        self.bytes += self.file.write(text.encode())

    def event(self, args=None, **fields):
        fields = {"pid": PROCESS, "tid": self.thread} | fields | {"ts": round(fields["ts"], 3)}
        if self.one_line:
            self.write("," + json.dumps(fields | ({"args": args} if args else {}), separators=(",", ":")))
        else:
            more = f',\n    "args": {{\n      {json.dumps(args)[1:-1]}\n    }}' if args else ""
            self.write(f",\n  {{\n    {json.dumps(fields)[1:-1]}{more}\n  }}")

    @contextmanager
    def span(self, category, name, args=None):
        start, number = self.now, next(self.ids)
        self.now += 1.237
        yield number
        self.now += 0.711
        args = {"External id": number} | (args or {}) | {"Ev Idx": number}
        self.event(args, ph="X", cat=category, name=name, ts=start, dur=round(self.now - start, 3))
        self.now += 0.119

    def operator(self, name, *shapes, **more):
        strides = [[math.prod(shape[side + 1 :]) for side in range(len(shape))] for shape in shapes]
        described = {"Concrete Inputs": [""] * len(shapes), "Input type": ["c10::BFloat16"] * len(shapes)}
        described |= {"Input Strides": strides, "Input Dims": shapes}
        return self.span("cpu_op", name, {"Record function id": 0} | described | more)

    def launch(self, name, *shapes):
        """An operator with its allocation, its call to CUDA and its kernel."""
        with self.operator(f"aten::{name}", *shapes) as external:
            with self.operator("aten::empty"):
                pass
            link, start = next(self.ids), self.now
            ids = {"External id": external, "correlation": link}
            with self.span("cuda_runtime", "cudaLaunchKernel", ids | {"cbid": 211}):
                self.event(ph="s", id=link, ts=start, cat="ac2g", name="ac2g")
        kernel = KERNELS["mm" if "mm" in name else "other"].format(64 << link % 3, name)
        args = ids | {"queued": 0, "device": 0, "context": 1, "stream": 7, "registers per thread": 168}
        args |= {"shared memory": 0, "blocks per SM": 4.27, "warps per SM": 17.09, "grid": [564, 1, 1]}
        args |= {"block": [128, 1, 1], "est. achieved occupancy %": 27}
        self.event(args, ph="X", cat="kernel", name=kernel, pid=0, tid=7, ts=start + 9, dur=3.125)
        self.event(ph="f", id=link, pid=0, tid=7, ts=start + 9, cat="ac2g", name="ac2g", bp="e")
        self.kernels += 1
        self.kernel_microseconds += 3.125

    @contextmanager
    def module(self, name):
        with (
            self.span("python_function", f"nn.Module: {name}", {"Python parent id": 7, "Python module id": 0}),
            self.span("python_function", "torch/nn/modules/module.py(1755): _call_impl", {"Python parent id": 8}),
        ):
            yield

    def step(self, number):
        rows, tape = 8 * (128 + number % 384), []  # the length of the sequences varies
        data, weight, bias = [rows, WIDTH], [WIDTH, WIDTH], [WIDTH]
        linear = ("Linear", "linear", ("addmm", bias, data, weight), [("mm", data, weight)] * 2 + [("sum", data)])
        norm = ("LayerNorm", "layer_norm", ("native_layer_norm", data), [("native_layer_norm_backward", data, data)])
        gelu = ("GELU", "gelu", ("gelu", data), [("gelu_backward", data, data)])
        parts = [norm, linear, linear, linear, linear, norm, linear, gelu, linear]
        with self.span("user_annotation", f"ProfilerStep#{number}"):
            with self.module("Transformer_0"):
                for block in range(BLOCKS):
                    with self.module(f"Block_{block}"):
                        tape += [self.forward(block * len(parts) + place, *part) for place, part in enumerate(parts)]
            self.thread = AUTOGRAD
            for node in reversed(tape):
                self.backward(*node)
            self.thread = MAIN

    def forward(self, instance, kind, outer, inner, gradients):
        sequence = next(self.ids)
        with self.module(f"{kind}_{instance}"):
            self.event(ph="s", id=sequence, ts=self.now, cat="fwdbwd", name="fwdbwd")
            with self.operator(f"aten::{outer}", *inner[1:], **{"Sequence number": sequence, "Fwd thread id": 0}):
                with self.operator("aten::view", inner[1]):
                    pass
                self.launch(*inner)
        return f"{kind}Backward0", sequence, gradients

    def backward(self, name, sequence, gradients):
        links = {"Sequence number": sequence, "Fwd thread id": 1}
        with self.span("cpu_op", f"autograd::engine::evaluate_function: {name}", links):
            self.event(ph="f", id=sequence, ts=self.now, cat="fwdbwd", name="fwdbwd", bp="e")
            with self.span("cpu_op", name, links):
                for gradient in gradients:
                    self.launch(*gradient)


def make_trace(path, megabytes, one_line):
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        writer, steps = Writer(file, one_line), itertools.count(1)
        while writer.bytes < megabytes * 1e6:
            writer.step(next(steps))
        writer.write('], "traceName": "big.json"}')
    return writer


def measure(title, *command):
    """Memory is the peak of the process, or of it and its children together where that is more."""
    with tempfile.TemporaryFile() as log:
        start, peak, starved = time.perf_counter(), 0, False
        process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                if psutil.virtual_memory().available < 500e6:
                    starved = True
                    for member in family:
                        member.kill()
            time.sleep(0.1)
        seconds, (_, status, usage) = time.perf_counter() - start, ended
        peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
        print(f"{title}: {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {peak / 1e9:.2f} GB at most")
        if status:
            log.seek(0)
            print("  stopped unfinished: the machine ran out of memory" if starved else log.read().decode()[-2000:])
    return not status


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=float, default=1000, help="the size of the JSON")
    parser.add_argument("--one-line", action="store_true", help="no line breaks or spaces, so more events a megabyte")
    parser.add_argument("--gzip", action="store_true")
    parser.add_argument("--hta", metavar="PYTHON", help="a Python that has HolisticTraceAnalysis")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trace, output = Path(folder, "traces", "big.json.gz" if options.gzip else "big.json"), Path(folder, "output")
        trace.parent.mkdir()
        made = make_trace(trace, options.megabytes, options.one_line)
        print(f"{made.bytes / 1e6:,.0f} MB of JSON, {made.kernels:,} kernels")
        if not measure("reportgen import", sys.executable, "-m", "reportgen", "import", trace, "-o", output):
            sys.exit(1)
        if options.hta:
            load = "import sys; from hta.trace_analysis import TraceAnalysis; TraceAnalysis(trace_dir=sys.argv[1])"
            measure("Holistic Trace Analysis", options.hta, "-c", load, trace.parent)

        import reportgen  # only now, since a child's peak memory starts from its parent's

        kernels = reportgen.load("latest", output=output).kernels
        in_layers = kernels.groupby("layer").seconds.sum().sum()
        assert len(kernels) == made.kernels and math.isclose(in_layers, made.kernel_microseconds / 1e6, rel_tol=1e-9)
        print(f"the layers' kernels add up to the trace's {in_layers:.6f} s")


if __name__ == "__main__":
    main()
