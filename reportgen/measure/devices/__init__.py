"""The device behind one small interface."""

import torch

from reportgen.errors import InputError
from reportgen.measure.devices.base import Device
from reportgen.measure.devices.cpu import Cpu


def open_device(name: str, threads: int, rank: int = 0, ranks: int = 1) -> Device:
    """`auto`, `cpu`, `cuda` or `cuda:N`. Asking for a GPU never ends in a CPU run."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return Cpu(threads, sharers=ranks)
    raise InputError(
        f"device {name!r} was asked for, but torch {torch.__version__} sees no GPU",
        "Use `device: auto` or `--device cpu`; `reportgen doctor` says what this machine lacks.",
    )
