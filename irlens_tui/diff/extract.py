"""Cuts two outlines down to what differs and its neighbourhood, as two small texts that can be paired.

Of a unit that both sides have, an extract has the lines that differ. The equal lines that those use or follow
are there as stubs, which keep a name and nothing else. It has all of a unit that only one side has, unless
the other side has no such unit to pair it with.
"""

from collections.abc import Iterable, Iterator, Sequence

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
        self.headers_only: list[OutlineBlock] = []
        """Those that can have no partner. All their lines are changes, but only their headers are here."""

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

    def add_header(self, block: OutlineBlock) -> None:
        """Add a stub of a unit's header. Its lines are not read for that."""
        assert block.label
        start = len(self.parsed.statements)
        stub = Statement(0, "", block.label, defs=(block.label,), first_value=len(self.parsed.owner))
        self.parsed.statements.append(stub)
        self.parsed.owner.append(start)
        self.parsed.units.append(Unit(block.label, start, start + 1))
        self.blocks.append(block)

    def line_numbers(self) -> list[int]:
        """List each statement's line in the whole text."""
        numbers = [0]
        statements = self.parsed.statements
        for unit, block in zip(self.parsed.units, self.blocks, strict=True):
            first = self._outline.first_lines[block]
            numbers += [first + statement.line for statement in statements[unit.start : unit.end]]
        return numbers

    def lines_left_out(self) -> Iterator[int]:
        """Yield the lines, in the whole text, of the changes that are not among the statements."""
        for block in self.headers_only:
            first = self._outline.first_lines[block]
            yield from range(first + 1, first + block.size)

    def resolve(self) -> None:
        statements = self.parsed.statements
        units = self.parsed.units
        headers = {unit.name: statements[unit.start].first_value for unit in units}
        for unit, block in zip(units, self.blocks, strict=True):
            body = statements[unit.start + 1 : unit.end - 1]
            if not body:
                continue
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
    edited = unequal[0].keys() & unequal[1].keys()
    for label in edited:
        before = old.units[label]
        after = new.units[label]
        removed = _lines_only_in(before, after)
        added = _lines_only_in(after, before)
        neighbours = _neighbours(before, removed) | _neighbours(after, added)
        for block, differing in ((before, removed), (after, added)):
            frame = (0, block.size - 1)
            chosen[block] = (*frame, *differing), list(map(block.offsets.__getitem__, neighbours))
    can_pair_units = all(len(units) > len(edited) for units in unequal)
    callees: set[str] = set()
    for units in unequal:
        for block in units.values():
            if block in chosen and block.callees:
                lines = block.lines
                used = {name for offset in chosen[block][0] for name in lines[offset].uses}
                callees |= used & block.callees
            elif can_pair_units:
                callees |= block.callees
    left = Extract(old)
    right = Extract(new)
    for extract, outline, units in ((left, old, unequal[0]), (right, new, unequal[1])):
        for label, block in outline.units.items():
            if block in chosen:
                extract.add(block, *chosen[block])
            elif label in units and can_pair_units:
                extract.add(block, range(block.size))
            elif label in units:
                extract.add_header(block)
                extract.headers_only.append(block)
            elif label in callees:
                extract.add_header(block)
        extract.resolve()
    return left, right


def _unequal_units(outline: Outline, other: Outline) -> dict[str, OutlineBlock]:
    others = other.units
    return {label: block for label, block in outline.units.items() if not block.is_same(others.get(label))}


def _lines_only_in(block: OutlineBlock, other: OutlineBlock) -> list[int]:
    others = {line.text for line in other.lines}
    return [offset for offset, line in enumerate(block.lines[1:-1], 1) if line.text not in others]


def _neighbours(block: OutlineBlock, differing: list[int]) -> set[str]:
    """Name the equal lines that a differing one uses, or that stand right above one."""
    lines = block.lines
    names = {name for offset in differing for name in lines[offset].uses}
    names.update([lines[offset - 1].defs[0] for offset in differing if offset > 1])
    return names.difference([lines[offset].defs[0] for offset in differing], block.callees)
