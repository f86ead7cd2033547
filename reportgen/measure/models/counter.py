"""Counts a model's FLOPs as it runs, by the formulas that its profile is read with, so that the two agree."""

from collections import Counter
from typing import Any

import torch

from reportgen.dtypes import is_float
from reportgen.measure.counting import distinct_bytes, storage_of
from reportgen.measure.tensors import Watcher, dtype_name, map_tensors, tensors_in
from reportgen.work.aten import Shape, count_flops
from reportgen.work.calls import estimate
from reportgen.work.calls.tensors import Cost, Tensor

_LOOKUPS = ("embedding", "_embedding_bag", "_embedding_bag_forward_only")
# All their arithmetic is in the operators that they call.
_WRAPPERS = ("_transformer_encoder_layer_fwd", "_native_multi_head_attention", "_embedding_bag_backward")
_NO_ARITHMETIC = ("_index_put_impl", "equal", "eye", "index_put", "nonzero", "randint", "resize", "set", "unsafe_split")


class ModelCounter(Watcher):
    def __init__(self) -> None:
        super().__init__()
        self.flops = 0.0
        self.products: Counter[str] = Counter()  # the FLOPs of matrix work, by dtype
        self.unknown: set[str] = set()
        self._read: set[int] = set()  # storages
        self._looked_up: Counter[int] = Counter()  # by storage: the bytes of a table's rows that were asked for

    def bytes_read(self, tensor: torch.Tensor) -> int:
        whole = distinct_bytes(tensor)
        return whole if storage_of(tensor) in self._read else min(whole, self._looked_up[storage_of(tensor)])

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = func.overloadpacket.__name__, kwargs or {}
        if func.is_view or func.namespace == "profiler":
            return func(*args, **kwargs)
        cost = _cost(func, args, kwargs)
        if cost is None and (name in _WRAPPERS or func.has_kernel_for_dispatch_key("CompositeImplicitAutograd")):
            backend = "CUDA" if any(tensor.is_cuda for tensor in tensors_in(args)) else "CPU"
            with self:
                return func.redispatch(torch.DispatchKeySet(getattr(torch.DispatchKey, backend)), *args, **kwargs)
        if cost is None or cost.flops is None:
            self.unknown.add(name)
        elif cost.flops and is_float(cost.dtype or "float32"):
            self.flops += cost.flops
            if cost.unit == "matrix" and cost.dtype:
                self.products[cost.dtype] += int(cost.flops)
        if name in _LOOKUPS:
            self._looked_up[storage_of(args[0])] += args[1].unique().numel() * args[0][0].nbytes
        self._read.update(map(storage_of, tensors_in(args[name in _LOOKUPS :])))
        return func(*args, **kwargs)


def _cost(func: Any, args: Any, kwargs: dict[str, Any]) -> Cost | None:
    name = func.overloadpacket.__name__
    if func.namespace != "aten" or any(tensor.is_nested for tensor in tensors_in(args)):
        return None
    rest = [kwargs.get(one.name, one.default_value) for one in func._schema.arguments[len(args) :] if not one.is_out]
    described = map_tensors(lambda tensor: Tensor(tuple(tensor.shape), dtype_name(tensor.dtype)), [*args, *rest])
    if cost := estimate(f"aten::{name}", described):
        return cost
    if name.removesuffix("_") in _NO_ARITHMETIC:
        return Cost(0, None, None)
    shapes = [map_tensors(lambda tensor: Shape(tensor.shape), argument) for argument in args]
    work = count_flops(name, shapes) or (torch.Tag.pointwise in func.tags and count_flops("add", shapes))
    return Cost(work.flops, None, None) if work else None
