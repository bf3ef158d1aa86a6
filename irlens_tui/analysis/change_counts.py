"""Remembers what each step changed, and how many steps inside a container changed something."""

import time
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from irlens_tui.analysis.unknowns import begins_pipeline
from irlens_tui.diff.result import UNCHANGED, Counts, worst
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.failure import report_failure
from irlens_tui.model.node import RANK, VARIANT, Node
from irlens_tui.model.problem import Problem
from irlens_tui.workspace.pairs import Basis
from irlens_tui.workspace.tree import Entry, Tree
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

_AGAINST_STEP_BEFORE = Basis(other_run=False)


class ChangeCounts:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[Hashable, tuple[Node, Counts]] = {}
        self._without_steps: set[Entry] = set()

    def applies_to(self, entry: Entry, basis: Basis) -> bool:
        """Say whether an entry has counts. Between two runs, a container has its worst step's status."""
        if entry.node.kind == "step":
            return True
        runs = self._workspace
        if not isinstance(runs, TwoRuns) or not basis.other_run or basis.pinned or runs.is_reading():
            return False
        if entry.node.kind == "artifact":
            return runs.is_source(entry)
        return entry not in self._without_steps

    def known(self, entry: Entry, basis: Basis) -> Counts | None:
        node, counts = self._known.get((entry, basis.pinned, basis.other_run), (None, None))
        return counts if node is entry.node else None

    def count(self, entry: Entry, basis: Basis) -> Counts:
        """Count what an entry changed. This reads and diffs, so it is not for the UI thread."""
        if counts := self.known(entry, basis):
            return counts
        node = entry.node
        tree = self._workspace.tree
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


class StepTally(NamedTuple):
    changed: int = 0
    unknown: int = 0
    unchanged: int = 0
    lowered: int = 0
    complete: bool = True

    @property
    def is_quiet(self) -> bool:
        return self.adds_nothing and self.unchanged > 0

    @property
    def adds_nothing(self) -> bool:
        return self.complete and not (self.changed or self.unknown or self.lowered)


def passes_in(tree: Tree, top: Entry) -> Iterator[Entry]:
    """Yield the steps below `top`, without other ranks and without a kernel's stages, which are no passes."""
    for child in list(tree.children(top)):
        checkpoint()
        if child.node.kind == "step":
            yield child
        if child.node.family not in (RANK, VARIANT):
            yield from passes_in(tree, child)


class GroupCounts:
    def __init__(self, tree: Tree, counts: ChangeCounts) -> None:
        self._tree = tree
        self._counts = counts
        self._known: dict[Entry, StepTally] = {}

    def applies_to(self, entry: Entry) -> bool:
        if entry.node.kind == "step":  # MLIR's inliner runs passes of its own.
            return bool(entry.children) or entry.stale
        return entry.node.kind in ("group", "kernel") and entry.node.family not in (RANK, VARIANT)

    def known(self, entry: Entry) -> StepTally | None:
        return self._known.get(entry)

    def count(self, entry: Entry, deadline: float) -> None:
        """Tally steps until the deadline. They are remembered, so that a second call gets further."""
        changed = unknown = unchanged = lowered = 0
        for step in passes_in(self._tree, entry):
            if time.monotonic() > deadline:
                self._known[entry] = StepTally(changed, unknown, unchanged, lowered, complete=False)
                return
            status = self._counts.count(step, _AGAINST_STEP_BEFORE).status
            if status in UNCHANGED:
                unchanged += 1
            elif status == "lowered" or step.node.input.is_translated:
                lowered += 1
            elif status != "unknown":
                changed += 1
            elif not begins_pipeline(step):
                unknown += 1
        self._known[entry] = StepTally(changed, unknown, unchanged, lowered)
