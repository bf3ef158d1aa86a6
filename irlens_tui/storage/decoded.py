"""Random access to a stream that can only be produced forwards, through checkpoints."""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from irlens_tui.model.cancel import checkpoint

State = TypeVar("State")

Decoder = Callable[[State], Iterator[tuple[bytes, State | None]]]
"""Yields pieces of output, some with the state from which decoding can go on after that piece."""


class _Cursor(Generic[State]):
    def __init__(self, offset: int, pieces: Iterator[tuple[bytes, State | None]]) -> None:
        self.start = offset
        self.piece = b""
        self.pieces = pieces


class Decoded(Generic[State]):
    def __init__(self, decode: Decoder[State], initial: State) -> None:
        self._decode = decode
        self._offsets = [0]
        self._states = [initial]
        self._lock = threading.Lock()
        self._parked: _Cursor[State] | None = None

    def chunks(self, start: int) -> Iterator[bytes]:
        return self._from(self._cursor_before(start), start)

    def read(self, start: int, end: int) -> bytes:
        # The last read's cursor is kept, since the next one is usually just after it.
        with self._lock:
            parked = self._parked
            self._parked = None
        if parked and self._offsets[bisect_right(self._offsets, start) - 1] <= parked.start <= start:
            data = self._read(parked, start, end)
            if len(data) == end - start:
                return data  # Otherwise it may have met an end that has moved since.
        return self._read(self._cursor_before(start), start, end)

    def _read(self, cursor: _Cursor[State], start: int, end: int) -> bytes:
        pieces = []
        missing = end - start
        for piece in self._from(cursor, start, end):
            pieces.append(piece)
            missing -= len(piece)
            if missing <= 0:
                self._parked = cursor
                break
        return b"".join(pieces)

    def _cursor_before(self, offset: int) -> _Cursor[State]:
        with self._lock:
            index = bisect_right(self._offsets, offset) - 1
            return _Cursor(self._offsets[index], self._decode(self._states[index]))

    def _from(self, cursor: _Cursor[State], start: int, end: int | None = None) -> Iterator[bytes]:
        while True:
            after = cursor.start + len(cursor.piece)
            if after > start and cursor.piece:
                yield cursor.piece[max(0, start - cursor.start) : None if end is None else end - cursor.start]
            checkpoint()
            step = next(cursor.pieces, None)
            if step is None:
                return
            cursor.start = after
            (cursor.piece, state) = step
            if state is not None:
                self._remember(after + len(cursor.piece), state)

    def _remember(self, offset: int, state: State) -> None:
        with self._lock:
            if offset > self._offsets[-1]:
                self._states.append(state)
                self._offsets.append(offset)
