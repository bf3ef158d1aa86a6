"""The work that the ops of a ttgir do in one program instance: flops of dots, and bytes of global memory."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from irlens_tui.ir.graph import Graph, Op, Role, Value
from irlens_tui.ir.types import Type

ASSUMED_ITERATIONS = 16
"""For a loop whose bounds are only known at run time. It weighs findings, and is never shown as a figure."""

# The ends of names, as in `ttg.async_copy_global_to_local` or `tt.descriptor_store`.
_OTHER_LOADS = (
    *("global_to_local", "buffer_load_to_local", "insert_slice_async"),
    *("descriptor_load", "descriptor_gather", "tma_gather"),
)
_OTHER_STORES = (
    *("local_to_global", "descriptor_store", "descriptor_scatter", "descriptor_reduce"),
    *("tma_scatter", "tma_reduce", "atomic_rmw", "atomic_cas"),
)
_PACKED_IN_PAIRS = "e2m1"

Measure = Callable[[Op], int | None]
"""Gives the work of one run of an op, or None if its types do not tell."""


def flops(op: Op) -> int | None:
    """Count a dot's multiplications and additions. Elementwise arithmetic does not count."""
    if op.role is not Role.MATMUL:
        return 0
    arrays = _arrays(op)
    if len(arrays) < 3:
        return None
    # tcgen05 has no result: it adds to its third operand.
    product = arrays[2] if "tc_gen5" in op.name else arrays[-1]
    outputs = product.elements()
    left = arrays[0].elements()
    if not outputs or not left:
        return None
    if op.attributes.get("lhs") == _PACKED_IN_PAIRS:
        left *= 2
    return 2 * left * int(product.shape[-1])


def load_bytes(op: Op) -> int | None:
    if op.role is Role.LOAD or op.name.endswith(_OTHER_LOADS):
        return _bytes_of_access(op)
    return 0


def store_bytes(op: Op) -> int | None:
    if op.role is Role.STORE or op.name.endswith(_OTHER_STORES):
        return _bytes_of_access(op)
    return 0


def moved_bytes(op: Op) -> int | None:
    return load_bytes(op) or store_bytes(op)


def _arrays(op: Op) -> list[Type]:
    return [stated for stated in op.types if stated.shape]


def _bytes_of_access(op: Op) -> int | None:
    """Return the size of the whole block, whatever its mask. An op states its data last, or else only its
    pointers.
    """
    arrays = _arrays(op)
    pointees = [stated.pointee for stated in op.types if stated.pointee]
    if arrays and arrays[-1].container == "memdesc":
        return arrays[-1].bytes()
    if pointees and "descriptor" not in op.name and "tma" not in op.name:
        return Type(pointees[0], arrays[-1].shape if arrays else ()).bytes()
    if arrays:
        return arrays[-1].bytes()
    return None


def region_of(op: Op) -> int:
    """Number the region of its parent that an op stands in: the branch of an `if`, or a partition."""
    assert op.parent is not None
    return bisect_left([statement.line for statement in op.parent.statements], op.line)


def work_inside(op: Op, measure: Measure, callers: tuple[Op, ...] = ()) -> int | None:
    """Add up one pass over the ops inside an op, and what they call. Of an `if`, take the larger branch."""
    by_region: defaultdict[int, int] = defaultdict(int)
    for child in op.children:
        amounts = [measure(child), work_inside(child, measure, callers)]
        for callee in child.callees:
            amounts.append(None if callee in callers else work_inside(callee, measure, (*callers, callee)))
        if None in amounts:
            return None
        by_region[region_of(child)] += sum(filter(None, amounts))
    if op.role is Role.CONDITIONAL:
        return max(by_region.values(), default=0)
    return sum(by_region.values())


def constant_of(value: Value) -> int | None:
    """Return the whole number that a value is, or that all its elements are."""
    if value.owner.role is not Role.CONSTANT:
        return None
    return value.owner.integer("value")


def iterations(loop: Op) -> int | None:
    """Count a loop's iterations, if its bounds are constants."""
    if loop.name != "scf.for" or len(loop.operands) < 3:
        return None
    start, end, step = map(constant_of, loop.operands[:3])
    if start is None or end is None or not step:
        return None
    return max(0, math.ceil((end - start) / step))


class Workload(NamedTuple):
    """How one kind of work is spread over a kernel's ops, with each iteration of a loop counted."""

    amounts: dict[Op, int]

    @classmethod
    def of(cls, graph: Graph, measure: Measure) -> "Workload":
        skipped = {op for function in graph.functions for op in _early_exits(function)}
        amounts = {op: amount for op in graph.ops if op not in skipped and (amount := measure(op))}
        return cls({op: amount * times_run(op) for op, amount in amounts.items()})

    @property
    def total(self) -> int:
        return sum(self.amounts.values())

    def share(self, ops: Iterable[Op]) -> float:
        """Return the part of the work that these ops do, from 0 to 1."""
        return sum(self.amounts.get(op, 0) for op in set(ops)) / max(1, self.total)


def _early_exits(function: Op) -> Iterator[Op]:
    """Yield the ops of each block that returns early and loads nothing, as one that zeroes padding does."""
    block: list[Op] = []
    for op in function.children[:-1]:
        block += _with_all_inside(op)
        if op.role is Role.OUTPUT and not any(map(load_bytes, block)):
            yield from block
        if op.role in (Role.OUTPUT, Role.JUMP):
            block = []


def _with_all_inside(op: Op) -> list[Op]:
    return [op, *(inner for child in op.children for inner in _with_all_inside(child))]


def times_run(op: Op) -> int:
    """Estimate how often one program instance runs an op."""
    times = 1
    loop = op.enclosing(Role.LOOP)
    while loop:
        known = iterations(loop)
        times *= ASSUMED_ITERATIONS if known is None else known
        loop = loop.enclosing(Role.LOOP)
    return times
