"""Why two ops were not fused: a row for each pair that Inductor kept apart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.diff.document import Document
from irlens_tui.model.problem import TraceError
from irlens_tui.model.program import FusionLog
from irlens_tui.model.wording import first_few
from irlens_tui.report.page import Target
from irlens_tui.report.table import Column, Table
from irlens_tui.views.columns import place_fields, place_text
from irlens_tui.views.targets import GoTo, Lookup
from irlens_tui.views.view import Missing, Request, View
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.model.fusions import Unfused

_NOT_RECORDED = Missing(
    "Reasons against fusions are unknown: none of Inductor's were found here.",
    {"PyTorch": "`irlens-tui record` or TORCH_LOGS=fusion records them, unless the cache is hit."},
)
_NONE_REFUSED = "Inductor logged no refusal for a pair that stayed apart."
_NOTE = "Inductor gives no reason for some neighbours, such as a library's matmul."
_OPS_NAMED = 2
_SIDE_COLUMNS = 36


def side_text(name: str, ops: Sequence[str]) -> str:
    """Name one side of a refusal by its nodes in the graph, where the log has them."""
    return first_few(ops, _OPS_NAMED) or name


def _record(row: Unfused) -> Mapping[str, object]:
    refusal = row.refusal
    return {
        "id": row.entry.id,
        "first": refusal.first,
        "second": refusal.second,
        "reason": refusal.reason,
        **place_fields(refusal.place),
        "first_ops": refusal.first_ops,
        "second_ops": refusal.second_ops,
    }


def _find(workspace: Workspace, row: Unfused) -> Target:
    """Go to the second side's node in the graph, or else to the messages."""
    refusal = row.refusal
    step = workspace.tree.locate(refusal.graph, row.entry.node.key)
    if step and step.node.text:
        lines = {name: each.line for each in Document(step.node.text()).statements for name in each.defs}
        for name in (*refusal.second_ops, *refusal.first_ops):
            if name in lines:
                return GoTo(step, lines[name])
    if messages := workspace.tree.locate(refusal.record, row.entry.node.key):
        return GoTo(messages)
    raise TraceError("the messages of this compile are no longer in the tree")


def _table(workspace: Workspace, request: Request) -> Table:
    from irlens_tui.analysis.model.fusions import unfused_in

    unknowns = Unknowns.about(workspace, request.within)
    rows = unfused_in(workspace, request.within, unknowns)
    columns = [
        Column("compile", lambda row: row.entry.id),
        Column(
            "first", lambda row: side_text(row.refusal.first, row.refusal.first_ops), max_width=_SIDE_COLUMNS
        ),
        Column(
            "second",
            lambda row: side_text(row.refusal.second, row.refusal.second_ops),
            max_width=_SIDE_COLUMNS,
        ),
        Column("source", lambda row: place_text(row.refusal.place)),
        Column("reason", lambda row: row.refusal.reason),
    ]
    empty = _NONE_REFUSED if workspace.facts.has(FusionLog) else _NOT_RECORDED.explain(workspace)
    return Table(
        columns,
        rows,
        unknowns.summary() or empty,
        _record,
        notes=[_NOTE],
        target=lambda row: Lookup(partial(_find, workspace, row)),
        caveats=unknowns.sentences(),
    )


VIEW = View(_table)
