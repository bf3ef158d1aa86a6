"""The op and the user's line behind every launch and op, found in one sweep of each thread."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.gpu_time import Gap
from irlens_tui.model.records import Launchers
from irlens_tui.model.stack import Frame, innermost_user_frame
from irlens_tui.readers.json_text import string
from irlens_tui.readers.profiles.kineto.events import KinetoEvent
from irlens_tui.readers.profiles.kineto.gpu_work import span_of
from irlens_tui.readers.profiles.kineto.kernels import CALLS
from irlens_tui.readers.profiles.kineto.origins import frame_named
from irlens_tui.readers.profiles.kineto.timeline import Thread, Timeline, TorchOp
from irlens_tui.readers.profiles.spans import Spans
from irlens_tui.readers.profiles.time_split import HostSpan

_ON_HOST = ("cpu_op", "Operator", "user_annotation", *CALLS)
_GENERATED_MODULE = re.compile(r"(?:^|/)c[a-z2-7]{51}\.py$")
"""Inductor names the modules that it writes by a hash."""


def _users_frame(name: str) -> Frame | None:
    frame = frame_named(name)
    return None if frame.is_library or _GENERATED_MODULE.search(frame.file) else frame


def host_spans(stream: Iterable[Sequence[KinetoEvent]], gaps: Sequence[Gap]) -> Iterator[HostSpan]:
    """Yield the user's functions, the ops and the calls that are long enough to explain a gap."""
    shortest = min((gap.duration_us for gap in gaps), default=0) / 2
    for events in stream:
        checkpoint()
        for event in events:
            span = span_of(event)
            if span is None or span[1] - span[0] < shortest:
                continue
            thread = str(event.get("tid"))
            name = string(event.get("name"))
            if event.get("cat") in _ON_HOST:
                yield HostSpan(thread, *span, name)
            elif event.get("cat") == "python_function" and (frame := _users_frame(name)):
                yield HostSpan(thread, *span, f"{frame.file_and_line} {frame.function}", is_users=True)


class LaunchSites:
    """The op and the user's line of each span, by thread and position among its ops."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._frames: dict[str, Frame | None] = {}
        self._user_frames = {thread: self._user_frames_of(thread) for thread in timeline.threads.values()}
        self.ops: dict[Thread, list[TorchOp | None]] = {}
        """The innermost op around each span. An annotation is none."""
        self.lines: dict[Thread, list[Frame | None]] = {}
        for thread, frames in self._user_frames.items():
            self.lines[thread] = frames.innermost_at(thread.ops.starts)
        for thread in self._user_frames:
            self._inherit(thread)

    def _user_frame(self, name: str) -> Frame | None:
        if name not in self._frames:
            self._frames[name] = _users_frame(name)
        return self._frames[name]

    def _user_frames_of(self, thread: Thread) -> Spans[Frame]:
        frames = thread.frames
        user_frames = Spans[Frame]()
        for start, end, name in zip(frames.starts, frames.ends, frames.labels, strict=True):
            if frame := self._user_frame(name):
                user_frames.add(start, end, frame)
        return user_frames

    def _inherit(self, thread: Thread) -> None:
        """Give each backward op, and the ops inside it, the source line of its forward op."""
        labels = thread.ops.labels
        lines = self.lines[thread]
        ops: list[TorchOp | None] = [None] * len(labels)
        inherits = [False] * len(labels)
        for at, parent in reversed([(span.position, span.parent) for span in thread.ops.closing()]):
            label = labels[at]
            ops[at] = label if isinstance(label, TorchOp) and not label.is_annotation else None
            if parent is not None:
                ops[at] = ops[at] or ops[parent]
            if inherited := self._inherited_line(thread, at):
                lines[at] = inherited
                inherits[at] = True
            elif parent is not None and inherits[parent]:
                lines[at] = lines[parent]
                inherits[at] = True
        self.ops[thread] = ops

    def _inherited_line(self, thread: Thread, at: int) -> Frame | None:
        label = thread.ops.labels[at]
        if not isinstance(label, TorchOp):
            return None
        if label.call_stack:  # Until 2022 an op carried its stack, innermost first.
            return innermost_user_frame(map(frame_named, reversed(label.call_stack.split(";"))))
        forward = self._timeline.forward_position(thread, thread.ops.starts[at])
        if forward is None:
            return None
        forward_thread, position = forward
        return self.lines[forward_thread][position]

    def launchers(self, correlations: Iterable[float]) -> Launchers:
        ops: Counter[str] = Counter()
        lines: Counter[Frame] = Counter()
        for thread, at in self._calls(correlations):
            if op := self.ops[thread][at]:
                ops[op.name] += 1
            if line := self.lines[thread][at]:
                lines[line] += 1
        return Launchers(tuple(op for op, _ in ops.most_common()), tuple(at for at, _ in lines.most_common()))

    def _calls(self, correlations: Iterable[float]) -> Iterator[tuple[Thread, int]]:
        checkpoint()
        for correlation in correlations:
            if call := self._timeline.calls.get(int(correlation)):
                _, thread, position = call
                yield thread, position
