"""Convolutions without a bias, over square images with square kernels."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from reportgen.operators.catalogue.common import FLOATS
from reportgen.operators.make import Make
from reportgen.operators.operator import Operator, Unsupported
from reportgen.work import products


def _convolution(sides: int, convolve: Callable[..., torch.Tensor], size: int) -> Operator:
    def inputs(
        make: Make,
        batch: int,
        channels: int,
        size: int,
        filters: int,
        kernel: int = 3,
        stride: int = 1,
        padding: int = 0,
    ) -> tuple[Any, ...]:
        if padding < 0 or kernel > size + 2 * padding:
            raise Unsupported(f"a kernel of {kernel} does not fit a size of {size} with padding {padding}")
        return make(batch, channels, *[size] * sides), make(filters, channels, *[kernel] * sides), stride, padding

    return Operator(
        f"conv{sides}d",
        inputs=inputs,
        reference=lambda x, weight, stride, padding: convolve(x, weight, None, stride, padding),
        work=lambda x, weight, *window: products.convolution(x.shape, weight.shape, window[0], window[1], x.itemsize),
        family="conv",
        sizes={"batch": 4, "channels": 32, "size": size, "filters": 32},
        gpu_sizes={"batch": 64, "channels": 256, "size": size, "filters": 256},
        dtypes=FLOATS,
    )


OPERATORS = [_convolution(1, functional.conv1d, size=1024), _convolution(2, functional.conv2d, size=34)]
