"""Remembers what each step changed, for the tree and for the keys that skip unchanged steps."""

from collections.abc import Hashable

from irlens_tui.diff.result import Counts, worst
from irlens_tui.model.failure import report_failure
from irlens_tui.model.node import Node
from irlens_tui.model.problem import Problem
from irlens_tui.workspace.pairs import Basis
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace


class ChangeCounts:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[Hashable, tuple[Node, Counts]] = {}
        self._without_steps: set[Entry] = set()

    def applies_to(self, entry: Entry, basis: Basis) -> bool:
        """Between two runs a container has a status too: the worst of its steps'."""
        if entry.node.kind == "step":
            return True
        runs = self._workspace
        if not isinstance(runs, TwoRuns) or not basis.other_run or basis.pinned or runs.is_reading():
            return False
        return runs.is_source(entry) if entry.node.kind == "artifact" else entry not in self._without_steps

    def known(self, entry: Entry, basis: Basis) -> Counts | None:
        node, counts = self._known.get((entry, basis.pinned, basis.other_run), (None, None))
        return counts if node is entry.node else None

    def count(self, entry: Entry, basis: Basis) -> Counts:
        """Reads and diffs, so not for the UI thread."""
        if counts := self.known(entry, basis):
            return counts
        node, tree = entry.node, self._workspace.tree
        try:
            if node.kind == "step" or not node.children:
                counts = self._workspace.counts(entry, basis)
            else:
                statuses = [self.count(step, basis).status for step in tree.steps(entry)]
                counts = Counts(worst(statuses))
                if not statuses:  # A folder of reports: "unknown" would suggest that something is missing.
                    self._without_steps.add(entry)
                    return counts
        except Exception as error:  # It is remembered like a result, so that it is not tried again.
            tree.merge([Problem("", report_failure(error, entry.id))])
            counts = Counts("unknown", damaged=True)
        self._known[entry, basis.pinned, basis.other_run] = (node, counts)
        return counts
