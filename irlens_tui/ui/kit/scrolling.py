"""A pane with a cursor in a list of rows, and the keys of less and vi to move it."""

from collections.abc import Callable

from textual import events
from textual.message import Message

from irlens_tui.ui.kit.actions import Action
from irlens_tui.ui.kit.canvas import Segments
from irlens_tui.ui.kit.panel import Panel

_WHEEL_ROWS = 3
_SIDEWAYS_COLUMNS = 16
_END = 1 << 60


class Scrolling(Panel):
    cursor = 0
    top = 0
    left = 0
    header_rows = 0
    footer_rows = 0
    query_text = ""
    """What its rows are filtered by."""

    heading_clicked: Callable[[int], object] = staticmethod(lambda x: None)

    class Touched(Message):
        """The mouse did something in a pane."""

        def __init__(self, pane: "Scrolling", clicked: bool, opened: bool = False) -> None:
            super().__init__()
            self.pane = pane
            self.clicked = clicked
            self.opened = opened

    @property
    def row_count(self) -> int:
        raise NotImplementedError

    @property
    def page(self) -> int:
        return max(1, self.size.height - self.header_rows - self.footer_rows)

    @property
    def wanted_height(self) -> int:
        return self.header_rows + max(1, self.row_count) + self.footer_rows + self.styles.padding.height

    def top_edge(self, width: int) -> Segments:
        filtered = [(f"  /{self.query_text}", "warning")] if self.query_text else []
        return self.rule([*self.heading, *filtered], width)

    def bottom_edge(self, width: int) -> Segments:
        position = f"{self.cursor + 1:,} of {self.row_count:,}" if self.row_count > self.page else ""
        return self.rule(self.caption, width, position)

    def moved(self) -> None:
        """React after the user has moved the cursor."""

    def move(self, rows: int) -> None:
        self.cursor = max(0, min(self.cursor + rows, self.row_count - 1))
        self.moved()

    def scroll(self, rows: int) -> None:
        self.top = max(0, min(self.top + rows, self.row_count - self.page))
        self.move(rows)

    def shift(self, columns: int) -> None:
        self.left = max(0, self.left + columns)

    def visible_rows(self) -> range:
        """Return the visible rows, after scrolling as far as it takes to have the cursor among them."""
        self.cursor = max(0, min(self.cursor, self.row_count - 1))
        self.top = max(0, min(self.top, self.cursor, self.row_count - self.page), self.cursor - self.page + 1)
        return range(self.top, min(self.row_count, self.top + self.page))

    def row_role(self, row: int) -> str:
        if row != self.cursor:
            return ""
        return "cursor" if self.active else "resting"

    def movement(self) -> list[Action]:
        return [
            Action("j down", "down", lambda: self.move(1)),
            Action("k up", "up", lambda: self.move(-1)),
            Action("h left", "left; in the tree, close", lambda: self.shift(-_SIDEWAYS_COLUMNS)),
            Action("l right", "right; in the tree, open", lambda: self.shift(_SIDEWAYS_COLUMNS)),
            Action("space pagedown ctrl+f", "a page down", lambda: self.scroll(self.page)),
            Action("b pageup ctrl+b", "a page up", lambda: self.scroll(-self.page)),
            Action("ctrl+d", "half a page down", lambda: self.scroll(max(1, self.page // 2))),
            Action("ctrl+u", "half a page up", lambda: self.scroll(-max(1, self.page // 2))),
            Action("g home", "the top", lambda: self.move(-_END)),
            Action("G end", "the bottom", lambda: self.move(_END)),
        ]

    def click_at(self, x: int, y: int) -> bool:
        """Move the cursor to a click, and say whether the click also means Enter."""
        row = self.top + y - self.header_rows
        if y < self.header_rows or row >= self.row_count:
            return False
        again = row == self.cursor and self.active
        self.move(row - self.cursor)
        return again

    def on_click(self, event: events.Click) -> None:
        x, y = event.offset - self.content_offset
        if y < 0:
            self.heading_clicked(x)
        self.post_message(self.Touched(self, True, 0 <= y < self.size.height and self.click_at(x, y)))

    def _wheel(self, event: events.MouseEvent, direction: int, sideways: bool) -> None:
        event.stop()
        if sideways or event.shift:
            self.shift(direction * _SIDEWAYS_COLUMNS)
        else:
            self.scroll(direction * _WHEEL_ROWS)
        self.post_message(self.Touched(self, False))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1, False)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1, False)

    def on_mouse_scroll_right(self, event: events.MouseScrollRight) -> None:
        self._wheel(event, 1, True)

    def on_mouse_scroll_left(self, event: events.MouseScrollLeft) -> None:
        self._wheel(event, -1, True)
