"""Keeps a scan's entries between runs. Any doubt about a cache file means scanning again.

A cache file is lines of JSON: one per block of entries, then a seal that says which input they
describe, with the checksums of its pieces, and the checksum of the cache file itself.
"""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from irlens_tui import __version__
from irlens_tui.storage.raw_file import PIECE, RawFile, Stamp
from irlens_tui.storage.source import Source

MIN_INPUT_BYTES = 4 << 20
"""A smaller file is scanned in less time than anyone notices."""
MAX_CACHE_BYTES = 512 << 20
_VERSION = 2


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("irlens-tui") / "index"


class IndexCache:
    """One input's entries, in the layout that `layout` names."""

    def __init__(self, source: Source, file: RawFile, layout: str) -> None:
        self._file = file
        self._stamp = file.current_stamp()
        limit = source.options.max_record_bytes
        path = os.path.realpath(source.path)
        self._subject = ascii((__version__, _VERSION, layout, source.form, limit, path))
        self._path = cache_folder() / hashlib.sha256(self._subject.encode()).hexdigest()[:32]
        self._lines = source.lines
        self._body = bytearray()
        self._is_saved = False
        self.complete = False
        """After `load`: the input is as it was, and nothing lies beyond the last block."""

    @classmethod
    def of(cls, source: Source, layout: str) -> "IndexCache | None":
        if source.lines and not source.lines.is_verbatim:
            return None  # Lines that were copied out have to be split again before they can be read.
        if source.options.cache and isinstance(source.raw, RawFile) and source.raw.size() >= MIN_INPUT_BYTES:
            return cls(source, source.raw, layout)
        return None

    def load(self) -> Iterator[tuple[int, list[Any]]]:
        """Yield the end and the entries of each block, for as long as the input still has the same bytes."""
        try:
            with self._path.open("rb") as file:
                if os.fstat(file.fileno()).st_uid != os.getuid():
                    return
                body, _, last = file.read(MAX_CACHE_BYTES).rpartition(b"\n")
            checksum, _, sealed = last.partition(b" ")
            if int(checksum) != zlib.crc32(sealed, zlib.crc32(body)):
                return
            subject, stamp, listed, complete = orjson.loads(sealed)
        except (OSError, ValueError):
            return  # Missing or damaged: it is disposable.
        if subject != self._subject or not body:
            return
        pieces = {number: (length, checksum) for number, length, checksum in listed}
        untouched = Stamp(*stamp) == self._stamp
        if untouched:
            self._file.adopt(pieces)
        verified = 0
        for line in body.split(b"\n"):
            end, extent, entries = orjson.loads(line)
            while not untouched and verified * PIECE < extent:
                if verified in pieces and not self._file.has_piece(verified, *pieces[verified]):
                    return
                verified += 1
            self._body += line + b"\n"
            if self._lines:
                self._lines.verbatim_size = max(self._lines.verbatim_size, end)
            yield end, entries
        self._is_saved = untouched
        self.complete = untouched and complete

    def add(self, end: int, entries: list[Any]) -> None:
        self._is_saved = False
        if len(self._body) <= MAX_CACHE_BYTES // 4:
            self._body += orjson.dumps((end, self._file.extent, entries), option=orjson.OPT_APPEND_NEWLINE)

    def save(self, complete: bool) -> None:
        body = self._body[:-1]
        self._body = bytearray()
        if self._is_saved or len(body) >= MAX_CACHE_BYTES // 4:
            return
        if self._lines and not self._lines.is_verbatim:
            return
        pieces = [(number, *piece) for number, piece in list(self._file.pieces.items())]
        sealed = orjson.dumps((self._subject, tuple(self._stamp), pieces, complete))
        with suppress(OSError):  # A read-only or full disk only costs the cache.
            replace_privately(self._path, (body, b"\n%d " % zlib.crc32(sealed, zlib.crc32(body)), sealed))


def replace_privately(path: Path, parts: Iterable[bytes | bytearray]) -> None:
    """Write a file of the cache folder whole or not at all."""
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(parts)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    _evict_oldest(path.parent)


def _evict_oldest(folder: Path) -> None:
    total = 0
    statuses = {path: path.stat() for path in folder.iterdir()}
    for path in sorted(statuses, key=lambda path: -statuses[path].st_mtime):
        total += statuses[path].st_size
        if total > MAX_CACHE_BYTES:
            path.unlink(missing_ok=True)
