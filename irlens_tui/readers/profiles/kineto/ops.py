"""Sums the ops by name. Their own times are the host's; the GPU's time is that of what they launched."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from irlens_tui.model.records import Arithmetic, Compiled, OpGrouping, OpRun, Peaks
from irlens_tui.model.stack import Frame
from irlens_tui.readers.profiles.kineto.costs import op_cost
from irlens_tui.readers.profiles.kineto.gpus import Gpus
from irlens_tui.readers.profiles.kineto.kernels import kernel_name
from irlens_tui.readers.profiles.kineto.launchers import LaunchSites
from irlens_tui.readers.profiles.kineto.origins import op_origin
from irlens_tui.readers.profiles.kineto.timeline import Thread, Timeline, TorchOp
from irlens_tui.readers.profiles.spans import Closed

_REGION = re.compile(r"Torch-Compiled Region: (\d+/\d+)")
_DEEPEST_REPEAT = 200


@dataclass(slots=True)
class _Totals:
    """Of the calls that are alike."""

    longest_call: tuple[Thread, int]
    """Its thread, and its position there."""
    longest_ns: int = -1
    count: int = 0
    outermost: int = 0
    total_ns: int = 0
    self_ns: int = 0
    own_gpu_ns: int = 0
    gpu_ns: int = 0
    """With that of the ops inside."""
    calls_on_gpu: int = 0
    counters: Counter[str] = field(default_factory=Counter)


_Calls = tuple[TorchOp, Frame | None]


def op_runs(
    timeline: Timeline, gpus: Gpus, path: str, grouping: OpGrouping, places: Callable[[], LaunchSites]
) -> Iterator[OpRun]:
    totals: dict[_Calls, _Totals] = {}
    counted = {correlation: kernel.counters for correlation, kernel in timeline.counted_launches().items()}
    for thread in timeline.threads.values():
        _add_thread(totals, timeline, thread, counted, places().lines[thread] if grouping == "line" else None)
    groups: defaultdict[tuple[str, bool, str | None, Frame | None], dict[TorchOp, _Totals]] = defaultdict(
        dict
    )
    for (op, line), op_totals in totals.items():
        groups[op.name, op.is_annotation, _shapes(op) if grouping == "shape" else None, line][op] = op_totals
    peaks = {gpus[device].peaks for device in timeline.devices}
    # Beside a GPU, an op's time on the host may be only that of a launch, and would give a false rate.
    host_only = not (gpus or timeline.calls or timeline.gpu_ns)
    for (*_, shape, line), calls in groups.items():
        run = _run(calls, timeline, path, host_only, next(iter(peaks)) if len(peaks) == 1 else None)
        yield replace(run, shape=shape, source=line)


def _shapes(op: TorchOp) -> str | None:
    """Return the shapes of the op's tensor arguments, as in `[8,16] [16,32]`."""
    shapes = op.details.get("Input Dims")
    if not isinstance(shapes, list):
        return None
    return " ".join(str(shape).replace(" ", "") for shape in shapes if shape) or None


def _repeats(thread: Thread, spans: Sequence[Closed]) -> tuple[set[int], set[int]]:
    """Return the ops that lie inside an op of the same name, and those of them that are its only child.

    The call of an overload is such an only child.
    """
    labels = thread.ops.labels
    children = Counter(span.parent for span in spans)
    inside = set()
    overloads = set()
    names: list[tuple[int, str]] = []
    for at, parent, _, _ in reversed(spans):
        while names and names[-1][0] != parent:
            names.pop()
        label = labels[at]
        name = label.name if isinstance(label, TorchOp) else ""
        if name and any(name == outer for _, outer in names[-_DEEPEST_REPEAT:]):
            inside.add(at)
            if names[-1][1] == name and children[parent] == 1:
                overloads.add(at)
        names.append((at, name))
    return inside, overloads


