"""The kernel table: compiled variants and measured launches."""

from collections.abc import Iterable, Mapping

from irlens_tui.analysis.kernels import KernelRow, kernel_rows, short_name
from irlens_tui.model.program import HasCompiles
from irlens_tui.model.records import OpLog
from irlens_tui.model.wording import duration, first_few, number, plural, size
from irlens_tui.report.page import Section
from irlens_tui.report.table import Column, Table, column, fields_of
from irlens_tui.views import columns as shared
from irlens_tui.views.table_sections import first_rows, rows_within
from irlens_tui.views.targets import OpenTab
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

_FIELDS_OF = fields_of(
    *("id", "name", "hash", "launches", "benchmark_launches", "num_warps", "num_stages", "shared_bytes"),
    *("registers", "spill_bytes", "occupancy_pct", "cache_hit", "compile_us", "grid", "block", "total_us"),
    *("mean_us", "min_us", "max_us", "op", "estimated", "arch", "occupancy_limiter", "timed_launches"),
    *("tensor_cores", "counters", "ambiguous_with", "recording"),
    *("achieved_occupancy_pct", "compute_pct", "memory_pct", "modules"),
)
_HEADLINE_COLUMNS = ("recording", "launches", "total", "share", "regs", "spills", "shared", "occ", "occ %")
_COMPARED = ("total_us", "registers", "spill_bytes", "shared_bytes", "launches")
_WHY_ESTIMATED = {
    "registers": "SASS only suggests a register count.",
    "spill_bytes": "Spills are worked out from the size of the stack.",
    "shared_bytes": "Shared memory is at least this.",
}


def _yes_no(value: bool) -> str:
    return "yes" if value else "no"


def _table(workspace: Workspace, request: Request) -> Table:
    rows = kernel_rows(workspace)
    labels = Labels()
    counters = shared.counter_titles(rows)
    tuned = any(row.benchmark_launches for row in rows)
    joined = any(row.timed_launches not in (None, row.launches) for row in rows)

    def variant(row: KernelRow) -> str | None:
        if row.ambiguous_with:
            return f"ambiguous: {len(row.ambiguous_with)} variants"
        return shared.variant_label(labels, row.entry)

    columns = [
        Column("kernel", lambda row: row.name, short_name, max_width=48),
        shared.RECORDING,
        Column("variant", variant, max_width=40),
        Column(
            "launches",
            lambda r: r.launches and r.launches - (r.benchmark_launches or 0),
            number,
            numeric=True,
        ),
        Column("benchmarks", lambda row: row.benchmark_launches if tuned else None, number, numeric=True),
        Column("timed", lambda row: row.timed_launches if joined else None, number, numeric=True),
        column("total", "total_us", duration),
        column("share", "share_pct", shared.share),
        Column("source", _places, max_width=32),
        Column("module", lambda row: first_few(row.modules, 2) or None, max_width=24),
        *(column(name, f"{name}_us", duration) for name in ("mean", "min", "max")),
        column("warps", "num_warps"),
        column("stages", "num_stages"),
        column("regs", "registers"),
        column("spills", "spill_bytes", size),
        column("shared", "shared_bytes", size),
        column("occ", "occupancy_pct", "{:.0f}%".format),
        column("achieved", "achieved_occupancy_pct", "{:.0f}%".format),
        column("compute", "compute_pct", "{:.0f}%".format),
        column("memory", "memory_pct", "{:.0f}%".format),
        column("limiter", "occupancy_limiter", numeric=False),
        column("grid", "grid", shared.dims),
        column("block", "block", shared.dims),
        column("tensor cores", "tensor_cores", _yes_no),
        column("compile", "compile_us", duration),
        column("cache hit", "cache_hit", _yes_no),
        *shared.counter_columns(counters),
        column("op", "op", numeric=False),
    ]
    empty = "No kernels: the input has none of Triton, Inductor, XLA GPU or nvFuser, and no profile of any."
    if workspace.facts.has(OpLog):
        empty += " It has ops: see that table."
    if workspace.facts.has(HasCompiles):
        empty += " It has compiles: see that table, and the findings."
    notes = _notes(rows) + shared.counter_notes(counters)
    return Table(
        columns,
        rows,
        empty,
        _record,
        notes=notes,
        target=shared.entry_target,
        lead=shared.time_lead(workspace),
    )


def _places(row: KernelRow) -> str | None:
    first = shared.place_text(row.sources[0] if row.sources else None)
    return f"{first} +{len(row.sources) - 1}" if len(row.sources) > 1 else first


def _record(row: KernelRow) -> Mapping[str, object]:
    places = shared.place_fields(row.sources[0] if row.sources else None)
    lines = [shared.place_fields(line) for line in row.sources]
    return {**_FIELDS_OF(row), **places, "lines": lines, "counters": row.counters or row.means}


def _notes(rows: list[KernelRow]) -> list[str]:
    notes = []
    if estimated := {name for row in rows for name in row.estimated}:
        reasons = [reason for name, reason in _WHY_ESTIMATED.items() if name in estimated]
        notes.append(" ".join([shared.ESTIMATE_NOTE, *reasons]))
    if unsure := sum(bool(row.ambiguous_with) for row in rows):
        kernels = plural(unsure, "timed kernel")
        notes.append(f"{kernels} matched several variants by name and launch shape, so joined none.")
    if any(row.means for row in rows):
        notes.append(
            "Nsight Compute ran each kernel alone. Achieved is its occupancy; compute and memory are shares "
            "of the peak throughputs. Enter or --json shows every counter, as the mean of one launch."
        )
    if any(row.total_us and row.entry and len(row.sources) > 1 for row in rows):
        notes.append("A source such as a.py:3 +2 means that three lines share the kernel and its time.")
    if any(row.launchers_unread for row in rows):
        notes.append("Each kernel's op and line are unknown: the profile is large, or still being read.")
    return notes


def _headline(workspace: Workspace, entry: Entry) -> Iterable[Section]:
    table = VIEW.table_of(workspace, Request())
    rows = rows_within(table.rows, entry)
    if not any(getattr(row, figure) is not None for row in rows for figure in _COMPARED):
        return [Section([(plural(len(rows), "kernel"), "")], target=OpenTab("kernels"))] if rows else []
    names = [] if entry.node.kind == "kernel" else ["kernel"]
    if names and any(row.entry and row.entry.node.traits for row in rows):
        names.append("variant")
    return first_rows("kernels", table, rows, (*names, *_HEADLINE_COLUMNS))


def _table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
    from irlens_tui.views.figure_changes import compared_kernels  # One run's first screen has no use for it.

    return compared_kernels(runs, request)


VIEW = View(_table, _table_of_two_runs, headline=_headline, follows_scan=True)
