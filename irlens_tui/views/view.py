"""What a view is: a tab of the browser, and if it has a table, a `stats --table`."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from irlens_tui.model.gpu_time import GpuTime
from irlens_tui.model.node import RANK
from irlens_tui.model.problem import TraceError
from irlens_tui.model.records import OpGrouping, Profile
from irlens_tui.report.page import Section
from irlens_tui.report.table import Table
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

STILL_READING = "The two runs are still being read. This is shown once both are whole."
_FRAMEWORK_OF_DIALECT = {"hlo": "XLA", "jaxpr": "XLA", "fx": "PyTorch"}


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

    table: Callable[[Workspace, Request], Table] | None = None
    table_of_two_runs: Callable[[TwoRuns, Request], Table] | None = None
    sections: Callable[[Workspace, Request], Iterable[Section]] | None = None
    """What the tab shows in place of the table."""
    subject: Callable[[Workspace, Entry], Entry | None] | None = None
    """If the tab follows the selection: the entry that it is then about. Must be quick."""
    headline: Callable[[Workspace, Entry], Iterable[Section]] | None = None
    """A few rows for the overview of an entry of one run, which is the tree's root for the whole input."""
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


class Missing(NamedTuple):
    statement: str
    remedies: Mapping[str, str]
    """By framework, spelt as a reader's `producer`."""
    in_profile: str = ""
    """Where to look instead, if the input has a GPU's timeline."""

    def explain(self, workspace: Workspace) -> str:
        """Return the statement with the remedies that apply. It may read the input."""
        frameworks = {framework for run in workspace.runs() for framework in _frameworks(run)}
        remedies = [remedy for framework, remedy in self.remedies.items() if framework in frameworks]
        if self.in_profile and workspace.facts.has(GpuTime):
            remedies.append(self.in_profile)
        return " ".join([self.statement, *remedies])


def _frameworks(run: Workspace) -> set[str]:
    tops: list[Entry] = []
    for entry in run.tree.root.children:
        tops += entry.children if entry.node.family == RANK else [entry]
    frameworks = {entry.provenance.producer for entry in tops if entry.provenance}
    frameworks |= {profile.framework for profile in run.facts.of(Profile)}
    if not any(frameworks) and tops and tops[0].node.text:  # A bare file has a language, but no producer.
        with suppress(TraceError):  # Opening the text says why it cannot be read.
            frameworks.add(_FRAMEWORK_OF_DIALECT.get(tops[0].node.text().dialect, ""))
    return frameworks
