"""Remembers what was made of a line or block, since the next step's text has most of them again."""

from collections.abc import Callable
from typing import TypeVar

Made = TypeVar("Made")

_MIN_CHARACTERS = 1 << 20


class Memo(dict[str, Made]):
    """`memo[piece]` is `make(piece)`. It holds about as much as the last two texts, whatever their size.

    A cache of a fixed size would never be hit by a text that is larger than it.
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
        """If it has grown too large, forgets what was not asked for since the last time that it had."""
        if self._characters > max(_MIN_CHARACTERS, characters):
            self._older, self._characters = self.copy(), 0
            self.clear()
