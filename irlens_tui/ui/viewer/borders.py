"""The rows above and below the viewer's text."""

from collections.abc import Iterator

from irlens_tui.ir.module_path import dotted
from irlens_tui.report.page import Parts
from irlens_tui.ui.kit.canvas import Segments, wrapped
from irlens_tui.ui.kit.panel import Panel
from irlens_tui.ui.viewer.lines import Line, Place
from irlens_tui.ui.viewer.painter import Cursor, Emphasis, Painter
from irlens_tui.ui.viewer.sheet import Sheet

_MAX_NOTE_ROWS = 4
_LINKED_ROWS_SHARE = 3


def header(
    canvas: Panel, painter: Painter, titles: tuple[str, str], top: int, place: Place | None, width: int
) -> Segments:
    """Draw the titles above the text. One that is too long keeps its end, which is where a path differs."""
    sheet = painter.sheet
    has_one_title = sheet.diff is None and sheet.mode != "columns"
    module = ""
    if place and sheet.knows_modules:
        module = dotted(sheet.document(place.on_new).module_of(place.statement))
    for_titles = width - len(f"  in {module}") if module else width
    room = max(8, (for_titles if has_one_title else for_titles // 2) - 6)
    old, new = (title if len(title) <= room else f"…{title[1 - room :]}" for title in titles)
    # The function stays in sight here, since a row of its own would make the text jump.
    unit = sheet.unit_at(top)
    inside = (f"  in {unit}" if unit and top > 0 else "", "accent")
    if module:
        inside = (f"  in {module}", "accent")
    if sheet.mode == "columns":
        left = canvas.rule([*_margin_heading(painter, False), (old, "title")], painter.column_width(False))
        right = canvas.rule(
            [*_margin_heading(painter, True), (new, "title"), inside], painter.column_width(True)
        )
        return left + canvas.segments([("┬", canvas.edge_role)], 1) + right
    if sheet.diff and sheet.mode == "unified":
        both = [(old, "minus"), (" → ", "faint"), (new, "plus")]
        return canvas.rule([*_margin_heading(painter, True), *both, inside], width)
    on_new = place is None or place.on_new
    return canvas.rule([*_margin_heading(painter, on_new), (new if on_new else old, "title"), inside], width)


def _margin_heading(painter: Painter, on_new: bool) -> Parts:
    """Name the figures beside the code, each above its column. A rule starts with two columns of its own."""
    margin = painter.margins[on_new]
    if not margin.heading:
        return []
    return [(" " * (painter.gutter - 3) + margin.heading.ljust(margin.width + 1), "faint")]


def note_rows(notes: Parts, width: int, height: int | None) -> Parts:
    """Wrap the notes into at most a fifth of `height`, which is None if there is no text to leave
    room for.
    """
    rows = [(line, role) for note, role in notes for line in wrapped(note, width - 2)]
    most = len(rows) if height is None else min(_MAX_NOTE_ROWS, max(1, height // 5))
    if len(rows) <= most:
        return rows
    return [*rows[: most - 1], (rows[most - 1][0][: width - 20] + " … (5: details)", "warning")]


def linked_row_count(sheet: Sheet, height: int) -> int:
    """Count the rows below the text that show the other language's lit lines, if two columns do not fit."""
    is_stacked = sheet.links and sheet.mode == "unified" and sheet.links.linked
    return height // _LINKED_ROWS_SHARE if is_stacked else 0


def linked_lines(
    canvas: Panel, painter: Painter, emphasis: Emphasis, title: str, on_new: bool, count: int
) -> Iterator[Segments]:
    width = canvas.size.width
    rows = painter.sheet.lit_rows(on_new)
    room = count - 1
    more = f"  {room} of {len(rows)} lines; o goes there" if len(rows) > room else ""
    yield canvas.rule([(title, "title"), (more, "faint")], width)
    for row in rows[:room]:
        line = Line(None, row) if on_new else Line(row, None)
        yield painter.line(line, emphasis, Cursor())[0]
    yield from [canvas.segments([], width)] * (room - len(rows))
