"""What `blame` prints."""

from collections.abc import Iterator

from irlens_tui.analysis.blame import Blamed


def blame_record(found: Blamed, moves: bool) -> dict[str, object]:
    record: dict[str, object] = {
        "id": found.entry.id,
        "name": found.entry.node.name,
        "note": found.ending or found.entry.node.note or None,
        "before": found.before,
        "after": found.after,
        "gained": list(found.gained.values()),
        "lost": list(found.lost.values()),
    }
    if moves:
        record["moved"] = list(found.moved.values())
    return record


def blame_lines(found: Blamed) -> Iterator[str]:
    if found.ending:
        yield f"{found.entry.id}: {found.ending}"
        yield from (f"    {line.strip()}" for line in found.gained.values())
        return
    yield f"{found.entry.id}: {found.before} → {found.after} matching lines"
    if found.entry.node.note:
        yield f"  ({found.entry.node.note})"
    for sign, lines in (("-", found.lost), ("+", found.gained), ("~", found.moved)):
        yield from (f"  {sign} {line.strip()}" for line in lines.values())
