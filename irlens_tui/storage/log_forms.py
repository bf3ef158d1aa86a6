"""Undoes what Windows, terminals and job launchers do to a log, so that readers see it as written."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from irlens_tui.storage.line_prefix import Marker, Shape, Writer, marked_lines, shapes_in, split_prefixes
from irlens_tui.storage.source import Source

Claimant = TypeVar("Claimant")

BOM = b"\xef\xbb\xbf"
# A colour, or a note to the terminal such as Buildkite's time:  ESC _bk;t=1772619060000 BEL
_COLOUR = re.compile(rb"\x1b(?:\[[0-9;]*[mK]|_[ -~]{0,99}\x07)")
_WRITERS_TRIED = 8
_LINES_CHECKED_FOR_PADDING = 1000


class Form(NamedTuple):
    """A way of reading a log."""

    coloured: bool = False
    crlf: bool = False
    padding: int = 0
    """How many spaces, at most, are taken off the end of each line."""
    shape: Shape | None = None
    writer: Writer | None = None
    """With a shape, whose lines are read, along with those that have no prefix."""

    def tidy(self, data: bytes) -> bytes:
        data = data.removeprefix(BOM)
        # One byte is found much faster than a pattern.
        if self.coloured and b"\x1b" in data:
            data = _COLOUR.sub(b"", data)
        if self.crlf and b"\r" in data:
            # Each terminal that a line passed through, as under `ssh -t`, can add a CR.
            data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
        if self.padding:
            lines = data.split(b"\n")
            data = b"\n".join(line[: max(len(line.rstrip(b" ")), len(line) - self.padding)] for line in lines)
        return data

    def apply(self, data: bytes) -> bytes:
        """Return `data`, which starts at the start of a line, as its writer printed it."""
        if self.shape is None:
            return self.tidy(data)
        rows = split_prefixes(self.tidy(data), [self.shape])
        return b"".join(text for writer, _, text in rows if writer in (self.writer, None))

    def of(self, source: Source) -> Source:
        if self == Form() and source.peek(len(BOM)) != BOM:
            return source

        def rewrite(data: bytes, last: bool) -> tuple[bytes, int]:
            used = len(data) if last else data.rfind(b"\n") + 1
            return self.apply(data[:used]), used

        return source.rewritten(repr(self), rewrite, by_lines=True)


def with_line_feeds(source: Source, opening: bytes) -> Source:
    """Return `source` with LF for each line end, if `opening` shows that its lines end in CR alone."""
    if b"\n" in opening or b"\r" not in opening or is_binary(opening):
        return source

    def rewrite(data: bytes, last: bool) -> tuple[bytes, int]:
        ready = data if last else data.removesuffix(b"\r")  # An LF may follow it.
        return ready.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), len(ready)

    return source.rewritten("line feeds", rewrite)


def recognised_form(
    source: Source,
    window: bytes,
    markers: Sequence[Marker],
    claim: Callable[[Source, bytes], Claimant | None],
    claim_log: Callable[[Source, bytes], Claimant | None] | None = None,
) -> tuple[Claimant, Source, Form] | None:
    """Return the first way of reading a log in which `claim` knows `window`, with the source read that way.

    `claim_log`, if given, is asked instead once a prefix or padding is taken off.
    """
    if is_binary(window[:4096]):
        return (claimant, source, Form()) if (claimant := claim(source, window)) else None
    coloured = b"\x1b" in window and _COLOUR.search(window) is not None
    tidy = Form(coloured, crlf=b"\r" in window and b"\r\n" in window)
    forms = [tidy]
    if claim_log and (padding := _padding(tidy.tidy(window))):
        forms.insert(0, tidy._replace(padding=padding))
    for form in chain(_prefixed_forms(forms[0], window, markers), forms):
        view = form.of(source)
        ask = claim if form is tidy else claim_log or claim
        if claimant := ask(view, form.apply(window)):
            return claimant, view, form
    return None


def _prefixed_forms(tidy: Form, window: bytes, markers: Sequence[Marker]) -> Iterator[Form]:
    """Yield a form for each prefix before a marker, and for each of the first writers that have it."""
    window = tidy.tidy(window)
    for start, shape in shapes_in(window, markers):
        if not shape.pieces and any(line == marker for line, marker in marked_lines(window, markers)):
            continue  # It is one indented line of a text that is not.
        rows = split_prefixes(window[start:], [shape])
        writers = dict.fromkeys(
            writer
            for writer, _, text in rows
            if writer is not None and any(marker.word in text for marker in markers)
        )
        for writer in islice(writers, _WRITERS_TRIED):
            yield tidy._replace(shape=shape, writer=writer)


def _padding(window: bytes) -> int:
    """Return how many spaces were added to each line, or 0 if they were not."""
    lines = [line for line in window.split(b"\n", _LINES_CHECKED_FOR_PADDING)[:-1] if line]
    counts = Counter(len(line) - len(line.rstrip(b" ")) for line in lines)
    if not lines or counts[0] > len(lines) / 2:
        return 0
    ((commonest, frequency),) = counts.most_common(1)
    # A copy from a terminal fills each line to the width of the screen instead.
    return commonest if frequency > len(lines) / 2 else sys.maxsize


def is_binary(opening: bytes) -> bool:
    """Say whether a file is binary. A text in which a lost write left a run of NUL bytes is not."""
    if b"\0" not in opening:
        return False
    rest = re.sub(rb"\0{4,}", b"", opening)
    return not rest or re.search(rb"[\0-\x08\x0e-\x1a]", rest) is not None
