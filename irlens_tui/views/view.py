"""What a view is: a tab of the browser, and if it has a table, a `stats --table`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from irlens_tui.model.records import OpGrouping
from irlens_tui.report.page import Section
from irlens_tui.report.table import Table
from irlens_tui.workspace.facts import Facts
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

STILL_READING = "The two runs are still being read. This is shown once both are whole."


class Request(NamedTuple):
    entry: Entry | None = None
    """What the view's `subject` made of the selection."""
    benchmarks: bool = True
    """Whether the autotuner's launches count."""
    grouping: OpGrouping = "op"
    within: Entry | None = None
    """What `--at` named. Other rows are dropped afterwards, so a costly view need not make them."""


class View(NamedTuple):
    """The functions that make pages run off the UI thread, and may read the input."""

    name: str
    table: Callable[[Workspace, Request], Table] | None = None
    table_of_two_runs: Callable[[TwoRuns, Request], Table] | None = None
    sections: Callable[[Workspace, Request], Iterable[Section]] | None = None
    """What the tab shows in place of the table."""
    subject: Callable[[Workspace, Entry], Entry | None] | None = None
    """If the tab follows the selection: the entry that it is then about. Must be quick."""
    has_rows: Callable[[Facts], bool] = lambda facts: False
    """Must be quick. A tab without rows is left out, and an input with no tree opens on the first with."""
    headline: Callable[[Workspace, Entry], Iterable[Section]] | None = None
    """A few rows for the overview of an entry, which is the tree's root for the whole input."""
    follows_scan: bool = False
    """It reads no input, so it is made again for each batch of a scan, and not only at the end."""

    def table_of(self, workspace: Workspace, request: Request) -> Table:
        if not isinstance(workspace, TwoRuns):
            assert self.table is not None
            return self.table(workspace, request)
        if workspace.is_reading():
            return Table([], [], STILL_READING)
        if self.table_of_two_runs:
            return self.table_of_two_runs(workspace, request)
        return Table([], [], "Open one run alone for this table.")
