"""Operators that mostly move data: copies, fills, look-ups and their gradients."""

from math import prod
from typing import Any

from reportgen.work.calls.tensors import Cost, Formula, Tensor, bytes_read, named


def _copy(target: Tensor, source: Tensor, *_: Any) -> Cost:
    return Cost(0, source.stored_bytes, target.bytes)


def _fill(target: Tensor, *_: Any) -> Cost:
    return Cost(0, 0, target.bytes)


def _rearrange(source: Tensor, *_: Any) -> Cost:
    return Cost(0, source.stored_bytes, source.bytes)


def _of_unknown_size(*_: Any) -> Cost:
    return Cost(0, None, None)


def _index_select(source: Tensor, along: Any, indices: Tensor, *_: Any) -> Cost:
    """The indices are not recorded, so they are taken to be distinct, as far as there are rows."""
    rows = source.shape[along]
    row = source.bytes // rows
    return Cost(0, indices.bytes + min(indices.elements, rows) * row, indices.elements * row)


def _embedding(table: Tensor, indices: Tensor, *_: Any) -> Cost:
    return _index_select(table, 0, indices)


def _embedding_bag(table: Tensor, indices: Tensor, offsets: Tensor, *options: Any) -> Cost:
    width, bags = table.shape[1], offsets.elements - (len(options) > 4 and options[4] is True)
    read = (_embedding(table, indices).read or 0) + offsets.bytes
    return Cost(indices.elements * width, read, bags * width * table.itemsize, table.dtype)


def _embedding_backward(incoming: Tensor, indices: Tensor, *options: Any) -> Cost:
    """The dense gradient writes every row of the table, whose number is the first scalar."""
    width, rows = incoming.shape[-1], [option for option in options if isinstance(option, int)]
    written = rows[0] * width * incoming.itemsize if rows else None
    return Cost(indices.elements * width, bytes_read(incoming, indices), written, incoming.dtype)


def _gather(source: Tensor, _along: Any, indices: Tensor, *_: Any) -> Cost:
    picked = indices.elements * source.itemsize
    return Cost(0, indices.stored_bytes + min(picked, source.stored_bytes), picked)


def _add_at(target: Tensor, _along: Any, indices: Tensor, source: Tensor, *_: Any) -> Cost:
    touched = min(source.bytes, target.bytes)
    return Cost(source.elements, bytes_read(indices, source) + touched, touched, target.dtype)


def _upsample(image: Tensor, size: list[int], *_: Any) -> Cost:
    return Cost(0, image.stored_bytes, prod(image.shape[:2]) * prod(size) * image.itemsize)


def _split_heads(packed: Tensor, bias: Tensor, *_: Any) -> Cost:
    """Adds the bias to the queries, keys and values, and scales the queries."""
    return Cost(packed.elements * 4 // 3, bytes_read(packed, bias), packed.bytes, packed.dtype)


FORMULAS: dict[str, Formula] = {
    "copy": _copy,
    **named("fill zero bernoulli normal uniform random exponential", _fill),
    **named("flip roll tril triu", _rearrange),
    **named("arange cat _cat index _unsafe_index", _of_unknown_size),
    "index_select": _index_select,
    "embedding": _embedding,
    **named("_embedding_bag _embedding_bag_forward_only", _embedding_bag),
    **named("embedding_dense_backward _embedding_bag_dense_backward", _embedding_backward),
    "gather": _gather,
    **named("index_add scatter_add", _add_at),
    "upsample_nearest2d": _upsample,
    "_transform_bias_rescale_qkv": _split_heads,
}
