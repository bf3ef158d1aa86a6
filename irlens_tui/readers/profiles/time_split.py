"""Collects what each GPU did when, and splits its time into compute, communication, copies and idling."""

import heapq
import math
import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from functools import lru_cache, partial
from itertools import accumulate, chain, compress
from operator import gt, sub
from typing import NamedTuple

from irlens_tui.model.gpu_time import Copies, Gap, GpuTime, Phase, Split

_COMMUNICATION = re.compile(
    r"""(?<![a-z_])(?:
        nccl | rccl | msccl
        | (?:multimem|one_shot|two_shot)_all_(?:reduce|gather)_kernel  # PyTorch's symmetric memory
        | cross_device_reduce_  # vLLM, SGLang and AITER
        | allreduce_fusion_kernel  # TensorRT-LLM and FlashInfer
    )""",
    re.IGNORECASE | re.VERBOSE,
)
"""`ncclDevKernel_AllReduce_Sum_f32`, but not `triton_fused_nccl_prologue` or `triton_fused_all_reduce_0`."""
_STEP = re.compile(
    r"(?:ProfilerStep|(?:train[ _]?)?(?:step|iter(?:ation)?))[ _#:=-]*(\d{1,15})", re.IGNORECASE
)
"""`ProfilerStep#12`, `step 12` or `iteration_12`"""
_DIRECTION = re.compile(r"(?<![A-Z])([HDPA])(?:to|2)([HDPA])(?![a-z])")
"""`Memcpy HtoD (Pageable -> Device)` or `MemcpyH2D`"""
_PLACES = {"H": "host", "D": "device", "P": "peer", "A": "array"}
_GAPS_KEPT = 5
_PHASES_KEPT = 20


class HostSpan(NamedTuple):
    """A call on the host."""

    thread: Hashable
    start: float
    end: float
    name: str
    is_users: bool = False
    """It is a function in the user's own code."""


HostSpans = Callable[[Sequence[Gap], Set[Hashable]], Iterable[HostSpan]]
"""Yields at least the calls that overlap one of the gaps, in the processes that use the GPU."""
FirstLaunches = Callable[[Sequence[float]], Sequence[float]]
"""Gives for each of some rising times the `order` of the first launch at that time or later."""
_Range = tuple[float, float]


@lru_cache(maxsize=4096)
def is_communication(kernel_name: str) -> bool:
    return _COMMUNICATION.search(kernel_name) is not None


def step_number(range_name: str) -> int | None:
    step = _STEP.fullmatch(range_name)
    return int(step[1]) if step else None


@lru_cache(maxsize=256)
def copy_direction(description: str) -> str:
    """Word a copy from what a profiler calls it, such as `Memcpy HtoD (Pageable -> Device)`."""
    if "memset" in description.lower():
        return "memset"
    places = _DIRECTION.search(description)
    direction = f"{_PLACES[places[1]]} to {_PLACES[places[2]]}" if places else "other"
    return f"{direction}, pageable" if "pageable" in description.lower() else direction


class Work:
    """Kernels or copies of one kind on one GPU. There can be millions, so they are kept in one array."""

    def __init__(self) -> None:
        self.values = array("d")
        """Each one's start, end and order. The order grows with the time of the launch, and may be NaN."""

    @property
    def starts(self) -> Sequence[float]:
        return self.values[::3]

    @property
    def ends(self) -> Sequence[float]:
        return self.values[1::3]


class DeviceWork:
    def __init__(self) -> None:
        self.compute = Work()
        self.communication = Work()
        self.copy = Work()
        self.copies: dict[str, Copies] = {}
        self.processes: set[Hashable] = {None}
        """Those whose ranges are about this GPU."""

    def kernels_like(self, name: str) -> Work:
        return self.communication if is_communication(name) else self.compute

    def add_copy(self, description: str, size: int | None, start: float, end: float, order: float) -> None:
        self.copy.values.fromlist([start, end, order])
        direction = copy_direction(description)
        known = self.copies.get(direction) or Copies(direction, 0, 0, 0)
        moved = None if size is None or known.bytes is None else known.bytes + size
        self.copies[direction] = Copies(direction, known.copies + 1, moved, known.total_us + end - start)


