"""Reads the kernels at once, and everything else when an op or a stack is first asked for."""

import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from irlens_tui.model.cancel import cancelled_by, checkpoint
from irlens_tui.model.node import Item
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.records import Launchers, OpGrouping, OpLog, OpRun, Origin, Profile
from irlens_tui.model.wording import plural
from irlens_tui.readers.profiles.kineto.events import EventStream, Faults
from irlens_tui.readers.profiles.kineto.gpus import Gpus
from irlens_tui.readers.profiles.kineto.kernels import MARKERS, KernelTable
from irlens_tui.readers.profiles.kineto.launchers import LaunchSites, host_spans
from irlens_tui.readers.profiles.kineto.ops import op_runs
from irlens_tui.readers.profiles.kineto.origins import kernel_origin
from irlens_tui.readers.profiles.kineto.timeline import Timeline
from irlens_tui.storage.source import Source

_BYTES_PER_BATCH = 1 << 19
_RUNS_PER_BATCH = 1000
MAX_BYTES_FOR_LAUNCHERS = 48 << 20
"""Naming each kernel's op and line takes every event, which is five times the work of the kernels alone."""
_HEADER_BYTES = 1 << 16
_DISTRIBUTED = re.compile(rb'"distributedInfo"\s*:')
_RANK = re.compile(rb'"rank"\s*:\s*(\d{1,9})')
_WORLD_SIZE = re.compile(rb'"world_size"\s*:\s*(\d+)')
_RANK_FOLDER = re.compile(r"(?i)rank[-_]?\d+")
"""The part of a folder's name that differs between the ranks of a job, as in `traces/rank_3`."""


def read_kineto(source: Source) -> Iterator[Iterable[Item]]:
    faults = Faults(source)
    table = KernelTable()
    stream = EventStream(source, faults, MARKERS)
    any_events = False
    paused_at = 0
    for events in stream:
        table.add(events)
        any_events = any_events or bool(events)
        if stream.offset > paused_at + _BYTES_PER_BATCH:
            paused_at = stream.offset
            yield ()
    yield faults.news()
    if table.unusable:
        yield [
            source.problem(f"{plural(table.unusable, 'kernel or launch event')} with invalid fields left out")
        ]
    if not any_events:
        raise TraceError(f"{source.path}: the profile has no events; check the profiler's schedule")
    yield [_profile(source)]
    gpus = Gpus(stream.devices)
    rest = _SecondPass(source, faults, gpus)
    runs = table.runs(gpus, rest.kernel_origin, rest.launchers)
    while batch := list(islice(runs, _RUNS_PER_BATCH)):
        yield batch
    is_small = stream.offset <= MAX_BYTES_FOR_LAUNCHERS
    times = list(
        table.work.times.records(
            source.path,
            lambda gaps, _: host_spans(EventStream(source, faults), gaps),
            is_small,
            table.work.first_launches,
        )
    )
    yield times
    if times and is_small:
        while rest.advance():
            yield ()
        rest.places()
    yield [OpLog(rest.ops)]


def _profile(source: Source) -> Profile:
    """Place the file in a job, if its header names a rank."""
    header = source.peek(_HEADER_BYTES)
    distributed = _DISTRIBUTED.search(header)
    rank = _RANK.search(header, distributed.end()) if distributed else None
    if rank is None:
        return Profile(source.path, "PyTorch")
    world_size = _WORLD_SIZE.search(header)
    job = (_RANK_FOLDER.sub("rank", os.path.abspath(source.folder)), world_size and world_size[1])
    return Profile(source.path, "PyTorch", job, int(rank[1]))


class _SecondPass:
    def __init__(self, source: Source, faults: Faults, gpus: Gpus) -> None:
        self._source = source
        self._faults = faults
        self._gpus = gpus
        self._lock = threading.Lock()
        self._places: LaunchSites | None = None
        self._start_over()

    def _start_over(self) -> None:
        self._timeline = Timeline()
        self._unread = iter(EventStream(self._source, self._faults))

    def advance(self) -> bool:
        """Read more events, and return False at the end.

        A cancelled caller leaves its progress to the next.
        """
        with self._lock, cancelled_by(None):
            try:
                events = next(self._unread, None)
            except TraceError:
                self._start_over()  # or the next caller would take a part for the whole
                raise
            if events is not None:
                self._timeline.add(events)
            return events is not None

    def _read(self) -> Timeline:
        while self.advance():
            checkpoint()
        return self._timeline

    def places(self) -> LaunchSites:
        self._places = self._places or LaunchSites(self._read())
        return self._places

    def launchers(self, correlations: Sequence[float]) -> Launchers | None:
        return self._places.launchers(correlations) if self._places else None

    def kernel_origin(self, name: str, correlation: int) -> Origin:
        return kernel_origin(self._read(), self._source.path, name, correlation)

    def ops(self, grouping: OpGrouping) -> Iterator[OpRun | Problem]:
        timeline = self._read()
        yield from op_runs(timeline, self._gpus, self._source.path, grouping, self.places)
        if timeline.untimed:
            yield self._source.problem(f"{plural(timeline.untimed, 'event')} with no valid time left out")
        yield from self._faults.news()
