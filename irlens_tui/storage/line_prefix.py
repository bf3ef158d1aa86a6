"""The prefix that a launcher or a log collector puts on every line.

There is no list of them. Its shape is learned from what stands before a producer's own marker: in
`10:15:00 gpu07: HloModule m`, a time and then a word. Times, log levels and line numbers are passed over, and
the other fields name the writer.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

Writer = tuple[bytes, ...]
"""The fields of a prefix that name a process: `(b"gpu07",)`."""

_LONGEST_PREFIX = 400
_LINES_SAMPLED = 40
_SHAPES_TRIED = 8

_TIME = (
    rb"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d+"
    rb"|\d{2,4}[-/]\d\d(?:[-/]\d+)?T?(?![\w-])|\d{4}[-/]\d\d[-/]\d\dT"  # 03-04, 2026-03-04T
    rb"|\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| [AP]M)?"  # 10:15:00.013Z
    rb"|\d+\.\d+(?![.\d])m?s?|\d+m?s\b|\d{10,}"  # seconds, since the start or since 1970
)
_LEVELS = (b"TRACE", b"DEBUG", b"INFO", b"NOTICE", b"WARNING", b"WARN", b"ERROR", b"CRITICAL", b"FATAL")
_PASSED_OVER = {
    "time": _TIME,
    "level": rb"(?:(?i:%b)|[VDIWEF]\d{4}(?= \d))(?![\w.\-])" % b"|".join(_LEVELS),  # INFO, or glog's I0304
    "place": rb"[\w./\-]{1,200}\.(?:py|cc|cpp|cu|c|h|rs|go):\d+",  # driver.py:12, where the logger was called
}
"""Fields that vary among the lines of one writer."""
_NUMBER = rb"\d+"
_WORD = rb"\w[\w.\-]*"
_PROCESS = rb"\([^()\n=]{1,200}=\d[^()\n]{0,99}\)"
"""`(Worker pid=7)`. A child's lines pass through its parent, which adds its own."""
_FIELDS = {
    **_PASSED_OVER,
    "processes": rb"%b(?: ?%b)*" % (_PROCESS, _PROCESS),
    "number": _NUMBER + rb"(?![\w.\-])",
    "word": _WORD,
}
_PIECE = b"|".join(b"(?P<%b>%b)" % (kind.encode(), field) for kind, field in _FIELDS.items()) + rb"| +|."
_IN_JOB_NAME = rb"[^\t]*\t[^\t]*\t\d{4}-"
"""What follows in `gh run view --log`, which prints a job, a step and a date. `test (3.10)` has no time."""
_NO_PREFIX = rb"\s*(?://|/?\*|#(?!\d)|;|-- |[+>%])|\s+[^\s\d]|.*(?:[\"'`{]| << |= )"
"""A comment, a quotation, a patch, or code."""


class Marker(NamedTuple):
    """How one of a producer's lines begins."""

    word: bytes
    """A part of that line that is quick to look for."""
    start: bytes
    """A pattern that matches from the line's true start."""


class Piece(NamedTuple):
    pattern: bytes
    names_writer: bool = False


class Shape(NamedTuple):
    pieces: tuple[Piece, ...]
    gap: bytes
    """A pattern for the blanks at its end. Any more of them are the line's own indentation."""

    def pattern(self, writer: Writer | None = None) -> bytes:
        """For one writer's prefix, or for anyone's, with a group for each field that names the writer."""
        fields = iter(writer or ())
        parts = []
        for piece, names_writer in self.pieces:
            if not names_writer:
                parts.append(piece)
            elif writer is None:
                parts.append(b"(%b)" % piece)
            else:
                parts.append(re.escape(next(fields)))
                if piece == _FIELDS["processes"]:
                    parts.append(rb"(?! ?%b)" % _PROCESS)
        # The gap of an empty line is often trimmed.
        return b"".join(parts) + rb"(?:%b|[ \t]*(?![^\n]))" % self.gap


