"""Why memory is high: live bytes over the schedule, and the buffers that are alive at the peak."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from irlens_tui.analysis.changes import Change, Figure
from irlens_tui.analysis.gpu.subjects import has_compiled_kernels, in_own_run, kernel_around
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.program import BufferLog
from irlens_tui.model.progress import with_progress
from irlens_tui.model.wording import plural, size
from irlens_tui.report.page import Parts, Section, paragraph
from irlens_tui.report.table import Column, Table
from irlens_tui.views import shared_memory
from irlens_tui.views.charts import bytes_chart
from irlens_tui.views.columns import place_fields, place_text
from irlens_tui.views.table_sections import table_page
from irlens_tui.views.targets import GoTo, Listing, OpenTab
from irlens_tui.views.two_runs import (
    by_run,
    change_column,
    change_text,
    go_to,
    table_of_changes,
    with_marks,
)
from irlens_tui.views.view import Missing, Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.program.memory import LiveBuffer, Memory

_EMPTY = Missing(
    "Memory is unknown: no buffer assignment with live ranges was found here.",
    {"XLA": "XLA_FLAGS=--xla_dump_to=DIR records both."},
)
_NOTE = "Buffers that share bytes, as in-place ops do, are all listed, but count once in the peak."


def _memories(workspace: Workspace, top: Entry | None) -> tuple[list[Memory], Unknowns]:
    from irlens_tui.analysis.program.memory import memories

    unknowns = Unknowns.about(workspace, top)
    return memories(workspace, top, unknowns), unknowns


def _at_peak(workspace: Workspace, memory: Memory, unknowns: Unknowns) -> list[LiveBuffer]:
    from irlens_tui.analysis.program.memory import buffers_at_peak

    return buffers_at_peak(workspace, memory, unknowns)


def _record(row: LiveBuffer) -> Mapping[str, object]:
    memory = row.memory
    return {
        "id": memory.entry.id,
        "reserved_bytes": memory.reserved_bytes,
        "peak_bytes": memory.peak_bytes,
        "peak_step": memory.peak_step,
        "name": row.buffer.name,
        "bytes": row.buffer.size,
        **place_fields(row.place),
    }


def _name(memory: Memory) -> str:
    return with_marks(memory.entry.label, memory.entry) + _in_space(memory.space)


def _in_space(space: int | None) -> str:
    return "" if space is None else f", memory space {space}"


def _space_field(memory: Memory, has_spaces: bool) -> Mapping[str, object]:
    """Name the memory space, in a table where some module has several."""
    return {"memory_space": memory.space or 0} if has_spaces else {}


def _summary(memory: Memory) -> Parts:
    return [
        (f"peak {size(memory.peak_bytes)}", "title"),
        (f" of {size(memory.reserved_bytes)} reserved", ""),
        (f"  {_name(memory)}", "faint"),
    ]


def _peak_caption(memory: Memory) -> str:
    return f"step {memory.peak_step:,} of {len(memory.live_bytes) - 1:,}, {memory.peak_instruction}"


def _buffer_table(workspace: Workspace, memories: list[Memory], unknowns: Unknowns) -> Table:
    rows = [
        row for memory in with_progress(memories, "modules") for row in _at_peak(workspace, memory, unknowns)
    ]
    columns = [
        Column("module", lambda row: _name(row.memory) if len(memories) > 1 else None, max_width=40),
        Column("size", lambda row: row.buffer.size, size, numeric=True),
        Column("buffer", lambda row: row.buffer.name, max_width=30),
        Column("source", lambda row: place_text(row.place), max_width=24),
        Column("shape", lambda row: row.buffer.shape, max_width=24),
        Column("op_name", lambda row: row.op_name),
    ]
    notes = [
        f"{memory.entry.id}{_in_space(memory.space)}: peak {size(memory.peak_bytes)} at "
        f"{_peak_caption(memory)}; {size(memory.reserved_bytes)} reserved."
        for memory in memories
    ]
    has_spaces = any(memory.space is not None for memory in memories)
    return Table(
        columns,
        rows,
        _EMPTY.explain(workspace),
        lambda row: {**_record(row), **_space_field(row.memory, has_spaces)},
        notes=[*notes, _NOTE],
        target=lambda row: GoTo(row.entry, row.ir_line),
        caveats=unknowns.sentences(),
    )


def _is_about_kernels(workspace: Workspace, top: Entry | None) -> bool:
    """Say whether the question is about kernels' shared memory, rather than a program's buffers."""
    if top and kernel_around(*in_own_run(workspace, top)):
        return True
    facts = [run.facts for run in workspace.runs()]
    return any(map(has_compiled_kernels, facts)) and not any(each.has(BufferLog) for each in facts)


def _table(workspace: Workspace, request: Request) -> Table:
    if _is_about_kernels(workspace, request.within):
        return shared_memory.table(workspace, request)
    return _buffer_table(workspace, *_memories(workspace, request.within))


def _module_page(workspace: Workspace, memory: Memory) -> Iterator[Section]:
    yield Section(_summary(memory))
    yield from bytes_chart(memory.live_bytes, memory.peak_step, memory.peak_bytes, _peak_caption(memory))
    table = _buffer_table(workspace, [memory], Unknowns.about(workspace))
    table.notes = [_NOTE]
    yield from table_page(table)


class _Pair:
    """One memory space of one module, in two runs."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.sides: list[Memory | None] = [None, None]

    @property
    def space(self) -> int | None:
        return next((side.space for side in self.sides if side and side.space is not None), None)

    def figure(self, name: str) -> Figure:
        old, new = (getattr(side, name) if side else None for side in self.sides)
        return old, new

    def summary(self) -> Parts:
        return [
            (f"peak {change_text(self.figure('peak_bytes'), size)}", "title"),
            (f"  {self.entry.label}{_in_space(self.space)}", "faint"),
        ]


