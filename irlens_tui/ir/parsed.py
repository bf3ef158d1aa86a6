"""A text as statements, with each use of a value tied to its definition."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, NamedTuple

Ending = Literal["whole", "partial", "damaged"]
"""`partial` is cut at a line end, in a language where that still allows a comparison."""


@dataclass(slots=True)
class Statement:
    """A line as its language reads it.

    A statement can also span several lines, or share one: each input of an FX graph is a statement.
    """

    line: int
    """From 0."""
    text: str
    key: str | None = None
    """The text with noise dropped and names blanked, as in `% = add(%, %)`. None if all of it is noise."""
    op: str = ""
    defs: Sequence[str] = ()
    uses: Sequence[str] = ()
    detail: str = ""
    """What only some printers write, such as strides. It is compared when both sides have it."""
    span: int = 1
    first_value: int = 0
    """Values are numbered in order of definition; this statement's start here."""
    operands: Sequence[int] = ()
    """The value behind each of `uses`."""

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.span)

    @property
    def values(self) -> range:
        return range(self.first_value, self.first_value + len(self.defs))


class Unit(NamedTuple):
    """A function, computation or alias: statements `start` to `end`, whose place in the file is noise."""

    name: str
    start: int
    end: int
    is_entry: bool = False
    """The one that the text is about, whatever it is called."""


@dataclass(slots=True, eq=False)
class Parsed:
    statements: list[Statement] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    owner: list[int] = field(default_factory=list)
    """For each value, the statement that defines it."""
    ending: Ending = "whole"
    regions: list[tuple[int, int]] = field(default_factory=list)
    """For each region, such as a loop's body: the statement that opens it, and the first one after it."""
    undeclared: dict[int, str] = field(default_factory=dict)
    """Values that no statement defines, such as `!5` in the dump of one function, with their names.

    They are numbered after the others, in no statement's `defs`, and owned by the first that mentions them.
    """

    def unit_at(self, statement: int) -> Unit | None:
        """Return the unit that holds a statement, or None if it stands between the units."""
        index = bisect_right(self.units, statement, key=attrgetter("start")) - 1
        if index < 0 or statement >= self.units[index].end:
            return None
        return self.units[index]

    def at_line(self, line: int) -> int:
        """Return the last statement that starts at or before a line."""
        return max(0, bisect_right(self.statements, line, key=attrgetter("line")) - 1)

    def name_of(self, value: int) -> str:
        if value in self.undeclared:
            return self.undeclared[value]
        statement = self.statements[self.owner[value]]
        return statement.defs[value - statement.first_value]

    def add_undeclared(self, name: str, first_user: int) -> int:
        """Make a value that no statement defines, and return its number."""
        value = len(self.owner)
        self.undeclared[value] = name
        self.owner.append(first_user)
        return value

    def use_undeclared(self, mentions: Mapping[int, Sequence[str]]) -> None:
        """Add uses of undeclared names to statements, whose keys must already have these names blanked."""
        values: dict[str, int] = {}
        for index, names in sorted(mentions.items()):
            for name in names:
                if name not in values:
                    values[name] = self.add_undeclared(name, index)
            statement = self.statements[index]
            statement.uses = [*statement.uses, *names]
            statement.operands = [*statement.operands, *(values[name] for name in names)]
