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

from irlens_tui.model.byte_search import lines_with

Writer = tuple[bytes, ...]
"""The fields of a prefix that name a process: `(b"gpu07",)`."""

_LONGEST_PREFIX = 400
_LINES_SAMPLED = 40
_LINES_SAMPLED_FOR_COUNTERS = 10_000
"""More than a job has ranks, so that a rank's number is seen to repeat."""
_UNBROKEN_RUN = 4
"""So many lines in a row show a prefix, however soon it ends."""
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

    def pattern(self) -> bytes:
        """Return a pattern for the prefix, with a group for each field that names the writer."""
        parts = [b"(%b)" % piece if names_writer else piece for piece, names_writer in self.pieces]
        # The gap of an empty line is often trimmed.
        return b"".join(parts) + rb"(?:%b|[ \t]*(?![^\n]))" % self.gap


def split_prefixes(data: bytes, shapes: Sequence[Shape]) -> list[tuple[Writer | None, bytes, bytes]]:
    """Return each line's writer, prefix and text. A line without a prefix has the writer None.

    An empty line without a prefix stays with the line before it. The first shape that fits a line counts.
    """
    any_prefix = b"|".join(shape.pattern() for shape in shapes)
    rows = re.findall(rb"(?!\Z)(%b)?(.*\n*)" % any_prefix, data)
    if len(shapes) == 1:
        return [(row[1:-1] if row[0] else None, row[0], row[-1]) for row in rows]
    # The groups of the shapes that did not fit are empty.
    return [(tuple(filter(None, row[1:-1])) if row[0] else None, row[0], row[-1]) for row in rows]


def marked_lines(data: bytes, markers: Sequence[Marker]) -> Iterator[tuple[int, int]]:
    """Yield where a line with a marker starts, and where its marker does.

    Of the lines that are alike until just after the marker's word, digits aside, only the first is looked at.
    """
    for word, start in markers:
        seen: set[bytes] = set()
        length_compared = len(word) + 10
        for line, word_start, line_end in lines_with(data, word):
            opening = data[line : word_start + length_compared].translate(None, b"0123456789")
            if opening not in seen:
                seen.add(opening)
                if marker := re.compile(start).search(data, line, min(line_end, line + 4 * _LONGEST_PREFIX)):
                    yield line, marker.start()


def shapes_in(
    window: bytes, markers: Sequence[Marker], known: Sequence[Shape] = (), least_share: float = 1 / 2
) -> Iterator[tuple[int, Shape]]:
    """Yield each new shape that stands before a marker, with the start of the marker's line.

    At least `least_share` of the next lines must have it too. The caller may add to `known` meanwhile.
    """
    tried: set[Shape] = set()
    for line, marker in sorted(marked_lines(window, markers)):
        prefix = window[line:marker]
        if not _may_be_prefix(prefix) or any(_explains(shape, prefix) for shape in known):
            continue
        shape = _shape_of(prefix)
        if shape in tried:
            continue
        tried.add(shape)
        lines = list(islice(_lines_from(window, line, shape, known), _LINES_SAMPLED))
        matches = list(filter(None, map(re.compile(shape.pattern()).match, lines)))
        if _is_common_enough(shape, lines, matches, least_share):
            for reading in _readings(shape, matches, _lines_from(window, line, shape, known)):
                if not any(_explains(shape, prefix) for shape in known):
                    yield line, reading
        if len(tried) == _SHAPES_TRIED:
            return


def _is_common_enough(
    shape: Shape, lines: Sequence[bytes], matches: Sequence[re.Match[bytes]], least_share: float
) -> bool:
    if not shape.pieces:  # Others may write in between, but mere indentation has to be on every line.
        return len(matches) >= len(lines) - 1
    starts_unbroken = [match.string for match in matches[:_UNBROKEN_RUN]] == lines[:_UNBROKEN_RUN]
    return starts_unbroken or len(matches) >= max(len(lines) * least_share, 2)


def _explains(shape: Shape, prefix: bytes) -> bool:
    match = re.match(shape.pattern(), prefix)
    return match is not None and not prefix[match.end() :].strip()


def _lines_from(window: bytes, start: int, shape: Shape, known: Sequence[Shape]) -> Iterator[bytes]:
    """Yield the lines that are not empty, but for those that have a known prefix in place of `shape`."""
    new_prefix = re.compile(shape.pattern())
    known_prefixes = [re.compile(other.pattern()) for other in known]
    for line in re.compile(rb".+").finditer(window, start):
        if not any(prefix.match(line[0]) for prefix in known_prefixes) or new_prefix.match(line[0]):
            yield line[0]


def _readings(shape: Shape, sample: Sequence[re.Match[bytes]], lines: Iterator[bytes]) -> list[Shape]:
    """Return the ways to take the shape's fields, the likeliest first.

    A field that differs on every line of the sample may be a line's number, or one of very many ranks.
    """
    by_sample = _without_counters(shape, sample)
    if by_sample == shape:
        return [shape]
    matches = map(re.compile(shape.pattern()).match, islice(lines, _LINES_SAMPLED_FOR_COUNTERS))
    return list(dict.fromkeys([_without_counters(shape, list(filter(None, matches))), by_sample]))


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
    for match in re.finditer(_PIECE, body.lstrip(b" ")):
        kind = match.lastgroup
        text = match[0]
        if (
            kind == "time"
            and re.fullmatch(_WORD, text)
            and re.match(_IN_JOB_NAME, match.string[match.end() :])
        ):
            kind = "word"
        previous = pieces[-1].pattern if pieces else b""
        if text.startswith(b" ") and previous.endswith(b" *"):
            continue  # The longest level has no padding.
        if kind is None:
            pieces.append(Piece(b" +" if text.startswith(b" ") else re.escape(text)))
        elif kind in ("level", "place"):
            padding = b" *" if kind == "level" and match.end() < len(match.string) else b""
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
    """Return a pattern for the blanks after `body`. After a padded log level, they depend on the level."""
    last = next((level for level in _LEVELS if body.endswith(level)), None)
    if last is None or not blanks.startswith(b"  "):
        return blanks
    width = len(last) + len(blanks)
    return b"|".join(b"(?<=%b) {%d}" % (level, max(1, width - len(level))) for level in _LEVELS)


def _without_counters(shape: Shape, matches: Sequence[re.Match[bytes]]) -> Shape:
    """Pass over each field that differs on every line, as a line's number does."""
    texts = {match.string[match.end() :] for match in matches}
    if len(matches) < 4 or len(texts) == 1:  # Ranks that run in step all print the same line.
        return shape
    columns = iter(zip(*(match.groups() for match in matches), strict=True))
    pieces = [
        Piece(piece, names_writer and len(set(next(columns))) < len(matches))
        for piece, names_writer in shape.pieces
    ]
    return shape._replace(pieces=tuple(pieces))
