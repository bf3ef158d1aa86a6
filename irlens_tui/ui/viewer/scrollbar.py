"""The viewer's right edge: where the screen is in the step, and where the changes and matches are."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import QUIET, Change, Row
from irlens_tui.model.cancel import checkpoint
from irlens_tui.report.page import Margin
from irlens_tui.ui.viewer.lines import Line
from irlens_tui.ui.viewer.sheet import Sheet

Cell = tuple[str, str]


class Marked(NamedTuple):
    """Positions among a sheet's rows."""

    matches: frozenset[int] = frozenset()
    findings: frozenset[int] = frozenset()


class Scrollbar:
    def __init__(self) -> None:
        self._made_for: tuple[object, ...] = ()
        self._marks: list[Cell] = []

    def cells(self, sheet: Sheet, marked: Marked, visible: range, height: int) -> list[Cell]:
        """Return the scrollbar's cells, which are blank if all the lines are on screen."""
        count = len(sheet.lines)
        if len(visible) >= count:
            self._made_for = ()  # Or it would keep an earlier step in memory.
            return [(" ", "")] * height
        if self._made_for != (sheet, sheet.mode, count, marked, height):
            self._made_for = (sheet, sheet.mode, count, marked, height)
            parts = (range(at * count // height, -(-(at + 1) * count // height)) for at in range(height))
            has_marks = sheet.hunks or any(marked)
            self._marks = [
                _mark(sheet, sheet.lines[part.start : part.stop] if has_marks else (), marked)
                for part in parts
            ]
        thumb = range(visible.start * height // count, -(-visible.stop * height // count))
        return [
            (mark, f"thumb+{role}" if at in thumb else role) for at, (mark, role) in enumerate(self._marks)
        ]


def _mark(sheet: Sheet, lines: Sequence[Line], marked: Marked) -> Cell:
    for rows, cell in ((marked.matches, ("•", "warning")), (marked.findings, ("!", "warning"))):
        if rows and any(_holds(sheet, line, rows) for line in lines):
            return cell
    changes = {row.change for line in lines for row in (line.old, line.new) if row} - QUIET
    if not changes:
        return " ", ""
    if changes <= {Change.TYPE, Change.MOVED}:
        return "│", "faint"
    roles = {Change.ADDED: "plus", Change.REMOVED: "minus"}
    kinds = {roles.get(change, "accent") for change in changes - {Change.TYPE, Change.MOVED}}
    return "┃", kinds.pop() if len(kinds) == 1 else "accent"


def _holds(sheet: Sheet, line: Line, rows: Collection[int]) -> bool:
    if line.fold:
        return any(row in line.fold for row in rows)
    return any(sheet.row_number[row] in rows for row in (line.old, line.new) if row)


def matching_rows(sheet: Sheet, pattern: re.Pattern[str]) -> frozenset[int]:
    def matches(row: Row, on_new: bool) -> bool:
        index = row.new if on_new else row.old
        # What is shown has lost its noise, but is slow to make, so the written text is tried first.
        if index == NONE or not pattern.search(sheet.document(on_new).statements[index].text):
            return False
        checkpoint()
        return pattern.search(sheet.shown(row, on_new).text) is not None

    return frozenset(at for at, row in enumerate(sheet.rows) if matches(row, True) or matches(row, False))


def warned_rows(sheet: Sheet, margins: tuple[Margin, Margin]) -> frozenset[int]:
    def is_warned(row: Row, on_new: bool) -> bool:
        index = row.new if on_new else row.old
        return index != NONE and sheet.document(on_new).statements[index].line in margins[on_new].warnings

    return frozenset(at for at, row in enumerate(sheet.rows) if is_warned(row, True) or is_warned(row, False))
