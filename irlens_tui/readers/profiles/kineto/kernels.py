"""Groups kernel events by launch shape, in the first pass."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from irlens_tui.model.records import Dims, KernelRun, Launchers, Origin
from irlens_tui.readers.json_text import integer, mapping, string
from irlens_tui.readers.profiles.kineto.events import KinetoEvent
from irlens_tui.readers.profiles.kineto.gpu_work import COPIES, LATEST_US, LONGEST_US, GpuWork, span_of
from irlens_tui.readers.profiles.kineto.gpus import Gpus
from irlens_tui.readers.profiles.tensor_cores import uses_tensor_cores

KERNELS = ("kernel", "Kernel")
COUNTED_KERNEL = "cuda_profiler_range"
CALLS = ("cuda_runtime", "cuda_driver", "Runtime")
MARKERS = (
    b'"kernel',
    b'"Kernel"',
    b"profiler_range",
    b"emcpy",
    b"emset",
    b'"user_annotation',
    b"ProfilerStep",
    b"cpp_fused",
)
"""Each event used here holds one: ROCm's launch calls have `kernel`, Inductor's ops `kernel_hash`."""

_GRAPH_NUMBER = re.compile(r"^graph_\d+_")
_TELLING_OP = re.compile(r"ProfilerStep|(?:graph_\d+_)?cpp_fused\w*$")
"""A step's mark, or a kernel that Inductor generated for the CPU: `graph_0_cpp_fused_add_1`."""

NO_ID = -1


def kernel_name(label: str) -> str:
    """Drop the graph's number from what a profile calls a kernel: `graph_0_cpp_fused_add_1`."""
    return _GRAPH_NUMBER.sub("", label)


class _Shape(NamedTuple):
    grid: Dims | None = None
    block: Dims | None = None
    shared_bytes: int | None = None

    def filled(self, other: "_Shape | None") -> "_Shape":
        if other is None:
            return self
        shared = other.shared_bytes if self.shared_bytes is None else self.shared_bytes
        return _Shape(self.grid or other.grid, self.block or other.block, shared)


class _Row(NamedTuple):
    name: str
    shape: _Shape
    registers: int | None
    arch: str | None
    source_key: str | None


