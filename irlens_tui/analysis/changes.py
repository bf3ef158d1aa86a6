"""A row of a table of two runs, and the key that pairs rows about ops through the diff."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from irlens_tui.diff.matching import NONE
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns

Row = TypeVar("Row")
Presence = Literal["added", "removed", "paired", "unknown"]
Figure = tuple[float | None, float | None]
"""The old value and the new one. None is unknown."""


@dataclass
class Change(Generic[Row]):
    """One kernel, buffer, finding or other row of a view, as two runs have it. One run may lack it."""

    old: Row | None
    new: Row | None
    entry: Entry | None = None
    """What it is about, in the tree of both runs."""
    figures: Mapping[str, Figure] = field(default_factory=dict)
    is_known: bool = True
    """False if a run could not be checked, and so may have the row all the same."""
    additive: tuple[str, ...] = ()
    """The figures that a row of only one run adds or takes away in full, such as its time."""
    estimates: tuple[str, ...] | None = None
    """The figures that are estimated, in a view that has estimates."""

    @property
    def row(self) -> Row:
        """Return the new row, or else the old one."""
        row = self.old if self.new is None else self.new
        assert row is not None
        return row

    @property
    def status(self) -> Presence:
        if not self.is_known:
            return "unknown"
        if self.old is None:
            return "added"
        if self.new is None:
            return "removed"
        return "paired"

    def difference(self, figure: str) -> float | None:
        old, new = self.figures[figure]
        if self.status != "paired" and figure in self.additive:
            return (new or 0) - (old or 0) if old or new else None
        if old is None or new is None:
            return None
        return new - old


class DiffKeys:
    """Gives the ops of two runs keys that are equal where the diff pairs them, whatever their names."""

    def __init__(self, runs: TwoRuns) -> None:
        self._runs = runs
        self._new_lines: dict[Entry, Mapping[int, int] | None] = {}

    def key(self, step: Entry | None, line: int | None, agreeing: Hashable) -> Hashable:
        """Return the key of the op at a line of one run's step, or None if it cannot have a partner.

        The diff pairs by likeness, so two ops get equal keys only if they also have the same `agreeing`.
        """
        shown = self._runs.standing_for(step) if step else None
        if shown is None or line is None or agreeing is None:
            return None
        old, new = self._runs.partners(shown)
        if old is None or new is None:
            return None
        if step is new:
            return shown, line, agreeing
        if shown not in self._new_lines:
            self._new_lines[shown] = _new_lines(Pair(old, new))
        new_lines = self._new_lines[shown]
        if new_lines is None:
            return shown, line, agreeing
        if line not in new_lines:
            return None
        return shown, new_lines[line], agreeing


def _new_lines(pair: Pair) -> Mapping[int, int] | None:
    """Map the line of each old op to that of its partner. Return None if the texts are equal."""
    texts = pair.texts()
    if texts and texts[0].content == texts[1].content:
        return None
    diff = pair.compare().diff
    if diff is None:
        return {}
    return {
        statement.line: diff.new.statements[partner].line
        for statement, partner in zip(diff.old.statements, diff.old_partner, strict=True)
        if partner != NONE and statement.op == diff.new.statements[partner].op
    }
