"""Records about a whole program: its buffers, final graphs, compiles and compile time.

A scan yields only a way to read each. A later record for the same node replaces the earlier one.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from irlens_tui.model.stack import Frame, Stack


class Buffer(NamedTuple):
    instruction: str
    element: str
    """Its place in a tuple, as in `{1,0}`. Empty for the instruction's whole result."""
    shape: str
    """Without its layout, as in `f32[8,8]`."""
    allocation: int
    offset: int
    size: int
    first_step: int
    last_step: int
    memory_space: int = 0
    """0 is the device's main memory."""

    @property
    def name(self) -> str:
        return self.instruction + self.element

    @property
    def tuple_index(self) -> int | None:
        """Return its place in a flat tuple, or None if it is a whole result or lies deeper."""
        index = self.element.strip("{}")
        return int(index) if index.isdecimal() else None


class BufferAssignment(NamedTuple):
    reserved_bytes: Mapping[int, int]
    """For each memory space."""
    steps: Sequence[str]
    """The schedule: the name of the instruction that each step runs. Empty if it was not recorded."""
    buffers: Sequence[Buffer]
    """Those with a live range. The others are only reserved."""
    unplaced: int
    """How many values have a live range but no allocation, as in a report that was cut."""


class BufferLog(NamedTuple):
    node: Hashable
    read: Callable[[], BufferAssignment]
    program: Hashable
    """The key of the step below `node` that has the instructions, if that was recorded."""


class FinalGraphs(NamedTuple):
    node: Hashable
    read: Callable[[], Sequence[Hashable]]
    """The keys of the steps, at or below `node`, whose graphs the compiler ended with."""
    stacks: Callable[[Hashable], Mapping[str, Sequence[Stack]]] | None = None
    """Given such a key: for each op's name, the whole stacks of the kernels that it went into."""


class Communicates(NamedTuple):
    """The scan saw a collective, or a program for several devices."""


class Reason(NamedTuple):
    """Why a compile ran again, or where its graph broke."""

    text: str
    place: Frame | None
    """The user's line."""
    node: Hashable | None
    """The key of the artifact that says so."""
    inside: Frame | None = None
    """The library's line, if the graph broke below the user's."""
    hints: tuple[str, ...] = ()
    """What torch itself suggests."""
    remedy: str = ""
    """What avoids a recompile of this kind, if the kind is known."""


class CompileSummary(NamedTuple):
    """None means unknown."""

    function: Frame | None
    total_us: float | None
    cache: str | None
    recompile: Reason | None
    breaks: Sequence[Reason]
    breaks_unknown: str
    """If there may be breaks that were not logged: why, and how to record them."""
    failure: str | None
    """Empty if it did not fail."""
    hit_limit: bool
    """It was one recompile too many, so nothing was compiled."""
    ran_eagerly: bool
    is_recompile: bool
    """Its id shows that, even if no reason was logged."""


class Call(NamedTuple):
    op: str
    line: int
    """From 0, in the generated module."""


class CompileOutput(NamedTuple):
    """What one compile made, as far as ranks should agree on it. None means not recorded."""

    cached: bool
    lookups: tuple[str, ...]
    """As in `Inductor: miss`."""
    code: tuple[Hashable, ...]
    """The keys of the generated modules."""
    schedule: tuple[str, ...] | None
    """The collectives and waits in their order, as the compiler logged them."""
    calls: Callable[[], Sequence[Call] | None]
    """The same, read from the generated code."""
    tensors: tuple[tuple[str, str], ...] | None
    """Each scheduled op, with its outputs."""
    is_empty: bool
    """Dynamo is known to have captured no graph."""


class CompileLog(NamedTuple):
    node: Hashable
    path: str
    summary: Callable[[], CompileSummary] | None
    """None for what was logged outside any compile id."""
    output: Callable[[], CompileOutput]


class HasCompiles(NamedTuple):
    """Some `CompileLog` has a summary."""


class FusionRefusal(NamedTuple):
    """Why Inductor kept two of its nodes apart."""

    first: str
    second: str
    """As the scheduler calls them: `op4`, or `op0_op1` for ops that are fused."""
    reason: str
    place: Frame | None
    first_ops: tuple[str, ...]
    second_ops: tuple[str, ...]
    """The nodes of the graph that each side computes, as far as the log says."""
    record: Hashable
    """The key of the artifact that says so."""
    graph: Hashable
    """The key of the step that has that graph, if it was recorded."""


class FusionReport(NamedTuple):
    refusals: Sequence[FusionRefusal]
    is_whole: bool
    """If not, a graph's messages end before its last round, and its refusals are left out."""


class FusionLog(NamedTuple):
    node: Hashable
    read: Callable[[], FusionReport]


class Span(NamedTuple):
    """A stretch of compile time, with those inside it."""

    name: str
    duration_us: float | None
    """None if it never ended. Such a span holds no others."""
    children: Sequence["Span"]


class TimeLog(NamedTuple):
    read: Callable[[], Iterator[tuple[Hashable | None, Span]]]
    """Streams one file's outermost spans, each after the key of its compile, or failing that its rank."""
    rank: Hashable | None
    """The key of the rank that the whole file belongs to, if its name says so."""
