"""Estimates an op's FLOPs and bytes from its input shapes, where that is simple."""

import math
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from irlens_tui.model.records import Arithmetic
from irlens_tui.readers.profiles.devices import matrix_arithmetic

_ITEM_BYTES = {
    **dict.fromkeys(("bool", "signed char", "unsigned char"), 1),
    **dict.fromkeys(("c10::Half", "c10::BFloat16", "short int"), 2),
    **dict.fromkeys(("float", "int"), 4),
    **dict.fromkeys(("double", "long int", "long"), 8),
}
_GEMMS = {"aten::mm": 0, "aten::bmm": 0, "aten::_scaled_mm": 0, "aten::addmm": 1, "aten::baddbmm": 1}
"""The position of the left matrix. Ops that only call these, such as `linear`, would count them twice."""
_ARITHMETIC = {
    **dict.fromkeys(("add", "sub", "mul", "div"), 2),
    **dict.fromkeys(("neg", "exp", "log", "sqrt", "rsqrt", "tanh", "sigmoid", "relu", "gelu", "silu"), 1),
}
"""How many of the inputs are operands; a further tensor is the `out` argument."""
_LARGEST = 1 << 62
_MOST_DIMENSIONS = 12


class OpCost(NamedTuple):
    flops: float | None
    bytes: float | None
    arithmetic: Arithmetic = "unknown"


class _Tensor(NamedTuple):
    shape: Sequence[int]
    item_bytes: int

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.item_bytes


def op_cost(name: str, details: Mapping[str, Any]) -> OpCost | None:
    flops = _positive(details.get("kernel_flop"))
    gigabytes = _positive(details.get("kernel_num_gb"))
    if flops or gigabytes:  # Inductor's own estimates
        return OpCost(flops, gigabytes and gigabytes * 1e9)
    shapes = details.get("Input Dims")
    types = details.get("Input type")
    if not isinstance(shapes, list) or not isinstance(types, list):
        return None
    inputs = [_tensor(shape, kind) for shape, kind in zip(shapes, types, strict=False)]
    if name in _GEMMS:
        return _gemm(inputs[: _GEMMS[name] + 2], _GEMMS[name])
    if not name.startswith("aten::"):
        return None
    operands = _ARITHMETIC.get(name.removeprefix("aten::").removesuffix("_"))
    return _elementwise([tensor for tensor in inputs[:operands] if tensor]) if operands else None


def _positive(value: Any) -> float | None:
    return value if type(value) in (int, float) and 0 < value < _LARGEST else None


def _tensor(shape: object, kind: object) -> _Tensor | None:
    if not isinstance(kind, str) or not isinstance(shape, list) or len(shape) > _MOST_DIMENSIONS:
        return None
    item_bytes = 1 if kind.startswith("c10::Float8") else _ITEM_BYTES.get(kind)
    valid = all(type(size) is int and 0 <= size < _LARGEST for size in shape)
    return _Tensor(shape, item_bytes) if item_bytes and valid else None


def _gemm(inputs: Sequence[_Tensor | None], first: int) -> OpCost | None:
    tensors = [tensor for tensor in inputs if tensor]
    if len(tensors) != first + 2:
        return None
    left, right = tensors[first:]
    if len(left.shape) < 2 or len(right.shape) < 2 or left.shape[-1] != right.shape[-2]:
        return None
    results = math.prod(left.shape[:-1]) * right.shape[-1]
    # The product of 8-bit matrices is usually kept in 16 bits.
    moved = sum(t.size for t in tensors) + results * max(2, left.item_bytes)
    return OpCost(2 * results * left.shape[-1], moved, matrix_arithmetic(left.item_bytes))


def _elementwise(tensors: Sequence[_Tensor]) -> OpCost | None:
    if not tensors:
        return None
    axes = zip_longest(*(reversed(tensor.shape) for tensor in tensors), fillvalue=1)
    results = math.prod(0 if 0 in sizes else max(sizes) for sizes in axes)
    # A Python number shows as a double without dimensions, and does not widen the result.
    widest = max(tensor.item_bytes for tensor in [t for t in tensors if t.shape] or tensors)
    return OpCost(results, sum(tensor.size for tensor in tensors) + results * widest, "vector")
