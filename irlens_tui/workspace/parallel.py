"""Lets a command use a few more cores for a long list of steps.

Neighbouring steps share most of their lines, so each process works through one stretch of the list. Two
processes start at the two ends of a stretch and stop where they meet, which balances them.
"""

import mmap
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Generic, TypeVar

from irlens_tui.model.progress import progress_to, report_progress

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_PROCESSES = 3
"""A GPU node has many cores, but shares them. And each process holds a few texts of its own."""
_BATCH = 8000
_SECONDS_ALONE = 0.1
"""A list that is done by then was not worth the forks."""


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result]]:
    """Yield each item with its result, in order.

    `work` may run in a fork, so its result must be plain data, and its other effects are lost.
    """
    for done, result in enumerate(_results(work, items)):
        report_progress(f"{done:,} steps looked at")
        yield result


def _results(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    # A fork would inherit the locks that other threads hold, so the browser works alone.
    if min(cores, MAX_PROCESSES) == 1 or threading.active_count() > 1:
        yield from ((item, work(item)) for item in items)
        return
    items = iter(items)
    started = time.monotonic()
    for item in items:
        yield item, work(item)
        if time.monotonic() - started >= _SECONDS_ALONE:
            break
    while batch := list(islice(items, _BATCH)):
        yield from _Team(work, batch).run(min(cores, MAX_PROCESSES, len(batch)))


class _Team(Generic[Item, Result]):
    def __init__(self, work: Callable[[Item], Result], items: Sequence[Item]) -> None:
        self._work = work
        self._items = items
        self._taken = mmap.mmap(-1, len(items))
        """A byte for each item, shared with the forks. If two take one at once, it is only done twice."""

    def run(self, processes: int) -> Iterator[tuple[Item, Result]]:
        forks = [self._fork(route) for route in _routes(len(self._items), processes)[1:]]
        waiting = [receiver for _, receiver in filter(None, forks)]
        done: dict[int, Result] = {}
        try:
            for index, item in enumerate(self._items):
                while self._taken[index] and index not in done and waiting:
                    with suppress(EOFError):  # It was killed, so its items are done here.
                        done |= waiting.pop(0).recv()
                self._taken[index] = 1
                yield item, done.pop(index) if index in done else self._work(item)
        finally:
            for process, receiver in filter(None, forks):
                process.kill()
                process.join()
                receiver.close()

    def _fork(self, route: range) -> "tuple[BaseProcess, Connection] | None":
        import multiprocessing

        receiver, sender = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.get_context("fork").Process(
            target=self._help, args=(route, receiver, sender), daemon=True
        )
        with sender:
            try:
                process.start()
            except OSError:  # At the user's limit of processes. The others do its share.
                receiver.close()
                return None
        return process, receiver

    def _help(self, route: range, receiver: "Connection", sender: "Connection") -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        receiver.close()
        done: dict[int, Result] = {}
        # An item that fails here is done again by the first process, which reports the error in its turn.
        with suppress(Exception), progress_to(None):
            threading.Thread(target=_end_with_parent, daemon=True).start()
            for index in route:
                if self._taken[index]:
                    break
                self._taken[index] = 1
                done[index] = self._work(self._items[index])
        with suppress(BrokenPipeError):
            sender.send(done)


def _end_with_parent() -> None:
    """Wait until the first process is gone, as after a `kill -9`, and end this fork at once."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _routes(items: int, processes: int) -> list[range]:
    """Give each process its items. For 9 items and 3 processes, they are 0 to 5, 5 to 0, and 6 to 8."""
    routes = []
    for first in range(0, processes, 2):
        stretch = range(items * first // processes, items * min(first + 2, processes) // processes)
        routes += [stretch, stretch[::-1]]
    return routes[:processes]
