"""Builds a `Parsed` from statements, by tying each name to the definition that is in scope."""

from collections.abc import Sequence
from itertools import count, repeat
from sys import intern

from irlens_tui.ir.parsed import Ending, Parsed, Statement, Unit
from irlens_tui.model.cancel import checkpoint

_UNRESOLVED = -1
_ALL_UNRESOLVED = repeat(_UNRESOLVED)

_PendingUse = tuple[int, list[int], int]
"""A use whose definition has not been seen yet: its statement, that one's operands, and its place in them."""


class Builder:
    """Resolves names by scope, forward references included.

    A name that nothing defines goes back into the key: only a name whose meaning is known may be renamed.
    """

    def __init__(self, undeclared: tuple[str, ...] = ()) -> None:
        """Start an empty text. A name that starts with one of `undeclared` may be renamed undefined."""
        self._undeclared = undeclared
        self._parsed = Parsed()
        self._scopes: list[dict[str, int]] = [{}]
        self._pending: list[list[_PendingUse]] = [[]]
        """For each open scope."""
        self._openers: list[int | None] = []
        """For each open scope but the outermost, the statement whose region it is."""
        self._unit: Unit | None = None

    @property
    def depth(self) -> int:
        return len(self._scopes) - 1

    @property
    def in_unit(self) -> bool:
        return self._unit is not None

    def knows(self, name: str) -> bool:
        """Say whether the innermost scope has defined the name so far."""
        return name in self._scopes[-1]

    def sees(self, name: str) -> bool:
        """Say whether any open scope has defined the name so far."""
        return any(name in scope for scope in self._scopes)

    def noise(self, line: int, text: str) -> None:
        """Add a line that is shown in the raw text, but never compared."""
        self._parsed.statements.append(Statement(line, text))

    def add(self, statement: Statement, opens_after: int | None = None) -> None:
        """Add a statement and resolve its uses.

        With `opens_after`, the statement opens a region. That many of its definitions are results, and the
        rest belong to the region's scope.
        """
        statements = self._parsed.statements
        owner = self._parsed.owner
        scope = self._scopes[-1]
        index = len(statements)
        if not index & 1023:
            checkpoint()
        statements.append(statement)
        statement.key = intern(statement.key or "")
        if statement.uses:
            statement.operands = operands = [scope.get(name, _UNRESOLVED) for name in statement.uses]
            if _UNRESOLVED in operands:
                self._wait_for_definitions(index, operands)
        statement.first_value = len(owner)
        if opens_after is None and len(statement.defs) == 1:  # This is nearly every statement.
            scope[statement.defs[0]] = len(owner)
            owner.append(index)
            return
        for position, name in enumerate(statement.defs):
            if position == opens_after:
                scope = self.open_scope(index)
            scope[name] = len(owner)
            owner.append(index)
        if opens_after == len(statement.defs):
            self.open_scope(index)

    def add_plain(self, first_line: int, texts: Sequence[str], read: Sequence[Statement | None]) -> None:
        """Add lines in a row that open no region, as copies of what was read from each. None is noise.

        It does what `add` does for each of them, in half the time. Most lines of a text come this way.
        """
        checkpoint()
        statements = self._parsed.statements
        owner = self._parsed.owner
        scope = self._scopes[-1]
        look_up = scope.get
        for line, text, op in zip(count(first_line), texts, read):
            if op is None:
                statements.append(Statement(line, text))
                continue
            index = len(statements)
            first_value = len(owner)
            operands: Sequence[int] = ()
            if uses := op.uses:
                operands = resolved = list(map(look_up, uses, _ALL_UNRESOLVED))
                if _UNRESOLVED in resolved:
                    self._wait_for_definitions(index, resolved)
            statements.append(
                Statement(line, text, op.key, op.op, op.defs, uses, op.detail, 1, first_value, operands)
            )
            for name in op.defs:
                scope[name] = len(owner)
                owner.append(index)

    def _wait_for_definitions(self, index: int, operands: list[int]) -> None:
        """Note the uses that the innermost scope has not defined so far."""
        self._pending[-1] += [
            (index, operands, place) for place, value in enumerate(operands) if value == _UNRESOLVED
        ]

    def open_scope(self, opener: int | None = None) -> dict[str, int]:
        """Open a scope. With an opener, the statements in the scope form a region of that statement."""
        self._scopes.append({})
        self._pending.append([])
        self._openers.append(opener)
        return self._scopes[-1]

    def close_scope(self) -> None:
        """Close the innermost scope, and hand the uses that it could not resolve to the one around it."""
        if not self.depth:
            return
        opener = self._openers.pop()
        if opener is not None:
            self._parsed.regions.append((opener, len(self._parsed.statements)))
        scope = self._scopes.pop()
        outer = self._scopes[-1]
        for use in self._pending.pop():
            index, operands, place = use
            name = self._parsed.statements[index].uses[place]
            operands[place] = scope.get(name, outer.get(name, _UNRESOLVED))
            if operands[place] == _UNRESOLVED:
                self._pending[-1].append(use)

    def begin_unit(self, name: str, is_entry: bool = False) -> None:
        """Start a unit, whose header is the next statement that is added."""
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
        for index, operands, place in self._pending[0]:
            operands[place] = self._scopes[0].get(statements[index].uses[place], _UNRESOLVED)
            if operands[place] == _UNRESOLVED:
                unresolved.add(index)
        self._parsed.use_undeclared({index: self._drop_unresolved(statements[index]) for index in unresolved})
        self._parsed.ending = ending
        return self._parsed

    def _drop_unresolved(self, statement: Statement) -> list[str]:
        """Move the names that nothing defines into the key. Return those that may be renamed instead."""
        uses = list(zip(statement.uses, statement.operands, strict=True))
        in_key = []
        renamable = []
        for place, (name, value) in enumerate(uses):
            if value != _UNRESOLVED:
                continue
            if name.startswith(self._undeclared):
                renamable.append(name)
                in_key.append(f"{place}={name[0]}")
            else:
                in_key.append(f"{place}={name}")
        statement.key = f"{' '.join(in_key)}\0{statement.key}"
        statement.uses = [name for name, value in uses if value != _UNRESOLVED]
        statement.operands = [value for _, value in uses if value != _UNRESOLVED]
        return renamable
