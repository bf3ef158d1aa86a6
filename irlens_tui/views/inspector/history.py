"""The step that made a line, and each step that changed it."""

from irlens_tui.diff.matching import NONE
from irlens_tui.report.page import Parts, Section
from irlens_tui.views.blame import line_history
from irlens_tui.views.inspector.topic import Answer, CursorLine, Topic


def _describe(line: CursorLine) -> Answer:
    pair = line.pair
    if not line.on_new and (pair.old is None or pair.between_runs):
        return Answer([("this side has no steps before it here; o goes to the other side", "faint")])
    entry = line.entry
    document = line.document
    statement = line.statement
    removed_by = None
    diff = line.comparison.diff
    if diff and pair.is_step and not line.on_new:
        if diff.old_partner[statement] == NONE:
            removed_by = pair.entry
        else:  # The line lives on, so its history includes this step.
            entry = pair.entry
            document = diff.new
            statement = diff.old_partner[statement]
    listing = line_history(line.workspace, entry, document, statement, removed_by)
    rows = list(listing.sections())
    if not rows:
        return Answer([(listing.empty, "faint")])
    return Answer(_summary(rows), lambda: rows)


def _summary(rows: list[Section]) -> Parts:
    """Name the latest step and what it did. A row without a target is a caveat, and one with rows has one."""
    events = [row for row in rows if row.target]
    summary = []
    if events:
        summary = [(text.rstrip(), role) for text, role in events[-1].parts[:2]]
    if len(events) > 1:
        summary.append((f", and {len(events) - 1} earlier", "faint"))
    if len(events) < len(rows) or any(event.children for event in events):
        summary.append(("  (see the note)", "warning"))
    return summary


TOPIC = Topic("History", _describe, is_slow=True)
