"""Work that must not hold up the screen.

These are daemon threads rather than Textual's workers, which delay quitting until they end.
"""

import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from irlens_tui.model.cancel import Cancelled, cancelled_by, checkpoint
from irlens_tui.model.failure import report_failure
from irlens_tui.ui.kit.actions import CannotAct

Result = TypeVar("Result")
Failed = Callable[[str], object]

_BATCH_SECONDS = 0.1
_NO_KEY = object()


def reason_for(error: Exception) -> str:
    return str(error) if isinstance(error, CannotAct) else report_failure(error)


class Tasks:
    """The tasks of one screen. `post` brings a call onto the UI thread."""

    def __init__(self, post: Callable[[Callable[[], object]], object], complain: Failed) -> None:
        self.post = post
        self.complain = complain
        self.all: list[Task] = []

    def new(self, awaited: bool = False, holds_keys: bool = False) -> "Task":
        """Make a task.

        The user waits for an `awaited` one. Keys typed ahead wait for one that `holds_keys`.
        """
        self.all.append(Task(self, awaited, holds_keys))
        return self.all[-1]

    def running(self) -> list["Task"]:
        return [task for task in self.all if task.running]


class Task:
    """One job at a time, for one owner. Starting another cancels it, and its result is never delivered."""

    def __init__(self, tasks: Tasks, awaited: bool, holds_keys: bool) -> None:
        self._tasks = tasks
        self.awaited = awaited
        self.holds_keys = holds_keys
        self._stop: threading.Event | None = None
        self._key: object = _NO_KEY

    @property
    def running(self) -> bool:
        return self._stop is not None

    def cancel(self) -> None:
        if self._stop:
            self._stop.set()
            self._stop = None
            self._key = _NO_KEY

    def want(
        self,
        key: object,
        work: Callable[[], Result],
        done: Callable[[Result], object],
        failed: Failed | None = None,
    ) -> None:
        """Run the work, unless it ran for an equal key last time, even if that failed."""
        if key != self._key:
            self.run(work, done, failed)
            self._key = key

    def run(
        self, work: Callable[[], Result], done: Callable[[Result], object], failed: Failed | None = None
    ) -> None:
        self.cancel()
        stop = self._stop = threading.Event()

        def deliver(outcome: Callable[[], object]) -> None:
            if not stop.is_set():
                self._stop = None
                outcome()

        def thread() -> None:
            try:
                with cancelled_by(stop):
                    outcome = partial(done, work())
            except Cancelled:
                return
            except Exception as error:  # Told to the user; the rest of the browser goes on.
                outcome = partial(failed or self._tasks.complain, reason_for(error))
            self._tasks.post(partial(deliver, outcome))

        try:
            threading.Thread(target=thread, daemon=True).start()
        except RuntimeError as error:  # The user has no threads left.
            self._tasks.post(partial(deliver, partial(failed or self._tasks.complain, reason_for(error))))

    def stream(
        self,
        work: Callable[[], Iterable[Result]],
        on_results: Callable[[list[Result]], object],
        ended: Failed,
    ) -> None:
        """Run the work, and hand its results to `on_results` as they come.

        `ended` gets the reason why it failed, or an empty string.
        """
        pending: list[Result] = []
        due = threading.Event()

        def flush() -> None:
            due.clear()
            batch = pending[: len(pending)]
            del pending[: len(batch)]
            if batch:
                on_results(batch)

        def flush_if_current(expected_stop: threading.Event | None) -> None:
            if self._stop is expected_stop:
                flush()

        def collect() -> None:
            expected_stop = self._stop
            last = 0.0
            for result in work():
                checkpoint()
                pending.append(result)
                if not due.is_set():
                    due.set()
                    delay = max(0.0, last + _BATCH_SECONDS - time.monotonic())
                    last = time.monotonic()
                    timer = threading.Timer(
                        delay, self._tasks.post, [partial(flush_if_current, expected_stop)]
                    )
                    timer.daemon = True
                    timer.start()

        def finish(reason: str | None) -> None:
            flush()
            ended(reason or "")

        self.run(collect, finish, finish)
