"""What a view shows when it is no table: sections of styled text, without widths or callbacks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

Parts = Sequence[tuple[str, str]]
"""Pieces of text, each with its role in the theme. Nothing in them is read as markup."""

FINDING_MARK = "⚠"


class Target:
    """Where Enter leads. `views/targets.py` has the kinds."""


@dataclass(slots=True)
class Section:
    parts: Parts
    children: Sequence[Section] = ()
    open: bool = False
    target: Target | None = None
    """With none, Enter opens and closes it."""
    name: str = ""
    """One with a name stays as the user left it when the page is made again."""
    wraps: bool = False
    """Its last part goes on over further rows, instead of past the edge."""


@dataclass(eq=False)
class Margin:
    """What stands beside a text. Lines count from 0."""

    warnings: dict[int, str] = field(default_factory=dict)
    """These lines get a mark, and the sentence is shown when the cursor is on them."""
    width: int = 0
    cells: dict[int, Parts] = field(default_factory=dict)
    """Each is `width` wide: a figure, then its bar."""
    heading: str = ""
    """Names the columns of figures, and is as wide as they are."""
    remarks: dict[int, str] = field(default_factory=dict)
    """What a line's cell means."""
    legend: str = ""
    """The remark for any other line."""

    def without_bars(self) -> Margin:
        figures = {line: cell[:1] for line, cell in self.cells.items()}
        return replace(
            self, cells=figures, width=max((len(cell[0][0]) for cell in figures.values()), default=0)
        )


def text_line(text: str, role: str = "") -> Section:
    return Section([(text, role)])


def paragraph(text: str, role: str = "") -> Section:
    return Section([(text, role)], wraps=True)


def titled(title: str, rows: Sequence[Section], note: str = "") -> list[Section]:
    """Make a block of a page, after an empty line. Without rows there is no block."""
    if not rows:
        return []
    return [text_line(""), Section([(title, "title"), (f"  {note}", "faint")], rows, open=True, name=title)]
