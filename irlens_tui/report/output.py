"""Where a command's lines go."""

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

import orjson

from irlens_tui.model.progress import progress_to
from irlens_tui.terminal.safe_text import safe, safe_lines

_ERASE_REST_OF_LINE = "\x1b[K"
_SILENT_SECONDS = 1.0
"""After so long without output or a report, the line says that the command is still at work."""
_SECONDS_BETWEEN_CHECKS = 0.25


class _ProgressLine:
    """The line on stderr that is rewritten in place, and erased before anything else is printed."""

    def __init__(self) -> None:
        self.is_allowed = False
        self._is_shown = False
        self._started = self._last_written = time.monotonic()

    def show(self, progress: str) -> None:
        if self.is_allowed:
            self._last_written = time.monotonic()
            self._is_shown = True
            room = shutil.get_terminal_size().columns - 1
            line = f"irlens-tui: {safe(progress)} ({self._last_written - self._started:.0f} s)"[:room]
            print(f"\r{line}{_ERASE_REST_OF_LINE}", end="", file=sys.stderr, flush=True)

    def break_silence(self, *_: object) -> None:
        """Stand in for work that reports no progress. This is a signal handler."""
        if time.monotonic() - self._last_written >= _SILENT_SECONDS:
            with suppress(RuntimeError):  # The signal came in the middle of a write to stderr.
                self.show("working")

    def erase(self) -> None:
        self._last_written = time.monotonic()
        if self._is_shown:
            self._is_shown = False
            print(f"\r{_ERASE_REST_OF_LINE}", end="", file=sys.stderr, flush=True)


_progress_line = _ProgressLine()


class Output:
    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty()
        self.colour = self.is_terminal and "NO_COLOR" not in os.environ and os.environ.get("TERM") != "dumb"
        self._is_file = sys.stdout.seekable()
        self.closed = False
        """The reader has gone, as `head` does. That is no error."""

    def line(self, text: str) -> None:
        self._write(safe(text).encode() + b"\n")

    def lines(self, texts: Iterable[str]) -> None:
        """Write lines all at once. Under PYTHONUNBUFFERED, each write is a system call."""
        if not self.closed:
            self._write("".join([f"{safe(text)}\n" for text in texts]).encode())

    def styled(self, text: str) -> None:
        """Write a line that was made safe before it was coloured."""
        self._write(text.encode() + b"\n")

    def verbatim(self, text: str) -> None:
        """Write a text byte for byte into a file or pipe. For a terminal, it is made safe first."""
        self._write(safe_lines(text).encode() if self.is_terminal else encode(text))

    def json(self, record: Mapping[str, object]) -> None:
        try:
            data = orjson.dumps(record)
        except orjson.JSONEncodeError:  # an integer over 64 bits, or bytes that were not UTF-8
            data = b""
        if (
            not data or not data.isascii() or b"\x7f" in data
        ):  # `json` escapes these, so no terminal acts on them.
            data = json.dumps(record).encode()
        self._write(data + b"\n")

    def flush(self) -> None:
        self._write(b"", flush=True)

    def _write(self, data: bytes, flush: bool = False) -> None:
        if self.closed:
            return
        if self.is_terminal:
            _progress_line.erase()
        elif _progress_line.is_allowed and not self._is_file:
            _progress_line.erase()
            _progress_line.is_allowed = False  # From now on, a pager or a filter may write to the terminal.
        try:
            while data:  # A signal can cut an unbuffered write short.
                data = data[sys.stdout.buffer.write(data) :]
            if flush or self.is_terminal:
                sys.stdout.buffer.flush()
        except BrokenPipeError:
            self.closed = True
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains at exit


def encode(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # half a surrogate pair, from a JSON escape
        return text.encode("utf-8", "backslashreplace")


def warn(message: str) -> None:
    _progress_line.erase()
    print(f"irlens-tui: {safe(message)}", file=sys.stderr)


@contextmanager
def progress_on_terminal() -> Iterator[None]:
    """Show how far a command has come, on one line of stderr. A log file gets none."""
    _progress_line.is_allowed = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    if _progress_line.is_allowed:
        # This clock runs only while the command computes. So it does not write over the password prompt of
        # an `ssh` that feeds the command, and unlike a thread, it lets the command fork.
        signal.signal(signal.SIGVTALRM, _progress_line.break_silence)
        signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_BETWEEN_CHECKS, _SECONDS_BETWEEN_CHECKS)
    try:
        with progress_to(_progress_line.show):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        _progress_line.erase()