def _pairs(runs: TwoRuns, top: Entry | None) -> tuple[list[_Pair], list[str]]:
    """Pair the modules of two runs, the highest peak first, and return them with the caveats."""
    pairs: dict[tuple[Entry, int], _Pair] = {}
    caveats: list[list[str]] = [[], []]
    for index, side in enumerate(runs.sides_of(top)):
        if side is None:
            continue
        memories, unknowns = _memories(side.workspace, side.top)
        caveats[index] = unknowns.sentences()
        if not memories and not caveats[index]:
            caveats[index] = [_EMPTY.explain(side.workspace)]
        for memory in memories:
            shown = runs.standing_for(memory.entry) or memory.entry
            pairs.setdefault((shown, memory.space or 0), _Pair(shown)).sides[index] = memory
    by_peak = sorted(pairs.values(), key=lambda pair: -max(peak or 0 for peak in pair.figure("peak_bytes")))
    return by_peak, by_run(*caveats)


def _changes(runs: TwoRuns, pair: _Pair) -> list[Change[LiveBuffer]]:
    from irlens_tui.analysis.program.memory import pair_buffers

    before, after = (
        _at_peak(side.workspace, memory, Unknowns()) if memory else []
        for side, memory in zip((runs.old, runs.new), pair.sides, strict=True)
    )
    module_figures = {name: pair.figure(name) for name in ("reserved_bytes", "peak_bytes", "peak_step")}
    # A buffer that is not alive at a known peak adds nothing to it.
    absent_old, absent_new = (0 if memory else None for memory in pair.sides)
    changes = []
    for old, new in pair_buffers(runs, before, after).rows():
        sizes = old.buffer.size if old else absent_old, new.buffer.size if new else absent_new
        changes.append(Change(old, new, pair.entry, module_figures | {"bytes": sizes}, all(pair.sides)))
    changes.sort(
        key=lambda change: (-abs(change.difference("bytes") or 0), -(change.figures["bytes"][1] or 0))
    )
    return changes


