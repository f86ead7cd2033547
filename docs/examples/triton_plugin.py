"""A Triton kernel of your own, as one more impl of the built-in `silu`."""

import torch
import triton
import triton.language as tl

from reportgen import builtin


@triton.jit
def silu_kernel(out, x, n, BLOCK: tl.constexpr):
    at = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, mask=at < n).to(tl.float32)
    tl.store(out + at, value * tl.sigmoid(value), mask=at < n)


@builtin("silu").impl("mine", device="gpu", dtypes=["float32", "float16", "bfloat16"], modes=["forward"])
def my_silu(x):
    out = torch.empty_like(x)
    silu_kernel[(triton.cdiv(x.numel(), 1024),)](out, x, x.numel(), BLOCK=1024)
    return out