def _add_thread(
    totals: dict[_Calls, _Totals],
    timeline: Timeline,
    thread: Thread,
    counted: Mapping[int, Mapping[str, float]],
    lines: Sequence[Frame | None] | None,
) -> None:
    spans = list(thread.ops.closing())
    inside_itself, overloads = _repeats(thread, spans)
    labels = thread.ops.labels
    # For the spans still open: the runtime calls that they made themselves, and all their GPU time so far.
    calls: defaultdict[int | None, list[int]] = defaultdict(list)
    in_calls_ns: Counter[int | None] = Counter()
    gpu_ns: Counter[int | None] = Counter()
    for at, parent, duration, own_ns in spans:
        op = labels[at]
        own_calls = calls.pop(at, [])
        waited = in_calls_ns.pop(at, 0)
        below = gpu_ns.pop(at, 0)
        if isinstance(op, int):
            calls[parent] += [op, *own_calls]
            in_calls_ns[parent] += own_ns + waited
            gpu_ns[parent] += below
            continue
        own_gpu = sum(timeline.gpu_ns.get(call, 0) for call in own_calls) if own_calls else 0
        on_gpu = own_gpu + below
        gpu_ns[parent] += on_gpu
        key = (op, lines[at] if lines else None)
        op_totals = totals.get(key) or totals.setdefault(key, _Totals((thread, at)))
        op_totals.self_ns += own_ns + waited
        op_totals.own_gpu_ns += own_gpu
        # torch's own table counts an overload's call once, and no time may be counted twice.
        op_totals.count += at not in overloads
        if at not in inside_itself:
            op_totals.outermost += 1
            op_totals.total_ns += duration
            op_totals.gpu_ns += on_gpu
            op_totals.calls_on_gpu += on_gpu > 0
        if (weight := on_gpu if timeline.gpu_ns else duration) > op_totals.longest_ns:
            op_totals.longest_ns = weight
            op_totals.longest_call = (thread, at)
        if counted:
            for call in own_calls:
                op_totals.counters.update(counted.get(call))


def _run(
    calls: Mapping[TorchOp, _Totals], timeline: Timeline, path: str, host_only: bool, peaks: Peaks | None
) -> OpRun:
    op = next(iter(calls))
    alike = calls.values()
    flops = []
    moved = []
    spent_ns = 0
    kinds: set[Arithmetic] = set()
    for call, call_totals in calls.items():
        times = call_totals.outermost if host_only else call_totals.calls_on_gpu
        if times and (cost := op_cost(call.name, call.details)):
            flops.append(None if cost.flops is None else cost.flops * times)
            moved.append(None if cost.bytes is None else cost.bytes * times)
            kinds.add(cost.arithmetic)
            spent_ns += call_totals.total_ns if host_only else call_totals.gpu_ns
    counters: Counter[str] = Counter()
    for call_totals in alike:
        counters.update(call_totals.counters)
    thread, position = max(alike, key=lambda call_totals: call_totals.longest_ns).longest_call
    return OpRun(
        op.name,
        sum(call_totals.count for call_totals in alike),
        sum(call_totals.total_ns for call_totals in alike) / 1e3,
        sum(call_totals.self_ns for call_totals in alike) / 1e3,
        op_name=op.name,
        kernel=kernel_name(op.name),
        type="annotation" if op.is_annotation else None,
        flops=_complete_sum(flops),
        bytes=_complete_sum(moved),
        cost_us=spent_ns / 1e3,
        device_us=sum(call_totals.own_gpu_ns for call_totals in alike) / 1e3 or None,
        estimated=bool(flops),
        peaks=peaks if flops else None,
        counters=dict(counters) or None,
        origin=partial(op_origin, timeline, path, thread, position),
        arithmetic=kinds.pop() if len(kinds) == 1 else "unknown",
        compiled=_compile_of(op.name),
    )


def _complete_sum(values: list[float | None]) -> float | None:
    return sum(value or 0 for value in values) if values and None not in values else None


def _compile_of(name: str) -> Compiled | None:
    region = _REGION.fullmatch(name)
    return Compiled(region[1].replace("/", "_")) if region else None
