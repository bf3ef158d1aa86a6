"""The sections for a row of a table: its code, its stack and all its fields."""

from irlens_tui.model.records import Origin
from irlens_tui.model.wording import first_few
from irlens_tui.views.details import field_sections
from irlens_tui.views.inspector import stack
from irlens_tui.views.inspector.topic import Answer, Inspection, Topic
from irlens_tui.views.targets import GoTo, TableRow
from irlens_tui.workspace.labels import Labels

_FIGURES_IN_SUMMARY = 6


def _origin(subject: TableRow) -> Origin:
    """Read where a profile's row comes from. Other rows have an empty origin."""
    read_origin = getattr(subject.row, "origin", None)
    return (read_origin and read_origin()) or Origin({})


def _code(subject: TableRow) -> Answer | None:
    target = subject.table.target(subject.row)
    if target is None:
        return None
    if isinstance(target, GoTo):
        return Answer([(Labels().title(target.entry), "")], target=target)
    return Answer([("enter goes there", "faint")], target=target)


def _stack(subject: TableRow) -> Answer | None:
    stacks = list(_origin(subject).stacks)
    entry = getattr(subject.row, "entry", None)
    if entry and entry.node.stacks:
        stacks += entry.node.stacks()
    return stack.describe_stacks(stacks)


def _details(subject: TableRow) -> Answer:
    table = subject.table
    row = subject.row
    figures = [f"{each.title} {text}" for each in table.columns if each.numeric and (text := each.text(row))]
    known = {name: value for name, value in table.record(row).items() if value not in (None, ())}
    summary = first_few(figures or list(known), _FIGURES_IN_SUMMARY)
    return Answer([(summary, "")], lambda: field_sections({**_origin(subject).details, **known}))


ROW_TOPICS = [
    Topic("Code", _code),
    Topic(stack.TITLE, _stack),
    Topic("Details", _details),
]


def inspect_row(subject: TableRow) -> Inspection:
    names = (column.text(subject.row) for column in subject.table.columns if not column.numeric)
    return Inspection(next(names, "") or "This row", subject, ROW_TOPICS)
