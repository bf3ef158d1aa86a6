"""The op table: each op's rates, what bounds it, and its place in a trace of the same run."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from irlens_tui.analysis.generated import that_report_as, users_lines
from irlens_tui.analysis.kernels import summed_counters
from irlens_tui.analysis.recordings import Recording, recordings_in
from irlens_tui.diff.document import Document
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.records import (
    Arithmetic,
    Compiled,
    Kernel,
    OpGrouping,
    OpLog,
    OpRun,
    Origin,
    Peaks,
)
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import first_few
from irlens_tui.workspace.pairing import lone_rank
from irlens_tui.workspace.tree import Entry, Tree
from irlens_tui.workspace.workspace import Workspace

NO_LINE = "(no line of yours)"
_LINES_NAMED = 2
_GIB = 1 << 30
_SHARES_OF_PEAK: dict[Arithmetic | None, tuple[float, float]] = {
    None: (1, 1),
    "16-bit matrix": (1, 1),
    "8-bit matrix": (1, 2),
    "fp32 matrix": (1 / 32, 1 / 2),  # Without tensor cores, and as TF32.
    "fp64 matrix": (1 / 256, 1 / 4),
    "vector": (1 / 64, 1 / 4),
    "unknown": (1 / 64, 1),
}
"""The least and the most that a GPU's peak for it can be, as a share of its 16-bit matrix rate."""
TracePlace = tuple[Entry, int | None]
"""With a line from 0, for an instruction."""


@dataclass(frozen=True, slots=True, eq=False)
class OpRow:
    name: str
    program: str | None
    op_name: str | None
    type: str | None
    count: int
    total_us: float | None
    """None for a line, whose ops contain each other."""
    self_us: float
    device_us: float | None
    gflop_per_s: float | None
    gib_per_s: float | None
    intensity: float | None
    bound_by: str | None
    estimated: tuple[str, ...]
    peaks: Peaks | None
    counters: Mapping[str, float] | None
    origin: Callable[[], Origin] | None
    shape: str | None
    source: Frame | None
    entry: Entry | None
    entry_line: int | None
    """With `entry`: the compile, or the HLO instruction, in a trace of the same run."""
    recording: str | None
    shared_with: tuple[Frame, ...]


def op_rows(workspace: Workspace, grouping: OpGrouping = "op") -> list[OpRow]:
    """List the ops of each recording in turn."""
    recordings = recordings_in(workspace.facts)
    return [row for recording in recordings for row in op_rows_of(workspace, recording, grouping)]


def op_rows_of(workspace: Workspace, recording: Recording, grouping: OpGrouping = "op") -> list[OpRow]:
    """List one recording's ops with the most time first. The same op on several workers is one row."""
    runs: dict[Hashable, OpRun] = {}
    kernels = _GeneratedKernels(workspace)
    for log in workspace.facts.of(OpLog):
        if log.path not in recording.paths:
            continue
        for run in log.read(grouping):
            if isinstance(run, Problem):
                workspace.tree.merge([run])
                continue
            run = _as_member(kernels.with_lines(run), grouping)
            key = (
                run.name,
                run.program,
                run.op_name,
                run.type,
                run.shape,
                run.source,
                run.shared_with,
                run.peaks,
            )
            costed = (*key, run.flops is None, run.bytes is None)
            runs[costed] = _together(runs[costed], run) if costed in runs else run
    places = places_of(workspace.tree, {run.compiled for run in runs.values() if run.compiled})
    rows = (
        _row(run, places.get(run.compiled) if run.compiled else kernels.place_of(run), grouping, recording)
        for run in runs.values()
    )
    return sorted(rows, key=lambda row: (-(row.device_us or 0), -row.self_us))


class _GeneratedKernels:
    """Finds the kernel that an op is named after, in a trace of the same run."""

    def __init__(self, workspace: Workspace) -> None:
        self._tree = workspace.tree
        self._by_name: defaultdict[str, list[Kernel]] = defaultdict(list)
        for kernel in list(workspace.facts.kernels.values()):
            if not kernel.hash:
                self._by_name[kernel.name].append(kernel)

    def _entry(self, run: OpRun) -> Entry | None:
        namesakes = self._by_name.get(run.kernel or run.name, [])
        entries = [entry for kernel in namesakes if (entry := self._tree.locate(kernel.node, kernel.inside))]
        if len(entries) > 1:
            entries = that_report_as(run.name, entries)
        return entries[0] if len(entries) == 1 else None

    def place_of(self, run: OpRun) -> TracePlace | None:
        entry = self._entry(run)
        return (entry, None) if entry else None

    def with_lines(self, run: OpRun) -> OpRun:
        """Give an op its kernel's lines. The profile has only the line that called the compiled model."""
        entry = self._entry(run)
        lines = users_lines(entry) if entry else ()
        return replace(run, source=lines[0], shared_with=lines[1:]) if lines else run


