"""What the elementwise template computes. Names are known at compile time, so only one branch is compiled."""

import triton
import triton.language as tl


@triton.jit
def unary(x: tl.tensor, NAME: tl.constexpr) -> tl.tensor:
    """Any other name is the identity."""
    if NAME == "abs":
        x = tl.abs(x)
    elif NAME == "bitwise_not":
        x = ~x
    elif NAME == "cos":
        x = tl.cos(x)
    elif NAME == "erf":
        x = tl.erf(x)
    elif NAME == "exp":
        x = tl.exp(x)
    elif NAME == "gelu":
        x = 0.5 * x * (1 + tl.erf(x * 0.7071067811865476))
    elif NAME == "isinf":
        x = tl.abs(x) == float("inf")
    elif NAME == "isnan":
        x = x != x
    elif NAME == "neg":
        x = -x
    elif NAME == "reciprocal":
        x = 1 / x
    elif NAME == "relu":
        x = tl.where(x < 0, 0, x)
    elif NAME == "rsqrt":
        x = tl.rsqrt(x)
    elif NAME == "sigmoid":
        x = tl.sigmoid(x)
    elif NAME == "silu":
        x = x * tl.sigmoid(x)
    elif NAME == "sin":
        x = tl.sin(x)
    elif NAME == "tanh":
        x = _tanh(x)
    return x


@triton.jit
def binary(x: tl.tensor, y: tl.tensor, NAME: tl.constexpr) -> tl.tensor:
    """Any other name is addition."""
    if NAME == "bitwise_and":
        result = x & y
    elif NAME == "bitwise_or":
        result = x | y
    elif NAME == "div":
        result = x / y
    elif NAME == "eq":
        result = x == y
    elif NAME == "ge":
        result = x >= y
    elif NAME == "gt":
        result = x > y
    elif NAME == "le":
        result = x <= y
    elif NAME == "lt":
        result = x < y
    elif NAME == "max":
        result = tl.maximum(x, y)
    elif NAME == "min":
        result = tl.minimum(x, y)
    elif NAME == "mul":
        result = x * y
    elif NAME == "ne":
        result = x != y
    elif NAME == "pow":
        result = tl.exp2(y * tl.log2(x))  # the catalogue's bases are positive
    elif NAME == "rsub":
        result = y - x
    elif NAME == "sub":
        result = x - y
    else:
        result = x + y
    return result


@triton.jit
def half_chain(x: tl.tensor, y: tl.tensor, NAME: tl.constexpr) -> tl.tensor:
    """binary(unary(x), unary(y)), where the name is that of one of the two."""
    if NAME == "div":
        y += 1e-4
    return binary(unary(x, NAME), unary(y, NAME), NAME)


@triton.jit
def uniforms(seed: tl.tensor, start: tl.tensor, BLOCK: tl.constexpr) -> tl.tensor:
    """One number in [0, 1) for each element. The generator makes four at a time, and none is wasted."""
    first, second, third, fourth = tl.rand4x(seed, start // 4 + tl.arange(0, BLOCK // 4))
    return tl.interleave(tl.interleave(first, second), tl.interleave(third, fourth))


@triton.jit
def _tanh(x: tl.tensor) -> tl.tensor:
    """The closed form cancels near zero, so Taylor's series stands in there."""
    square = x * x
    series = x + x * square * (-1 / 3 + square * (2 / 15 + square * (-17 / 315 + square * (62 / 2835))))
    return tl.where(square < 1 / 256, series, 1 - 2 / (tl.exp(2 * x) + 1))
