"""Walks protobuf's length prefixes, so that a file can be decoded a piece at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from irlens_tui.storage.source import Source

UNBOUNDED = 1 << 62
_WINDOW = 1 << 18
_LONGEST_HEADER = 20
_VARINT = 0
_LENGTH_PREFIXED = 2
_FIXED_SIZES = {1: 8, 5: 4}


class Damaged(Exception):
    """The message completes "the data …"."""


class Field(NamedTuple):
    number: int
    at: int
    start: int
    """Of its value, which follows the tag and any length."""
    end: int


def varint(data: bytes, at: int) -> tuple[int, int]:
    """Decode a varint, and return its value and the offset after it."""
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise Damaged("is cut off" if len(data) < at + 10 else "is corrupt")


def encoded_varint(value: int) -> bytes:
    value %= 1 << 64
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + encoded_varint(value >> 7)


class Wire:
    """For one thread at a time. Reads forwards where it can, which is what a compressed file does well."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._start = 0
        self._window = b""

    def _view(self, start: int, size: int) -> tuple[bytes, int]:
        """Return bytes that hold this range, as far as the file does, and where in them the range starts."""
        at = start - self._start
        if not 0 <= at <= len(self._window) - size:
            kept = self._window[at:] if at >= 0 else b""
            self._window = kept + self._source.peek(max(size, _WINDOW), start + len(kept))
            self._start = start
            at = 0
        return self._window, at

    def read(self, start: int, end: int) -> bytes:
        if end - start > self._source.options.max_record_bytes:
            raise Damaged(f"was refused: {self._source.too_large()}")
        data, at = self._view(start, end - start)
        if len(data) - at < end - start:
            raise Damaged("is cut off")
        return data[at : at + end - start]

    def field(self, start: int, end: int) -> Field:
        data, first = self._view(start, _LONGEST_HEADER)
        tag, at = varint(data, first)
        if tag & 7 == _LENGTH_PREFIXED:
            size, at = varint(data, at)
        elif tag & 7 == _VARINT:
            size = varint(data, at)[1] - at
        else:
            size = _FIXED_SIZES.get(tag & 7, UNBOUNDED)
        at += start - first
        if tag < 8 or at + size > end:
            raise Damaged("is corrupt")
        return Field(tag >> 3, start, at, at + size)

    def fields(self, start: int, end: int) -> Iterator[Field]:
        while start < end and (end < UNBOUNDED or self._has_byte(start)):
            field = self.field(start, end)
            yield field
            start = field.end

    def _has_byte(self, offset: int) -> bool:
        data, at = self._view(offset, 1)
        return at < len(data)

    def runs(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Cut a message into ranges of whole fields, each of which is a valid message too."""
        while start < end:
            data, first = self._view(start, _WINDOW)
            at = first
            last = min(len(data) - 3, first + min(_WINDOW, end - start))
            # There can be millions of events, nearly all with a length of one or two bytes.
            while at < last and data[at] & 0x87 == _LENGTH_PREFIXED:
                if (size := data[at + 1]) < 0x80:
                    at += 2 + size
                elif data[at + 2] < 0x80:
                    at += 3 + (size & 0x7F) + (data[at + 2] << 7)
                else:
                    break
            after = start + at - first if at > first else self.field(start, end).end
            yield start, min(after, end)
            start = after
