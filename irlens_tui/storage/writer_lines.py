"""Holds the lines that one writer printed to a log, as a stream of their own."""

import os
import tempfile
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import IO, NamedTuple

from zlib_ng import zlib_ng

from irlens_tui.model.problem import TraceError
from irlens_tui.storage.raw import Stream

_MOST_BYTES_IN_MEMORY = 16 << 20
_LEAST_CHUNK = 1 << 18


class Extent(NamedTuple):
    position: int
    length: int


class PieceStore:
    """Keeps pieces of text compressed: the first in memory, and the rest in one nameless temporary file."""

    def __init__(self) -> None:
        self._bytes_written = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def write(self, piece: bytes) -> bytes | Extent:
        """Return what `read` needs to give the piece back. Raise OSError if there is no room."""
        packed = zlib_ng.compress(piece, 1)
        with self._lock:
            self._bytes_written += len(packed)
            if self._bytes_written <= _MOST_BYTES_IN_MEMORY:
                return packed
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the workspace
            position = self._file.tell()
            self._file.write(packed)
            self._file.flush()
        return Extent(position, len(packed))

    def read(self, stored: bytes | Extent) -> bytes:
        if isinstance(stored, Extent):
            assert self._file is not None
            stored = os.pread(self._file.fileno(), stored.length, stored.position)
        return _unpacked(stored)


@lru_cache(maxsize=4)
def _unpacked(packed: bytes) -> bytes:
    return zlib_ng.decompress(packed)


def _joined(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Join pieces into chunks. With hundreds of writers they are small, and a scan pays for each."""
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= _LEAST_CHUNK:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)


class WriterLines:
    """Starts with `verbatim_size` bytes of the log itself, and goes on with pieces that were copied out.

    A clean log with one writer is verbatim throughout, and so it is never copied.
    """

    def __init__(self, log: Stream, pieces: PieceStore, split_more: Callable[[], bytes | None]) -> None:
        """Start a writer's stream.

        `split_more` hands out the log's next block to its writers. It returns that block, or None at the end.
        """
        self._log = log
        self._pieces = pieces
        self._split_more = split_more
        self.verbatim_size = 0
        self.is_verbatim = False
        """So far the log needed no change, and these lines are all of it."""
        self._stored: list[bytes | Extent] = []
        self._ends: list[int] = []
        """The offset in this stream at which each piece ends."""

    @property
    def size(self) -> int:
        return self._ends[-1] if self._ends else self.verbatim_size

    def append(self, lines: bytes) -> None:
        self._stored.append(self._pieces.write(lines))
        self._ends.append(self.size + len(lines))

    def chunks(self, start: int) -> Iterator[bytes]:
        while True:
            for chunk in self._known_chunks(start):
                start += len(chunk)
                yield chunk
            size_before = self.size
            if size_before > start:
                continue
            block = self._split_more()
            if block is None and self.size <= start:
                return
            if block and start == size_before == self.verbatim_size - len(block):
                start += len(block)
                yield block  # This saves reading it a second time.

    def _known_chunks(self, start: int) -> Iterator[bytes]:
        verbatim_size = self.verbatim_size
        if start >= verbatim_size:
            yield from _joined(self._copied_chunks(start))
            return
        for chunk in self._log.chunks(start):
            yield chunk[: verbatim_size - start]
            start += len(chunk)
            if start >= verbatim_size:
                return
        raise TraceError("a log shrank after it was opened; open it again")

    def _copied_chunks(self, start: int) -> Iterator[bytes]:
        for number in range(bisect_right(self._ends, start), len(self._ends)):
            piece = self._pieces.read(self._stored[number])
            yield piece[max(0, start - (self._ends[number] - len(piece))) :]

    def read(self, start: int, end: int) -> bytes:
        while self.size < end and self._split_more() is not None:
            pass
        verbatim_end = min(end, self.verbatim_size)
        parts = [self._log.read(start, verbatim_end)] if start < verbatim_end else []
        start = max(start, verbatim_end)
        for chunk in self._copied_chunks(start) if start < end else ():
            parts.append(chunk[: end - start])
            start += len(chunk)
            if start >= end:
                break
        return b"".join(parts)
