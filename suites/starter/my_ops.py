"""A plugin: an operator of your own, and a second way to compute it."""

import torch

from reportgen import Operator, Work

swiglu = Operator(
    "swiglu",
    inputs=lambda make, rows, width: (make(rows, width), make(rows, width)),
    reference=lambda gate, up: torch.nn.functional.silu(gate) * up,
    work=lambda gate, up: Work(flops=5 * gate.numel(), bytes=3 * gate.nbytes),
)


@swiglu.impl("in_place", modes=["forward"])
def in_place(gate, up):
    return torch.nn.functional.silu(gate).mul_(up)
