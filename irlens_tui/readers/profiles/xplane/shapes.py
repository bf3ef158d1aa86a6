"""The sizes and spelling of HLO shapes."""

import math
from typing import Any

_TUPLE = 13
_MOST_DIMENSIONS = 12
_ELEMENT_TYPES = {
    1: ("pred", 8),
    **{number: (f"s{bits}", bits) for number, bits in ((2, 8), (3, 16), (4, 32), (5, 64), (21, 4))},
    **{number: (f"u{bits}", bits) for number, bits in ((6, 8), (7, 16), (8, 32), (9, 64), (22, 4))},
    **{number: (f"f{bits}", bits) for number, bits in ((10, 16), (11, 32), (12, 64))},
    15: ("c64", 64),
    16: ("bf16", 16),
    17: ("token", 0),
    18: ("c128", 128),
    19: ("f8e5m2", 8),
    20: ("f8e4m3fn", 8),
    23: ("f8e4m3b11fnuz", 8),
    24: ("f8e5m2fnuz", 8),
    25: ("f8e4m3fnuz", 8),
    32: ("f4e2m1fn", 4),
    33: ("f8e8m0fnu", 8),
}
"""By their numbers in XLA's PrimitiveType."""
_NAMES = {number: name for number, (name, _) in _ELEMENT_TYPES.items()}
_BITS = {number: bits for number, (_, bits) in _ELEMENT_TYPES.items()}


def arrays(shape: Any) -> list[Any]:
    """Return the arrays in a tuple, or else the shape itself."""
    return (
        [array for part in shape.parts for array in arrays(part)] if shape.element_type == _TUPLE else [shape]
    )


def elements(array: Any) -> float:
    """Count an array's elements. A shape that makes no sense gives NaN, and so does any sum of it."""
    sizes = array.dimensions
    if len(sizes) > _MOST_DIMENSIONS or min(sizes, default=0) < 0:
        return math.nan
    return math.prod(map(float, sizes))


def size_in_bytes(shape: Any) -> float:
    """Return a shape's size, or NaN for an unknown element type."""
    return sum(elements(array) * _BITS.get(array.element_type, math.nan) / 8 for array in arrays(shape))


def is_scratch(array: Any) -> bool:
    """Say whether this is a flat array of bytes, which is how a library call returns its workspace."""
    return _NAMES.get(array.element_type) in ("s8", "u8") and len(array.dimensions) == 1


def shape_text(shape: Any) -> str:
    if shape.element_type == _TUPLE:
        return f"({', '.join(map(shape_text, shape.parts))})"
    name = _NAMES.get(shape.element_type, f"type{shape.element_type}")
    return f"{name}[{','.join(map(str, shape.dimensions))}]"
