"""The op table: rates, intensity and what bounds each op."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from irlens_tui.analysis.kernels import summed_counters
from irlens_tui.model.problem import Problem
from irlens_tui.model.records import OpLog, OpRun, Origin, Peaks
from irlens_tui.workspace.workspace import Workspace

_GIB = 1 << 30


@dataclass(frozen=True, slots=True, eq=False)
class OpRow:
    name: str
    program: str | None
    op_name: str | None
    type: str | None
    count: int
    total_us: float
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


def op_rows(workspace: Workspace) -> list[OpRow]:
    """The most time first. The same op in several profiles, such as those of a job's hosts, is one row."""
    runs: dict[Hashable, OpRun] = {}
    for log in workspace.facts.of(OpLog):
        for run in log.read():
            if isinstance(run, Problem):
                workspace.tree.merge([run])
                continue
            key = (
                run.name,
                run.program,
                run.op_name,
                run.type,
                run.peaks,
                run.flops is None,
                run.bytes is None,
            )
            runs[key] = _together(runs[key], run) if key in runs else run
    return sorted(map(_row, runs.values()), key=lambda row: (-(row.device_us or 0), -row.self_us))


def _together(first: OpRun, second: OpRun) -> OpRun:
    sums: dict[str, Any] = {}
    for name in ("count", "total_us", "self_us", "flops", "bytes", "cost_us", "device_us"):
        known = [value for run in (first, second) if (value := getattr(run, name)) is not None]
        sums[name] = sum(known) if known else None
    return replace(first, **sums, counters=summed_counters([first.counters, second.counters]))


def _row(run: OpRun) -> OpRow:
    seconds = (run.self_us if run.cost_us is None else run.cost_us) / 1e6
    rate = run.flops / 1e9 / seconds if run.flops is not None and seconds > 0 else None
    bandwidth = run.bytes / _GIB / seconds if run.bytes is not None and seconds > 0 else None
    intensity = run.flops / run.bytes if run.flops is not None and run.bytes else None
    bound_by = None
    if (
        run.peaks
        and run.peaks.gflop_per_s
        and run.peaks.gib_per_s
        and rate is not None
        and bandwidth is not None
    ):
        compute, memory = rate / run.peaks.gflop_per_s, bandwidth / run.peaks.gib_per_s
        bound_by = None if not (compute or memory) else "compute" if compute >= memory else "memory"
    derived = {"gflop_per_s": rate, "gib_per_s": bandwidth, "intensity": intensity, "bound_by": bound_by}
    estimated = tuple(name for name, value in derived.items() if run.estimated and value is not None)
    return OpRow(
        run.name,
        run.program,
        run.op_name,
        run.type,
        run.count,
        run.total_us,
        run.self_us,
        run.device_us,
        rate,
        bandwidth,
        intensity,
        bound_by,
        estimated,
        run.peaks,
        run.counters,
        run.origin,
    )
