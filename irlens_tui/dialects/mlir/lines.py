"""The lines of MLIR: which braces each opens and closes, and which of them a person wrapped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from irlens_tui.ir.scanning import STRING, without_strings

_BLANKS = re.compile(rf"({STRING})|[ \t]+")
_ALL_BUT_BRACES = bytes(set(range(256)).difference(b"{}"))
_LOOKS_LIKE_OP = re.compile(r'%|"?(?:[a-z_]\w*\.\w|module\b)')
_PLAIN_WITHOUT_RESULTS = re.compile(r"[a-z_]\w*\.(?![\w.]*(?:func|global))[\w.]+ %")
"""`tt.store %p, %x` or `scf.yield %x`"""
_ATTRIBUTE = r'"?[A-Za-z_][\w.\-]*"? = '
_STARTS_WITH_ATTRIBUTE = re.compile(_ATTRIBUTE)
_OPENS_ATTRIBUTES = re.compile(rf"\{{ ?{_ATTRIBUTE}")
_CONTINUATION = re.compile(rf": |-> |(?:ins|outs|iter_args)\(|attributes \{{|<?\{{ ?{_ATTRIBUTE}")
"""The start of a line that cannot start an op, such as `: (i32) -> i32` or `ins(%x : f32)`."""
_MAX_WRAPPED_LINES = 500


class Line(NamedTuple):
    code: str
    """Without noise or indentation. It is empty if the whole line is noise."""
    closes: int = 0
    """How many braces of earlier lines it closes."""
    opens: int = 0
    is_plain_op: bool = False
    """It is one whole op that has no region and declares no symbol. It reads the same anywhere."""
    may_be_wrapped: bool = False
    """It stops in the middle of an op, or starts there."""


def read_line(clean: str) -> Line:
    code = _single_spaced(clean)
    if not code:
        return Line("")
    bare = without_strings(code)
    closes, opens = _count_braces(bare)
    may_be_wrapped = _is_unfinished(bare, opens) or bool(
        _CONTINUATION.match(code) or _STARTS_WITH_ATTRIBUTE.match(code)
    )
    is_plain_op = not (closes or opens) and (code[0] == "%" or bool(_PLAIN_WITHOUT_RESULTS.match(code)))
    return Line(code, closes, opens, is_plain_op, may_be_wrapped)


def _single_spaced(text: str) -> str:
    """Make every run of blanks one space. `scf.for` is printed with two, and people align their `=`."""
    text = text.lstrip()
    if "  " not in text and "\t" not in text:
        return text
    return _BLANKS.sub(lambda match: match[1] or " ", text)


def _count_braces(bare: str) -> tuple[int, int]:
    """Count the braces that a line closes, and those that it leaves open. `} else {` gives 1 and 1."""
    if "{" not in bare and "}" not in bare:
        return 0, 0
    closes = 0
    opens = 0
    for brace in bare.encode(errors="replace").translate(None, _ALL_BUT_BRACES):
        if brace == ord("{"):
            opens += 1
        elif opens:
            opens -= 1
        else:
            closes += 1
    is_ir = bare.startswith("}") or bare.endswith(("{", "}")) or _LOOKS_LIKE_OP.match(bare)
    if is_ir or _OPENS_ATTRIBUTES.search(bare) or _STARTS_WITH_ATTRIBUTE.match(bare):
        return closes, opens
    return 0, 0  # A program's own output may have any braces.


def _is_unfinished(bare: str, opens: int) -> bool:
    """Say whether an op must go on in the next line. The printer itself wraps only regions and switches."""
    if bare.endswith("{") or not (_LOOKS_LIKE_OP.match(bare) or _CONTINUATION.match(bare)):
        return False
    if opens and _OPENS_ATTRIBUTES.search(bare):
        return True
    return bare.count("(") > bare.count(")") or bare.endswith((",", " :", " =", " ->"))


def unwrapped(
    texts: Sequence[str], numbers: Sequence[int], read: Mapping[str, Line]
) -> Iterator[tuple[int, Line, int]]:
    """Yield the first line, the unwrapped text and the length of the statements on some lines.

    Those lines must include all that may be wrapped.
    """
    wrapped = [number for number in numbers if read[texts[number]].may_be_wrapped]
    may_go_on = set(wrapped)
    for number in wrapped:  # It may go on with the statement above it.
        above = (other for other in range(number - 1, -1, -1) if read[texts[other]].code)
        may_go_on.update(islice(above, 1))
    end = 0
    for first in sorted(may_go_on.union(numbers)):
        if first < end:
            continue
        line = read[texts[first]]
        end = first + 1
        if first in may_go_on:
            line, end = _joined_from(texts, first, read)
        yield first, line, end - first


def _joined_from(texts: Sequence[str], first: int, read: Mapping[str, Line]) -> tuple[Line, int]:
    """Join the lines of the statement that starts on one. Return it, and the line after it."""
    line = read[texts[first]]
    end = first + 1
    for number in range(first + 1, min(len(texts), first + _MAX_WRAPPED_LINES)):
        following = read[texts[number]]
        if following.code:
            if not _goes_on(line, following):
                break
            line = read_line(_joined(line.code, following.code))
            end = number + 1
    return line, end


def _goes_on(line: Line, following: Line) -> bool:
    if not (line.may_be_wrapped or following.may_be_wrapped):
        return False
    if line.code.endswith("{"):
        is_op = bool(_LOOKS_LIKE_OP.match(line.code))
        return is_op and bool(_STARTS_WITH_ATTRIBUTE.match(following.code))
    if _CONTINUATION.match(following.code):
        return line.code[0] == "}" or bool(_LOOKS_LIKE_OP.match(line.code))
    return _is_unfinished(without_strings(line.code), line.opens)


def _joined(first: str, second: str) -> str:
    """Join two lines with a space, unless that would stand just inside a bracket."""
    if first.endswith(("(", "[", "{", "<")) or second.startswith((")", "]", "}", ">")):
        return first + second
    return f"{first} {second}"
