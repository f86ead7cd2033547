"""A plugin for the fake GPU."""

from pathlib import Path

import torch
import triton
import triton.language as tl

from reportgen import Operator, Work


def trial(call, quantiles):
    call()
    with Path(__file__).with_name("trials").open("a+") as file:
        file.write(".")
        return [{2: 1.0}.get(file.tell(), 5.0)] * 3  # only the second trial ever is fast


@triton.autotune([triton.Config({"BLOCK": block}, num_warps=8) for block in (32, 64, 128)], ["n"], do_bench=trial)
@triton.jit
def tuned_kernel(x, n, BLOCK: tl.constexpr):
    pass


@triton.jit
def plain_kernel(x, BLOCK: tl.constexpr, KIND: tl.constexpr):
    pass


def work(x):
    return Work(x.numel(), 2 * x.nbytes, "vector")


double = Operator("double", lambda make: (make(64),), lambda x: 2 * x, work)
grow = Operator("grow", lambda make: (make(64),), lambda x: x.mul_(2), work, mutates=[0])
anew = Operator("anew", lambda make: (make(64),), lambda x: 2 * x, work, fresh_inputs=True)
sines = Operator("sines", lambda make, n: (make(n),), torch.sin, work)
double.impl("synchronising")(lambda x: x * float(torch.tensor(2.0) + 0))
double.impl("all_escaping")(lambda x, out=torch.zeros(64): (out.numpy().__setitem__(..., 2 * x.numpy()), out)[1])  # noqa: B008
double.impl("half_escaping")(lambda x: torch.from_numpy(2 * x.numpy()) + 0)
double.impl("kills_the_profiler")(lambda x: (x.sin(), 2 * x)[1])
double.impl("other_stream")(lambda x: (x.cos(), 2 * x)[1])


@double.impl("tuned")
def tuned(x):
    tuned_kernel[(1,)](x, 64)
    plain_kernel[(1,)](x, BLOCK=16, KIND=tl.float32)
    with Path(__file__).with_name("used").open("a") as file:
        file.write(f"{tuned_kernel.best_config.kwargs['BLOCK']}\n")
    return 2 * x


@double.impl("faulting")
def faulting(x):
    raise RuntimeError("CUDA error: an illegal memory access was encountered")


@grow.impl("watchful")
def watchful(x):
    # Values that had been doubled before would lie outside the table.
    return x.mul_(torch.full((2,), 2.0)[x.abs().long()])
