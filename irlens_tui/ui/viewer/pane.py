"""The viewer's widget: the cursor, the scroll position and the visible lines."""

from collections.abc import Callable, Iterator
from functools import partial

from irlens_tui.diff.comparison import Comparison
from irlens_tui.diff.result import Row
from irlens_tui.diff.words import value_spans
from irlens_tui.model.stack import Frame
from irlens_tui.report.page import Margin, Parts
from irlens_tui.ui.kit.canvas import Segments, wrapped
from irlens_tui.ui.kit.scrolling import Scrolling
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.viewer import borders
from irlens_tui.ui.viewer.carrying import carried_place
from irlens_tui.ui.viewer.lines import Line, Place, place_of
from irlens_tui.ui.viewer.looks import Arrangement, Looks, Mode
from irlens_tui.ui.viewer.painter import Cursor, Emphasis, Painter
from irlens_tui.ui.viewer.remarks import cursor_remark, finding_at, margin_remark, paired_values
from irlens_tui.ui.viewer.rewrite_sheet import RewriteSheet
from irlens_tui.ui.viewer.scrollbar import Marked, Scrollbar
from irlens_tui.ui.viewer.sheet import Sheet
from irlens_tui.ui.viewer.viewport import column_at, lines_fitting, paint_viewport, top_showing

TWO_COLUMNS_FROM = 120
_OPENING_CONTEXT = 2


