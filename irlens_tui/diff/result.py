"""The one result behind the two columns, the unified view, the clipboard, JSON and HTML."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Literal, NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE

Status = Literal["same", "cosmetic", "changed", "lowered", "unknown", "added", "removed"]

UNCHANGED = ("same", "cosmetic")
DIFFERENT = ("changed", "added", "removed", "lowered")
"""Between two runs. The one status that is in neither is `unknown`."""
_BY_SEVERITY: tuple[Status, ...] = ("same", "cosmetic", "unknown", "lowered", "added", "removed", "changed")
CONTEXT = 3


def worst(statuses: Sequence[Status]) -> Status:
    """Sum up the statuses of a container's steps. One that gained or lost a step has changed."""
    if not statuses:
        return "unknown"
    severest: Status = max(statuses, key=_BY_SEVERITY.index)
    if severest in DIFFERENT and len(set(statuses)) > 1:
        return "changed"
    return severest


class Change(Enum):
    NONE = "unchanged"
    NOISE = "noise"
    UNCOMPARED = "beyond the cut"
    MOVED = "moved"
    REMOVED = "removed"
    ADDED = "added"
    OP = "op changed"
    SWAPPED = "operands swapped"
    REWIRED = "operand rewired"
    ATTRIBUTE = "attribute changed"
    NESTED = "nested differently"
    TYPE = "type or layout only"
    TYPE_AND_MOVE = "retyped and moved"

    __hash__ = object.__hash__  # An Enum's own is written in Python, and every row is looked up in a set.


QUIET = frozenset((Change.NONE, Change.NOISE, Change.UNCOMPARED))
EDITS = frozenset(Change) - QUIET - {Change.MOVED, Change.REMOVED, Change.ADDED}


class Row(NamedTuple):
    """Statements shown level. A pair that is out of order gets two rows, one for each side."""

    old: int
    new: int
    change: Change


class Counts(NamedTuple):
    """What the tree shows of a step. The numbers are None where there is no line diff."""

    status: Status
    added: int | None = None
    removed: int | None = None
    moved: int | None = None
    damaged: bool = False

    @property
    def brief(self) -> str:
        """Return `+3 -1 ↕2`, or the status if there are no changed lines to count."""
        if self.status != "changed" or self.added is None:
            return self.status
        lines = f"+{self.added} -{self.removed}" if self.added or self.removed else ""
        return f"{lines} ↕{self.moved}".strip() if self.moved else lines


class MarkedLines(NamedTuple):
    """Line numbers, from 1."""

    added: list[int]
    removed: list[int]
    moved: list[tuple[int, int]]
    """The old line and the new one."""

    def counts(self, status: Status) -> Counts:
        return Counts(status, len(self.added), len(self.removed), len(self.moved))


