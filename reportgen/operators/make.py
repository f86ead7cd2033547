"""`make`, the first argument of an operator's `inputs`."""

import math
import random
from collections.abc import Callable
from typing import Any

import torch

from reportgen.dtypes import canonical_dtype
from reportgen.units import Unit, format_value


class Make:
    """Seeded random tensors, by default of the case's dtype, on its device."""

    def __init__(
        self, dtype: torch.dtype, device: torch.device, seed: int, free_memory: Callable[[], float] = lambda: math.inf
    ) -> None:
        self.dtype = dtype
        self.device = device
        self.random = random.Random(seed)  # for choices that are not tensors
        self._generator = torch.Generator(device).manual_seed(seed)
        self._free_memory = free_memory

    def __call__(
        self, *shape: Any, dtype: torch.dtype | str | None = None, low: float | None = None, high: float | None = None
    ) -> torch.Tensor:
        """Uniform in [low, high): by default [-1, 1) for floats, and [-8, 8) for integers."""
        sizes = tuple(shape[0]) if len(shape) == 1 and isinstance(shape[0], tuple | list) else shape
        kind = getattr(torch, canonical_dtype(dtype) or dtype) if isinstance(dtype, str) else dtype or self.dtype
        self._check_room(math.prod(sizes) * kind.itemsize)
        if kind == torch.bool:
            return torch.empty(sizes, dtype=kind, device=self.device).random_(generator=self._generator)
        if kind.is_floating_point or kind.is_complex:
            # Drawn in float32 and rounded, since narrow types are drawn coarsely or not at all.
            values = torch.empty(sizes, dtype=kind if kind.itemsize >= 4 else torch.float32, device=self.device)
            return values.uniform_(*_range(low, high, 1), generator=self._generator).to(kind)
        start, stop = _range(0 if low is None and not kind.is_signed else low, high, 8)
        values = torch.empty(sizes, dtype=kind, device=self.device)
        return values.random_(math.ceil(start), math.ceil(stop), generator=self._generator)

    def _check_room(self, size: int) -> None:
        if size > 1 << 26 and size > (free := self._free_memory()):
            needed, left = (format_value(float(amount), Unit.BYTES) for amount in (size, free))
            raise MemoryError(f"one input needs {needed}, and {left} is free")


def _range(low: float | None, high: float | None, reach: float) -> tuple[float, float]:
    if low is None:
        low = -reach if high is None or high > -reach else high - reach
    if high is None:
        high = reach if low < reach else low + reach
    return low, high
