"""Streams the events out of the file, whatever its line layout, and goes on after damage."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, Literal

import orjson

from irlens_tui.model.problem import Problem
from irlens_tui.model.wording import plural
from irlens_tui.readers.profiles.kineto.repair import repaired
from irlens_tui.storage.source import Source

KinetoEvent = dict[str, Any]
EventFault = Literal["repaired", "lost", "lost or huge", "too deep", "too large", "cut off"]

_PIECE = 1 << 16
"""Events parsed at once. What they become still fits the processor's cache, which doubles the speed."""
_ALWAYS_PARSED = 4 << 20
"""So that a small file's every fault is reported at once."""
_OVERLAP = 4096
_LONGEST_REPAIRED = 1 << 20
_RESCUES = 4
_DEEPEST = 1000

_EVENT_START = rb'\{\s*"(?:ph|name|cat|args|bp|dur|id|pid|tid|ts)"\s*:'
"""`{"ph":`, or any other key that an event may start with."""
_LIST_END = rb'\]\s*(?:,\s*"|\}|\Z)'
"""`], "traceName"` or `]}`"""
_START = re.compile(_EVENT_START)
_END = re.compile(rb"\}(?=\s*(?:%b|,\s*(?:%b|%b)))" % (_LIST_END, _EVENT_START, _LIST_END))
"""The brace that closes an event, as in `}, {"ph":` or `}]}`."""
_CLOSING = re.compile(_LIST_END)
_OPENING = re.compile(rb'"traceEvents"\s*:\s*\[|\{(?=\s*"ph"\s*:)')
"""`"traceEvents": [`, or failing that the first `{"ph":`."""
_THROUGH_NAME_LINE = re.compile(rb'\{[ \t\r]*\n[^{}]{0,200}?"name"\s*:\s*"[^\n]*[^}\s],(?=[ \t\r]*\n)')
"""In torch's own layout an event spans several lines, and none starts or ends on the line of a name."""
_BARE_LIST = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[")
_CONTENT = re.compile(rb"[^\s,]")
_BRACKET = re.compile(rb"[\[\]{}]")
_DEVICES = re.compile(rb'"(?:device|compute)Properties"\s*:\s*')
_DECODER = json.JSONDecoder(strict=False)


class Faults:
    """Shared by the passes over one file, so that each fault is told once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._known: set[int] = set()
        self._fresh: dict[EventFault, list[int]] = {}

    def add(self, fault: EventFault, offset: int) -> None:
        if offset not in self._known:
            self._known.add(offset)
            self._fresh.setdefault(fault, []).append(offset)

    def news(self) -> list[Problem]:
        fresh = self._fresh
        self._fresh = {}
        return [
            self._source.problem(self._message(fault, len(offsets)), offsets[0], fault != "repaired")
            for fault, offsets in sorted(fresh.items(), key=lambda item: item[1][0])
        ]

    def _message(self, fault: EventFault, count: int) -> str:
        events = plural(count, "event")
        return {
            "repaired": f"{events} had invalid JSON, which was repaired",
            "lost": f"damaged events were left out in {plural(count, 'place')}",
            "lost or huge": f"{events} of many megabytes left out: damaged, or too much for the memory",
            "too deep": f"{events} left out: nested too deeply",
            "too large": f"{events} left out: {self._source.too_large()}",
            "cut off": "the profile is cut off here; only the events before this are counted",
        }[fault]


class EventStream:
    """One pass over the file."""

    def __init__(self, source: Source, faults: Faults, markers: Sequence[bytes] = ()) -> None:
        """Prepare to read the events.

        If `markers` are given, pieces that hold none of them may be skipped.
        """
        self.devices: list[Any] = []
        """Complete only at the end, since the key may come after the events."""
        self._chunks = source.chunks()
        self._limit = source.options.max_record_bytes
        self._faults = faults
        self._markers = markers
        self._data = bytearray()
        """The unread input. Deleting from its front is cheap."""
        self.offset = 0
        self._careful_until = 0
        """After a piece fails to parse, its events are taken one at a time."""

    def __iter__(self) -> Iterator[list[KinetoEvent]]:
        self._fill(_PIECE)
        if bare := _BARE_LIST.match(self._data):
            self._drop(bare.end())
            yield from self._list()
        while self._seek_list():
            yield from self._list()

    def _fill(self, size: int) -> bool:
        while len(self._data) < size:
            if (chunk := next(self._chunks, None)) is None:
                return False
            self._data += chunk
        return True

    def _drop(self, size: int) -> None:
        del self._data[:size]
        self.offset += size

    def _seek_list(self) -> bool:
        """Move to the list of events. The other keys are skipped unparsed, since they too can be invalid."""
        while True:
            more = self._fill(4 * _PIECE)
            opening = _OPENING.search(self._data, 0, _PIECE + _OVERLAP)
            if devices := _DEVICES.search(self._data, 0, opening.start() if opening else _PIECE + _OVERLAP):
                value, _ = _leading_value(self._data[devices.end() : devices.end() + _PIECE], "utf-8")
                self.devices = value if isinstance(value, list) else self.devices
            if opening:
                self._drop(opening.start() if opening[0] == b"{" else opening.end())
                return True
            if not more and len(self._data) <= _PIECE:
                return False
            self._drop(_PIECE)

    def _list(self) -> Iterator[list[KinetoEvent]]:
        while self._skip_separator():
            if _CLOSING.match(self._data):
                return
            if self.offset >= self._careful_until:
                if (events := self._piece()) is not None:
                    yield events
                    continue
                self._careful_until = self.offset + _PIECE
            yield self._single()
        self._faults.add("cut off", self.offset)

    def _skip_separator(self) -> bool:
        while not (content := _CONTENT.search(self._data)):
            self._drop(len(self._data))
            if not self._fill(1):
                return False
        self._drop(content.start())
        self._fill(3 * _PIECE)
        return True

    def _piece(self) -> list[KinetoEvent] | None:
        """Parse many events at once. Return None if the cut was not between two events, or one is invalid."""
        end = _END.search(self._data, _PIECE, 2 * _PIECE)
        if end is None:
            return None
        piece = self._data[: end.end()]
        if self._can_pass_over(piece):
            events = []
        elif (events := _parsed(b"[" + piece + b"]")) is None or {*map(type, events)} != {dict}:
            return None
        self._drop(len(piece))
        return list(events)

    def _can_pass_over(self, piece: bytearray) -> bool:
        if not self._markers or self.offset < _ALWAYS_PARSED or any(mark in piece for mark in self._markers):
            return False
        # Nothing will check this cut by parsing the piece, so a whole event must follow it.
        following = _END.search(self._data, len(piece), 3 * _PIECE)
        event = self._data[len(piece) : following.end()] if following else b""
        return _is_event(_parsed(event.lstrip(b", \t\r\n")))

    def _single(self) -> list[KinetoEvent]:
        start = self.offset
        # Only a parser can tell where a valid event ends. In Latin-1 a character is a byte.
        value, size = _leading_value(self._data[:_PIECE], "latin-1")
        named = _THROUGH_NAME_LINE.match(self._data, 0, _PIECE)
        name_end = named.end() if named else 0
        if not isinstance(value, dict) or size <= name_end:
            size = self._size_of_next(name_end)
        if self.offset != start or size > self._limit:
            self._faults.add("too large", start)
            self._drop(size)
            return []
        event = _parsed(self._data[:size])
        if event is None and size <= _LONGEST_REPAIRED and not _too_deep(self._data[:size]):
            event = repaired(bytes(self._data[:size]))
            if _is_event(event):
                self._faults.add("repaired", start)
        if not _is_event(event) and event != {}:
            event = None
            size = self._skip_damage(size, name_end)
        self._drop(size)
        return [event] if event else []

    def _size_of_next(self, searched: int) -> int:
        """Count the bytes up to the first end of an event after `searched`. Input over the limit is dropped
        on the way.
        """
        while True:
            end = _END.search(self._data, searched)
            size = len(self._data)
            if end and end.end() + _OVERLAP < size:
                return end.end()
            searched = end.start() if end else max(0, size - _OVERLAP)
            if size > self._limit:
                self._drop(searched)
                searched = 0
            if not self._fill(len(self._data) + 1):
                end = _END.search(self._data, searched)
                return end.end() if end else len(self._data)

    def _skip_damage(self, size: int, name_end: int) -> int:
        """Return how many bytes to leave out. A whole event may be stuck to the end of a broken one."""
        if size < len(self._data):  # Else the list is not closed, which is told as a cut.
            lost: EventFault = "lost or huge" if size > 16 * _LONGEST_REPAIRED else "lost"
            self._faults.add("too deep" if _too_deep(self._data[: min(size, _PIECE)]) else lost, self.offset)
        starts = [
            start.start() for start in _START.finditer(self._data, max(1, name_end, size - _PIECE), size)
        ]
        return next((at for at in starts[-_RESCUES:] if _is_event(_parsed(self._data[at:size]))), size)


def _is_event(value: object) -> bool:
    return isinstance(value, dict) and "ph" in value


def _parsed(data: bytes | bytearray) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return None


def _leading_value(data: bytearray, encoding: str) -> tuple[Any, int]:
    """Return the JSON value that the data starts with and its length in characters, or None and 0."""
    try:
        return _DECODER.raw_decode(data.decode(encoding, "replace"))
    except (ValueError, RecursionError):
        return None, 0


def _too_deep(opening: bytearray) -> bool:
    steps = (1 if bracket in b"[{" else -1 for bracket in _BRACKET.findall(opening))
    return max(accumulate(steps), default=0) >= _DEEPEST