@dataclass(frozen=True)
class Diff:
    old: Document
    new: Document
    rows: Sequence[Row]
    """Every statement of both sides, once, in the new side's order."""
    old_partner: Sequence[int]
    new_partner: Sequence[int]
    value_partner: Sequence[int]
    """For each old value, the new one."""
    coarse: bool = False
    translates: bool = False
    """The new side has the same source lines in other ops, so only those lines tie the two together."""

    @property
    def partial(self) -> bool:
        return "partial" in (self.old.parsed.ending, self.new.parsed.ending)

    @cached_property
    def changes(self) -> list[Row]:
        return [row for row in self.rows if row.change not in QUIET]

    @property
    def status(self) -> Status:
        if self.changes:
            return "changed"
        return "same" if self.old.text.content == self.new.text.content else "cosmetic"

    @cached_property
    def _marked_lines(self) -> MarkedLines:
        edits = [row for row in self.changes if row.change is not Change.MOVED]
        moved = [row.old for row in self.changes if row.change is Change.MOVED and row.old != NONE]
        return marked_lines(
            self.old,
            self.new,
            removed=[row.old for row in edits],
            added=[row.new for row in edits],
            moved=[(i, self.old_partner[i]) for i in moved],
        )

    @property
    def removed_lines(self) -> list[int]:
        return self._marked_lines.removed

    @property
    def added_lines(self) -> list[int]:
        return self._marked_lines.added

    @property
    def moved_lines(self) -> list[tuple[int, int]]:
        return self._marked_lines.moved

    @property
    def counts(self) -> Counts:
        return self._marked_lines.counts(self.status)

    @cached_property
    def type_only(self) -> int:
        return len(_lines(self.new, (row.new for row in self.changes if row.change is Change.TYPE)))

    @cached_property
    def cosmetic(self) -> int:
        """Count the lines that differ as text, yet are not marked."""
        if self.status == "same":
            return 0
        old = self.old.statements
        new = self.new.statements
        renamed = sum(
            row.change is Change.NONE and old[row.old].text != new[row.new].text for row in self.rows
        )
        old_noise, new_noise = (Counter(s.text for s in side if s.key is None) for side in (old, new))
        return renamed + max((old_noise - new_noise).total(), (new_noise - old_noise).total())

    @cached_property
    def ops(self) -> dict[str, tuple[int, int]]:
        """Give the old and new count of each op whose count differs, the largest difference first."""
        compared = [row for row in self.rows if row.change is not Change.UNCOMPARED]
        old = Counter(self.old.statements[row.old].op for row in compared if row.old != NONE)
        new = Counter(self.new.statements[row.new].op for row in compared if row.new != NONE)
        differing = sorted(
            (op for op in old | new if op and old[op] != new[op]),
            key=lambda op: (-abs(old[op] - new[op]), op),
        )
        return {op: (old[op], new[op]) for op in differing}

    @cached_property
    def shown(self) -> list[Row]:
        """List the rows without the noise."""
        return [row for row in self.rows if row.change is not Change.NOISE]

    def hunks(self, skip_types: bool = False) -> list[range]:
        """List the runs of `shown` rows that hold changes, with their context."""
        quiet = QUIET | {Change.TYPE} if skip_types else QUIET
        hunks: list[range] = []
        for at, row in enumerate(self.shown):
            if row.change not in quiet:
                start = max(0, at - CONTEXT)
                stop = min(len(self.shown), at + CONTEXT + 1)
                if hunks and start <= hunks[-1].stop:
                    start = hunks.pop().start
                hunks.append(range(start, stop))
        return hunks

    def pair_of(self, row: Row) -> tuple[int, int]:
        """Return both statements of a row's pair, even where the other is on another row."""
        if row.old == NONE and row.new != NONE:
            return self.new_partner[row.new], row.new
        if row.new == NONE and row.old != NONE:
            return row.old, self.old_partner[row.old]
        return row.old, row.new

    def unit_name(self, rows: Sequence[Row]) -> str:
        """Name the function or computation of the first change among these rows that has one."""
        names = (
            self.new.unit_name(row.new) if row.new != NONE else self.old.unit_name(row.old)
            for row in rows
            if row.change not in QUIET
        )
        return next(filter(None, names), "")


def marked_lines(
    old: Document,
    new: Document,
    removed: Iterable[int],
    added: Iterable[int],
    moved: Iterable[tuple[int, int]],
) -> MarkedLines:
    """Find the lines of marked statements. One that several share counts as moved only if none is edited."""
    removed_lines = _lines(old, removed)
    added_lines = _lines(new, added)
    moves = {(old.statements[i].line + 1, new.statements[j].line + 1) for i, j in moved}
    moved_lines = [(was, now) for was, now in moves if was not in removed_lines and now not in added_lines]
    return MarkedLines(sorted(added_lines), sorted(removed_lines), sorted(moved_lines))


def _lines(document: Document, indexes: Iterable[int]) -> set[int]:
    statements = [document.statements[index] for index in indexes if index != NONE]
    lines = {statement.line + 1 for statement in statements}
    return lines.union(line + 1 for statement in statements if statement.span > 1 for line in statement.lines)
