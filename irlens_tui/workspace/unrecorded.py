"""Whether a step that only one of two runs has may simply not have been recorded by the other."""

from collections.abc import Sequence
from typing import NamedTuple

from irlens_tui.workspace.pairing import Partners
from irlens_tui.workspace.tree import Entry


class Surroundings(NamedTuple):
    """What is known above one place in the tree of two runs."""

    old: Entry | None = None
    new: Entry | None = None
    """The nearest container that each run has."""
    unplaced: str = ""
    """Why the two runs' trees cannot be matched from here down."""

    def inside(self, container: Partners, old: Sequence[Entry], new: Sequence[Entry]) -> "Surroundings":
        """For the children `old` and `new` of a pair of containers."""
        reasons = [{entry.node.unplaced for entry in side if entry.node.unplaced} for side in (old, new)]
        of_one_run = min(reasons[0] ^ reasons[1], default="")
        return Surroundings(container[0] or self.old, container[1] or self.new, self.unplaced or of_one_run)

    def why_unrecorded(self, partners: Partners) -> str:
        """Empty if both runs have it, or if it really was added or removed."""
        old, new = partners
        entry, lacking = (new, self.old) if new else (old, self.new)
        if entry is None or all(partners):
            return ""
        if self.unplaced:
            return self.unplaced
        for above in reversed(lacking.lineage() if lacking else []):
            if above.node.unrecorded:
                return above.node.unrecorded(entry.node)
        return ""
