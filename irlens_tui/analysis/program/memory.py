"""How many bytes are alive at each step of a module's schedule, and which buffers make the peak."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from irlens_tui.analysis.changes import DiffKeys
from irlens_tui.analysis.program.logs import logs_in
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.diff.document import Document
from irlens_tui.diff.sequences import Pairing, pair_by_key
from irlens_tui.ir.graph import Op, Role
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.program import Buffer, BufferAssignment, BufferLog
from irlens_tui.model.progress import with_progress
from irlens_tui.model.stack import Frame, best_frame
from irlens_tui.model.wording import plural
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

_NO_RANGES = (
    "No live ranges were dumped. XLA_FLAGS=--xla_dump_to=DIR writes them beside the buffer assignment."
)
_PASSES_ON = ("copy", "copy-start", "copy-done", "bitcast", "get-tuple-element")
"""The compiler inserts these without a source line. Their operand has it."""
_MAX_HOPS = 16


class Memory(NamedTuple):
    """The use of one memory space by one module."""

    entry: Entry
    log: BufferLog
    reserved_bytes: int
    live_bytes: Sequence[int]
    """At each step."""
    peak_step: int
    peak_instruction: str
    at_peak: Sequence[Buffer]
    """Largest first."""
    space: int | None
    """The number of its memory space, or None if the module uses only one."""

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
    """List each memory space of each module, the highest peak first."""
    by_space = []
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
            by_space += [
                _memory(entry, log, assignment, space) for space in sorted(assignment.reserved_bytes)
            ]
    return sorted(by_space, key=lambda memory: -memory.peak_bytes)


def _memory(entry: Entry, log: BufferLog, assignment: BufferAssignment, space: int) -> Memory:
    buffers = [buffer for buffer in assignment.buffers if buffer.memory_space == space]
    live = live_bytes(buffers, len(assignment.steps))
    step = live.index(max(live))
    alive = [buffer for buffer in buffers if buffer.first_step <= step <= buffer.last_step]
    return Memory(
        entry,
        log,
        reserved_bytes=assignment.reserved_bytes[space],
        live_bytes=live,
        peak_step=step,
        peak_instruction=assignment.steps[step] if step < len(assignment.steps) else "the end",
        at_peak=sorted(alive, key=lambda buffer: (-buffer.size, buffer.name)),
        space=space if len(assignment.reserved_bytes) > 1 else None,
    )


def live_bytes(buffers: Sequence[Buffer], steps: int) -> list[int]:
    """Count the bytes in use at each step and at the end. Bytes that several buffers share count once."""
    changes = [0] * (steps + 2)
    by_allocation: defaultdict[int, list[Buffer]] = defaultdict(list)
    for buffer in buffers:
        by_allocation[buffer.allocation].append(buffer)
    for neighbours in by_allocation.values():
        for step, change in _changes_in_use(neighbours):
            changes[step] += change
    return list(accumulate(changes[:-1]))


def _changes_in_use(buffers: Sequence[Buffer]) -> Iterator[tuple[int, int]]:
    """Yield each step at which one allocation's use changes, and by how many bytes.

    The allocation is cut at every buffer's edges, and the users of each piece are counted.
    """
    edges = sorted({edge for buffer in buffers for edge in (buffer.offset, buffer.offset + buffer.size)})
    position = {edge: number for number, edge in enumerate(edges)}
    users = [0] * len(edges)
    events = [(buffer.first_step, 1, buffer) for buffer in buffers]
    events += [(buffer.last_step + 1, -1, buffer) for buffer in buffers]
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
    """List the buffers at the peak with their instructions and source lines. This reads the final program."""
    step = workspace.tree.locate(memory.log.program, memory.log.node)
    if step is None or step.node.text is None:
        unknowns.add("source lines", "The final HLO is missing; add --xla_dump_hlo_as_text to XLA_FLAGS.")
    else:
        with unknowns.reading(workspace, "source lines"):
            graph = Document(step.node.text()).graph
            ops = {op.statement.defs[0]: op for op in graph.ops}
            return [_located(memory, buffer, step, ops.get(buffer.instruction)) for buffer in memory.at_peak]
    return [LiveBuffer(memory, buffer) for buffer in memory.at_peak]


def _located(memory: Memory, buffer: Buffer, step: Entry, op: Op | None) -> LiveBuffer:
    if op is None:
        return LiveBuffer(memory, buffer)
    source = _source_of(_filler(op, buffer.tuple_index))
    return LiveBuffer(memory, buffer, step, op.line, best_frame(source.frames), source.scope or None)


def _filler(op: Op, index: int | None) -> Op:
    """Follow one element of a loop's state, such as `while.48{8}`, to the op that writes it.

    That op is in the body, unless the body only passes the element on.
    """
    for _ in range(_MAX_HOPS):
        if index is None or not op.results:
            break
        tuples = [source.owner for source in reversed(op.results[0].sources) if source.owner.name == "tuple"]
        elements = [each.operands[index].owner for each in tuples if index < len(each.operands)]
        writer = next((element for element in elements if not _passes_state_on(element)), None)
        if writer is None:
            writer = next(iter(elements[-1:]), op)
        if writer.name != "get-tuple-element" or not writer.operands:
            return writer
        op = writer.operands[0].owner
        index = writer.integer("index")
    return op


def _passes_state_on(op: Op) -> bool:
    return op.name == "get-tuple-element" and bool(op.operands) and op.operands[0].owner.role is Role.INPUT


def _source_of(op: Op) -> Op:
    """Find the op whose source line stands for this one's. For a fusion, it is the last that has a line."""
    for _ in range(_MAX_HOPS):
        if op.frames or op.name not in _PASSES_ON or not op.operands:
            break
        op = op.operands[0].owner
    if op.role is Role.FUSION and not op.frames:
        fused = [inner for computation in op.callees for inner in computation.children]
        return next((inner for inner in reversed(fused) if inner.frames), op)
    return op


def pair_buffers(runs: TwoRuns, old: Sequence[LiveBuffer], new: Sequence[LiveBuffer]) -> Pairing[LiveBuffer]:
    """Pair the buffers of two runs through the diff, since each run numbers its instructions anew.

    Of several equal ops, the diff may pair one that is not alive at the other peak. So what it leaves is
    paired by origin and shape.
    """
    diff = DiffKeys(runs)

    def through_diff(row: LiveBuffer, agreeing: Hashable) -> Hashable:
        return diff.key(row.step, row.ir_line, (row.buffer.element, agreeing))

    def source_line(row: LiveBuffer) -> str | None:
        return row.place.file_and_line if row.place else None

    keys: list[Callable[[LiveBuffer], Hashable]] = [
        lambda row: through_diff(row, row.buffer.shape),
        lambda row: (row.op_name, source_line(row), row.buffer.element, row.buffer.shape),
        lambda row: through_diff(row, row.op_name),
        lambda row: through_diff(row, source_line(row)),
        lambda row: row.op_name and (row.op_name, row.buffer.shape),
        lambda row: source_line(row) and (source_line(row), row.buffer.shape),
    ]
    if not (any(row.step for row in old) and any(row.step for row in new)):
        # Without both programs there is no diff, and the names are all that is known.
        keys = [lambda row: (row.buffer.name, row.buffer.shape), lambda row: row.buffer.name]
    return pair_by_key(old, new, *keys)
