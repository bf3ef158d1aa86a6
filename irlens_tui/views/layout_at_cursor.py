"""Chooses the tensors to draw for a line of ttgir."""

from collections.abc import Iterator

from irlens_tui.diff.document import Document
from irlens_tui.ir.graph import Op, Role
from irlens_tui.ir.types import Type, UnknownLayout
from irlens_tui.report.page import Section, paragraph
from irlens_tui.views.layout_picture import layout_sections
from irlens_tui.views.targets import Listing

_LIST_SEVERAL_VALUES = (Role.LOOP, Role.CONDITIONAL, Role.OUTPUT, Role.FUNCTION, Role.LABEL)
_NOTHING = "There is no tensor with a layout here. Put the cursor on one in a ttgir."


def may_have_layouts(document: Document) -> bool:
    """Say whether the text is MLIR. This reads no text, so the UI thread may ask."""
    return document.text.dialect == "mlir"


def layout_listing(document: Document, statement: int, value: int | None, width: int) -> Listing:
    def sections() -> Iterator[Section]:
        graph = Document(document.text).graph if document.dialect.is_verbatim else document.graph
        op = graph.op_at(graph.parsed.at_line(document.statements[statement].line))
        for tensors in _pictures(op, value):
            try:
                yield from layout_sections(tensors, graph, width)
            except UnknownLayout as reason:
                yield paragraph(f"Not drawn: {reason}.", "warning")

    return Listing("Layout", sections, _NOTHING, tall=True)


def _pictures(op: Op, picked: int | None) -> list[list[Type]]:
    """Choose what to draw: the picked operand, both sides of a conversion, or what the op gives."""
    for operand in op.operands:
        if operand.number == picked and operand.type and operand.type.layout:
            return [[operand.type]]
    laid_out = [stated for stated in op.types if stated.layout]
    tensors = [stated for stated in laid_out if stated.container == "tensor"]
    if not tensors:
        return [[memory] for memory in laid_out[:1]]  # The picture refuses it by its layout's name.
    if op.name.endswith(".convert_layout"):
        return [tensors[:2]]
    if op.role in _LIST_SEVERAL_VALUES:
        distinct = {(tensor.shape, tensor.layout): tensor for tensor in tensors}
        return [[tensor] for tensor in distinct.values()]
    return [tensors[-1:]]
