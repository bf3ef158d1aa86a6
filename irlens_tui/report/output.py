"""Where a command's lines go."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import orjson

from irlens_tui.model.progress import progress_to
from irlens_tui.terminal.safe_text import safe, safe_lines

_ERASE_REST_OF_LINE = "\x1b[K"


class Output:
    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty()
        self.colour = self.is_terminal and "NO_COLOR" not in os.environ and os.environ.get("TERM") != "dumb"
        self.closed = False
        """The reader has gone, as `head` does. That is no error."""

    def line(self, text: str) -> None:
        self._write(safe(text).encode() + b"\n")

    def lines(self, texts: Iterable[str]) -> None:
        for text in texts:
            if self.closed:
                return
            self.line(text)

    def styled(self, text: str) -> None:
        """For a line that was made safe before it was coloured."""
        self._write(text.encode() + b"\n")

    def verbatim(self, text: str) -> None:
        """Byte for byte into a file or pipe, but never into a terminal."""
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
        try:
            sys.stdout.buffer.write(data)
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
    print(f"irlens-tui: {safe(message)}", file=sys.stderr)


@contextmanager
def progress_on_terminal() -> Iterator[None]:
    """One line on stderr that is rewritten in place, and erased at the end. A log file gets none."""
    is_shown = False

    def show(progress: str) -> None:
        nonlocal is_shown
        if sys.stderr.isatty():
            is_shown = True
            print(f"\rirlens-tui: {progress}{_ERASE_REST_OF_LINE}", end="", file=sys.stderr, flush=True)

    try:
        with progress_to(show):
            yield
    finally:
        if is_shown:
            print(f"\r{_ERASE_REST_OF_LINE}", end="", file=sys.stderr, flush=True)
