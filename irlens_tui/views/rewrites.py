"""A diff's rewrites as a list, each leading to its sites."""

from collections.abc import Iterator, Sequence

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Diff, Row
from irlens_tui.diff.rewrites.grouping import Rewrites
from irlens_tui.diff.rewrites.wording import Heading, heading, moves_heading, overall
from irlens_tui.diff.summary import op_counts
from irlens_tui.diff.words import compact
from irlens_tui.report.page import Parts, Section, paragraph, text_line
from irlens_tui.views.targets import InStep, Listing

_SITES_LISTED = 200


def rewrite_list(rewrites: Rewrites) -> Listing:
    diff = rewrites.diff

    def sections() -> Iterator[Section]:
        width = len(f"×{len(rewrites.found[0].sites):,}") if rewrites.found else 0
        for rewrite in rewrites.found:
            parts = heading_parts(heading(diff, rewrite), width)
            yield _section(diff, parts, [site.result for site in rewrite.sites])
        if moves := [row for row in rewrites.moves if row.new != NONE]:
            yield _section(diff, heading_parts(moves_heading(diff), width), moves)
        if diff.ops:
            yield paragraph(", ".join(op_counts(diff)), "faint")

    return Listing(f"{overall(rewrites)} (M copies them, with the diff)", sections)


def heading_parts(heading: Heading, count_width: int = 0) -> Parts:
    details = ((heading.origin, "accent"), (heading.varying, "faint"))
    named = [(heading.times.rjust(count_width), "key"), (f"  {heading.title}", "")]
    return [*named, *((f"   {text}", role) for text, role in details if text)]


def _section(diff: Diff, parts: Parts, rows: Sequence[Row]) -> Section:
    lines = [_line(diff, row) for row in rows[:_SITES_LISTED]]
    if len(rows) > len(lines):
        lines.append(text_line(f"and {len(rows) - len(lines):,} more; D shows them all", "faint"))
    # One line is gone to at once; several are listed first.
    return Section(parts, lines, target=lines[0].target if len(lines) == 1 else None)


def _line(diff: Diff, row: Row) -> Section:
    if row.new == NONE:
        document = diff.old
        place = InStep(False, row.old)
        sign = "-"
        role = "minus"
    else:
        document = diff.new
        place = InStep(True, row.new)
        sign = "+"
        role = "plus"
    number = (f"{sign}{document.line_number(place.statement)}  ", role)
    return Section([number, (compact(document, place.statement).strip(), "")], target=place)
