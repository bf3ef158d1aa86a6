"""What each pair of texts changed, kept in the index cache by both contents and the diff's version."""

import hashlib
import os
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import orjson

from irlens_tui.diff.comparison import count_texts
from irlens_tui.diff.result import Counts
from irlens_tui.model.text import Text
from irlens_tui.storage.index_cache import cache_folder, replace_privately
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.parallel import in_parallel

Item = TypeVar("Item")

MIN_SECONDS = 0.1
"""Less work than this is not worth a file."""
_SECONDS_BETWEEN_SAVES = 5
_MAX_ENTRIES = 100_000


class _Counted(NamedTuple):
    counts: Counts
    key: str | None = None
    """Set if this is news to the cache."""
    seconds: float = 0


class CountCache:
    def __init__(self, paths: Sequence[str], on_disk: bool) -> None:
        self._paths = paths
        self._on_disk = on_disk
        self._unsaved_seconds = 0.0

    def count(self, pair: Pair) -> Counts:
        """Return what `pair.compare().counts` would. This reads and diffs, so it is not for the UI thread."""
        return self._remember(self._look_up_or_count(pair))

    def count_all(
        self, items: Iterable[Item], pair_of: Callable[[Item], Pair | None]
    ) -> Iterator[tuple[Item, Counts | None]]:
        """Count the pair of each item on several cores, and yield the counts in order."""

        def work(item: Item) -> _Counted | None:
            pair = pair_of(item)
            return self._look_up_or_count(pair) if pair else None

        for item, counted in in_parallel(work, items):
            yield item, self._remember(counted) if counted else None

    def _look_up_or_count(self, pair: Pair) -> _Counted:
        texts = pair.texts()
        if texts is None:
            return _Counted(pair.compare().counts)
        old, new = texts
        is_suspect = any(text.incomplete or text.warnings or text.excerpt for text in texts)
        if not self._on_disk or is_suspect or old.content == new.content:
            return _Counted(count_texts(old, new))
        key = _key(old, new)
        started = time.perf_counter()
        if key in self._known:
            return _Counted(Counts(*self._known[key]))
        return _Counted(count_texts(old, new), key, time.perf_counter() - started)

    def _remember(self, counted: _Counted) -> Counts:
        if counted.key:
            self._known[counted.key] = tuple(counted.counts)
            self._unsaved_seconds += counted.seconds
            if self._unsaved_seconds >= _SECONDS_BETWEEN_SAVES:
                self.save()
        return counted.counts

    @cached_property
    def _path(self) -> Path:
        subject = ascii([os.path.realpath(path) for path in self._paths])
        return cache_folder() / f"counts-{hashlib.sha256(subject.encode()).hexdigest()[:32]}"

    @cached_property
    def _known(self) -> dict[str, Sequence[Any]]:
        """Load the saved counts. The file has a line with a checksum, and then a line of JSON."""
        with suppress(OSError, ValueError), self._path.open("rb") as file:  # It is disposable.
            if os.fstat(file.fileno()).st_uid == os.getuid():
                checksum = int(file.readline())
                body = file.read()
                if checksum == zlib.crc32(body, self._version):
                    return dict(orjson.loads(body))
        return {}

    @cached_property
    def _version(self) -> int:
        """Make a checksum of the code that counts, so that no change to it can meet an older count."""
        package = Path(__file__).parent.parent
        version = 0
        for folder in ("model", "ir", "dialects", "diff"):
            for path in sorted((package / folder).rglob("*.py")):
                version = zlib.crc32(path.read_bytes(), version)
        return version

    def save(self) -> None:
        if self._unsaved_seconds < MIN_SECONDS:
            return
        self._unsaved_seconds = 0
        body = orjson.dumps(list(self._known.copy().items())[-_MAX_ENTRIES:])
        with suppress(OSError):  # A read-only or full disk only costs the cache.
            replace_privately(self._path, (b"%d\n" % zlib.crc32(body, self._version), body))


def _key(old: Text, new: Text) -> str:
    digest = hashlib.sha256(f"{old.dialect} {new.dialect} {len(old.content)}\n".encode())
    for text in (old, new):
        digest.update(text.content.encode(errors="surrogatepass"))
    return digest.hexdigest()[:32]