class KernelTable:
    def __init__(self) -> None:
        self.unusable = 0
        """Kernels and launch calls that lack a field, or have one of the wrong type."""
        self._launches: dict[tuple[Any, ...], array[float]] = {}
        """For each set of arguments, every launch's duration, correlation and op id, flattened."""
        self._call_shapes: dict[float, _Shape] = {}
        self._sources: dict[float, tuple[str, str]] = {}
        """The name and hash of the Inductor kernel that an op launches."""
        self.work = GpuWork()
        self._work_of: dict[tuple[Any, ...], array[float]] = {}
        """Where the times go of the launches with each set of arguments."""
        self._interned: dict[Any, Any] = {}
        self._on_cpu: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
        self._counted: dict[str, tuple[int, Counter[str]]] = {}

    def add(self, events: Iterable[KinetoEvent]) -> None:
        for event in events:
            category = event.get("cat")
            if category == "ac2g":  # the commonest here: two arrows for each launch
                continue
            if category == "cpu_op":
                if "kernel_hash" in mapping(event.get("args")):
                    self._add_inductor_op(event)
                elif _TELLING_OP.match(string(event.get("name"))):
                    self._add_telling_op(event)
            elif category in KERNELS:
                if event.get("ph") == "X":
                    self._add_kernel(event)
            elif category in CALLS:
                self._add_call(event)
            elif category in COPIES:
                self.work.add_copy(event)
            elif category in ("user_annotation", "Operator"):
                self.work.add_range(event)
            elif category == COUNTED_KERNEL:
                self._add_counted(event)

    def _add_kernel(self, event: KinetoEvent) -> None:
        get = mapping(event.get("args")).get
        try:
            name = event["name"]
            duration = event["dur"]
            if type(name) is not str or not 0 <= duration < LONGEST_US:
                self.unusable += 1
                return
            launch = array("d", (duration, get("correlation") or NO_ID, get("External id") or NO_ID))
            grid = tuple(get("grid") or ())
            block = tuple(get("block") or ())
            device = get("device")
            key = (name, grid, block, get("shared memory"), get("registers per thread"), device)
            if (known := self._launches.setdefault(key, launch)) is not launch:
                known += launch
            if isinstance(start := event.get("ts"), int | float) and abs(start) < LATEST_US:
                if (work := self._work_of.get(key)) is None:
                    work = self._work_of[key] = (
                        self.work.times.devices[integer(device)].kernels_like(name).values
                    )
                work.fromlist([start, start + duration, get("correlation") or math.nan])
        except (KeyError, TypeError, OverflowError):
            self.unusable += 1

    def _add_call(self, event: KinetoEvent) -> None:
        args = mapping(event.get("args"))
        try:
            if "correlation" in args and "ts" in event:
                self.work.launches.fromlist([event["ts"], args["correlation"]])
            if "grid" not in args:
                return
            key = grid, block, shared = tuple(args["grid"]), tuple(args["block"]), args.get("shared memory")
            if (shape := self._interned.get(key)) is None:
                # A call knows only the dynamic shared memory, so its 0 does not mean that none is used.
                shape = self._interned[key] = _Shape(_dims(grid), _dims(block), integer(shared) or None)
            self._call_shapes[args["correlation"]] = shape
        except (KeyError, TypeError, OverflowError):
            self.unusable += 1

    def _add_telling_op(self, event: KinetoEvent) -> None:
        if event["name"].startswith("ProfilerStep"):
            self.work.add_range(event)
        elif span_of(event):
            self._on_cpu[event["name"]].append(event["dur"])
        else:
            self.unusable += 1

    def _add_inductor_op(self, event: KinetoEvent) -> None:
        source = (string(event.get("name")), string(event["args"]["kernel_hash"]))
        if op := integer(event["args"].get("External id")):
            self._sources[op] = self._interned.setdefault(source, source)

    def _add_counted(self, event: KinetoEvent) -> None:
        name = string(event.get("name"))
        count, totals = self._counted.get(name) or (0, Counter())
        totals.update(counters_of(event))
        self._counted[name] = (count + 1, totals)

    def runs(
        self,
        gpus: Gpus,
        origin: Callable[[str, int], Origin],
        launchers: Callable[[Sequence[float]], Launchers | None],
    ) -> Iterator[KernelRun]:
        """Yield a run for each group of like launches.

        `origin` takes a kernel's name and the correlation id of its first launch. `launchers` takes the
        correlation ids of all its launches.
        """
        rows: dict[_Row, tuple[array[float], array[float]]] = {}
        for row, times, calls in self._completed(gpus):
            durations, correlations = rows.setdefault(row, (array("d"), array("d")))
            durations.extend(times)
            correlations.extend(calls)
        for row, (durations, correlations) in rows.items():
            yield KernelRun(
                row.name,
                len(durations),
                round(sum(durations), 3),
                min(durations),
                max(durations),
                row.shape.grid,
                row.shape.block,
                row.registers,
                row.shape.shared_bytes,
                row.arch,
                source_key=row.source_key,
                tensor_cores=uses_tensor_cores(row.name),
                origin=partial(origin, row.name, int(correlations[0])),
                launchers=partial(launchers, correlations),
            )
        for label, times_us in self._on_cpu.items():
            total = round(sum(times_us), 3)
            yield KernelRun(
                kernel_name(label), len(times_us), total, min(times_us), max(times_us), label=label
            )
        for name, (count, totals) in self._counted.items():
            # The `dur` of these events is the whole run divided evenly, not a measurement.
            yield KernelRun(
                name,
                count,
                None,
                None,
                None,
                arch=gpus[None].arch,
                tensor_cores=uses_tensor_cores(name),
                counters=dict(totals),
                origin=partial(origin, name, NO_ID),
            )

    def _completed(self, gpus: Gpus) -> Iterator[tuple[_Row, Sequence[float], Sequence[float]]]:
        """Add what only the launch calls and ops know to each group of launches, which may split it."""
        compiled = {name for name, _ in self._sources.values()}
        certain = self._certain_sources()
        for (name, grid, block, shared, registers, device), launches in self._launches.items():
            stated_shape = _Shape(_dims(grid), _dims(block), integer(shared))
            row = _Row(name, stated_shape, integer(registers), gpus[integer(device)].arch, None)
            if not self._call_shapes and name not in compiled:
                yield row, launches[::3], launches[1::3]
                continue
            parts: dict[tuple[_Shape | None, tuple[str, str] | None], tuple[list[float], list[float]]] = {}
            for duration, correlation, op in zip(launches[::3], launches[1::3], launches[2::3], strict=True):
                key = (self._call_shapes.get(correlation), self._sources.get(op))
                durations, correlations = parts.get(key) or parts.setdefault(key, ([], []))
                durations.append(duration)
                correlations.append(correlation)
            for (call, source), (durations, correlations) in parts.items():
                source_key = source[1] if source and source[0] == name else certain.get(name)
                yield (
                    row._replace(shape=stated_shape.filled(call), source_key=source_key or None),
                    durations,
                    correlations,
                )

    def _certain_sources(self) -> dict[str, str]:
        """Map a kernel's name to its source hash, if every launch has an op and they all give that hash.

        This serves the kernels that carry no op id.
        """
        launches: Counter[str] = Counter()
        for (name, *_), launch_values in self._launches.items():
            launches[name] += len(launch_values) // 3
        ops = Counter(self._sources.values())
        hashes = Counter(name for name, _ in ops)
        return {
            name: key for (name, key), count in ops.items() if hashes[name] == 1 and count == launches[name]
        }


def counters_of(event: KinetoEvent) -> dict[str, float]:
    """Return the event's hardware counters, whose names have the form `unit__metric`."""
    args = mapping(event.get("args"))
    return {name: value for name, value in args.items() if "__" in name and type(value) in (int, float)}


def _dims(value: object) -> Dims | None:
    return tuple(value) if isinstance(value, list | tuple) and {*map(type, value)} == {int} else None
