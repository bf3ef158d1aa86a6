"""A pane in a box, with a title above and a caption below. The box is lit while it has the keyboard."""

from functools import cache

from irlens_tui.report.page import Parts
from irlens_tui.ui.kit.canvas import Canvas, Segments, width_of


class Panel(Canvas):
    """The box is drawn in the padding that `app.tcss` gives it, so `size` is the room inside."""

    heading: Parts = ()
    caption: Parts = ()
    active = False
    """It has the keyboard."""

    @property
    def edge_role(self) -> str:
        return "accent+title" if self.active else "faint"

    def rule(self, parts: Parts, width: int, right: str = "") -> Segments:
        """Draw a horizontal edge, with words at its left end and perhaps at its right."""
        if self.active:
            parts = [(text, "title+cursor" if role == "title" else role) for text, role in parts]
        ending = [(f" {right} ", "faint"), ("─", self.edge_role)] if right else []
        room = max(0, width - width_of(ending))
        words = [("─ ", self.edge_role), *parts, (" ", "")] if width_of(parts) else []
        filler = ("─" * (room - width_of(words)), self.edge_role)
        return self.segments([*words, filler], room) + self.segments(ending, width - room)

    def top_edge(self, width: int) -> Segments:
        return self.rule(self.heading, width)

    def bottom_edge(self, width: int) -> Segments:
        return self.rule(self.caption, width)

    def right_edge(self, height: int) -> list[tuple[str, str]]:
        """Return the mark of each row, with its role."""
        return [("│", self.edge_role)] * height

    def framed(self, rows: list[Segments], width: int) -> list[Segments]:
        top = self.top_edge(width)
        bottom = self.bottom_edge(width)
        if not self.styles.padding.left:  # Edges at the sides would be selected along with the text.
            return [top, *rows, bottom]
        cell = cache(lambda mark, role=self.edge_role: self.segments([(mark, role)], 1))
        sides = zip(rows, self.right_edge(len(rows)), strict=True)
        return [
            cell("╭") + top + cell("╮"),
            *(cell("│") + row + cell(*right) for row, right in sides),
            cell("╰") + bottom + cell("╯"),
        ]