def marked_lines(data: bytes, markers: Sequence[Marker]) -> Iterator[tuple[int, int]]:
    """Where each line with a marker starts, and where the marker does."""
    for word, start in markers:
        at = 0 if word[:1] in data else len(data)  # One byte is found much faster.
        while (found := data.find(word, at)) >= 0:
            line = data.rfind(b"\n", 0, found) + 1
            at = data.find(b"\n", found) + 1 or len(data)
            if marker := re.compile(start).search(data, line, min(at, line + 4 * _LONGEST_PREFIX)):
                yield line, marker.start()


def shapes_in(window: bytes, markers: Sequence[Marker]) -> Iterator[Shape]:
    """Those that stand before a marker and before most of the lines that follow it."""
    tried: set[Shape] = set()
    for line, marker in sorted(marked_lines(window, markers)):
        prefix = window[line:marker]
        if not _may_be_prefix(prefix) or (shape := _shape_of(prefix)) in tried:
            continue
        tried.add(shape)
        lines = [found[0] for found in islice(re.compile(rb".+").finditer(window, line), _LINES_SAMPLED)]
        matches = list(filter(None, map(re.compile(shape.pattern()).match, lines)))
        # Others may write in between, but mere indentation has to be on every line.
        needed = max(len(lines) / 2, min(2, len(lines))) if shape.pieces else len(lines) - 1
        if len(matches) >= needed:
            yield _without_counters(shape, [match.groups() for match in matches])
        if len(tried) == _SHAPES_TRIED:
            return


def _may_be_prefix(text: bytes) -> bool:
    if text.isspace():
        return True
    has_end = text.endswith((b" ", b"\t", b":", b"|", b"]", b")", b">"))
    return has_end and len(text) <= _LONGEST_PREFIX and not re.match(_NO_PREFIX, text)


def _shape_of(prefix: bytes) -> Shape:
    body = prefix.rstrip()
    # Any line starts with a word, so pytest's `E   ` stands only for itself.
    has_punctuation = re.search(rb"[^\w ]", body) is not None
    pieces: list[Piece] = []
    for found in re.finditer(_PIECE, body.lstrip(b" ")):
        kind, text = found.lastgroup, found[0]
        if (
            kind == "time"
            and re.fullmatch(_WORD, text)
            and re.match(_IN_JOB_NAME, found.string[found.end() :])
        ):
            kind = "word"
        previous = pieces[-1].pattern if pieces else b""
        if text.startswith(b" ") and previous.endswith(b" *"):
            continue  # The longest level has no padding.
        if kind is None:
            pieces.append(Piece(b" +" if text.startswith(b" ") else re.escape(text)))
        elif kind in ("level", "place"):
            padding = b" *" if kind == "level" and found.end() < len(found.string) else b""
            pieces.append(Piece(b"(?:%b)%b" % (_PASSED_OVER[kind], padding)))
        elif kind == "word" and not has_punctuation:
            pieces.append(Piece(re.sub(rb"\d+", rb"\\d+", re.escape(text)), names_writer=True))
        else:
            if kind in ("time", "number") and previous != b" +":
                pieces.append(Piece(b" *"))  # Numbers are padded to one width.
            pieces.append(
                Piece(b"(?:%b)" % _TIME) if kind == "time" else Piece(_FIELDS[kind], names_writer=True)
            )
    return Shape(tuple(pieces), _gap(body, prefix[len(body) :]))


def _gap(body: bytes, blanks: bytes) -> bytes:
    """After a level that is padded to one width, it depends on the level."""
    last = next((level for level in _LEVELS if body.endswith(level)), None)
    if last is None or not blanks.startswith(b"  "):
        return blanks
    width = len(last) + len(blanks)
    return b"|".join(b"(?<=%b) {%d}" % (level, max(1, width - len(level))) for level in _LEVELS)


def _without_counters(shape: Shape, writers: Sequence[Writer]) -> Shape:
    """A field that differs on every line, such as a line's number, names no writer."""
    columns = iter(zip(*writers, strict=True))
    pieces = [
        Piece(piece, names_writer and len(set(next(columns))) < max(len(writers), 4))
        for piece, names_writer in shape.pieces
    ]
    return shape._replace(pieces=tuple(pieces))
