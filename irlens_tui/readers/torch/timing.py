"""The begin and end events of torch's compile phases, paired into spans."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import TraceError
from irlens_tui.model.program import Span
from irlens_tui.model.progress import report_progress
from irlens_tui.readers.json_text import loads, mapping, string
from irlens_tui.readers.torch.prefix import process_id
from irlens_tui.storage.source import Source

_MARK = b'] {"chromium_event"'
_PAYLOAD_END = re.compile(rb"\n[^\t]")
_WRITER = re.compile(rb" (\d{1,20}) \S+$")
"""The process id in `V1225 05:16:11.510000 4242 torch/_dynamo/utils.py:2350`."""
_LONGEST_EVENT = 1 << 24
_DEEPEST = 200
"""Real phases nest about 20 deep."""
_NO_COMPILE = "None"
"""The compile id of an event from a thread that is not compiling."""


class PhaseEvent(NamedTuple):
    pid: int | None
    offset: int
    fields: Mapping[str, Any]


class Outermost(NamedTuple):
    span: Span
    compile: str
    """As in `0/1`."""
    pid: int | None
    offset: int
    """Where in the log it ends."""


@dataclass(slots=True)
class _Open:
    name: str
    begin: PhaseEvent
    children: list[Outermost] = field(default_factory=list)


def logged_events(source: Source) -> Iterator[PhaseEvent]:
    """Yield the timing events of a log. An unreadable one is skipped, so its span shows as incomplete."""
    held = b""
    for block in source.blocks():
        checkpoint()
        report_progress(f"{block.end >> 20:,} MB of {source.name}")
        data = held + block.data
        base = block.offset - len(held)
        held = b""
        at = 0
        while (mark := data.find(_MARK, at)) >= 0:
            end = _PAYLOAD_END.search(data, mark)
            start = data.rfind(b"\n", 0, mark) + 1
            if end is None:  # It may go on in the next block.
                held = data[start:] if len(data) - start < _LONGEST_EVENT else b""
                break
            at = end.start()
            yield _event(data[start:at], base + start)
    if held:
        yield _event(held, block.end - len(held))


def _event(record: bytes, offset: int) -> PhaseEvent:
    prefix, _, rest = record.partition(_MARK)
    writer = _WRITER.search(prefix)
    try:
        fields = mapping(loads(rest.partition(b"\n")[2]))
    except ValueError:
        fields = {}
    return PhaseEvent(process_id(int(writer[1])) if writer else None, offset, fields)


def listed_events(source: Source) -> Iterator[PhaseEvent]:
    """Read the timing events from the one JSON list in which tlparse keeps them."""
    try:
        events = loads(source.read_all())
    except ValueError as error:
        raise TraceError(f"{source.path}: not valid JSON ({error})") from error
    return (PhaseEvent(None, 0, mapping(event)) for event in (events if isinstance(events, list) else ()))


def outermost_spans(events: Iterable[PhaseEvent]) -> Iterator[Outermost]:
    timelines: defaultdict[Hashable, _Timeline] = defaultdict(_Timeline)
    for event in events:
        fields = event.fields
        time = fields.get("ts")
        if not isinstance(time, int | float) or not math.isfinite(time):
            continue
        timeline = timelines[event.pid, str(fields.get("pid")), str(fields.get("tid"))]
        if fields.get("ph") == "B":
            yield from timeline.begin(_Open(string(fields.get("name")), event))
        elif fields.get("ph") == "E":
            yield from timeline.end(string(fields.get("name")), event)
    for timeline in timelines.values():
        for opened in (*timeline.stack, *timeline.in_background):
            yield from _without_end(opened)


class _Timeline:
    """Nests the phases of one process. torch logs all its threads as thread 0."""

    def __init__(self) -> None:
        self.stack: list[_Open] = []
        self.in_background: list[_Open] = []
        """Phases that a compile runs in other threads, such as `compile_file`. They do not nest."""
        self._counted_until = -math.inf

    def begin(self, opened: _Open) -> Iterator[Outermost]:
        phases = self.stack
        if _compile_of(opened.begin) == _NO_COMPILE and self._is_compiling():
            phases = self.in_background
        else:
            self._counted_until = opened.begin.fields["ts"]
        if len(phases) >= _DEEPEST:
            yield from _without_end(phases.pop(0))
        phases.append(opened)

    def _is_compiling(self) -> bool:
        return any(_compile_of(opened.begin) != _NO_COMPILE for opened in self.stack)

    def end(self, name: str, event: PhaseEvent) -> Iterator[Outermost]:
        time = event.fields["ts"]
        earliest = next((opened for opened in self.in_background if opened.name == name), None)
        if earliest and _compile_of(event) == _NO_COMPILE:
            self.in_background.remove(earliest)
            # Only the time that no other phase has had counts, so that the self times add up.
            start = max(earliest.begin.fields["ts"], self._counted_until)
            ended = Outermost(Span(name, max(0, time - start), ()), _NO_COMPILE, event.pid, event.offset)
        elif any(opened.name == name for opened in self.stack):
            ended = _close(self.stack, name, event)
        else:
            return
        self._counted_until = time
        if self.stack:
            self.stack[-1].children.append(ended)
        else:
            yield ended


def _close(stack: list[_Open], name: str, end: PhaseEvent) -> Outermost:
    opened = stack.pop()
    while opened.name != name:
        stack[-1].children += _without_end(opened)
        opened = stack.pop()
    children = [child.span for child in opened.children]
    span = Span(name, max(0, end.fields["ts"] - opened.begin.fields["ts"]), children)
    return Outermost(span, _compile_of(opened.begin), end.pid, end.offset)


def _without_end(opened: _Open) -> list[Outermost]:
    """Close a span that never ended. What followed may belong to later compiles, so it stands beside it."""
    offset = opened.children[0].offset if opened.children else opened.begin.offset
    unended = Outermost(Span(opened.name, None, ()), _compile_of(opened.begin), opened.begin.pid, offset)
    return [unended, *opened.children]


def _compile_of(event: PhaseEvent) -> str:
    return string(mapping(event.fields.get("args")).get("compile_id"))
