"""Decoders for gzip, zstd, xz and bzip2, of one member or of one per record, that go on after damage."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from irlens_tui.storage.decoded import Decoded
from irlens_tui.storage.raw import CHUNK, Raw, Stream

MAGIC_BYTES = 4
_ZSTD = b"\x28\xb5\x2f\xfd"
_XZ = b"\xfd7zX"
_BZIP2 = b"BZh"
_INPUT = 1 << 16
_SALVAGE_INPUT = 64
_CHECKPOINT_SPACING = 16 << 20
"""A checkpoint inside a gzip member holds about 50 kB: 3 MB a GB, for a seek of about 10 ms."""


class _Gzip:
    name = "gzip"
    magic = b"\x1f\x8b\x08"

    def __init__(self) -> None:
        from zlib_ng import zlib_ng

        self.error: Any = zlib_ng.error
        self.start: Callable[[], Any] = lambda: zlib_ng.decompressobj(31)

    def copy(self, member: Any) -> Any:
        return member.copy()

    def inflate(self, member: Any, data: bytes) -> Iterator[bytes]:
        while True:
            piece = member.decompress(data, CHUNK)
            yield piece
            data = member.unconsumed_tail
            if member.eof or (not data and len(piece) < CHUNK):
                return


class _Standard:
    """The decompressors of the standard library, which share one interface."""

    def __init__(self, name: str, magic: bytes, start: Callable[[], Any], error: type[Exception]) -> None:
        self.name = name
        self.magic = magic
        self.start = start
        self.error = error

    def copy(self, member: Any) -> Any:
        """Return None: these decoders cannot copy their state, so only a frame's start is a checkpoint."""
        return None

    def inflate(self, member: Any, data: bytes) -> Iterator[bytes]:
        yield member.decompress(data, CHUNK)
        while not member.eof and not member.needs_input:
            yield member.decompress(b"", CHUNK)


class _Place(NamedTuple):
    offset: int
    member_start: int
    member: Any = None


class _Decoder:
    def __init__(self, raw: Raw, codec: _Gzip | _Standard, report: Callable[..., None]) -> None:
        self._raw = raw
        self._codec = codec
        self._report = report

    def __call__(self, place: _Place) -> Iterator[tuple[bytes, _Place | None]]:
        """Decode from a place on. Small members are gathered, so that one per record is not slow to read."""
        gathered: list[bytes] = []
        size = 0
        for piece, after in self._pieces(place):
            gathered.append(piece)
            size += len(piece)
            if after is not None or size >= CHUNK // 2:
                yield b"".join(gathered), after
                gathered = []
                size = 0
        yield b"".join(gathered), None

    def _pieces(self, place: _Place) -> Iterator[tuple[bytes, _Place | None]]:
        codec = self._codec
        offset = place.offset
        start = place.member_start
        member = codec.start() if place.member is None else codec.copy(place.member)
        data = b""
        unmarked = 0
        resyncing = False
        while data := data or self._raw.read(offset, offset + _INPUT):
            before = codec.start() if offset == start else codec.copy(member)
            given = 0
            try:
                for piece in codec.inflate(member, data):
                    given += len(piece)
                    yield piece, None
            except codec.error:
                if not resyncing and data.strip(b"\0"):
                    self._report(f"the {codec.name} data is corrupt after byte {start}; part of it is lost")
                    yield self._salvage(before, data, given, whole=offset == start) + b"\n", None
                offset = start = self._next_member(start + 1)
                member = codec.start()
                data = b""
                resyncing = True
                continue
            unmarked += given
            rest = member.unused_data if member.eof else b""
            offset = offset + len(data) - len(rest)
            data = rest
            self._raw.position = max(self._raw.position, offset)
            if member.eof:
                member = codec.start()
                start = offset
                resyncing = False
                if unmarked >= CHUNK:
                    unmarked = 0
                    yield b"", _Place(offset, start)
            elif unmarked >= _CHECKPOINT_SPACING and (state := codec.copy(member)) is not None:
                unmarked = 0
                yield b"", _Place(offset, start, state)
        if offset > start and not resyncing:
            self._report(f"the {codec.name} data is cut off", at_end=True)

    def _salvage(self, member: Any, data: bytes, given: int, whole: bool) -> bytes:
        """Return what decodes before the fault, since a failing call returns none of its output."""
        good = bytearray()
        if member is None:
            return b""
        try:
            for at in range(0, len(data), _SALVAGE_INPUT):
                for piece in self._codec.inflate(member, data[at : at + _SALVAGE_INPUT]):
                    good += piece
                if member.eof or len(good) > given + CHUNK:
                    break
        except self._codec.error:
            if whole and good.count(b"\n") <= 1:
                return b""  # A member of one record that fails its checksum may parse, yet be wrong.
        return bytes(good[given:])

    def _next_member(self, offset: int) -> int:
        magic = self._codec.magic
        while len(data := self._raw.read(offset, offset + CHUNK)) >= len(magic):
            if (position := data.find(magic)) >= 0:
                return offset + position
            offset += len(data) - len(magic) + 1
        return offset + len(data)


def decompressed(raw: Raw, report: Callable[..., None]) -> Stream:
    """Decompress a file as its magic bytes say. A plain file is returned as it is."""
    codec = _codec(raw.read(0, MAGIC_BYTES))
    return Decoded(_Decoder(raw, codec, report), _Place(0, 0)) if codec else raw


def _codec(opening: bytes) -> _Gzip | _Standard | None:
    if opening.startswith(_Gzip.magic):
        return _Gzip()
    if opening == _ZSTD or opening[1:] == b"\x2a\x4d\x18":  # pzstd starts with a skippable frame
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        # `zstd --long` needs more than the default. Only as much of a window as is filled takes memory.
        window = zstd.DecompressionParameter.window_log_max
        options: dict[int, int] = {window: window.bounds()[1]}
        return _Standard("zstd", _ZSTD, lambda: zstd.ZstdDecompressor(options=options), zstd.ZstdError)
    if opening == _XZ:
        import lzma

        return _Standard("xz", _XZ, lzma.LZMADecompressor, lzma.LZMAError)
    if opening.startswith(_BZIP2) and opening[3:].isdigit():
        import bz2

        return _Standard("bzip2", _BZIP2, bz2.BZ2Decompressor, OSError)
    return None
