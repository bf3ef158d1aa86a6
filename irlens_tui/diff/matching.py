"""Which statement and value of the old side is which of the new."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby

from irlens_tui.diff.document import Document
from irlens_tui.diff.sequences import Aligner
from irlens_tui.ir.dialect import Dialect
from irlens_tui.ir.parsed import Statement
from irlens_tui.ir.scanning import Memo

NONE = -1


@cache
def _untyped_keys(dialect: Dialect) -> Memo[str]:
    """Return the memo of a language's keys without their types. Most keys come again in the next step."""
    return Memo(dialect.untyped)


class MatchSide:
    """A document's statements, grouped into units. Unit 0 is whatever stands outside the others."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.statements = statements = document.statements
        self.owner = document.parsed.owner
        self.undeclared = document.parsed.undeclared
        self.are_declared = self.undeclared.keys().isdisjoint
        self.first_undeclared = len(self.owner) - len(self.undeclared)
        self.keys = [statement.key for statement in statements]
        self.partner = [NONE] * len(statements)
        self.unit_of = [0] * len(statements)
        for number, unit in enumerate(document.parsed.units, 1):
            self.unit_of[unit.start : unit.end] = [number] * (unit.end - unit.start)
        self.members: list[list[int]] = [[] for _ in range(len(document.parsed.units) + 1)]
        """Each unit's statements, noise left out."""
        significant = [index for index, key in enumerate(self.keys) if key is not None]
        for number, members in groupby(significant, self.unit_of.__getitem__):
            self.members[number] += members
        self.unit_partner = [NONE] * len(self.members)
        self.unit_hash = [0] * len(self.members)
        self.callers: set[int] = set()
        """The statements that refer to another unit."""
        untyped_keys = _untyped_keys(document.dialect)
        untyped_keys.begin_text(len(document.text.content))
        self.untyped = untyped_keys.__getitem__

    def is_cut(self, unit: int) -> bool:
        """Say whether the text ends inside this unit."""
        parsed = self.document.parsed
        if parsed.ending != "partial" or not 0 < unit == len(parsed.units):
            return False
        return not (self.statements[self.members[unit][-1]].key or "").startswith("}")

    def declared_operands(self, statement: Statement) -> Sequence[int]:
        """List the operands that some statement defines."""
        operands = statement.operands
        if self.are_declared(operands):
            return operands
        return [value for value in operands if value not in self.undeclared]

    def blocks(self, statement: Statement) -> list[int]:
        is_block = self.document.dialect.is_block
        return [v for name, v in zip(statement.uses, statement.operands, strict=True) if is_block(name)]


