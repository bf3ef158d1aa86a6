"""Cuts two outlines down to what differs and its neighbourhood, as two small texts that can be paired.

An extract has all of a unit that only one side has. Of a unit that both have, it has the lines that differ.
The equal lines that those use or follow are there as stubs, which keep a name and nothing else.
"""

from collections.abc import Iterable, Sequence

from irlens_tui.ir.outline import ENTRY, Outline, OutlineBlock
from irlens_tui.ir.parsed import Parsed, Statement, Unit
from irlens_tui.model.cancel import checkpoint


class Extract:
    """A statement's `line` is its offset in its block."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        heading = outline.heading
        self.parsed = Parsed([Statement(0, heading.text, heading.key)])
        self.blocks: list[OutlineBlock] = []
        """One for each of `parsed.units`."""

    def add(self, block: OutlineBlock, differing: Iterable[int], stubs: Iterable[int] = ()) -> None:
        checkpoint()
        statements = self.parsed.statements
        owner = self.parsed.owner
        lines = block.lines
        start = len(statements)
        stubbed = set(stubs)
        for offset in sorted(stubbed.union(differing)):
            line = lines[offset]
            if offset in stubbed:
                statement = Statement(offset, line.text, line.defs[0], line.op, line.defs)
            else:
                statement = Statement(offset, line.text, line.key, line.op, line.defs, line.uses, line.detail)
            statement.first_value = len(owner)
            if line.defs:
                owner.append(len(statements))
            statements.append(statement)
        self.parsed.units.append(Unit(lines[0].defs[0], start, len(statements), block.label == ENTRY))
        self.blocks.append(block)

    def line_numbers(self) -> list[int]:
        """List each statement's line in the whole text."""
        numbers = [0]
        statements = self.parsed.statements
        for unit, block in zip(self.parsed.units, self.blocks, strict=True):
            first = self._outline.first_lines[block]
            numbers += [first + statement.line for statement in statements[unit.start : unit.end]]
        return numbers

    def resolve(self) -> None:
        statements = self.parsed.statements
        units = self.parsed.units
        headers = {unit.name: statements[unit.start].first_value for unit in units}
        for unit, block in zip(units, self.blocks, strict=True):
            body = statements[unit.start + 1 : unit.end - 1]
            values = {statement.defs[0]: statement.first_value for statement in body}
            if block.callees:
                values.update((name, headers[name]) for name in headers.keys() & block.callees)
            value_of = values.__getitem__
            for statement in body:
                if statement.uses:
                    statement.operands = list(map(value_of, statement.uses))


def extracts(old: Outline, new: Outline) -> tuple[Extract, Extract]:
    unequal = [_unequal_units(old, new), _unequal_units(new, old)]
    chosen: dict[OutlineBlock, tuple[Sequence[int], Sequence[int]]] = {}
    for label in unequal[0].keys() & unequal[1].keys():
        before = old.units[label]
        after = new.units[label]
        removed = _lines_only_in(before, after)
        added = _lines_only_in(after, before)
        neighbours = _neighbours(before, removed) | _neighbours(after, added)
        for block, differing in ((before, removed), (after, added)):
            frame = (0, len(block.lines) - 1)
            chosen[block] = (*frame, *differing), [block.offsets[name] for name in neighbours]
    callees: set[str] = set()
    for units in unequal:
        for block in units.values():
            if block not in chosen:
                callees |= block.callees
            elif block.callees:
                used = {name for offset in chosen[block][0] for name in block.lines[offset].uses}
                callees |= used & block.callees
    left = Extract(old)
    right = Extract(new)
    for extract, outline, units in ((left, old, unequal[0]), (right, new, unequal[1])):
        for label, block in outline.units.items():
            if label in units:
                extract.add(block, *chosen.get(block, (range(len(block.lines)), ())))
            elif label in callees:
                extract.add(block, (), (0,))
        extract.resolve()
    return left, right


def _unequal_units(outline: Outline, other: Outline) -> dict[str, OutlineBlock]:
    others = other.units
    return {
        label: block
        for label, block in outline.units.items()
        if label not in others or others[label].text != block.text
    }


def _lines_only_in(block: OutlineBlock, other: OutlineBlock) -> list[int]:
    others = {line.text for line in other.lines}
    return [offset for offset, line in enumerate(block.lines[1:-1], 1) if line.text not in others]


def _neighbours(block: OutlineBlock, differing: list[int]) -> set[str]:
    """Name the equal lines that a differing one uses, or that stand right above one."""
    lines = block.lines
    names = {name for offset in differing for name in lines[offset].uses}
    names.update([lines[offset - 1].defs[0] for offset in differing if offset > 1])
    return names.difference([lines[offset].defs[0] for offset in differing], block.callees)
