"""The op table of a profile."""

from irlens_tui.analysis.ops import op_rows
from irlens_tui.model.records import OpLog
from irlens_tui.report.table import Column, Table, column, fields_of
from irlens_tui.report.wording import duration, number
from irlens_tui.terminal.safe_text import safe
from irlens_tui.views.columns import ESTIMATE_NOTE, counter_columns, counter_notes, counter_titles
from irlens_tui.views.figure_changes import compared_ops
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.workspace import Workspace

_OP_FIELDS = (
    *("name", "program", "op_name", "type", "count", "total_us", "self_us", "gflop_per_s", "gib_per_s"),
    *("intensity", "bound_by", "estimated", "counters", "device_us"),
)
_OP_WIDTH = 40


def _table(workspace: Workspace, request: Request) -> Table:
    rows = op_rows(workspace)
    counters = counter_titles(rows)
    has_both_times = all(row.program is None for row in rows) and any(row.device_us for row in rows)
    host = "host " if has_both_times else ""
    columns = [
        Column("op", lambda row: row.name, max_width=_OP_WIDTH),
        Column("type", lambda row: row.type if row.type != row.name else None, max_width=20),
        column("count", "count", number),
        column("on GPU", "device_us", duration),
        column(f"{host}self", "self_us", duration),
        column(f"{host}total", "total_us", duration),
        column("GFLOP/s", "gflop_per_s", number),
        column("GiB/s", "gib_per_s", number),
        column("FLOP/byte", "intensity", number),
        column("bound by", "bound_by", numeric=False),
        *counter_columns(counters),
        Column("program", lambda row: row.program, max_width=28),
        Column("op_name", lambda row: row.op_name if row.op_name != row.name[:_OP_WIDTH] else None),
    ]
    notes = []
    if any(row.estimated for row in rows):
        notes.append(f"{ESTIMATE_NOTE} Costs come from shapes; times are measured.")
    for peaks in dict.fromkeys(row.peaks for row in rows if row.peaks):
        rate, bandwidth = (
            number(peak) if peak else "unknown" for peak in (peaks.gflop_per_s, peaks.gib_per_s)
        )
        notes.append(f"Peaks of {safe(peaks.device)}: {rate} GFLOP/s, {bandwidth} GiB/s ({peaks.basis}).")
    empty = "No ops: they come from an xplane, or a Kineto profile that recorded CPU activity."
    return Table(columns, rows, empty, fields_of(*_OP_FIELDS), notes + counter_notes(counters))


VIEW = View("ops", _table, compared_ops, has_rows=lambda facts: facts.has(OpLog))
