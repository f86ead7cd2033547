"""Operators that move data and compute nothing. Their results must be exact."""

import torch

from reportgen.operators.catalogue.common import ANY, BY_LENGTH, BY_ROWS, FLOAT8
from reportgen.operators.operator import Operator
from reportgen.work import streams

OPERATORS = [
    Operator(
        "memcpy",
        inputs=lambda make, n: (make(n),),
        reference=torch.clone,
        work=lambda x: streams.movement(x.nbytes, x.nbytes),
        family="movement",
        dtypes=ANY + FLOAT8,
        differentiable=False,
        tolerance=0,
        **BY_LENGTH,
    ),
    Operator(
        "transpose",
        inputs=lambda make, rows, width: (make(rows, width),),
        reference=lambda x: x.t().clone(memory_format=torch.contiguous_format),
        work=lambda x: streams.movement(x.nbytes, x.nbytes),
        family="movement",
        dtypes=ANY + FLOAT8,
        tolerance=0,
        **BY_ROWS,
    ),
]