class GpuTimes:
    """A reader fills it while it reads the kernels. Times are microseconds on one clock."""

    def __init__(self) -> None:
        self.devices: defaultdict[int | None, DeviceWork] = defaultdict(DeviceWork)
        self._ranges: defaultdict[tuple[Hashable, int | str], list[_Range]] = defaultdict(list)

    def add_range(self, name: str, start: float, end: float, process: Hashable = None) -> None:
        """Note an annotated range of the host. One that is named like `ProfilerStep#3` marks a step."""
        step = step_number(name)
        self._ranges[process, name if step is None else step].append((start, end))

    def records(
        self,
        path: str,
        host_spans: HostSpans,
        is_host_quick: bool = True,
        first_launches: FirstLaunches = lambda times: times,
    ) -> Iterator[GpuTime]:
        for device, work in sorted(self.devices.items(), key=lambda item: item[0] or 0):
            timeline = _Timeline(work)
            if timeline.end <= timeline.start:
                continue
            ranges = _as_on_gpu(self._ranges_of(work), work, first_launches)
            steps = sorted((step, spans) for step, spans in ranges.items() if isinstance(step, int))
            yield GpuTime(
                path,
                device,
                timeline.start,
                timeline.split([(timeline.start, timeline.end)]),
                [(step, timeline.split(spans)) for step, spans in steps],
                _longest_phases(ranges, timeline),
                sorted(work.copies.values(), key=lambda copies: -copies.total_us),
                len(timeline.gaps),
                timeline.longest_gaps(),
                partial(_host_calls, host_spans, work.processes),
                is_host_quick,
            )

    def _ranges_of(self, work: DeviceWork) -> dict[int | str, list[_Range]]:
        ranges: defaultdict[int | str, list[_Range]] = defaultdict(list)
        for (process, name), spans in self._ranges.items():
            if process in work.processes:
                ranges[name] += spans
        return ranges


class _Union:
    """The times at which at least one of some intervals runs, as disjoint intervals in rising order."""

    def __init__(self, starts: Iterable[float], ends: Iterable[float]) -> None:
        all_starts = array("d", sorted(starts))
        all_ends = array("d", sorted(ends))
        # Streams overlap. There is a gap only where as many intervals have ended as have begun.
        is_gap = bytes(map(gt, all_starts[1:], all_ends))
        self.starts = array("d", compress(all_starts, b"\1" + is_gap))
        self.ends = array("d", compress(all_ends, is_gap + b"\1"))
        self._covered = array("d", accumulate(map(sub, self.ends, self.starts), initial=0))

    def including(self, work: Work) -> "_Union":
        return _Union(chain(self.starts, work.starts), chain(self.ends, work.ends)) if work.values else self

    def within(self, start: float, end: float) -> float:
        return self._before(end) - self._before(start)

    def _before(self, time: float) -> float:
        begun = bisect_right(self.starts, time)
        return self._covered[begun] - max(0, self.ends[begun - 1] - time) if begun else 0


