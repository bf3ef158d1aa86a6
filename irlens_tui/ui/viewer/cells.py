"""Paints one statement into the rows of a column."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from irlens_tui.diff.words import ColumnSpan, Shown
from irlens_tui.ir.dialect import Dialect
from irlens_tui.report.page import Parts
from irlens_tui.terminal.safe_text import safe
from irlens_tui.ui.viewer.colouring import syntax_spans

Overlay = tuple[int, int, str]

_WRAP_SLACK = 24
"""How far back from the edge a wrap may look for a space or parenthesis."""
_MIN_HANGING = 2


class Window(NamedTuple):
    """The part of a line that a column can show."""

    left: int
    width: int
    rows: int


def hanging(text: str, window: Window) -> int:
    """Return the indent of a wrapped line's later rows: deeper than its first, while that leaves room."""
    shown = text[window.left : window.left + window.width // 4]
    return max(_MIN_HANGING, len(shown) - len(shown.lstrip()) + 2)


def row_spans(text: str, window: Window) -> list[ColumnSpan]:
    """Return where each row of a wrapped line starts and ends. There is always one, which may be empty."""
    spans: list[ColumnSpan] = []
    at = window.left
    while len(spans) < window.rows and (not spans or at < len(text)):
        width = max(2, window.width - hanging(text, window) if spans else window.width)
        piece = text[at : at + width]
        if not piece.isascii() and cell_len(piece) > width:
            piece = chop_cells(piece, width)[0]
        ends_at_space = text.startswith(" ", at + len(piece))
        if at + len(piece) < len(text) and len(spans) + 1 < window.rows and not ends_at_space:
            piece = _up_to_a_break(piece, width)
        spans.append((at, at + len(piece)))
        at += max(1, len(piece)) + ends_at_space
    return spans


def _up_to_a_break(piece: str, width: int) -> str:
    """Cut at a space or a call's bracket, else at any punctuation, so that no word or number is split."""
    earliest = max(width // 3, len(piece) - _WRAP_SLACK)
    for marks in (" (", ",{<[:="):
        if (position := max(piece.rfind(mark, earliest) for mark in marks)) > 0:
            return piece[: position + 1]
    return piece


def hidden_mark(shown: Shown, window: Window) -> int | None:
    """Return the column of the first change beyond the right edge."""
    end = row_spans(shown.text, window)[-1][1]
    return next((max(start, end) for start, stop in shown.marks if stop > end), None)


def paint_cell(
    shown: Shown, dialect: Dialect, window: Window, base: str, word: str, overlays: Sequence[Overlay]
) -> list[Parts]:
    """Paint one side of a line. `base` is the role of the whole line, and `word` that of changed words."""
    spans = row_spans(shown.text, window)
    start = spans[0][0]
    end = spans[-1][1]
    roles = [""] * (end - start)

    def lay(first: int, last: int, role: str, over: bool = False) -> None:
        first = max(0, first - start)
        last = min(end, last) - start
        if last > first:
            roles[first:last] = (
                [f"{below}+{role}" for below in roles[first:last]] if over else [role] * (last - first)
            )

    if base != "faint":
        for first, last, role in syntax_spans(dialect, shown.text):
            lay(first, last, f"filled {role}" if base else role)
    for first, last in shown.marks:
        lay(first, last, word)
    for first, last, role in overlays:
        lay(first, last, role, over=True)

    rows: list[Parts] = []
    for first, last in spans:
        parts = [(" " * hanging(shown.text, window) if rows else "", "")]
        at = first
        for role, run in groupby(roles[first - start : last - start]):
            length = len(list(run))
            parts.append((safe(shown.text[at : at + length]), role))
            at += length
        rows.append(parts)
    return rows
