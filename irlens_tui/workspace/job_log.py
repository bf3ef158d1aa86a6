"""Plans the reading of a job's log, in which a new producer or a new writer can start anywhere."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from irlens_tui.model.node import Item
from irlens_tui.readers.base import MoreScans, Reader, Scan
from irlens_tui.readers.log_scan import LogScan
from irlens_tui.storage.line_prefix import marked_lines
from irlens_tui.storage.log_forms import with_line_feeds
from irlens_tui.storage.source import Block, Source
from irlens_tui.storage.writer_lines import PieceStore
from irlens_tui.workspace.recognise import FIRST_WINDOW, OVERLAP, Recognised, producers_in
from irlens_tui.workspace.writers import Writers

_FIRST_LOOK = 1 << 20
"""Producers that start this early are planned together with those of the other files."""


class Plan(NamedTuple):
    sources: list[tuple[Reader, Source]]
    """What each reader is to read like a file of its own."""
    scans: list[Scan]


def plan_reading(source: Source, first: Recognised, readers: Sequence[Reader], pieces: PieceStore) -> Plan:
    """Plan for `first`, which recognised `source`, and for the other producers that may print to it."""
    if not (first.reader.reads_job_output or first.form.shape):
        plan = Plan([(first.reader, first.source)], [])
        if before := _before_its_trace(first):
            earlier = _plan_writers(source, producers_in(source, before, _others(first, readers)), pieces)
            plan = Plan([*plan.sources, *earlier.sources], earlier.scans)
        return plan
    source = with_line_feeds(source, source.peek(FIRST_WINDOW))
    if not first.reader.reads_job_output:
        return _plan_writers(source, [first], pieces)
    others = _others(first, readers)
    may_grow = source.live
    opening = source.peek(_FIRST_LOOK)
    early = list(producers_in(source, opening, others))
    plan = _plan_writers(source, [first, *early], pieces)
    if may_grow or len(opening) == _FIRST_LOOK:
        plan.scans.append(_LateProducers(source, _without(others, early), pieces))
    return plan


def _others(first: Recognised, readers: Sequence[Reader]) -> list[Reader]:
    return [reader for reader in readers if reader.reads_job_output and reader is not first.reader]


def _before_its_trace(recognised: Recognised) -> bytes:
    """Return what stands before a trace that usually has a file to itself, and so is usually nothing."""
    reader, source, _ = recognised
    if not reader.markers or reader.claims_name(source):  # Hundreds of ranks are planned without a read.
        return b""
    opening = source.peek(FIRST_WINDOW)
    line, _ = next(iter(marked_lines(opening, reader.markers)), (0, 0))
    return opening[:line]


def _plan_writers(log: Source, producers: Iterable[Recognised], pieces: PieceStore) -> Plan:
    plan = Plan([], [])
    for reader, source, form in producers:
        if form.shape is None and _is_short_and_unprefixed(log, reader):
            plan.sources.append((reader, source))
            continue
        writers = Writers(log, form, reader, pieces)
        if writers.lone:
            plan.sources.append((reader, writers.lone))
        plan.scans.extend([*writers.new_scans(), writers])
    return plan


def _is_short_and_unprefixed(log: Source, reader: Reader) -> bool:
    """Tell whether recognition has shown all there is. A folder can hold thousands of such logs."""
    if log.live:
        return False
    opening = log.peek(FIRST_WINDOW)
    markers = marked_lines(opening, reader.markers)
    return len(opening) < FIRST_WINDOW and all(line == marker for line, marker in markers)


def _without(readers: Sequence[Reader], producers: Sequence[Recognised]) -> list[Reader]:
    recognised = [producer.reader for producer in producers]
    return [reader for reader in readers if reader not in recognised]


class _LateProducers(LogScan):
    """Looks through a log for the producers that have not started yet.

    An entry is the range of the log in which one starts, so a cached start looks only there.
    """

    layout = "late producers 1"

    def __init__(self, log: Source, readers: Sequence[Reader], pieces: PieceStore) -> None:
        super().__init__(log)
        self._readers = readers
        self._pieces = pieces
        self._overlap = b""

    def read(self) -> Iterator[Iterable[Item]]:
        # Damage to the log is reported by the scans of its producers.
        return (batch if isinstance(batch, MoreScans) else () for batch in super().read())

    def index(self, block: Block) -> list[Any]:
        window = self._overlap + block.data
        self._overlap = window[-OVERLAP:].partition(b"\n")[2] if len(window) > OVERLAP else window
        if next(producers_in(self.source, window, self._readers), None):
            return [[block.end - len(window), block.end]]
        return []

    def build(self, entries: list[Any]) -> Iterable[Item]:
        return MoreScans(scan for start, end in entries for scan in self._scans_starting_in(start, end))

    def _scans_starting_in(self, start: int, end: int) -> Iterator[Scan]:
        producers = list(producers_in(self.source, self.source.peek(end - start, start), self._readers))
        self._readers = _without(self._readers, producers)
        plan = _plan_writers(self.source, producers, self._pieces)
        for reader, source in plan.sources:
            for scan in reader.scans([source]):
                scan.producer = reader.producer
                yield scan
        yield from plan.scans
