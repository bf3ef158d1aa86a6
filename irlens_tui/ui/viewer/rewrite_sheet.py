"""A diff as its rewrites: each once, under its heading, and its other sites on request."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from irlens_tui.diff.result import Row
from irlens_tui.diff.rewrites import wording
from irlens_tui.diff.rewrites.excerpts import folded
from irlens_tui.diff.rewrites.grouping import Rewrite, Rewrites
from irlens_tui.ui.viewer.lines import Caption, Line, Place, place_of
from irlens_tui.ui.viewer.looks import Arrangement
from irlens_tui.ui.viewer.sheet import Sheet


class SiteNumber(NamedTuple):
    rewrite: int
    site: int


class RewriteSheet(Sheet):
    """Its hunks are ranges of lines: one for each rewrite, and a last one for the moves."""

    hunk_name = "rewrite"

    def __init__(self, full: Sheet, rewrites: Rewrites) -> None:
        """Word the headings. This reads the source locations, so it must not run on the UI thread."""
        super().__init__(full.comparison)
        self.rewrites = rewrites
        self.row_number = full.row_number
        self._headings = [wording.heading(rewrites.diff, rewrite) for rewrite in rewrites.found]
        self._unfolded_rewrites: set[int] = set()

    def take_places(self, rewrites: Rewrites, headings: list[wording.Heading]) -> None:
        """Take the same rewrites again, now with their modules and what they missed."""
        self.rewrites = rewrites
        self._headings = headings
        self.knows_modules = True
        self._lay_out()

    def arrange(self, wanted: Arrangement) -> None:
        self.mode = wanted.mode
        self.arranged_as = wanted
        self._lay_out()

    def _lay_out(self) -> None:
        lines: list[Line] = []
        self.hunks = []
        for number, rewrite in enumerate(self.rewrites.found):
            start = len(lines)
            lines += self._rewrite_lines(number, rewrite)
            self.hunks.append(range(start, len(lines)))
        if moves := self.rewrites.moves:
            heading = Caption(place_of(moves[0]), "", wording.moves_heading(self.rewrites.diff))
            lines.append(Line(None, None, caption=heading))
            self.hunks.append(range(len(lines) - 1, len(lines)))
        self.lines = lines

    def _rewrite_lines(self, number: int, rewrite: Rewrite) -> Iterator[Line]:
        example = place_of(rewrite.example.result)
        yield Line(None, None, caption=Caption(example, "", self._headings[number]))
        for text, place in wording.missed_captions(self.rewrites.diff, rewrite):
            yield Line(
                None, None, caption=Caption(Place(False, place.statement), text, is_odd=True, is_missed=True)
            )
        if number in self._unfolded_rewrites:
            for at, site in enumerate(rewrite.sites):
                caption = wording.site_caption(self.rewrites.diff, rewrite, at)
                about = place_of(site.result)
                is_odd = at in rewrite.variation.odd
                yield Line(None, None, caption=Caption(about, caption, starts_site=True, is_odd=is_odd))
                yield from self._lines_of(site.rows)
            return
        excerpts, rest = folded(rewrite)
        for excerpt in excerpts:
            if excerpt.caption:
                about = place_of(rewrite.sites[excerpt.site].result)
                yield Line(None, None, caption=Caption(about, excerpt.caption, starts_site=True, is_odd=True))
            yield from self._lines_of(excerpt.rows)
        if rest:
            yield Line(None, None, caption=Caption(example, f"⋯ {rest}"))

    def hunk_at(self, line: int) -> int:
        return bisect_right(self.hunks, line, key=lambda hunk: hunk.start) - 1

    def first_change(self, hunk: int) -> int:
        return self.hunks[hunk].start

    def opening_line(self) -> int:
        return 0

    def unit_at(self, line: int) -> str:
        return ""

    def position(self, line: int) -> str:
        if self.rewrite_at(line) is None:
            return "moves"
        return f"rewrite {self.hunk_at(line) + 1}/{len(self.rewrites.found)}"

    def rewrite_at(self, line: int) -> Rewrite | None:
        """Return the rewrite that a line belongs to, or None among the moves."""
        number = self.hunk_at(line)
        return self.rewrites.found[number] if number < len(self.rewrites.found) else None

    def advice(self, line: int) -> str:
        """Say what the keys do on a caption."""
        rewrite = self.rewrite_at(line)
        if rewrite is None:
            return "enter shows them in place"
        if (caption := self.lines[line].caption) and caption.is_missed:
            return "enter shows the place"
        if self.hunk_at(line) in self._unfolded_rewrites:
            return "enter folds the sites"
        if len(rewrite.sites) > 1:
            return f"enter unfolds all {len(rewrite.sites):,} sites"
        return "p shows it in place"

    def toggle(self, number: int) -> None:
        """Unfold a rewrite's sites, or fold them again."""
        self._unfolded_rewrites ^= {number}
        self._lay_out()

    def find(self, place: Place) -> int | None:
        """Return the line that shows a statement, unless it is folded or unchanged."""
        shown = (
            at for at, line in enumerate(self.lines) if not line.caption and line.place(place.on_new) == place
        )
        return next(shown, None)

    def line_of(self, place: Place, reveal: bool = True) -> int:
        """Return the statement's line, else the heading of its rewrite, else the first line."""
        line = self.find(place)
        if line is not None:
            return line
        number = self.site_of(place)
        return self.first_change(number.rewrite) if number else 0

    def site_of(self, place: Place) -> SiteNumber | None:
        return self._site_numbers.get(place)

    @cached_property
    def _site_numbers(self) -> dict[Place, SiteNumber]:
        return {
            place: SiteNumber(number, at)
            for number, rewrite in enumerate(self.rewrites.found)
            for at, site in enumerate(rewrite.sites)
            for row in site.rows
            for place in _places(row)
        }


def _places(row: Row) -> tuple[Place, Place]:
    return Place(False, row.old), Place(True, row.new)
