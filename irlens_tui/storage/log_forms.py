"""Undoes what Windows, terminals and job launchers do to a log, so that readers see it as written."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from irlens_tui.storage.line_prefix import Marker, Shape, Writer, marked_lines, shapes_in
from irlens_tui.storage.source import Source

Claimant = TypeVar("Claimant")

BOM = b"\xef\xbb\xbf"
# A colour, or a note to the terminal such as Buildkite's time:  ESC _bk;t=1772619060000 BEL
_COLOUR = re.compile(rb"\x1b(?:\[[0-9;]*[mK]|_[ -~]{0,99}\x07)")
_WRITERS_TRIED = 8


class Form(NamedTuple):
    """A way of reading a log."""

    coloured: bool = False
    crlf: bool = False
    shape: Shape | None = None
    writer: Writer | None = None
    """With a shape, whose lines are read. None stands for those that have no prefix."""
    keeps_unprefixed: bool = False
    """Such lines are the launcher's own, and harmless while there is one writer."""

    def tidy(self, data: bytes) -> bytes:
        data = data.removeprefix(BOM)
        data = _COLOUR.sub(b"", data) if self.coloured else data
        return data.replace(b"\r\n", b"\n") if self.crlf else data

    def apply(self, data: bytes) -> bytes:
        """`data` starts at the start of a line."""
        if self.shape is None:
            return self.tidy(data)
        # A pattern that starts with a newline is found several times as fast as one with `^`.
        data, anyone = b"\n" + self.tidy(data), self.shape.pattern()
        if self.writer is None:
            return re.sub(rb"\n(?=.)%b.*" % anyone, b"", data)[1:]
        own = self.shape.pattern(self.writer)
        if self.writer or not self.keeps_unprefixed:
            others = anyone if self.keeps_unprefixed else b""
            data = re.sub(rb"\n(?!%b)(?=.)%b.*" % (own, others), b"", data)
        return re.sub(rb"\n" + own, b"\n", data)[1:]

    def of(self, source: Source) -> Source:
        def rewrite(data: bytes, last: bool) -> tuple[bytes, int]:
            used = len(data) if last else data.rfind(b"\n") + 1
            return self.apply(data[:used]), used

        return source.rewritten(repr(self), rewrite, by_lines=True)

    def marked_writers(self, data: bytes, markers: Sequence[Marker]) -> Iterator[Writer | None]:
        """For each marker in tidy lines, who wrote it."""
        assert self.shape is not None
        anyone = re.compile(self.shape.pattern())
        for line, marker in sorted(marked_lines(data, markers)):
            if line == marker:
                yield None
            elif prefix := anyone.match(data, line, marker):
                yield prefix.groups()


def recognised_form(
    source: Source,
    window: bytes,
    markers: Sequence[Marker],
    claim: Callable[[Source, bytes], Claimant | None],
    claim_prefixed: Callable[[Source, bytes], Claimant | None] | None = None,
) -> tuple[Claimant, Source, Form] | None:
    """The first way of reading a log in which `claim` knows `window`, with the source read that way.

    `claim_prefixed`, if given, is asked instead once a prefix is taken off.
    """
    if is_binary(window[:4096]):
        return (found, source, Form()) if (found := claim(source, window)) else None
    # One byte is found much faster than a pattern or a count.
    coloured = b"\x1b" in window and _COLOUR.search(window) is not None
    tidy = Form(coloured, b"\r" in window and 2 * window.count(b"\r\n") > window.count(b"\n"))
    plain = tidy.tidy(window)
    for shape in shapes_in(plain, markers):
        prefixed = tidy._replace(shape=shape, keeps_unprefixed=True)
        writers = dict.fromkeys(prefixed.marked_writers(plain, markers))
        if None in writers and not shape.pieces:
            continue  # It is one indented line of a text that is not.
        for writer in [writer for writer in writers if writer is not None][:_WRITERS_TRIED]:
            form = prefixed._replace(writer=writer)
            view = form.of(source)
            if found := (claim_prefixed or claim)(view, form.apply(window)):
                return found, view, form
    view = tidy.of(source) if tidy.coloured or tidy.crlf or source.peek(3) == BOM else source
    found = claim(view, plain)
    return (found, view, tidy) if found else None


def is_binary(opening: bytes) -> bool:
    """A text in which a lost write left a run of NUL bytes is not."""
    if b"\0" not in opening:
        return False
    rest = re.sub(rb"\0{4,}", b"", opening)
    return not rest or re.search(rb"[\0-\x08\x0e-\x1a]", rest) is not None
