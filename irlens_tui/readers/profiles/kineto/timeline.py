"""What the second pass keeps of every event: enough for the ops, and for any row's stack."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from irlens_tui.readers.json_text import integer, mapping, string
from irlens_tui.readers.profiles.kineto.events import KinetoEvent
from irlens_tui.readers.profiles.kineto.gpu_work import COPIES, LATEST_US, LONGEST_US
from irlens_tui.readers.profiles.kineto.kernels import CALLS, COUNTED_KERNEL, KERNELS, counters_of
from irlens_tui.readers.profiles.spans import Spans

_OPS = ("cpu_op", "Operator", "user_annotation")
_ON_GPU = (*KERNELS, *COPIES)
_OP_DETAILS = ("Input Dims", "Input type", "kernel_file", "kernel_kwargs", "kernel_flop", "kernel_num_gb")
_ROUNDING_NS = 1000


class TorchOp(NamedTuple):
    """Shared by all calls that are alike."""

    name: str
    is_annotation: bool
    packed_details: bytes
    call_stack: str

    @property
    def details(self) -> dict[str, Any]:
        values = orjson.loads(self.packed_details)
        return {name: value for name, value in zip(_OP_DETAILS, values, strict=True) if value is not None}


@dataclass(eq=False)
class Thread:
    ops: Spans[TorchOp | int] = field(default_factory=lambda: Spans(_ROUNDING_NS))
    """Calls into the GPU runtime are here too, as their correlation ids."""
    frames: Spans[str] = field(default_factory=Spans)
    _by_start: dict[int, int] = field(default_factory=dict)

    def position_starting(self, start: int) -> int | None:
        """Call it only once all events have been added."""
        self._by_start = self._by_start or {time: at for at, time in enumerate(self.ops.starts)}
        return self._by_start.get(start)


class Moment(NamedTuple):
    thread: Thread
    start: int
    end: int


class CountedKernel(NamedTuple):
    start: int
    name: str
    counters: Mapping[str, float]


class Timeline:
    """Times are nanoseconds."""

    def __init__(self) -> None:
        self.threads: defaultdict[tuple[str, str], Thread] = defaultdict(Thread)
        self.calls: dict[int, tuple[str, Thread, int]] = {}
        """By correlation: the runtime function, and its position among its thread's ops."""
        self.gpu_ns: defaultdict[int, int] = defaultdict(int)
        self.devices: set[int | None] = set()
        self.untimed = 0
        self._counted: list[CountedKernel] = []
        self._forward: dict[int | None, Moment] = {}
        self._backward: dict[tuple[Thread, int], int | None] = {}
        self._interned: dict[Any, Any] = {}

    def add(self, events: Iterable[KinetoEvent]) -> None:
        for event in events:
            category = event.get("cat")
            phase = event.get("ph")
            if phase != "X" and category != "fwdbwd":
                continue
            start = _nanoseconds(event.get("ts"), LATEST_US)
            duration = _nanoseconds(event.get("dur", 0), LONGEST_US)
            if start is None or duration is None:
                self.untimed += 1
                continue
            name = self._shared(string(event.get("name")))
            args = mapping(event.get("args"))
            if category == "python_function":
                self._thread(event).frames.add(start, start + duration, name)
            elif category in _OPS:
                stack = self._shared(string(args.get("Call stack")))
                op = TorchOp(name, category == "user_annotation", _packed(args), stack)
                self._thread(event).ops.add(start, start + duration, self._shared(op))
            elif category in CALLS and (correlation := integer(args.get("correlation"))) is not None:
                thread = self._thread(event)
                self.calls[correlation] = (name, thread, len(thread.ops.labels))
                thread.ops.add(start, start + duration, correlation)
            elif category in _ON_GPU:
                self.gpu_ns[integer(args.get("correlation")) or 0] += duration
                self.devices.add(integer(args.get("device")))
            elif category == COUNTED_KERNEL:
                self._counted.append(CountedKernel(start, name, counters_of(event)))
            elif category == "fwdbwd" and phase == "s":
                self._forward[integer(event.get("id"))] = Moment(self._thread(event), start, start)
            elif category == "fwdbwd":
                self._backward[self._thread(event), start] = integer(event.get("id"))

    def _shared(self, value: Any) -> Any:
        return self._interned.setdefault(value, value)

    def _thread(self, event: KinetoEvent) -> Thread:
        return self.threads[str(event.get("pid")), str(event.get("tid"))]

    def forward_of(self, thread: Thread, start: int) -> Moment | None:
        """Return when the forward op ran, given the start of the op that computes its gradient."""
        link = self._backward.get((thread, start))
        return None if link is None else self._forward.get(link)

    def forward_position(self, thread: Thread, start: int) -> tuple[Thread, int] | None:
        """Return the thread and position of the op that `forward_of` finds."""
        forward = self.forward_of(thread, start)
        position = forward.thread.position_starting(forward.start) if forward else None
        return None if forward is None or position is None else (forward.thread, position)

    def counted_launches(self) -> dict[int, CountedKernel]:
        """Pair the kernels that have counters with their launch calls, by order, if they are as many.

        Such kernels carry no correlation id.
        """
        if not self._counted:
            return {}
        launches = sorted(
            (thread.ops.starts[at], correlation)
            for correlation, (name, thread, at) in self.calls.items()
            if "Launch" in name and "Kernel" in name
        )
        if len(launches) != len(self._counted):
            return {}
        kernels = sorted(self._counted, key=lambda kernel: kernel.start)
        return {correlation: kernel for (_, correlation), kernel in zip(launches, kernels, strict=True)}


def _nanoseconds(microseconds: Any, limit: float) -> int | None:
    if type(microseconds) not in (int, float) or not 0 <= microseconds < limit:
        return None
    # Multiplying all of an epoch-sized float would round it by more than its own precision.
    whole = int(microseconds)
    return whole * 1000 + int((microseconds - whole) * 1000 + 0.5)


def _packed(args: Mapping[str, Any]) -> bytes:
    """Pack an op's details into bytes, which are hashable and small, unlike the lists."""
    try:
        return orjson.dumps([*map(args.get, _OP_DETAILS)])
    except orjson.JSONEncodeError:  # nested too deeply to be shapes
        return _packed({})
