"""Matrix products."""

from typing import Any

import torch
from torch.nn import functional

from reportgen.operators.catalogue.common import FLOATS
from reportgen.operators.operator import Operator
from reportgen.work import products

_CUBE: dict[str, Any] = {"sizes": {"m": 512, "n": 512, "k": 512}, "gpu_sizes": {"m": 4096, "n": 4096, "k": 4096}}

OPERATORS = [
    Operator(
        "mm",
        inputs=lambda make, m, n, k: (make(m, k), make(k, n)),
        reference=torch.mm,
        work=lambda a, b: products.matmul(a.shape[0], b.shape[1], a.shape[1], a.itemsize),
        family="matmul",
        dtypes=FLOATS,
        **_CUBE,
    ),
    Operator(
        "linear",
        inputs=lambda make, m, n, k: (make(m, k), make(n, k), make(n)),
        reference=functional.linear,
        work=lambda x, weight, bias: products.matmul(len(x), len(weight), x.shape[1], x.itemsize, bias=len(bias)),
        family="matmul",
        dtypes=FLOATS,
        **_CUBE,
    ),
]
