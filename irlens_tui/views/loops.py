"""What one iteration of each innermost loop of a kernel does."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from irlens_tui.analysis.changes import Change
from irlens_tui.analysis.gpu.subjects import kernel_around
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import number, size
from irlens_tui.report.page import Section, Target
from irlens_tui.report.table import Column, Table, column
from irlens_tui.views.columns import place_fields, place_text
from irlens_tui.views.kernel_tables import (
    SELECT_A_KERNEL,
    KernelRows,
    kernel_or_entry,
    kernels_asked,
    stage_target,
)
from irlens_tui.views.table_sections import first_rows
from irlens_tui.views.two_runs import STATUS_COLUMN, change_text, table_of_changes
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.gpu.compiled import CompiledKernel

FIGURES: Mapping[str, tuple[str, Callable[[Any], str]]] = {
    "flops": ("dot flops", number),
    "load_bytes": ("loads", size),
    "store_bytes": ("stores", size),
    "flops_per_byte": ("flops/byte", "{:,.1f}".format),
    "barriers": ("barriers", number),
    "spill_instructions": ("spill instr", number),
}
"""The title and the spelling of each figure of a loop."""
_STATIC = (
    "Static counts for one iteration of one program instance, not time. "
    "Masked elements and the larger branch of an `if` count in full. A count that is left empty is unknown."
)
_EMPTY = "No loops: that takes a Triton kernel whose ttgir has one."


class LoopRow(NamedTuple):
    entry: Entry
    name: str
    stage: object
    """The key of the ttgir."""
    place: Frame | None
    ttgir_line: int
    flops: int | None
    load_bytes: int | None
    store_bytes: int | None
    flops_per_byte: float | None
    barriers: int | None
    spill_instructions: int | None


def _loops_of(kernel: "CompiledKernel") -> Iterator[LoopRow]:
    from irlens_tui.analysis.gpu.loops import innermost_loops

    for loop in innermost_loops(kernel):
        figures = {name: getattr(loop, name) for name in FIGURES}
        stage = kernel.stages["ttgir"].key
        yield LoopRow(kernel.entry, kernel.figures.name, stage, loop.place, loop.ttgir_line, **figures)


_ROWS = KernelRows(
    "loops", _loops_of, tuple(FIGURES), (lambda row: place_text(row.place), lambda row: "next")
)


def _record(row: LoopRow) -> Mapping[str, object]:
    figures = {name: getattr(row, name) for name in FIGURES}
    return {"id": row.entry.id, "name": row.name, **place_fields(row.place), **figures}


def _target(workspace: Workspace, row: LoopRow) -> Target:
    return stage_target(workspace, row.entry, row.stage, row.ttgir_line)


def _why_empty(workspace: Workspace, request: Request) -> str:
    if request.entry is None:
        return _EMPTY
    if workspace.has_two_runs or not kernel_around(workspace, request.entry):
        return f"No loops here. {SELECT_A_KERNEL}"
    return "This kernel has no loop."


def _table(workspace: Workspace, request: Request) -> Table:
    unknowns = Unknowns()
    kernels = kernels_asked(workspace, request)
    rows = list(_ROWS.read(workspace, kernels, unknowns))
    columns = [
        Column("id", lambda row: row.entry.id if len(kernels) > 1 else None),
        Column("loop", lambda row: place_text(row.place) or f"ttgir:{row.ttgir_line + 1}", max_width=28),
        *(column(title, name, spell) for name, (title, spell) in FIGURES.items()),
    ]
    return Table(
        columns,
        rows,
        unknowns.summary() or _why_empty(workspace, request),
        _record,
        notes=[_STATIC],
        target=partial(_target, workspace),
        caveats=unknowns.sentences(),
    )


def _changed_figure(name: str, change: Change[LoopRow]) -> str | None:
    old, new = change.figures[name]
    if (old, new) == (None, None):
        return None
    if change.status != "paired":
        return FIGURES[name][1](new if old is None else old)
    return change_text((old, new), FIGURES[name][1]).partition(" (")[0]


def _table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
    changes, caveats = _ROWS.compare(runs, request)
    columns = [
        Column("id", lambda change: None if request.entry else change.entry.id),
        Column("loop", lambda change: place_text(change.row.place), max_width=28),
        STATUS_COLUMN,
        *(
            Column(title, partial(_changed_figure, name), numeric=True)
            for name, (title, _) in FIGURES.items()
        ),
    ]
    return table_of_changes(
        columns,
        changes,
        " ".join(caveats) or _why_empty(runs, request),
        _record,
        notes=[_STATIC],
        target=lambda change: _target(runs, change.row),
        caveats=caveats,
    )


def _headline(workspace: Workspace, entry: Entry) -> Iterator[Section]:
    """Show the loops in the overview of one kernel."""
    if kernel_around(workspace, entry) is not entry:
        return
    table = _table(workspace, Request(entry))
    yield from first_rows("loops", table, table.rows, [each.title for each in table.columns])
    if table.rows:
        yield Section([("Static counts for one iteration, not time.", "faint")])


VIEW = View(_table, _table_of_two_runs, subject=kernel_or_entry, headline=_headline)
