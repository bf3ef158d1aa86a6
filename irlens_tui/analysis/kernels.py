"""The kernel table: compiled variants, measured launches, and the join between them."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from irlens_tui.analysis.generated import modules_of_kernels, that_report_as, users_lines
from irlens_tui.analysis.occupancy import amd_occupancy, occupancy
from irlens_tui.analysis.recordings import Recording, recordings_in
from irlens_tui.model.cpp_names import demangled
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.records import Dims, Kernel, KernelLog, KernelRun, Origin
from irlens_tui.model.stack import Frame
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_DEFAULT_WARP_SIZE = 32
_ANONYMOUS = re.compile(r"(?:\(anonymous namespace\)|<unnamed>)::")
_BRACKET = re.compile(r"[<>()]")
# In `at::native::GeluCUDAKernelImpl(at::TensorIteratorBase&)::{lambda`, not `at` or `native`.
_WORD = re.compile(r"\b[A-Za-z_]\w{3,}\b(?!::(?!\{lambda|impl|operator))")
"""Not a namespace."""
_WRAPPER = re.compile(
    r"\w*elementwise\w*|reduce_kernel|multi_tensor_apply_kernel|EigenMetaKernel|[kK]ernel2?|device_kernel|kentry"
)
"""Functions that run whatever their template arguments say."""
# Template arguments that do not say what a kernel does: `float`, `BinaryFunctor`, `TensorIteratorBase`.
_PLUMBING = re.compile(
    r"const|unsigned|signed|short|long|float\d?|double|void|char|true|false|bool|[aA]rray|lambda|operator|impl"
    r"|auto|instance|gpu_kernel\w*|Tensor(?!Reduction|Broadcasting|Conversion|Shuffling|Slicing)\w*|B?Float\w*"
    r"|_*[Hh]alf|\w*ary(?:OpList|OpScalar\w*)?Functor|ReduceOp|func_wrapper_t|MakePointer|GpuDevice"
    r"|\w*OffsetCalculator|(?:Load|Store)With\w*Cast|distribution_nullary_kernel|gfx\w+_t|enable_sm\w+"
    r"|scalar_(?:left|right)"
)
_MAX_ANALYSED = 4000


@dataclass(slots=True, eq=False)
class KernelRow:
    name: str
    entry: Entry | None = None
    hash: str | None = None
    arch: str | None = None
    launches: int | None = None
    benchmark_launches: int | None = None
    num_warps: int | None = None
    num_stages: int | None = None
    shared_bytes: int | None = None
    registers: int | None = None
    spill_bytes: int | None = None
    occupancy_pct: float | None = None
    occupancy_limiter: str | None = None
    cache_hit: bool | None = None
    compile_us: float | None = None
    grid: Dims | None = None
    block: Dims | None = None
    timed_launches: int | None = None
    total_us: float | None = None
    mean_us: float | None = None
    min_us: float | None = None
    max_us: float | None = None
    share_pct: float | None = None
    tensor_cores: bool | None = None
    op: str | None = None
    sources: tuple[Frame, ...] = ()
    """The user's lines that it computes, or else those that launched it. The commonest is first."""
    modules: Sequence[str] = ()
    """The model's modules that a generated kernel works for, if it was measured."""
    launchers_unread: bool = False
    estimated: tuple[str, ...] = ()
    counters: Mapping[str, float] | None = None
    ambiguous_with: tuple[str, ...] | None = None
    """Ids of the variants that a measured kernel could be, when nothing says which."""
    origin: Callable[[], Origin] | None = None
    recording: str | None = None
    achieved_occupancy_pct: float | None = None
    compute_pct: float | None = None
    memory_pct: float | None = None
    """These two are the shares of the peak throughputs, as Nsight Compute measured them."""
    means: Mapping[str, float] | None = None

    @property
    def id(self) -> str | None:
        return self.entry.id if self.entry else None


def kernel_rows(workspace: Workspace, recordings: Sequence[Recording] | None = None) -> list[KernelRow]:
    """List each recording's kernels with the most time first, and then those that were not measured."""
    with workspace.tree.lock:
        kernels = list(workspace.facts.kernels.values())
        runs = workspace.facts.of(KernelRun)
    for log in {log.owner: log for log in workspace.facts.of(KernelLog)}.values():
        kernels += _listed(workspace, log)
    compiled = [(kernel, _compiled_row(workspace, kernel)) for kernel in kernels]
    by_name: defaultdict[str, list[tuple[Kernel, KernelRow]]] = defaultdict(list)
    for kernel, row in compiled:
        by_name[kernel.name].append((kernel, row))
    rows: list[KernelRow] = []
    measured: set[KernelRow] = set()
    for recording in recordings_in(workspace.facts) if recordings is None else recordings:
        joined = _join(by_name, [run for run in runs if run.path in recording.paths])
        measured.update(joined)
        _add_modules(workspace, [(kernel, row) for kernel, row in compiled if row in joined])
        rows += _timed_rows(joined, recording)
    rows += [row for _, row in compiled if row not in measured]
    for row in rows:
        _add_occupancy(row)
    return rows


