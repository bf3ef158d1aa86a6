"""The keys that move within a step: by hunk or match, and across the columns."""

from collections.abc import Callable

from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.footer import Footer, Prompt
from irlens_tui.ui.viewer.pane import Viewer
from irlens_tui.ui.viewer.search import Search

_LINES_CHECKED = 500
"""How far into a hunk `n` looks for a change beyond the edge."""


class ViewerKeys:
    def __init__(self, viewer: Viewer, footer: Footer, search: Search, go_back: Callable[[], object]) -> None:
        self._go_back = go_back
        self._viewer = viewer
        self._footer = footer
        self._search = search

    def anywhere(self) -> list[Action]:
        hint = Hint(18, "n", self._viewer.sheet.hunk_name) if self._viewer.sheet.hunks else None
        if self._viewer.emphasis.search:
            hint = Hint(4, "n N", "match")
        return [
            Action("n", "next hunk or rewrite, or next match while searching", lambda: self._next(1), hint),
            Action("N", "previous hunk, rewrite or match", lambda: self._next(-1)),
        ]

    def focused(self, can_go_back: bool) -> list[Action]:
        escape = Hint(20, "esc", "back") if can_go_back else None
        if self._viewer.emphasis.search:
            escape = Hint(5, "esc", "end search")
        extend = None
        if self._viewer.selection:
            extend = Hint(1, "j k", "extend")
            escape = Hint(3, "esc", "cancel")
        across = Hint(19, "o", "other side") if self._viewer.sheet.links else None
        prompt = Prompt("/", self._search.start)
        return [
            Action("/", "search this step", lambda: self._footer.ask(prompt), Hint(23, "/", "search")),
            Action("escape", "go back, or end the search or the selection", self._escape, escape),
            Action("v", "select lines", self._select, extend),
            Action("o", "the other column", self._other_side, across),
        ]

    def _select(self) -> None:
        if not self._viewer.row_count:
            raise CannotAct("There is no text to select")
        self._viewer.selection_start = self._viewer.cursor if self._viewer.selection_start is None else None

    def _escape(self) -> None:
        if not (self._viewer.emphasis.search or self._viewer.selection):
            self._go_back()
        self._search.end()
        self._viewer.end_selection()

    def _next(self, direction: int) -> None:
        viewer = self._viewer
        sheet = self._viewer.sheet
        if viewer.emphasis.search:
            self._search.find(viewer.emphasis.search, direction, skip=1)
            return
        if not sheet.hunks:
            if sheet.diff and sheet.diff.changes:
                raise CannotAct("Only types changed, and Z folded them")
            raise CannotAct("No hunks here; } goes to a step that has some")
        if direction > 0 and self._next_beyond_edge():
            return
        hunk = max(0, sheet.hunk_at(viewer.cursor))
        if (sheet.first_change(hunk) - viewer.cursor) * direction <= 0:
            hunk += direction
        if hunk < 0:
            raise CannotAct(f"This is the first {sheet.hunk_name}")
        if hunk >= len(sheet.hunks):
            raise CannotAct(f"That was the last {sheet.hunk_name}; }} goes to the next changed step")
        viewer.user_placed = True
        viewer.go(sheet.first_change(hunk), viewer.on_new)
        viewer.bring_change_into_view()

    def _next_beyond_edge(self) -> bool:
        viewer = self._viewer
        sheet = self._viewer.sheet
        left = self._viewer.left
        hunk = sheet.hunk_at(viewer.cursor)
        for at in range(viewer.cursor, min(viewer.row_count, viewer.cursor + _LINES_CHECKED)):
            line = sheet.lines[at]
            if sheet.hunk_at(at) != hunk:
                break
            column = viewer.painter.hidden_change(line) if sheet.is_change(line.new or line.old) else None
            if column is not None:
                viewer.go(at, viewer.on_new)
                viewer.scroll_to_column(column)
                viewer.left = max(viewer.left, left + 1)
                return True
        return False

    def _other_side(self) -> None:
        viewer = self._viewer
        sheet = self._viewer.sheet
        place = sheet.across(viewer.line, viewer.on_new) if viewer.line else None
        if place is None:
            has_sides = sheet.diff and viewer.place
            raise CannotAct(
                "This line has no partner on the other side" if has_sides else "There is no other side here"
            )
        if sheet.links:
            viewer.end_selection()
        viewer.go_to(place)
