"""Runs the scans, a batch at a time: to the end for a command, in the background for the browser."""

import threading
import time
from collections import deque
from collections.abc import Hashable, Iterable, Iterator

from irlens_tui.model.cancel import cancelled_by, checkpoint
from irlens_tui.model.failure import report_failure
from irlens_tui.model.node import Item
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.progress import is_progress_due, reading_state, report_progress
from irlens_tui.readers.base import MoreScans, Scan
from irlens_tui.workspace.inputs import Inputs
from irlens_tui.workspace.tree import Provenance, Tree

EAGER_ROOTS = 8
"""With more ranks than one node has GPUs, all but the first wait until they are opened."""
POLL_SECONDS = 0.25
"""Polling, because inotify sees nothing on NFS."""
_LOOK_SECONDS = 1.0
"""How often followed folders are listed again, and files are checked for having been rewritten."""


class _Job:
    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.root = scan.root.key if scan.root else None
        self.provenance = Provenance(scan.producer, scan.sources[0] if len(scan.sources) == 1 else None)
        self.lock = threading.Lock()
        self.batches: Iterator[Iterable[Item]] | None = None
        self.finished = False
        self.passes = 0
        self.seen: list[tuple[int, bool]] = []
        """The size of each source, and whether it was live, when reading last began."""

    def state(self) -> list[tuple[int, bool]]:
        return [(source.raw.size(), source.live) for source in self.scan.sources]


class Loader:
    def __init__(self, inputs: Inputs, tree: Tree) -> None:
        self._inputs = inputs
        self._merge = tree.merge
        self._notify = tree.notify
        self._regroup = tree.regroup
        self._queue: deque[_Job] = deque()
        self._deferred: dict[Hashable, list[_Job]] = {}
        self._watched: list[_Job] = []
        self._unexplored: deque[Iterator[bytes]] = deque()
        self._lock = threading.RLock()
        self._wake = threading.Event()
        self._paused_until = 0.0
        self._bytes_done = 0
        self.discovered = False

    @property
    def busy(self) -> bool:
        return bool(self._queue) or not self.discovered

    @property
    def live(self) -> bool:
        return bool(self._watched) or self._inputs.live or any(p.is_open_pipe for p in self._inputs.pipes)

    @property
    def unread_roots(self) -> int:
        return len(self._deferred)

    def is_pending(self, root: Hashable) -> bool:
        return root in self._deferred

    @property
    def progress(self) -> float:
        sources = [source for job in list(self._queue) for source in job.scan.sources]
        try:
            total = self._bytes_done + sum(source.raw.size() for source in sources)
        except TraceError:
            return 0.0  # The scan itself reports the file that went missing.
        return (self._bytes_done + sum(source.raw.position for source in sources)) / max(1, total)

    def discover(self) -> None:
        jobs = []
        for discovered in self._inputs.discover():
            if isinstance(discovered, Problem):
                self._merge([discovered])
            else:
                jobs.append(_Job(discovered))
        self._enqueue(jobs)
        self.discovered = True

    def _enqueue(self, jobs: list[_Job]) -> None:
        roots = {job.root: job.scan.root for job in jobs if job.scan.root}
        self._merge(roots.values())
        first = min(roots, key=lambda key: roots[key].order, default=None)
        with self._lock:
            for job in sorted(jobs, key=lambda job: job.scan.root.order if job.scan.root else -1):
                if job.root in self._deferred or (len(roots) > EAGER_ROOTS and job.root not in (None, first)):
                    self._deferred.setdefault(job.root, []).append(job)
                else:
                    self._queue.append(job)

    def request(self, root: Hashable | None = None) -> None:
        """Have a deferred root read next; or all of them, in their turn."""
        with self._lock:
            if root is None:
                self._queue.extend(job for jobs in self._deferred.values() for job in jobs)
                self._deferred.clear()
            else:
                self._queue.extendleft(reversed(self._deferred.pop(root, [])))
        self._wake.set()

    def finish(self, root: Hashable | None = None) -> None:
        """Read one root, or everything, on the calling thread."""
        while jobs := self._requested_jobs(root):  # A job may add others.
            for job in jobs:
                while not job.finished:
                    checkpoint()
                    self._advance(job)
                    if is_progress_due():
                        report_progress(reading_state(self.progress))

    def _requested_jobs(self, root: Hashable | None) -> list[_Job]:
        self.request(root)
        with self._lock:
            return [job for job in self._queue if root in (None, job.root) and not job.finished]

    def step(self) -> None:
        with self._lock:
            job = self._queue[0] if self._queue else None
        if job:
            self._advance(job)

    def _advance(self, job: _Job) -> None:
        # A scan outlives whoever happens to drive it, so their cancellation must not end it.
        with job.lock, cancelled_by(None):
            if job.finished:
                return
            try:
                if job.batches is None:
                    job.seen = job.state()
                    job.batches = job.scan.read()
                batch = next(job.batches, None)
                if isinstance(batch, MoreScans):
                    self._start(batch)
                elif batch is not None:
                    self._merge(batch, job.provenance)
                if batch is not None:
                    self._notify()  # Even an empty batch is progress.
                    return
                if not job.passes:
                    self._unexplored.extend(
                        source.find_seek_points() for source in job.scan.sources if source.options.cache
                    )
                job.passes += 1
            except Exception as error:  # Whatever one file does to its reader, the others still open.
                job.seen = []
                self._merge(
                    [Problem("", report_failure(error, job.scan.sources[0].path if job.scan.sources else ""))]
                )
            self._merge(fault for source in job.scan.sources for fault in source.new_faults())
            job.batches = None
            job.finished = True
            with self._lock:
                self._queue.remove(job)
                self._bytes_done += sum(size for size, _ in job.seen)
                if any(live for _, live in job.seen):
                    self._watched.append(job)
            self._notify()

    def _start(self, scans: MoreScans) -> None:
        if scans:
            self._regroup()  # A log's first writer may have ceased to be the only one.
            self._enqueue([_Job(scan) for scan in scans])

    def poll(self, relist: bool = True) -> None:
        """Queue the scans whose files have changed."""
        if self._inputs.live and (relist or self._inputs.pipes):
            self.discover()
        for job in list(self._watched):
            try:
                changed = job.state() != job.seen
            except TraceError:
                changed = True  # Reading it again reports that it is gone.
            if changed:
                with self._lock:
                    job.finished = False
                    self._queue.append(job)
                    self._watched.remove(job)

    def _explore(self) -> None:
        try:
            if next(self._unexplored[0], None) is not None:
                return
        except TraceError as error:
            self._merge([Problem("", str(error))])
        self._unexplored.popleft()

    def pause(self, seconds: float) -> None:
        """Leave the interpreter to the user's key press for a moment."""
        self._paused_until = time.monotonic() + seconds

    def run(self, stop: threading.Event) -> None:
        announced = None
        looked_at = time.monotonic()
        while not stop.is_set():
            if announced != (state := (self.busy, self.live, self._inputs.watch.outdated)):
                announced = state
                self._notify()
            if time.monotonic() < self._paused_until:
                stop.wait(0.01)
            elif time.monotonic() >= looked_at + _LOOK_SECONDS:
                self._inputs.watch.look()
                self.poll()
                looked_at = time.monotonic()
            elif self._queue:
                self.step()
            elif self._unexplored:
                self._explore()
            else:
                self._wake.wait(POLL_SECONDS if self.live else _LOOK_SECONDS)
                self._wake.clear()
                self.poll(relist=False)
