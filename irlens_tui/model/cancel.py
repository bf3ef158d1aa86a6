"""Cooperative cancellation, without a token in every signature."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class Cancelled(BaseException):
    """Not an Exception, so that handlers of bad input let it through."""


def checkpoint() -> None:
    """Raise Cancelled if nobody waits for this thread's work any more. Call it in long loops."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise Cancelled


@contextmanager
def cancelled_by(stop: threading.Event | None) -> Iterator[None]:
    """Let `stop` cancel the enclosed work. With None, it cannot be cancelled."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)
