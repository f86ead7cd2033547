import pytest
import torch
from workloads import WORKLOADS


@pytest.mark.parametrize("name", WORKLOADS)
def test_workload(benchmark, name):
    call, size = WORKLOADS[name]
    benchmark(call, torch.rand(size, size), torch.rand(size, size))
