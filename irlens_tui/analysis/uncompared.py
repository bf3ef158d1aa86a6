"""Counts the steps that a question could not look into, so that its answer never passes for complete."""

from collections import Counter

from irlens_tui.diff.comparison import Comparison
from irlens_tui.model.problem import NotRecorded, Problem, TraceError
from irlens_tui.workspace.tree import Entry, Tree

NOTHING_COMPARED = (
    "Nothing could be compared, since no text here is known to follow another. "
    "Record a dump of each pass, or number the files in their order."
)
_NO_REASON = "Its input or its result is not recorded."


def begins_pipeline(entry: Entry) -> bool:
    """It has no base because nothing comes before it, and not because something is missing."""
    node = entry.node
    return node.text is not None and node.input.base is None and node.input.text is None and not node.note


class Uncompared:
    def __init__(self) -> None:
        self._reasons: dict[str, str] = {}
        """By id, so that the entries can be freed."""
        self.compared = 0
        """How many steps the question did look into."""

    def __len__(self) -> int:
        return len(self._reasons)

    def add(self, entry: Entry, reason: str = "") -> None:
        """Without a reason, the step's note is taken: that is where a reader says what to record."""
        if reason or not begins_pipeline(entry):
            self._reasons[entry.id] = reason or entry.node.note or _NO_REASON

    def add_failure(self, tree: Tree, entry: Entry, error: TraceError) -> None:
        """Damage is listed among the problems too."""
        self.add(entry, str(error))
        if not isinstance(error, NotRecorded):
            tree.merge([Problem("", str(error))])

    def add_if_unknown(self, entry: Entry, comparison: Comparison) -> None:
        if comparison.status == "unknown":
            self.add(entry, "; ".join(comparison.warnings))

    def sentence(self) -> str:
        """How many there are, and one with the commonest reason. Empty if there are none."""
        if not self._reasons:
            return ""
        ((reason, _),) = Counter(self._reasons.values()).most_common(1)
        example = next(step for step, own in self._reasons.items() if own == reason)
        if len(self) == 1:
            return f"1 step could not be compared, {example}: {reason}"
        return f"{len(self)} steps could not be compared, such as {example}: {reason}"
