"""The full types of a line's values, and the layouts that they name."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from irlens_tui.diff.words import compact
from irlens_tui.model.wording import size
from irlens_tui.report.page import Section
from irlens_tui.views.inspector.topic import Answer, CursorLine, Topic
from irlens_tui.views.inspector.values import value_name
from irlens_tui.views.targets import InStep

if TYPE_CHECKING:
    from irlens_tui.ir.graph import Value
    from irlens_tui.ir.types import Type

_MAX_VALUES = 200


def _describe(line: CursorLine) -> Answer | None:
    op = line.op
    values = list(dict.fromkeys([*op.results, *op.arguments, *op.operands]))[:_MAX_VALUES]
    typed = [(value, value.type) for value in values if value.type]
    if not typed:
        return None
    value, first_type = typed[0]
    summary = [(f"{value_name(line, value)}  ", "faint"), (_spelled(first_type), "")]
    return Answer(summary, partial(_rows, line, typed))


def _spelled(value_type: "Type") -> str:
    """Spell a type the same way in every language, as in `64x64 f32 #mma`."""
    if not value_type.element:
        return f"({', '.join(map(_spelled, value_type.parts))})"
    element = value_type.element
    if value_type.pointee:
        element += f"<{value_type.pointee}>"
    shape = "x".join(map(str, value_type.shape))
    return " ".join(filter(None, (shape, element, value_type.layout, value_type.memory_space)))


def _rows(line: CursorLine, typed: Sequence[tuple["Value", "Type"]]) -> Iterator[Section]:
    from irlens_tui.views.layout_at_cursor import layout_listing, may_have_layouts  # It is slow to import.

    document = line.document
    if may_have_layouts(document) and any(value_type.layout for _, value_type in typed):
        picture = layout_listing(document, line.statement, line.value, line.width)
        yield Section([("Draw which thread holds each element", "key")], target=picture)
    for value, value_type in typed:
        text = _spelled(value_type)
        if byte_count := value_type.bytes():
            text += f"  ({size(byte_count)})"
        parts = [(f"{value_name(line, value)}  ", "accent"), (text, "")]
        yield Section(parts, target=InStep(line.on_new, value.owner.index), wraps=True)
    for index in _alias_definitions(line):
        parts = [(compact(document, index).strip(), "attribute")]
        yield Section(parts, target=InStep(line.on_new, index), wraps=True)


def _alias_definitions(line: CursorLine) -> list[int]:
    """List the statements that define the line's aliases, and the aliases that those name in turn."""
    document = line.document
    statements = [line.statement]
    for index in statements:  # It grows meanwhile.
        statement = document.statements[index]
        for name, value in zip(statement.uses, statement.operands, strict=True):
            owner = document.parsed.owner[value]
            is_defined = name in document.statements[owner].defs[:1]
            if document.dialect.is_alias(name) and is_defined and owner not in statements:
                statements.append(owner)
    return statements[1:]


TOPIC = Topic("Type", _describe)
