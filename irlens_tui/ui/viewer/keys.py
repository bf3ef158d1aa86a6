"""The viewer's keys: hunks, search, values, and how the step is laid out."""

import re
from collections.abc import Callable

from irlens_tui.diff.matching import NONE
from irlens_tui.model.cancel import checkpoint
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.footer import Footer, Prompt
from irlens_tui.ui.kit.tasks import Tasks
from irlens_tui.ui.viewer.cells import row_spans
from irlens_tui.ui.viewer.painter import WRAPS
from irlens_tui.ui.viewer.pane import Viewer
from irlens_tui.ui.viewer.rewrite_sheet import RewriteSheet
from irlens_tui.ui.viewer.scrollbar import matching_rows
from irlens_tui.ui.viewer.sheet import Mode, Place, Sheet

_MODES: dict[Mode, str] = {"columns": "Two columns", "unified": "Unified", "single": "The new text alone"}
_LINES_CHECKED = 500
"""How far into a hunk `n` looks for a change beyond the edge."""


class ViewerKeys:
    def __init__(self, viewer: Viewer, footer: Footer, tasks: Tasks, before_jump: Callable[[], None]) -> None:
        self._viewer, self._footer, self._before_jump = viewer, footer, before_jump
        self._searching = tasks.new(awaited=True, holds_keys=True)
        self._marking = tasks.new()

    def prepare(self) -> None:
        """Finds every match, for the scrollbar."""
        viewer, sheet, pattern = self._viewer, self._viewer.sheet, self._viewer.emphasis.search

        def found(matches: frozenset[int]) -> None:
            viewer.mark(viewer.marked._replace(matches=matches))

        if pattern:
            self._marking.want((sheet, pattern), lambda: matching_rows(sheet, pattern), found)
        elif viewer.marked.matches or self._marking.running:
            self._marking.want(None, frozenset, found)

    def anywhere(self) -> list[Action]:
        hint = Hint(14, "n", self._viewer.sheet.hunk_name) if self._viewer.sheet.hunks else None
        if self._viewer.emphasis.search:
            hint = Hint(4, "n N", "match")
        return [
            Action(
                "n",
                "next hunk or rewrite, or next match while searching",
                lambda: self._next(1),
                hint,
                brief="next, previous hunk",
            ),
            Action(
                "N", "previous hunk, rewrite or match", lambda: self._next(-1), brief="next, previous hunk"
            ),
            Action(
                "u",
                "two columns, unified, or the new text alone",
                self._cycle_mode,
                brief="columns, unified, new alone",
            ),
            Action("w", "wrap changed lines, all lines, or none", self._cycle_wrap, brief="wrap lines"),
            Action("z", "fold or unfold unchanged lines", self._toggle_fold, brief="fold unchanged lines"),
            Action(
                "Z",
                "fold or unfold changes of type or layout alone",
                self._toggle_types,
                brief="fold type-only changes",
            ),
        ]

    def focused(self) -> list[Action]:
        escape = Hint(5, "esc", "end search") if self._viewer.emphasis.search else None
        extend = None
        if self._viewer.selection:
            extend, escape = Hint(1, "j k", "extend"), Hint(3, "esc", "cancel")
        across = Hint(16, "o", "other side") if self._viewer.sheet.links else None
        prompt = Prompt("/", self._search)
        return [
            Action("/", "search this step", lambda: self._footer.ask(prompt), Hint(17, "/", "search")),
            Action(
                "escape", "end the search or the selection", self._escape, escape, brief="clear, or go back"
            ),
            Action("v", "select lines", self._select, extend),
            Action("o", "the other column", self._other_side, across, brief="other column"),
            Action(".", "next value on this line", lambda: self._next_word(1), brief="next, previous value"),
            Action(
                ",", "previous value on this line", lambda: self._next_word(-1), brief="next, previous value"
            ),
            Action(
                "enter",
                "go to the value's definition (its producer), or unfold",
                self._enter,
                brief="definition, or unfold",
            ),
            Action("c", "go to the value's next use (its consumer)", self._next_use, brief="next use"),
        ]

    def _cycle_mode(self) -> None:
        modes = list(_MODES)
        mode = modes[(modes.index(self._viewer.mode) + 1) % len(modes)]
        self._viewer.restyle(self._viewer.looks._replace(mode=mode))
        self._footer.say(_MODES[mode] if self._viewer.sheet.comparison.old else "There is only one text here")

    def _cycle_wrap(self) -> None:
        viewer = self._viewer
        viewer.looks, viewer.left = (
            viewer.looks._replace(wrap=WRAPS[(WRAPS.index(viewer.looks.wrap) + 1) % len(WRAPS)]),
            0,
        )
        self._footer.say(f"Wrapping {viewer.looks.wrap}")

    def _toggle_fold(self) -> None:
        self._viewer.restyle(self._viewer.looks._replace(fold=not self._viewer.looks.fold, fold_types=False))
        self._footer.say("Unchanged lines are " + ("folded" if self._viewer.looks.fold else "shown"))

    def _toggle_types(self) -> None:
        looks = self._viewer.looks
        self._viewer.restyle(looks._replace(fold=True, fold_types=not looks.fold_types))
        self._footer.say(
            "Changes of type or layout alone are " + ("shown" if looks.fold_types else "folded; n skips them")
        )

    def _select(self) -> None:
        if not self._viewer.row_count:
            raise CannotAct("There is no text to select")
        self._viewer.selection_start = self._viewer.cursor if self._viewer.selection_start is None else None

    def _escape(self) -> None:
        self._searching.cancel()
        self._viewer.selection_start, self._viewer.emphasis = (
            None,
            self._viewer.emphasis._replace(search=None),
        )

    def _next(self, direction: int) -> None:
        viewer, sheet = self._viewer, self._viewer.sheet
        if viewer.emphasis.search:
            self._find(viewer.emphasis.search, direction, skip=1)
            return
        if not sheet.hunks:
            folded = sheet.diff is not None and sheet.diff.changes
            raise CannotAct(
                "Only types changed, and Z folded them"
                if folded
                else "No hunks here; } goes to a step that has some"
            )
        if direction > 0 and self._next_beyond_edge():
            return
        hunk = max(0, sheet.hunk_at(viewer.cursor))
        if (sheet.first_change(hunk) - viewer.cursor) * direction <= 0:
            hunk += direction
        if not 0 <= hunk < len(sheet.hunks):
            raise CannotAct(
                f"That was the last {sheet.hunk_name}; }} goes to the next changed step"
                if direction > 0
                else f"This is the first {sheet.hunk_name}"
            )
        viewer.user_placed = True
        viewer.go(sheet.first_change(hunk), viewer.on_new)
        viewer.bring_change_into_view()

    def _next_beyond_edge(self) -> bool:
        viewer, sheet, left = self._viewer, self._viewer.sheet, self._viewer.left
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

    def _search(self, text: str) -> None:
        """Literal, since IR is full of brackets and dots; case matters once there is a capital."""
        pattern = re.compile(re.escape(text), re.IGNORECASE if text.islower() else 0) if text else None
        self._viewer.emphasis = self._viewer.emphasis._replace(search=pattern)
        if pattern:
            self._find(pattern, 1, skip=0)

    def _find(self, pattern: re.Pattern[str], direction: int, skip: int) -> None:
        viewer, sheet = self._viewer, self._viewer.sheet
        line, on_new = viewer.line, viewer.on_new
        row = line.row(viewer.place.on_new) if line and viewer.place else None
        start = line.fold[0] if line and line.fold else 0
        if row:
            start = sheet.row_number[row]

        def arrive(found: tuple[Place, int, bool]) -> None:
            if viewer.sheet is sheet:
                place, column, wrapped = found
                viewer.go_to(place)
                viewer.left = 0
                row = viewer.line.row(place.on_new) if viewer.line else None
                if (
                    row
                    and row_spans(
                        sheet.shown(row, place.on_new).text, viewer.painter.window(row, place.on_new)
                    )[-1][1]
                    <= column
                ):
                    viewer.scroll_to_column(column)
                if wrapped:
                    self._footer.say("The search went round to the other end")

        self._searching.run(
            lambda: _next_match(sheet, pattern, start + skip * direction, direction, on_new), arrive
        )

    def _other_side(self) -> None:
        viewer, sheet = self._viewer, self._viewer.sheet
        place = sheet.across(viewer.line, viewer.on_new) if viewer.line else None
        if place is None:
            has_sides = sheet.diff and viewer.place
            raise CannotAct(
                "This line has no partner on the other side" if has_sides else "There is no other side here"
            )
        if sheet.links:
            viewer.end_selection()
        viewer.go_to(place)

    def _value(self) -> tuple[Place, int]:
        place, value = self._viewer.place, self._viewer.value
        if place is None or value is None:
            raw = place is not None and self._viewer.sheet.document(place.on_new).dialect.is_verbatim
            raise CannotAct(
                "Values are not tracked in raw or plain text" if raw else "This line names no value"
            )
        return place, value

    def _next_word(self, direction: int) -> None:
        self._value()
        self._viewer.word = (self._viewer.word + direction) % len(self._viewer.words())

    def _enter(self) -> None:
        viewer = self._viewer
        if viewer.line and viewer.line.fold:
            viewer.sheet.unfold(viewer.line.fold)
            return
        if viewer.rewrites and viewer.line and viewer.line.caption:
            self._toggle_sites(viewer.rewrites, viewer.line.caption.about)
            return
        place, value = self._value()
        parsed = viewer.sheet.document(place.on_new).parsed
        # On a definition, the place to go is where its first operand comes from.
        value = next(
            (
                v
                for v in (value, *parsed.statements[place.statement].operands)
                if parsed.owner[v] != place.statement
            ),
            NONE,
        )
        if value == NONE:
            raise CannotAct("This is its definition, and it has no operands")
        self._jump(Place(place.on_new, parsed.owner[value]), value)

    def _toggle_sites(self, sheet: RewriteSheet, about: Place) -> None:
        viewer = self._viewer
        if sheet.rewrite_at(viewer.cursor) is None:  # The moves make sense only in place.
            self._before_jump()
            viewer.go_in_place(about)
            return
        number = sheet.hunk_at(viewer.cursor)
        sheet.toggle(number)
        viewer.end_selection()
        viewer.go(sheet.first_change(number), viewer.on_new)

    def _next_use(self) -> None:
        place, value = self._value()
        statements = self._viewer.sheet.document(place.on_new).statements
        users = [
            at
            for at, statement in enumerate(statements)
            if value in statement.operands and at != place.statement
        ]
        if not users:
            raise CannotAct("Nothing else uses this value")
        self._jump(Place(place.on_new, next((at for at in users if at > place.statement), users[0])), value)

    def _jump(self, place: Place, value: int) -> None:
        self._before_jump()
        self._viewer.go_to(place)
        self._viewer.word = next((at for at, word in enumerate(self._viewer.words()) if word[2] == value), 0)


def _next_match(
    sheet: Sheet, pattern: re.Pattern[str], start: int, direction: int, on_new: bool
) -> tuple[Place, int, bool]:
    """Its place and column, and whether the search went round."""
    for step in range(len(sheet.rows)):
        checkpoint()
        at = start + step * direction
        row = sheet.rows[at % len(sheet.rows)]
        for side in (on_new, not on_new):
            index = row.new if side else row.old
            if index != NONE and (match := pattern.search(sheet.shown(row, side).text)):
                return Place(side, index), match.start(), not 0 <= at < len(sheet.rows)
    raise CannotAct("No match in this step (r shows the hidden noise too; F searches the whole trace)")
