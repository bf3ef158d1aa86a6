"""Why memory is high: live bytes over the schedule, and the buffers that are alive at the peak."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from irlens_tui.analysis.row_pairing import pair_rows, presence
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.program import BufferLog
from irlens_tui.model.progress import with_progress
from irlens_tui.model.wording import plural, size
from irlens_tui.report.page import Parts, Section, paragraph
from irlens_tui.report.table import Column, Table
from irlens_tui.views import program_pages as pages
from irlens_tui.views.advice import Missing
from irlens_tui.views.change_rows import (
    PLACE_COLUMN,
    ChangeRow,
    Figure,
    change_column,
    change_table,
    change_text,
    field_column,
)
from irlens_tui.views.charts import bytes_chart
from irlens_tui.views.columns import place_fields, place_text
from irlens_tui.views.table_sections import table_page
from irlens_tui.views.targets import GoTo, Listing, OpenTab
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.program.memory import LiveBuffer, Memory

_EMPTY = Missing(
    "Memory is unknown: no buffer assignment with live ranges was found here.",
    {"XLA": "XLA_FLAGS=--xla_dump_to=DIR records both."},
)
# The `{1,0}` of `f32[8,8]{1,0}`.
_LAYOUT = re.compile(r"\{[^{}]*\}")
_NOTE = "Buffers that share bytes, as in-place ops do, are all listed, but count once in the peak."
_SEVERAL_SPACES = "Its figures add up several memory spaces, such as the device's and the host's."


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
    return pages.with_marks(memory.entry.label, memory.entry)


def _summary(memory: Memory) -> Parts:
    return [
        (f"peak {size(memory.peak_bytes)}", "title"),
        (f" of {size(memory.reserved_bytes)} reserved", ""),
        (f"  {_name(memory)}", "faint"),
    ]


def _peak_caption(memory: Memory) -> str:
    return f"step {memory.peak_step:,} of {len(memory.live_bytes) - 1:,}, {memory.peak_instruction}"


def _space_notes(found: list[Memory]) -> list[str]:
    return [f"{memory.entry.id}: {_SEVERAL_SPACES}" for memory in found if memory.memory_spaces > 1]


def _buffer_table(workspace: Workspace, found: list[Memory], unknowns: Unknowns) -> Table:
    rows = [
        row for memory in with_progress(found, "modules") for row in _at_peak(workspace, memory, unknowns)
    ]
    columns = [
        Column("module", lambda row: _name(row.memory) if len(found) > 1 else None, max_width=40),
        Column("size", lambda row: row.buffer.size, size, numeric=True),
        Column("buffer", lambda row: row.buffer.name, max_width=30),
        Column("source", lambda row: place_text(row.place), max_width=24),
        Column("shape", lambda row: _LAYOUT.sub("", row.buffer.shape), max_width=24),
        Column("op_name", lambda row: row.op_name),
    ]
    notes = [
        f"{memory.entry.id}: peak {size(memory.peak_bytes)} at {_peak_caption(memory)}; "
        f"{size(memory.reserved_bytes)} reserved."
        for memory in found
    ]
    caveats = unknowns.sentences() + _space_notes(found)
    return Table(
        columns,
        rows,
        _EMPTY.explain(workspace),
        _record,
        notes=[*notes, _NOTE],
        target=lambda row: GoTo(row.entry, row.ir_line),
        caveats=caveats,
    )


def _table(workspace: Workspace, request: Request) -> Table:
    return _buffer_table(workspace, *_memories(workspace, request.within))


def _module_page(workspace: Workspace, memory: Memory) -> Iterator[Section]:
    yield Section(_summary(memory))
    yield from bytes_chart(memory.live_bytes, memory.peak_step, memory.peak_bytes, _peak_caption(memory))
    table = _buffer_table(workspace, [memory], Unknowns.about(workspace))
    table.notes = [_NOTE]
    yield from table_page(table)


class _Pair:
    """One module in two runs."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.sides: list[Memory | None] = [None, None]

    def figure(self, name: str) -> Figure:
        old, new = (getattr(side, name) if side else None for side in self.sides)
        return old, new

    def summary(self) -> Parts:
        return [
            (f"peak {change_text(self.figure('peak_bytes'), size)}", "title"),
            (f"  {self.entry.label}", "faint"),
        ]


