"""A sortable, filterable table that draws only its visible rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from irlens_tui.report.table import Column, Table, plain_lines, shorten, without_shared_middles
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.canvas import Segments, wrapped
from irlens_tui.ui.kit.scrolling import Scrolling
from irlens_tui.ui.kit.table_order import Sort, arranged_rows
from irlens_tui.ui.kit.tasks import Tasks
from irlens_tui.ui.kit.theme import Theme

_MEASURED_ROWS = 100
_GAP = 2
_MIN_TEXT_COLUMNS = 18
_MIN_CUT_TEXT_COLUMNS = 6


class TablePane(Scrolling):
    def __init__(self, theme: Theme, tasks: Tasks) -> None:
        super().__init__(theme, "table")
        self._sorting = tasks.new(holds_keys=True)
        self._table = Table([], [], "")
        self._rows: Sequence[Any] = []
        self._widths: list[int] = []
        self._sort: Sort | None = None

    @property
    def row_count(self) -> int:
        return len(self._rows)

    @property
    def wanted_height(self) -> int:
        notes = sum(len(wrapped(note, self.size.width - 2)) for note in self._table.notes)
        rows = 1 + bool(self._table.lead) + len(self._table.rows) + notes
        if not self._table.rows:
            rows = len(wrapped(self._table.empty, self.app.size.width - 4))
        return max(rows, 3 * notes) + self.styles.padding.height

    def show(self, table: Table, keep_place: bool = False) -> None:
        self._table = table
        self._widths = [len(column.title) + 1 for column in table.columns]
        self._widen(table.rows[:_MEASURED_ROWS])
        if not keep_place:
            self._sort = None
            self.query_text = ""
            self.cursor = 0
            self.left = 0
        self._rows = []
        self._arrange(self.cursor)

    def _widen(self, rows: Sequence[Any]) -> None:
        """Widen the columns for these rows as they scroll into view.

        Measuring all would stall a long table.
        """
        for at, column in enumerate(self._table.columns):
            self._widths[at] = max([self._widths[at], *(len(column.text(row)) for row in rows)])

    def _arrange(self, cursor: int = 0) -> None:
        def arranged(rows: Sequence[Any]) -> None:
            self._rows = rows
            self.cursor = cursor

        table = self._table
        sort = self._sort
        words = self.query_text.lower().split()
        self._sorting.cancel()
        if sort or words:
            self._sorting.run(lambda: arranged_rows(table, sort, words), arranged)
        else:
            arranged(table.rows)

    def filter(self, text: str) -> None:
        self.query_text = text
        self._arrange()

    def _sort_by(self, at: int) -> None:
        column = self._table.columns[at]
        if self._sort and self._sort.title == column.title:
            self._sort = Sort(column.title, descending=not self._sort.descending)
        else:
            self._sort = Sort(column.title, descending=column.numeric)
        self.left = min(self.left, max(0, at - 1))
        while self.left < at - 1 and at not in self._whole_columns():
            self.left += 1
        self._arrange()

    def _reverse(self) -> None:
        if self._sort:
            self._sort_next(0)
        else:
            self._table = replace(self._table, rows=self._table.rows[::-1])
            self._arrange()

    def _shown_columns(self) -> list[int]:
        """List the shown columns.

        The first names the row and stays; `left` of the others have scrolled away.
        """
        return [at for at in range(len(self._table.columns)) if not 0 < at <= self.left]

    def _whole_columns(self) -> list[int]:
        widths = self._fitted()
        shown = self._shown_columns()
        edges = accumulate(widths[at] + _GAP for at in shown)
        return [at for at, edge in zip(shown, edges, strict=True) if edge <= self.size.width]

    def shift(self, columns: int) -> None:
        shown = len(self._shown_columns())
        if columns < 0:
            self.left = max(0, self.left - 1)
        elif len(self._whole_columns()) < shown and shown > 2:
            self.left += 1

    def _sort_next(self, direction: int) -> None:
        titles = [column.title for column in self._table.columns]
        if not titles:
            raise CannotAct("There is nothing to sort")
        if self._sort and self._sort.title in titles:
            at = titles.index(self._sort.title) + direction
        else:
            at = min(0, direction)  # The first column, or the last.
        self._sort_by(at % len(titles))

    def point_at(self, is_wanted: Callable[[Any], bool]) -> None:
        """Put the cursor on the first row that is wanted, if there is one."""
        self.cursor = next((at for at, row in enumerate(self._rows) if is_wanted(row)), self.cursor)

    def current(self) -> tuple[Table, Any]:
        """Return the table, and its row under the cursor."""
        if not self._rows:
            raise CannotAct("There is no row here")
        return self._table, self._rows[min(self.cursor, len(self._rows) - 1)]

    def click_at(self, x: int, y: int) -> bool:
        edge = 1
        widths = self._fitted()
        for at in self._shown_columns() if y == self.header_rows - 1 else ():
            if x < (edge := edge + widths[at] + _GAP):
                self._sort_by(at)
                break
        return super().click_at(x, y)

    def as_text(self) -> str:
        return "".join(f"{line}\n" for line in plain_lines(replace(self._table, rows=self._rows)))

    def actions(self) -> list[Action]:
        return [
            Action(".", "sort by the next column", lambda: self._sort_next(1), Hint(3, ", .", "sort")),
            Action(",", "sort by the previous column", lambda: self._sort_next(-1)),
            Action("o", "reverse the order", self._reverse, Hint(7, "o", "reverse")),
        ]

    def _fitted(self) -> list[int]:
        """Return the columns' widths. Text gives way, so that as many figures as possible are in view."""
        columns = self._table.columns
        widths = [
            w if c.numeric or c is columns[-1] else min(w, c.max_width)
            for w, c in zip(self._widths, columns, strict=True)
        ]
        most = max(_MIN_TEXT_COLUMNS, self.size.width // 4)
        crowded = sum(widths[:-1]) + _GAP * len(widths) > self.size.width
        return [
            min(w, most) if crowded and not c.numeric and c is not columns[-1] else w
            for w, c in zip(widths, columns, strict=True)
        ]

    def _sort_mark(self, column: Column) -> str:
        if self._sort is None or self._sort.title != column.title:
            return ""
        return "▾" if self._sort.descending else "▴"

    def paint(self, width: int, height: int) -> Iterator[Segments]:
        if not self._table.rows:
            yield from (
                self.segments([(f" {line}", "faint")], width)
                for line in wrapped(self._table.empty, width - 2)
            )
            return
        notes = [line for note in self._table.notes for line in wrapped(note, width - 2)][: height // 3]
        if not self.active and len(self._rows) + len(notes) >= height:
            notes = []  # The few rows that there are go to the table.
        lead = wrapped(self._table.lead, width - 2) if self._table.lead else []
        self.header_rows = 1 + len(lead)
        self.footer_rows = len(notes)
        yield from (self.segments([(f" {line}", "title")], width) for line in lead)
        rows = self.visible_rows()
        self._widen(self._rows[rows.start : rows.stop])
        fitted = self._fitted()
        shown = self._shown_columns()
        whole = self._whole_columns()
        # Half a figure would mislead, and a few letters only puzzle, so they wait until they are scrolled to.
        more = 0 < len(whole) < len(shown)
        if more and not self._table.columns[shown[len(whole)]].numeric:
            room = width - 1 - sum(fitted[at] + _GAP for at in whole)
            more = room < _MIN_CUT_TEXT_COLUMNS
        columns = [self._table.columns[at] for at in (whole if more else shown)]
        widths = [fitted[at] for at in (whole if more else shown)]

        def line(cells: Sequence[str]) -> str:
            padded = (
                shorten(cell, w).rjust(w) if c.numeric else _cut(cell, w).ljust(w)
                for cell, w, c in zip(cells, widths, columns, strict=True)
            )
            return (" " + (" " * _GAP).join(padded)).rstrip()

        titles = [column.title + self._sort_mark(column) for column in columns]
        yield self.segments([(line(titles).ljust(width - 1) + "›" if more else line(titles), "key")], width)
        texts = [[column.text(self._rows[row]) for row in rows] for column in columns]
        if texts:
            texts[0] = without_shared_middles(texts[0], widths[0])
        for at, row in enumerate(rows):
            yield self.segments([(line([cells[at] for cells in texts]), "")], width, self.row_role(row))
        for row in range(len(rows), self.page):
            nothing = not row and self.query_text and not self._sorting.running
            yield self.segments([(" Nothing matches" if nothing else "", "faint")], width)
        yield from (self.segments([(f" {note}", "faint")], width) for note in notes)


def _cut(text: str, width: int) -> str:
    """Shorten a cell. A template keeps its argument, which tells it apart: `vectorized…<GeluKernel…`."""
    name, bracket, argument = text.partition("<")
    if len(text) > width and len(argument) > len("…>"):
        text = shorten(name, max(_MIN_CUT_TEXT_COLUMNS + 1, width - len(argument) - 1)) + bracket + argument
    return shorten(text, width)
