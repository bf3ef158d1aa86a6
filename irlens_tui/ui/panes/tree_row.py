"""One row of the tree: what it says, and what gives way when it is narrow."""

from os.path import commonprefix
from typing import NamedTuple

from irlens_tui.analysis.change_counts import StepTally
from irlens_tui.diff.result import Counts
from irlens_tui.report.page import Parts
from irlens_tui.report.table import shorten
from irlens_tui.ui.kit.canvas import width_of
from irlens_tui.workspace.tree import Entry

_SIGNS = {
    "same": ("·", "faint"),
    "cosmetic": ("≈", "faint"),
    "lowered": ("↓", "faint"),
    "unknown": ("?", "warning"),
    "changed": ("≠", "warning"),
    "added": ("+", "plus"),
    "removed": ("-", "minus"),
}
_LONG_PREFIX = 8
_SHORTEST_NOTE = 11
_SHORTEST_MARK = 7
_ROOM_FOR_MARKS = 16
"""A mark is cut before it would leave the name less than this."""


class RowText(NamedTuple):
    indent: str
    label: str
    role: str
    neighbours: tuple[str, ...]
    """The labels of the siblings before and after it."""
    note: str
    """What it is, or when it was written. It is shown only where there is room."""
    may_cut_note: bool
    marks: str
    counts: Parts
    short_counts: Parts

    @property
    def width(self) -> int:
        marks = len(self.marks) + 1 if self.marks else 0
        return len(self.indent) + len(self.label) + marks + width_of(self.counts)

    def fitted(self, width: int) -> Parts:
        counts = self.counts if self._has_room_for_counts(width) else self.short_counts
        room = width - len(self.indent) - width_of(counts)
        most = max(2, room - min(len(self.label), _ROOM_FOR_MARKS))
        marks = f" {self.marks}" if self.marks else ""
        if len(marks) > most:
            marks = shorten(marks, most) if most >= _SHORTEST_MARK else " !"
        label = _telling_part(self.label, self.neighbours, max(1, room - len(marks)))
        room -= len(marks) + len(label)
        note = shorten(f"  {self.note}", room) if self._shows_note(room) else ""
        left = [(self.indent, "faint"), (label, self.role), (note.ljust(room), "faint")]
        return [*left, (marks, "warning"), *counts]

    def _shows_note(self, room: int) -> bool:
        needed = len(self.note) + 2
        return bool(self.note) and room >= (min(needed, _SHORTEST_NOTE) if self.may_cut_note else needed)

    def _has_room_for_counts(self, width: int) -> bool:
        """Say whether to show the counts in full.

        They are shortened only to show more of the name or note.
        """
        room = width - self.width
        saved = width_of(self.counts) - width_of(self.short_counts)
        return room >= len(self.note) + 2 or (room >= 0 and not self._shows_note(room + saved))


def _telling_part(label: str, neighbours: tuple[str, ...], width: int) -> str:
    """Shorten a label to the part that tells it from its neighbours.

    `HLO_passes_after_scheduling` beside `HLO_passes_after_layout` becomes `…scheduling`.
    """
    if len(label) <= width:
        return label
    prefixes = (commonprefix([label, other]) for other in neighbours if other != label)  # noqa: RUF071
    shared = max(map(len, prefixes), default=0)
    if shared < _LONG_PREFIX:
        return shorten(label, width)
    word_start = max(label.rfind(mark, 0, shared) for mark in "_- .") + 1
    return shorten("…" + label[min(word_start or shared, len(label) - width + 1) :], width)


def _rounded(count: int | None) -> str:
    return f"{count / 1000:.0f}k" if count and count >= 1000 else str(count)


def step_counts(entry: Entry, counts: Counts, against_base: bool) -> tuple[Parts, Parts]:
    """Return a step's counts in full, and in a short form for a narrow row."""
    if (
        counts.status == "unknown"
        and entry.node.text
        and entry.node.input.base is None
        and not counts.damaged
    ):
        return (), ()  # The start of a pipeline.
    if counts.status == "changed" and entry.node.input.is_translated and against_base:
        return _sign("lowered")
    if counts.status != "changed" or counts.added is None:
        return _sign(counts.status)
    if not counts.added and not counts.removed:
        return ((f" ↕{counts.moved}", "arrow"),), ((f" ↕{counts.moved}", "arrow"),)
    full = ((f" +{counts.added}", "plus"), (f" -{counts.removed}", "minus"))
    return full, ((f" +{_rounded(counts.added)}", "plus"), (f"-{_rounded(counts.removed)}", "minus"))


def group_counts(inside: StepTally) -> tuple[Parts, Parts]:
    if inside.changed:
        count = f" {inside.changed}" if inside.complete else f" {inside.changed}+"
        return ((f"{count} changed", "accent"),), ((f"{count}≠", "accent"),)
    steps_by_status = {"unknown": inside.unknown, "lowered": inside.lowered, "same": inside.unchanged}
    status = next((status for status, count in steps_by_status.items() if count and inside.complete), None)
    return _sign(status) if status else ((), ())


def _sign(status: str) -> tuple[Parts, Parts]:
    sign, role = _SIGNS[status]
    return ((f" {sign}", role),), ((f" {sign}", role),)
