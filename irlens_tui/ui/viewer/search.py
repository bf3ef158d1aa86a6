"""Searching the step on screen."""

import re
from functools import partial
from typing import NamedTuple

from irlens_tui.diff.matching import NONE
from irlens_tui.model.cancel import checkpoint
from irlens_tui.ui.kit.actions import CannotAct
from irlens_tui.ui.kit.footer import Footer
from irlens_tui.ui.kit.tasks import Tasks
from irlens_tui.ui.viewer.cells import row_spans
from irlens_tui.ui.viewer.lines import Place
from irlens_tui.ui.viewer.pane import Viewer
from irlens_tui.ui.viewer.scrollbar import matching_rows
from irlens_tui.ui.viewer.sheet import Sheet


class _Match(NamedTuple):
    place: Place
    column: int
    went_round: bool


class Search:
    def __init__(self, viewer: Viewer, footer: Footer, tasks: Tasks) -> None:
        self._viewer = viewer
        self._footer = footer
        self._searching = tasks.new(awaited=True, holds_keys=True)
        self._marking = tasks.new()

    def prepare(self) -> None:
        """Find every match, for the scrollbar."""
        viewer = self._viewer
        sheet = self._viewer.sheet
        pattern = self._viewer.emphasis.search

        def mark_matches(matches: frozenset[int]) -> None:
            viewer.mark(viewer.marked._replace(matches=matches))

        sheet.search = pattern
        if pattern:
            self._marking.want((sheet, pattern), lambda: matching_rows(sheet, pattern), mark_matches)
        elif viewer.marked.matches or self._marking.running:
            self._marking.want(None, frozenset, mark_matches)

    def start(self, text: str) -> None:
        """Search for literal text, since IR is full of brackets and dots. Case matters once there is a
        capital.
        """
        pattern = re.compile(re.escape(text), re.IGNORECASE if text.islower() else 0) if text else None
        self._viewer.emphasis = self._viewer.emphasis._replace(search=pattern)
        if pattern:
            self.find(pattern, 1, skip=0)

    def end(self) -> None:
        self._searching.cancel()
        self._viewer.emphasis = self._viewer.emphasis._replace(search=None)

    def find(self, pattern: re.Pattern[str], direction: int, skip: int) -> None:
        """Go to the next match, searching from `skip` rows past the cursor."""
        viewer = self._viewer
        sheet = self._viewer.sheet
        line = self._viewer.line
        sheet.search = pattern
        start = line.fold[0] if line and line.fold else 0
        if viewer.row:
            start = sheet.row_number[viewer.row]
        work = partial(_next_match, sheet, pattern, start + skip * direction, direction, viewer.on_new)
        self._searching.run(work, partial(self._arrive, sheet))

    def _arrive(self, searched: Sheet, match: _Match) -> None:
        viewer = self._viewer
        on_new = match.place.on_new
        if viewer.sheet is not searched:
            return
        viewer.go_to(match.place)
        viewer.left = 0
        if viewer.line and (row := viewer.line.row(on_new)):
            _, end = row_spans(searched.shown(row, on_new).text, viewer.painter.window(row, on_new))[-1]
            if match.column >= end:
                viewer.scroll_to_column(match.column)
        if match.went_round:
            self._footer.say("The search went round to the other end")


def _next_match(sheet: Sheet, pattern: re.Pattern[str], start: int, direction: int, on_new: bool) -> _Match:
    for step in range(len(sheet.rows)):
        checkpoint()
        at = start + step * direction
        row = sheet.rows[at % len(sheet.rows)]
        for side in (on_new, not on_new):
            index = row.new if side else row.old
            if index != NONE and (match := pattern.search(sheet.shown(row, side).text)):
                return _Match(Place(side, index), match.start(), went_round=not 0 <= at < len(sheet.rows))
    raise CannotAct("No match in this step (r shows the hidden noise too; F searches the whole trace)")
