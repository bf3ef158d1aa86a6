"""The sections for a row of a table: its code, its stack and all its fields."""

from typing import Any, NamedTuple

from irlens_tui.model.records import Origin
from irlens_tui.model.wording import first_few
from irlens_tui.report.table import Table
from irlens_tui.views.details import field_sections
from irlens_tui.views.inspector import stack
from irlens_tui.views.inspector.topic import Answer, Inspection, Topic
from irlens_tui.views.targets import GoTo
from irlens_tui.workspace.labels import Labels

_FIGURES_IN_SUMMARY = 6


class TableRow(NamedTuple):
    table: Table
    row: Any

    def origin(self) -> Origin:
        """Read where a profile's row comes from. Other rows have an empty origin."""
        read_origin = getattr(self.row, "origin", None)
        return (read_origin and read_origin()) or Origin({})


def _code(subject: TableRow) -> Answer | None:
    target = subject.table.target(subject.row)
    if target is None:
        return None
    if isinstance(target, GoTo):
        return Answer([(Labels().title(target.entry), "")], target=target)
    return Answer([("enter goes there", "faint")], target=target)


def _stack(subject: TableRow) -> Answer | None:
    stacks = list(subject.origin().stacks)
    entry = getattr(subject.row, "entry", None)
    if entry and entry.node.stacks:
        stacks += entry.node.stacks()
    return stack.describe_stacks(stacks)


def _details(subject: TableRow) -> Answer:
    table, row = subject
    figures = [f"{each.title} {text}" for each in table.columns if each.numeric and (text := each.text(row))]
    known = {name: value for name, value in table.record(row).items() if value not in (None, ())}
    summary = first_few(figures or list(known), _FIGURES_IN_SUMMARY)
    return Answer([(summary, "")], lambda: field_sections({**subject.origin().details, **known}))


ROW_TOPICS = [
    Topic("Code", _code),
    Topic(stack.TITLE, _stack),
    Topic("Details", _details),
]


def inspect_row(table: Table, row: Any) -> Inspection:
    names = (column.text(row) for column in table.columns if not column.numeric)
    return Inspection(next(names, "") or "This row", TableRow(table, row), ROW_TOPICS)
