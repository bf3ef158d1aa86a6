"""What a line reads and what uses it, drawn as wires to and from the line."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from irlens_tui.diff.document import Document
from irlens_tui.diff.words import compact
from irlens_tui.model.wording import first_few
from irlens_tui.report.page import Section, text_line
from irlens_tui.views.inspector.topic import Answer, CursorLine, Topic
from irlens_tui.views.targets import InStep

if TYPE_CHECKING:
    from irlens_tui.ir.graph import Op, Value

_NAMES_IN_SUMMARY = 4
_MAX_WIRES = 500


def statement_label(document: Document, index: int) -> str:
    """Name a statement briefly, as in `%acc = tt.dot`."""
    statement = document.statements[index]
    name = document.dialect.spell(statement.defs[0], "%") if statement.defs else ""
    return " = ".join(filter(None, (name, statement.op)))


def value_name(line: CursorLine, value: "Value") -> str:
    return line.document.dialect.spell(value.name, "%")


def _describe(line: CursorLine) -> Answer | None:
    op = line.op
    defined = [*op.results, *op.arguments]
    if not (op.operands or defined):
        return None
    users = sorted({user for value in defined for user in value.users}, key=lambda user: user.index)
    clauses = []
    if op.operands:
        names = [value_name(line, operand) for operand in op.operands]
        clauses.append(f"reads {first_few(names, _NAMES_IN_SUMMARY)}")
    if users:
        names = [user.name or statement_label(line.document, user.index) for user in users]
        clauses.append(f"used by {first_few(list(dict.fromkeys(names)), _NAMES_IN_SUMMARY)}")
    elif defined:
        clauses.append("no op here reads it")
    return Answer([("; ".join(clauses), "")], partial(_drawing, line, users))


def _drawing(line: CursorLine, users: Sequence["Op"]) -> Iterator[Section]:
    """Hang the operands on a wire above the line, in their order, and the users on a wire below it."""
    operands = line.op.operands
    for position, operand in enumerate(operands[:_MAX_WIRES]):
        joint = "├─ " if position else "┌─ "
        # An argument has no line of its own, and the header that declares it would not say which it is.
        name = "" if operand.producer else f"{value_name(line, operand)} of "
        yield _wired(line, joint + name, operand.owner, is_picked=operand.number == line.value)
    yield from _cut_note(len(operands), "operands")
    yield Section([("◆ ", "accent"), (compact(line.document, line.statement).strip(), "title")])
    for position, user in enumerate(users[:_MAX_WIRES], 1):
        yield _wired(line, "└▶ " if position == len(users) else "├▶ ", user, is_picked=False)
    yield from _cut_note(len(users), "users")


def _wired(line: CursorLine, joint: str, op: "Op", is_picked: bool) -> Section:
    parts = [(joint, "faint"), (compact(line.document, op.index).strip(), "picked" if is_picked else "")]
    return Section(parts, target=InStep(line.on_new, op.index))


def _cut_note(count: int, noun: str) -> Iterator[Section]:
    if count > _MAX_WIRES:
        yield text_line(f"… and {count - _MAX_WIRES:,} more {noun}", "faint")


TOPIC = Topic("Values", _describe)
