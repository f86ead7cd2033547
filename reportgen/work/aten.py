"""FLOPs of torch's own operators, from their names and the shapes of their arguments."""

from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest
from math import prod
from typing import Any

from reportgen.work import Work, products, streams


class Shape(tuple[int, ...]):
    """A tensor among an operator's arguments."""


_MOVES = """
    _local_scalar_dense _to_copy _unsafe_view _reshape_alias alias arange as_strided bernoulli cat clone
    constant_pad_nd contiguous copy detach diagonal embedding empty empty_like empty_strided expand fill flip full
    full_like gather index index_select lift_fresh masked_fill new_empty new_empty_strided new_full new_ones
    new_zeros normal ones ones_like permute rand rand_like randn randn_like repeat reshape roll scalar_tensor
    scatter select select_backward slice slice_backward split split_with_sizes squeeze stack t transpose tril triu
    unbind unfold uniform unsqueeze view zero zeros zeros_like
"""
_FREE = frozenset(_MOVES.split())
_ONE_STEP = """
    acos asin atan atan2 bitwise_xor ceil clamp clamp_max clamp_min cosh erfc exp2 expm1 floor fmod hardtanh
    leaky_relu log log10 log1p log2 logical_and logical_not logical_or maximum minimum remainder round sgn sign sinh
    sqrt square tan threshold_backward trunc where
"""
NORMALISER_KINDS = {
    "_softmax": "softmax",
    "_safe_softmax": "softmax",
    "_log_softmax": "log_softmax",
    "native_layer_norm": "layer_norm",
    "native_group_norm": "group_norm",
    "native_batch_norm": "batch_norm",
    "cudnn_batch_norm": "batch_norm",
    "_fused_rms_norm": "rms_norm",
}
# Steps for each element of the broadcast inputs.
BROADCAST_STEPS: dict[str, int] = {
    **{name: steps.forward for name, steps in streams.POINTWISE.items()},
    **{f"{name}_backward": streams.POINTWISE[name].backward or 0 for name in ("gelu", "sigmoid", "silu", "tanh")},
    **dict.fromkeys(_ONE_STEP.split(), 1),
    **{"addcmul": 2, "addcdiv": 2, "lerp": 3, "native_dropout": 2, "native_dropout_backward": 2, "softplus": 3},
}
# Steps for each element of the first input.
FIRST_INPUT_STEPS: dict[str, int] = {
    **{name: steps.forward for name, steps in streams.REDUCTIONS.items() if name not in ("max", "min")},
    **{name: streams.NORMALISERS[kind].forward for name, kind in NORMALISER_KINDS.items()},
    **{
        f"{name}_backward{'_data' if 'softmax' in name else ''}": streams.NORMALISERS[kind].backward or 0
        for name, kind in NORMALISER_KINDS.items()
    },
    **dict.fromkeys(("amin", "any", "argmin", "cumprod", "cumsum", "avg_pool2d", "_adaptive_avg_pool2d"), 1),
    **{"linalg_vector_norm": 2, "logsumexp": 4, "std": 4, "var": 4, "var_mean": 4, "max_pool2d_with_indices": 1},
}


def count_flops(name: str, arguments: Sequence[Any]) -> Work | None:
    """`name` is as in `aten::addmm`, less the prefix. None where there is no count for it."""
    name = name.removesuffix("_")
    shapes = [argument for argument in arguments if isinstance(argument, Shape)]
    if name in _FREE:
        return Work(flops=0, unit="vector")
    if not shapes:
        return None
    if name in _PRODUCTS:
        return Work(flops=_PRODUCTS[name](*arguments), unit="vector" if name in ("mv", "addmv", "dot") else "matrix")
    if name.startswith("_scaled_dot_product_") and "math" not in name:
        return Work(flops=_attention(name.endswith("backward"), shapes, arguments), unit="matrix")
    if name in FIRST_INPUT_STEPS:
        return Work(flops=FIRST_INPUT_STEPS[name] * prod(shapes[0]), unit="vector")
    if name in BROADCAST_STEPS:
        elements = prod(max(sizes) for sizes in zip_longest(*map(reversed, shapes), fillvalue=1))
        return Work(flops=BROADCAST_STEPS[name] * elements, unit="vector")
    return None


def _product(left: Shape, right: Shape, *_: Any) -> int:
    return 2 * prod(left) * (right[-1] if len(right) > 1 else 1)


def _product_and_sum(bias: Shape, left: Shape, right: Shape, *_: Any) -> int:
    flops = _product(left, right)
    return flops + flops // (2 * max(left[-1], 1))


def _convolution(image: Shape, weight: Shape, bias: Any, stride: Any, padding: Any, dilation: Any, *rest: Any) -> int:
    if rest[0]:  # transposed: every input element meets its whole slice of the weight
        return 2 * prod(image) * prod(weight[1:])
    windows = [
        list(values) * (len(image) - 2) if len(values) == 1 else values for values in (stride, padding, dilation)
    ]
    outputs = image[0] * weight[0] * prod(map(products.convolved_size, image[2:], weight[2:], *windows))
    return 2 * outputs * prod(weight[1:]) + (outputs if isinstance(bias, Shape) else 0)


def _convolution_backward(incoming: Shape, image: Shape, weight: Shape, *rest: Any) -> int:
    transposed, wanted = rest[4], rest[-1]
    return 2 * prod(image if transposed else incoming) * prod(weight[1:]) * sum(map(bool, wanted[:2]))


def _attention(backward: bool, shapes: list[Shape], arguments: Sequence[Any]) -> float | None:
    query, key = shapes[1:3] if backward else shapes[:2]
    # Every variant takes the dropout probability just before `is_causal`.
    after_dropout = [after for before, after in pairwise(arguments) if isinstance(before, float)]
    causal = bool(after_dropout) and after_dropout[0] is True
    work = products.attention(prod(query[:-2]), 1, query[-2], key[-2], query[-1], causal, itemsize=0)
    return work.backward.flops if backward and work.backward else work.flops


_PRODUCTS: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("mm", "bmm", "mv", "dot", "_int_mm", "_scaled_mm"), _product),
    **dict.fromkeys(("addmm", "baddbmm", "addmv", "_addmm_activation"), _product_and_sum),
    "convolution": _convolution,
    "convolution_backward": _convolution_backward,
}
