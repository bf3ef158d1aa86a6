"""A text as its units and their lines, with names left unresolved. It is far cheaper than a `Parsed`.

Only a language whose names survive a pass has one, and only a plain text of it: whole, with one statement to
a line, and every name defined exactly once in its unit.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from irlens_tui.dialects.parsed import Statement

ENTRY = ""
"""The label of the unit that the text is about. Nothing may call it."""


@dataclass(slots=True, eq=False)
class Block:
    """A unit, or the lines between two. All texts that hold it share it, so it knows no line numbers."""

    text: str
    """It may start with empty lines, which `lines` leaves out."""
    lines: Sequence[Statement]
    label: str | None
    """The name that a unit's header defines, or `ENTRY`. None outside the units."""
    offsets: Mapping[str, int]
    """Where each name in a unit's body is defined."""
    callees: frozenset[str]


@dataclass(eq=False)
class Outline:
    blocks: Sequence[Block]
    """An empty line follows each."""
    units: Mapping[str, Block]
    """By label."""
    heading: Statement
    """The only statement outside the units. It is the first line."""

    @cached_property
    def _ends(self) -> list[int]:
        """For each block, the line after the empty one that follows it."""
        return list(accumulate([block.text.count("\n") + 2 for block in self.blocks]))

    @cached_property
    def first_lines(self) -> dict[Block, int]:
        return {block: end - 1 - len(block.lines) for block, end in zip(self.blocks, self._ends, strict=True)}

    def label_at(self, line: int) -> str | None:
        index = bisect_right(self._ends, line)
        return self.blocks[index].label if index < len(self.blocks) else None
