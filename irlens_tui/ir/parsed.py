"""A text as statements, with each use of a value tied to its definition."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from sys import intern
from typing import Literal, NamedTuple

from irlens_tui.model.cancel import checkpoint

Ending = Literal["whole", "partial", "damaged"]
"""`partial` is cut at a line end, in a language where that still allows a comparison."""


@dataclass(slots=True)
class Statement:
    """Usually one line. It can span several, or share one: each input of an FX graph is a statement."""

    line: int
    """From 0."""
    text: str
    key: str | None = None
    """The text with noise dropped and value names blanked. None if all of it is noise."""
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


@dataclass(slots=True)
class Parsed:
    statements: list[Statement] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    owner: list[int] = field(default_factory=list)
    """For each value, the statement that defines it."""
    ending: Ending = "whole"
    undeclared: dict[int, str] = field(default_factory=dict)
    """Values that no statement defines, such as `!5` in the dump of one function, with their names.

    They are numbered after the others, in no statement's `defs`, and owned by the first that mentions them.
    """

    def unit_at(self, statement: int) -> Unit | None:
        index = bisect_right(self.units, statement, key=attrgetter("start")) - 1
        return self.units[index] if index >= 0 and statement < self.units[index].end else None

    def at_line(self, line: int) -> int:
        """The last statement that starts at or before a line."""
        return max(0, bisect_right(self.statements, line, key=lambda statement: statement.line) - 1)

    def name_of(self, value: int) -> str:
        if value in self.undeclared:
            return self.undeclared[value]
        statement = self.statements[self.owner[value]]
        return statement.defs[value - statement.first_value]

    def use_undeclared(self, mentions: Mapping[int, Sequence[str]]) -> None:
        """Adds uses of undeclared names to statements, whose keys must have these names blanked."""
        values: dict[str, int] = {}
        for index, names in sorted(mentions.items()):
            for name in names:
                if name not in values:
                    values[name] = len(self.owner)
                    self.undeclared[len(self.owner)] = name
                    self.owner.append(index)
            statement = self.statements[index]
            statement.uses = [*statement.uses, *names]
            statement.operands = [*statement.operands, *(values[name] for name in names)]


class Builder:
    """Resolves names by scope, forward references included.

    A name that nothing defines goes back into the key: only a name whose meaning is known may be renamed.
    """

    def __init__(self, undeclared: tuple[str, ...] = ()) -> None:
        """A name that starts with one of `undeclared` may be renamed even though nothing defines it."""
        self._undeclared = undeclared
        self._parsed = Parsed()
        self._scopes: list[dict[str, int]] = [{}]
        self._waiting: list[list[tuple[int, list[int], int]]] = [[]]
        """For each scope, the uses not yet resolved: a statement, its operands, and a place among them."""
        self._unit: Unit | None = None

    @property
    def depth(self) -> int:
        return len(self._scopes) - 1

    @property
    def in_unit(self) -> bool:
        return self._unit is not None

    def knows(self, name: str) -> bool:
        """Whether the innermost scope has defined it so far."""
        return name in self._scopes[-1]

    def sees(self, name: str) -> bool:
        """Whether any open scope has defined it so far."""
        return any(name in scope for scope in self._scopes)

    def noise(self, line: int, text: str) -> None:
        self._parsed.statements.append(Statement(line, text))

    def add(self, statement: Statement, opens_after: int | None = None) -> None:
        """With `opens_after`, a scope opens after that many of its definitions, and holds the rest."""
        statements, owner, scope = self._parsed.statements, self._parsed.owner, self._scopes[-1]
        index = len(statements)
        if not index & 1023:
            checkpoint()
        statements.append(statement)
        statement.key = intern(statement.key or "")
        if statement.uses:
            statement.operands = operands = [scope.get(name, -1) for name in statement.uses]
            if -1 in operands:
                self._waiting[-1] += [(index, operands, at) for at, v in enumerate(operands) if v < 0]
        statement.first_value = len(owner)
        if opens_after is None and len(statement.defs) == 1:  # Nearly every statement.
            scope[statement.defs[0]] = len(owner)
            owner.append(index)
            return
        for position, name in enumerate(statement.defs):
            if position == opens_after:
                scope = self.open_scope()
            scope[name] = len(owner)
            owner.append(index)
        if opens_after == len(statement.defs):
            self.open_scope()

    def open_scope(self) -> dict[str, int]:
        self._scopes.append({})
        self._waiting.append([])
        return self._scopes[-1]

    def close_scope(self) -> None:
        if not self.depth:
            return
        scope, waiting = self._scopes.pop(), self._waiting.pop()
        outer = self._scopes[-1]
        for entry in waiting:
            index, operands, at = entry
            name = self._parsed.statements[index].uses[at]
            operands[at] = scope.get(name, outer.get(name, -1))
            if operands[at] < 0:
                self._waiting[-1].append(entry)

    def begin_unit(self, name: str, is_entry: bool = False) -> None:
        """The next statement added is its header."""
        self.end_unit()
        self._unit = Unit(name, len(self._parsed.statements), 0, is_entry)

    def end_unit(self) -> None:
        if self._unit is not None:
            self._parsed.units.append(self._unit._replace(end=len(self._parsed.statements)))
            self._unit = None

    def finish(self, ending: Ending = "whole") -> Parsed:
        self.end_unit()
        while self.depth:
            self.close_scope()
        statements = self._parsed.statements
        unresolved: set[int] = set()
        for index, operands, at in self._waiting[0]:
            operands[at] = self._scopes[0].get(statements[index].uses[at], -1)
            if operands[at] < 0:
                unresolved.add(index)
        self._parsed.use_undeclared({index: self._drop_unresolved(statements[index]) for index in unresolved})
        self._parsed.ending = ending
        return self._parsed

    def _drop_unresolved(self, statement: Statement) -> list[str]:
        """Moves the names that nothing defines to the key, and returns those that may be renamed instead."""
        pairs = list(zip(statement.uses, statement.operands, strict=True))
        literal, renamable = [], []
        for at, (name, value) in enumerate(pairs):
            if value < 0 and name.startswith(self._undeclared):
                renamable.append(name)
                literal.append(f"{at}={name[0]}")
            elif value < 0:
                literal.append(f"{at}={name}")
        statement.key = f"{' '.join(literal)}\0{statement.key}"
        statement.uses = [name for name, value in pairs if value >= 0]
        statement.operands = [value for _, value in pairs if value >= 0]
        return renamable
