"""A text as its units and their lines, with names left unresolved. It is far cheaper than a `Parsed`.

Only a language whose names survive a pass has one, and only a plain text of it: whole, with one statement to
a line, and every name defined exactly once in its unit.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, count
from typing import NamedTuple

from irlens_tui.ir.parsed import Parsed, Statement, Unit
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.progress import report_progress

ENTRY = ""
"""The label of the unit that the text is about. Nothing may call it."""


class Cutout(NamedTuple):
    """The neighbourhood of one op, as a small program of its own."""

    content: str
    offsets: Mapping[int, int]
    """For each line that is a copy, where it starts in the whole text."""
    is_complete: bool
    """It has all of the edit that the op is a part of."""


class NotPlain(Exception):
    """A block's lines turn out not to be what an outline needs."""


class Body(NamedTuple):
    lines: Sequence[Statement]
    offsets: Mapping[str, int]
    """Where each name in a unit is defined."""


@dataclass(slots=True, eq=False)
class OutlineBlock:
    """A unit, or the lines between two. All texts that hold it share it, so it knows no line numbers.

    The lines of a unit that calls no other may be left unread. Equal bytes of it have an equal meaning.
    """

    text: str | None
    """None for the entry. Nearly every pass edits that, so it is not worth a copy."""
    empty_lines: int
    """How many stand above it, besides the one that follows each block."""
    size: int
    """In lines."""
    name: str
    label: str | None
    """The name that a unit's header defines, or `ENTRY`. None outside the units."""
    callees: frozenset[str]
    body: Body | Callable[[], Body]
    """Its lines, or a function that reads them and may raise NotPlain."""

    def is_same(self, other: "OutlineBlock | None") -> bool:
        """Say whether another block is known to have the same text."""
        return other is not None and self.text is not None and self.text == other.text

    def read(self) -> Body:
        body = self.body
        if not isinstance(body, Body):
            body = self.body = body()
        return body

    @property
    def lines(self) -> Sequence[Statement]:
        return self.read().lines

    @property
    def offsets(self) -> Mapping[str, int]:
        return self.read().offsets


@dataclass(eq=False)
class Outline:
    blocks: Sequence[OutlineBlock]
    """An empty line follows each."""
    units: Mapping[str, OutlineBlock]
    """By label."""
    heading: Statement
    """The only statement outside the units. It is the first line."""
    final_newlines: int

    @cached_property
    def _ends(self) -> list[int]:
        """Return, for each block, the line after the empty one that follows it."""
        return list(accumulate([block.empty_lines + block.size + 1 for block in self.blocks]))

    @cached_property
    def first_lines(self) -> dict[OutlineBlock, int]:
        return {block: end - 1 - block.size for block, end in zip(self.blocks, self._ends, strict=True)}

    def parsed(self) -> Parsed:
        """Give what `Dialect.parse` gives, in half the time, or raise NotPlain.

        Each line of a unit but its last is a value.
        """
        units = self.units.values()
        first_values = accumulate([block.size - 1 for block in units], initial=0)
        headers = dict(zip(self.units, first_values, strict=False))
        parsed = Parsed()
        statements = parsed.statements
        for block, first in self.first_lines.items():
            checkpoint()
            report_progress(f"line {first:,} of {self._ends[-1]:,}")
            while len(statements) < first:
                statements.append(Statement(len(statements), ""))
            if block.label is None:
                statements += [Statement(n, line.text, line.key) for n, line in enumerate(block.lines, first)]
                continue
            statements += _placed(block, first, headers[block.label], headers)
            parsed.regions.append((first, len(statements)))
            parsed.owner += range(first, len(statements) - 1)
            parsed.units.append(Unit(block.name, first, len(statements), block.label == ENTRY))
        statements += [Statement(len(statements) + n, "") for n in range(self.final_newlines - 1)]
        return parsed


def _placed(
    block: OutlineBlock, first_line: int, first_value: int, headers: Mapping[str, int]
) -> list[Statement]:
    """Copy a unit's shared statements to their lines in one text, and resolve their names."""
    lines, offsets = block.read()
    numbers = list(range(first_value, first_value + block.size))
    values = dict(zip(offsets, numbers[1:], strict=False))
    for name in block.callees:
        values[name] = headers[name]
    value_of = values.__getitem__
    return [
        Statement(n, s.text, s.key, s.op, s.defs, s.uses, s.detail, 1, value, [*map(value_of, s.uses)] or ())
        for n, value, s in zip(count(first_line), numbers, lines)
    ]
