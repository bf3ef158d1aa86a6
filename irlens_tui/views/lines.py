"""How many machine instructions each source line became."""

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from irlens_tui.analysis.changes import Change
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.wording import number
from irlens_tui.report.page import Target
from irlens_tui.report.table import Column, Table, column
from irlens_tui.views.kernel_tables import (
    SELECT_A_KERNEL,
    KernelRows,
    kernel_or_entry,
    kernels_asked,
    stage_target,
)
from irlens_tui.views.two_runs import STATUS_COLUMN, change_text, table_of_changes
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.gpu.compiled import CompiledKernel

_COUNTS = ("instructions", "in_loop", "mma", "loads", "stores")
_STATIC = "These are static counts, not time. Inlined code counts for its callers too."
_EMPTY = "No lines: that takes a Triton kernel whose PTX, SASS or AMDGCN has source lines."


class _LineRow(NamedTuple):
    entry: Entry
    name: str
    stage: str
    file: str
    line: int
    code: str | None
    node: Hashable
    """The key of the stage."""
    first_line: int | None
    """Of the machine code, from 0."""
    instructions: int
    in_loop: int
    mma: int
    loads: int
    stores: int

    @property
    def file_name(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def place(self) -> str:
        return f"{self.file_name}:{self.line}"


def _lines_of(kernel: "CompiledKernel") -> Iterator[_LineRow]:
    from irlens_tui.analysis.gpu.line_costs import machine_stages, stage_costs

    for stage in reversed(machine_stages(kernel)):
        source = kernel.text(stage).source_lines or {}
        for (file, line), cost in stage_costs(kernel, stage).lines.items():
            yield _LineRow(
                entry=kernel.entry,
                name=kernel.figures.name,
                stage=stage,
                file=file,
                line=line,
                code=source[file, line].strip() if (file, line) in source else None,
                node=kernel.stages[stage].key,
                first_line=cost.first_line,
                **{name: getattr(cost, name) for name in _COUNTS},
            )


# An edit moves the lines below it, so a line is known by its code before its number.
_LIKENESS = (
    lambda row: (row.stage, row.place, row.code),
    lambda row: row.code and (row.stage, row.file_name, row.code),
    lambda row: row.code and (row.stage, row.code),
    lambda row: (row.stage, row.place),
)
_ROWS = KernelRows("lines", _lines_of, _COUNTS, _LIKENESS)


def _first_instruction(workspace: Workspace, row: _LineRow) -> Target:
    return stage_target(workspace, row.entry, row.node, row.first_line)


def _record(row: _LineRow) -> Mapping[str, object]:
    place = {"id": row.entry.id, "name": row.name, "stage": row.stage, "file": row.file, "line": row.line}
    return place | {name: getattr(row, name) for name in _COUNTS}


def _table(workspace: Workspace, request: Request) -> Table:
    kernels = kernels_asked(workspace, request)
    if request.entry and not kernels:
        return Table([], [], SELECT_A_KERNEL)
    unknowns = Unknowns()
    rows = list(_ROWS.read(workspace, kernels, unknowns))
    is_one = len(kernels) == 1
    columns = [
        Column("id", lambda row: None if is_one else row.entry.id),
        Column("line", lambda row: row.place, max_width=28),
        Column("stage", lambda row: row.stage),
        *(column(name.replace("_", " "), name, number) for name in _COUNTS),
        Column("code", lambda row: row.code if is_one else None),
    ]
    shown_in_tab = unknowns.sentences() if request.entry else []
    return Table(
        columns,
        rows,
        " ".join(shown_in_tab) or _EMPTY,
        _record,
        notes=[_STATIC, *shown_in_tab],
        target=partial(_first_instruction, workspace),
        caveats=unknowns.sentences(),
    )


def _changed_count(name: str, change: Change[_LineRow]) -> str:
    if change.status != "paired":
        return number(getattr(change.row, name))
    return change_text(change.figures[name], number)


def _table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
    changes, caveats = _ROWS.compare(runs, request)
    for change in changes:
        change.additive = _COUNTS if change.is_known else ()
    changes.sort(key=lambda change: -abs(change.difference("instructions") or 0))
    is_one = len({change.entry for change in changes}) == 1
    columns = [
        Column("id", lambda change: None if is_one else change.entry.id),
        Column("line", lambda change: change.row.place, max_width=28),
        Column("stage", lambda change: change.row.stage),
        STATUS_COLUMN,
        *(Column(name.replace("_", " "), partial(_changed_count, name), numeric=True) for name in _COUNTS),
        Column("code", lambda change: change.row.code),
    ]
    return table_of_changes(
        columns,
        changes,
        " ".join(caveats) or (SELECT_A_KERNEL if request.entry else _EMPTY),
        _record,
        old_fields=("line",),
        notes=["old → new, the largest change first.", _STATIC],
        target=lambda change: _first_instruction(runs, change.row),
        caveats=caveats,
    )


VIEW = View(_table, _table_of_two_runs, subject=kernel_or_entry)