def _compared_table(runs: TwoRuns, pairs: list[_Pair], caveats: list[str]) -> Table:
    has_spaces = any(pair.space is not None for pair in pairs)

    def record(row: LiveBuffer) -> Mapping[str, object]:
        about = {"id": None, "name": row.buffer.name, "status": None}
        return {**about, **place_fields(row.place), **_space_field(row.memory, has_spaces)}

    def module(change: Change[LiveBuffer]) -> str | None:
        if len(pairs) == 1 or change.entry is None:
            return None
        return change.entry.label + _in_space(change.row.memory.space)

    columns = [
        Column("module", module, max_width=48 if has_spaces else 32),
        change_column("at the peak", "bytes", size),
        Column("buffer", lambda change: change.row.buffer.name, max_width=28),
        Column("source", lambda change: place_text(change.row.place), max_width=24),
    ]
    notes = [
        f"{pair.entry.id}{_in_space(pair.space)}: peak {change_text(pair.figure('peak_bytes'), size)}; "
        f"reserved {change_text(pair.figure('reserved_bytes'), size)}."
        for pair in pairs
    ]
    return table_of_changes(
        columns,
        [change for pair in with_progress(pairs, "modules") for change in _changes(runs, pair)],
        _EMPTY.explain(runs),
        record,
        notes=notes,
        target=lambda change: go_to(runs, change.row.entry, change.row.ir_line),
        caveats=caveats,
    )


def _table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
    if _is_about_kernels(runs, request.within):
        return shared_memory.table_of_two_runs(runs, request)
    return _compared_table(runs, *_pairs(runs, request.within))


def _pair_page(runs: TwoRuns, pair: _Pair) -> Iterator[Section]:
    yield Section(pair.summary())
    top = max(memory.peak_bytes for memory in pair.sides if memory)
    for run, memory in zip(("old", "new"), pair.sides, strict=True):
        if memory:
            yield from bytes_chart(
                memory.live_bytes, memory.peak_step, top, f"{run}: {_peak_caption(memory)}"
            )
    yield from table_page(_compared_table(runs, [pair], []))


def _modules(workspace: Workspace, top: Entry | None) -> tuple[list[tuple[Parts, Listing]], list[str]]:
    """Return a line and a page for each module, and the caveats."""
    if isinstance(workspace, TwoRuns):
        pairs, caveats = _pairs(workspace, top)
        made = [(pair.summary(), partial(_pair_page, workspace, pair)) for pair in pairs]
    else:
        memories, unknowns = _memories(workspace, top)
        made = [(_summary(memory), partial(_module_page, workspace, memory)) for memory in memories]
        caveats = unknowns.sentences()
    return [(line, Listing("Memory", page, tall=True)) for line, page in made], caveats


def _sections(workspace: Workspace, request: Request) -> Iterator[Section]:
    """Show the module with the highest peak in full. The others are read when they are opened."""
    if _is_about_kernels(workspace, None):
        yield from table_page(VIEW.table_of(workspace, request))
        return
    modules, caveats = _modules(workspace, None)
    if not modules:
        yield paragraph(_EMPTY.explain(workspace), "faint")
    if others := [Section(line, target=page) for line, page in modules[1:]]:
        yield Section([(f"{plural(len(others), 'other module')}", "faint")], others, name="other modules")
    if modules:
        yield from modules[0][1].sections()
    yield from (paragraph(caveat, "warning") for caveat in caveats)


def _headline(workspace: Workspace, entry: Entry) -> list[Section]:
    if _is_about_kernels(workspace, entry):
        is_kernel = kernel_around(workspace, entry) is entry
        return list(shared_memory.headline(workspace, entry)) if is_kernel else []
    modules = _modules(workspace, entry)[0]
    return [
        Section(line, target=OpenTab("memory") if entry.parent is None else page)
        for line, page in modules[:1]
    ]


VIEW = View(_table, _table_of_two_runs, _sections, headline=_headline)
