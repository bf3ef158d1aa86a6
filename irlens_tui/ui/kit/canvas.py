"""The base of every pane: it paints only its visible rows, and sends only what changed in them."""

import textwrap
from collections.abc import Iterable
from itertools import count, repeat, takewhile
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from irlens_tui.model.failure import report_failure
from irlens_tui.report.page import Parts
from irlens_tui.terminal.safe_text import safe
from irlens_tui.ui.kit.ascii import to_ascii
from irlens_tui.ui.kit.theme import Theme

Segments = list[Segment]
"""A row of the screen, or a piece of one. Textual's `Strip` is costly, so it is made only to be sent."""

CANNOT_DRAW = "This cannot be drawn"
_MAX_WRAPPED = 20_000


def wrapped(text: str, width: int) -> list[str]:
    rows = []
    for line in text.split("\n"):
        if width < len(line) < _MAX_WRAPPED:
            rows += textwrap.wrap(line, max(20, width), break_on_hyphens=False)
        else:
            rows.append(line)
    return rows


def width_of(parts: Parts) -> int:
    return sum(cell_len(text) for text, _ in parts)


def plain_text(parts: Parts) -> str:
    return "".join(text for text, _ in parts)


class Canvas(Widget, inherit_css=False):
    ALLOW_SELECT: ClassVar[bool] = False

    class Resized(Message):
        """Other rows are in view, which may need other work."""

    def __init__(self, theme: Theme, id: str | None = None) -> None:
        super().__init__(id=id)
        self.palette = theme
        self._painted: list[Segments] = []
        self._painted_size: Size | None = None

    @property
    def size(self) -> Size:
        """Return the room inside the padding. Textual would look it up in the layout, many times a frame."""
        width, height = self.outer_size
        padding = self.styles.padding
        return Size(max(0, width - padding.width), max(0, height - padding.height))

    def paint(self, width: int, height: int) -> Iterable[Segments]:
        raise NotImplementedError

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def segments(self, parts: Parts, width: int, base: str = "", skip: int = 0) -> Segments:
        """Draw exactly `width` cells, from column `skip`. An ellipsis shows that there is more."""
        style = self.palette.style
        limit = 2 * (skip + width)
        segments = [Segment(safe(text[:limit]), style(base, role)) for text, role in parts if text]
        length = cell_len("".join([segment.text for segment in segments]))
        if not skip and length <= width:
            if length < width:
                segments.append(Segment(" " * (width - length), style(base)))
            return segments
        line = Strip(segments, length)
        if length > skip + width > skip:
            return [*line.crop(skip, skip + width - 1), Segment("…", style(base))]
        return list(line.crop(skip, skip + width).adjust_cell_length(max(0, width), style(base)))

    def framed(self, rows: list[Segments], width: int) -> list[Segments]:
        """Add what stands around the painted rows."""
        return rows

    def _paint_all(self) -> list[Segments]:
        width, height = self._painted_size = self.size
        blank = [self.segments([], width)] * height
        try:
            rows = list(self.paint(width, height)) if width and height else []
            rows = self.framed((rows + blank)[:height], width)
        except Exception as error:  # One odd text must not end the session.
            width, height = self.outer_size
            lines = wrapped(f"{CANNOT_DRAW}: {report_failure(error)}", width - 1) + [""] * height
            rows = [self.segments([(f" {line}", "warning")], width) for line in lines[:height]]
        if self.palette.ascii:
            return [[Segment(to_ascii(s.text), s.style) for s in row] for row in rows]
        return rows

    def repaint(self, at_next_layout: bool = False) -> None:
        """Paint anew, and send what changed. If its size is about to change, Textual asks for the rows."""
        if at_next_layout or not all(node.display for node in self.ancestors_with_self):
            self._painted_size = None
            return
        before = self._painted
        size_before = self._painted_size
        self._painted = self._paint_all()
        width = self.outer_size.width
        if size_before != self.size:
            self.refresh()
        elif regions := list(filter(None, map(_changed, count(), before, self._painted, repeat(width)))):
            origin = -self.content_offset
            self.refresh(*(region.translate(origin) for region in regions))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._painted_size != self.size:
            self._painted = self._paint_all()
        width = self.outer_size.width
        return [Strip(row, width).crop(crop.x, crop.right) for row in self._painted[crop.y : crop.bottom]]


def _changed(y: int, old: Segments, new: Segments, width: int) -> Region | None:
    """Return the part of a row that differs."""
    if old == new:
        return None
    start = _alike_cells(old, new)
    end = width - _alike_cells(reversed(old), reversed(new))
    return Region(start, y, max(1, end - start), 1)


def _alike_cells(old: Iterable[Segment], new: Iterable[Segment]) -> int:
    """Count the cells at the start of two rows that are the same."""
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))
    return cell_len("".join([segment.text for segment, _ in alike]))
