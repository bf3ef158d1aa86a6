"""MLIR's `loc(…)`: dropping it, and resolving it to source lines."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from irlens_tui.ir.dialect import MAX_INLINE_DEPTH, Locations
from irlens_tui.ir.scanning import STRING, closing_parenthesis
from irlens_tui.model.stack import Frame

_SIMPLE = re.compile(r" loc\(#loc\d*\)")
_OPENING = re.compile(rf"{STRING}| loc\(")
_DEFINITION = re.compile(r"(#\w+) = loc\((.*)\)\s*$")
"""`#loc3 = loc("m.py":14:3)`"""
_TOKEN = re.compile(
    rf"({STRING})(?::(\d{{1,9}})(?::(\d{{1,9}}))?)?|(#[\w.]+|fused|callsite|unknown|\bat\b|[(),<>\[\]])"
)
"""`"m.py":14:3`, a name in quotes, `#loc3`, a keyword or a bracket."""


class _Token(NamedTuple):
    """The groups of `_TOKEN`."""

    string: str
    line: str
    column: str
    word: str


def _spans(text: str) -> list[tuple[int, int]]:
    spans = []
    at = 0
    while match := _OPENING.search(text, at):
        at = match.end()
        if match[0] == " loc(":
            end = closing_parenthesis(text, at)
            if end < 0:
                break
            spans.append((match.start(), end + 1))
            at = end + 1
    return spans


def strip_locations(text: str) -> str:
    if '"' not in text:
        text = _SIMPLE.sub("", text)
    if " loc(" not in text:
        return text
    edges = [0, *(edge for span in _spans(text) for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def locations(lines: Sequence[str]) -> Locations:
    resolver = _Resolver({m[1]: m[2] for line in lines if (m := _DEFINITION.match(line))})
    located: dict[int, tuple[Frame, ...]] = {}
    opened: list[int] = []
    for number, line in enumerate(lines):
        if line.startswith("#"):
            continue
        code = strip_locations(line).strip()
        owners = [number]
        # An op with a region has its location after the closing brace.
        if code.startswith("}") and opened and not code.endswith("{"):
            owners.append(opened.pop())
        elif code.endswith("{") and not code.startswith("}"):
            opened.append(number)
        if not (spans := _spans(line)):
            continue
        start, end = spans[-1]
        if frames := resolver.frames(line[start + len(" loc(") : end - 1]):
            for owner in owners:
                located.setdefault(owner, frames)
    return located


class _Resolver:
    def __init__(self, definitions: dict[str, str]) -> None:
        self._definitions = definitions
        self._known: dict[str, tuple[Frame, ...]] = {}

    def frames(self, text: str, depth: int = 0) -> tuple[Frame, ...]:
        if text not in self._known:
            self._known[text] = ()
            tokens = list(map(_Token._make, reversed(_TOKEN.findall(text))))
            self._known[text] = self._location(tokens, depth)[:MAX_INLINE_DEPTH]
        return self._known[text]

    def _location(self, tokens: list[_Token], depth: int) -> tuple[Frame, ...]:
        """Take one location off the end of `tokens`."""
        if not tokens or depth > 4 * MAX_INLINE_DEPTH:
            return ()
        string, line, column, word = tokens.pop()
        if line:
            return (Frame(string[1:-1], int(line), column=int(column) if column else None),)
        if word.startswith("#"):
            return self.frames(self._definitions.get(word, ""), depth + 1)
        if word == "fused" and tokens and tokens[-1].word == "<":
            while tokens and tokens.pop().word != ">":
                pass
        if word == "unknown" or not tokens or tokens[-1].word not in ("(", "["):
            return ()
        parts = []
        while tokens and tokens.pop().word not in (")", "]"):
            parts.append(self._location(tokens, depth + 1))
        if word == "callsite":
            return tuple(frame for part in reversed(parts) for frame in part)
        return next((part for part in parts if part), ())


_LINE_AND_COLUMN = re.compile(r":\d+:\d")
# Only a suffix tells a file from the `0:4:2` of a slice, and only a leading slash allows spaces.
_FILE = r'(?:(?:/[^"(),\[\]]{0,999}?|[\w./+~\-]{0,999})\.[A-Za-z]\w*|<stdin>)'
_PRETTY = rf"{STRING}|(?<=[ (\[])({_FILE}:\d+:\d+(?: to \d*:\d+)?|#loc\d*\b|\[unknown\])"
"""`m.py:5:6`, `m.py:5:6 to :9`, `#loc7` or `[unknown]`."""
_FOUND = "\0"
"""Stands for a location that has been recognised."""
_COMPOSITE = rf"{STRING}\(\0\)|(?:<[^<>]*>)?\[\0(?:, \0)*\]|\0 at \0"
"""Named, fused or called: `"x"(A)`, `<"why">[A, B]` or `A at B`."""
_WHOLE_LINE = rf" at \0|#loc\d* = (?:\0|{STRING})"
"""A caller, which gets a line of its own, or an alias."""
_ATTACHED = r"(?<![=,]) \0(?=[,)]|$)"
"""After an op, or after the type of an argument."""


def strip_pretty_locations(text: str) -> str:
    if "#loc" not in text and "[unknown]" not in text and not _LINE_AND_COLUMN.search(text):
        return text
    marked = re.sub(_PRETTY, lambda match: _FOUND if match[1] else match[0], text)
    joined = 1
    while joined:
        marked, joined = re.subn(_COMPOSITE, _FOUND, marked)
    if re.fullmatch(_WHOLE_LINE, marked):
        return ""
    stripped = re.sub(_ATTACHED, "", marked)
    return text if _FOUND in stripped else stripped
