"""A list of collapsible sections: the inspector, launches, details, results and menus."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from irlens_tui.report.page import Parts, Section, Target
from irlens_tui.terminal.safe_text import safe
from irlens_tui.ui.kit.actions import CannotAct
from irlens_tui.ui.kit.canvas import Segments, plain_text, width_of, wrapped
from irlens_tui.ui.kit.scrolling import Scrolling
from irlens_tui.ui.kit.theme import Theme

_MARGINS = 4
_MAX_HANGING = 40


class Callback(Target):
    """A target that only the screen knows: a row of a menu, say."""

    def __init__(self, run: Callable[[], object]) -> None:
        self.run = run


class _Row(NamedTuple):
    depth: int
    section: Section
    parts: Parts


class SectionList(Scrolling):
    def __init__(self, theme: Theme, id: str, go: Callable[[Target], object]) -> None:
        super().__init__(theme, id)
        self._go = go
        self._sections: list[Section] = []
        self._rows: list[_Row] = []
        self._opened: dict[str, bool] = {}
        self._wrapped_at = 0

    @property
    def row_count(self) -> int:
        return len(self._rows)

    @property
    def section(self) -> Section | None:
        return self._rows[self.cursor].section if self.cursor < len(self._rows) else None

    def fill(self, sections: Iterable[Section], keep_place: bool = False) -> None:
        # A hidden pane has no width of its own yet, and none is wider than the screen.
        self._sections = list(sections)
        self._wrapped_at = self.size.width or self.app.size.width
        self._rows = list(self._flatten(self._sections, 0))
        if not keep_place:
            self.cursor = self.top = self.left = 0

    def extend(self, sections: Sequence[Section]) -> None:
        self._sections += sections
        self._rows += self._flatten(sections, 0)

    def move(self, rows: int) -> None:
        """Move the cursor, passing over the empty row between two blocks."""
        super().move(rows)
        if rows and self.section and not plain_text(self._rows[self.cursor].parts).strip():
            super().move(1 if rows > 0 else -1)

    def filter(self, text: str) -> None:
        """Keep the rows that have every word, and put the cursor on the first that leads somewhere."""
        self.query_text = text
        self.fill(self._sections)
        self.cursor = next((at for at, row in enumerate(self._rows) if text and row.section.target), 0)

    def _is_open(self, section: Section) -> bool:
        return self._opened.get(section.name, section.open)

    def _flatten(self, sections: Sequence[Section], depth: int, filtered: bool = True) -> Iterator[_Row]:
        words = self.query_text.lower().split() if filtered else []
        for section in sections:
            if not words or all(word in plain_text(section.parts).lower() for word in words):
                yield from self._rows_of(section, depth)
                if section.children and self._is_open(section):
                    yield from self._flatten(section.children, depth + 1, filtered=False)
            elif below := list(self._flatten(section.children, depth + 1)):
                yield from self._rows_of(section, depth)
                yield from below

    def _rows_of(self, section: Section, depth: int) -> Iterator[_Row]:
        if not section.wraps:
            yield _Row(depth, section, section.parts)
            return
        *label, (text, role) = section.parts
        hanging = min(_MAX_HANGING, width_of(label))
        for line in wrapped(text, self._wrapped_at - 2 * depth - hanging - _MARGINS):
            yield _Row(depth, section, [*label, (line, role)])
            label = [(" " * hanging, "")]

    def enter(self) -> None:
        section = self.section
        if section and isinstance(section.target, Callback):
            section.target.run()
        elif section and section.target:
            self._go(section.target)
        elif section and section.children:
            section.open = not self._is_open(section)
            if section.name:
                self._opened[section.name] = section.open
            self.fill(self._sections, keep_place=True)
        else:
            raise CannotAct("This row leads nowhere")

    def as_text(self) -> str:
        return "".join(f"{'  ' * row.depth}{safe(plain_text(row.parts))}\n" for row in self._rows)

    def paint(self, width: int, height: int) -> Iterator[Segments]:
        if width != self._wrapped_at:
            self.fill(self._sections, keep_place=True)
        for at in self.visible_rows():
            depth, section, parts = self._rows[at]
            if self.has_class("bare"):
                yield self.segments(parts, width)
                continue
            marker = "  "
            if section.children and not section.target and not (at and self._rows[at - 1].section is section):
                marker = "▾ " if self._is_open(section) else "▸ "
            role = self.row_role(at) if self.active else ""
            parts = [("  " * depth + marker, "faint"), *parts]
            yield self.segments([(text, "") for text, _ in parts] if role else parts, width, role, self.left)
