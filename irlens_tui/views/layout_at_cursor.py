"""Chooses the tensors to draw for a line of ttgir."""

import re
from collections.abc import Iterator

from irlens_tui.analysis.gpu.attributes import Declined, TensorType, aliases_in, tensor_types
from irlens_tui.diff.document import Document
from irlens_tui.model.text import split_lines
from irlens_tui.report.page import Section, paragraph
from irlens_tui.views.layout_picture import layout_sections
from irlens_tui.views.targets import Listing

# !ttg.memdesc<32x32xf16, #shared, #smem>
_MEMORY = re.compile(r"memdesc<\w+, (#\w+)")
# scf.for   scf.yield   tt.func   ^bb0
_LISTS_VALUES = re.compile(r"\bscf\.|\btt\.func\b|\^bb")
_NOTHING = "There is no tensor with a layout here. Put the cursor on one in a ttgir."


def may_have_layouts(document: Document) -> bool:
    """It reads no text, so the UI thread may ask."""
    return document.text.dialect == "mlir"


def layout_listing(document: Document, statement: int, value: int | None, width: int) -> Listing:
    def sections() -> Iterator[Section]:
        line = _line_for(document, statement, value)
        aliases = aliases_in(split_lines(document.text.content))
        is_conversion = "convert_layout" in line and line == document.statements[statement].text
        groups = [tensor_types(line)[:2]] if is_conversion else [[tensor] for tensor in _results(line)]
        for tensors in filter(None, groups):
            try:
                yield from layout_sections(tensors, aliases, width)
            except Declined as reason:
                yield paragraph(f"Not drawn: {reason}.", "warning")

    return Listing("Layout", sections, _NOTHING, tall=True)


def _line_for(document: Document, statement: int, value: int | None) -> str:
    """The line that defines the value under the cursor, if that has its type and no other's."""
    if value is not None:
        owner = document.statements[document.parsed.owner[value]]
        if owner.text.lstrip().startswith("%") and len(owner.defs) == 1 and "tensor<" in owner.text:
            return owner.text
    return document.statements[statement].text


def _results(line: str) -> list[TensorType]:
    """An op's result comes last. A loop, a yield or a function lists several values."""
    tensors = [tensor for tensor in tensor_types(line) if tensor.layout]
    if not tensors and (memory := _MEMORY.search(line)):
        return [TensorType((1,), "", memory[1])]  # It is declined, by name.
    if _LISTS_VALUES.search(line):
        return list({(tensor.shape, tensor.layout): tensor for tensor in tensors}.values())
    return tensors[-1:]
