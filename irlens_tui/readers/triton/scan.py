"""Builds the tree and the records from one trace file's entries."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from irlens_tui.model.node import Item
from irlens_tui.model.records import LaunchCount, LaunchLog, TuningLog
from irlens_tui.model.wording import plural
from irlens_tui.readers.log_scan import LogScan
from irlens_tui.readers.triton import index
from irlens_tui.readers.triton.events import EventPlace
from irlens_tui.readers.triton.launches import LaunchRanges
from irlens_tui.readers.triton.tunings import Tunings
from irlens_tui.readers.triton.variant import Variant
from irlens_tui.readers.triton.variants import Variants
from irlens_tui.storage.source import Block, Source


class TritonTraceScan(LogScan):
    layout = "triton-3"

    def __init__(self, source: Source, variants: Variants, tunings: Tunings) -> None:
        super().__init__(source)
        self._variants = variants
        self._indexer = index.Indexer()
        self._launches = LaunchRanges(source)
        self._tunings = tunings
        self._unknown: Counter[str] = Counter()
        self._tried: defaultdict[str, dict[Variant, None]] = defaultdict(dict)
        """By kernel name, the variants compiled or benchmarked since its last tuning."""
        self._announced = False

    def index(self, block: Block) -> list[Any]:
        return self._indexer.index(block)

    def build(self, entries: list[Any]) -> Iterable[Item]:
        items: list[Item] = []
        if not self._announced:
            self._announced = True
            items.append(LaunchLog(self._launches.read))
            if self._tunings.watch(self._launches):
                items.append(TuningLog(self._tunings.read))
        for kind, start, *fields in entries:
            if kind == index.LAUNCHES:
                self._add_launches(start, items, *fields)
            elif kind == index.COMPILATION:
                end, digest, name, facts, traits = fields
                variant = self._variants.compiled(
                    EventPlace(self.source, start, end), digest, name, facts, traits, items
                )
                self._tried[name][variant] = None
            elif kind == index.TUNING:
                end, name, best = fields
                tried = tuple(self._tried.pop(name, ()))
                self._mark_winner(
                    self._tunings.add(EventPlace(self.source, start, end), name, best, tried), items
                )
            elif kind == index.UNKNOWN:
                self._unknown[fields[0]] += 1
            else:
                items.append(self.source.problem(fields[0], start))
        return items

    def _add_launches(
        self,
        start: int,
        items: list[Item],
        end: int,
        digest: str | None,
        name: str,
        count: int,
        benchmarks: int,
        tuned: bool,
    ) -> None:
        variant = self._variants.launched(name, digest, items)
        self._launches.add(variant, start, end, benchmarks > 0)
        items.append(LaunchCount(variant.key, count, benchmarks))
        if benchmarks:
            self._tried[name][variant] = None
        if tuned:
            self._mark_winner(variant, items)

    def _mark_winner(self, variant: Variant | None, items: list[Item]) -> None:
        if variant is not None and not variant.won:
            variant.won = True
            items.append(variant.node())

    def reach_end(self, size: int, final: bool) -> Iterable[Item]:
        unknown = self._unknown
        self._unknown = Counter()
        return [
            self.source.problem(
                f"{plural(count, 'event')} of the unknown type {kind!r} skipped", damage=False
            )
            for kind, count in unknown.items()
        ]
