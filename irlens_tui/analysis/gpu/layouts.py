"""Which register, lane and warp hold each element of a tensor.

A layout is three lists of vectors, its bases. The element that (register, lane, warp) holds is the XOR of the
vectors that the bits of those three numbers select. A zero vector means copies.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from irlens_tui.ir.graph import Graph
from irlens_tui.ir.types import Layout, Type, UnknownLayout

Vector = tuple[int, ...]

_M = 0
"""The dimension of a matrix's rows."""
_N = 1
_LARGEST = 1 << 24
_MAX_RANK = 8
_BITS_PER_DIMENSION = 32
_ONE_CTA = ("CTAsPerCGA", "CTASplitNum", "CTAOrder", "CGALayout", "block")
_FIELDS = {
    "blocked": ("sizePerThread", "threadsPerWarp", "warpsPerCTA", "order"),
    "nvidia_mma": ("versionMajor", "versionMinor", "warpsPerCTA", "instrShape"),
    "amd_mfma": ("version", "versionMajor", "versionMinor", "warpsPerCTA", "instrShape", "isTransposed"),
    "dot_op": ("opIdx", "parent", "kWidth"),
    "linear": ("register", "lane", "warp"),
    "slice": ("dim", "parent"),
}


class Bases(NamedTuple):
    """Lowest bit first."""

    register: list[Vector]
    lane: list[Vector]
    warp: list[Vector]


def bases_of(tensor: Type, graph: Graph) -> Bases:
    """Evaluate the layout of a tensor in a graph. Raise UnknownLayout rather than guess."""
    layout = graph.layout_of(tensor)
    shape = tensor.fixed_shape
    if shape is None or len(shape) > _MAX_RANK or not all(map(_is_power_of_two, shape)):
        raise UnknownLayout(f"a shape must be up to {_MAX_RANK} powers of two, each at most {_LARGEST:,}")
    return _evaluate(layout, shape)


def thread_block(bases: Bases, rank: int) -> Vector:
    """Return the shape of the solid block that a thread's first registers hold."""
    block = [1] * rank
    for vector in filter(any, bases.register):
        dim = next(dim for dim, coordinate in enumerate(vector) if coordinate)
        if sum(vector) != block[dim] or vector[dim] != block[dim]:
            break
        block[dim] *= 2
    return tuple(block)


def _is_power_of_two(number: object) -> bool:
    return isinstance(number, int) and 0 < number <= _LARGEST and not number & (number - 1)