def _add_modules(workspace: Workspace, kernels: Sequence[tuple[Kernel, KernelRow]]) -> None:
    for kernel, row in kernels:
        if kernel.defined_in and (code := workspace.tree.locate(kernel.defined_in, kernel.inside)):
            row.modules = modules_of_kernels(workspace, code).get(kernel.name, ())


def _timed_rows(joined: Mapping[KernelRow, Sequence[KernelRun]], recording: Recording) -> list[KernelRow]:
    rows = []
    for row, runs in joined.items():
        rows.append(replace(row, recording=recording.name))
        _add_timings(rows[-1], runs)
    total = sum(row.total_us or 0 for row in rows)
    for row in rows:
        row.share_pct = 100 * row.total_us / total if total and row.total_us is not None else None
    return sorted(rows, key=lambda row: -(row.total_us or 0))


def _listed(workspace: Workspace, log: KernelLog) -> list[Kernel]:
    try:
        return list(log.read())
    except TraceError as error:
        workspace.tree.merge([Problem("", str(error))])
        return []


def _compiled_row(workspace: Workspace, kernel: Kernel) -> KernelRow:
    launches, benchmarks = workspace.facts.launch_counts.get(kernel.node, (None, None))
    return KernelRow(
        kernel.name,
        entry=workspace.tree.locate(kernel.node, kernel.inside),
        hash=kernel.hash,
        arch=kernel.arch,
        launches=launches,
        benchmark_launches=benchmarks,
        num_warps=kernel.num_warps,
        num_stages=kernel.num_stages,
        shared_bytes=kernel.shared_bytes,
        registers=kernel.registers,
        spill_bytes=kernel.spill_bytes,
        occupancy_pct=amd_occupancy(kernel.arch, kernel.waves_per_simd),
        cache_hit=kernel.cache_hit,
        compile_us=kernel.compile_us,
        grid=kernel.grid,
        block=kernel.block,
        estimated=kernel.estimated or (),
    )


def _join(
    by_name: Mapping[str, Sequence[tuple[Kernel, KernelRow]]], runs: Sequence[KernelRun]
) -> dict[KernelRow, list[KernelRun]]:
    """Group the runs under the row of the variant that ran, or under a new row if that is not known."""
    joined: defaultdict[KernelRow, list[KernelRun]] = defaultdict(list)
    others: dict[Hashable, KernelRow] = {}
    for run in runs:
        named = (by_name.get(run.name) or by_name.get(short_name(run.name), [])) if by_name else []
        candidates = _candidates(run, named) if named else []
        if len(candidates) == 1:
            joined[candidates[0]].append(run)
        else:
            # The same launch shape in several profiles, such as those of a job's hosts, is one row.
            key = (
                run.name,
                run.grid,
                run.block,
                run.registers,
                run.shared_bytes,
                run.arch,
                run.op,
                run.source_key,
            )
            if key not in others:
                ids = tuple(row.id or row.name for row in candidates)
                others[key] = KernelRow(run.name, ambiguous_with=ids or None)
            joined[others[key]].append(run)
    return joined


def _candidates(run: KernelRun, named: Sequence[tuple[Kernel, KernelRow]]) -> list[KernelRow]:
    if run.source_key:
        # Another key of the same form is another generated file, whatever the name says.
        same_source = [pair for pair in named if pair[0].source_key == run.source_key]
        named = same_source or [
            pair for pair in named if len(pair[0].source_key or "") != len(run.source_key)
        ]

    def fits(kernel: Kernel) -> bool:
        if not run.block or not kernel.num_warps:
            return True
        sizes = (kernel.warp_size,) if kernel.warp_size else (_DEFAULT_WARP_SIZE, 2 * _DEFAULT_WARP_SIZE)
        return any(run.block[0] == kernel.num_warps * size for size in sizes)

    fitting = [(kernel, row) for kernel, row in named if fits(kernel)]
    # A TORCH_TRACE log and a Triton trace both know an Inductor kernel; the compiled variant says more.
    rows = [row for kernel, row in fitting if kernel.hash] or [row for _, row in fitting]
    if len(rows) > 1 and run.label:
        entries = that_report_as(run.label, [row.entry for row in rows if row.entry])
        rows = [row for row in rows if row.entry in entries] or rows
    if len(rows) > 1 and run.shared_bytes is not None and None not in (row.shared_bytes for row in rows):
        rows = [row for row in rows if row.shared_bytes == run.shared_bytes] or rows
    return rows