class _Timeline:
    def __init__(self, work: DeviceWork) -> None:
        self._compute = _Union(work.compute.starts, work.compute.ends)
        self._communication = _Union(work.communication.starts, work.communication.ends)
        self._kernels = self._compute.including(work.communication)
        self._busy = busy = self._kernels.including(work.copy)
        self.start = busy.starts[0] if busy.starts else 0
        self.end = busy.ends[-1] if busy.ends else 0
        self.gaps = array("d", map(sub, busy.starts[1:], busy.ends))

    def longest_gaps(self) -> list[Gap]:
        longest = heapq.nlargest(_GAPS_KEPT, range(len(self.gaps)), key=self.gaps.__getitem__)
        return [Gap(self._busy.ends[at], self._busy.starts[at + 1]) for at in longest]

    def split(self, ranges: Sequence[_Range]) -> Split:
        """Split the time in the ranges. Where they overlap, it counts once."""
        merged = _Union((start for start, _ in ranges), (end for _, end in ranges))
        spans = list(zip(merged.starts, merged.ends, strict=True))
        wall = sum(end - start for start, end in spans)
        compute, communication, kernels, busy = (
            sum(union.within(*span) for span in spans)
            for union in (self._compute, self._communication, self._kernels, self._busy)
        )
        overlap = compute + communication - kernels
        longest_gap = max(self._longest_gap(*span) for span in spans)
        times = (wall, compute, kernels - compute, busy - kernels, wall - busy, overlap, longest_gap)
        return Split(*(max(0.0, round(time, 3)) for time in times))

    def _longest_gap(self, start: float, end: float) -> float:
        first = bisect_right(self._busy.ends, start)
        last = bisect_left(self._busy.starts, end) - 1
        if first > last:
            return end - start
        at_edges = (self._busy.starts[first] - start, end - self._busy.ends[last])
        return max(*at_edges, max(self.gaps[first:last], default=0))


def _longest_phases(ranges: dict[int | str, list[_Range]], timeline: _Timeline) -> list[Phase]:
    """Split only the longest phases, since a job may give each of a million ranges its own name."""
    lengths = {
        name: sum(end - start for start, end in spans)
        for name, spans in ranges.items()
        if isinstance(name, str)
    }
    longest = heapq.nlargest(_PHASES_KEPT, filter(lengths.get, lengths), key=lengths.__getitem__)
    phases = [Phase(name, len(ranges[name]), timeline.split(ranges[name])) for name in longest]
    return sorted(phases, key=lambda phase: -phase.split.wall_us)


def _as_on_gpu(
    ranges: dict[int | str, list[_Range]], work: DeviceWork, first_launches: FirstLaunches
) -> dict[int | str, list[_Range]]:
    """Move each end of a host's range on to when the GPU has finished all that was launched before it.

    The host runs ahead of a busy GPU, so its own times would give a step's kernels to the next step.
    """
    times = sorted({time for spans in ranges.values() for span in spans for time in span})
    if not times:
        return {}
    orders = first_launches(times)
    latest_ends = [-math.inf] * (len(times) + 1)
    for kind in (work.compute, work.communication, work.copy):
        for end, order in zip(kind.ends, kind.values[2::3], strict=True):
            place = bisect_right(orders, order)  # NaN goes to the end, where it moves no time.
            if end > latest_ends[place]:
                latest_ends[place] = end
    moved = dict(zip(times, map(max, times, accumulate(latest_ends, max)), strict=False))
    return {name: [(moved[start], moved[end]) for start, end in spans] for name, spans in ranges.items()}


def _host_calls(host_spans: HostSpans, processes: Set[Hashable], gaps: Sequence[Gap]) -> list[list[str]]:
    """Name for each gap the calls that last through half of it, on the thread that tells the most."""
    by_thread: list[defaultdict[Hashable, list[HostSpan]]] = [defaultdict(list) for _ in gaps]
    for call in host_spans(gaps, processes):
        for gap, calls in zip(gaps, by_thread, strict=True):
            if 2 * (min(call.end, gap.end_us) - max(call.start, gap.start_us)) >= gap.duration_us:
                calls[call.thread].append(call)
    return [_innermost(calls.values()) for calls in by_thread]


def _innermost(threads: Iterable[Sequence[HostSpan]]) -> list[str]:
    """Name the user's innermost function and the two innermost other calls, outermost first."""
    stacks = [sorted(calls, key=lambda call: call.start - call.end) for calls in threads]
    # A thread that only waits is in one long call, so the shortest call fits the gap best.
    stack = min(stacks, key=lambda calls: calls[-1].end - calls[-1].start, default=[])
    users = [call for call in stack if call.is_users]
    others = [call for call in stack if not call.is_users]
    return list(dict.fromkeys(call.name for call in stack if call in (*users[-1:], *others[-2:])))
