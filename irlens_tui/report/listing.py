"""What `ls` prints."""

from itertools import chain

from irlens_tui.diff.result import Counts
from irlens_tui.model.problem import Problem
from irlens_tui.report.output import Output
from irlens_tui.report.verdict import brief
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


def entry_record(workspace: Workspace, entry: Entry, label: str, counts: Counts | None) -> dict[str, object]:
    node, parent = entry.node, entry.parent
    record: dict[str, object] = {"id": entry.id, "parent": parent.id or None if parent else None}
    record |= {
        "name": node.name,
        "kind": node.kind,
        "label": label,
        "marks": node.marks,
        "note": node.note or None,
    }
    if node.kind == "step":
        base = workspace.tree.get(node.base)
        record["base"] = base.id if base else None
    if counts:
        record |= {
            "status": counts.status,
            "added": counts.added,
            "removed": counts.removed,
            "moved": counts.moved,
        }
    return record


def entry_line(entry: Entry, label: str, counts: Counts | None) -> str:
    """Whole ids, so that any of them can be pasted after `--at`."""
    indent = "  " * (len(entry.lineage()) - 1)
    described = [] if label.replace(" ", "_") in entry.id.rpartition("/")[2] else [label]
    marks = [f"[{mark}]" for mark in entry.node.marks]
    return "  ".join([indent + entry.id, *described, *marks, *([brief(counts)] if counts else [])])


def print_tree(out: Output, workspace: Workspace, top: Entry | None, changes: bool, as_json: bool) -> None:
    labels = Labels()
    for entry in chain([top] if top else [], workspace.tree.walk(top, release=True)):
        counts = None
        if changes and entry.node.kind == "step":
            comparison = workspace.pair(entry).compare()
            workspace.tree.merge(
                Problem(entry.id, warning) for warning in comparison.warnings if comparison.damaged
            )
            counts = comparison.counts
        if as_json:
            out.json(entry_record(workspace, entry, labels.of(entry), counts))
        else:
            out.line(entry_line(entry, labels.of(entry), counts))
        if out.closed:
            return
