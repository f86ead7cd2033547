"""Tiles for kernels built on `tl.dot`, and which of them suit this GPU."""

from collections.abc import Callable, Iterable

import torch
import triton
from triton.runtime import driver

_AMD_STAGES = 2  # its 64 KiB of shared memory hold no deeper pipeline


def tile_configs(*tiles: tuple[int, int, int, int]) -> list[triton.Config]:
    """From (rows, columns, warps, stages on NVIDIA), largest first. Each also comes with AMD's number of stages."""
    return [
        triton.Config({"BLOCK_M": rows, "BLOCK_N": columns}, num_warps=warps, num_stages=depth)
        for rows, columns, warps, stages in tiles
        for depth in (stages, _AMD_STAGES)
    ]


def suitable(
    configs: Iterable[triton.Config], rows: int, shared_bytes: Callable[[int, int, int], int]
) -> list[triton.Config]:
    """Those that the rows fill and that fit, by `shared_bytes(rows, columns, buffers)`; at least the smallest."""
    amd = driver.active.get_current_target().backend == "hip"
    room = driver.active.utils.get_device_properties(driver.active.get_current_device())["max_shared_mem"]
    configs = list(configs)
    return [
        config
        for config in configs
        if (config.num_stages == _AMD_STAGES) == amd
        and config.kwargs["BLOCK_M"] < 2 * max(rows, 16)
        and shared_bytes(config.kwargs["BLOCK_M"], config.kwargs["BLOCK_N"], config.num_stages - amd) <= room
    ] or configs[-1:]


def dot_precision(dtype: torch.dtype) -> str:
    """Triton multiplies float32 as TF32 unless told otherwise. This follows torch's setting, where the GPU has TF32."""
    if dtype != torch.float32 or torch.backends.cuda.matmul.fp32_precision != "tf32":
        return "ieee"
    target = driver.active.get_current_target()
    return "tf32" if target.backend == "cuda" or target.arch == "gfx942" else "ieee"
