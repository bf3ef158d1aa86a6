"""Text scanning that the languages share: strings, comments, brackets, and a memory of lines read before."""

import re
from collections.abc import Callable
from functools import cache
from typing import TypeVar

Made = TypeVar("Made")

# An escaped quote starts no string, or one that is cut off would be scanned again from each of them.
STRING = r'"(?<!\\")[^"\\]*(?:\\.[^"\\]*)*"'
SINGLE_QUOTED = r"'(?<!\\')[^'\\]*(?:\\.[^'\\]*)*'"

_STRING = re.compile(STRING)
_STRING_OR_PARENTHESIS = re.compile(rf"{STRING}|[()]")
_MIN_REMEMBERED_CHARACTERS = 1 << 20


def without_strings(text: str) -> str:
    """Drop each string in double quotes. A quote that remains belongs to a string that is not closed."""
    if '"' not in text:
        return text
    return _STRING.sub("", text)


def strip_comment(text: str, marker: str) -> str:
    """Cut the text at the first `marker` outside double quotes."""
    start = text.find(marker)
    if start < 0:
        return text.rstrip()
    if '"' not in text[:start]:
        return text[:start].rstrip()
    for match in re.finditer(f"{STRING}|{re.escape(marker)}", text):
        if match[0] == marker:
            return text[: match.start()].rstrip()
    return text.rstrip()


def closing_parenthesis(text: str, start: int) -> int:
    """Find where the parenthesis that was opened just before `start` closes. Return -1 if it never does."""
    depth = 1
    for match in _STRING_OR_PARENTHESIS.finditer(text, start):
        if match[0] == "(":
            depth += 1
        elif match[0] == ")":
            depth -= 1
            if not depth:
                return match.start()
    return -1


def split_outside_brackets(text: str, separator: str, with_angles: bool = False) -> list[str]:
    """Split at each separator that is in no bracket or string, and drop the empty parts.

    Split at ",", `a, f(b, c), "d, e"` has three parts. `with_angles` counts `<` and `>` as brackets too.
    """
    parts = []
    depth = 0
    start = 0
    for token in _brackets_and(separator, with_angles).finditer(text):
        if token["opening"]:
            depth += 1
        elif token["closing"]:
            depth = max(0, depth - 1)
        elif token["separator"] and not depth:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    parts.append(text[start:].strip())
    return [part for part in parts if part]


@cache
def _brackets_and(separator: str, with_angles: bool) -> re.Pattern[str]:
    opening = r"[(\[{]"
    closing = r"[)\]}]"
    if with_angles:
        opening += "|<(?!=)"
        closing += "|(?<!-)>(?!= 0)"  # Neither `->` nor the `d0 >= 0` of an affine set closes anything.
    return re.compile(
        rf"{STRING}|{SINGLE_QUOTED}|(?P<opening>{opening})|(?P<closing>{closing})"
        rf"|(?P<separator>{re.escape(separator)})"
    )


class Memo(dict[str, Made]):
    """Remembers what was made of a line or block, since the next step's text has most of them again.

    `memo[piece]` is `make(piece)`. It holds about as much as the last two texts, whatever their size, because
    a cache of a fixed size would never be hit by a text that is larger than it.
    """

    def __init__(self, make: Callable[[str], Made]) -> None:
        self._make = make
        self._older: dict[str, Made] = {}
        self._characters = 0

    def __missing__(self, piece: str) -> Made:
        older = self._older
        made = self[piece] = older[piece] if piece in older else self._make(piece)
        self._characters += len(piece)
        return made

    def begin_text(self, characters: int) -> None:
        """Forget what has not been asked for lately, if the memo has outgrown a text of this size."""
        if self._characters > max(_MIN_REMEMBERED_CHARACTERS, characters):
            self._older = self.copy()
            self._characters = 0
            self.clear()
