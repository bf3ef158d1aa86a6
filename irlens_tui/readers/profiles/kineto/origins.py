"""The ops and the Python stack around a launch, found by time: `External id` is wrong in some years."""

import re
from collections.abc import Sequence

from irlens_tui.model.records import Origin
from irlens_tui.model.stack import Frame, Stack
from irlens_tui.readers.profiles.kineto.timeline import Moment, Thread, Timeline, TorchOp

_FRAME = re.compile(r"(.*?)\((\d{1,9})\): (.*)", re.DOTALL)
"""`train.py(14): forward`"""
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_COUNTS_THREADS = ("hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel")
_NO_STACK = "No Python stack was recorded here. Profile with with_stack=True to get one."


def kernel_origin(timeline: Timeline, path: str, name: str, correlation: int) -> Origin:
    if correlation not in timeline.calls:
        counted = timeline.counted_launches().items()
        correlation = next((launch for launch, kernel in counted if kernel.name == name), correlation)
    if correlation not in timeline.calls:
        return Origin({"profile": path, "launched by": "a call that is not in the profile"})
    call, thread, position = timeline.calls[correlation]
    details = {"profile": path, "launched by": call}
    if call in _COUNTS_THREADS:
        details["note"] = "this call's grid appears to count threads, not blocks"
    return _origin(timeline, details, _moment(thread, position), "First launch")


def op_origin(timeline: Timeline, path: str, thread: Thread, position: int) -> Origin:
    return _origin(timeline, {"profile": path}, _moment(thread, position), "Longest call", position)


def _moment(thread: Thread, position: int) -> Moment:
    return Moment(thread, thread.ops.starts[position], thread.ops.ends[position])


def _origin(
    timeline: Timeline, known: dict[str, str], moment: Moment, title: str, innermost: int | None = None
) -> Origin:
    spans = moment.thread.ops
    positions = spans.around(moment.start, moment.end)
    if innermost is not None:  # An op inside it can have the very same times.
        del positions[positions.index(innermost) + 1 :]
    ops = _ops(moment.thread, positions)
    details: dict[str, object] = dict(known)
    if ops:
        details |= {"op": ops[-1].name, "enclosing ops": [op.name for op in ops], **ops[-1].details}
    stacks = [Stack(title, _frames(moment, ops))]
    links = (timeline.forward_of(moment.thread, spans.starts[at]) for at in reversed(positions))
    if forward := next(filter(None, links), None):
        forward_ops = _ops(forward.thread, forward.thread.ops.around(forward.start, forward.end))
        details["forward op"] = forward_ops[-1].name if forward_ops else None
        stacks.append(Stack("Its forward op", _frames(forward, forward_ops)))
    return Origin(details, [stack for stack in stacks if stack.frames] or [Stack(title, (), _NO_STACK)])


def _ops(thread: Thread, positions: Sequence[int]) -> list[TorchOp]:
    return [op for at in positions if isinstance(op := thread.ops.labels[at], TorchOp)]


def _frames(moment: Moment, ops: Sequence[TorchOp]) -> tuple[Frame, ...]:
    frames = moment.thread.frames
    names = [frames.labels[at] for at in frames.around(moment.start, moment.end)]
    if not names:
        names = next((op.call_stack for op in reversed(ops) if op.call_stack), "").split(";")[::-1]
    return tuple(frame_named(name) for name in names if name)


def frame_named(name: str) -> Frame:
    place = _FRAME.match(name)
    return Frame(place[1], int(place[2]), place[3]) if place else Frame("", None, _ADDRESS.sub("", name))
