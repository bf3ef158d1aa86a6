"""What `blame` prints."""

from collections.abc import Iterator

from irlens_tui.analysis.blame import Blamed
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
