"""Normalisations with a learned weight and bias."""

from torch.nn import functional

from reportgen.operators.catalogue.common import BY_ROWS, FLOATS
from reportgen.operators.operator import Operator
from reportgen.work import streams

OPERATORS = [
    Operator(
        "layer_norm",
        inputs=lambda make, rows, width: (make(rows, width, low=-1, high=3), make(width), make(width)),
        reference=lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
        work=lambda x, weight, bias: streams.normaliser(
            streams.NORMALISERS["layer_norm"], x.numel(), x.itemsize, weight.numel(), bias.numel()
        ),
        family="norm",
        dtypes=FLOATS,
        **BY_ROWS,
    ),
]
