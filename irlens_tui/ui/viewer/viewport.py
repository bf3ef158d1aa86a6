"""Between a sheet's lines and the rows of the screen, of which a wrapped line takes several."""

from collections.abc import Callable
from typing import NamedTuple

from irlens_tui.ui.kit.canvas import Segments
from irlens_tui.ui.viewer.cells import hanging, row_spans
from irlens_tui.ui.viewer.lines import Line
from irlens_tui.ui.viewer.painter import Cursor, Emphasis, Painter


class Viewport(NamedTuple):
    """What is on screen."""

    painted: list[Segments]
    origins: list[tuple[int, int]]
    """For each row: its line, and which of that line's rows it is."""


def paint_viewport(
    painter: Painter, emphasis: Emphasis, top: int, page: int, cursor_at: Callable[[int], Cursor]
) -> Viewport:
    """Paint a page of lines from `top`. A negative `top` leaves that many rows empty."""
    lines = painter.sheet.lines
    padding = max(0, -top)
    painted = [painter.canvas.segments([], painter.width)] * padding
    origins = [(0, 0)] * padding
    for at in range(max(0, top), len(lines)):
        if len(painted) >= page:
            break
        rows = painter.line(lines[at], emphasis, cursor_at(at))
        painted += rows
        origins += [(at, sub_row) for sub_row in range(len(rows))]
    return Viewport(painted[:page], origins)


def top_showing(painter: Painter, cursor: int, top: int, page: int) -> int:
    """Return the top line nearest to `top` that leaves the whole of the cursor's line on the page."""
    sheet = painter.sheet
    lines = painter.sheet.lines
    # Padding above a linked column is what keeps the cursor still while the other column moves.
    floor = -page if sheet.links and sheet.mode == "columns" else 0
    highest = cursor
    room = page - (painter.height(lines[cursor]) if lines else 0)
    while highest > max(floor, top):
        room -= painter.height(lines[highest - 1]) if highest > 0 else 1
        if room < 0:
            break
        highest -= 1
    return highest


def lines_fitting(painter: Painter, rows: int, start: int, direction: int) -> int:
    """Count the lines from `start` that fit in so many rows. The count is at least one."""
    lines = painter.sheet.lines
    count = 0
    for at in range(start, len(lines) if direction > 0 else -1, direction):
        rows -= painter.height(lines[at]) if at >= 0 else 1
        if rows < 0:
            break
        count += 1
    return max(1, count)


def column_at(painter: Painter, line: Line, on_new: bool, x: int, sub_row: int) -> int | None:
    """Return the column of the line's text that is drawn at `x` in one of its rows."""
    row = line.row(on_new)
    if row is None:
        return None
    text = painter.sheet.shown(row, on_new).text
    window = painter.window(row, on_new)
    spans = row_spans(text, window)
    if sub_row >= len(spans):
        return None
    edge = painter.gutter + painter.margins[on_new].width
    if sub_row:
        edge += hanging(text, window)
    if on_new and painter.sheet.mode == "columns":
        edge += painter.column_width(False) + 1
    return spans[sub_row][0] + x - edge
