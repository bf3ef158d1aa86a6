"""The base of every pane: it paints only its visible rows, and sends only what changed in them."""

import textwrap
from collections.abc import Iterable
from itertools import count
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


class Canvas(Widget):
    ALLOW_SELECT: ClassVar[bool] = False

    class Resized(Message):
        """Other rows are in view, which may need other work."""

    def __init__(self, theme: Theme, id: str | None = None) -> None:
        super().__init__(id=id)
        self.palette = theme
        self._strips: list[Strip] = []
        self._painted_size: Size | None = None

    def paint(self, width: int, height: int) -> Iterable[Strip]:
        raise NotImplementedError

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def strip(self, parts: Parts, width: int, base: str = "", skip: int = 0) -> Strip:
        """Draw exactly `width` cells, from column `skip`. An ellipsis shows that there is more."""
        return Strip(self.segments(parts, width, base, skip), max(0, width))

    def segments(self, parts: Parts, width: int, base: str = "", skip: int = 0) -> list[Segment]:
        """Make what `strip` holds. A row of several pieces is made from these, since a Strip is costly."""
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

    def framed(self, rows: list[Strip], width: int) -> list[Strip]:
        """Add what stands around the painted rows."""
        return rows

    def _paint_all(self) -> list[Strip]:
        width, height = self._painted_size = self.size
        blank = [self.strip([], width)] * height
        try:
            rows = list(self.paint(width, height)) if width and height else []
            strips = self.framed((rows + blank)[:height], width)
        except Exception as error:  # One odd text must not end the session.
            width, height = self.outer_size
            lines = wrapped(f"{CANNOT_DRAW}: {report_failure(error)}", width - 1) + [""] * height
            strips = [self.strip([(f" {line}", "warning")], width) for line in lines[:height]]
        if self.palette.ascii:
            return [Strip([Segment(to_ascii(s.text), s.style) for s in strip]) for strip in strips]
        return strips

    def repaint(self) -> None:
        before = self._strips
        size_before = self._painted_size
        if not all(node.display for node in self.ancestors_with_self):
            self._painted_size = None
            return
        self._strips = self._paint_all()
        if size_before != self.size:
            self.refresh()
        elif regions := list(filter(None, map(_changed, count(), before, self._strips))):
            self.refresh(*(region.translate(-self.content_offset) for region in regions))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._painted_size != self.size:
            self._strips = self._paint_all()
        return [strip.crop(crop.x, crop.right) for strip in self._strips[crop.y : crop.bottom]]


def _changed(y: int, before: Strip, after: Strip) -> Region | None:
    if before is after:
        return None
    old = list(before)
    new = list(after)
    if old == new:
        return None
    edges = []
    for left, right in ((old, new), (old[::-1], new[::-1])):
        same = next((at for at, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), 0)
        edges.append(sum(segment.cell_length for segment in left[:same]))
    return Region(edges[0], y, max(1, after.cell_length - sum(edges)), 1)
