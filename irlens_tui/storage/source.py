"""One input, decompressed, as readers see it."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from irlens_tui.model.byte_search import count
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.storage.compression import MAGIC_BYTES, decompressed
from irlens_tui.storage.decoded import Decoded
from irlens_tui.storage.raw import CHUNK, Raw, Spool, Stream
from irlens_tui.storage.raw_file import RawFile
from irlens_tui.storage.writer_lines import WriterLines

DEFAULT_MAX_RECORD_MB = 256

Reformat = Callable[[bytes, bool], tuple[bytes, int]]
"""(input, whether it is the last) to (output, how much input that used). It keeps no state."""


class ReadOptions(NamedTuple):
    follow: bool = False
    cache: bool = False
    max_record_bytes: int = DEFAULT_MAX_RECORD_MB << 20


class Block(NamedTuple):
    """Whole lines, about a megabyte of them. Only a finished file's last block may lack the final LF."""

    offset: int
    data: bytes
    skipped: int = 0
    """If not 0, `data` is empty and stands for one line of this size, which is over the limit."""

    @property
    def end(self) -> int:
        return self.offset + len(self.data) + self.skipped


class Source:
    """Making one touches no file. Offsets count decompressed bytes. Safe to read from any thread."""

    def __init__(
        self, path: str, options: ReadOptions, raw: Raw | None = None, explicit: bool = False
    ) -> None:
        self.path = path
        """As the user would type it; also what messages call it."""
        self.options = options
        self.raw = raw or RawFile(path)
        self.explicit = explicit
        """The user named this very file, not a folder that holds it."""
        self.form = ""
        """Names the rewrites applied, since they change the offsets."""
        self.group: Hashable = None
        """If it is one writer's lines of a shared log, the key of that writer's node."""
        self.lines: WriterLines | None = None
        """Set if it is one writer's lines of a log."""
        self._original: Source | None = None
        self._opened: Stream | None = None
        self._faults: dict[Problem, bool] = {}
        """Each with whether it was told."""
        self._counted = (0, 1)
        """The offset that `line_at` was last asked about, and its line."""

    @property
    def name(self) -> str:
        return self.path.rpartition(os.sep)[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition(os.sep)[0]

    @property
    def live(self) -> bool:
        """Say whether more may still be written, so that an unfinished last record is waited for."""
        return self.is_open_pipe if isinstance(self.raw, Spool) else self.options.follow

    @property
    def is_open_pipe(self) -> bool:
        return isinstance(self.raw, Spool) and not self.raw.ended.is_set()

    @property
    def as_written(self) -> Source:
        """Return the source as it was before any rewriting."""
        return self._original or self

    @property
    def is_plain_file(self) -> bool:
        """Say whether opening `path` gives these same bytes."""
        return isinstance(self.stream, RawFile)

    @property
    def stream(self) -> Stream:
        if self._opened is None:
            if self.raw.size() < MAGIC_BYTES:  # too early to tell whether it is compressed
                return self.raw
            self._opened = decompressed(self.raw, self.report)
        return self._opened

    def peek(self, size: int, start: int = 0) -> bytes:
        """Return up to `size` bytes from `start`."""
        return self.stream.read(start, start + size)

    def chunks(self, start: int = 0) -> Iterator[bytes]:
        return self.stream.chunks(start)

    def read(self, start: int, end: int) -> bytes:
        if end - start > self.options.max_record_bytes:
            raise TraceError(f"{self.path}: {self.too_large()}")
        data = self.stream.read(start, end)
        if len(data) < end - start:
            raise TraceError(f"{self.path}: the file shrank after it was opened; open it again")
        return data

    def read_all(self) -> bytes:
        pieces = []
        size = 0
        for chunk in self.chunks():
            pieces.append(chunk)
            size += len(chunk)
            if size > self.options.max_record_bytes:
                raise TraceError(f"{self.path}: {self.too_large()}")
        if isinstance(self.raw, RawFile) and not self.live:
            self.raw.check_not_grown()
        return b"".join(pieces)

    def find_seek_points(self) -> Iterator[bytes]:
        """Decode what a cached scan skipped, so that no later read has to."""
        skipped = isinstance(self.stream, Decoded) and self.raw.position < self.raw.size()
        return self.chunks() if skipped else iter(())

    def too_large(self) -> str:
        limit = self.options.max_record_bytes >> 20
        return f"a record or text is over the limit of {limit} MB; raise it with --max-record-mb"

    def blocks(self, start: int = 0) -> Iterator[Block]:
        live = self.live
        limit = self.options.max_record_bytes
        held: list[bytes | memoryview] = []
        held_size = 0
        for chunk in self.chunks(start):
            first = chunk.find(b"\n") + 1
            if held_size + (first or len(chunk)) > limit:
                held = []
                if first:
                    yield Block(start, b"", held_size + first)
                    start = start + held_size + first
                    held_size = 0
                    chunk = chunk[first:]
                else:
                    held_size += len(chunk)
                    continue
            if cut := chunk.rfind(b"\n") + 1:
                data = b"".join([*held, memoryview(chunk)[:cut]])
                held = []
                held_size = 0
                yield Block(start, data)
                start += len(data)
            held.append(chunk[cut:])
            held_size += len(chunk) - cut
        if held_size and not live:
            yield Block(start, b"", held_size) if held_size > limit else Block(start, b"".join(held))

    def line_at(self, offset: int) -> int:
        """Return the line at an offset. It counts on from the last answer, so a scan need not count lines."""
        at, line = self._counted
        if at > offset:
            at = 0
            line = 1
        while at < offset and (chunk := self.stream.read(at, min(offset, at + CHUNK))):
            line += count(chunk, b"\n")
            at += len(chunk)
        self._counted = (at, line)
        return line

    def problem(self, message: str, offset: int | None = None, damage: bool = True) -> Problem:
        return Problem(self.path, message, None if offset is None else self.line_at(offset), damage)

    def report(self, fault: str, damage: bool = True, at_end: bool = False) -> None:
        """Note what was met while decoding. The same bytes may be decoded many times.

        A fault `at_end` is none while more may be written.
        """
        if not (self.live and at_end):
            self._faults.setdefault(Problem(self.path, fault, damage=damage), False)

    @property
    def has_faults(self) -> bool:
        return bool(self._faults)

    @property
    def damaged(self) -> bool:
        """Say whether what was read so far met cut or corrupt compressed data."""
        return any(fault.damage for fault in list(self._faults))

    def new_faults(self) -> list[Problem]:
        if isinstance(self.raw, Spool) and self.raw.error:
            self.report(self.raw.error)
        fresh = [fault for fault, told in list(self._faults.items()) if not told]
        self._faults.update(dict.fromkeys(fresh, True))
        return fresh

    def rewritten(self, form: str, rewrite: Reformat, by_lines: bool = False) -> Source:
        """Return the same input in a canonical form, rewritten on the fly as if it were decompressed."""

        def decode(start: int) -> Iterator[tuple[bytes, int | None]]:
            live = self.live
            held = bytearray()
            retry_at = 0
            skipping = False
            for chunk in self.chunks(start):
                if skipping:  # the rest of a line that is over the limit
                    end = chunk.find(b"\n")
                    skipping = end < 0
                    skipped = len(chunk) if skipping else end
                    start = start + skipped
                    chunk = chunk[skipped:]
                held += chunk
                if skipping or len(held) < retry_at:
                    continue
                output, used = (b"", 0) if by_lines and b"\n" not in held else rewrite(bytes(held), False)
                if not used and len(held) > self.options.max_record_bytes:
                    self.report(self.too_large())
                    used = len(held)
                    skipping = by_lines
                del held[:used]
                # Doubling keeps the work on one huge record linear.
                retry_at = 0 if used else min(2 * len(held), self.options.max_record_bytes + 1)
                start += used
                yield output, None if skipping else start
            if held:
                yield rewrite(bytes(held), not live)[0], None

        return self._view(f"{self.form}+{form}", Decoded(decode, 0))

    def with_lines(self, lines: WriterLines) -> Source:
        """Return a source for one writer's lines of this log."""
        view = self._view(f"{self.form}+lines", lines)
        view.lines = lines
        return view

    def _view(self, form: str, stream: Stream) -> Source:
        view = copy.copy(self)
        view.form = form
        view._opened = stream
        view._counted = (0, 1)
        view._original = self.as_written
        return view
