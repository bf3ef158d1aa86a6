"""A file on disk, which a job may write again while it is open. No byte is ever given out in two versions."""

import os
from typing import NamedTuple

from zlib_ng.zlib_ng import crc32

from irlens_tui.model.problem import TraceError
from irlens_tui.storage.raw import Raw

PIECE = 1 << 18
"""The file is remembered by a checksum for each piece of this size that was read."""
_PIECES_WATCHED = 64


class Stamp(NamedTuple):
    """While this stays the same, so do the bytes. Inodes are left out: some mounts renumber them."""

    size: int
    modified: int
    changed: int
    """Unlike `modified`, a copy cannot preserve it."""

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class RawFile(Raw):
    """Opened for each read, since a folder can hold more files than a process may keep open."""

    def __init__(self, path: str, stamp: Stamp | None = None) -> None:
        """Take a file's path, and the `stamp` that it had when its folder was listed."""
        self.path = path
        self.stamp = stamp
        self.pieces: dict[int, tuple[int, int]] = {}
        """By number: how many of its bytes there were, and their checksum."""
        self.extent = 0
        """The end of the furthest piece that was read."""
        self.rewritten = False
        self.is_growing = False
        """Its stamp changed between the last two calls of `is_outdated`."""
        self._watched_stamp = stamp
        self._size_when_read: int | None = None

    def size(self) -> int:
        return self.current_stamp().size

    def current_stamp(self) -> Stamp:
        try:
            return Stamp.of(os.stat(self.path))
        except OSError as error:
            raise self._unreadable(error) from error

    def read(self, start: int, end: int) -> bytes:
        try:
            descriptor = os.open(self.path, os.O_RDONLY)
            try:
                return self._read(descriptor, start, end)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise self._unreadable(error) from error

    def _read(self, descriptor: int, start: int, end: int) -> bytes:
        stamp = Stamp.of(os.fstat(descriptor))
        self._check_stamp(stamp)
        if self._size_when_read is None:
            self._size_when_read = stamp.size
        end = min(end, stamp.size)
        if end <= start:
            return b""
        numbers = range(start // PIECE, (end - 1) // PIECE + 1)
        if stamp == self.stamp and all(number in self.pieces for number in numbers):
            data = os.pread(descriptor, end - start, start)
            if Stamp.of(os.fstat(descriptor)) == stamp:
                return data
        first = numbers.start * PIECE
        data = os.pread(descriptor, min(numbers.stop * PIECE, stamp.size) - first, first)
        for at, number in enumerate(numbers):
            self._check_piece(number, memoryview(data)[at * PIECE : (at + 1) * PIECE])
        self.extent = max(self.extent, first + len(data))
        return data[start - first : end - first]

    def _check_stamp(self, stamp: Stamp) -> None:
        self.stamp = known = self.stamp or stamp
        # What was never read cannot be compared, so only growth is taken on trust.
        unverifiable = not self.pieces and stamp.size == known.size and stamp.modified != known.modified
        if self.rewritten or unverifiable or stamp.size < max(known.size, self.extent):
            raise self._rewritten()

    def _check_piece(self, number: int, data: memoryview) -> None:
        length, checksum = self.pieces.get(number, (0, 0))
        if len(data) < length or crc32(data[:length]) != checksum:
            raise self._rewritten()
        self.pieces[number] = (len(data), crc32(data[length:], checksum))

    def adopt(self, pieces: dict[int, tuple[int, int]]) -> None:
        """Take over the checksums that an earlier reading of this same file left in the cache."""
        self.pieces = pieces | self.pieces
        self.extent = max(self.extent, *(number * PIECE + length for number, (length, _) in pieces.items()))

    def has_piece(self, number: int, length: int, checksum: int) -> bool:
        data = self.read(number * PIECE, number * PIECE + length)
        if self.pieces.get(number) == (length, checksum):
            return True
        return len(data) == length and crc32(data) == checksum

    def check_not_grown(self) -> None:
        """Raise if a file that was read as one text is longer than when it was listed."""
        if self.stamp and self.extent > self.stamp.size:
            raise self._rewritten()

    def start_watching(self) -> None:
        """Note that a reader has claimed the file. It may have been shorter while it was being recognised."""
        self._size_when_read = None

    def is_outdated(self) -> bool:
        """Say whether opening the file again would show something else.

        This samples; only `read` is exact.
        """
        try:
            stamp = self.current_stamp()
            self.is_growing = stamp != self._watched_stamp
            self._watched_stamp = stamp
            if self.is_growing:
                self._check_stamp(stamp)
                numbers = sorted(self.pieces)
                for number in [*numbers[:: len(numbers) // _PIECES_WATCHED + 1], *numbers[-1:]]:
                    self.read(number * PIECE, number * PIECE + 1)
            elif self.read_once and self._size_when_read not in (None, stamp.size):
                return True  # It was read half-written, and has stopped growing.
        except TraceError:
            return True
        return self.rewritten

    def _rewritten(self) -> TraceError:
        self.rewritten = True
        return TraceError(f"{self.path}: the file was rewritten after it was opened; open it again")

    def _unreadable(self, error: OSError) -> TraceError:
        return TraceError(f"{self.path}: cannot be read: {error.strerror}")
