"""The launch table: a row for each field that varies between a kernel's launches."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from irlens_tui.analysis.launches import (
    STACK,
    FieldValue,
    LaunchSummary,
    launched_kernels,
    summarise_launches,
)
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import number, value_text
from irlens_tui.report.table import Column, Table
from irlens_tui.views.columns import variant_label
from irlens_tui.views.view import Missing, Request
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

NO_LAUNCHES = Missing(
    "No launches were recorded.", {"Triton": "Trace with TRITON_TRACE_LAUNCH=1 to get them."}
)
_VALUES_SHOWN = 8


class FieldRow(NamedTuple):
    summary: LaunchSummary
    field: str
    values: Sequence[FieldValue]

    @property
    def entry(self) -> Entry | None:
        return self.summary.entry


def launch_value(value: object) -> str:
    if isinstance(value, tuple):
        user_frames = [frame for frame in value if isinstance(frame, Frame) and not frame.is_library]
        return " > ".join(frame.file_and_line for frame in user_frames[-3:]) or "(library frames)"
    return "(none)" if value is None else value_text(value)


def _field_record(row: FieldRow) -> Mapping[str, object]:
    def plain(value: Any) -> object:
        if row.field != STACK or not isinstance(value, tuple):
            return value
        return [{"line": f.line, "name": f.function, "filename": f.file, "loc": f.code} for f in value]

    values = [{"value": plain(value.value), "count": value.count} for value in row.values]
    summary = row.summary
    about = {"name": summary.name, "hash": summary.hash, "field": row.field, "values": values}
    return about | {"id": summary.entry and summary.entry.id, "launches": summary.launches}


def launch_table(workspace: Workspace, request: Request) -> Table:
    summaries = summarise_launches(workspace, launched_kernels(workspace), request.benchmarks)
    labels = Labels()

    def values(row: FieldRow) -> str:
        shown = [f"{launch_value(value.value)} ×{value.count}" for value in row.values[:_VALUES_SHOWN]]
        if len(row.values) > len(shown):
            shown.append(f"… {len(row.values) - len(shown)} more")
        return "; ".join(shown)

    columns = [
        Column("kernel", lambda row: row.summary.name),
        Column(
            "variant",
            lambda r: variant_label(labels, r.summary.entry) if r.summary.hash else "all variants",
            max_width=40,
        ),
        Column("launches", lambda row: row.summary.launches, number, numeric=True),
        Column("field", lambda row: row.field),
        Column("values", values),
    ]
    empty = (
        "Nothing varies between the launches of any kernel." if summaries else NO_LAUNCHES.explain(workspace)
    )
    rows = [FieldRow(summary, *field) for summary in summaries for field in summary.varying().items()]
    return Table(columns, rows, empty, _field_record)
