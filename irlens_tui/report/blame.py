"""What `blame` prints."""

from collections.abc import Iterator

from irlens_tui.analysis.lineage.blame import Blamed
from irlens_tui.analysis.lineage.history import HistoryRow
from irlens_tui.analysis.pattern import Pattern
from irlens_tui.workspace.workspace import Workspace

_LONGEST_LINE = 1000
_EXCERPT = 200
_BEFORE_MATCH = 60


def blame_record(workspace: Workspace, blamed: Blamed, moves: bool) -> dict[str, object]:
    since = None if blamed.ending else workspace.span_start(blamed.entry)
    record: dict[str, object] = {
        "id": blamed.entry.id,
        "name": blamed.entry.node.name,
        "note": blamed.ending or blamed.entry.node.note or None,
        "since": since.id if since else None,
        "before": blamed.before,
        "after": blamed.after,
        "gained": list(blamed.gained.values()),
        "lost": list(blamed.lost.values()),
    }
    if moves:
        record["moved"] = list(blamed.moved.values())
    return record


def blame_lines(workspace: Workspace, blamed: Blamed, pattern: Pattern | None = None) -> Iterator[str]:
    if blamed.ending:
        yield f"{blamed.entry.id}: {blamed.ending}"
        yield from (f"    {_excerpt(line.strip(), pattern)}" for line in blamed.gained.values())
        return
    heading = f"{blamed.entry.id}: {blamed.before} → {blamed.after} matching lines"
    if since := workspace.span_start(blamed.entry):
        heading += f", somewhere between {since.id} and here"
    yield heading
    if blamed.entry.node.note:
        yield f"  ({blamed.entry.node.note})"
    for sign, lines in (("-", blamed.lost), ("+", blamed.gained), ("~", blamed.moved)):
        yield from (f"  {sign} {_excerpt(line.strip(), pattern)}" for line in lines.values())


def _excerpt(line: str, pattern: Pattern | None) -> str:
    """Cut a very long line, such as the signature of a whole model, to the part around its first match."""
    if pattern is None or len(line) <= _LONGEST_LINE:
        return line
    position = pattern.position_in(line)
    if position is None:
        return line
    start = max(0, position - _BEFORE_MATCH)
    end = start + _EXCERPT
    opening = "…" if start else ""
    closing = "…" if end < len(line) else ""
    return f"{opening}{line[start:end]}{closing}  (cut from {len(line):,} characters; --json has all)"


def blame_summary(workspace: Workspace, blamed: Blamed) -> str:
    """Put what a step did to a source line's lines on one row. A star says that the step has a note."""
    if blamed.ending:
        return f"{blamed.entry.id}: {blamed.ending}"
    counts = f"+{len(blamed.gained)} -{len(blamed.lost)}, {blamed.before} → {blamed.after} lines"
    row = f"{blamed.entry.id}: {counts}"
    if since := workspace.span_start(blamed.entry):
        return f"{row}, somewhere between {since.id} and here"
    if blamed.entry.node.note:
        return f"{row} *"
    return row


def history_record(workspace: Workspace, row: HistoryRow) -> dict[str, object]:
    since = workspace.span_start(row.entry)
    return {
        "id": row.entry.id,
        "line": row.line + 1,
        "text": row.text,
        "change": row.change,
        "evidence": row.evidence.value or None,
        "since": since.id if since else None,
        "note": row.entry.node.note or None,
    }


def history_lines(workspace: Workspace, row: HistoryRow) -> Iterator[str]:
    heading = f"{row.entry.id}:{row.line + 1}: {row.change}"
    if row.evidence.value:
        heading += f" ({row.evidence.value})"
    if since := workspace.span_start(row.entry):
        heading += f", somewhere between {since.id} and here"
    yield heading
    if row.entry.node.note:
        yield f"  ({row.entry.node.note})"
    yield f"    {row.text}"
