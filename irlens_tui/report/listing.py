"""What `ls` prints."""

from itertools import chain, repeat
from typing import NamedTuple

from irlens_tui.diff.result import Counts
from irlens_tui.model.problem import Problem
from irlens_tui.report.output import Output
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


def entry_record(workspace: Workspace, entry: Entry, label: str) -> dict[str, object]:
    node = entry.node
    parent = entry.parent
    record: dict[str, object] = {"id": entry.id, "parent": parent.id if parent and parent.id else None}
    record |= {
        "name": node.name,
        "kind": node.kind,
        "label": label,
        "marks": node.marks,
        "note": node.note or None,
    }
    if node.kind == "step":
        base = workspace.tree.get(node.input.base)
        record["base"] = base.id if base else None
    return record


def _count_fields(counts: Counts) -> dict[str, object]:
    return {"status": counts.status, "added": counts.added, "removed": counts.removed, "moved": counts.moved}


def entry_line(entry: Entry, label: str) -> str:
    """Return an entry's line, with its whole id so that it can be pasted after `--at`."""
    indent = "  " * (len(entry.lineage()) - 1)
    described = [] if label.replace(" ", "_") in entry.id.rpartition("/")[2] else [label]
    marks = [f"[{mark}]" for mark in entry.node.marks]
    return "  ".join([indent + entry.id, *described, *marks])


class _Row(NamedTuple):
    """All that is needed of an entry. The walk may have freed its surroundings before it is printed."""

    id: str
    description: str | dict[str, object]
    pair: Pair | None


def print_tree(out: Output, workspace: Workspace, top: Entry | None, changes: bool, as_json: bool) -> None:
    labels = Labels()

    def row_of(entry: Entry) -> _Row:
        description: str | dict[str, object]
        if as_json:
            description = entry_record(workspace, entry, labels.as_written(entry))
        else:
            description = entry_line(entry, labels.of(entry))
        return _Row(
            entry.id, description, workspace.pair(entry) if changes and entry.node.kind == "step" else None
        )

    rows = map(row_of, chain([top] if top else [], workspace.tree.walk(top, release=True)))
    counted = (
        workspace.count_cache.count_all(rows, lambda row: row.pair) if changes else zip(rows, repeat(None))
    )
    for row, counts in counted:
        if row.pair and counts and counts.damaged:
            workspace.tree.merge(Problem(row.id, warning) for warning in row.pair.compare().warnings)
        if isinstance(row.description, dict):
            out.json(row.description | _count_fields(counts) if counts else row.description)
        else:
            out.line(f"{row.description}  {counts.brief}" if counts else row.description)
        if out.closed:
            break
    workspace.count_cache.save()
