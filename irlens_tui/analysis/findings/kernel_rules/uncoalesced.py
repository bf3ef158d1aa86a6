"""A load or store of one element for each thread, whose neighbouring lanes lie far apart in memory."""

from collections.abc import Iterator
from typing import NamedTuple

from irlens_tui.analysis.findings.kernel_rules.alignment import Dim, inputs_along
from irlens_tui.analysis.findings.kernel_rules.fault import (
    MAJOR_SHARE,
    Fault,
    argument_name,
    by_line,
    in_ttgir,
    is_kernel_argument,
    major_if,
    tensors_of,
)
from irlens_tui.analysis.findings.kernel_rules.narrow_access import access_bits, address_and_mask, verbs_for
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.layouts import bases_of
from irlens_tui.analysis.gpu.work import constant_of
from irlens_tui.ir.graph import Op, Role, Value
from irlens_tui.ir.types import UnknownLayout

_SECTOR_BYTES = 32
"""The least that the memory system moves. Lanes this far apart share nothing."""
_KEEP_THEIR_VALUES = (
    *("tt.splat", "tt.broadcast", "tt.expand_dims", "tt.trans", "ttg.convert_layout"),
    *("arith.extsi", "arith.extui", "arith.trunci"),
)
_ADVICE = "Try: let neighbouring lanes take neighbouring elements, with a 2D block or a transposed tensor."


class _Stride(NamedTuple):
    """The step from one element to the next: a number, times any arguments of the kernel."""

    factor: int
    arguments: tuple[Value, ...] = ()


_SAME = _Stride(0)


class _Spread(NamedTuple):
    distance: str
    cause: tuple[str, ...]
    is_costly: bool
    """The distance is surely large, and the block is large enough to give each thread its own element."""


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    accesses = kernel.ttgir.with_role(Role.LOAD, Role.STORE)
    spreads = {op: spread for op in accesses if (spread := _spread(op))}
    for place, ops in by_line(spreads).items():
        spread = spreads[ops[0]]
        says = f"{verbs_for(ops)} one element for each lane, {spread.distance} apart. {_ADVICE}"
        severity = major_if(spread.is_costly and kernel.traffic.share(ops) >= MAJOR_SHARE)
        yield Fault(place, says, spread.cause, in_ttgir(ops), severity)


def _spread(access: Op) -> _Spread | None:
    bits = access_bits(access)
    if bits is None:
        return None
    try:
        bases = bases_of(tensors_of(access)[-1], access.graph)
    except UnknownLayout:
        return None
    # An access with several elements for each thread is a matter for `narrow-access`.
    if any(map(any, bases.register)) or not bases.lane or sum(bases.lane[0]) != 1:
        return None
    walk = _Walk()
    stride = _added([walk.stride(value, bases.lane[0].index(1)) for value in address_and_mask(access)[0]])
    if stride is None or not stride.factor:
        return None
    least_bytes = abs(stride.factor) * bits // 8
    fills_threads = all(map(any, [*bases.lane, *bases.warp]))
    if not stride.arguments:
        if least_bytes < _SECTOR_BYTES:
            return None
        return _Spread(f"{least_bytes:,} bytes", ("not contiguous",), fills_threads)
    names = tuple(map(argument_name, stride.arguments))
    factors = [f"`{name}`" for name in names]
    if abs(stride.factor) > 1:
        factors.insert(0, str(abs(stride.factor)))
    is_far = least_bytes >= _SECTOR_BYTES or any(
        "tt.divisibility" in each.attributes for each in stride.arguments
    )
    return _Spread(f"{' × '.join(factors)} elements", names, fills_threads and is_far)


class _Walk:
    """Works out how an address changes along one dimension. None means that it does so in no regular way."""

    def __init__(self) -> None:
        self._known: dict[tuple[Value, Dim], _Stride | None] = {}

    def stride(self, value: Value, dim: Dim) -> _Stride | None:
        if dim is None or value.owner.role is Role.CONSTANT or is_kernel_argument(value):
            return _SAME
        if (value, dim) not in self._known:
            self._known[value, dim] = None
            self._known[value, dim] = self._find_stride(value, dim)
        return self._known[value, dim]

    def _find_stride(self, value: Value, dim: int) -> _Stride | None:
        if value.sources:
            # A loop's variable keeps the stride of its first value, if no iteration changes that.
            first = self._known[value, dim] = self.stride(value.sources[0], dim)
            return first if all(self.stride(later, dim) == first for later in value.sources[1:]) else None
        op = value.owner
        if op.name == "tt.make_range":
            return _Stride(1)
        if op.name not in (*_KEEP_THEIR_VALUES, "arith.addi", "tt.addptr", "arith.muli"):
            return None
        if op.name == "tt.broadcast" and tensors_of(op) and tensors_of(op)[0].shape[dim : dim + 1] == (1,):
            return _SAME
        strides = [self.stride(*source) for source in inputs_along(value, dim)]
        if op.name != "arith.muli" or all(stride == _SAME for stride in strides):
            return _added(strides)
        for stride, other in zip(strides, reversed(op.operands), strict=False):
            if stride and stride.factor and (scale := _uniform(other)):
                return _Stride(stride.factor * scale.factor, stride.arguments + scale.arguments)
        return None


def _added(strides: list[_Stride | None]) -> _Stride | None:
    changing = [stride for stride in strides if stride != _SAME]
    if len(changing) > 1:
        return None
    return changing[0] if changing else _SAME


def _uniform(value: Value) -> _Stride | None:
    """Read a factor that is a constant, an argument of the kernel, or a product of those."""
    if is_kernel_argument(value):
        return _Stride(1, (value,))
    if constant := constant_of(value):
        return _Stride(constant)
    op = value.producer
    if op is None or op.name not in (*_KEEP_THEIR_VALUES, "arith.muli"):
        return None
    product = _Stride(1)
    for operand in op.operands:
        # Only a damaged text uses a value before it is defined.
        factor = _uniform(operand) if operand.owner.index < op.index else None
        if factor is None:
            return None
        product = _Stride(product.factor * factor.factor, product.arguments + factor.arguments)
    return product