def _pairs(runs: TwoRuns, top: Entry | None) -> tuple[list[_Pair], list[str]]:
    """The highest peak first, and the caveats."""
    pairs: dict[Entry, _Pair] = {}
    caveats: list[list[str]] = [[], []]
    for index, side in enumerate(pages.sides_of(runs, top)):
        if side is None:
            continue
        found, unknowns = _memories(side.workspace, side.top)
        caveats[index] = unknowns.sentences() + _space_notes(found)
        if not found and not caveats[index]:
            caveats[index] = [_EMPTY.explain(side.workspace)]
        for memory in found:
            shown = runs.standing_for(memory.entry) or memory.entry
            pairs.setdefault(shown, _Pair(shown)).sides[index] = memory
    by_peak = sorted(pairs.values(), key=lambda pair: -max(peak or 0 for peak in pair.figure("peak_bytes")))
    return by_peak, pages.by_run(*caveats)


# Names are numbered anew in each run, and an edit moves source lines.
_LIKENESS = (
    lambda row: (row.buffer.name, row.op_name, row.place),
    lambda row: (row.op_name, row.buffer.element, row.place, row.buffer.shape),
    lambda row: (row.op_name or row.buffer.name, row.buffer.shape),
    lambda row: row.op_name or row.buffer.name,
)


def _changes(runs: TwoRuns, pair: _Pair) -> list[ChangeRow]:
    before, after = (
        _at_peak(side.workspace, memory, Unknowns.about(side.workspace)) if memory else []
        for side, memory in zip((runs.old, runs.new), pair.sides, strict=True)
    )
    changes = []
    for old, new in pair_rows(before, after, _LIKENESS):
        row = new or old
        assert row is not None
        # A buffer that is not alive at a known peak adds nothing to it.
        absent_old, absent_new = (0 if memory else None for memory in pair.sides)
        sizes = old.buffer.size if old else absent_old, new.buffer.size if new else absent_new
        status = presence(old, new) if all(pair.sides) else "unknown"
        fields = {
            "id": pair.entry.id,
            "name": row.buffer.name,
            "status": status,
            **place_fields(row.place),
        }
        figures = {name: pair.figure(name) for name in ("reserved_bytes", "peak_bytes", "peak_step")}
        target = pages.go_to(runs, row.entry, row.ir_line)
        changes.append(ChangeRow(pair.entry, fields, figures | {"bytes": sizes}, target))
    return sorted(
        changes, key=lambda own: (-abs(own.difference("bytes") or 0), -(own.figures["bytes"][1] or 0))
    )


def _compared_table(runs: TwoRuns, pairs: list[_Pair], caveats: list[str]) -> Table:
    rows = [change for pair in with_progress(pairs, "modules") for change in _changes(runs, pair)]
    columns = [
        Column("module", lambda change: change.entry.label if len(pairs) > 1 else None, max_width=32),
        change_column("at the peak", "bytes", size),
        field_column("buffer", "name", 28),
        PLACE_COLUMN,
    ]
    notes = [
        f"{pair.entry.id}: peak {change_text(pair.figure('peak_bytes'), size)}; "
        f"reserved {change_text(pair.figure('reserved_bytes'), size)}."
        for pair in pairs
    ]
    return change_table(columns, rows, _EMPTY.explain(runs), notes, caveats)


def _table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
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
    """A line and a page for each module, and the caveats."""
    if isinstance(workspace, TwoRuns):
        pairs, caveats = _pairs(workspace, top)
        made = [(pair.summary(), partial(_pair_page, workspace, pair)) for pair in pairs]
    else:
        found, unknowns = _memories(workspace, top)
        made = [(_summary(own), partial(_module_page, workspace, own)) for own in found]
        caveats = unknowns.sentences()
    return [(line, Listing("Memory", page, tall=True)) for line, page in made], caveats


def _sections(workspace: Workspace, request: Request) -> Iterator[Section]:
    """The module with the highest peak in full. The others are read when they are opened."""
    modules, caveats = _modules(workspace, None)
    if not modules:
        yield paragraph(_EMPTY.explain(workspace), "faint")
    if others := [Section(line, target=page) for line, page in modules[1:]]:
        yield Section([(f"{plural(len(others), 'other module')}", "faint")], others, name="other modules")
    if modules:
        yield from modules[0][1].sections()
    yield from (paragraph(caveat, "warning") for caveat in caveats)


def _headline(workspace: Workspace, entry: Entry) -> list[Section]:
    modules = _modules(workspace, entry)[0]
    return [
        Section(line, target=OpenTab("memory") if entry.parent is None else page)
        for line, page in modules[:1]
    ]


VIEW = View(
    "memory",
    _table,
    _table_of_two_runs,
    _sections,
    has_rows=lambda facts: facts.has(BufferLog),
    headline=_headline,
)
