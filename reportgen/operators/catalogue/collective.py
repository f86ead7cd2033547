"""Collectives over `ranks` processes, each with `n` elements. Each is checked against the gathered inputs."""

from typing import Any

import torch
from torch import distributed

from reportgen.operators.catalogue.common import FLOATS
from reportgen.operators.make import Make
from reportgen.operators.operator import Operator, Unsupported
from reportgen.work import Work

_SHARED: dict[str, Any] = {
    "family": "collective",
    "sizes": {"n": 2**18, "ranks": 2},
    "gpu_sizes": {"n": 2**24, "ranks": 2},
    "dtypes": (*FLOATS, "int64", "int32", "int8"),
    "differentiable": False,
    "collective": True,
}


def _all_reduce(x: torch.Tensor) -> torch.Tensor:
    distributed.all_reduce(x)
    return x


def _all_to_all(x: torch.Tensor) -> torch.Tensor:
    received = torch.empty_like(x)
    distributed.all_to_all_single(received, x)
    return received


def _divisible(make: Make, n: int, ranks: int) -> tuple[torch.Tensor]:
    if n % ranks:
        raise Unsupported(f"{n} elements do not divide among {ranks} ranks")
    return (make(n),)


def _gathered(x: torch.Tensor) -> torch.Tensor:
    parts = [torch.empty_like(x) for _ in range(distributed.get_world_size())]
    distributed.all_gather(parts, x)
    return torch.stack(parts)


def _check_sum(output: torch.Tensor, x: torch.Tensor) -> None:
    parts = _gathered(x)
    # Each of the additions rounds a partial sum, which is at most the number of ranks.
    allowed = len(parts) ** 1.5 * torch.finfo(x.dtype).eps if x.is_floating_point() else 0
    expected = (parts.double() if x.is_floating_point() else parts).sum(0).to(x.dtype)
    torch.testing.assert_close(output, expected, rtol=0, atol=allowed)


def _check_exchange(output: torch.Tensor, x: torch.Tensor) -> None:
    parts = _gathered(x)
    expected = parts.view(len(parts), len(parts), -1)[:, distributed.get_rank()].reshape(-1)
    torch.testing.assert_close(output, expected, rtol=0, atol=0)


def _work(x: torch.Tensor, additions: float = 0) -> Work:
    """One rank's buffer, as is customary: bytes over time is then the algorithm bandwidth."""
    return Work(flops=additions, bytes=x.nbytes, unit="link")


OPERATORS = [
    Operator(
        "all_reduce",
        inputs=lambda make, n, ranks: (make(n),),
        reference=_all_reduce,
        work=lambda x: _work(x, additions=len(x) * (1 - 1 / distributed.get_world_size())),
        mutates=[0],
        check=_check_sum,
        **_SHARED,
    ),
    Operator("all_to_all", inputs=_divisible, reference=_all_to_all, work=_work, check=_check_exchange, **_SHARED),
]
