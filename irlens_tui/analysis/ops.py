"""The op table: rates, intensity and what bounds each op."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from irlens_tui.analysis.compiled_ops import TracePlace, places_of
from irlens_tui.analysis.kernels import summed_counters
from irlens_tui.analysis.recordings import Recording, recordings_in
from irlens_tui.analysis.roofline import bound_by
from irlens_tui.model.problem import Problem
from irlens_tui.model.records import OpGrouping, OpLog, OpRun, Origin, Peaks
from irlens_tui.model.stack import Frame
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

NO_LINE = "(no line of yours)"
_GIB = 1 << 30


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


def op_rows(workspace: Workspace, grouping: OpGrouping = "op") -> list[OpRow]:
    """List the ops of each recording in turn."""
    recordings = recordings_in(workspace.facts)
    return [row for recording in recordings for row in op_rows_of(workspace, recording, grouping)]


def op_rows_of(workspace: Workspace, recording: Recording, grouping: OpGrouping = "op") -> list[OpRow]:
    """List one recording's ops with the most time first. The same op on several workers is one row."""
    runs: dict[Hashable, OpRun] = {}
    for log in workspace.facts.of(OpLog):
        if log.path not in recording.paths:
            continue
        for run in log.read(grouping):
            if isinstance(run, Problem):
                workspace.tree.merge([run])
                continue
            run = _as_member(run, grouping)
            key = (run.name, run.program, run.op_name, run.type, run.shape, run.source, run.peaks)
            costed = (*key, run.flops is None, run.bytes is None)
            runs[costed] = _together(runs[costed], run) if costed in runs else run
    places = places_of(workspace.tree, {run.compiled for run in runs.values() if run.compiled})
    rows = (
        _row(run, places.get(run.compiled) if run.compiled else None, grouping, recording)
        for run in runs.values()
    )
    return sorted(rows, key=lambda row: (-(row.device_us or 0), -row.self_us))


def _as_member(run: OpRun, grouping: OpGrouping) -> OpRun:
    """Without what sets it apart from the others of its group."""
    if grouping == "line":
        source = Frame(run.source.file, run.source.line, run.source.function) if run.source else None
        name = f"{source.file_and_line} {source.function}" if source else NO_LINE
        own = OpRun(name.strip(), run.count, run.total_us, run.self_us, device_us=run.device_us)
        return replace(own, source=source, origin=run.origin)
    if grouping == "shape" and run.program:
        return replace(run, name=run.type or run.name, program=None, op_name=None, source=None, compiled=None)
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
    bound = (
        None if rate is None or bandwidth is None else bound_by(run.peaks, run.arithmetic, rate, bandwidth)
    )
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
    )
