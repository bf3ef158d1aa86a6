"""What the viewer has to show, as lines of one or two cells. It knows no widths or colours."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

from irlens_tui.diff.comparison import Comparison
from irlens_tui.diff.document import Document
from irlens_tui.diff.links import LinkIndex
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import QUIET, Change, Row
from irlens_tui.diff.rows import level_rows
from irlens_tui.diff.short_hunks import first_real_edit, short_hunks
from irlens_tui.diff.words import Respeller, Shown, compact, is_layout_change, shortened, show
from irlens_tui.model.wording import plural
from irlens_tui.report.unified import is_patch
from irlens_tui.ui.viewer.lines import Line, Place
from irlens_tui.ui.viewer.looks import Arrangement, Mode
from irlens_tui.ui.viewer.method_cache import method_cache

_AROUND_REVEALED = 2
_UNFOLD_STEP = 200
_SKIPPED_FOR_OPENING = 500
_MIN_LAYOUT_FOLD = 2


def visible_statements(document: Document | None) -> list[int]:
    if document is None:
        return []
    shows_comments = document.dialect.shows_comments
    return [
        at for at, statement in enumerate(document.statements) if statement.key is not None or shows_comments
    ]


def _unified_lines(row: Row) -> list[Line]:
    """Return a row's old line and its new one.

    They stay together, since on a small screen a block of old lines would hide the new ones.
    """
    has_old = row.old != NONE and (row.new == NONE or row.change not in QUIET)
    lines = [Line(row, None)] if has_old else []
    if row.new != NONE:
        lines.append(Line(None, row))
    return lines


def _joined(spans: Sequence[range]) -> list[range]:
    """Join the spans that touch. Rows are levelled a run at a time, so a split hunk is laid out whole."""
    joined: list[range] = []
    for span in spans:
        if joined and span.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, span.stop))
        else:
            joined.append(span)
    return joined


class Sheet:
    """A diff, or a text by itself."""

    links: LinkIndex | None = None
    hunk_name = "hunk"
    knows_modules = False
    """Its texts have been placed in their modules off the UI thread, so asking for a line's is quick."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.diff = comparison.diff
        self.mode: Mode = "single"
        self.lines: Sequence[Line] = []
        self.hunks: list[range] = []
        self._opened: list[range] = []
        self._layout_folds: list[range] = []
        self.arranged_as = Arrangement()
        self.search: re.Pattern[str] | None = None
        """What the user is searching for."""
        self._cached_cell = method_cache(self, type(self)._cell)
        self._both_sides = method_cache(self, Sheet._show)

    @cached_property
    def rows(self) -> list[Row]:
        if self.diff:
            return self.diff.shown
        if self.comparison.new:
            return [Row(NONE, at, Change.NONE) for at in visible_statements(self.comparison.new)]
        return [Row(at, NONE, Change.NONE) for at in visible_statements(self.comparison.old)]

    @cached_property
    def row_number(self) -> dict[Row, int]:
        return {row: at for at, row in enumerate(self.rows)}

    def document(self, on_new: bool) -> Document:
        document = self.comparison.new if on_new else self.comparison.old
        assert document is not None
        return document

    def arrange(self, wanted: Arrangement) -> None:
        self.mode = wanted.mode if self.diff and (self.diff.changes or wanted.is_chosen) else "single"
        if (wanted.fold, wanted.fold_types) != (self.arranged_as.fold, self.arranged_as.fold_types):
            self._opened = []
        self.arranged_as = wanted
        self.hunks = short_hunks(self.diff, wanted.fold_types) if self.diff else []
        self._layout_folds = []
        if wanted.fold and self.mode != "single":
            self._layout_folds = [run for hunk in self.hunks for run in self._layout_runs(hunk)]
        self._lay_out()

    def _unfolded(self) -> list[range]:
        fold = self.arranged_as.fold
        fold_types = self.arranged_as.fold_types
        if self.diff and (self.hunks or (fold_types and self.diff.changes)) and (fold or fold_types):
            return sorted([*self.hunks, *self._opened], key=lambda span: span.start)
        new = self.comparison.new
        preamble = new.text.preamble if new and fold else 0
        past_preamble = (
            at
            for at, row in enumerate(self.rows)
            if row.new == NONE or self.document(True).statements[row.new].line >= preamble
        )
        start = next(past_preamble, 0)
        return sorted([range(start, len(self.rows)), *self._opened], key=lambda span: span.start)

    def _layout_runs(self, hunk: range) -> Iterator[range]:
        """Find the runs of rows that changed only in layout. A hunk's first change is in none of them."""
        changes = [at for at in hunk if self.rows[at].change not in QUIET]
        for is_layout, group in groupby(changes[1:], self._is_layout_change):
            run = list(group)
            if is_layout and len(run) >= _MIN_LAYOUT_FOLD:
                yield range(run[0], run[-1] + 1)

    def _is_layout_change(self, at: int) -> bool:
        return self.diff is not None and is_layout_change(self.diff, self.rows[at])

    def _lines_with_layout_folds(self, span: range) -> Iterator[Line]:
        """Lay out an unfolded span, and fold the runs of layout changes that the user has not opened."""
        done = span.start
        first = bisect_left(self._layout_folds, span.start, key=lambda run: run.start)
        last = bisect_left(self._layout_folds, span.stop, key=lambda run: run.start)
        for run in self._layout_folds[first:last]:
            if not any(opened.start < run.stop and run.start < opened.stop for opened in self._opened):
                yield from self._lines_of(self.rows[done : run.start])
                yield Line(None, None, fold=run)
                done = run.stop
        yield from self._lines_of(self.rows[done : span.stop])

    def _lay_out(self) -> None:
        lines: list[Line] = []
        done = 0
        for span in [*_joined(self._unfolded()), range(len(self.rows), len(self.rows))]:
            start = done if span.start <= done + 1 else span.start  # A fold of one line saves nothing.
            if start > done:
                lines.append(Line(None, None, fold=range(done, start)))
            lines += self._lines_with_layout_folds(range(start, span.stop))
            done = max(done, span.stop)
        self.lines = lines

    def fold_caption(self, fold: range) -> str:
        """Say what a fold hides."""
        rows = self.rows[fold.start : fold.stop]
        retyped = sum(row.change is Change.TYPE for row in rows)
        if self.diff and fold in self._layout_folds:
            # The two sides of a line that is out of order have a row each.
            pairs = {self.diff.pair_of(row) for row in rows if row.change is Change.TYPE}
            caption = f"{plural(len(pairs), 'line')} changed only in layout"
            return f"{caption}, {len(rows) - retyped} unchanged" if len(rows) > retyped else caption
        is_past_cut = rows[-1].change is Change.UNCOMPARED
        if not (retyped or is_past_cut):
            return plural(len(rows), "unchanged line" if self.diff and self.diff.changes else "preamble line")
        caption = plural(len(rows), "line")
        if retyped:
            caption += f", {retyped} changed only in type or layout"
        if is_past_cut:
            caption += "; those after the cut are not compared"
        return caption

    def _lines_of(self, rows: Sequence[Row]) -> Iterator[Line]:
        if self.mode == "columns":
            return (Line(*pair) for pair in level_rows(rows))
        if self.mode == "unified":
            return (line for row in rows for line in _unified_lines(row))
        if self.comparison.new and self.comparison.new.statements:
            return (Line(None, row) for row in rows if row.new != NONE)
        return (Line(row, None) for row in rows)

    def unfold(self, fold: range) -> None:
        self._opened.append(fold[:_UNFOLD_STEP])
        self._lay_out()

    def widen(self, spare: int) -> None:
        """Show up to `spare` more lines of context, shared among the ends of the hunks."""
        folds = [line.fold for line in self.lines if line.fold and line.fold not in self._layout_folds]
        if not (folds and self.hunks) or self.arranged_as.fold_types:
            return
        ends = sum((fold.start > 0) + (fold.stop < len(self.rows)) for fold in folds)
        if each := spare // max(1, ends):
            self._opened += [fold[:each] for fold in folds if fold.start > 0]
            self._opened += [fold[-each:] for fold in folds if fold.stop < len(self.rows)]
            self._lay_out()

    def opening_line(self) -> int:
        """Return the line of the first real edit if one is near the top, and else of the first change."""
        row = first_real_edit(self.diff, _SKIPPED_FOR_OPENING) if self.diff else None
        if row is None:
            return self.first_change(0)
        return self.line_of(Place(False, row.old) if row.old != NONE else Place(True, row.new))

    def unit_at(self, line: int) -> str:
        """Return the name of the function that a line is in."""
        place = self.lines[line].place(True) if 0 <= line < len(self.lines) else None
        if place is None:
            return ""
        unit = self.document(place.on_new).parsed.unit_at(place.statement)
        return unit.name if unit and unit.end > unit.start + 1 else ""

    def line_of(self, place: Place, reveal: bool = True) -> int:
        """Return the line that shows a statement, or the nearest after it if the statement is noise."""
        side = [row.new if place.on_new else row.old for row in self.rows]
        later = min((at for at in side if at >= place.statement), default=max(side, default=NONE))
        if later == NONE:
            return 0
        at = side.index(later)
        if reveal and any(line.fold and at in line.fold for line in self.lines):
            self._opened.append(
                range(max(0, at - _AROUND_REVEALED), min(len(self.rows), at + _AROUND_REVEALED + 1))
            )
            self._lay_out()
        row = self.rows[at]
        exact = (n for n, line in enumerate(self.lines) if line.row(place.on_new) is row)
        nearest = (n for n, line in enumerate(self.lines) if self.rows_of(line).stop > at)
        return next(exact, next(nearest, max(0, len(self.lines) - 1)))

    def settle(self, cursor: int, on_new: bool, follow: bool) -> tuple[int, bool, int]:
        """Return the cursor's line and side after a move, and how many lines the text has shifted
        under it.
        """
        return cursor, on_new, 0

    def is_lit(self, on_new: bool, line: int) -> bool:
        return False

    def lit_rows(self, on_new: bool) -> list[Row]:
        return []

    def partner(self, place: Place) -> Place | None:
        """Return the place of the same code on the other side."""
        if self.diff is None:
            return None
        partner = (self.diff.new_partner if place.on_new else self.diff.old_partner)[place.statement]
        return None if partner == NONE else Place(not place.on_new, partner)

    def across(self, line: Line, on_new: bool) -> Place | None:
        """Return where the cursor goes when it changes sides: to its partner, or to what is level with it."""
        place = line.place(on_new)
        level = line.place(not on_new)
        if place is None or level is None:
            return None
        return self.partner(place) or (level if level.on_new != place.on_new else None)

    def on_new_side(self, old: Place) -> Place:
        return self.partner(old) or old

    def rows_of(self, line: Line) -> range:
        if line.fold:
            return line.fold
        numbers = [self.row_number[row] for row in (line.old, line.new) if row]
        return range(min(numbers), max(numbers) + 1)

    def hunk_at(self, line: int) -> int:
        """Return the hunk that a line is in, else the one before it, or -1 above the first."""
        if not self.hunks or line >= len(self.lines):
            return -1
        return bisect_right(self.hunks, self.rows_of(self.lines[line]).start, key=lambda hunk: hunk.start) - 1

    def position(self, line: int) -> str:
        return f"hunk {max(0, self.hunk_at(line)) + 1}/{len(self.hunks)}" if self.hunks else ""

    def advice(self, line: int) -> str:
        """Say what the keys do on a line that is not code."""
        return "enter unfolds these lines; z unfolds all"

    def starting_line(self) -> int:
        """Return the line at which a text without changes opens: the first below a folded preamble."""
        return 1 if len(self.lines) > 1 and self.lines[0].fold is not None else 0

    def next_hunk(self, row: int) -> range | None:
        at = bisect_left(self.hunks, row, key=lambda hunk: hunk.start)
        return self.hunks[at] if at < len(self.hunks) else None

    def is_change(self, row: Row | None) -> bool:
        if row is None or row.change in QUIET:
            return False
        return not (self.arranged_as.fold_types and row.change is Change.TYPE)

    def first_change(self, hunk: int) -> int:
        """Return the first line that holds a change and that `hunk_at` counts to this hunk."""
        start = bisect_left(range(len(self.lines)), hunk, key=self.hunk_at)
        changed = (
            at
            for at in range(start, len(self.lines))
            if self.is_change(self.lines[at].old) or self.is_change(self.lines[at].new)
        )
        return next(changed, min(start, len(self.lines) - 1))

    @cached_property
    def _respeller(self) -> Respeller | None:
        return Respeller(self.diff) if self.diff and not is_patch(self.diff) else None

    def _show(self, row: Row, short: bool) -> tuple[Shown | None, Shown | None]:
        assert self.diff is not None
        return show(self.diff, row, short)

    def _cell(self, row: Row, on_new: bool, respelled: bool, short: bool) -> Shown:
        if self.diff is None:
            document = self.document(on_new)
            index = row.new if on_new else row.old
            return shortened(document, index) if short else Shown(compact(document, index))
        shown = self._both_sides(row, short)[on_new] or Shown("")
        return self._respeller.respell(row.old, shown) if respelled and self._respeller else shown

    def cell(self, row: Row, on_new: bool, respelled: bool) -> Shown:
        """Return a statement in its short form, or in full if the search matches only that."""
        short = self._cached_cell(row, on_new, respelled, True)
        if (
            self.search is None
            or self.search.search(short.text)
            or not self.document(on_new).dialect.short_forms
        ):
            return short
        full = self._cached_cell(row, on_new, respelled, False)
        return full if self.search.search(full.text) else short

    def shown(self, row: Row, on_new: bool) -> Shown:
        return self.cell(row, on_new, self.mode == "unified" and not on_new)

    def full_text(self, row: Row, on_new: bool) -> str:
        """Return a statement as it is copied, with its types and layouts in full."""
        return self._cell(row, on_new, respelled=False, short=False).text
