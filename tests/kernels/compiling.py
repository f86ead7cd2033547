"""A job: call the real launchers on tensors without data, and compile what they would launch."""

import json
import sys

import torch
from triton.runtime.autotuner import Autotuner

from reportgen.operators.catalogue import CATALOGUE
from reportgen.operators.make import Make
from tests.kernels.targets import pretend


class Shapes(Make):
    def __call__(self, *shape, dtype=None, **bounds):
        return torch.empty(shape, dtype=dtype or self.dtype, device="meta")


def compile_case(name, dtype, params, every_config=False, tf32=False):
    kernels = []

    def compile_only(tuner, *arguments, grid, warmup, **options):
        tuner.nargs = dict(zip(tuner.arg_names, arguments, strict=False))
        for config in tuner.prune_configs(options)[: None if every_config else 1]:
            kernel = tuner.fn.warmup(*arguments, grid=grid, **options, **config.all_kwargs())
            kernels.append(
                {
                    "config": str(config),
                    "hash": kernel.hash,
                    "binary_bytes": len(kernel.kernel),
                    "shared": kernel.metadata.shared,
                    "grid": grid(config.kwargs) if callable(grid) else grid,
                    "tf32": "inputPrecision = tf32" in kernel.asm["ttir"],
                }
            )

    Autotuner.run = compile_only
    torch.set_float32_matmul_precision("high" if tf32 else "highest")
    make = Shapes(getattr(torch, dtype), torch.device("cpu"), seed=0)
    make.device = torch.device("meta")
    impl = CATALOGUE[name].impls["triton"]
    impl.function(*impl.setup(*CATALOGUE[name].inputs(make, **params)))
    return kernels


def main():
    job, results = json.load(sys.stdin), []
    pretend(job["target"])
    for case in job["cases"]:
        try:
            results.append(compile_case(**case))
        except Exception as error:
            results.append(f"{case}: {error!r}")
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
