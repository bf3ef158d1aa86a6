"""How many machine instructions each source line became."""

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from irlens_tui.analysis.gpu.subjects import compiled_kernels, has_compiled_kernels, kernel_around
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.progress import with_progress
from irlens_tui.model.wording import number
from irlens_tui.report.page import Target
from irlens_tui.report.table import Column, Table
from irlens_tui.views.targets import GoTo, Lookup
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.gpu.line_costs import LineCost

_COUNTS = ("instructions", "in_loop", "mma", "loads", "stores")
_STATIC = "These are static counts, not time. Inlined code counts for its callers too."
_EMPTY = "No lines: that takes a Triton kernel whose PTX, SASS or AMDGCN has source lines."


class _LineRow(NamedTuple):
    entry: Entry
    name: str
    stage: str
    file: str
    line: int
    cost: "LineCost"
    code: str | None
    node: Hashable
    """The key of the stage."""


def _rows(
    workspace: Workspace, entry: Entry, with_code: bool, unknown: dict[str, None]
) -> Iterator[_LineRow]:
    # Their patterns would slow the start.
    from irlens_tui.analysis.gpu.compiled import CompiledKernel
    from irlens_tui.analysis.gpu.line_costs import machine_stages, stage_costs

    kernel = CompiledKernel(workspace, entry)
    try:
        for stage in reversed(machine_stages(kernel)):
            source = (with_code and kernel.text(stage).source_lines) or {}
            for (file, line), cost in stage_costs(kernel, stage).lines.items():
                text = source[file, line].strip() if (file, line) in source else None
                yield _LineRow(
                    entry=entry,
                    name=kernel.figures.name,
                    stage=stage,
                    file=file,
                    line=line,
                    cost=cost,
                    code=text,
                    node=kernel.stages[stage].key,
                )
    except TraceError as error:
        unknown[f"Some lines are unknown. {error}"] = None


def _first_instruction(workspace: Workspace, row: _LineRow) -> Target:
    def look_up() -> Target:
        if stage := workspace.tree.locate(row.node, row.entry.node.key):
            return GoTo(stage, row.cost.first_line)
        raise NotRecorded("That stage is gone")

    return Lookup(look_up)


def _count(name: str, row: _LineRow) -> int:
    return int(getattr(row.cost, name))


def _record(row: _LineRow) -> Mapping[str, object]:
    place = {"id": row.entry.id, "name": row.name, "stage": row.stage, "file": row.file, "line": row.line}
    return place | {name: _count(name, row) for name in _COUNTS}


def _table(workspace: Workspace, request: Request) -> Table:
    top = request.entry or request.within
    if top and (around := kernel_around(workspace, top)):
        kernels = [around]
    elif request.entry:
        return Table([], [], "Select a compiled kernel, or one of its stages.")
    else:
        kernels = [kernel for kernel in compiled_kernels(workspace) if top is None or top in kernel.lineage()]
    unknown: dict[str, None] = {}
    is_one = len(kernels) == 1
    rows = [
        row for each in with_progress(kernels, "kernels") for row in _rows(workspace, each, is_one, unknown)
    ]
    columns = [
        Column("id", lambda row: None if is_one else row.entry.id),
        Column("line", lambda row: f"{row.file.rpartition('/')[2]}:{row.line}", max_width=28),
        Column("stage", lambda row: row.stage),
        *(Column(name.replace("_", " "), partial(_count, name), number, numeric=True) for name in _COUNTS),
        Column("code", lambda row: row.code),
    ]
    empty = " ".join(unknown) if unknown and request.entry else _EMPTY
    notes = [_STATIC, *unknown] if request.entry else [_STATIC]
    return Table(
        columns,
        rows,
        empty,
        _record,
        notes=notes,
        target=partial(_first_instruction, workspace),
        caveats=list(unknown),
    )


def _subject(workspace: Workspace, entry: Entry) -> Entry:
    return kernel_around(workspace, entry) or entry


VIEW = View("lines", _table, subject=_subject, has_rows=has_compiled_kernels)
