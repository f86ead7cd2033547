"""Scaled dot-product attention."""

from typing import Any

import torch
from torch.nn import functional

from reportgen.operators.catalogue.common import FLOATS
from reportgen.operators.make import Make
from reportgen.operators.operator import Operator, Unsupported
from reportgen.work import Work, products


def _inputs(
    make: Make, batch: int, heads: int, length: int, width: int, causal: bool = False, decode: bool = False
) -> tuple[Any, ...]:
    """With `decode`, one new query attends to `length` cached keys."""
    if causal and decode:
        raise Unsupported("a decoding step sees every key: leave `causal` out")
    # Scores must vary, or the plain mean of the values would pass for attention.
    query = make(batch, heads, 1 if decode else length, width, low=-2, high=2)
    return query, make(batch, heads, length, width, low=-2, high=2), make(batch, heads, length, width), causal


def _work(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, causal: bool) -> Work:
    batch, heads, queries, width = query.shape
    return products.attention(batch, heads, queries, key.shape[2], width, causal, query.itemsize)


OPERATORS = [
    Operator(
        "attention",
        inputs=_inputs,
        reference=lambda q, k, v, causal: functional.scaled_dot_product_attention(q, k, v, is_causal=causal),
        work=_work,
        family="attention",
        sizes={"batch": 1, "heads": 8, "length": 256, "width": 64},
        gpu_sizes={"batch": 4, "heads": 32, "length": 2048, "width": 128},
        dtypes=FLOATS,
    )
]
