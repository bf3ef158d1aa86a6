"""How many steps inside a container changed something, for a closed row of the tree."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from irlens_tui.analysis.change_counts import ChangeCounts
from irlens_tui.analysis.unknowns import begins_pipeline
from irlens_tui.diff.result import UNCHANGED
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.node import RANK, VARIANT
from irlens_tui.workspace.pairs import Basis
from irlens_tui.workspace.tree import Entry, Tree

_AGAINST_STEP_BEFORE = Basis(other_run=False)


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
    """The steps below `top`, but for other ranks and a kernel's stages, which are lowerings and no passes."""
    for child in list(tree.children(top)):
        checkpoint()
        if child.node.kind == "step":
            yield child
        if child.node.family not in (RANK, VARIANT):
            yield from passes_in(tree, child)


class GroupCounts:
    def __init__(self, tree: Tree, counts: ChangeCounts) -> None:
        self._tree, self._counts = tree, counts
        self._known: dict[Entry, StepTally] = {}

    def applies_to(self, entry: Entry) -> bool:
        if entry.node.kind == "step":  # MLIR's inliner runs passes of its own.
            return bool(entry.children) or entry.stale
        return entry.node.kind in ("group", "kernel") and entry.node.family not in (RANK, VARIANT)

    def known(self, entry: Entry) -> StepTally | None:
        return self._known.get(entry)

    def count(self, entry: Entry, deadline: float) -> None:
        """As far as it gets by the deadline. The steps are remembered, so that a second call gets further."""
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
