"""Two operators that models need in inference, and that the catalogue lacks."""

import torch
from torch.nn import functional

from reportgen import Operator, Work

batch_norm_inference = Operator(
    "batch_norm_inference",
    inputs=lambda make, batch, channels, size: (
        make(batch, channels, size),
        make(channels),
        make(channels, low=0.5, high=2),
        make(channels),
        make(channels),
    ),
    reference=functional.batch_norm,
    work=lambda x, *by_channel: Work(flops=2 * x.numel(), bytes=2 * x.nbytes + 4 * by_channel[0].nbytes),
    family="norm",
    sizes={"batch": 16, "channels": 64, "size": 1024},
    differentiable=False,
)

# The same `picks` elements of each of `rows` matrices, by row and column.
index = Operator(
    "index",
    inputs=lambda make, rows, picks: (
        make(rows, 2, picks),
        make(picks, dtype=torch.int64, low=0, high=2),
        make(picks, dtype=torch.int64, low=0, high=picks),
    ),
    reference=lambda x, first, second: x[:, first, second],
    work=lambda x, first, second: Work(flops=0, bytes=x.nbytes + first.nbytes + second.nbytes),
    family="movement",
    sizes={"rows": 1024, "picks": 64},
    differentiable=False,
    tolerance=0,
)
