"""The passes of a container: those that changed the most, and the size of the code over all of them."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irlens_tui.analysis.change_counts import ChangeCounts, passes_in
from irlens_tui.analysis.unknowns import Unknowns, begins_pipeline
from irlens_tui.diff.result import UNCHANGED, Counts
from irlens_tui.diff.rewrites.grouping import find_rewrites
from irlens_tui.diff.rewrites.wording import Heading, heading
from irlens_tui.model.problem import TraceError
from irlens_tui.model.wording import plural
from irlens_tui.report.page import Section, paragraph, titled
from irlens_tui.report.table import shorten
from irlens_tui.views.rewrites import heading_parts
from irlens_tui.views.targets import GoTo
from irlens_tui.workspace.pairs import Basis
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_SECONDS_BETWEEN_VERSIONS = 0.1
_LISTED = 7
_LABEL_COLUMNS = 38
_COUNT_COLUMNS = 6
_STRIP_CELLS = 32
_HEIGHTS = "▁▂▃▄▅▆▇█"


class _Pass(NamedTuple):
    entry: Entry
    counts: Counts
    lines: int | None
    dialect: str

    @property
    def is_edit(self) -> bool:
        return self.counts.status == "changed" and not self.entry.node.input.is_translated

    @property
    def is_lowering(self) -> bool:
        return self.counts.status == "lowered" or self.entry.node.input.is_translated

    @property
    def changed_lines(self) -> int:
        return (self.counts.added or 0) + (self.counts.removed or 0) + (self.counts.moved or 0)


def passes(workspace: Workspace, counts: ChangeCounts, top: Entry) -> Iterator[list[Section]]:
    """Yield the page now and then while the steps are counted, and after each top rewrite that is found."""
    steps = list(passes_in(workspace.tree, top))
    done = []
    uncompared = Unknowns()
    rewrites: dict[Entry, Heading] = {}
    shown_at = time.monotonic()
    for step in steps:
        done.append(_measured(step, counts.count(step, Basis())))
        if done[-1].counts.status == "unknown":
            uncompared.add_step(step)
        if time.monotonic() - shown_at > _SECONDS_BETWEEN_VERSIONS:
            yield _sections(done, rewrites, f"counted {len(done):,} of {len(steps):,}…", is_counting=True)
            shown_at = time.monotonic()
    state = _tally(done)
    caveat = [paragraph(uncompared.summary(), "warning")] if uncompared else []
    yield [*_sections(done, rewrites, state), *caveat]
    for each in _largest(done):
        diff = workspace.pair(each.entry).compare().diff
        if diff and (step_rewrites := find_rewrites(diff).found):
            repeated = [rewrite for rewrite in step_rewrites if len(rewrite.sites) > 1]
            widest = max(
                repeated or step_rewrites, key=lambda rewrite: sum(len(site.rows) for site in rewrite.sites)
            )
            rewrites[each.entry] = heading(diff, widest)
            yield [*_sections(done, rewrites, state), *caveat]


def _tally(done: Sequence[_Pass]) -> str:
    """Count the steps that changed among those that were compared, after any that could not be."""
    unknown = [each for each in done if each.counts.status == "unknown"]
    missed = sum(not begins_pipeline(each.entry) for each in unknown)
    lowered = sum(each.counts.status != "unknown" and each.is_lowering for each in done)
    compared = len(done) - len(unknown) - lowered
    clauses = []
    if missed:
        clauses.append(f"{plural(missed, 'step')} could not be compared")
    if compared:
        changed = sum(each.is_edit for each in done)
        clauses.append(f"{changed:,} of {plural(compared, 'compared step')} changed something")
    if lowered:
        clauses.append(f"{lowered:,} lowered to another language")
    return "; ".join(clauses)


def _measured(step: Entry, counts: Counts) -> _Pass:
    try:
        text = step.node.text() if step.node.text else None
    except TraceError:  # Its count is "unknown" for the same reason, which the page says.
        text = None
    return _Pass(step, counts, text.content.count("\n") if text else None, text.dialect if text else "")


def _largest(done: Sequence[_Pass]) -> list[_Pass]:
    changed = [each for each in done if each.is_edit]
    return sorted(changed, key=lambda each: -each.changed_lines)[:_LISTED]


def _sections(
    done: Sequence[_Pass], rewrites: dict[Entry, Heading], state: str, is_counting: bool = False
) -> list[Section]:
    if len(done) <= _LISTED:
        return titled("Steps", _rows(done, rewrites), state)
    largest = _rows(_largest(done), rewrites) or [
        paragraph("No step that was compared changed anything.", "faint")
    ]
    return [*_size(done, is_counting), *titled("Changed the most", largest, state)]


def _rows(chosen: Sequence[_Pass], rewrites: dict[Entry, Heading]) -> list[Section]:
    labels = _distinct_labels([each.entry for each in chosen])
    width = min(_LABEL_COLUMNS, max(map(len, labels), default=0))
    digits = 1 + len(str(max((each.changed_lines for each in chosen), default=0)))
    rows = []
    for each, label in zip(chosen, labels, strict=True):
        parts = [(shorten(label, width).ljust(width), "")]
        if each.is_edit:
            added = f"+{each.counts.added}"
            removed = f"-{each.counts.removed}"
            parts += [(f"  {added:>{digits}}", "plus"), (f" {removed:>{digits}}", "minus")]
            if each.counts.moved:
                parts.append((f"  {each.counts.moved:,} moved", "faint"))
        elif each.lines is not None:
            quiet = "  no change" if each.counts.status in UNCHANGED else ""
            parts.append((f"  {plural(each.lines, 'line')}{quiet}", "faint"))
        target = GoTo(each.entry)
        below = []
        if top := rewrites.get(each.entry):
            below.append(Section(heading_parts(top._replace(varying=""), _COUNT_COLUMNS), target=target))
        rows.append(Section(parts, below, open=True, target=target))
    return rows


def _distinct_labels(steps: Sequence[Entry]) -> list[str]:
    """Label the steps.

    Namesakes in different groups, such as forward and backward, start with their group.
    """
    labels = []
    for step in steps:
        has_namesake = any(other.label == step.label and other.parent is not step.parent for other in steps)
        labels.append(f"{step.parent.label} ▸ {step.label}" if has_namesake and step.parent else step.label)
    return labels


def _size(done: Sequence[_Pass], is_counting: bool) -> list[Section]:
    """Draw the sizes in the commonest language only, since lines of two languages do not compare."""
    dialects = [each.dialect for each in done if each.lines]
    commonest = max(dict.fromkeys(dialects), key=dialects.count, default="")
    sized = [(each.lines, each.entry) for each in done if each.lines and each.dialect == commonest]
    if len(sized) < 2:
        return []
    peak, entry = max(sized, key=lambda size: size[0])
    cells = min(_STRIP_CELLS, len(sized))
    groups = (sized[at * len(sized) // cells : (at + 1) * len(sized) // cells] for at in range(cells))
    strip = "".join(
        _HEIGHTS[max(lines for lines, _ in group) * (len(_HEIGHTS) - 1) // peak] for group in groups
    )
    row = [(f"{sized[0][0]:,} ", "faint"), (strip, "accent"), (f" {sized[-1][0]:,} lines", "faint")]
    note = f"largest after {entry.label}: {peak:,}"
    if is_counting:
        note = f"still counting; so far {note}"
    return titled("Size over the passes", [Section(row, target=GoTo(entry))], note)
