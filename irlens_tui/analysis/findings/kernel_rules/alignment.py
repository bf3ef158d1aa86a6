"""Why an access cannot be vectorised: a walk from its address and mask back to the kernel's arguments.

The walk follows one dimension, the one along which a thread's elements lie. It is None in a value that does
not have that dimension, such as a scalar or a row index.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum

from irlens_tui.analysis.gpu.ttgir import Op, Value, is_load

# tt.divisibility = 16 : i32    tt.divisibility = dense<16> : tensor<1xi32>
_DIVISIBILITY = re.compile(r"tt\.divisibility = (?:dense<)?(\d{1,18})")
# arith.constant 64 : i32    arith.constant dense<-1> : tensor<8xi32>    but not 0.5
_CONSTANT = re.compile(r"arith\.constant (?:dense<)?(-?\d{1,19})\b(?!\.)")
_AXIS = re.compile(r"axis = (\d)")
_ORDER = re.compile(r"order = array<i32: ([\d, ]+)>")
# The `lt` of `arith.cmpi slt`.
_PREDICATE = re.compile(r"arith\.cmpi [su]?(\w+)")
_POINTER_OR_INTEGER = re.compile(r"!tt\.ptr|i(?:8|16|32|64)\b")
_DIVISIONS = ("arith.divsi", "arith.divui")
_CLAMPS = ("arith.minsi", "arith.minui", "arith.maxsi", "arith.maxui")
_VECTOR_BITS = 128

Dim = int | None


class Obstacle(Enum):
    SCATTERED = "neighbouring elements are not neighbours in memory"
    OFFSET = "its offset is not known to be a multiple of 16"
    LOADED = "an offset that is loaded from memory is not known to be a multiple of 16"
    MASK = "its mask can differ between neighbouring elements"
    LAYOUT = "it takes the layout of another tensor, in which a thread's elements are not neighbours"
    OWN_LAYOUT = "its layout gives a thread no neighbouring elements"


Reasons = frozenset[Value | Obstacle]
"""A value is an argument that is not known to be a multiple of 16."""
_NONE: Reasons = frozenset()


def reasons(operands: Sequence[Value], dim: int, element_bits: int) -> Reasons:
    """`operands` are the pointer and whatever else decides which addresses are accessed."""
    walk = _Walk(max(2, _VECTOR_BITS // element_bits))
    return _NONE.union(*(walk.reasons(operand, dim) for operand in operands))


def varies(value: Value, dim: Dim) -> bool:
    """Whether it changes from one element to the next along that dimension."""
    seen, waiting = set(), [(value, dim)]
    while waiting:
        value, dim = waiting.pop()
        if dim is None or (value, dim) in seen:
            continue
        seen.add((value, dim))
        if value.op and value.op.name == "tt.make_range":
            return True
        if not (value.op and _is_stepwise(value.op)):
            waiting += _inputs(value, dim)
    return False


def _is_stepwise(op: Op) -> bool:
    """`i // 64` stays the same over a whole vector, and so may `i // n`."""
    return op.name in _DIVISIONS and (_constant(op.operands[-1]) or 0) % 2 == 0


def _inputs(value: Value, dim: Dim) -> Iterator[tuple[Value, Dim]]:
    op = value.op
    if op and dim is not None:
        if op.name in ("tt.splat", "tt.reduce"):
            dim = None
        elif op.name == "tt.expand_dims" and (axis := _AXIS.search(op.text)) and int(axis[1]) <= dim:
            dim = None if int(axis[1]) == dim else dim - 1
        elif op.name == "tt.trans" and (order := _ORDER.search(op.text)):
            dim = int(order[1].split(",")[dim])
        elif op.name == "tt.reshape" and op.tensors:
            dim = len(op.tensors[0].shape) - 1
    return ((source, dim) for source in value.inputs)


def _constant(value: Value) -> int | None:
    match = _CONSTANT.search(value.op.text) if value.op else None
    return int(match[1]) if match else None


class _Walk:
    def __init__(self, vector: int) -> None:
        self._vector = vector
        """The elements in a full vector. An offset that is a multiple of this is harmless."""
        self._known: dict[tuple[Value, Dim], Reasons] = {}

    def reasons(self, value: Value, dim: Dim) -> Reasons:
        if (value, dim) not in self._known:
            self._known[value, dim] = _NONE  # A loop's variable leads back to itself.
            self._known[value, dim] = self._find_reasons(value, dim)
        return self._known[value, dim]

    def _find_reasons(self, value: Value, dim: Dim) -> Reasons:
        op = value.op
        if value.argument:
            return frozenset([value]) if _may_be_unaligned(value) else _NONE
        if op is None or value.sources:
            return self._of_inputs(value, dim)
        if _divisibility(op.text) % self._vector == 0:  # tl.multiple_of
            return _NONE
        if op.name == "arith.constant":
            return _only(Obstacle.OFFSET) if (_constant(value) or 0) % self._vector else _NONE
        if op.name == "tt.make_range":
            return _only(Obstacle.OFFSET) if dim is None else _NONE
        if op.name in ("tt.get_program_id", "tt.get_num_programs"):
            return _only(Obstacle.OFFSET)
        if is_load(op) or op.name.startswith("tt.atomic"):
            return _only(Obstacle.SCATTERED if varies(value, dim) else Obstacle.LOADED)
        if op.name in ("arith.cmpi", "arith.cmpf"):
            return self._of_comparison(op, dim) if varies(value, dim) else _NONE
        if _scatters(value, op, dim):
            return _only(Obstacle.SCATTERED)
        if op.name == "arith.muli":
            return self._of_product(op, dim)
        if op.name == "arith.shli" and 1 << min(_constant(op.operands[-1]) or 0, 8) >= self._vector:
            return _NONE
        return self._of_inputs(value, dim)

    def _of_inputs(self, value: Value, dim: Dim) -> Reasons:
        return _NONE.union(*(self.reasons(*source) for source in _inputs(value, dim)))

    def _of_product(self, op: Op, dim: Dim) -> Reasons:
        """One aligned factor is enough, so in `row * pitch` the pitch is blamed, and nothing in the row."""
        factors = [self.reasons(factor, dim) for factor in op.operands]
        if not all(factors):
            return _NONE
        curable = [factor for factor in factors if not any(isinstance(each, Obstacle) for each in factor)]
        return _NONE.union(*(curable or factors))

    def _of_comparison(self, op: Op, dim: Dim) -> Reasons:
        """`i < n` is the same over a whole vector if `n` is aligned. `i <= n` and `i == n` never are."""
        predicate = _PREDICATE.search(op.text)
        rising = [index for index, operand in enumerate(op.operands) if varies(operand, dim)]
        shape = (predicate[1] if predicate else "", *rising)
        if shape not in (("lt", 0), ("ge", 0), ("gt", 1), ("le", 1)):
            return _only(Obstacle.MASK)
        found = _NONE.union(*(self.reasons(operand, dim) for operand in op.operands))
        # In `column < row + n`, no value of `n` would help.
        return _only(Obstacle.MASK) if any(isinstance(each, Obstacle) for each in found) else found


def _may_be_unaligned(argument: Value) -> bool:
    declaration = argument.declaration
    return bool(_POINTER_OR_INTEGER.match(declaration)) and _divisibility(declaration) % 16 != 0


def _scatters(value: Value, op: Op, dim: Dim) -> bool:
    """Whether the op takes neighbouring elements to offsets that are not neighbours."""
    if op.name == "arith.select":  # As in `tl.where(i < n, i, 0)`.
        return len({varies(choice, dim) for choice in op.operands[1:]}) > 1
    if op.name == "arith.subi":
        return varies(op.operands[-1], dim)
    return op.name in ("arith.muli", "arith.shli", *_DIVISIONS, *_CLAMPS) and varies(value, dim)


def _only(obstacle: Obstacle) -> Reasons:
    return frozenset([obstacle])


def _divisibility(text: str) -> int:
    match = _DIVISIBILITY.search(text)
    return int(match[1]) if match else 1
