"""A diff's changed op counts and repeated edits, each leading to its lines."""

from collections.abc import Iterator

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Diff, Row
from irlens_tui.diff.summary import summarise
from irlens_tui.diff.words import compact
from irlens_tui.report.page import Section
from irlens_tui.views.targets import InStep, Listing

_LINES_PER_FINDING = 200


def summary(diff: Diff) -> Listing:
    def sections() -> Iterator[Section]:
        for finding in summarise(diff):
            lines = [_line(diff, row) for row in finding.rows[:_LINES_PER_FINDING]]
            # One line is gone to at once; several are listed first.
            yield Section([(finding.text, "")], lines, target=lines[0].target if len(lines) == 1 else None)

    empty = "Lines were added or removed, but no op count changed."
    return Listing("Summary (M copies it, with the diff)", sections, empty)


def _line(diff: Diff, row: Row) -> Section:
    if row.new == NONE:
        document, place, sign, role = diff.old, InStep(False, row.old), "-", "minus"
    else:
        document, place, sign, role = diff.new, InStep(True, row.new), "+", "plus"
    number = (f"{sign}{document.line_number(place.statement)}  ", role)
    return Section([number, (compact(document, place.statement).strip(), "")], target=place)
