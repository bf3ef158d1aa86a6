"""What takes a kernel's shared memory. The memory view shows this for compiled kernels."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from irlens_tui.analysis.occupancy import shared_memory_limit
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.records import Kernel
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import size
from irlens_tui.report.page import Section, Target
from irlens_tui.report.table import Column, Table
from irlens_tui.views.columns import place_fields, place_text
from irlens_tui.views.kernel_tables import KernelRows, kernels_at, stage_target
from irlens_tui.views.table_sections import first_rows
from irlens_tui.views.two_runs import change_column, table_of_changes
from irlens_tui.views.view import Request
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.gpu.compiled import CompiledKernel

_EMPTY = "No buffers in shared memory."
_NOTE = (
    "Buffers that are not alive together share their bytes. "
    "The scratch space of reductions and layout conversions is not listed, but counts in a kernel's total."
)


class _BufferRow(NamedTuple):
    entry: Entry
    kernel: Kernel
    stage: object
    """The key of the ttgir."""
    place: Frame | None
    ttgir_line: int
    name: str
    bytes: int | None
    copies: int
    shape: str | None
    code: str | None


def _buffers_of(kernel: "CompiledKernel") -> Iterator[_BufferRow]:
    from irlens_tui.analysis.gpu.shared_buffers import shared_buffers

    if kernel.figures.shared_bytes == 0:
        return
    source = kernel.text("ttgir").source_lines or {}
    for buffer in shared_buffers(kernel):
        code = source.get((buffer.place.file, buffer.place.line or 0)) if buffer.place else None
        stage = kernel.stages["ttgir"].key
        yield _BufferRow(kernel.entry, kernel.figures, stage, *buffer, code=code and code.strip())


_LIKENESS = (lambda row: row.code, lambda row: place_text(row.place), lambda row: row.name)
_ROWS = KernelRows("shared memory", _buffers_of, ("bytes",), _LIKENESS)


def _record(row: _BufferRow) -> Mapping[str, object]:
    return {
        "id": row.entry.id,
        "reserved_bytes": row.kernel.shared_bytes,
        "peak_bytes": row.kernel.shared_bytes,
        "peak_step": None,
        "name": row.name,
        "bytes": row.bytes,
        **place_fields(row.place),
        "copies": row.copies,
        "shape": row.shape,
    }


def _target(workspace: Workspace, row: _BufferRow) -> Target:
    return stage_target(workspace, row.entry, row.stage, row.ttgir_line)


def _totals(workspace: Workspace, kernels: Sequence[Entry]) -> Iterator[str]:
    for entry in kernels:
        kernel = workspace.facts.kernels[entry.node.key]
        if kernel.shared_bytes:
            limit = shared_memory_limit(kernel.arch or "")
            allowed = f", of the {size(limit)} that {kernel.arch} allows" if limit else ""
            yield f"{entry.id}: {size(kernel.shared_bytes)} of shared memory{allowed}."


def table(workspace: Workspace, request: Request) -> Table:
    unknowns = Unknowns()
    kernels = kernels_at(workspace, request.within)
    rows = list(_ROWS.read(workspace, kernels, unknowns))
    columns = [
        Column("id", lambda row: row.entry.id if len(kernels) > 1 else None),
        Column("size", lambda row: row.bytes, size, numeric=True),
        Column("source", lambda row: place_text(row.place), max_width=28),
        Column("shape", lambda row: row.shape, max_width=24),
        Column("code", lambda row: row.code or row.name),
    ]
    notes = [*_totals(workspace, kernels), _NOTE]
    return Table(
        columns,
        rows,
        unknowns.summary() or " ".join([_EMPTY, *notes] if len(kernels) == 1 else [_EMPTY, _NOTE]),
        _record,
        notes=notes,
        target=partial(_target, workspace),
        caveats=unknowns.sentences(),
    )


def table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
    changes, caveats = _ROWS.compare(runs, Request(within=request.within))
    for change in changes:
        if change.is_known:  # A buffer that a run lacks takes nothing there.
            old, new = (row.bytes if row else 0 for row in (change.old, change.new))
            change.figures = {"bytes": (old, new)}
    columns = [
        Column("id", lambda change: change.entry.id),
        change_column("size", "bytes", size),
        Column("source", lambda change: place_text(change.row.place), max_width=28),
        Column("code", lambda change: change.row.code or change.row.name),
    ]
    return table_of_changes(
        columns,
        changes,
        " ".join(caveats) or _EMPTY,
        _record,
        notes=[_NOTE],
        target=lambda change: _target(runs, change.row),
        caveats=caveats,
    )


def headline(workspace: Workspace, kernel: Entry) -> Iterator[Section]:
    buffers = table(workspace, Request(within=kernel))
    return first_rows("memory", buffers, buffers.rows, ("size", "source", "shape", "code"))
