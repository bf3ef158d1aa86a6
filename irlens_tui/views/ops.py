"""The op table of a profile."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from irlens_tui.analysis.ops import NO_LINE, OpRow, op_rows
from irlens_tui.model.wording import duration, number, plural
from irlens_tui.report.page import Section
from irlens_tui.report.table import Column, Table, column, fields_of
from irlens_tui.terminal.safe_text import safe
from irlens_tui.views.columns import (
    ESTIMATE_NOTE,
    RECORDING,
    counter_columns,
    counter_notes,
    counter_titles,
    place_fields,
    place_text,
    share,
    time_lead,
)
from irlens_tui.views.figure_changes import compared_ops
from irlens_tui.views.table_sections import first_rows, rows_within
from irlens_tui.views.targets import GoTo
from irlens_tui.views.view import Missing, Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_FIELDS_OF = fields_of(
    *("name", "program", "op_name", "type", "count", "total_us", "self_us", "gflop_per_s", "gib_per_s"),
    *("intensity", "bound_by", "estimated", "counters", "device_us", "recording"),
)
_OP_WIDTH = 40
_NO_OPS = Missing(
    "No ops: they come from a framework's profile.",
    {
        "PyTorch": "torch.profiler records them with CPU activity.",
        "XLA": "jax.profiler.trace(DIR) records them.",
    },
)
_NO_LINES = Missing(
    "Some ops have no line of yours.",
    {"PyTorch": "PyTorch records lines only with with_stack=True, and then those where functions begin."},
)


def _table(workspace: Workspace, request: Request) -> Table:
    rows = op_rows(workspace, request.grouping)
    counters = counter_titles(rows)
    has_both_times = all(row.program is None for row in rows) and any(row.device_us for row in rows)
    host = "host " if has_both_times else ""
    by_line = request.grouping == "line"
    on_gpu = any(row.device_us for row in rows)

    def time_of(row: OpRow) -> float:
        return (row.device_us or 0) if on_gpu else row.self_us

    totals: defaultdict[str | None, float] = defaultdict(float)
    for row in rows:
        totals[row.recording] += time_of(row)
    columns = [
        Column("line" if by_line else "op", lambda row: row.name, max_width=64 if by_line else _OP_WIDTH),
        RECORDING,
        Column("shapes", lambda row: row.shape if request.grouping == "shape" else None, max_width=40),
        Column("type", lambda row: row.type if row.type != row.name else None, max_width=20),
        column("count", "count", number),
        column("on GPU", "device_us", duration),
        Column(
            "share",
            lambda row: 100 * time_of(row) / totals[row.recording] if time_of(row) > 0 else None,
            share,
            numeric=True,
        ),
        column(f"{host}self", "self_us", duration),
        column(f"{host}total", "total_us", duration),
        column("GFLOP/s", "gflop_per_s", number),
        column("GiB/s", "gib_per_s", number),
        column("FLOP/byte", "intensity", number),
        column("bound by", "bound_by", numeric=False),
        *counter_columns(counters),
        Column("source", lambda row: None if by_line else _source_text(row), max_width=28),
        Column("program", lambda row: row.program, max_width=28),
        Column("op_name", lambda row: row.op_name if row.op_name != row.name[:_OP_WIDTH] else None),
    ]
    notes = []
    if any(row.estimated for row in rows):
        notes.append(f"{ESTIMATE_NOTE} FLOPs and bytes come from shapes; times are as recorded.")
    for peaks in dict.fromkeys(row.peaks for row in rows if row.peaks):
        rate, bandwidth = (
            number(peak) if peak else "unknown" for peak in (peaks.gflop_per_s, peaks.gib_per_s)
        )
        notes.append(f"Peaks of {safe(peaks.device)}: {rate} GFLOP/s, {bandwidth} GiB/s ({peaks.basis}).")
    empty = _NO_OPS.explain(workspace)
    if request.grouping == "line" and any(row.name == NO_LINE for row in rows):
        notes.append(_NO_LINES.explain(workspace))
    if any(row.shared_with for row in rows):
        notes.append(
            "A fusion or a combined collective works for several lines, and its time is not divided."
        )
    notes += counter_notes(counters)
    return Table(columns, rows, empty, _record, notes=notes, target=_in_trace, lead=time_lead(workspace))


def _source_text(row: OpRow) -> str | None:
    if not row.shared_with:
        return place_text(row.source)
    if row.source is None:
        return f"shared by {plural(len(row.shared_with), 'line')}"
    return f"{place_text(row.source)} +{len(row.shared_with)}"


def _record(row: OpRow) -> Mapping[str, object]:
    return {
        **_FIELDS_OF(row),
        "shape": row.shape,
        "id": row.entry and row.entry.id,
        **place_fields(row.source),
        "shared_with": [place_fields(line) for line in row.shared_with],
    }


def _in_trace(row: OpRow) -> GoTo | None:
    return GoTo(row.entry, row.entry_line, overview=True) if row.entry else None


def _headline(workspace: Workspace, entry: Entry) -> Iterable[Section]:
    """Show the first ops of an entry, but not of the whole input.

    The whole table may take long, and an input that is only a profile opens on that table anyway.
    """
    if entry.parent is None or not entry.node.what:
        return ()
    table = _table(workspace, Request())
    return first_rows(
        "ops", table, rows_within(table.rows, entry), ("op", "recording", "count", "on GPU", "self", "total")
    )


VIEW = View(_table, compared_ops, headline=_headline)