class _Builder:
    """Hands out the bits of each dimension, lowest first."""

    def __init__(self, shape: Vector) -> None:
        self.shape = shape
        self.bases = Bases([], [], [])
        self._extents = [1] * len(shape)

    def add(self, vectors: list[Vector], dim: int, count: int) -> None:
        for _ in range(count.bit_length() - 1):
            step = self._extents[dim] if self._extents[dim] < self.shape[dim] else 0
            vectors.append(tuple(step if other == dim else 0 for other in range(len(self.shape))))
            self._extents[dim] *= 2

    def registers(self, dim: int, count: int) -> None:
        self.add(self.bases.register, dim, count)

    def lanes(self, dim: int, count: int) -> None:
        self.add(self.bases.lane, dim, count)

    def warps(self, mma: Layout, copied_along: int | None = None) -> None:
        counts = _sizes(mma, "warpsPerCTA", 2)
        is_warp_group = mma.name == "nvidia_mma" and mma.fields["versionMajor"] == 3
        for dim in (_M, _N) if is_warp_group else (_N, _M):
            if dim == copied_along:
                self.bases.warp.extend([(0, 0)] * (counts[dim].bit_length() - 1))
            else:
                self.add(self.bases.warp, dim, counts[dim])

    def filled(self, dims: Iterable[int]) -> Bases:
        """Add registers for what the lanes and warps do not cover."""
        for dim in dims:
            self.registers(dim, self.shape[dim] // self._extents[dim])
        return self.bases


def _cannot_evaluate(layout: Layout, reason: str) -> UnknownLayout:
    return UnknownLayout(f"the layout {layout.name} cannot be evaluated: {reason}")


def _evaluate(layout: Layout, shape: Vector) -> Bases:
    _check_fields(layout)
    return _RULES[layout.name](layout, shape)


def _check_fields(layout: Layout) -> None:
    if layout.name not in _FIELDS:
        raise _cannot_evaluate(layout, f"only {', '.join(_FIELDS)} can")
    if unknown := [field for field in layout.fields if field not in (*_FIELDS[layout.name], *_ONE_CTA)]:
        raise _cannot_evaluate(layout, f"its field {unknown[0]} is unknown")
    ctas = layout.fields.get("CTAsPerCGA", [])
    has_one_cta = isinstance(ctas, list) and all(count == 1 for count in ctas)
    if not has_one_cta or layout.fields.get("CGALayout") or layout.fields.get("block"):
        raise _cannot_evaluate(layout, "it spans several CTAs")


def _numbers(layout: Layout, field: str, value: object, length: int) -> list[int]:
    if (
        not isinstance(value, list)
        or len(value) != length
        or not all(type(n) is int and n >= 0 for n in value)
    ):
        raise _cannot_evaluate(layout, f"{field} must have one number for each of {length} dimensions")
    return list(value)


def _sizes(layout: Layout, field: str, length: int) -> list[int]:
    sizes = _numbers(layout, field, layout.fields.get(field), length)
    if not all(map(_is_power_of_two, sizes)):
        raise _cannot_evaluate(layout, f"{field} must be powers of two")
    return sizes


def _choice(layout: Layout, field: str, allowed: Sequence[int]) -> int:
    value = layout.fields.get(field)
    if not isinstance(value, int) or value not in allowed:
        raise _cannot_evaluate(layout, f"{field} must be one of {', '.join(map(str, allowed))}")
    return value


def _parent(layout: Layout) -> Layout:
    parent = layout.fields.get("parent")
    if not isinstance(parent, Layout):
        raise _cannot_evaluate(layout, "it has no parent")
    _check_fields(parent)
    return parent


def _tile(mma: Layout, shape: Vector) -> list[int]:
    """Return the rows and columns of one MMA instruction."""
    if len(shape) != 2:
        raise _cannot_evaluate(mma, "it is batched" if len(shape) > 2 else "it needs two dimensions")
    tile = mma.fields.get("instrShape")
    sides = _numbers(mma, "instrShape", tile[:2] if isinstance(tile, list) else None, 2)
    if mma.name == "nvidia_mma":
        _choice(mma, "versionMajor", (2, 3))
        if sides[_M] != 16 or not _is_power_of_two(sides[_N]):
            raise _cannot_evaluate(mma, "its tile must be 16 rows by a power of two")
    elif sides not in ([16, 16], [32, 32]):
        raise _cannot_evaluate(mma, "its tile is not 16 or 32 square")
    return sides


def _without_register_copies(bases: Bases) -> Bases:
    return bases._replace(register=[vector for vector in bases.register if any(vector)])


def _spread(blocked: Layout, shape: Vector, whole_dim: int | None = None) -> Bases:
    rank = len(shape)
    builder = _Builder(shape)
    order = _numbers(blocked, "order", blocked.fields.get("order"), rank)
    if sorted(order) != list(range(rank)):
        raise _cannot_evaluate(blocked, "order must name each dimension once")
    counts = [_sizes(blocked, field, rank) for field in ("sizePerThread", "threadsPerWarp", "warpsPerCTA")]
    if whole_dim is not None:
        counts[0][whole_dim] = shape[whole_dim]
    for vectors, sizes in zip(builder.bases, counts, strict=True):
        for dim in order:
            builder.add(vectors, dim, sizes[dim])
    return builder.filled(order)


def _blocked(layout: Layout, shape: Vector) -> Bases:
    return _without_register_copies(_spread(layout, shape))


def _nvidia_mma(layout: Layout, shape: Vector) -> Bases:
    columns = _tile(layout, shape)[_N]
    builder = _Builder(shape)
    builder.registers(_N, 2)
    builder.lanes(_N, 4)
    builder.lanes(_M, 8)
    builder.registers(_M, 2)
    builder.registers(_N, columns // 8)
    builder.warps(layout)
    return builder.filled((_N, _M))


def _amd_mfma(layout: Layout, shape: Vector) -> Bases:
    side = _tile(layout, shape)[_M]
    builder = _Builder(shape)
    along, across = (_N, _M) if layout.fields.get("isTransposed") == "true" else (_M, _N)
    builder.registers(along, 4)
    builder.lanes(across, side)
    builder.lanes(along, 64 // side)
    builder.registers(along, side * side // 256)
    builder.warps(layout)
    return builder.filled((_N, _M))


def _dot_op(layout: Layout, shape: Vector) -> Bases:
    parent = _parent(layout)
    is_left = _choice(layout, "opIdx", (0, 1)) == 0
    if parent.name == "blocked" and len(shape) > 1:
        return _spread(parent, shape, whole_dim=len(shape) - (1 if is_left else 2))
    if parent.name not in ("nvidia_mma", "amd_mfma"):
        raise _cannot_evaluate(layout, f"its parent is {parent.name}")
    side = _tile(parent, shape)[_M]
    builder = _Builder(shape)
    inner, outer = (_N, _M) if is_left else (_M, _N)
    builder.registers(inner, _choice(layout, "kWidth", (1, 2, 4, 8, 16, 32, 64)))
    if parent.name == "amd_mfma":
        builder.lanes(outer, side)
        builder.lanes(inner, 64 // side)
    else:
        builder.lanes(inner, 4)
        builder.lanes(outer, 8)
        builder.registers(outer, 2 if is_left else 1)
        builder.registers(inner, 2)
    builder.warps(parent, copied_along=inner)
    return builder.filled((inner, outer))


def _linear(layout: Layout, shape: Vector) -> Bases:
    def vectors(field: str) -> list[Vector]:
        listed = layout.fields.get(field)
        if not isinstance(listed, list):
            raise _cannot_evaluate(layout, f"it has no {field}")
        rows = (_numbers(layout, field, row, len(shape)) for row in listed)
        return [tuple(at if at < size else 0 for at, size in zip(row, shape, strict=True)) for row in rows]

    return _without_register_copies(Bases(*map(vectors, Bases._fields)))


def _slice(layout: Layout, shape: Vector) -> Bases:
    dim = _choice(layout, "dim", range(len(shape) + 1))
    whole = _evaluate(_parent(layout), (*shape[:dim], 1, *shape[dim:]))
    sliced = ([vector[:dim] + vector[dim + 1 :] for vector in vectors] for vectors in whole)
    return _without_register_copies(Bases(*sliced))


_RULES: Mapping[str, Callable[[Layout, Vector], Bases]] = {
    "blocked": _blocked,
    "nvidia_mma": _nvidia_mma,
    "amd_mfma": _amd_mfma,
    "dot_op": _dot_op,
    "linear": _linear,
    "slice": _slice,
}


class Holder(NamedTuple):
    warp: int
    lane: int
    register: int


class Holders:
    """A layout in reverse: finds the warp, lane and register that hold an element.

    It is Gaussian elimination over bits. Of several copies it finds the one with the lowest numbers.
    """

    def __init__(self, bases: Bases) -> None:
        self._register_bits = len(bases.register)
        self._lane_bits = len(bases.lane)
        self._pivots: dict[int, tuple[int, int]] = {}
        """By highest bit: a packed element, and the bases whose XOR it is."""
        for bit, vector in enumerate([*bases.register, *bases.lane, *bases.warp]):
            rest, chosen = self._reduce(vector)
            if rest:
                self._pivots[rest.bit_length()] = (rest, chosen ^ (1 << bit))

    def of(self, element: Vector) -> Holder | None:
        rest, chosen = self._reduce(element)
        thread, register = divmod(chosen, 1 << self._register_bits)
        warp, lane = divmod(thread, 1 << self._lane_bits)
        return None if rest else Holder(warp, lane, register)

    def _reduce(self, vector: Vector) -> tuple[int, int]:
        rest = sum(at << (dim * _BITS_PER_DIMENSION) for dim, at in enumerate(vector))
        chosen = 0
        while pivot := self._pivots.get(rest.bit_length()):
            rest ^= pivot[0]
            chosen ^= pivot[1]
        return rest, chosen
