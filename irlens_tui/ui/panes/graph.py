"""Draws the statement under the cursor with its producers and consumers."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from textual.strip import Strip

from irlens_tui.diff.document import Document
from irlens_tui.report.page import Parts
from irlens_tui.report.table import shorten
from irlens_tui.terminal.safe_text import safe
from irlens_tui.ui.kit.canvas import Canvas
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.viewer.pane import Viewer

_BOX_ROWS = 3


class GraphPane(Canvas):
    def __init__(self, theme: Theme, viewer: Viewer) -> None:
        super().__init__(theme, "graph")
        self._viewer = viewer

    def paint(self, width: int, height: int) -> Iterator[Strip]:
        edge, viewer, rows = self.strip([("│", "faint")], 1), self._viewer, []
        if place := viewer.place:
            document = viewer.sheet.document(place.on_new)
            rows = _drawing(document, place.statement, viewer.value, width - 3, height - 1)
        yield Strip.join(
            [edge, self.rule([("Graph", "title"), ("  , . pick  enter up  c down", "faint")], width - 1)]
        )
        for row in range(height - 1):
            yield Strip.join(
                [edge, self.strip([(" ", ""), *(rows[row] if row < len(rows) else ())], width - 1)]
            )


@lru_cache(maxsize=1)
def _drawing(document: Document, index: int, picked: int | None, width: int, height: int) -> list[Parts]:
    return list(draw(document, index, picked, width, height))


def _label(document: Document, index: int) -> str:
    statement = document.statements[index]
    name = document.dialect.spell(statement.defs[0], "%") if statement.defs else ""
    return safe(" = ".join(filter(None, (name, statement.op))) or statement.text.strip()[:200])


def draw(document: Document, index: int, picked: int | None, width: int, height: int) -> Iterator[Parts]:
    """Producers hang on a wire above the node, in operand order, and consumers on one below it."""
    own, owner = document.statements[index], document.parsed.owner
    data = document.data_operands(own)
    producers = [
        (f"{at}: {_label(document, owner[value])}", value == picked) for at, value in enumerate(data, 1)
    ]
    users = sorted({user for value in own.values for user in document.graph.statements_using(value)})
    consumers = [(_label(document, at), False) for at in users]
    room = max(2, height - _BOX_ROWS - 2)
    boxed = (len(producers) + len(consumers)) * _BOX_ROWS <= room
    above = max(room // 2, room - len(consumers))
    yield from _wired(producers, True, boxed, width, above)
    if producers:
        yield [("  ▼", "accent")]
    label = shorten(_label(document, index), max(4, width - 4)).ljust(3)
    yield [("┏" + "━" * (len(label) + 2) + "┓", "accent")]
    yield [("┃ ", "accent"), (label, "title"), (" ┃", "accent")]
    yield [("┗━" + ("┯" if consumers else "━") + "━" * len(label) + "┛", "accent")]
    yield from _wired(consumers, False, boxed, width, room - min(above, len(producers)))


def _wired(
    nodes: Sequence[tuple[str, bool]], above: bool, boxed: bool, width: int, most: int
) -> Iterator[Parts]:
    if not boxed and len(nodes) > most:
        nodes = [*nodes[: most - 1], (f"… {len(nodes) - most + 1} more", False)]
    for at, (text, picked) in enumerate(nodes):
        is_end = at == (0 if above else len(nodes) - 1)
        label, role = shorten(text, max(4, width - 10)), "picked" if picked else ""
        end, middle = ("  ┌──", "  ├──") if above else ("  └─▶", "  ├─▶")
        joint = end if is_end else middle
        if not boxed:
            yield [(f"{joint} ", "faint"), (label, role)]
            continue
        bar = "─" * (len(label) + 2)
        yield [(("     " if is_end and above else "  │  ") + f"┌{bar}┐", "faint")]
        yield [(joint + ("┤ " if above else "│ "), "faint"), (label, role), (" │", "faint")]
        yield [(("     " if is_end and not above else "  │  ") + f"└{bar}┘", "faint")]
