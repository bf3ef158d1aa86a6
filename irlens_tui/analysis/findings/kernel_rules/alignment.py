"""Why an access cannot be vectorised: a walk from its address and mask back to the kernel's arguments.

The walk follows one dimension, the one along which a thread's elements lie. It is None in a value that does
not have that dimension, such as a scalar or a row index.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum

from irlens_tui.analysis.findings.kernel_rules.fault import is_kernel_argument, tensors_of
from irlens_tui.analysis.gpu.work import constant_of
from irlens_tui.ir.graph import Op, Role, Value, as_integer
from irlens_tui.ir.types import POINTER

_POINTER_OR_INTEGER = (POINTER, "i8", "i16", "i32", "i64")
_DIVISIONS = ("arith.divsi", "arith.divui")
_CLAMPS = ("arith.minsi", "arith.minui", "arith.maxsi", "arith.maxui")
_VECTOR_BITS = 128

Dim = int | None


class Obstacle(Enum):
    SCATTERED = "neighbouring elements are not neighbours in memory"
    LOOKUP = "it looks its elements up by an index that is loaded, divided or repeated"
    OFFSET = "its offset is not known to be a multiple of 16"
    LOADED = "an offset that is loaded from memory is not known to be a multiple of 16"
    MASK = "its mask can differ between neighbouring elements"
    LAYOUT = "it takes the layout of another tensor, in which a thread's elements are not neighbours"
    OWN_LAYOUT = "its layout gives a thread no neighbouring elements"


Reasons = frozenset[Value | Obstacle]
"""A value is an argument that is not known to be a multiple of 16."""
_NONE: Reasons = frozenset()


def reasons(operands: Sequence[Value], dim: int, element_bits: int) -> Reasons:
    """Find what keeps an access narrow, given its pointer and whatever else decides its addresses."""
    walk = _Walk(max(2, _VECTOR_BITS // element_bits))
    return _NONE.union(*(walk.reasons(operand, dim) for operand in operands))


def varies(value: Value, dim: Dim) -> bool:
    """Say whether a value changes from one element to the next along that dimension."""
    return any(source.owner.name == "tt.make_range" for source, _ in _sources_along(value, dim))


def is_looked_up(value: Value, dim: Dim) -> bool:
    """Say whether an address comes from a loaded index or a quotient, and so has no stride to correct."""
    return any(
        (source.owner.role is Role.LOAD or source.owner.name in _DIVISIONS) and varies(source, along)
        for source, along in _sources_along(value, dim)
    )


def _sources_along(value: Value, dim: Dim) -> Iterator[tuple[Value, int]]:
    """Yield a value and all that it is computed from, as long as they have the followed dimension."""
    seen = set()
    waiting = [(value, dim)]
    while waiting:
        value, dim = waiting.pop()
        if dim is None or (value, dim) in seen:
            continue
        seen.add((value, dim))
        yield value, dim
        if not _is_stepwise(value.owner):
            waiting += inputs_along(value, dim)


def _is_stepwise(op: Op) -> bool:
    """Say so of `i // 64`, which stays the same over a whole vector, and of `i // n`, which may."""
    return op.name in _DIVISIONS and (constant_of(op.operands[-1]) or 0) % 2 == 0


def inputs_along(value: Value, dim: Dim) -> Iterator[tuple[Value, Dim]]:
    """Yield each input of a value, with the dimension that the followed one is there."""
    if dim is not None:
        dim = _dimension_before(value.owner, dim)
    return ((source, dim) for source in value.inputs)


def _dimension_before(op: Op, dim: int) -> Dim:
    if op.name in ("tt.splat", "tt.reduce"):
        return None
    if op.name == "tt.expand_dims":
        axis = op.integer("axis")
        if axis == dim:
            return None
        if axis is not None and axis < dim:
            return dim - 1
    if op.name == "tt.trans" and dim < len(order := op.integers("order")):
        return order[dim]
    if op.name == "tt.reshape" and (tensors := tensors_of(op)):
        return len(tensors[0].shape) - 1
    return dim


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
        op = value.producer
        if is_kernel_argument(value):
            return frozenset([value]) if _may_be_unaligned(value) else _NONE
        if op is None or value.sources:
            return self._of_inputs(value, dim)
        if _divisibility(op.attributes) % self._vector == 0:  # tl.multiple_of
            return _NONE
        if op.role is Role.CONSTANT:
            return _only(Obstacle.OFFSET) if (constant_of(value) or 0) % self._vector else _NONE
        if op.name == "tt.make_range":
            return _only(Obstacle.OFFSET) if dim is None else _NONE
        if op.name in ("tt.get_program_id", "tt.get_num_programs"):
            return _only(Obstacle.OFFSET)
        if op.role is Role.LOAD or op.name.startswith("tt.atomic"):
            return _only(Obstacle.SCATTERED if varies(value, dim) else Obstacle.LOADED)
        if op.name in ("arith.cmpi", "arith.cmpf"):
            return self._of_comparison(op, dim) if varies(value, dim) else _NONE
        if _scatters(value, op, dim):
            return _only(Obstacle.SCATTERED)
        if op.name == "arith.muli":
            return self._of_product(op, dim)
        if op.name == "arith.shli" and 1 << min(constant_of(op.operands[-1]) or 0, 8) >= self._vector:
            return _NONE
        return self._of_inputs(value, dim)

    def _of_inputs(self, value: Value, dim: Dim) -> Reasons:
        return _NONE.union(*(self.reasons(*source) for source in inputs_along(value, dim)))

    def _of_product(self, op: Op, dim: Dim) -> Reasons:
        """Blame the pitch of `row * pitch`, and nothing in the row, since one aligned factor is enough."""
        factors = [self.reasons(factor, dim) for factor in op.operands]
        if not all(factors):
            return _NONE
        curable = [factor for factor in factors if not any(isinstance(each, Obstacle) for each in factor)]
        return _NONE.union(*(curable or factors))

    def _of_comparison(self, op: Op, dim: Dim) -> Reasons:
        """Judge a mask. `i < n` is the same over a vector if `n` is aligned; `i <= n` and `i == n` never."""
        predicate = op.attributes.get("predicate", "").lstrip("su") if op.name == "arith.cmpi" else ""
        rising = [index for index, operand in enumerate(op.operands) if varies(operand, dim)]
        shape = (predicate, *rising)
        if shape not in (("lt", 0), ("ge", 0), ("gt", 1), ("le", 1)):
            return _only(Obstacle.MASK)
        blamed = _NONE.union(*(self.reasons(operand, dim) for operand in op.operands))
        # In `column < row + n`, no value of `n` would help.
        return _only(Obstacle.MASK) if any(isinstance(each, Obstacle) for each in blamed) else blamed


def _may_be_unaligned(argument: Value) -> bool:
    if argument.type is None or argument.type.element not in _POINTER_OR_INTEGER:
        return False
    return _divisibility(argument.attributes) % 16 != 0


def _scatters(value: Value, op: Op, dim: Dim) -> bool:
    """Say whether the op takes neighbouring elements to offsets that are not neighbours."""
    if op.name == "arith.select":  # As in `tl.where(i < n, i, 0)`.
        return len({varies(choice, dim) for choice in op.operands[1:]}) > 1
    if op.name == "arith.subi":
        return varies(op.operands[-1], dim)
    return op.name in ("arith.muli", "arith.shli", *_DIVISIONS, *_CLAMPS) and varies(value, dim)


def _only(obstacle: Obstacle) -> Reasons:
    return frozenset([obstacle])


def _divisibility(attributes: Mapping[str, str]) -> int:
    return as_integer(attributes.get("tt.divisibility", "")) or 1