class Viewer(Scrolling):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "viewer")
        self.sheet = self._full = Sheet(Comparison("unknown", None, None))
        self.rewrites: RewriteSheet | None = None
        """The step's other sheet. `sheet` is this one or the full one."""
        self.titles = ("", "")
        self.notes: Parts = ()
        self._afterword = ""
        """Found out once the step is on screen, so it stands below the text, which must not jump."""
        self.margins = (Margin(), Margin())
        """Of the old side and the new. They too arrive later."""
        self.looks = Looks()
        self.emphasis = Emphasis()
        self.on_new = True
        self.word = 0
        """Which of the values on the cursor's line is under the cursor."""
        self.selection_start: int | None = None
        """The line where a selection began."""
        self.user_placed = False
        self._painter: tuple[object, Painter] | None = None
        self._scrollbar = Scrollbar()
        self._marked: tuple[Comparison | None, Marked] = (None, Marked())
        self._widened: Sheet | None = None
        self._shows_finding = False
        self._screen_rows: list[tuple[int, int]] = []

    @property
    def mode(self) -> Mode:
        return self.looks.mode or ("columns" if self.app.size.width >= TWO_COLUMNS_FROM else "unified")

    @property
    def arrangement(self) -> Arrangement:
        return Arrangement(self.mode, self.looks.fold, self.looks.fold_types, self.looks.mode is not None)

    @property
    def row_count(self) -> int:
        return len(self.sheet.lines)

    @property
    def line(self) -> Line | None:
        return self.sheet.lines[self.cursor] if self.cursor < self.row_count else None

    @property
    def place(self) -> Place | None:
        return self.line.place(self.on_new) if self.line else None

    @property
    def row(self) -> Row | None:
        """Return the diff's row at the cursor's place."""
        line = self.line
        place = self.place
        return line.row(place.on_new) if line and place else None

    @property
    def selection(self) -> range:
        if self.selection_start is None:
            return range(0)
        first, last = sorted((self.selection_start, self.cursor))
        return range(first, last + 1)

    @property
    def painter(self) -> Painter:
        settings = (self.sheet, self.size.width, max(1, self.page // 2), self.left, self.looks.wrap)
        key = (settings, self.sheet.mode, self.margins)
        if self._painter is None or self._painter[0] != key:
            self._painter = (key, Painter(self, *settings, self.margins))
        return self._painter[1]

    @property
    def by_rewrite(self) -> bool:
        return self.sheet is self.rewrites

    def opens_on(self, rewrites: RewriteSheet | None) -> bool:
        wanted = self.looks.rewrites and not self.looks.needs_full_diff
        return wanted and rewrites is not None and rewrites.rewrites.repeat

    def show(self, full: Sheet, rewrites: RewriteSheet | None, titles: tuple[str, str], notes: Parts) -> None:
        """Take the sheets of a new step. `open_at` must be called next."""
        if full is not self._full:  # Or they would keep the last step's texts in memory.
            self._marked = (None, Marked())
            self._widened = None
        self._full = full
        self.rewrites = rewrites
        self.titles = titles
        self.notes = notes
        self._afterword = ""
        self.on_new = True
        self.cursor = 0
        self.top = 0
        self.left = 0
        self.margins = (Margin(), Margin())

    def open_at(self, place: Place | None, height: int | None) -> None:
        """Put the cursor on a place, or else on the first change. For `height`, see `go`."""
        self.user_placed = place is not None
        sheet = self._take(self._sheet_for(place))
        if place:
            self.go(sheet.line_of(place), place.on_new, height)
        elif sheet.hunks:
            line = sheet.opening_line()
            # What it passed over would otherwise fill the screen, since long aliases wrap.
            passes_over = line > sheet.first_change(0) and self.row_count > self.page // 2
            self.go(line, True, _OPENING_CONTEXT if passes_over else None)
            self.bring_change_into_view()
        else:
            self.go(sheet.starting_line(), True)

    def _sheet_for(self, place: Place | None) -> Sheet:
        rewrites = self.rewrites
        if rewrites and self.opens_on(rewrites) and (place is None or rewrites.find(place) is not None):
            return rewrites
        return self._full

    def _take(self, sheet: Sheet) -> Sheet:
        self.sheet = sheet
        self.selection_start = None
        if sheet.arranged_as != self.arrangement:
            sheet.arrange(self.arrangement)
        return sheet

    def prefer_rewrites(self, wanted: bool) -> None:
        """Switch this step, and those that follow, between the rewrites and the full diff."""
        self.looks = self.looks._replace(rewrites=wanted)
        if wanted and self.looks.needs_full_diff:
            mode = None if self.looks.mode == "single" else self.looks.mode
            self.looks = self.looks._replace(mode=mode, fold=True, fold_types=False)
        self._switch(self.rewrites if wanted and self.rewrites else self._full, self.place)

    def go_in_place(self, place: Place) -> None:
        self.user_placed = True
        self._switch(self._full, place)

    def return_to(self, place: Place) -> None:
        self._switch(self._sheet_for(place), place)

    def _switch(self, sheet: Sheet, place: Place | None) -> None:
        if sheet is not self.sheet:
            self._take(sheet)
            self.top = self.left = 0
        self.go(sheet.line_of(place) if place else 0, place.on_new if place else True)

    def place_in(self, sheet: Sheet) -> Place | None:
        """Return the cursor's place in the next sheet, if the user chose it."""
        return carried_place(self.sheet, self.place, sheet) if self.user_placed and self.place else None

    def say(self, note: str) -> None:
        self.notes = [(note, "warning")]

    def keeping_place(self, sheet: RewriteSheet, add_lines: Callable[[RewriteSheet], None]) -> None:
        """Let the rewrites gain lines below their headings, while the cursor and the top stay on theirs."""
        if sheet is not self.sheet:
            add_lines(sheet)
            return
        hunks = sheet.hunks
        marks = [(sheet.hunk_at(line), line) for line in (self.cursor, max(0, self.top))]
        add_lines(sheet)
        self.cursor, self.top = (
            sheet.hunks[hunk].start
            if line == hunks[hunk].start
            else line + sheet.hunks[hunk].stop - hunks[hunk].stop
            for hunk, line in marks
        )
        self.selection_start = None
        self._painter = None

    def add_afterword(self, text: str) -> None:
        self._afterword = text

    @property
    def marked(self) -> Marked:
        return self._marked[1] if self._marked[0] is self.sheet.comparison else Marked()

    def mark(self, marked: Marked) -> None:
        self._marked = (self.sheet.comparison, marked)

    def end_selection(self) -> None:
        self.selection_start = None

    def restyle(self, looks: Looks) -> None:
        line = self.line
        height = self.cursor - self.top
        place = place_of(self.sheet.rows[line.fold[0]]) if line and line.fold else self.place
        hunk = self.sheet.hunk_at(self.cursor)
        self.looks = looks
        sheet = self._take(self._full if looks.needs_full_diff else self.sheet)
        if self.by_rewrite and line and line.caption:
            self.go(sheet.first_change(hunk), self.on_new, height)
        else:
            self.go(sheet.line_of(place, reveal=False) if place else 0, self.on_new, height)

    def go(self, line: int, on_new: bool, height: int | None = None) -> None:
        """Move the cursor to a line. One that is off the screen comes to `height`, by default a third of the
        way down.
        """
        if height is not None or not self.top <= line < self.top + self.page // 2 + self.page // 4:
            # While an overview stands in its place, the viewer has no size yet.
            page = self.page if self.size.height else self.app.size.height
            self.top = line - (page // 3 if height is None else height)
        self.cursor = line
        self.on_new = on_new
        self.word = 0
        self._follow_links()

    def go_to(self, place: Place) -> None:
        """Move the cursor to a place, leaving the rewrites if they do not show it."""
        self.user_placed = True
        stays = self.rewrites and self.by_rewrite and self.rewrites.find(place) is not None
        self._switch(self.sheet if stays else self._full, place)

    def bring_change_into_view(self) -> None:
        self.left = 0
        line = self.line
        painter = self.painter
        if line is None or not self.size.width:
            return
        first = min((shown.marks[0][0] for _, _, shown in painter.cells(line) if shown.marks), default=None)
        if first is not None and painter.hidden_change(line) == first:
            self.scroll_to_column(first)

    def scroll_to_column(self, column: int) -> None:
        self.left = max(0, column - self.painter.column_width(True) // 3)

    def scroll(self, rows: int) -> None:
        """Scroll by rows of the screen, so that paging passes over no line."""
        top = max(0, self.top)
        last = self.row_count - 1
        fitting = partial(lines_fitting, self.painter)
        lines = fitting(rows, top, 1) if rows > 0 else -fitting(-rows, top - 1, -1)
        self.top = max(0, min(top + lines, last + 1 - fitting(self.page, last, -1)))
        if self.top != top:
            bottom = self.top + fitting(self.page, self.top, 1) - 1
            wanted = max(self.top, min(self.cursor + lines, bottom))
        else:  # The text can scroll no further, so the cursor goes to its end.
            wanted = last if rows > 0 else 0
        self.move(wanted - self.cursor)

    def shift(self, columns: int) -> None:
        visible = self.sheet.lines[max(0, self.top) : self.top + self.page]
        longest = max(
            (len(shown.text) for line in visible for _, _, shown in self.painter.cells(line)), default=0
        )
        if columns < 0 or self.left + columns < longest:
            super().shift(columns)

    def moved(self) -> None:
        self.word = 0
        self.user_placed = True
        self._follow_links()

    def _follow_links(self) -> None:
        follow = self.selection_start is None
        self.cursor, self.on_new, shift = self.sheet.settle(self.cursor, self.on_new, follow)
        self.top += shift

    def frames(self) -> tuple[Frame, ...]:
        """Return the source frames that the cursor's line comes from."""
        place = self.place
        return self.sheet.document(place.on_new).frames(place.statement) if place else ()

    def words(self) -> list[tuple[int, int, int]]:
        """Start, end and value of each name on the cursor's line."""
        place = self.place
        row = self.row
        if place is None or row is None:
            return []
        text = self.sheet.cell(row, place.on_new, False).text
        return list(value_spans(self.sheet.document(place.on_new), place.statement, text))

    @property
    def value(self) -> int | None:
        words = self.words()
        return words[self.word % len(words)][2] if words else None

    def click_at(self, x: int, y: int) -> bool:
        if not 0 <= y - self.header_rows < len(self._screen_rows):
            return False
        (line, sub_row) = self._screen_rows[y - self.header_rows]
        painter = self.painter
        if line >= self.row_count:  # Another step has arrived, and is not drawn yet.
            return False
        on_new = x > painter.column_width(False) if self.sheet.mode == "columns" else self.on_new
        place = None if self.sheet.lines[line].caption else self.sheet.lines[line].place(on_new)
        self.user_placed = True
        if place:
            self.go(self.sheet.line_of(place), place.on_new, height=line - self.top)
        else:
            self.go(line, on_new, height=line - self.top)
        if self.line and (column := column_at(painter, self.line, self.on_new, x, sub_row)) is not None:
            self.word = next(
                (at for at, (start, end, _) in enumerate(self.words()) if start <= column < end), 0
            )
        return place is None

    def paint(self, width: int, height: int) -> Iterator[Segments]:
        if self.sheet.arranged_as != self.arrangement:
            self.restyle(self.looks)
        notes = borders.note_rows(self.notes, width, height if self.row_count else None)
        linked_rows = borders.linked_row_count(self.sheet, height)
        self.header_rows = len(notes)
        self.footer_rows = linked_rows
        self.emphasis = self.emphasis._replace(values=paired_values(self.sheet, self.place, self.value))
        self._fill_the_screen()
        body = self._body()
        yield from (self.segments([(f" {line}", role)], width) for line, role in notes)
        body += [self.segments([], width)] * (self.page - len(body))
        finding = self._finding_rows(width)
        yield from body[: len(body) - len(finding)] + finding
        if linked_rows:
            other = not self.on_new
            yield from borders.linked_lines(
                self, self.painter, self.emphasis, self.titles[other], other, linked_rows
            )

    def _finding_rows(self, width: int) -> list[Segments]:
        """Paint the finding on the cursor's line, for the last rows. It never covers the cursor."""
        finding = finding_at(self.sheet, self.place, self.margins)
        lines = wrapped(finding, width - 2) if finding else []
        rows_below = self.page - sum(line <= self.cursor for line, _ in self._screen_rows)
        self._shows_finding = len(lines) <= rows_below
        return [self.segments([(f" {line}", "warning")], width) for line in lines if self._shows_finding]

    def top_edge(self, width: int) -> Segments:
        return borders.header(self, self.painter, self.titles, self.top, self.place, width)

    def right_edge(self, height: int) -> list[tuple[str, str]]:
        """Draw the scrollbar on the edge."""
        edge = super().right_edge(height)
        if self.row_count and self._screen_rows:
            visible = range(max(0, self.top), self._screen_rows[-1][0] + 1)
            bar = self._scrollbar.cells(self.sheet, self.marked, visible, self.page)
            for row, (mark, role) in zip(range(self.header_rows, height), bar, strict=False):
                if mark != " " or role:
                    edge[row] = (mark.replace(" ", "│"), role)
        return edge

    def _fill_the_screen(self) -> None:
        """Give a small diff more context, rather than leave the screen empty. This is done once for each
        step.
        """
        sheet = self.sheet
        place = self.place
        if self._widened is sheet or self.by_rewrite:
            return
        self._widened = sheet
        if place and sheet.hunks and self.row_count < self.page:
            spare = self.page - sum(map(self.painter.height, sheet.lines))
            if spare > self.page // 3:
                sheet.widen(spare)
                self.cursor = sheet.line_of(place)
                self.top = 0

    def _body(self) -> list[Segments]:
        painter = self.painter
        page = self.page
        self.cursor = max(0, min(self.cursor, self.row_count - 1))
        self.top = top_showing(painter, self.cursor, self.top, page)
        place = self.place
        words = self.words()
        selection = self.selection

        def cursor_at(line: int) -> Cursor:
            if line != self.cursor:
                return Cursor(selected=line in selection)
            word = words[self.word % len(words)][:2] if words else None
            return Cursor(place.on_new if place else True, word, line in selection)

        painted, self._screen_rows = paint_viewport(painter, self.emphasis, self.top, page, cursor_at)
        return painted

    def bottom_edge(self, width: int) -> Segments:
        if not self.row_count:
            return self.rule((), width)
        self.cursor = min(self.cursor, self.row_count - 1)
        percent = 100 * (self.cursor + 1) // self.row_count
        return self.rule(self._remark(), width, f"{self.sheet.position(self.cursor)}  {percent}%".lstrip())

    def _remark(self) -> Parts:
        finding = "" if self._shows_finding else finding_at(self.sheet, self.place, self.margins)
        if warning := self._afterword or finding:
            return [(warning, "warning")]
        remark = margin_remark(self.sheet, self.place, self.margins)
        return remark or cursor_remark(self.sheet, self.cursor, self.place, self.value)
