"""The scan of a line-based log, with following, limits and the index cache done once for all."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import EndsInMidLine
from irlens_tui.model.text import HOLE
from irlens_tui.readers.base import Scan
from irlens_tui.storage.index_cache import IndexCache
from irlens_tui.storage.source import Block, Source

_HOLE = HOLE.encode()
_LOST = "a run of NUL bytes stands here, so a part of the file is lost"


class LogScan(Scan):
    """Works in two stages, so that the slow one can be cached.

    `index` turns a block of lines into entries, and depends on nothing but that block. `build` keeps
    the state and turns entries into items.
    """

    layout: ClassVar[str]
    """Names the form of the entries. Change it with them, or an old cache would be misread."""

    def __init__(self, source: Source, root: Node | None = None) -> None:
        super().__init__([source], root)
        self.source = source
        self._offset = 0
        self._started = False
        self._finished = False

    @abstractmethod
    def index(self, block: Block) -> list[Any]:
        """Index a block as plain JSON data. Tuples come back from the cache as lists."""

    @abstractmethod
    def build(self, entries: list[Any]) -> Iterable[Item]: ...

    def reach_end(self, size: int, final: bool) -> Iterable[Item]:
        """Finish what was built up to `size`. Unless `final`, more may come, and this is called again."""
        return ()

    def read(self) -> Iterator[Iterable[Item]]:
        if self._finished:
            return
        source = self.source
        final = not self.source.live
        cache = None if self._started else IndexCache.of(source, self.layout)
        self._started = True
        for end, entries in cache.load() if cache else ():
            yield self.build(entries)
            self._offset = end
        if not (cache and cache.complete):
            yield from self._scan(cache)
        self._finished = final
        yield self.reach_end(self._offset, final)

    def _scan(self, cache: IndexCache | None) -> Iterator[Iterable[Item]]:
        source = self.source
        for block in source.blocks(self._offset):
            if block.skipped:
                cache = None  # The refusal must be met again next time.
                yield [source.problem(source.too_large(), block.offset)]
            else:
                if b"\0" in block.data and (hole := block.data.find(_HOLE)) >= 0:
                    cache = None  # The damage must be met again next time.
                    yield [source.problem(_LOST, block.offset + hole)]
                entries = self.index(block)
                if cache and not block.data.endswith(b"\n") and not source.has_faults:
                    cache.save(complete=False)  # The last line may yet be finished.
                    cache = None
                if cache:
                    cache.add(block.end, entries)
                yield self.build(entries)
                if _ends_in_mid_line(block.data):
                    yield [EndsInMidLine(source.path)]
            self._offset = block.end
        if cache and not source.has_faults:
            cache.save(complete=not source.live)


def _ends_in_mid_line(data: bytes) -> bool:
    """Say whether the last line lacks both its newline and the bracket that would close a line of IR."""
    last_line = data[data.rfind(b"\n") + 1 :].strip()
    if not last_line:
        return False
    is_balanced = last_line.count(b"(") == last_line.count(b")")
    return not (is_balanced and last_line.endswith((b"}", b")", b"]", b">")))
