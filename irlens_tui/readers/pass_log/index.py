"""Finds the headers in a block of a log, and the few lines under each that say what the dump holds."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from irlens_tui.model.byte_search import find
from irlens_tui.readers.pass_log.header import LONGEST_HEADER, MARKER, Header, parse_header
from irlens_tui.readers.pass_log.landmarks import DEEP_LANDMARK, LANDMARK, holds_modules, landmarks
from irlens_tui.readers.program_output import blank_progress_bars
from irlens_tui.storage.source import Block

_INVALIDATED = b" invalidated ***"
_PASS_OPENER = b"*** IR Pass "
_OPENER = re.compile(rb"(?:// -----//(?: \w{1,64} internal)?|(?:// |[;#] )?\*\*\*)\Z")
"""What a header has before its marker: `// -----//` or `; ***`."""
_LONGEST_OPENER = 100


def index_block(block: Block) -> list[Any]:
    """Return `[forms, rows]`, with a row for each header, and first one for the dump that runs on.

    A row is where the header starts, where its dump starts, and the number of its form. A form is the
    header's fields and the landmarks under it; they repeat so often that each is listed once.
    """
    data = b"\n" + blank_progress_bars(block.data)
    shift = block.offset - 1
    numbers: dict[tuple[object, ...], int] = {}
    forms: list[Any] = []
    deep: set[int] = set()
    rows: list[int] = []

    def number_of(line: bytes, landmark_lines: list[bytes]) -> int:
        number = numbers.setdefault((line, *landmark_lines), len(forms))
        if number == len(forms):
            header = parse_header(line)
            marks = landmarks(landmark_lines)
            forms.append([header and list(header), marks])
            if holds_modules(marks):
                deep.add(number)
        return number

    @cache  # Most passes change nothing, so most dumps are equal to an earlier one.
    def lines_in(dump: bytes, pattern: re.Pattern[bytes]) -> list[bytes]:
        return pattern.findall(dump)

    headers = [(1, 1), *sorted([*_headers(data), *_invalidations(data)])]
    ends = [*(start for start, _ in headers[1:]), len(data)]
    for (start, body), end in zip(headers, ends, strict=True):
        line = data[start:body]
        dump = data[body - 1 : end]
        # The dump that runs on may have opened a nested module in the block before.
        number = number_of(line, lines_in(dump, LANDMARK)) if line else None
        if number is None or number in deep:
            number = number_of(line, lines_in(dump, DEEP_LANDMARK))
        rows += (start + shift, body + shift, number)
    return [forms, rows]


def listed_dumps(data: bytes) -> Iterator[tuple[Header, list[str], int, int, int]]:
    """Yield each dump of a whole file: its header and landmarks, where those two start, and its end."""
    forms, rows = index_block(Block(0, data))
    starts = rows[3::3]
    bodies = rows[4::3]
    numbers = rows[5::3]  # The first row has no header.
    for start, body, number, end in zip(starts, bodies, numbers, [*starts[1:], len(data)], strict=False):
        fields, marks = forms[number]
        yield Header(*fields), marks, start, body, end


def _headers(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each header. One can begin in mid-line, but always ends its line."""
    line_end = 0
    while (marker := find(data, MARKER, line_end)) >= 0:
        line_end = data.find(b"\n", marker) + 1 or len(data)
        marker = data.rfind(MARKER, marker, line_end)
        line_start = data.rfind(b"\n", 0, marker) + 1
        opener = _OPENER.search(data, max(line_start, marker - _LONGEST_OPENER), marker)
        if opener and line_end - marker < LONGEST_HEADER and parse_header(data[opener.start() : line_end]):
            yield opener.start(), line_end


def _invalidations(data: bytes) -> Iterator[tuple[int, int]]:
    """Find lines like `*** IR Pass LoopFullUnrollPass invalidated ***`, which stand in for a header."""
    line_end = 0
    while (marker := find(data, _INVALIDATED, line_end)) >= 0:
        start = data.rfind(_PASS_OPENER, max(line_end, marker - LONGEST_HEADER), marker)
        line_end = data.find(b"\n", marker) + 1 or len(data)
        if start >= 0 and parse_header(data[start:line_end]):
            yield start, line_end