def _add_timings(row: KernelRow, runs: Sequence[KernelRun]) -> None:
    first, *rest = runs
    row.timed_launches = sum(run.count for run in runs)
    row.launches = row.launches or row.timed_launches
    if timed := [run for run in runs if run.total_us is not None]:
        row.total_us = sum(run.total_us or 0 for run in timed)
        row.mean_us = row.total_us / max(1, sum(run.count for run in timed))
        row.min_us = min((run.min_us for run in timed if run.min_us is not None), default=None)
        row.max_us = max((run.max_us for run in timed if run.max_us is not None), default=None)
    for field in ("grid", "block", "registers", "shared_bytes", "arch", "op", "tensor_cores"):
        value = getattr(first, field)
        if value is not None and (not rest or all(getattr(run, field) == value for run in rest)):
            setattr(row, field, value)
            if field in row.estimated:
                row.estimated = tuple(name for name in row.estimated if name != field)
    answers = [run.launchers() for run in runs if run.launchers]
    launchers = [launcher for launcher in answers if launcher]
    row.launchers_unread = None in answers
    launched_at = tuple(dict.fromkeys(line for each in launchers for line in each.lines))
    row.sources = (users_lines(row.entry) if row.entry else ()) or launched_at
    row.op = row.op or ", ".join(dict.fromkeys(op for each in launchers for op in each.ops)) or None
    row.counters = summed_counters(run.counters for run in runs)
    row.origin = first.origin
    _add_means(row, runs)


def _add_means(row: KernelRow, runs: Sequence[KernelRun]) -> None:
    """Add what Nsight Compute measured, as the mean over all the launches."""
    means = {}
    for name in dict.fromkeys(name for run in runs for name in run.means or ()):
        measured = [(run.means[name], run.count) for run in runs if run.means and name in run.means]
        means[name] = sum(mean * count for mean, count in measured) / sum(count for _, count in measured)
    for name in ("occupancy_pct", "achieved_occupancy_pct", "compute_pct", "memory_pct"):
        if name in means:
            setattr(row, name, means.pop(name))
    row.means = means or None


def summed_counters(parts: Iterable[Mapping[str, float] | None]) -> Mapping[str, float] | None:
    totals: dict[str, float] = {}
    for part in filter(None, parts):
        totals |= {name: totals.get(name, 0) + value for name, value in part.items()}
    return totals or None


def _add_occupancy(row: KernelRow) -> None:
    threads = math.prod(row.block) if row.block else (row.num_warps or 0) * _DEFAULT_WARP_SIZE
    if result := occupancy(row.arch, threads, row.registers, row.shared_bytes):
        if row.occupancy_pct is not None and round(row.occupancy_pct) != round(result.percent):
            return  # A profiler has stated another figure, so our limiter is in doubt too.
        row.occupancy_pct = row.occupancy_pct or result.percent
        row.occupancy_limiter = result.limiter
        if "registers" in row.estimated:
            row.estimated += ("occupancy_pct",)


@lru_cache(maxsize=4096)
def short_name(name: str) -> str:
    """Drop a C++ function's namespaces and parameters. A generic one keeps what it was made to do."""
    name = demangled(name.removesuffix(".kd").removesuffix(" [clone .kd]"))
    if not name.startswith("void ") and "::" not in name and not name.endswith(")"):
        return name
    text = _ANONYMOUS.sub("", name[:_MAX_ANALYSED])
    if text.startswith(("std::enable_if<", "enable_if<")):  # a return type
        text = text.partition(">::type ")[2]
    bracket = _BRACKET.search(text)
    function = text[: bracket.start() if bracket else None].rpartition("::")[2].rpartition(" ")[2]
    if not function:
        return name
    if not bracket or bracket[0] != "<":
        return function
    words = _WORD.findall(text, bracket.end()) if _WRAPPER.fullmatch(function) else ()
    return f"{function}<{next((word for word in words if not _PLUMBING.fullmatch(word)), '')}…>"