class Matching:
    def __init__(self, old: Document, new: Document) -> None:
        self.old = MatchSide(old)
        self.new = MatchSide(new)
        self.value_partner = [NONE] * len(old.parsed.owner)
        self.aligner = Aligner()
        self.orders_inputs = True
        """Whether an input's position helps to tell the ops that read it from their look-alikes."""
        self.suggested: dict[int, int] = {}
        """For old statements, the new ones to pair them with before any other evidence is weighed."""

    def pair(self, i: int, j: int) -> None:
        """Pair two statements and their values. The users of an edited statement are then not marked."""
        self.old.partner[i] = j
        self.new.partner[j] = i
        a = self.old.statements[i]
        b = self.new.statements[j]
        if len(a.defs) == 1 == len(b.defs):
            self.value_partner[a.first_value] = b.first_value
            return
        left = list(a.values)
        right = list(b.values)
        if len(left) != len(right):  # An argument came or went, so positions have shifted.
            named = dict(zip(b.defs, right, strict=True))
            for name, value in zip(a.defs, left, strict=True):
                self.value_partner[value] = named.pop(name, NONE)
            left = [value for value in left if self.value_partner[value] == NONE]
            right = list(named.values())
        for old_value, new_value in zip(left, right, strict=False):
            self.value_partner[old_value] = new_value

    def pair_run(self, left: Sequence[int], right: Sequence[int]) -> None:
        """Pair statements one by one, but not their values."""
        old_partner = self.old.partner
        new_partner = self.new.partner
        for i, j in zip(left, right, strict=True):
            old_partner[i] = j
            new_partner[j] = i

    def part(self, i: int) -> None:
        """Undo the pairing of an old statement and its values."""
        self.new.partner[self.old.partner[i]] = NONE
        self.old.partner[i] = NONE
        for value in self.old.statements[i].values:
            self.value_partner[value] = NONE

    def pair_equal_units(self, old_unit: int, new_unit: int) -> None:
        """Pair two units of the same text, with no noise in it, line by line and all at once."""
        self.pair_units(old_unit, new_unit)
        left = self.old.members[old_unit]
        right = self.new.members[new_unit]
        self.old.partner[left[0] : left[-1] + 1] = right
        self.new.partner[right[0] : right[-1] + 1] = left
        first = self.old.statements[left[0]]
        last = self.old.statements[left[-1]]
        start = self.new.statements[right[0]].first_value
        count = last.values.stop - first.first_value
        self.value_partner[first.first_value : last.values.stop] = range(start, start + count)

    def pair_undeclared(self, voters: Iterable[int], other_votes: Iterable[tuple[int, int]] = ()) -> None:
        """Pair the values that have no definition by the votes of old statements, or else by name."""
        old = self.old
        new = self.new
        if not old.undeclared or not new.undeclared:
            return
        ballots = list(other_votes)
        for i in voters:
            j = old.partner[i]
            before = old.statements[i]
            if j != NONE and not old.are_declared(before.operands) and before.key == new.statements[j].key:
                pairs = zip(before.operands, new.statements[j].operands, strict=False)
                ballots += [(a, b) for a, b in pairs if a in old.undeclared and b in new.undeclared]
        votes = Counter(ballots)
        by_name = {name: value for value, name in new.undeclared.items()}
        namesakes = [(value, by_name[name]) for value, name in old.undeclared.items() if name in by_name]
        taken = {self.value_partner[value] for value in old.undeclared}
        for a, b in sorted([*namesakes, *votes], key=lambda pair: -votes[pair]):
            if self.value_partner[a] == NONE and b in new.undeclared and b not in taken:
                self.value_partner[a] = b
                taken.add(b)

    def pair_namesakes(self) -> None:
        """Pair by name the values whose definitions are marked anyway, so that their users are not."""
        left = _loose_values(self.old, self.new)
        right = _loose_values(self.new, self.old)
        namesakes = {value: right[name] for name, value in left.items() if name in right}
        taken = set(namesakes.values())
        for value, partner in enumerate(self.value_partner):
            self.value_partner[value] = namesakes.get(value, NONE if partner in taken else partner)

    def pair_units(self, old_unit: int, new_unit: int) -> None:
        self.old.unit_partner[old_unit] = new_unit
        self.new.unit_partner[new_unit] = old_unit

    def agree_up_to_cut(self, old_unit: int, new_unit: int) -> bool:
        """Say whether one of the units is cut, and reads like the start of the other."""
        old = self.old
        new = self.new
        return (old.is_cut(old_unit) or new.is_cut(new_unit)) and all(
            reads_alike(old.statements[i], new.statements[j])
            for i, j in zip(old.members[old_unit], new.members[new_unit], strict=False)
        )

    def translated(self, values: Sequence[int]) -> list[int]:
        partner = self.value_partner
        return [partner[value] for value in values]

    def unchanged(self, i: int, j: int) -> bool:
        a = self.old.statements[i]
        b = self.new.statements[j]
        if (
            a.key != b.key
            or (a.detail != b.detail and not reads_alike(a, b))
            or len(a.operands) != len(b.operands)
        ):
            return False
        partner = self.value_partner
        at = 0
        for value in a.operands:  # Run for every line, so it builds no list.
            if partner[value] != b.operands[at]:
                return False
            at += 1  # noqa: SIM113
        return True


def _loose_values(side: MatchSide, other: MatchSide) -> dict[str, int]:
    """Find, by name, the values whose statement has no partner, or one that reads otherwise."""
    return {
        name: value
        for statement, partner in zip(side.statements, side.partner, strict=True)
        if partner == NONE or statement.key != other.statements[partner].key
        for name, value in zip(statement.defs, statement.values, strict=True)
        if not side.document.dialect.is_block(name)
    }


def reads_alike(a: Statement, b: Statement) -> bool:
    return a.key == b.key and (a.detail == b.detail or not a.detail or not b.detail)
