"""Finds instructions in an HLO text by searching it, so that a question about one op needs no parse."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

from irlens_tui.dialects.hlo.instructions import COMPUTATION, DEFINED_NAME
from irlens_tui.dialects.hlo.metadata import scope_of
from irlens_tui.ir.outline import ENTRY
from irlens_tui.ir.parsed import Statement
from irlens_tui.model.lazy import cached_property

_START_OF_BLOCK = re.compile(r"\n\n(%?([^ \n]+)) ")
_NEAR = 600
"""In characters, which is about four instructions."""


class IrregularText(Exception):
    """The text is not laid out as XLA prints it, with one instruction to a line. Only a parse can read it."""


class Line(NamedTuple):
    computation: Computation
    row: int
    """The header is row 0."""

    @property
    def text(self) -> str:
        return self.computation.lines[self.row]

    @property
    def name(self) -> str:
        return self.computation.names[self.row]

    @property
    def statement(self) -> Statement:
        return self.computation.module.read_line(self.text)

    @property
    def scope(self) -> str:
        return scope_of(self.text)

    def inputs(self) -> list[Line]:
        """List the operands, and the root of each computation that the instruction calls."""
        return [self.computation.definition(name) for name in self.statement.uses]

    def users(self) -> list[Line]:
        """List the instructions of the same computation that read this one."""
        name = self.name
        followed_by_comma = f"{name},"
        followed_by_bracket = f"{name})"
        mentions = [
            Line(self.computation, row)
            for row, text in enumerate(self.computation.lines)
            if followed_by_comma in text or followed_by_bracket in text
        ]
        return [line for line in mentions if name in line.statement.uses]


class Computation:
    def __init__(self, module: Module, start: int) -> None:
        self.module = module
        self.start = start
        self.end = module.content.find("\n}", start)
        text = module.content[start : self.end]
        self.lines = text.split("\n")
        """They do not include the closing brace."""
        self.names = ["", *DEFINED_NAME.findall(text)]
        if self.end < 0 or len(self.names) != len(self.lines) or len(self.lines) == 1:
            raise IrregularText
        self.label = _label_at(module.content, start)
        self.rows = dict(zip(self.names, range(len(self.names)), strict=True))

    def definition(self, name: str) -> Line:
        """Find what a name in this computation stands for. For a callee, that is its root."""
        if name in self.rows:
            return Line(self, self.rows[name])
        callee = self.module.computation(name.removeprefix(COMPUTATION))
        if callee is None:
            raise IrregularText
        return callee.root

    @cached_property
    def root(self) -> Line:
        last = len(self.lines) - 1
        rows = (row for row in range(last, 0, -1) if self.lines[row].lstrip().startswith("ROOT "))
        return Line(self, next(rows, last))

    def parameters(self) -> list[Line]:
        return [Line(self, row) for row, text in enumerate(self.lines) if " parameter(" in text]

    @cached_property
    def caller(self) -> Line | None:
        """Find the first instruction that calls this computation. XLA prints callees before their callers."""
        content = self.module.content
        offset = self.end
        while self.label != ENTRY and (offset := content.find(self.label, offset + 1)) >= 0:
            if content[offset + len(self.label)] in ",}\n":
                line = self.module.line_at(offset)
                if COMPUTATION + self.label in line.statement.uses:
                    return line
        return None

    @cached_property
    def offsets(self) -> list[int]:
        """List where each line starts in the module's text."""
        return list(accumulate([len(text) + 1 for text in self.lines], initial=self.start))


class Module:
    """Splits a computation into its lines once it is asked for."""

    def __init__(self, content: str, read_line: Callable[[str], Statement]) -> None:
        self.content = content
        self.read_line = read_line
        self._computations: dict[str, Computation | None] = {}

    def computation(self, label: str) -> Computation | None:
        if label not in self._computations:
            start = self._start_of(label)
            self._computations[label] = Computation(self, start) if start else None
        return self._computations[label]

    def _start_of(self, label: str) -> int | None:
        if label == ENTRY:  # Many questions need no other, and then no index.
            return self.content.find("\nENTRY ") + 1 or None
        return self._starts.get(label)

    @cached_property
    def _starts(self) -> dict[str, int]:
        return {header[2]: header.start(1) for header in _START_OF_BLOCK.finditer(self.content)}

    def line_at(self, offset: int) -> Line:
        start = _start_of_block(self.content, offset)
        computation = self.computation(_label_at(self.content, start))
        if computation is None or computation.start != start or offset > computation.end:
            raise IrregularText
        return Line(computation, self.content.count("\n", start, offset))

    def namesake_of(self, line: Line) -> Line | None:
        """Find the instruction that has the same name and op as one of another text, in its computation."""
        computation = self.computation(line.computation.label)
        if computation is None or line.name not in computation.rows:
            return None
        namesake = Line(computation, computation.rows[line.name])
        return namesake if namesake.statement.op == line.statement.op else None

    def tables(self) -> list[str]:
        """Return the lines between the heading and the first computation, which hold the stack tables."""
        first_header = _start_of_block(self.content, self.content.find("\n  "))
        return self.content[:first_header].split("\n")[1:-1]


def names_in(content: str) -> set[str]:
    return set(DEFINED_NAME.findall(content))


def same_line(old: str, new: str, offset: int) -> int | None:
    """Find the new line at `offset` in the same computation of the old text, if it has not moved.

    Where names survive a pass, an equal line reads the same values. It has not moved if it has kept a
    neighbour on each side, and none has changed sides.
    """
    line = new[offset : new.find("\n", offset)]
    header = _start_of_block(new, offset)
    label = _label_at(new, header)
    search_from = 0 if label == ENTRY else old.find(new[header - 1 : new.find(" ", header) + 1])
    old_offset = old.find(f"\n{line}\n", search_from) + 1
    if not old_offset or _label_at(old, _start_of_block(old, old_offset)) != label:
        return None
    old_above, old_below = _neighbours(old, old_offset)
    above, below = _neighbours(new, offset)
    if above & old_above and below & old_below and not (above & old_below or below & old_above):
        return old_offset
    return None


def _neighbours(content: str, offset: int) -> tuple[set[str], set[str]]:
    """Name the instructions close above a line, and those close below. An end of a computation counts too."""
    end = content.find("\n", offset)
    _, is_near_start, above = content[max(0, offset - _NEAR) : offset].rpartition("\n\n")
    below, is_near_end, _ = content[end : end + _NEAR].partition("\n\n")
    names_above = names_in(above)
    names_below = names_in(below)
    if is_near_start:
        names_above.add("{")
    if is_near_end or end + _NEAR >= len(content):
        names_below.add("}")
    return names_above, names_below


def _start_of_block(content: str, offset: int) -> int:
    return content.rfind("\n\n", 0, offset) + 2


def _label_at(content: str, header: int) -> str:
    word = content[header : content.find(" ", header)]
    return ENTRY if word == "ENTRY" else word.removeprefix("%")
