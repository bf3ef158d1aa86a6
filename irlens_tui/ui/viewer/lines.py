"""A sheet's lines, and places in the code."""

from typing import NamedTuple

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Row
from irlens_tui.diff.rewrites.wording import Heading


class Place(NamedTuple):
    on_new: bool
    statement: int


def place_of(row: Row) -> Place:
    return Place(True, row.new) if row.new != NONE else Place(False, row.old)


class Caption(NamedTuple):
    """A line among a diff's rewrites that is not code: a heading, or else a text."""

    about: Place
    text: str
    heading: Heading | None = None
    starts_site: bool = False
    is_odd: bool = False
    is_missed: bool = False
    """It is about a place that the pass left alone."""


class Line(NamedTuple):
    """The row in the old column and in the new one; or a fold, which stands for rows; or a caption."""

    old: Row | None
    new: Row | None
    fold: range | None = None
    caption: Caption | None = None

    def row(self, on_new: bool) -> Row | None:
        return self.new if on_new else self.old

    def place(self, prefer_new: bool) -> Place | None:
        for on_new in (prefer_new, not prefer_new):
            if row := self.row(on_new):
                return Place(on_new, row.new if on_new else row.old)
        return self.caption.about if self.caption else None
