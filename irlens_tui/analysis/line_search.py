"""Searches every text of a trace."""

from collections.abc import Iterator
from typing import NamedTuple

from irlens_tui.analysis.pattern import Pattern, SlowPattern
from irlens_tui.model.problem import NotRecorded, Problem, TraceError
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


class Hit(NamedTuple):
    entry: Entry
    line: int
    text: str


def search(workspace: Workspace, pattern: Pattern) -> Iterator[Hit]:
    """Yield every matching line of every text."""
    for entry in workspace.tree.walk(release=True):
        try:
            lines = pattern.matching_in(entry.node.text().content) if entry.node.text else {}
        except SlowPattern:
            raise
        except TraceError as error:
            workspace.tree.merge([Problem("", str(error), damage=not isinstance(error, NotRecorded))])
            continue
        if lines:
            entry.keep()
        yield from (Hit(entry, line, text) for line, text in lines.items())
