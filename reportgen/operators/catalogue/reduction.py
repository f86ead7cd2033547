"""Reductions over each row of a matrix."""

import torch

from reportgen.operators.catalogue.common import BY_ROWS, FLOATS
from reportgen.operators.operator import Operator
from reportgen.work import streams

OPERATORS = [
    Operator(
        "sum",
        inputs=lambda make, rows, width: (make(rows, width),),
        reference=lambda x: torch.sum(x, -1),
        work=lambda x: streams.reduction(streams.REDUCTIONS["sum"], x.shape[0], x.shape[1], x.itemsize),
        family="reduction",
        dtypes=FLOATS,
        **BY_ROWS,
    ),
    Operator(
        "softmax",
        inputs=lambda make, rows, width: (make(rows, width, low=-4, high=4),),
        reference=lambda x: torch.softmax(x, -1),
        work=lambda x: streams.normaliser(streams.NORMALISERS["softmax"], x.numel(), x.itemsize),
        family="reduction",
        dtypes=FLOATS,
        **BY_ROWS,
    ),
]
