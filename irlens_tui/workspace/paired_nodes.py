"""Makes the nodes of the tree of two runs, and remembers which pair each stands for."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from irlens_tui.model.node import RANK, Item, Node
from irlens_tui.model.problem import EndsInMidLine, Problem, TraceError
from irlens_tui.workspace.pairing import Partners, pair_children, pair_children_so_far, place_in_trace
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_REPORT_DIALECTS = ("text", "json")


def _holds_code(node: Node) -> bool:
    """Say whether an artifact is a graph or generated code. Reports hold times and addresses instead."""
    if not node.may_be_code or node.text is None:
        return False
    try:
        return node.text().dialect not in _REPORT_DIALECTS
    except TraceError:
        return True  # Comparing it reports the damage.


class Surroundings(NamedTuple):
    """What is known above one place in the tree of two runs."""

    old: Entry | None = None
    new: Entry | None = None
    """The nearest container that each run has."""
    unplaced: str = ""
    """Why the two runs' trees cannot be matched from here down."""

    def inside(self, container: Partners, old: Sequence[Entry], new: Sequence[Entry]) -> "Surroundings":
        """Return the surroundings of the children `old` and `new` of a pair of containers."""
        reasons = [{entry.node.unplaced for entry in side if entry.node.unplaced} for side in (old, new)]
        of_one_run = min(reasons[0] ^ reasons[1], default="")
        return Surroundings(container[0] or self.old, container[1] or self.new, self.unplaced or of_one_run)

    def why_unrecorded(self, partners: Partners) -> str:
        """Say why a run may not have recorded an entry. Return "" if both have it, or it was added or
        removed.
        """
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


class PairedNodes:
    def __init__(self, old: Workspace, new: Workspace) -> None:
        self._old = old
        self._new = new
        self.partners: dict[Hashable, Partners] = {}
        self.keys: dict[Entry, Hashable] = {}
        """For an entry of either run, the key of the node that stands for it."""
        self.unrecorded: dict[Hashable, str] = {}
        """For nodes that one run lacks but may merely not have recorded, the reason."""
        self._placed: dict[Entry, Entry] = {}
        """For a container of a trace, its partner in the other run, whose tree has another shape."""

    def children(
        self, parent: Hashable, partners: Partners, above: Surroundings, early: bool = False
    ) -> Iterator[Item]:
        """Make a node for each pair of children. `early` means that the runs are still being read."""
        old, new = partners
        left = self._old.tree.children(old) if old else []
        right = self._new.tree.children(new) if new else []
        around = above.inside(partners, left, right)
        if early:
            pairs = pair_children_so_far(left, right)
        else:
            if around.unplaced and not above.unplaced:
                self._placed |= place_in_trace(self._old.tree, left, self._new.tree, right)
                self._placed |= place_in_trace(self._new.tree, right, self._old.tree, left)
            pairs = list(self._with_placed(pair_children(left, right)))
        nodes = [self.node(parent, pair, order, around, early) for order, pair in enumerate(pairs)]
        # The new run's entries come first, so that they keep their ids.
        yield from sorted(nodes, key=lambda node: self.partners[node.key][1] is None)
        for node in nodes:
            if node.kind == "step" and node.key in self.unrecorded:
                yield Problem("", f"some steps were not compared: {self.unrecorded[node.key]}", damage=False)
        if not early:
            yield from self._cut_logs(pairs)

    def _with_placed(self, pairs: Sequence[Partners]) -> Iterator[Partners]:
        """Give a trace's containers their partners from elsewhere, and leave those out where they stood."""
        moved = set(self._placed.values())
        for old, new in pairs:
            entry = old or new
            if entry is None or (old and new):
                yield old, new
            elif entry in self._placed:
                yield old or self._placed[entry], new or self._placed[entry]
            elif entry not in moved and not (entry.children and moved.issuperset(entry.children)):
                yield old, new

    def _cut_logs(self, pairs: Sequence[Partners]) -> Iterator[Problem]:
        """Report a log that stops inside a line, if the other run has a step or a text that it lacks."""
        for old, new in pairs:
            for run, entry, partner in ((self._old, old, new), (self._new, new, old)):
                if partner and (entry is None or (partner.node.text and not entry.node.text)):
                    for log in run.facts.of(EndsInMidLine):
                        yield Problem(log.path, "ends in the middle of a line, so it seems to be cut off")

    def node(
        self, parent: Hashable, partners: Partners, order: int, around: Surroundings, early: bool = False
    ) -> Node:
        entry = partners[1] or partners[0]
        assert entry is not None
        key = (partners[1] is None, entry.node.key)
        self.keys.update((side, key) for side in partners if side)
        self.partners[key] = partners
        has_children = any(
            side and (side.children or side.stale or side.node.family == RANK) for side in partners
        )
        marks = entry.node.marks
        note = entry.node.note
        if reason := around.why_unrecorded(partners) or self._why_lost(partners):
            self.unrecorded[key] = reason
            note = f"Only the {'new' if partners[1] else 'old'} run has this: {reason}."
        elif not all(partners):
            marks += ("added" if partners[1] else "removed",)
        is_code = any(_holds_code(side.node) for side in partners if side)
        step_input = entry.node.input
        if step_input.previous_step is not None:
            step_input = step_input._replace(previous_step=(partners[1] is None, step_input.previous_step))
        return entry.node._replace(
            kind="step" if is_code else entry.node.kind,
            key=key,
            parent=parent,
            slug=entry.id.rpartition("/")[2],
            order=order,
            marks=marks,
            note=note,
            has_failure=False,
            input=step_input,
            children=partial(self.children, key, partners, around, early) if has_children else None,
            replay=None,
        )

    def _why_lost(self, partners: Partners) -> str:
        """Say so if the run that lacks an entry is damaged, since it may have stood in the lost part."""
        name, lacking = ("old", self._old) if partners[1] else ("new", self._new)
        if all(partners) or not (lacking.facts.damaged or lacking.facts.has(EndsInMidLine)):
            return ""
        return f"the {name} run is damaged, and may have lost it"
