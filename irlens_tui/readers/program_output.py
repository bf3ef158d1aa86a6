"""Separates a dump from what the program printed to the same stream meanwhile."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

MIXED_OUTPUT = "other output is mixed into this dump; those lines were left out"

_PROGRESS_BARS = re.compile(r"(?:\r[^\r\n]{0,500}?\[\d+:\d\d[^\]\r\n]{0,500}\])+")
"""` 50%|#####     | 1/2 [00:01<00:01, 1.00it/s]` after a carriage return. It does not end its line."""
_BLANK = r"[ \t\r]*(?:\n|\Z)"
_INDENTED = re.compile(r"[ \t]+\S")
_CLOSES_BLOCK = re.compile(r"[ \t]*[}\]]")


class LineSyntax:
    """Says how the lines of one language start."""

    def __init__(self, certain: str, possible: str = "(?!)") -> None:
        """Take patterns for lines that are certainly IR, and for those that possibly are.

        A `possible` line is IR unless it continues other output, as the lines of a traceback do.
        """
        fitting = f"(?:{certain}|{possible}|{_BLANK})"
        self.certain = re.compile(certain)
        self.fitting = re.compile(fitting)
        self.before_unfitting = re.compile(rf"\n(?!{fitting})")


class Separated(NamedTuple):
    ir: str
    output: str
    warnings: tuple[str, ...]
    """Not empty if some of the output stood inside the IR."""


def separate_output(content: str, syntax: LineSyntax, find_end: Callable[[str], int] = len) -> Separated:
    """Split `content` into one dump and everything else.

    `find_end` is given all the lines that look like IR, and returns the offset at which the dump ends.
    """
    ranges = list(_output_ranges(content, syntax))
    ir_starts = [0, *(end for _, end in ranges)]
    ir_ends = [*(start for start, _ in ranges), len(content)]
    like_ir = "".join(content[start:end] for start, end in zip(ir_starts, ir_ends, strict=True))
    ir = like_ir[: find_end(like_ir)]
    first_character = len(ir) - len(ir.lstrip())
    last_character = len(ir.rstrip())

    output = []
    removed = 0
    is_mixed = False
    for start, end in ranges:
        offset_in_ir = start - removed
        if offset_in_ir >= len(ir):
            break
        is_mixed |= first_character < offset_in_ir < last_character
        output.append(content[start:end])
        removed += end - start
    output.append(content[len(ir) + removed :].lstrip("\n"))
    return Separated(ir, "".join(output), (MIXED_OUTPUT,) if is_mixed else ())


def blank_progress_bars(data: bytes) -> bytes:
    """Overwrite progress bars with newlines, so that what follows one starts a line at the same offset."""
    if b"\r" not in data:
        return data
    return re.sub(_PROGRESS_BARS.pattern.encode(), lambda bars: b"\n" * len(bars[0]), data)


def _output_ranges(content: str, syntax: LineSyntax) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch that cannot be IR."""
    start = 0
    while start < len(content):
        if syntax.fitting.match(content, start):
            newline = syntax.before_unfitting.search(content, start)
            if newline is None:
                return
            start = newline.end()
        if bars := _PROGRESS_BARS.match(content, start):
            end = bars.end()
        else:
            end = _end_of_message(content, start, syntax)
        yield start, end
        start = end


def _end_of_message(content: str, start: int, syntax: LineSyntax) -> int:
    """Skip a line of output, the indented lines that continue it, and the brace that closes those."""
    end = _next_line(content, start)
    opens_block = content[start:end].rstrip().endswith("{")
    while _INDENTED.match(content, end):
        closes_inner_block = opens_block and _CLOSES_BLOCK.match(content, end)
        if syntax.certain.match(content, end) and not closes_inner_block:
            return end
        end = _next_line(content, end)
    if opens_block and _CLOSES_BLOCK.match(content, end):
        return _next_line(content, end)
    return end


def _next_line(content: str, offset: int) -> int:
    return content.find("\n", offset) + 1 or len(content)
