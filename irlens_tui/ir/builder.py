"""Builds a `Parsed` from statements, by tying each name to the definition that is in scope."""

from collections.abc import Iterable, Sequence
from itertools import count
from operator import itemgetter
from sys import intern
from typing import Literal, NamedTuple

from irlens_tui.ir.parsed import Ending, Parsed, Statement, Unit
from irlens_tui.model.cancel import checkpoint

NOISE = Statement(0, "")
"""What is read from a line that is all noise."""

_Scope = dict[str, int]
"""The value behind each name."""


class _ScopeChange(NamedTuple):
    """Names that come into sight or leave it, just before a statement."""

    statement: int
    kind: Literal["opens", "closes", "redefines"]
    names: _Scope


class Builder:
    """Collects a text's statements and scopes, and resolves every name at the end.

    A name means its latest definition in the innermost scope that has one. If it is used before that scope
    defines it, it means the first. A name that nothing defines goes back into the key: only a name whose
    meaning is known may be renamed.
    """

    def __init__(self, undeclared: tuple[str, ...] = ()) -> None:
        """Start an empty text. A name that starts with one of `undeclared` may be renamed undefined."""
        self._undeclared = undeclared
        self._parsed = Parsed()
        self._scopes: list[_Scope] = [{}]
        self._changes = [_ScopeChange(0, "opens", self._scopes[0])]
        self._openers: list[int | None] = []
        """For each open scope but the outermost, the statement whose region it is."""
        self._unit: Unit | None = None
        self.depth = 0

    @property
    def in_unit(self) -> bool:
        return self._unit is not None

    def knows(self, name: str) -> bool:
        """Say whether the innermost scope has defined the name so far."""
        return name in self._scopes[-1]

    def known_of(self, names: Iterable[str]) -> tuple[str, ...]:
        """Pick the names that the innermost scope has defined so far."""
        return tuple(filter(self._scopes[-1].__contains__, names))

    def sees(self, name: str) -> bool:
        """Say whether any open scope has defined the name so far."""
        return any(name in scope for scope in self._scopes)

    def noise(self, line: int, text: str) -> None:
        """Add a line that is shown in the raw text, but never compared."""
        self._parsed.statements.append(Statement(line, text))

    def add(self, statement: Statement, opens_after: int | None = None) -> None:
        """Add a statement.

        With `opens_after`, the statement opens a region. That many of its definitions are results, and the
        rest belong to the region's scope.
        """
        statements = self._parsed.statements
        index = len(statements)
        if not index & 1023:
            checkpoint()
        statements.append(statement)
        statement.key = intern(statement.key or "")
        statement.first_value = len(self._parsed.owner)
        if opens_after is None:
            self._define(statement.defs, index)
        else:
            self._define(statement.defs[:opens_after], index)
            self.open_scope(index)
            self._define(statement.defs[opens_after:], index)

    def add_plain(self, first_line: int, texts: Sequence[str], read: Iterable[Statement]) -> None:
        """Add lines in a row that open no region, as copies of what was read from each.

        It does what `add` does for each of them, in half the time. Most lines of a text come this way.
        Each is added before the next is taken from `read`.
        """
        statements = self._parsed.statements
        owner = self._parsed.owner
        scope = self._scopes[-1]
        for line, text, op in zip(count(first_line), texts, read):
            index = len(statements)
            value = len(owner)
            defs = op.defs
            statements.append(Statement(line, text, op.key, op.op, defs, op.uses, op.detail, 1, value))
            if len(defs) == 1 and scope.setdefault(defs[0], value) == value:
                owner.append(index)
            elif defs:
                self._define(defs, index)
            if not index & 1023:
                checkpoint()

    def _define(self, names: Sequence[str], statement: int) -> None:
        owner = self._parsed.owner
        for name in names:
            value = len(owner)
            if self._scopes[-1].setdefault(name, value) != value:
                self._changes.append(_ScopeChange(statement + 1, "redefines", {name: value}))
            owner.append(statement)

    def open_scope(self, opener: int | None = None) -> None:
        """Open a scope. With an opener, the statements in the scope form a region of that statement."""
        scope: _Scope = {}
        self._scopes.append(scope)
        self._changes.append(_ScopeChange(len(self._parsed.statements), "opens", scope))
        self._openers.append(opener)
        self.depth += 1

    def close_scope(self) -> None:
        """Close the innermost scope, unless it is the outermost."""
        if not self.depth:
            return
        end = len(self._parsed.statements)
        opener = self._openers.pop()
        if opener is not None:
            self._parsed.regions.append((opener, end))
        self._changes.append(_ScopeChange(end, "closes", self._scopes.pop()))
        self.depth -= 1

    def begin_unit(self, name: str, is_entry: bool = False) -> None:
        """Start a unit, whose header is the next statement that is added."""
        self.end_unit()
        self._unit = Unit(name, len(self._parsed.statements), 0, is_entry)

    def end_unit(self) -> None:
        if self._unit is not None:
            name, start, _, is_entry = self._unit
            self._parsed.units.append(Unit(name, start, len(self._parsed.statements), is_entry))
            self._unit = None

    def finish(self, ending: Ending = "whole") -> Parsed:
        """Go through the text again, now that each scope is complete, and resolve the uses."""
        self.end_unit()
        while self.depth:
            self.close_scope()
        in_sight: _Scope = {}
        hidden: list[_Scope] = []  # For each open scope, the outer names that it defines too.
        resolved = 0
        for statement, kind, names in self._changes:
            if statement > resolved:
                self._resolve(resolved, statement, in_sight)
                resolved = statement
            if kind == "opens":
                hidden.append({name: in_sight[name] for name in names if name in in_sight})
            if kind == "closes":
                for name in names:
                    del in_sight[name]
                names = hidden.pop()
            in_sight.update(names)
        self._resolve(resolved, len(self._parsed.statements), in_sight)
        self._parsed.ending = ending
        return self._parsed

    def _resolve(self, start: int, end: int, in_sight: _Scope) -> None:
        for index, statement in enumerate(self._parsed.statements[start:end], start):
            uses = statement.uses
            try:
                if len(uses) > 1:
                    statement.operands = itemgetter(*uses)(in_sight)
                elif uses:
                    statement.operands = (in_sight[uses[0]],)
            except KeyError:
                self._resolve_in_part(index, statement, in_sight)

    def _resolve_in_part(self, index: int, statement: Statement, in_sight: _Scope) -> None:
        """Move the names that nothing defines into the key, apart from those that may be renamed."""
        uses = []
        in_key = []
        for place, name in enumerate(statement.uses):
            if name not in in_sight and name.startswith(self._undeclared):
                in_sight[name] = self._parsed.add_undeclared(name, index)
            if name in in_sight:
                uses.append(name)
            else:
                in_key.append(f"{place}={name}")
        if in_key:
            statement.key = f"{' '.join(in_key)}\0{statement.key}"
        statement.uses = uses
        statement.operands = tuple(map(in_sight.__getitem__, uses))
