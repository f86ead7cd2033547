import torch

from .workloads import WORKLOADS


class Workloads:
    params = (list(WORKLOADS),)

    def setup(self, name):
        self.call, size = WORKLOADS[name]
        self.inputs = torch.rand(size, size), torch.rand(size, size)

    def time_call(self, name):
        self.call(*self.inputs)
