"""Two languages side by side, kept level at the lines that belong together."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import overload

from irlens_tui.diff.comparison import Comparison
from irlens_tui.diff.links import Linked, LinkIndex
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Row
from irlens_tui.ui.viewer.lines import Line, Place
from irlens_tui.ui.viewer.looks import Arrangement
from irlens_tui.ui.viewer.sheet import Sheet, visible_statements


class _Shifted(Sequence[Line]):
    """Two columns, each pushed down by its padding."""

    def __init__(self, columns: Sequence[Sequence[Row]], padding: Sequence[int]) -> None:
        self._columns = list(zip(columns, padding, strict=True))

    def __len__(self) -> int:
        return max(len(rows) + pad for rows, pad in self._columns)

    @overload
    def __getitem__(self, at: int) -> Line: ...
    @overload
    def __getitem__(self, at: slice) -> list[Line]: ...
    def __getitem__(self, at: int | slice) -> Line | list[Line]:
        if isinstance(at, slice):
            return [self[index] for index in range(len(self))[at]]
        at = range(len(self))[at]
        old, new = (rows[at - pad] if 0 <= at - pad < len(rows) else None for rows, pad in self._columns)
        return Line(old, new)


class LinkedSheet(Sheet):
    links: LinkIndex

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self.links = LinkIndex(self.document(False), self.document(True))
        self.lit = Linked()
        self._visible = old, new = visible_statements(comparison.old), visible_statements(comparison.new)
        self._columns = [Row(at, NONE, Change.NONE) for at in old], [Row(NONE, at, Change.NONE) for at in new]
        self._padding = [0, 0]
        self.on_new = True
        """The side that the cursor is on, which is all that one column shows."""

    @cached_property
    def rows(self) -> list[Row]:
        return [*self._columns[0], *self._columns[1]]

    def arrange(self, wanted: Arrangement) -> None:
        self.mode = wanted.mode
        self.arranged_as = wanted
        self._lay_out()

    def _lay_out(self) -> None:
        if self.mode == "columns":
            self.lines = _Shifted(self._columns, self._padding)
        else:
            self._padding = [0, 0]
            self.lines = _Shifted(
                [rows if side == self.on_new else [] for side, rows in enumerate(self._columns)], (0, 0)
            )

    def _span(self) -> range:
        """Return the lines that the cursor can be on."""
        start = self._padding[self.on_new]
        return range(start, start + max(1, len(self._columns[self.on_new])))

    def line_of(self, place: Place, reveal: bool = True) -> int:
        self.on_new = place.on_new
        self._lay_out()
        return min(
            self._span().start + bisect_left(self._visible[place.on_new], place.statement), self._span()[-1]
        )

    def starting_line(self) -> int:
        return self.line_of(Place(True, self._first_statement()))

    def _first_statement(self) -> int:
        """Return the first linked statement, so that the view explains itself, or else the first past the
        preamble.
        """
        document = self.document(True)
        linked = (at for at in self._visible[1] if self.links.has_partner(True, document.statements[at].line))
        return next(linked, document.parsed.at_line(document.text.preamble))

    def settle(self, cursor: int, on_new: bool, follow: bool) -> tuple[int, bool, int]:
        span = self._span()
        cursor = max(span[0], min(cursor, span[-1]))
        shift = self._follow(cursor) - cursor if follow else 0
        return cursor + shift, self.on_new, shift

    def partner(self, place: Place) -> Place | None:
        lit = self._lit_positions(not place.on_new)
        return Place(not place.on_new, self._visible[not place.on_new][lit[0]]) if lit else None

    def across(self, line: Line, on_new: bool) -> Place:
        other = not on_new
        lit = self.lit_rows(not on_new)
        row = lit[0] if lit and line.row(other) not in lit else line.row(other)
        if row is None:
            return Place(other, 0)
        return Place(other, row.new if other else row.old)

    def on_new_side(self, old: Place) -> Place:
        """Return what an old line became or, if it is unlinked, what the nearest linked line became."""
        statements = self.document(False).statements
        new = self.document(True)
        nearest = sorted(self._visible[0], key=lambda index: abs(index - old.statement))
        lines = (statements[index].line for index in nearest)
        line = next((line for line in lines if self.links.has_partner(False, line)), None)
        if line is None:
            return Place(True, self._first_statement())
        linked = self.links.around(False, line).new
        # One source line can stand for code all over the text, so take the part that is as far down.
        as_far = (
            new.statements[self._visible[1][-1]].line * line / max(1, statements[self._visible[0][-1]].line)
        )
        return Place(True, new.parsed.at_line(min(linked, key=lambda each: abs(each - as_far))))

    def is_lit(self, on_new: bool, line: int) -> bool:
        return line in (self.lit.new if on_new else self.lit.old)

    def lit_rows(self, on_new: bool) -> list[Row]:
        return [self._columns[on_new][at] for at in self._lit_positions(on_new)]

    def _lit_positions(self, on_new: bool) -> list[int]:
        document = self.document(on_new)
        visible = self._visible[on_new]
        statements = sorted(
            {document.parsed.at_line(line) for line in (self.lit.new if on_new else self.lit.old)}
        )
        return [
            at
            for index in statements
            if (at := bisect_left(visible, index)) < len(visible) and visible[at] == index
        ]

    def _follow(self, cursor: int) -> int:
        """Light what belongs to the cursor's line and bring it level. Return that line's new number."""
        cursor_side = self.on_new
        other = not self.on_new
        position = cursor - self._padding[cursor_side]
        if not 0 <= position < len(self._visible[cursor_side]):
            return cursor
        before = self.lit
        line = self.document(cursor_side).statements[self._visible[cursor_side][position]].line
        self.lit = self.links.around(cursor_side, line)
        partners = self._lit_positions(other)
        if self.mode == "columns" and partners and self.lit != before:
            target = min(partners, key=lambda at: abs(at + self._padding[other] - cursor))
            self._padding[cursor_side] = max(0, target - position)
            self._padding[other] = max(0, position - target)
            self._lay_out()
        return position + self._padding[cursor_side]
