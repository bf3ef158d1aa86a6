"""Paints a sheet's lines: numbers, signs, code, folds and the signal for what is out of view."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from rich.segment import Segment

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import QUIET, Change, Row
from irlens_tui.diff.words import Shown, value_spans
from irlens_tui.report.page import FINDING_MARK, Margin
from irlens_tui.report.unified import sign_of
from irlens_tui.ui.kit.canvas import Canvas, Segments
from irlens_tui.ui.viewer.captions import caption_rows
from irlens_tui.ui.viewer.cells import Overlay, Window, hidden_mark, paint_cell, row_spans
from irlens_tui.ui.viewer.lines import Caption, Line
from irlens_tui.ui.viewer.looks import Wrap
from irlens_tui.ui.viewer.method_cache import method_cache
from irlens_tui.ui.viewer.sheet import Sheet

_NARROW_COLUMN = 50


class Emphasis(NamedTuple):
    """What is lit in the whole view."""

    values: tuple[int, int] = (NONE, NONE)
    """On the old side and on the new."""
    search: re.Pattern[str] | None = None


class Cursor(NamedTuple):
    """What is marked on one line."""

    on_new: bool | None = None
    word: tuple[int, int] | None = None
    selected: bool = False


@dataclass
class Painter:
    canvas: Canvas
    sheet: Sheet
    width: int
    max_rows: int
    left: int
    wrap: Wrap
    margins: tuple[Margin, Margin]
    """Of the old side and the new."""
    digits: int = field(init=False)

    def __post_init__(self) -> None:
        sides = [
            side
            for side in (self.sheet.comparison.old, self.sheet.comparison.new)
            if side and side.statements
        ]
        self.digits = len(str(max((side.line_number(-1) for side in sides), default=0)))
        self._divider = self.canvas.segments([("│", "faint")], 1)
        self._blanks = [self.canvas.segments([], self.column_width(on_new)) for on_new in (False, True)]
        self._cell = method_cache(self, Painter._paint_cell)
        if self.column_width(False) < _NARROW_COLUMN:
            self.margins = (self.margins[0].without_bars(), self.margins[1].without_bars())

    def column_width(self, on_new: bool) -> int:
        return self.width if self.sheet.mode != "columns" else (self.width - 1 + on_new) // 2

    @property
    def gutter(self) -> int:
        return self.digits + 3

    def window(self, row: Row, on_new: bool) -> Window:
        wraps = self.wrap is Wrap.ALL or (self.wrap is Wrap.CHANGED and row.change not in QUIET)
        room = self.column_width(on_new) - self.gutter - self.margins[on_new].width - 1
        return Window(self.left, max(1, room), self.max_rows if wraps else 1)

    def cells(self, line: Line) -> Iterator[tuple[Row, bool, Shown]]:
        for on_new in (False, True):
            if row := line.row(on_new):
                yield row, on_new, self.sheet.shown(row, on_new)

    def height(self, line: Line) -> int:
        if line.caption:
            return len(self._caption(line.caption, Cursor()))
        return max(
            (len(row_spans(shown.text, self.window(row, on_new))) for row, on_new, shown in self.cells(line)),
            default=1,
        )

    def hidden_change(self, line: Line) -> int | None:
        """Return the column of the first change that is beyond the right edge."""
        columns = (hidden_mark(shown, self.window(row, on_new)) for row, on_new, shown in self.cells(line))
        return min((column for column in columns if column is not None), default=None)

    def line(self, line: Line, emphasis: Emphasis, cursor: Cursor) -> list[Segments]:
        if line.caption:
            return self._caption(line.caption, cursor)
        if line.fold:
            return [self._fold(line.fold, cursor)]
        if self.sheet.mode != "columns":
            return self._side(line.new or line.old, line.new is not None, emphasis, cursor)
        old, new = (self._side(line.row(on_new), on_new, emphasis, cursor) for on_new in (False, True))
        return [
            (left or self._blanks[0]) + self._divider + (right or self._blanks[1])
            for left, right in zip_longest(old, new)
        ]

    def _caption(self, caption: Caption, cursor: Cursor) -> list[Segments]:
        rows = caption_rows(caption, self.gutter, self.width, cursor.on_new is not None or cursor.selected)
        painted = [
            self.canvas.segments(row, self.width, "heading" if caption.heading else "") for row in rows
        ]
        if caption.heading and caption is not self.sheet.lines[0].caption:
            return [self.canvas.segments([], self.width), *painted]
        return painted

    def _fold(self, fold: range, cursor: Cursor) -> Segments:
        rows = self.sheet.rows
        diff = self.sheet.diff
        text = self.sheet.fold_caption(fold)
        following = None if self.sheet.is_change(rows[fold.start]) else self.sheet.next_hunk(fold.stop)
        unit = diff.unit_name(rows[following.start : following.stop]) if diff and following else ""
        role = "cursor" if cursor.on_new is not None or cursor.selected else "faint"
        return self.canvas.segments(
            [(" " * (self.digits - 1) + " ⋯ ", role), (f"{text}  ", "faint"), (unit, "accent")], self.width
        )

    def _side(self, row: Row | None, on_new: bool, emphasis: Emphasis, cursor: Cursor) -> list[Segments]:
        if row is None:
            return []
        index = row.new if on_new else row.old
        shown = self.sheet.shown(row, on_new)
        document = self.sheet.document(on_new)
        value = emphasis.values[on_new]
        statement = document.statements[index]
        overlays = []
        respelled = self.sheet.mode == "unified" and not on_new and self.sheet.diff is not None
        if (value in statement.operands or value in statement.values) and not respelled:
            overlays += [
                (a, b, "value")
                for a, b, span_value in value_spans(document, index, shown.text)
                if span_value == value
            ]
        has_cursor = cursor.on_new is not None and (cursor.on_new == on_new or self.sheet.mode != "columns")
        if has_cursor and cursor.word and not respelled:
            overlays.append((*cursor.word, "picked"))
        if emphasis.search:
            reach = self.left + self.max_rows * self.width
            overlays += [
                (*match.span(), "match") for match in emphasis.search.finditer(shown.text, self.left, reach)
            ]
        lit = self.sheet.is_lit(on_new, statement.line)
        gutter = "faint" if cursor.on_new is None else "resting"
        if has_cursor or cursor.selected:
            gutter = "cursor"
        return self._cell(row, on_new, shown, tuple(overlays), lit or cursor.selected, gutter)

    def _paint_cell(
        self, row: Row, on_new: bool, shown: Shown, overlays: tuple[Overlay, ...], lit: bool, gutter: str
    ) -> list[Segments]:
        side, sign_role = ("new", "plus") if on_new else ("old", "minus")
        base = side
        sign = sign_of(row, on_new)
        word = f"{side} word"
        stripe = ""
        tint = ""
        if row.change in QUIET:
            base = "faint" if row.change is Change.UNCOMPARED else ""
        elif row.change is Change.MOVED:
            base = "moved"
            sign_role = "arrow"
        elif row.change is Change.TYPE:
            base = "faint"
            word = f"{sign_role}+value"
        else:
            stripe = sign_role = f"{side} margin"
            tint = side
            if gutter == "faint":
                gutter = "filled comment"
        base = "lit" if lit else base
        document = self.sheet.document(on_new)
        index = row.new if on_new else row.old
        window = self.window(row, on_new)
        rows = paint_cell(shown, document.language, window, base, word, overlays)
        number = str(document.line_number(index)).rjust(self.digits)
        more = row_spans(shown.text, window)[-1][1] < len(shown.text)
        edge = ("›", "faint") if more else (" ", "")
        if hidden_mark(shown, window) is not None:
            edge = ("»", "match")
        before = ("‹" if self.left else " ", "faint")
        if shown.marks and shown.marks[0][0] < self.left:
            before = ("«", "match")
        margin = self.margins[on_new]
        line = document.statements[index].line
        mark = (FINDING_MARK, "warning") if line in margin.warnings else (" ", gutter)
        beside = margin.cells.get(line, [(" " * margin.width, "")])
        painted = []
        for at, parts in enumerate(rows):
            if at == 0:
                head = [(number, gutter), mark, (sign, sign_role), *beside, before]
            else:
                head = [(" " * self.digits + " ", gutter), (" ", stripe), (" ", "")]
            tail = [edge if at == len(rows) - 1 else (" ", "")]
            pieces = ((head, self.gutter + margin.width, tint), (parts, window.width, base), (tail, 1, base))
            segments = [segment for piece in pieces for segment in self.canvas.segments(*piece)]
            if sum(width for _, width, _ in pieces) > self.column_width(on_new):
                segments = Segment.adjust_line_length(segments, self.column_width(on_new))
            painted.append(segments)
        return painted
