"""One output element from the same element of each input."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import functional

from reportgen.operators.catalogue.common import BY_LENGTH, FLOATS, NUMBERS
from reportgen.operators.operator import Operator
from reportgen.work import streams

SIGNED, WIDE = (None, None), (-4, 4)


def _pointwise(name: str, reference: Callable[..., Any], dtypes: Sequence[str], *domains: tuple[Any, Any]) -> Operator:
    steps = streams.POINTWISE[name]
    return Operator(
        name,
        inputs=lambda make, n: tuple(make(n, low=low, high=high) for low, high in domains),
        reference=reference,
        work=lambda x, *others: streams.pointwise(steps, x.numel(), len(domains), x.itemsize),
        family="pointwise",
        dtypes=dtypes,
        differentiable=steps.backward is not None,
        **BY_LENGTH,
    )


OPERATORS = [
    _pointwise("add", torch.add, NUMBERS, SIGNED, SIGNED),
    _pointwise("gelu", functional.gelu, FLOATS, WIDE),
]
