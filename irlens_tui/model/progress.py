"""How far a long loop has come, without a callback in every signature."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from irlens_tui.model.cancel import checkpoint

Thing = TypeVar("Thing")

_SECONDS_BETWEEN_REPORTS = 0.5
_listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)
_last_report: ContextVar[float] = ContextVar("last report", default=0)


def with_progress(things: Collection[Thing], noun: str) -> Iterator[Thing]:
    """Yield them, and now and then report "120 of 10,000 kernels". It can be cancelled."""
    listener = _listener.get()
    reported = time.monotonic()
    for done, thing in enumerate(things):
        checkpoint()
        if listener and time.monotonic() - reported >= _SECONDS_BETWEEN_REPORTS:
            listener(f"{done:,} of {len(things):,} {noun}")
            reported = time.monotonic()
        yield thing


def reading_state(share: float) -> str:
    """Return "reading 40%". A format that is not read from start to end shows no share of 0 or 100."""
    percent = int(share * 100)
    return f"reading {percent}%" if 0 < percent < 100 else "reading"


def is_progress_due() -> bool:
    """Say whether a report would be shown now, for a caller whose report is costly to make."""
    is_time = time.monotonic() - _last_report.get() >= _SECONDS_BETWEEN_REPORTS
    return is_time and _listener.get() is not None


def report_progress(done: str) -> None:
    """Report on a loop whose length is not known. Call it for each sizeable piece of work."""
    listener = _listener.get()
    if listener and is_progress_due():
        listener(done)
        _last_report.set(time.monotonic())


@contextmanager
def progress_to(listener: Callable[[str], object] | None) -> Iterator[None]:
    token = _listener.set(listener)
    _last_report.set(time.monotonic())
    try:
        yield
    finally:
        _listener.reset(token)
