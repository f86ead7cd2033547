"""Triton's driver for a GPU that is not there: enough to choose configs and compile, not to launch."""

from types import SimpleNamespace

from triton.backends.compiler import GPUTarget
from triton.runtime import driver

# The most shared memory that one program may have: CUDA's programming guide, and AMD's CDNA3 ISA guide.
SHARED_BYTES = {"sm_90": 227 * 1024, "gfx942": 64 * 1024}
_TARGETS = {"sm_90": GPUTarget("cuda", 90, 32), "gfx942": GPUTarget("hip", "gfx942", 64)}


def pretend(name):
    driver.set_active(
        SimpleNamespace(
            get_current_target=lambda: _TARGETS[name],
            get_current_device=lambda: name,
            get_current_stream=lambda device: 0,
            utils=SimpleNamespace(get_device_properties=lambda device: {"max_shared_mem": SHARED_BYTES[name]}),
        )
    )