def _line_name(source: Frame | None, shared_with: Sequence[Frame]) -> str:
    others = first_few([line.file_and_line for line in shared_with], _LINES_NAMED)
    if source is None:
        return f"shared by {others}" if others else NO_LINE
    name = f"{source.file_and_line} {source.function}".strip()
    return f"{name}, shared with {others}" if others else name


def _as_member(run: OpRun, grouping: OpGrouping) -> OpRun:
    """Drop what sets an op apart from the others of its group."""
    if grouping == "line":
        source = Frame(run.source.file, run.source.line, run.source.function) if run.source else None
        name = _line_name(source, run.shared_with)
        times_only = OpRun(name, run.count, run.total_us, run.self_us, device_us=run.device_us)
        return replace(times_only, source=source, shared_with=run.shared_with, origin=run.origin)
    if grouping == "shape" and run.program:
        placeless = replace(run, source=None, shared_with=(), compiled=None)
        return replace(placeless, name=run.type or run.name, program=None, op_name=None)
    return run


def _together(first: OpRun, second: OpRun) -> OpRun:
    sums: dict[str, Any] = {}
    for name in ("count", "total_us", "self_us", "flops", "bytes", "cost_us", "device_us"):
        known = [value for run in (first, second) if (value := getattr(run, name)) is not None]
        sums[name] = sum(known) if known else None
    arithmetic = first.arithmetic if first.arithmetic == second.arithmetic else "unknown"
    return replace(
        first, **sums, arithmetic=arithmetic, counters=summed_counters([first.counters, second.counters])
    )


def _row(run: OpRun, place: TracePlace | None, grouping: OpGrouping, recording: Recording) -> OpRow:
    seconds = (run.self_us if run.cost_us is None else run.cost_us) / 1e6
    rate = run.flops / 1e9 / seconds if run.flops is not None and seconds > 0 else None
    bandwidth = run.bytes / _GIB / seconds if run.bytes is not None and seconds > 0 else None
    intensity = run.flops / run.bytes if run.flops is not None and run.bytes else None
    bound = None
    if rate is not None and bandwidth is not None:
        bound = bound_by(run.peaks, run.arithmetic, rate, bandwidth)
    derived = {"gflop_per_s": rate, "gib_per_s": bandwidth, "intensity": intensity, "bound_by": bound}
    estimated = tuple(name for name, value in derived.items() if run.estimated and value is not None)
    entry, entry_line = place or (None, None)
    return OpRow(
        name=run.name,
        program=run.program,
        op_name=run.op_name,
        type=run.type,
        count=run.count,
        total_us=None if grouping == "line" else run.total_us,
        self_us=run.self_us,
        device_us=run.device_us,
        gflop_per_s=rate,
        gib_per_s=bandwidth,
        intensity=intensity,
        bound_by=bound,
        estimated=estimated,
        peaks=run.peaks,
        counters=run.counters,
        origin=run.origin,
        shape=run.shape,
        source=run.source,
        entry=entry,
        entry_line=entry_line,
        recording=recording.name,
        shared_with=run.shared_with,
    )


def bound_by(peaks: Peaks | None, arithmetic: Arithmetic | None, rate: float, bandwidth: float) -> str | None:
    """Say whether compute or memory bounds an op.

    Return None where that depends on which unit did the arithmetic, since a profile does not say.
    """
    if not (peaks and peaks.gflop_per_s and peaks.gib_per_s) or not (rate or bandwidth):
        return None
    least, most = (share * peaks.gflop_per_s for share in _SHARES_OF_PEAK[arithmetic])
    memory = bandwidth / peaks.gib_per_s
    if rate / most >= memory:
        return "compute"
    return "memory" if rate / least < memory else None


def places_of(tree: Tree, wanted: Iterable[Compiled]) -> dict[Compiled, TracePlace]:
    by_text: defaultdict[tuple[str, str], list[Compiled]] = defaultdict(list)
    for compiled in wanted:
        by_text[compiled.container, compiled.step].append(compiled)
    tops = {entry.id.rpartition("/")[2]: entry for entry in (lone_rank(tree.root) or tree.root).children}
    places: dict[Compiled, TracePlace] = {}
    for (name, step), ops_of_text in by_text.items():
        # With a second one of that name, nothing says which of them ran.
        container = None if f"{name}~2" in tops else tops.get(name)
        if container and not step:
            places |= dict.fromkeys(ops_of_text, (container, None))
        elif container:
            entry = next((child for child in tree.children(container) if child.node.name == step), None)
            if entry:
                places |= _instructions(entry, ops_of_text)
    return places


def _instructions(entry: Entry, wanted: list[Compiled]) -> dict[Compiled, TracePlace]:
    """Find the line of each instruction. A text that lacks any is from another run, so none is returned."""
    try:
        statements = Document(entry.node.text()).statements if entry.node.text else []
    except TraceError:  # Opening that step says why.
        return {}
    lines = {name.lstrip("%"): statement.line for statement in statements for name in statement.defs[:1]}
    if not all(compiled.value in lines for compiled in wanted):
        return {}
    return {compiled: (entry, lines[compiled.value]) for compiled in wanted}
