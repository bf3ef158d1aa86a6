"""The type of a value, in terms that all the languages share."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from irlens_tui.model.problem import TraceError

POINTER = "ptr"
"""The element of a pointer, or of a tensor of pointers."""

_BITS_BY_NAME = {
    POINTER: 64,
    "index": 64,
    "pred": 8,
    "token": 0,
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
}
_BITS_IN_NAME = re.compile(r"(?:bf|tf|[su]i|[bcfisu])(\d{1,3})")
"""The number in `f32`, `bf16`, `ui8`, `c64` or `f8e4m3fn`."""


class Type(NamedTuple):
    """A scalar, an array or a tuple.

    For example, `tensor<64x?xf16, #mma>` is `Type("f16", (64, "?"), "#mma", "tensor")`.
    """

    element: str
    """As its language spells it. It is empty for a tuple."""
    shape: tuple[int | str, ...] = ()
    """A size that is only known at run time is a string, such as `s77` or `?`."""
    layout: str = ""
    """As it is written: an alias or attribute in MLIR, the order of dimensions in HLO, strides in FX."""
    container: str = ""
    """What holds the elements, where a language has a choice: `tensor`, `memref`, `memdesc` or `vector`."""
    memory_space: str = ""
    """Empty for the device's main memory."""
    pointee: str = ""
    """For pointers, the element that they point to, if the text says."""
    parts: tuple["Type", ...] = ()
    """The members of a tuple."""

    @property
    def fixed_shape(self) -> tuple[int, ...] | None:
        """Return the shape, or None if a size is only known at run time."""
        sizes = tuple(size for size in self.shape if isinstance(size, int))
        if len(sizes) < len(self.shape):
            return None
        return sizes

    def elements(self) -> int | None:
        """Count the elements. Return None if a size is only known at run time."""
        shape = self.fixed_shape
        if shape is None:
            return None
        count = 1
        for size in shape:
            count *= size
        return count

    def bytes(self) -> int | None:
        """Return the size without padding, or None if the type does not tell."""
        if not self.element:
            sizes = [part.bytes() for part in self.parts]
            if None in sizes:
                return None
            return sum(filter(None, sizes))
        count = self.elements()
        bits = element_bits(self.element)
        if count is None or bits is None:
            return None
        if bits == 1:
            return count  # A boolean takes a whole byte.
        return (count * bits + 7) // 8


def element_bits(element: str) -> int | None:
    """Return the width of an element such as `bf16`, or None if its name does not tell."""
    if element in _BITS_BY_NAME:
        return _BITS_BY_NAME[element]
    if width := _BITS_IN_NAME.match(element):
        return int(width[1])
    return None


def shape_from(sizes: list[str]) -> tuple[int | str, ...]:
    """Turn sizes as they are written into a shape: `["4", "s0"]` becomes `(4, "s0")`."""
    return tuple(int(size) if size.isdecimal() and len(size) < 20 else size for size in sizes)


class Layout(NamedTuple):
    """How a GPU's threads or memory hold a tensor, such as `#ttg.blocked<{order = [1, 0], …}>`."""

    name: str
    """Without its dialect, as in `blocked`."""
    fields: Mapping[str, object]
    """Numbers, words, other layouts, and lists of these."""


class UnknownLayout(TraceError):
    """A layout that cannot be read or evaluated. The message names it."""
