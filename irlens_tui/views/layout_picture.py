"""A tensor drawn as a grid, each cell labelled with the warp, lane and register that hold it."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product, zip_longest

from irlens_tui.analysis.gpu.layouts import Holders, Vector, bases_of, thread_block
from irlens_tui.ir.graph import Graph
from irlens_tui.ir.types import Type, UnknownLayout
from irlens_tui.model.wording import plural
from irlens_tui.report.page import Parts, Section, paragraph
from irlens_tui.views.columns import dims

WARP_COLOURS = 8
_MAX_GRID_ROWS = 2000
_DIVIDER = " │ "
_NOBODY = "·"


class _Picture:
    def __init__(self, tensor: Type, graph: Graph) -> None:
        self.bases = bases_of(tensor, graph)
        self.shape = tensor.fixed_shape or ()
        self.block = thread_block(self.bases, len(self.shape))
        self.name = graph.layout_of(tensor).name if "<" in tensor.layout else tensor.layout
        self._holders = Holders(self.bases)
        self._digits = [len(str(2 ** len(vectors) - 1)) for vectors in reversed(self.bases)]

    @property
    def cell_width(self) -> int:
        return sum(self._digits) + len(":: ")

    def cell(self, element: Vector) -> tuple[str, str]:
        holder = self._holders.of(element)
        if holder is None:
            return _NOBODY.center(self.cell_width), "faint"
        label = ":".join(f"{number:0{digits}}" for number, digits in zip(holder, self._digits, strict=True))
        return f"{label} ", f"warp {holder.warp % WARP_COLOURS}"

    def description(self) -> str:
        registers, lanes, warps = (2 ** len(vectors) for vectors in self.bases)
        text = f"{plural(warps, 'warp')} of {plural(lanes, 'lane')}, {plural(registers, 'register')} each. "
        first = next(filter(any, self.bases.register), None)
        dim = next(dim for dim, step in enumerate(first) if step) if first else 0
        if self.block[dim] > 1:
            text += f"A thread can read {self.block[dim]} elements in a row, along dimension {dim}."
        else:
            text += "A thread can read 1 element in a row."
        if (copies := registers * lanes * warps // math.prod(self.shape)) > 1:
            text += f" Each element has {copies} copies; the first is shown."
        return text


def layout_sections(tensors: Sequence[Type], graph: Graph, width: int) -> list[Section]:
    """Draw one tensor, or the two sides of a conversion. Raise UnknownLayout."""
    pictures = [_Picture(tensor, graph) for tensor in tensors]
    if len({picture.shape for picture in pictures}) > 1:
        raise UnknownLayout("the two tensors differ in shape")
    cell = tuple(map(min, zip(*(picture.block for picture in pictures), strict=True)))
    sections = [
        Section([(f"{each.name}  ", "title"), (each.description(), "")], wraps=True) for each in pictures
    ]
    legend = f"A cell is {dims(cell)} of {dims(pictures[0].shape)} elements: warp:lane:its first register."
    sections.append(paragraph(legend, "faint"))
    rows = list(islice(_grid(pictures, cell, width), _MAX_GRID_ROWS + 1))
    sections += map(Section, rows[:_MAX_GRID_ROWS])
    if rows[_MAX_GRID_ROWS:]:
        sections.append(paragraph(f"The picture stops here, after {_MAX_GRID_ROWS:,} rows.", "faint"))
    return sections


def _grid(pictures: Sequence[_Picture], cell: Vector, width: int) -> Iterator[Parts]:
    """Draw the pictures side by side.

    Columns that do not fit go on in further bands below. One dimension alone is wrapped like text.
    """
    shape = pictures[0].shape
    *leading, columns = (range(0, size, step) for size, step in zip(shape, cell, strict=True))
    label_width = len(",".join(str(size - 1) for size in shape[:-1] or shape))
    room = width - label_width - 1 - len(_DIVIDER) * (len(pictures) - 1)
    fitting = max(1, room // sum(picture.cell_width for picture in pictures))
    per_band = min(len(columns), 1 << (fitting.bit_length() - 1))

    def row(label: str, sides: Sequence[Parts]) -> Parts:
        parts = [(f"{label:>{label_width}} ", "faint")]
        for side, divider in zip_longest(sides, [(_DIVIDER, "faint")] * (len(sides) - 1)):
            parts += [*side, divider] if divider else side
        return parts

    if len(pictures) > 1:
        yield row("", [[(f"{each.name:{each.cell_width * per_band}}", "title")] for each in pictures])
    for start in range(0, len(columns), per_band):
        band = columns[start : start + per_band]
        if not leading:
            yield row(str(band[0]), [[each.cell((at,)) for at in band] for each in pictures])
            continue
        yield row("", [[(f"{at:<{each.cell_width}}", "faint") for at in band] for each in pictures])
        for index in product(*(indices[:_MAX_GRID_ROWS] for indices in leading)):
            yield row(
                ",".join(map(str, index)), [[each.cell((*index, at)) for at in band] for each in pictures]
            )
