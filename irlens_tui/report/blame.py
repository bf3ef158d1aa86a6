"""What `blame` prints."""

from collections.abc import Iterator

from irlens_tui.analysis.lineage.blame import Blamed
from irlens_tui.analysis.lineage.history import HistoryRow
from irlens_tui.workspace.workspace import Workspace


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


def blame_lines(workspace: Workspace, blamed: Blamed) -> Iterator[str]:
    if blamed.ending:
        yield f"{blamed.entry.id}: {blamed.ending}"
        yield from (f"    {line.strip()}" for line in blamed.gained.values())
        return
    heading = f"{blamed.entry.id}: {blamed.before} → {blamed.after} matching lines"
    if since := workspace.span_start(blamed.entry):
        heading += f", somewhere between {since.id} and here"
    yield heading
    if blamed.entry.node.note:
        yield f"  ({blamed.entry.node.note})"
    for sign, lines in (("-", blamed.lost), ("+", blamed.gained), ("~", blamed.moved)):
        yield from (f"  {sign} {line.strip()}" for line in lines.values())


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
