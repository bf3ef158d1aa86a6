"""How many bytes are alive at each step of a module's schedule, and which buffers make the peak."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from irlens_tui.analysis.program.logs import logs_in
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.diff.document import Document
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.program import Buffer, BufferAssignment, BufferLog
from irlens_tui.model.progress import with_progress
from irlens_tui.model.stack import Frame, best_frame
from irlens_tui.model.wording import plural
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_NO_RANGES = (
    "No live ranges were dumped. XLA_FLAGS=--xla_dump_to=DIR writes them beside the buffer assignment."
)
_PASSES_ON = ("copy", "copy-start", "copy-done", "bitcast", "get-tuple-element")
"""The compiler inserts these without a source line. Their operand has it."""
_MAX_HOPS = 16


class Memory(NamedTuple):
    entry: Entry
    log: BufferLog
    reserved_bytes: int
    live_bytes: Sequence[int]
    """At each step."""
    peak_step: int
    peak_instruction: str
    at_peak: Sequence[Buffer]
    """Largest first."""
    memory_spaces: int

    @property
    def peak_bytes(self) -> int:
        return self.live_bytes[self.peak_step]


class LiveBuffer(NamedTuple):
    memory: Memory
    buffer: Buffer
    step: Entry | None = None
    ir_line: int | None = None
    place: Frame | None = None
    op_name: str | None = None

    @property
    def entry(self) -> Entry:
        return self.step or self.memory.entry


def memories(workspace: Workspace, top: Entry | None, unknowns: Unknowns) -> list[Memory]:
    """The highest peak first."""
    found = []
    for entry, log in with_progress(logs_in(workspace, BufferLog, top), "modules"):
        with unknowns.reading(workspace, "memory"):
            assignment = log.read()
            if not assignment.steps:
                unknowns.add("peak memory", _NO_RANGES)
                continue
            if assignment.unplaced:
                values = plural(assignment.unplaced, "value")
                unknowns.add("peak memory", f"{entry.id} lacks the size of {values}. Is the report cut off?")
                continue
            found.append(_memory(entry, log, assignment))
    return sorted(found, key=lambda memory: -memory.peak_bytes)


def _memory(entry: Entry, log: BufferLog, assignment: BufferAssignment) -> Memory:
    live = live_bytes(assignment.buffers, len(assignment.steps))
    step = live.index(max(live))
    alive = [own for own in assignment.buffers if own.first_step <= step <= own.last_step]
    return Memory(
        entry,
        log,
        reserved_bytes=assignment.reserved_bytes,
        live_bytes=live,
        peak_step=step,
        peak_instruction=assignment.steps[step] if step < len(assignment.steps) else "the end",
        at_peak=sorted(alive, key=lambda own: (-own.size, own.name)),
        memory_spaces=assignment.memory_spaces,
    )


def live_bytes(buffers: Sequence[Buffer], steps: int) -> list[int]:
    """For each step, and for the end. Bytes that several buffers share, as in-place ops do, count once."""
    changes = [0] * (steps + 2)
    by_allocation: defaultdict[int, list[Buffer]] = defaultdict(list)
    for buffer in buffers:
        by_allocation[buffer.allocation].append(buffer)
    for neighbours in by_allocation.values():
        for step, change in _changes_in_use(neighbours):
            changes[step] += change
    return list(accumulate(changes[:-1]))


def _changes_in_use(buffers: Sequence[Buffer]) -> Iterator[tuple[int, int]]:
    """Cuts one allocation at every buffer's edges, and counts the users of each piece."""
    edges = sorted({edge for own in buffers for edge in (own.offset, own.offset + own.size)})
    position = {edge: number for number, edge in enumerate(edges)}
    users = [0] * len(edges)
    events = [(own.first_step, 1, own) for own in buffers] + [(own.last_step + 1, -1, own) for own in buffers]
    for step, joins, buffer in sorted(events, key=lambda event: event[0]):
        checkpoint()
        change = 0
        for piece in range(position[buffer.offset], position[buffer.offset + buffer.size]):
            was_used = users[piece] > 0
            users[piece] += joins
            if was_used != (users[piece] > 0):
                change += joins * (edges[piece + 1] - edges[piece])
        yield step, change


def buffers_at_peak(workspace: Workspace, memory: Memory, unknowns: Unknowns) -> list[LiveBuffer]:
    """Each with its instruction and source line, which takes reading the final program."""
    step = workspace.tree.locate(memory.log.program, memory.log.node)
    if step is None or step.node.text is None:
        unknowns.add("source lines", "The final HLO is missing; add --xla_dump_hlo_as_text to XLA_FLAGS.")
    else:
        with unknowns.reading(workspace, "source lines"):
            document = Document(step.node.text())
            defined = {own.defs[0]: number for number, own in enumerate(document.statements) if own.op}
            return [
                _located(memory, own, step, document, defined.get(own.instruction)) for own in memory.at_peak
            ]
    return [LiveBuffer(memory, buffer) for buffer in memory.at_peak]


def _located(
    memory: Memory, buffer: Buffer, step: Entry, document: Document, number: int | None
) -> LiveBuffer:
    if number is None:
        return LiveBuffer(memory, buffer)
    source = _source_of(document, number)
    op_name = document.dialect.remarks(document.statements[source].text).get("op_name")
    line = document.statements[number].line
    return LiveBuffer(memory, buffer, step, line, best_frame(document.frames(source)), op_name)


def _source_of(document: Document, number: int) -> int:
    """The statement whose source line stands for this one's."""
    parsed = document.parsed
    for _ in range(_MAX_HOPS):
        statement = parsed.statements[number]
        if document.frames(number) or not statement.operands:
            break
        if statement.op in _PASSES_ON:
            number = parsed.owner[statement.operands[0]]
        elif statement.op == "fusion":
            return _last_with_source(document, number)
        else:
            break
    return number


def _last_with_source(document: Document, fusion: int) -> int:
    """In the computation that a fusion calls, the op nearest to its result."""
    parsed = document.parsed
    for value in parsed.statements[fusion].operands:
        unit = parsed.unit_at(parsed.owner[value])
        if unit and unit.start == parsed.owner[value]:
            return next(
                (own for own in reversed(range(unit.start, unit.end)) if document.frames(own)), fusion
            )
    return fusion
