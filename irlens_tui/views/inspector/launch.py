"""The sections for one launch of a kernel: how it differs from the others, its stack and its arguments."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.node import Node
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.records import Launch
from irlens_tui.model.stack import Stack
from irlens_tui.model.wording import first_few, plural
from irlens_tui.report.page import Section, paragraph, text_line
from irlens_tui.report.table import Column, Table, plain_lines
from irlens_tui.views.details import field_sections
from irlens_tui.views.inspector import stack
from irlens_tui.views.inspector.topic import Answer, Inspection, Topic
from irlens_tui.views.launch_table import launch_value
from irlens_tui.views.targets import OpenText
from irlens_tui.workspace.tree import Entry

_MAX_COMPARED = 100
_NAMES_IN_SUMMARY = 4
_VALUE_COLUMNS = 32
_AFTER_THE_STAGES = 1e9


class NumberedLaunch(NamedTuple):
    number: int
    """From 0. Benchmarks are counted."""
    launch: Launch


class LaunchChoice(NamedTuple):
    owner: Entry
    """The kernel, or the name whose variants were launched."""
    number: int
    read: Callable[[], Iterator[NumberedLaunch]]
    """Streams the launches that the tab lists."""

    def launch(self) -> Launch:
        for number, launch in self.read():
            if number == self.number:
                return launch
        raise NotRecorded(f"Launch {self.number} is no longer in the input")


def _compared_fields(launch: Launch) -> dict[str, str]:
    fields = {name: launch_value(value) for name, value in launch.fields.items()}
    return fields | {"launched from": launch_value(launch.stack)}


def _unlike(choice: LaunchChoice, chosen: Launch) -> Iterator[NumberedLaunch]:
    """Yield the first launch of each kind that differs from the chosen one."""
    seen = {(repr(chosen.fields), chosen.stack)}
    for other in choice.read():
        checkpoint()
        kind = (repr(other.launch.fields), other.launch.stack)
        if kind not in seen:
            seen.add(kind)
            yield other


def _differences(choice: LaunchChoice) -> Answer:
    chosen = choice.launch()
    others = list(islice(_unlike(choice, chosen), _MAX_COMPARED + 1))
    if not others:
        return Answer([("no other launch has other arguments, settings or callers", "faint")])
    this = NumberedLaunch(choice.number, chosen)
    rows = [_comparison(this, other, is_open=other is others[0]) for other in others[:_MAX_COMPARED]]
    summary = f"from {plural(len(rows), 'other kind')} of launch"
    if len(others) > len(rows):
        summary += ", and more"
        rows.append(paragraph(f"Only the first {_MAX_COMPARED} kinds of launch are compared.", "faint"))
    return Answer([(summary, "")], lambda: rows)


def _comparison(this: NumberedLaunch, other: NumberedLaunch, is_open: bool) -> Section:
    """Make the table of the fields in which two launches differ."""
    these = _compared_fields(this.launch)
    others = _compared_fields(other.launch)
    names = [name for name in these | others if these.get(name) != others.get(name)]
    names.sort(key=lambda name: name.count("metadata"))  # The arguments say more than the compile.
    columns = [
        Column("field", str),
        Column(f"launch {this.number}", lambda name: these.get(name, "(none)"), max_width=_VALUE_COLUMNS),
        Column(f"launch {other.number}", lambda name: others.get(name, "(none)")),
    ]
    header, *lines = plain_lines(Table(columns, names, "Only its outer or library callers differ."))
    title = f"from launch {other.number}"
    parts = [(title, "accent"), (f"  {first_few(names, _NAMES_IN_SUMMARY)}", "faint")]
    return Section(parts, [text_line(header, "key"), *map(text_line, lines)], open=is_open)


def _stack(choice: LaunchChoice) -> Answer | None:
    return stack.describe_stacks([Stack("Launched from", choice.launch().stack)])


def _details(choice: LaunchChoice) -> Answer:
    launch = choice.launch()
    fields = {**launch.fields, **launch.incidental}
    return Answer([(plural(len(fields), "field"), "")], lambda: field_sections(fields))


def _record(choice: LaunchChoice) -> Answer:
    owner = choice.owner.node.key
    node = Node(
        (owner, "launch", choice.number),
        owner,
        f"launch {choice.number}",
        "artifact",
        order=_AFTER_THE_STAGES + choice.number,
        text=choice.launch().text,
    )
    return Answer([("as the trace has it", "faint")], target=OpenText(node))


_DIFFERENCES = Topic("Differs", _differences)
LAUNCH_TOPICS = [
    _DIFFERENCES,
    Topic(stack.TITLE, _stack),
    Topic("Details", _details),
    Topic("Record", _record),
]


def inspect_launch(choice: LaunchChoice) -> Inspection:
    title = f"launch {choice.number} of {choice.owner.node.name}"
    return Inspection(title, choice, LAUNCH_TOPICS, opens=_DIFFERENCES.title)
